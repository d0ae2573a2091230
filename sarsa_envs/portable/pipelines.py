"""How numba's compiler is run: a kernel is optimised once, with all that it calls inlined."""

from typing import Any

from sarsa_envs.portable.numba_internals import Compiler, JITCodeLibrary


class InlinedCompiler(Compiler):
    """Leaves a function as LLVM's instructions. numba would optimise each one, and emit its machine code."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        context = self.state.targetctx  # this function's own copy
        self.state.library = _Instructions(context.codegen(), "inlined")
        context.get_executable = lambda *_: object().__sizeof__  # numba knows a function by some built-in one


class KernelCompiler(Compiler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _MachineCode(self.state.targetctx.codegen(), "kernel")
        self.state.library.enable_object_caching()


def link_environments(kernel: Any) -> None:
    """Inlined code that calls into Python, as `print` does, needs what numba gives beside machine code."""
    for environment in kernel._find_referenced_environments():
        kernel.library.codegen.set_env(environment.env_name, environment)


class _Library(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout


class _Instructions(_Library):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class _MachineCode(_Library):
    def _optimize_final_module(self) -> None:
        """Like operations on neighbouring numbers become one, which changes no result."""
        manager, builder = self._codegen._module_pass_manager(opt=2, slp_vectorize=True)
        manager.run(self._final_module, builder)
