"""Policies: how an action is drawn, and what the next state is worth under them."""

import math
from typing import Any, NamedTuple

import numpy as np

from sarsa_agent.rules.state import SAME
from sarsa_envs.portable import portable

_STEP, _MIX_1, _MIX_2 = np.array([0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64)


@portable
def draw_two(lane: Any) -> tuple[int, int]:
    """Two uniform 32-bit integers from SplitMix64 (Steele, Lea and Flood 2014)."""
    bits = lane.random + _STEP
    lane.random = bits
    bits = (bits ^ (bits >> 30)) * _MIX_1
    bits = (bits ^ (bits >> 27)) * _MIX_2
    bits ^= bits >> 31
    return np.int64(bits >> 32), np.int64(np.uint32(bits))  # type: ignore[return-value]


@portable
class Actions(NamedTuple):
    """The actions on offer. `row` picks the mask: a state, or a lane whose mask the caller fills in."""

    n: int
    is_masked: int
    masks: np.ndarray

    def allows(self, row: int, action: int) -> bool:
        return not self.is_masked or self.masks[row, action] != 0

    def greedy(self, q: np.ndarray, row: int) -> tuple[int, float, bool]:
        """The first best action, its value, and whether another is as good."""
        best = q[0] if self.allows(row, 0) else -math.inf
        for action in range(1, self.n):
            best = q[action] if self.allows(row, action) and q[action] > best else best
        chosen, count = 0, 0
        for action in range(self.n - 1, -1, -1):
            is_best = self.allows(row, action) and q[action] >= best
            chosen, count = action if is_best else chosen, count + is_best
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


@portable
class EpsilonGreedy(NamedTuple):
    actions: Actions

    def choose(self, lane: Any, q: np.ndarray, row: int) -> int:
        coin, bits = draw_two(lane)
        explores = int(coin < lane.epsilon * 2.0**32)
        chosen, best, is_tied = self.actions.greedy(q, row)
        if is_tied or self.actions.is_masked:
            return self.actions.any_above(q, row, -math.inf if explores else best, bits)
        at_random = bits * self.actions.n >> 32
        return chosen ^ ((chosen ^ at_random) & -explores)  # a branch would be mispredicted

    def expectation(self, lane: Any, q: np.ndarray, row: int) -> float:
        total, count = 0.0, 0
        for action in range(self.actions.n):
            if self.actions.allows(row, action):
                total, count = total + q[action], count + 1
        epsilon = lane.epsilon if lane.target_epsilon == SAME else lane.target_epsilon
        return (1 - epsilon) * self.actions.greedy(q, row)[1] + epsilon * total / count


@portable
class Softmax(NamedTuple):
    actions: Actions
    odds: np.ndarray  # scratch

    def weigh(self, lane: Any, q: np.ndarray, row: int) -> float:
        best, total = self.actions.greedy(q, row)[1], 0.0
        for action in range(self.actions.n):
            allowed = self.actions.allows(row, action)
            self.odds[action] = math.exp((q[action] - best) / lane.temperature) if allowed else 0.0
            total += self.odds[action]
        return total

    def choose(self, lane: Any, q: np.ndarray, row: int) -> int:
        return sample(lane, self.odds, self.weigh(lane, q, row))

    def expectation(self, lane: Any, q: np.ndarray, row: int) -> float:
        return weighted_sum(self.odds, q) / self.odds.sum()  # `choose` has just weighed these values


@portable
class FixedPolicy(NamedTuple):
    """Given action probabilities, with the importance ratio of each action."""

    actions: Actions
    probabilities: np.ndarray
    ratios: np.ndarray

    def choose(self, lane: Any, q: np.ndarray, row: int) -> int:
        action = sample(lane, self.probabilities[row], 1.0)
        lane.ratio = self.ratios[row, action]
        return action

    def expectation(self, lane: Any, q: np.ndarray, row: int) -> float:
        return weighted_sum(self.probabilities[row], q)


@portable
def sample(lane: Any, odds: np.ndarray, total: float) -> int:
    left, chosen = draw_two(lane)[0] * 2.0**-32 * total, 0
    for action in range(len(odds)):
        if (odds[action] > 0) & (left >= 0):  # rounding never selects an action without a chance
            chosen = action
        left -= odds[action]
    return chosen


@portable
def weighted_sum(odds: np.ndarray, q: np.ndarray) -> float:
    total = 0.0
    for action in range(len(odds)):
        total += odds[action] * q[action]
    return total


def choose_each(policy: Any, lanes: np.ndarray, q: np.ndarray, chosen: np.ndarray) -> None:
    for i in range(len(q)):
        chosen[i] = policy.choose(lanes[i % len(lanes)], q[i], i)
