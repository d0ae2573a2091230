"""n-step returns, and Monte Carlo as their limit."""

import math
from typing import NamedTuple

import numpy as np

from sarsa_agent import faults
from sarsa_agent.parts.declaring import part, per_stream, scratch, setting
from sarsa_agent.parts.optimizers import SGD
from sarsa_agent.parts.protocols import Approximator, Context, Optimizer, Stream, Transition
from sarsa_agent.parts.rules.differential import Differential
from sarsa_agent.parts.targets import Greedy
from sarsa_agent.parts.vectors import Scaled

TO_THE_END = 2**53  # as n_steps, the Monte Carlo return
MAX_STEPS = 2**20  # that may wait for their return
MAX_WAITING = 2**27  # feature entries of those steps


@part
class NStep(NamedTuple):
    """w ← w + α ρ(t:t+n−1) (G(t:t+n) − Q) ∇Q (Sutton and Barto, sections 7.3, 9.4 and 10.2).

    The last n steps wait in a ring. When an episode ends they are all paid, oldest first.
    """

    n_steps: int = setting(1, low=1, high=TO_THE_END)
    optimizer: Optimizer = SGD()
    actions: np.ndarray = per_stream("ring", below="n_values")
    rewards: np.ndarray = per_stream("ring")
    ratios: np.ndarray = per_stream("ring")
    indices: np.ndarray = per_stream("ring", "n_indices", dtype=np.uint32, below="n_features")
    numbers: np.ndarray = per_stream("ring", "n_numbers")
    returns: np.ndarray = scratch("ring", 2)  # each with the product of its ratios

    def begin(self, stream: Stream) -> None:
        pass

    def update(self, stream: Stream, approximator: Approximator, w: np.ndarray, t: Transition) -> float:
        mask = len(self.rewards) - 1
        now = np.uint64(stream.age & mask)
        self.actions[now], self.rewards[now], self.ratios[now] = t.action, t.reward + t.baseline, t.ratio
        for k in range(self.indices.shape[1]):
            self.indices[now, k] = t.x[0][k]
        for k in range(self.numbers.shape[1]):
            self.numbers[now, k] = t.x[1][k]
        oldest = stream.age + 1 - self.n_steps
        if oldest < 0 and not t.is_last:
            if stream.age < mask:
                return 0.0
            stream.fault = faults.EPISODE_TOO_LONG
            return math.nan

        oldest, target, ratio, errors = max(oldest, 0), t.next_value, 1.0, 0.0
        for age in range(stream.age, oldest - 1, -1):
            step = np.uint64(age & mask)
            target, ratio = self.rewards[step] - t.baseline + stream.gamma * target, ratio * self.ratios[step]
            self.returns[step, 0], self.returns[step, 1] = target, ratio
        for age in range(oldest, (stream.age if t.is_last else oldest) + 1):
            step = np.uint64(age & mask)
            x, action = (self.indices[step], self.numbers[step]), self.actions[step]
            delta = self.returns[step, 0] - approximator.value(w, x, action)
            gradient = approximator.gradient(w, x, action)
            direction = Scaled(gradient, self.returns[step, 1])
            self.optimizer.apply(stream, w, direction, gradient, delta, stream.alpha)
            errors += delta
        return errors

    def ring(self, context: Context) -> int:
        """Its length is a power of two."""
        room = min(context.time_limit or MAX_STEPS, MAX_STEPS, max(MAX_WAITING // context.basis.n_entries, 1))
        return 1 << ((room if self.n_steps == TO_THE_END else self.n_steps) - 1).bit_length()

    def check(self, context: Context) -> None:
        need = "would learn from exploring actions as if they were greedy. Use trace_decay, not n_steps."
        context.require(self.n_steps == 1 or not context.holds(Greedy), self, need)
        if self.n_steps == TO_THE_END:
            context.require(not context.holds(Differential), self, "cannot wait for an end that never comes.")
        else:
            fits = context.is_wrapped or self.n_steps * context.basis.n_entries <= MAX_WAITING
            need = f"with n_steps={self.n_steps} would hold too many features. Use trace_decay instead."
            context.require(fits and self.n_steps <= MAX_STEPS, self, need)
