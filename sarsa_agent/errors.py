"""Errors that stop a run."""

import contextlib
from collections.abc import Iterator

_learning: dict[int, object] = {}  # by the id of each model that is inside `learn`


class DivergenceError(FloatingPointError, ValueError):
    """Learning met a number that is not finite: from the env, or from weights that blew up."""


class UnknownSetting(TypeError, ValueError):
    """A keyword that the learner does not take."""


@contextlib.contextmanager
def one_at_a_time(model: object) -> Iterator[None]:
    """A lock in the model itself would keep it from being copied."""
    ticket = object()
    if _learning.setdefault(id(model), ticket) is not ticket:
        raise ValueError("This model is already learning. Wait for it, or give each thread its own model.")
    try:
        yield
    finally:
        del _learning[id(model)]
