"""A compiled function, as its callers hold it."""

from collections.abc import Callable
from typing import Any


class Kernel:
    """A function compiled at its first call, with its leading arguments given once.

    Later calls skip numba's type dispatch, which would cost more than most kernels do. So every
    call must pass the types of the first, down to each array's dtype, rank and contiguity.
    """

    def __init__(self, function: Callable[..., Any], *leading: Any) -> None:
        self._function = function
        self._leading = leading
        self.call: Callable[..., Any] = self._compile_and_call

    def _compile_and_call(self, *rest: Any) -> Any:
        from sarsa_envs.portable.compiler import specialise

        self.call = specialise(self._function, self._leading, rest)
        return self.call(*rest)

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self._function, *self._leading)
