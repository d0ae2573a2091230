"""Sparse feature vectors in compiled code.

A vector `phi` is a pair of arrays `(indices, values)` that the caller owns. An encoder fills in
the indices, the values or both, and `Encoding` hides which.
"""

from typing import Any, NamedTuple

import numpy as np

from sarsa_envs.portable import portable

Phi = tuple[np.ndarray, np.ndarray]


@portable
class Encoding(NamedTuple):
    encoder: Any
    width: int  # entries in phi(s) or in one phi(s, a)
    heads: int  # values for each state: the number of actions, or 1
    is_binary: int  # every entry's value is 1
    is_dense: int  # entry k is feature k
    per_action: int  # the encoder lists each action's own entries, one action after another
    n_coordinates: int
    limits: np.ndarray  # each coordinate's lowest and highest valid value
    is_scaled: int
    step_scales: np.ndarray  # of a dense map's features, if `is_scaled`

    def encode(self, observation: Any, phi: Phi) -> bool:
        """Fill in `phi`. False if the observation is not finite, or outside a finite space."""
        for j in range(self.n_coordinates):
            if not self.limits[j, 0] <= observation[j] <= self.limits[j, 1]:
                return False
        self.encoder.fill(observation, phi[0], phi[1])
        return True

    def entry(self, phi: Phi, k: int, head: int) -> tuple[int, float]:
        """The weight and the value of the k-th entry. A feature's weights for all heads are adjacent."""
        place = np.uint64(head * self.width + k if self.per_action else k)
        feature = k if self.is_dense else phi[0][place]
        index = feature if self.per_action else feature * self.heads + head
        return np.uint64(index), 1.0 if self.is_binary else phi[1][place]  # type: ignore[return-value]

    def two_terms(self, phi: Phi, k: int, head: int, weights: np.ndarray) -> float:
        """Entries k and k + 1 times their weights. Summing in pairs halves the chain of additions."""
        index, value = self.entry(phi, k, head)
        total = weights[index] * value
        if k + 1 < self.width:
            index, value = self.entry(phi, k + 1, head)
            total += weights[index] * value
        return total

    def dot(self, phi: Phi, head: int, weights: np.ndarray) -> float:
        total = -0.0  # the one start that the compiler may drop
        for pair in range(self.width + 1 >> 1):
            total += self.two_terms(phi, 2 * pair, head, weights)
        return total

    def dots(self, phi: Phi, weights: np.ndarray, out: np.ndarray) -> None:
        """`dot` for every head, in one pass over the entries."""
        for head in range(self.heads):
            out[head] = -0.0
        for pair in range(self.width + 1 >> 1):
            for head in range(self.heads):
                out[head] += self.two_terms(phi, 2 * pair, head, weights)


@portable
class FeatureVector(NamedTuple):
    """phi(s) or phi(s, a), as entries over the weights."""

    encoding: Encoding
    phi: Phi
    head: int
    takes_scales: bool  # whether each value is times its feature's share of the step size, if those differ

    def size(self) -> int:
        return self.encoding.width

    def entry(self, k: int) -> tuple[int, float]:
        encoding = self.encoding
        index, value = encoding.entry(self.phi, k, self.head)
        return index, value * encoding.step_scales[k] if encoding.is_scaled and self.takes_scales else value


@portable
class Bounded(NamedTuple):
    """A user's encoder, whose indices are checked before they reach the weights."""

    encoder: Any
    size: int

    def fill(self, observation: Any, indices: np.ndarray, values: np.ndarray) -> None:
        self.encoder.fill(observation, indices, values)
        for index in indices:
            if index >= self.size:
                raise IndexError("The encoder gave the index of a feature that its basis does not have.")


def write_entries(
    encoding: Encoding, rows: np.ndarray, phi: Phi, indices: np.ndarray, values: np.ndarray
) -> int:
    """Each row's entries as `(batch, heads, width)` arrays. Returns the first bad row, or -1."""
    for i in range(len(rows)):
        if not encoding.encode(rows[i], phi):
            return i
        for head in range(encoding.heads):
            for k in range(encoding.width):
                indices[i, head, k], values[i, head, k] = encoding.entry(phi, k, head)
    return -1


def write_dense(encoding: Encoding, rows: np.ndarray, phi: Phi, out: np.ndarray) -> int:
    for i in range(len(rows)):
        if not encoding.encode(rows[i], phi):
            return i
        for head in range(encoding.heads):
            for k in range(encoding.width):
                index, value = encoding.entry(phi, k, head)
                out[i, head, index] += value
    return -1
