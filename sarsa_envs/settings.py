"""A setting as a learner, a part or a user's feature map declares it."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args, get_origin

from sarsa_envs import checks
from sarsa_envs.portable import Fixed

_NUMBERS = {"float": float, "int": int, "bool": bool}
_AROUND_A_TYPE = {"class", "None", "ForwardRef", "typing", "Optional"}


@dataclass(frozen=True)
class Setting:
    default: Any
    doc: str = ""
    low: float = -math.inf
    high: float = math.inf
    positive: bool = False
    constant: bool = False
    check: Callable[[str, Any], Any] | None = None
    annotation: Any = Any
    kind: type | None = None  # float, int or bool, if the annotation names just one of those

    def annotated(self, annotation: Any) -> Setting:
        words = set(re.findall(r"\w+", str(annotation))) - _AROUND_A_TYPE  # it may be text, or hold text
        return replace(
            self, annotation=annotation, kind=_NUMBERS.get(words.pop()) if len(words) == 1 else None
        )

    def checked(self, name: str, value: Any) -> Any:
        """The value in its declared type, or an error that says what it may be."""
        if value is None and self.default is None:
            return None
        if get_origin(self.annotation) is Literal:
            checks.one_of(name, value, get_args(self.annotation))
        if self.positive:
            checks.positive(name, value)
        if self.kind is float:
            value = checks.number(name, value, self.low, self.high)
        elif self.kind is int:
            value = checks.whole_number(name, value, max(self.low, -(2**63)), self.high)
        elif self.kind is bool:
            value = checks.flag(name, value)
        return self.check(name, value) if self.check else value

    def compiled(self, value: Any) -> Any:
        """A checked value as compiled code takes it."""
        return math.nan if value is None else Fixed(value) if self.constant else value


def setting(
    default: Any,
    doc: str = "",
    *,
    low: float = -math.inf,
    high: float = math.inf,
    positive: bool = False,
    constant: bool = False,
    check: Callable[[str, Any], Any] | None = None,
) -> Any:
    """Declare a field as a setting. Its annotation says whether it is a float, an int or a bool.

    :param default: With None, it may be left out. A float then reaches compiled code as NaN.
    :param doc: A line for `help`.
    :param low: The least value allowed, as `high` is the greatest.
    :param positive: Whether it must be above 0.
    :param constant: Compile an int or a bool in, so that loops unroll. Each value then costs a compilation.
    :param check: Takes the name and a value, and returns the value or raises ValueError.
    """
    return Setting(default, doc, low, high, positive, constant, check)
