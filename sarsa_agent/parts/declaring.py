"""`@part`, and the declarations of a part's settings and state.

Each size in a shape is a whole number, or a name: of one of the part's settings, of one of its methods, which
is given the `Context`, or of a size of the context or of its basis, such as "n_weights" or "n_actions".
"""

import dis
import inspect
import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from sarsa_agent.parts import protocols
from sarsa_envs import checks
from sarsa_envs.declared import Filled, declare, place_of
from sarsa_envs.features.own import buffers_of
from sarsa_envs.settings import setting as setting

Size = int | str
RUN, STREAM, SCRATCH = "run", "stream", "scratch"

_ROLES = {  # by the method that tells each apart
    "update": protocols.Rule,
    "direction": protocols.Trace,
    "apply": protocols.Optimizer,
    "look_ahead": protocols.Target,
    "gradient": protocols.Approximator,
    "choose": protocols.Policy,
}


@dataclass(frozen=True)
class Array(Filled):
    owner: str
    shape: tuple[Size, ...]
    first: float = 0.0
    dtype: Any = None
    below: Size | None = None


def per_run(*shape: Size, first: float = 0.0, dtype: Any = None, below: Size | None = None) -> Any:
    """An array that is learned as the weights are: the envs of a VecEnv share it, and it is saved.

    :param shape: With none, it holds one number, at index 0.
    :param first: What each entry starts at.
    :param dtype: By default float64, or int64 for indices.
    :param below: For an array of indices, their limit. A file that goes past it is refused.
    """
    return Array(RUN, shape, checks.number("first", first), dtype, below)


def per_weight(first: float = 0.0) -> Any:
    """As `per_run`, with a number for each weight."""
    return per_run("n_weights", first=first)


def per_stream(*shape: Size, first: float = 0.0, dtype: Any = None, below: Size | None = None) -> Any:
    """As `per_run`, but each stream has its own, which is saved with its episode. `begin` should clear it."""
    return Array(STREAM, shape, checks.number("first", first), dtype, below)


def scratch(*shape: Size, dtype: Any = np.float64) -> Any:
    """Room to work in. Each stream has its own, and it is not saved."""
    return Array(SCRATCH, shape, dtype=dtype)


def supplied() -> Any:
    """A field that the learner fills in by its name, such as `actions`."""
    return Filled()


def part[T](kind: T) -> T:
    """Make a NamedTuple a part, and register its name. Its methods tell which kind of part it is.

    With `fill` it is a feature map. With no protocol's methods it is a helper, for other parts to hold.
    """
    if not (isinstance(kind, type) and hasattr(kind, "_fields")):
        name = getattr(kind, "__name__", "Mine")
        raise ValueError(f"@part marks a NamedTuple. Write: class {name}(NamedTuple).")
    protocol = next((_ROLES[name] for name in _ROLES if name in vars(kind)), None)
    if protocol:
        _check_methods(kind, protocol)
    declare(kind, protocol.__name__.lower() if protocol else "features" if "fill" in vars(kind) else "helper")
    if not protocol and "fill" in vars(kind):
        buffers_of(kind)
    return kind


def _check_methods(kind: type, protocol: type) -> None:
    """numba would report these mistakes from deep within our own code."""
    for name, wanted in vars(protocol).items():
        if inspect.isfunction(wanted) and not name.startswith("_"):
            own, arguments = vars(kind).get(name), list(inspect.signature(wanted).parameters)
            if not inspect.isfunction(own) or own.__code__.co_argcount != len(arguments):
                place = place_of(kind, name if inspect.isfunction(own) else None)
                raise ValueError(f"{place} needs the method {name}({', '.join(arguments)}).")
            if wanted.__annotations__["return"] is not None and not _returns_a_value(own):
                see = f"parts.{wanted.__qualname__}"
                raise ValueError(f"{place_of(kind, name)}: {name} returns nothing. See {see}.")


def _returns_a_value(function: Any) -> bool:
    pairs = itertools.pairwise(dis.get_instructions(function))
    return any(last.opname == "RETURN_VALUE" and before.argrepr != "None" for before, last in pairs)
