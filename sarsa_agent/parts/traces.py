"""Eligibility traces. In each, g is the gradient of the value, and c the target's coefficient."""

from typing import NamedTuple

import numpy as np

from sarsa_agent.parts.approximators import is_linear
from sarsa_agent.parts.declaring import part, per_stream, setting
from sarsa_agent.parts.protocols import Context, Stream, Trace, Transition, Vector
from sarsa_agent.parts.vectors import Scaled, SparseVector
from sarsa_envs.features import FeatureFunction, FeatureTable, Identity

ON_POLICY_ONLY = 'takes no importance sampling. Use trace="accumulating".'


@part
class NoTrace(NamedTuple):
    """z = ρ g."""

    def begin(self, stream: Stream) -> None:
        pass

    def direction(self, stream: Stream, gradient: Vector, t: Transition) -> Vector:
        return Scaled(gradient, t.ratio)


@part
class Accumulating(NamedTuple):
    """z ← γ λ c z + ρ g (Sutton and Barto, sections 12.2, 12.7 and 12.9)."""

    trace_decay: float = setting(0.0, low=0, high=1)
    z: SparseVector = SparseVector()

    def begin(self, stream: Stream) -> None:
        self.z.clear()

    def direction(self, stream: Stream, gradient: Vector, t: Transition) -> Vector:
        self.z.decay(stream.gamma * self.trace_decay * t.carry)
        self.z.add(t.ratio, gradient, 1.0)
        return self.z

    def reduced(self) -> Trace:
        return self if self.trace_decay else NoTrace()


@part
class Replacing(NamedTuple):
    """z ← γ λ c z, and then z ← g wherever g is not 0 (Sutton and Barto, section 12.5)."""

    trace_decay: float = setting(0.0, low=0, high=1)
    z: SparseVector = SparseVector()

    def begin(self, stream: Stream) -> None:
        self.z.clear()

    def direction(self, stream: Stream, gradient: Vector, t: Transition) -> Vector:
        self.z.decay(stream.gamma * self.trace_decay * t.carry)
        self.z.add(1.0, gradient, 0.0)
        return self.z

    def reduced(self) -> Trace:
        return self if self.trace_decay else NoTrace()

    def check(self, context: Context) -> None:
        features = context.basis.description
        is_binary = context.basis.is_binary or isinstance(features, FeatureFunction | Identity)  # may be
        if isinstance(features, FeatureTable):
            is_binary = bool(np.isin(features.table, (0, 1)).all())
        context.require(not context.is_off_policy, self, ON_POLICY_ONLY)
        need = 'traces need values that are linear in binary features. Use trace="true_online".'
        context.require(is_binary and is_linear(context), self, need)


@part
class Emphatic(NamedTuple):
    """z ← γ λ c z + ρ (λ + (1 − λ) F) g, and then F ← γ ρ F + 1.

    From Sutton, Mahmood and White (2016), with equal interest in every state.
    """

    trace_decay: float = setting(0.0, low=0, high=1)
    z: SparseVector = SparseVector()
    followon: np.ndarray = per_stream()

    def begin(self, stream: Stream) -> None:
        self.z.clear()
        self.followon[0] = 1.0

    def direction(self, stream: Stream, gradient: Vector, t: Transition) -> Vector:
        emphasis = self.trace_decay + (1 - self.trace_decay) * self.followon[0]
        self.followon[0] = stream.gamma * t.ratio * self.followon[0] + 1
        self.z.decay(stream.gamma * self.trace_decay * t.carry)
        self.z.add(t.ratio * emphasis, gradient, 1.0)
        return self.z

    def check(self, context: Context) -> None:
        context.require(not context.is_control, self, "weighs the states of a given policy. Use it with TD.")

    def step_share(self, share: float, context: Context) -> float:
        """Emphasis grows to 1 / (1 − γ), or with the length of an episode. No step may overshoot."""
        return min(share / 100, max(1 - context.gamma, 1 / (context.time_limit or 10_000)))
