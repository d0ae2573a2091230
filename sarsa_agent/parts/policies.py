"""Policies: how an action is drawn, and what the next state is worth under them."""

import math
from typing import NamedTuple

import numpy as np

from sarsa_agent.parts.actions import Actions, picked
from sarsa_agent.parts.declaring import part, scratch, setting, supplied
from sarsa_agent.parts.protocols import Stream
from sarsa_envs.portable import portable

_STEP, _MIX_1, _MIX_2 = np.array([0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64)


@portable
def draw_two(stream: Stream) -> tuple[int, int]:
    """Two uniform 32-bit integers from SplitMix64 (Steele, Lea and Flood 2014)."""
    bits = stream.random + _STEP
    stream.random = bits
    bits = (bits ^ (bits >> 30)) * _MIX_1
    bits = (bits ^ (bits >> 27)) * _MIX_2
    bits ^= bits >> 31
    return np.int64(bits >> 32), np.int64(np.uint32(bits))  # type: ignore[return-value]


@portable
def uniform(stream: Stream) -> float:
    """A number from 0 up to 1, from the stream's own generator."""
    return draw_two(stream)[0] * 2.0**-32


@part
class EpsilonGreedy(NamedTuple):
    actions: Actions = supplied()

    def choose(self, stream: Stream, q: np.ndarray) -> int:
        coin, bits = draw_two(stream)
        explores = coin < stream.epsilon * 2.0**32
        chosen, best, is_tied = self.actions.greedy(q, stream.row)
        if is_tied or self.actions.is_masked:
            return self.actions.any_above(q, stream.row, -math.inf if explores else best, bits)
        return picked(explores, bits * self.actions.n >> 32, chosen)

    def expectation(self, stream: Stream, q: np.ndarray) -> float:
        return self.actions.epsilon_greedy_value(q, stream.row, stream.epsilon)


@part
class Softmax(NamedTuple):
    temperature: float = setting(1.0, positive=True)
    actions: Actions = supplied()
    odds: np.ndarray = scratch("n_actions")

    def choose(self, stream: Stream, q: np.ndarray) -> int:
        best, total = self.actions.greedy(q, stream.row)[1], 0.0
        for action in range(self.actions.n):
            allowed = self.actions.allows(stream.row, action)
            self.odds[action] = math.exp((q[action] - best) / self.temperature) if allowed else 0.0
            total += self.odds[action]
        return sample(stream, self.odds, total)

    def expectation(self, stream: Stream, q: np.ndarray) -> float:
        return weighted_sum(self.odds, q) / self.odds.sum()


@part
class FixedPolicy(NamedTuple):
    """Given action probabilities, with the importance ratio of each action."""

    actions: Actions = supplied()
    probabilities: np.ndarray = supplied()
    ratios: np.ndarray = supplied()

    def choose(self, stream: Stream, q: np.ndarray) -> int:
        action = sample(stream, self.probabilities[stream.row], 1.0)
        stream.ratio = self.ratios[stream.row, action]
        return action

    def expectation(self, stream: Stream, q: np.ndarray) -> float:
        return weighted_sum(self.probabilities[stream.row], q)


@portable
def sample(stream: Stream, odds: np.ndarray, total: float) -> int:
    left, chosen = uniform(stream) * total, 0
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
