"""Radial basis functions."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sarsa_envs import checks
from sarsa_envs.coordinates import Coordinates
from sarsa_envs.features.base import MAX_DENSE_FEATURES, check_size
from sarsa_envs.features.basis import Basis
from sarsa_envs.features.inputs import GeometricMap, Inputs
from sarsa_envs.portable import portable


@portable
class Bumps(NamedTuple):
    """A Gaussian on a grid is a product of one for each input, so few exponentials are needed."""

    inputs: Inputs  # scaled so that the centres lie at 0, 1, 2, ...
    counts: np.ndarray
    width: float

    def fill(self, observation: Any, indices: np.ndarray, values: np.ndarray) -> None:
        values[0], filled = 1.0, 1
        for j in range(self.inputs.n - 1, -1, -1):
            x = self.inputs.read(observation, j)
            for centre in range(self.counts[j] - 1, -1, -1):
                height = math.exp(-0.5 * ((x - centre) / self.width) ** 2)
                first = np.uint64(centre * filled)
                values[first] = values[0] * height  # apart, since a loop of one is slow to set up
                for k in range(1, filled):
                    values[first + np.uint64(k)] = values[np.uint64(k)] * height
            filled *= self.counts[j]


@dataclass(frozen=True, eq=False)
class RadialBasis(GeometricMap):
    """Gaussians on a grid that spans the bounds (Sutton and Barto, section 9.5.5).

    `centres` is one number, or one for each input. `width` is the standard deviation, as a
    share of the distance between neighbouring centres.
    """

    centres: Any = 8
    width: float = 0.75

    def __post_init__(self) -> None:
        checks.positive("width", self.width)
        for count in np.ravel(self.centres).tolist():
            checks.whole_number("centres", count, low=2)

    def bind(self, coordinates: Coordinates, n_actions: int) -> Basis:
        extent = self.extent(coordinates)
        counts = [int(count) for count in self.per_input("centres", len(extent.low))]
        size = math.prod(counts)
        check_size(self, size, MAX_DENSE_FEATURES, "Use fewer centres, or TileCoding, which hashes.")
        encoder = Bumps(extent.inputs(top=np.array(counts) - 1), np.array(counts), float(self.width))
        peak = math.prod(np.exp(-(((np.arange(n) - n // 2) / self.width) ** 2)).sum() for n in counts)
        return Basis(self, coordinates, n_actions, encoder, size, size, float(peak), is_dense=True)
