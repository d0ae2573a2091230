"""A learner's step size and exploration rate at each step."""

from typing import Any

import numpy as np

from sarsa_envs.schedules import Timeline, as_schedule


class Rates:
    """Alpha and epsilon at each step of a timeline, worked out a block at a time."""

    BLOCK = 2**14  # small enough to stay in the processor's cache

    def __init__(self, learning_rate: Any, epsilon: Any, timeline: Timeline) -> None:
        self.learning_rate = as_schedule("learning_rate", learning_rate)
        self.epsilon = as_schedule("epsilon", epsilon, 1)
        self.is_constant = isinstance(self.learning_rate, float) and isinstance(self.epsilon, float)
        self.timeline = timeline
        self._first, self._block = 0, np.empty((0, 2))

    def block(self, first: int, n: int) -> np.ndarray:
        """A row `(alpha, epsilon)` for each of n steps."""
        if not self._first <= first <= self._first + len(self._block) - n:
            self._first, self._block = first, np.empty((size := max(n, 128), 2))
            self._block[:, 0] = self.timeline.values("learning_rate", self.learning_rate, first, size)
            self._block[:, 1] = self.timeline.values("epsilon", self.epsilon, first, size, 1)
        return self._block[first - self._first :][:n]
