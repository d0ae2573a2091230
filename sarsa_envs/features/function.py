"""Features that are computed outside the encoder: by the user's function, or by the env itself."""

import dataclasses
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from sarsa_envs import checks
from sarsa_envs.coordinates import Coordinates
from sarsa_envs.features.base import MAX_DENSE_FEATURES, FeatureMap
from sarsa_envs.features.basis import Basis
from sarsa_envs.features.table import FeatureTable
from sarsa_envs.portable import portable

MAX_TABULATED = 2**22
REPEATS = 200  # states that the function is asked about twice, to tell whether it is pure


@portable
class Copied(NamedTuple):
    n: int

    def fill(self, observation: Any, indices: np.ndarray, values: np.ndarray) -> None:
        for k in range(self.n):
            values[k] = observation[k]


@dataclass(frozen=True, eq=False)
class FeatureFunction(FeatureMap):
    """The user's own `fn(observation, action)`, which returns `size` numbers.

    With `per_action=False` it is `fn(observation)`. Actions count from 0. The function must be
    pure: on a small Discrete space it is called once for each state, and its results are kept.
    """

    fn: Callable[..., Any]
    size: int
    per_action: bool = True

    def __post_init__(self) -> None:
        if not callable(self.fn):
            raise ValueError(f"FeatureFunction needs a function fn(observation, action); got {self.fn!r}.")
        object.__setattr__(self, "size", checks.whole_number("size", self.size, high=MAX_DENSE_FEATURES))

    def bind(self, coordinates: Coordinates, n_actions: int) -> Basis:
        prepare = functools.partial(self._apply, coordinates, n_actions)
        shape = (n_actions, self.size) if self.per_action else (self.size,)
        space = coordinates.space
        if isinstance(space, spaces.Discrete) and int(space.n) * math.prod(shape) <= MAX_TABULATED:
            table = prepare(space.start + np.arange(space.n)[:, None]).reshape(-1, *shape)
            again = prepare(space.start + np.arange(min(space.n, REPEATS))[:, None]).reshape(-1, *shape)
            if not np.array_equal(again, table[: len(again)], equal_nan=True):
                raise ValueError("The feature function gave two answers for one state. It must be pure.")
            return dataclasses.replace(FeatureTable(table).bind(coordinates, n_actions), description=self)
        basis = _copying_basis(self, coordinates, n_actions, self.size, self.per_action, prepare)
        basis.squared_norm = basis.sampled_norm()
        return basis

    def _apply(self, coordinates: Coordinates, n_actions: int, rows: np.ndarray) -> np.ndarray:
        calls = [(action,) for action in range(n_actions)] if self.per_action else [()]
        out = np.empty((len(rows), len(calls), self.size))
        for i, row in enumerate(rows):
            observation = coordinates.observation(row)
            for k, action in enumerate(calls):
                phi = np.asarray(self.fn(observation, *action), float)
                if phi.shape != (self.size,):
                    raise ValueError(
                        f"The feature function returned shape {phi.shape} for {observation!r}, but "
                        f"size={self.size} asks for ({self.size},). Make the two agree."
                    )
                out[i, k] = phi
        return out.reshape(len(rows), -1)


@dataclass(frozen=True, eq=False)
class Identity(FeatureMap):
    """The observation is the feature vector: phi(s), or with `per_action` a row phi(s, a) for each a."""

    per_action: bool = False

    def bind(self, coordinates: Coordinates, n_actions: int) -> Basis:
        space, size = coordinates.space, coordinates.size
        if self.per_action:
            if len(space.shape or ()) != 2 or (space.shape or ())[0] != n_actions:
                raise ValueError(f"Identity(per_action=True) needs {n_actions} rows, but got {space}.")
            size //= n_actions
        basis = _copying_basis(self, coordinates, n_actions, size, self.per_action, None)
        largest = np.maximum(abs(coordinates.low), abs(coordinates.high)).reshape(-1, size)
        basis.squared_norm = float((np.where(largest < 1e30, largest, 1.0) ** 2).sum(axis=1).max())
        return basis


def _copying_basis(
    description: FeatureMap,
    coordinates: Coordinates,
    n_actions: int,
    size: int,
    per_action: bool,
    prepare: Any,
) -> Basis:
    return Basis(
        description,
        coordinates,
        n_actions,
        Copied(size * (n_actions if per_action else 1)),
        size,
        width=size,
        squared_norm=size,
        value_range=(-math.inf, math.inf),
        is_dense=True,
        per_action=per_action,
        prepare=prepare,
    )
