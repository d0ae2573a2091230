"""Marks for code that runs both interpreted and compiled."""

from typing import Any, NamedTuple

import numpy as np

MARKED: list[Any] = []
CHECKED: list[Any] = []
MAX_UNROLLED = 16


class NotPortable(ValueError):
    """Something that only Python can run. The message says why."""


def portable[T](definition: T) -> T:
    """Let compiled code use a function, or a NamedTuple class with its public methods.

    Portable code is the subset of Python that numba compiles. It allocates nothing: it takes and
    returns numbers and tuples, and may read or write arrays that its caller owns.
    """
    MARKED.append(definition)
    return definition


def checked[T](definition: T) -> T:
    """Mark a NamedTuple of ours that holds users' code. All that it holds is compiled as users' code is."""
    CHECKED.append(definition)
    return definition


class Fixed(int):
    """An integer or flag that compiled code treats as a constant, so loops unroll and branches fold.

    Each distinct value costs one more compilation.
    """


def unrolled(count: int) -> int:
    """`count` as a compile-time constant where a loop of that length gains by it."""
    return Fixed(count) if count <= MAX_UNROLLED else int(count)


def in_registers[T](buffer: T, length: int) -> T:
    """Scratch room for `length` numbers: `buffer`, or for a few in compiled code, room on the stack.

    numba assumes that any two arrays may overlap, so only the latter can be kept in registers.
    """
    return buffer


class PerRun(NamedTuple):
    """Stands in a tuple for a field that each run has its own of."""

    rows: np.ndarray


class PerStream(NamedTuple):
    rows: np.ndarray


def row_of[T](batch: T, run: int, stream: int) -> T:
    """`batch` as one stream of one run sees it: each `PerRun` and `PerStream` within gives way to its row.

    So code is written for one stream, and serves a batch. Compiled, it costs only the rows that are used.
    """
    kind: Any = type(batch)
    if isinstance(batch, PerRun | PerStream):
        return batch.rows[run if kind is PerRun else stream]
    return kind(*(row_of(field, run, stream) for field in batch)) if hasattr(kind, "_fields") else batch  # type: ignore[attr-defined]
