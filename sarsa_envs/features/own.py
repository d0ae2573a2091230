"""A user's feature map: a NamedTuple of settings, with `sizes` and a compiled `fill`."""

import inspect
import math
from typing import Any, NamedTuple

import numpy as np

from sarsa_envs import checks
from sarsa_envs.coordinates import Coordinates
from sarsa_envs.declared import declaration_of, place_of
from sarsa_envs.features.base import MAX_DENSE_FEATURES, MAX_FEATURES
from sarsa_envs.features.basis import Basis
from sarsa_envs.features.encoding import Bounded
from sarsa_envs.portable import portable, unrolled


@portable
def _widened(observation: Any, n: int, values: np.ndarray) -> np.ndarray:
    """The observation as float64, whichever form an engine has it in. It goes after the values."""
    room = values[len(values) - n :]
    for j in range(n):
        room[j] = observation[j]
    return room


@portable
class Binary(NamedTuple):
    own: Any
    n_inputs: int
    width: int

    def fill(self, observation: Any, indices: np.ndarray, values: np.ndarray) -> None:
        for k in range(self.width):
            indices[k] = k
        self.own.fill(_widened(observation, self.n_inputs, values), indices[: self.width])


@portable
class Dense(NamedTuple):
    own: Any
    n_inputs: int
    width: int

    def fill(self, observation: Any, indices: np.ndarray, values: np.ndarray) -> None:
        for k in range(self.width):
            values[k] = 0.0
        self.own.fill(_widened(observation, self.n_inputs, values), values[: self.width])


@portable
class Sparse(NamedTuple):
    own: Any
    n_inputs: int
    width: int

    def fill(self, observation: Any, indices: np.ndarray, values: np.ndarray) -> None:
        for k in range(self.width):
            indices[k], values[k] = 0, 0.0
        self.own.fill(
            _widened(observation, self.n_inputs, values), indices[: self.width], values[: self.width]
        )


ENCODERS = {("indices",): Binary, ("values",): Dense, ("indices", "values"): Sparse}  # by what `fill` takes


def encoder_for(kind: Any) -> Any:
    buffers = tuple(inspect.signature(kind.fill).parameters)[2:]
    found = declaration_of(kind)
    if buffers not in ENCODERS or not hasattr(kind, "sizes") or found.filled or found.parts:
        raise ValueError(
            f"{place_of(kind, 'fill')}: a feature map has settings and no state, sizes(self, n_inputs), and "
            "fill(self, observation, ...), which also takes indices, values or both, by those names."
        )
    return ENCODERS[buffers]


def bind_own(own: Any, coordinates: Coordinates, n_actions: int) -> Basis:
    kind, place = encoder_for(type(own)), place_of(type(own), "sizes")
    sizes = own.sizes(coordinates.size)
    if np.shape(sizes) != (2,) or (kind is Dense and sizes[0] != sizes[1]):
        raise ValueError(
            f"{place}: sizes must return how many features there are and how many fill sets, which are equal "
            f"if it takes no indices; got {sizes!r}."
        )
    size = checks.whole_number(f"{place}: the number of features", sizes[0], high=MAX_FEATURES)
    width = checks.whole_number(f"{place}: the number set", sizes[1], high=min(size, MAX_DENSE_FEATURES))
    settings = {
        name: each.compiled(getattr(own, name)) for name, each in declaration_of(own).settings.items()
    }
    encoder = kind(
        own._replace(**settings), unrolled(coordinates.size), unrolled(width) if kind is Binary else width
    )
    basis = Basis(
        own,
        coordinates,
        n_actions,
        Bounded(encoder, size),
        size,
        width,
        squared_norm=width,
        value_range=(0.0, 1.0) if kind is Binary else (-math.inf, math.inf),
        is_binary=kind is Binary,
        is_dense=kind is Dense,
        scratch=coordinates.size,
    )
    if kind is not Binary:
        basis.squared_norm = basis.sampled_norm()
    return basis
