"""numba optimises every function and emits its machine code. For one that is only ever inlined, that is waste."""

from typing import Any

from sarsa_envs.portable.numba_internals import Compiler, JITCodeLibrary


class InlinedCompiler(Compiler):
    """It leaves a function as LLVM's instructions, which are optimised once, within the kernel that calls it."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        context = self.state.targetctx  # this function's own copy
        self.state.library = _Instructions(context.codegen(), "inlined")
        context.get_executable = lambda *_: object().__sizeof__  # numba knows a function by some built-in one


class _Instructions(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True
