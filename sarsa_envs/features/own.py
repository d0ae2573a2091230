"""A user's feature map: a NamedTuple of settings, with `sizes` and a compiled `fill`."""

import math
from typing import Any, NamedTuple

import numpy as np

from sarsa_envs import checks
from sarsa_envs.coordinates import Coordinates
from sarsa_envs.declared import declaration_of, place_of
from sarsa_envs.features.base import MAX_DENSE_FEATURES, MAX_FEATURES
from sarsa_envs.features.basis import Basis
from sarsa_envs.features.encoding import Bounded
from sarsa_envs.portable import Fixed, portable, unrolled
from sarsa_envs.signatures import parameters_of


@portable
class Widened(NamedTuple):
    """Clears the entries, and gives the observation as float64, whichever form an engine has it in."""

    caller: Any
    n_inputs: int
    n_indices: int
    n_values: int

    def fill(self, observation: Any, indices: np.ndarray, values: np.ndarray) -> None:
        for k in range(self.n_indices):
            indices[k] = k
        for k in range(self.n_values):
            values[k] = 0.0
        widened = values[self.n_values : self.n_values + self.n_inputs]
        for j in range(self.n_inputs):
            widened[j] = observation[j]
        self.caller.fill(widened, indices, values[: self.n_values])


@portable
class Binary(NamedTuple):
    own: Any

    def fill(self, observation: np.ndarray, indices: np.ndarray, values: np.ndarray) -> None:
        self.own.fill(observation, indices)


@portable
class Dense(NamedTuple):
    own: Any

    def fill(self, observation: np.ndarray, indices: np.ndarray, values: np.ndarray) -> None:
        self.own.fill(observation, values)


def buffers_of(kind: Any) -> tuple[str, ...]:
    """Which of indices and values the map's `fill` takes."""
    buffers, found = tuple(parameters_of(kind.fill))[2:], declaration_of(kind)
    is_known = buffers in (("indices",), ("values",), ("indices", "values"))
    if not is_known or not hasattr(kind, "sizes") or found.filled or found.parts:
        raise ValueError(
            f"{place_of(kind, 'fill')}: a feature map has settings and no state, sizes(self, n_inputs), and "
            "fill(self, observation, ...), which also takes indices, values or both, by those names."
        )
    return buffers


def bind_own(own: Any, coordinates: Coordinates, n_actions: int) -> Basis:
    buffers, place = buffers_of(type(own)), place_of(type(own), "sizes")
    is_binary, is_dense = "values" not in buffers, "indices" not in buffers
    sizes = own.sizes(coordinates.size)
    if np.shape(sizes) != (2,) or (is_dense and sizes[0] != sizes[1]):
        raise ValueError(
            f"{place}: sizes must return how many features there are and how many fill sets, which are equal "
            f"if it takes no indices; got {sizes!r}."
        )
    size = checks.whole_number(f"{place}: the number of features", sizes[0], high=MAX_FEATURES)
    width = checks.whole_number(f"{place}: the number set", sizes[1], high=min(size, MAX_DENSE_FEATURES))
    settings = declaration_of(own).settings
    caller = own._replace(**{name: each.compiled(getattr(own, name)) for name, each in settings.items()})
    encoder = Widened(
        Binary(caller) if is_binary else Dense(caller) if is_dense else caller,
        unrolled(coordinates.size),
        Fixed(0) if is_dense else unrolled(width) if is_binary else width,
        Fixed(0) if is_binary else width,
    )
    basis = Basis(
        own,
        coordinates,
        n_actions,
        Bounded(encoder, size),
        size,
        width,
        squared_norm=width,
        value_range=(0.0, 1.0) if is_binary else (-math.inf, math.inf),
        is_binary=is_binary,
        is_dense=is_dense,
        scratch=coordinates.size,
    )
    if not is_binary:
        basis.squared_norm = basis.sampled_norm()
    return basis
