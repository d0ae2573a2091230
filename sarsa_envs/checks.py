"""Checks of users' arguments, with errors that name the cause and the way out."""

import difflib
import math
from collections.abc import Iterable
from numbers import Real
from typing import Any


def whole_number(name: str, value: Any, low: float = 1, high: float = math.inf) -> int:
    """`value` as an int. A float with a whole value, such as 1e6, is accepted."""
    if not (_is_finite(value) and value == int(value) and low <= value <= high):
        span = f"at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
        raise ValueError(f"{name} must be a whole number, {span}; got {value!r}.")
    return int(value)


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    if not (_is_finite(value) and low <= value <= high):
        raise ValueError(f"{name} must be a finite number in [{low:g}, {high:g}]; got {value!r}.")
    return float(value)


def positive(name: str, value: Any) -> float:
    if not (_is_finite(value) and value > 0):
        raise ValueError(f"{name} must be a finite number above 0; got {value!r}.")
    return float(value)


def flag(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise ValueError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def one_of(name: str, value: Any, choices: Iterable[Any]) -> Any:
    valid = list(choices)
    if value not in valid:
        raise ValueError(unknown(name, value, valid))
    return value


def unknown(name: str, value: Any, choices: Iterable[Any]) -> str:
    valid = [str(choice) for choice in choices]
    nearest = difflib.get_close_matches(str(value), valid, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return f"Unknown {name} {value!r}.{hint} Choose from: {', '.join(valid) or 'none'}."


def _is_finite(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
