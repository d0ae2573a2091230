"""The inputs of the geometric feature maps: coordinates, or angles made of two, within bounds."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sarsa_envs.coordinates import Coordinates
from sarsa_envs.features.base import FeatureMap
from sarsa_envs.portable import Fixed, portable

UNBOUNDED = 1e30  # envs write the largest float for "no bound"


@portable
class Inputs(NamedTuple):
    """Maps input j from its bounds onto `[0, top]`, clipping what lies outside."""

    n: int
    has_angles: int
    sources: np.ndarray  # (n, 2): the cosine's and sine's coordinates, or one coordinate twice
    ranges: np.ndarray  # (n, 3): low, scale, top

    def read(self, observation: Any, j: int) -> float:
        if self.has_angles:
            x = np.float64(observation[self.sources[j, 0]])
            if self.sources[j, 0] != self.sources[j, 1]:
                x = math.atan2(np.float64(observation[self.sources[j, 1]]), x)  # type: ignore[assignment]
        else:
            x = np.float64(observation[j])
        return min(max((x - self.ranges[j, 0]) * self.ranges[j, 1], 0.0), self.ranges[j, 2])


class Extent(NamedTuple):
    """Each input's bounds and kind."""

    sources: np.ndarray
    low: np.ndarray
    high: np.ndarray
    is_whole: np.ndarray

    @property
    def is_angle(self) -> np.ndarray:
        return self.sources[:, 0] != self.sources[:, 1]

    def inputs(self, top: Any = 1.0, n: int | None = None) -> Inputs:
        span = self.high - self.low
        ranges = np.column_stack(np.broadcast_arrays(self.low, top / np.where(span > 0, span, 1), top))
        return Inputs(n or len(span), Fixed(self.is_angle.any()), self.sources, ranges.astype(float, "C"))


@dataclass(frozen=True, eq=False, kw_only=True)
class GeometricMap(FeatureMap):
    """A map over a box.

    `bounds=(low, high)` replaces the space's bounds, with a number or one for each coordinate.
    `angles` lists (cosine, sine) pairs of coordinates; each pair becomes one input, its angle,
    in the place of the cosine.
    """

    bounds: Any = None
    angles: Any = ()

    def extent(self, coordinates: Coordinates) -> Extent:
        low, high = self._bounds(coordinates)
        sources = np.repeat(np.arange(coordinates.size), 2).reshape(-1, 2)
        is_whole = coordinates.is_whole & (low == coordinates.low) & (high == coordinates.high)
        paired = np.ravel(self.angles).tolist()
        fits = len(set(paired)) == len(paired) and set(paired) <= set(range(coordinates.size))
        if paired and not (fits and np.shape(self.angles)[1:] == (2,)):
            raise ValueError(
                f"angles must list (cosine, sine) pairs of distinct coordinates below {coordinates.size}; "
                f"got {self.angles!r}."
            )
        for cosine, sine in self.angles:
            sources[cosine, 1], low[cosine], high[cosine], is_whole[cosine] = sine, -math.pi, math.pi, False
        kept = np.setdiff1d(np.arange(coordinates.size), paired[1::2])
        unbounded = kept[~(np.maximum(abs(low), abs(high))[kept] < UNBOUNDED)]
        if len(unbounded):
            raise ValueError(
                f"{type(self).__name__} needs finite bounds, but dimensions {unbounded.tolist()} of the "
                f"observation have none. Give the range that matters, as in features={type(self).__name__}"
                f"(bounds=(low, high)), with {coordinates.size} numbers in each; values outside are clipped."
            )
        return Extent(sources[kept].astype(np.uint32), low[kept], high[kept], is_whole[kept])

    def _bounds(self, coordinates: Coordinates) -> tuple[np.ndarray, np.ndarray]:
        if self.bounds is None:
            return coordinates.low.copy(), coordinates.high.copy()
        try:
            low, high = (np.full(coordinates.size, np.ravel(side), float) for side in self.bounds)
        except TypeError, ValueError:
            raise ValueError(
                f"bounds must be (low, high), each a number or {coordinates.size} numbers; "
                f"got {self.bounds!r}."
            ) from None
        if (low >= high).any():
            raise ValueError(f"bounds need low < high in dimensions {np.flatnonzero(low >= high).tolist()}.")
        return low, high

    def per_input(self, name: str, n_inputs: int) -> list[Any]:
        """The argument `name`, given once or for each input, as a list."""
        value = np.ravel(getattr(self, name)).tolist()
        if len(value) not in (1, n_inputs):
            raise ValueError(f"{name} must be one number, or {n_inputs}: one for each input. Got {value}.")
        return value * (n_inputs // len(value))
