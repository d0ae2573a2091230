"""Vectors over the weights."""

from typing import NamedTuple

import numpy as np

from sarsa_agent.parts.declaring import part, per_stream, scratch
from sarsa_agent.parts.protocols import Context, Vector
from sarsa_envs.portable import portable

# An entry is dropped once it is this small beside the largest one that was last added.
CUT_OFF = 1e-10


@portable
def add(w: np.ndarray, amount: float, vector: Vector) -> None:
    """w ← w + amount × vector."""
    for k in range(vector.size()):
        index, value = vector.entry(k)
        w[index] += amount * value


@portable
class Scaled(NamedTuple):
    """A vector times a number."""

    vector: Vector
    factor: float

    def size(self) -> int:
        return self.vector.size()

    def entry(self, k: int) -> tuple[int, float]:
        index, value = self.vector.entry(k)
        return index, self.factor * value


@part
class SparseVector(NamedTuple):
    """A vector for each stream, such as a trace. Using it costs as much as it has live entries."""

    length: np.ndarray = per_stream(dtype=np.uint32, below="too_long")
    indices: np.ndarray = per_stream("n_weights", dtype=np.uint32, below="n_weights")
    amounts: np.ndarray = per_stream("n_weights")
    floor: np.ndarray = per_stream()
    places: np.ndarray = scratch("n_weights", dtype=np.uint32)  # one more than a weight's place, or 0

    def size(self) -> int:
        return int(self.length[0])

    def entry(self, k: int) -> tuple[int, float]:
        return self.indices[np.uint64(k)], self.amounts[np.uint64(k)]

    def clear(self) -> None:
        for k in range(self.length[0]):
            self.places[self.indices[k]] = 0
        self.length[0] = 0

    def dot(self, vector: Vector) -> float:
        total = 0.0
        for k in range(vector.size()):
            index, value = vector.entry(k)
            place = self.places[index]
            if place:
                total += self.amounts[place - 1] * value
        return total

    def add(self, amount: float, vector: Vector, kept: float) -> None:
        """z ← kept × z + amount × vector, wherever the vector is not 0."""
        largest = 0.0
        for k in range(vector.size()):
            index, value = vector.entry(k)
            if value != 0:
                place = self.places[index]
                if place:
                    self.amounts[place - 1] = kept * self.amounts[place - 1] + amount * value
                else:
                    place = self.length[0]
                    self.indices[place], self.amounts[place] = index, amount * value
                    self.length[0] = self.places[index] = place + 1
                largest = max(largest, abs(amount * value))
        self.floor[0] = CUT_OFF * largest

    def decay(self, factor: float) -> None:
        """z ← factor × z, less the entries that have faded."""
        indices, amounts, length, floor = self.indices, self.amounts, np.int64(self.length[0]), self.floor[0]
        dying = 0
        for k in range(length):
            amounts[k] *= factor
            dying += abs(amounts[k]) <= floor
        k = 0
        while dying:
            if abs(amounts[k]) <= floor:
                length, dying = length - 1, dying - 1
                self.places[indices[length]] = k + 1
                self.places[indices[k]] = 0
                indices[k], amounts[k] = indices[length], amounts[length]
            else:
                k += 1
        self.length[0] = length

    def too_long(self, context: Context) -> int:
        return context.n_weights + 1

    def restored(self) -> None:
        self.places[self.indices[: self.size()]] = np.arange(1, self.size() + 1)
        if np.count_nonzero(self.places) != self.size():
            raise LookupError("a trace lists a weight twice")
