"""Step sizes and exploration rates that change as a run goes on."""

import contextlib
import dataclasses
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sarsa_envs import checks


@dataclass(frozen=True)
class RobbinsMonro:
    """The rate `a / (b + k) ** power`, where k counts all the steps that the model has learned from."""

    a: float = 1.0
    b: float = 1.0
    power: float = 1.0

    def __post_init__(self) -> None:
        checks.positive("a", self.a)
        checks.positive("b", self.b)
        checks.number("power", self.power, 0, 1)

    def at(self, progress: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return self.a / (self.b + counts) ** self.power


@dataclass(frozen=True)
class Linear:
    """From `start` to `end` over the first `end_fraction` of the run, as SB3's `LinearSchedule`."""

    start: float
    end: float = 0.0
    end_fraction: float = 1.0

    def __post_init__(self) -> None:
        checks.number("start", self.start)
        checks.number("end", self.end)
        checks.positive("end_fraction", self.end_fraction)

    def at(self, progress: np.ndarray, counts: np.ndarray) -> np.ndarray:
        share = np.minimum((1 - progress) / self.end_fraction, 1.0)
        return (1 - share) * self.start + share * self.end


KINDS: dict[str, Any] = {"linear": Linear, "robbins_monro": RobbinsMonro}


def as_schedule(name: str, value: Any, high: float = math.inf) -> Any:
    """A float, one of `KINDS`, or a function of the remaining progress, from any form that users give."""
    if isinstance(value, dict):
        arguments = dict(value)
        kind = KINDS[checks.one_of(f"kind of {name}", str(arguments.pop("kind", None)).lower(), KINDS)]
        for argument in arguments:
            checks.one_of(f"argument of {name}", argument, [field.name for field in dataclasses.fields(kind)])
        return kind(**arguments)
    if type(value).__module__ == "stable_baselines3.common.utils":  # by name, to import no torch here
        match type(value).__name__:
            case "FloatSchedule":
                return as_schedule(name, value.value_schedule, high)
            case "ConstantSchedule":
                value = value.val
            case "LinearSchedule":
                return Linear(value.start, value.end, value.end_fraction)
    return value if callable(value) or type(value) in KINDS.values() else checks.number(name, value, 0, high)


class Timeline(NamedTuple):
    """Where the steps of one call of `learn` lie. A step moves each of `stride` envs once."""

    timesteps: float  # before the first step
    total: float
    stride: int = 1
    lifetime: int = 0  # steps learned from before the first one

    def progress(self, steps: Any) -> Any:
        """SB3's remaining progress, after this many steps."""
        remaining = 1 - (self.timesteps + self.stride * steps) / max(self.total, 1)
        return np.maximum(remaining, 0.0)

    def values(self, name: str, schedule: Any, first: int, n: int, high: float = math.inf) -> np.ndarray:
        """What `as_schedule` gave, at each of n steps."""
        if isinstance(schedule, float):
            return np.full(n, schedule)
        steps = np.arange(first, first + n, dtype=float)
        if callable(schedule):
            values = _call_on_each(schedule, self.progress(steps))
        else:
            values = schedule.at(self.progress(steps), self.lifetime + self.stride * steps)
        for extreme in (values.min(), values.max()):
            checks.number(f"Each value of the {name} schedule", float(extreme), 0, high)
        return values


def _call_on_each(function: Any, progress: np.ndarray) -> np.ndarray:
    """Most schedules are plain arithmetic, which takes a whole array fifty times faster."""
    probes = [0, len(progress) // 2, -1]
    with contextlib.suppress(Exception):
        values = np.broadcast_to(np.asarray(function(progress.copy()), float), progress.shape)
        if np.allclose(values[probes], [function(p) for p in progress[probes].tolist()], 1e-12, 0):
            return values
    return np.fromiter(map(function, progress.tolist()), float, len(progress))
