"""Putting parts together."""

from typing import Any, NamedTuple

from sarsa_agent.parts.approximators import Linear
from sarsa_agent.parts.protocols import Approximator, Rule, Target
from sarsa_envs import declared


class Composition(NamedTuple):
    """What a learner's `compose` returns."""

    target: Target
    rule: Rule
    approximator: Approximator = Linear()


def with_setting(part: Any, name: str, value: Any) -> Any:
    """The part, with a learner's keyword given to each part within it that has a field of that name."""
    if not any(name in declared.arguments_of(type(each)) for _, each in declared.walk(part)):
        names = " or ".join(type(each).__name__ for _, each in declared.walk(part))
        raise ValueError(f"{name} would have no effect, since it is no setting of {names}. Leave it out.")
    return _replaced(part, name, value)


def _replaced(part: Any, name: str, value: Any) -> Any:
    if name not in declared.arguments_of(type(part)):
        held = declared.declaration_of(part).parts
        return part._replace(**{field: _replaced(getattr(part, field), name, value) for field in held})
    if repr(getattr(part, name)) not in (repr(value), repr(getattr(type(part)(), name))):
        raise ValueError(f"{name} is given twice, as {value!r} and within {part!r}. Give it once.")
    return part._replace(**{name: value})


def reduced(part: Any) -> Any:
    """The quickest parts that do the same."""
    part = part.reduced() if hasattr(part, "reduced") else part
    held = declared.declaration_of(part).parts
    return part._replace(**{name: reduced(getattr(part, name)) for name in held})
