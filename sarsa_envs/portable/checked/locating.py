"""Puts the user's line into each error that their compiled code raises. numba's own errors name no place."""

from pathlib import Path
from typing import Any

from sarsa_envs.portable.numba_internals import (
    CPUCallConv,
    CPUContext,
    DefaultPassBuilder,
    Lower,
    NativeLowering,
    llvm,
    register_pass,
)
from sarsa_envs.portable.origins import is_our_function
from sarsa_envs.portable.pipelines import InlinedCompiler

# The status with which our own code reports a bad index. It came from the user's, which then takes over.
_BLAMES_THE_CALLER = llvm.IntType(32)(2)


class LocatingCompiler(InlinedCompiler):
    def define_pipelines(self) -> list[Any]:
        manager = DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [
            (_Lowering if kind is NativeLowering else kind, text) for kind, text in manager.passes
        ]
        return [manager]


class _Context(CPUContext):
    call_conv: Any = None  # in place of a property


class _Lower(Lower):
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.context.__class__ = _Context  # it is this function's own copy
        self.context.call_conv = _Errors(self)
        self.context.error_model = type(self.context.error_model)(self.context.call_conv)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):
    _name = "lowering_with_places"
    lowering_class = _Lower


class _Errors(CPUCallConv):
    def __init__(self, lower: Any) -> None:
        super().__init__(lower.context)
        self._lower, self._is_users = lower, not is_our_function(lower.func_ir.func_id.func)

    def return_user_exc(
        self, builder: Any, exc: Any, exc_args: Any = None, loc: Any = None, func_name: Any = None
    ) -> None:
        is_here = builder is self._lower.builder  # else it is in one of numba's helpers
        place = self._lower.loc
        if is_here and not self._is_users and exc is IndexError:
            self.set_static_user_exc(builder, exc, ("An index that your code gave is out of bounds.",))
            builder.ret(_BLAMES_THE_CALLER)
            return
        if is_here and self._is_users and exc_args and isinstance(exc_args[0], str):
            exc_args = (f"{exc_args[0]} ({Path(place.filename).name}, line {place.line})", *exc_args[1:])
        super().return_user_exc(builder, exc, exc_args, place if is_here else loc, func_name)

    def return_status_propagate(self, builder: Any, status: Any) -> None:
        if builder is self._lower.builder and self._is_users:
            with builder.if_then(builder.icmp_signed("==", status.code, _BLAMES_THE_CALLER)):
                self.return_user_exc(
                    builder, IndexError, ("A call was given too large an index or too short an array",)
                )
        super().return_status_propagate(builder, status)
