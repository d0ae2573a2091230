"""Marks for code that runs both interpreted and compiled. Nothing here imports numba."""

from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")

MARKED: list[Any] = []
MAX_UNROLLED = 16


class NotPortable(ValueError):
    """Something that only Python can run. The message says why."""


def portable(definition: T) -> T:
    """Let compiled code use a function, or a NamedTuple class with its public methods.

    Portable code is the subset of Python that numba compiles. It allocates nothing: it takes and
    returns numbers and tuples, and may read or write arrays that its caller owns.
    """
    MARKED.append(definition)
    return definition


class Fixed(int):
    """An integer or flag that compiled code treats as a constant, so loops unroll and branches fold.

    Each distinct value costs one more compilation.
    """


def unrolled(count: int) -> int:
    """`count` as a compile-time constant where a loop of that length gains by it."""
    return Fixed(count) if count <= MAX_UNROLLED else int(count)


def in_registers(buffer: T, length: int) -> T:
    """Scratch room for `length` numbers: `buffer`, or for a few in compiled code, room on the stack.

    numba assumes that any two arrays may overlap, so only the latter can be kept in registers.
    """
    return buffer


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
        from sarsa_envs.compiler import specialise

        self.call = specialise(self._function, self._leading, rest)
        return self.call(*rest)

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self._function, *self._leading)
