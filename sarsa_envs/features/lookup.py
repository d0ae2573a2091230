"""The encoder behind tiles, one-hot vectors and state aggregation."""

from typing import Any, NamedTuple

import numpy as np

from sarsa_envs.coordinates import Coordinates
from sarsa_envs.features.base import FeatureMap
from sarsa_envs.features.basis import Basis
from sarsa_envs.features.inputs import Extent, Inputs
from sarsa_envs.portable import Fixed, in_registers, portable, unrolled


@portable
class Lookup(NamedTuple):
    """Each input, rounded down, picks a row of `terms`; the rows add up to the active indices.

    With random terms, wrapped into a block for each tiling, the sum is a tabulation hash.
    """

    inputs: Inputs
    n_tilings: int
    first_rows: np.ndarray
    terms: np.ndarray
    is_hashed: int
    block: int

    def fill(self, observation: Any, indices: np.ndarray, values: np.ndarray) -> None:
        n = self.n_tilings
        sums = in_registers(indices, n)
        for j in range(self.inputs.n):
            row = self.first_rows[j] + np.int64(self.inputs.read(observation, j))
            for t in range(n):
                sums[t] = self.terms[np.uint64(row * n + t)] + (sums[t] if j else np.uint32(0))
        for t in range(n):
            indices[t] = (
                t * self.block + (np.int64(sums[t]) * self.block >> 32) if self.is_hashed else sums[t]
            )


def lookup_basis(
    description: FeatureMap,
    coordinates: Coordinates,
    n_actions: int,
    extent: Extent,
    terms: list[np.ndarray],
    size: int,
    hashed: bool = False,
) -> Basis:
    """`terms[j]` has a row for each level of input j, from its low bound to its high one."""
    levels = np.array([len(rows) for rows in terms])
    n_tilings = terms[0].shape[1]
    encoder = Lookup(
        extent.inputs(top=levels - 1, n=unrolled(len(terms))),
        unrolled(n_tilings),
        (np.cumsum(levels) - levels).astype(np.int64),
        np.concatenate(terms).astype(np.uint32).ravel(),
        Fixed(hashed),
        size // n_tilings,
    )
    return Basis(description, coordinates, n_actions, encoder, size, n_tilings, n_tilings, is_binary=True)
