"""What a learner takes the next state to be worth, and what the next action does to its traces."""

import math
from typing import NamedTuple

import numpy as np

from sarsa_agent.parts.declaring import part, setting
from sarsa_agent.parts.policies import EpsilonGreedy
from sarsa_agent.parts.protocols import Context, Policy, Stream

_FOR_CONTROL = "is a target for action values. Use it with SARSA."


@part
class Sampled(NamedTuple):
    """Q(S′, A′)."""

    def look_ahead(self, stream: Stream, q: np.ndarray, action: int, policy: Policy) -> tuple[float, float]:
        return q[np.uint64(action)], 1.0

    def check(self, context: Context) -> None:
        context.require(context.is_control, self, _FOR_CONTROL)


@part
class Expected(NamedTuple):
    """Σ π(a|S′) Q(S′, a), where π is the policy being followed, or else ε-greedy with `target_epsilon`."""

    target_epsilon: float = setting(None, low=0, high=1)

    def look_ahead(self, stream: Stream, q: np.ndarray, action: int, policy: Policy) -> tuple[float, float]:
        if math.isnan(self.target_epsilon):
            return policy.expectation(stream, q), 1.0
        return policy.actions.epsilon_greedy_value(q, stream.row, self.target_epsilon), 1.0

    def check(self, context: Context) -> None:
        context.require(context.is_control, self, _FOR_CONTROL)
        if self.target_epsilon is None:
            return
        need = "with target_epsilon goes with ε-greedy exploration. Leave one of them out."
        context.require(context.holds(EpsilonGreedy), self, need)
        looks_ahead = any(context.settings("trace_decay")) or max(context.settings("n_steps"), default=1) > 1
        need = "has a target_epsilon, so the steps ahead follow another policy than the target. Leave out "
        context.require(not looks_ahead, self, need + "n_steps and trace_decay, or use QLearning.")


@part
class Greedy(NamedTuple):
    """max Q(S′, a). An action that is not greedy cuts the traces (Watkins 1989)."""

    def look_ahead(self, stream: Stream, q: np.ndarray, action: int, policy: Policy) -> tuple[float, float]:
        best = policy.actions.greedy(q, stream.row)[1]
        return best, 1.0 if q[np.uint64(action)] == best else 0.0

    def check(self, context: Context) -> None:
        context.require(context.is_control, self, _FOR_CONTROL)


@part
class StateValue(NamedTuple):
    """V(S′), with traces scaled by the next action's importance ratio."""

    def look_ahead(self, stream: Stream, q: np.ndarray, action: int, policy: Policy) -> tuple[float, float]:
        return q[0], stream.ratio

    def check(self, context: Context) -> None:
        context.require(not context.is_control, self, "is a target for state values. Use it with TD.")
