"""The average reward, around another rule."""

import math
from typing import NamedTuple

import numpy as np

from sarsa_agent import faults
from sarsa_agent.parts.declaring import part, per_run, setting
from sarsa_agent.parts.protocols import Approximator, Context, Rule, Stream, Transition
from sarsa_agent.parts.rules.semi_gradient import SemiGradient
from sarsa_agent.parts.traces import Emphatic
from sarsa_envs.portable import portable


@part
class Differential(NamedTuple):
    """Gives its rule R − R̄ as the reward, and then R̄ ← R̄ + β δ (Sutton and Barto, section 10.3)."""

    rule: Rule = SemiGradient()
    secondary_learning_rate: float = setting(0.01, low=0)
    average_reward: np.ndarray = per_run()

    def begin(self, stream: Stream) -> None:
        self.rule.begin(stream)

    def update(self, stream: Stream, approximator: Approximator, w: np.ndarray, t: Transition) -> float:
        if t.discount == 0:
            stream.fault = faults.NOT_CONTINUING
            return math.nan
        delta = self.rule.update(stream, approximator, w, with_baseline(t, self.average_reward[0]))
        self.average_reward[0] += self.secondary_learning_rate * delta
        return delta

    def check(self, context: Context) -> None:
        context.require(context.gamma == 1, self, "has no discount. Use SARSA for gamma below 1.")
        context.require(not context.is_off_policy, self, "takes no importance sampling. Follow the target.")
        context.require(not isinstance(self.rule, Differential), self, "cannot hold itself.")
        need = "has no episodes, so traces must fade: use trace_decay below 1, and no emphasis."
        context.require(1 not in context.settings("trace_decay") and not context.holds(Emphatic), self, need)


@portable
def with_baseline(t: Transition, baseline: float) -> Transition:
    """The transition, with that much taken off its reward."""
    return Transition(t.x, t.action, t.reward - baseline, *t[3:10], t.baseline + baseline)
