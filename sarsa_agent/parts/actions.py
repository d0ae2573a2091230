"""The actions on offer."""

import math
from typing import NamedTuple

import numpy as np

from sarsa_envs.portable import portable


@portable
class Actions(NamedTuple):
    """`row` picks the mask. It is the stream's: its state, or its number where the env gives each mask."""

    n: int
    is_masked: int
    masks: np.ndarray

    def allows(self, row: int, action: int) -> bool:
        return not self.is_masked or self.masks[row, action] != 0

    def greedy(self, q: np.ndarray, row: int) -> tuple[int, float, bool]:
        """The first best action, its value, and whether another is as good."""
        chosen, best, count = 0, q[0] if self.allows(row, 0) else -math.inf, 0
        for action in range(1, self.n):
            value = q[action] if self.allows(row, action) else -math.inf
            chosen, best = picked(value > best, action, chosen), max(best, value)
        for action in range(self.n):
            count += self.allows(row, action) and q[action] >= best
        return chosen, best, count > 1

    def any_above(self, q: np.ndarray, row: int, floor: float, bits: int) -> int:
        """One of the actions worth `floor` or more, evenly."""
        count = 0
        for action in range(self.n):
            count += self.allows(row, action) and q[action] >= floor
        left = bits * count >> 32
        for action in range(self.n):
            left -= self.allows(row, action) and q[action] >= floor
            if left < 0:
                return action
        return 0

    def epsilon_greedy_value(self, q: np.ndarray, row: int, epsilon: float) -> float:
        total, count = 0.0, 0
        for action in range(self.n):
            if self.allows(row, action):
                total, count = total + q[action], count + 1
        return (1 - epsilon) * self.greedy(q, row)[1] + epsilon * total / count


@portable
def picked(condition: bool, this: int, otherwise: int) -> int:
    """A choice with no branch, which the processor would mispredict."""
    return otherwise ^ ((otherwise ^ this) & -int(condition))
