"""True online TD(λ) and SARSA(λ)."""

from typing import NamedTuple

import numpy as np

from sarsa_agent.parts.approximators import Linear, is_linear
from sarsa_agent.parts.declaring import part, per_stream, setting
from sarsa_agent.parts.protocols import Context, Rule, Stream, Transition
from sarsa_agent.parts.rules.differential import Differential
from sarsa_agent.parts.rules.semi_gradient import SemiGradient
from sarsa_agent.parts.targets import Sampled, StateValue
from sarsa_agent.parts.traces import ON_POLICY_ONLY
from sarsa_agent.parts.vectors import SparseVector, add


@part
class TrueOnline(NamedTuple):
    """z ← γ λ z + α (1 − γ λ z·φ) φ, w ← w + (δ + Q − Q_old) z − α (Q − Q_old) φ.

    From van Seijen and Sutton (2014). With α inside the trace it stays exact when α changes.
    """

    trace_decay: float = setting(0.0, low=0, high=1)
    z: SparseVector = SparseVector()
    old_value: np.ndarray = per_stream()

    def begin(self, stream: Stream) -> None:
        self.z.clear()

    def update(self, stream: Stream, linear: Linear, w: np.ndarray, t: Transition) -> float:
        value, gradient = linear.value(w, t.x, t.action), linear.gradient(w, t.x, t.action)
        delta = t.reward + t.discount * t.next_value - value
        drift = value - self.old_value[0] if stream.age else 0.0
        self.old_value[0] = t.next_value
        self.z.decay(stream.gamma * self.trace_decay * t.carry)
        self.z.add(stream.alpha * (1 - self.z.dot(linear.features(t.x, t.action))), gradient, 1.0)
        add(w, delta + drift, self.z)
        add(w, -stream.alpha * drift, gradient)
        return delta

    def reduced(self) -> Rule:
        return self if self.trace_decay else SemiGradient()

    def check(self, context: Context) -> None:
        context.require(not context.is_off_policy, self, ON_POLICY_ONLY)
        fits = context.holds(Sampled, StateValue) and is_linear(context) and not context.holds(Differential)
        need = 'needs the sampled target, linear values and a discount. Use SARSA, or trace="accumulating".'
        context.require(fits, self, need)
