"""Least-squares TD."""

from typing import NamedTuple

import numpy as np

from sarsa_agent.parts.approximators import Linear
from sarsa_agent.parts.declaring import part, per_run, per_weight, setting
from sarsa_agent.parts.protocols import Context, Stream, Transition
from sarsa_agent.parts.vectors import SparseVector, add

MAX_FEATURES = 4096  # it keeps a square matrix of them, and solving takes about half a minute there
_UNSOLVED = -1.0


@part
class LeastSquares(NamedTuple):
    """z ← ρ (γ λ z + φ), A ← A + z (φ − γ φ′)ᵀ, and b ← b + R z (Boyan 2002)."""

    trace_decay: float = setting(0.0, low=0, high=1)
    regularisation: float = setting(0.0, low=0)
    z: SparseVector = SparseVector()
    A: np.ndarray = per_run("n_weights", "n_weights")
    b: np.ndarray = per_weight()
    solved_with: np.ndarray = per_run(first=_UNSOLVED)  # the regularisation that the weights answer to

    def begin(self, stream: Stream) -> None:
        self.z.clear()

    def update(self, stream: Stream, linear: Linear, w: np.ndarray, t: Transition) -> float:
        phi, total = linear.features(t.x, 0), 0.0
        self.solved_with[0] = _UNSOLVED
        self.z.decay(stream.gamma * self.trace_decay * t.carry)
        self.z.add(t.ratio, phi, 1.0)
        for k in range(self.z.size()):
            index, amount = self.z.entry(k)
            add(self.A[index], amount, phi)
            if t.discount:
                add(self.A[index], -t.discount * amount, linear.features(t.next_x, 0))
            total += amount
        add(self.b, t.reward, self.z)
        return total  # there is no TD error here, and only the trace can blow up

    def settle(self, w: np.ndarray, context: Context) -> None:
        """The solution of (A + εI)(w − w₀) = b − A w₀ nearest to w₀, so unseen features keep their weight."""
        is_due = self.solved_with[0] != self.regularisation and (self.b.any() or self.A.any())
        if is_due and np.isfinite(self.A).all():
            first = np.full(len(w), context.first_weights)
            ridged = self.A + self.regularisation * np.eye(len(w))
            w[:] = first + np.linalg.lstsq(ridged, self.b - self.A @ first, rcond=1e-11)[0]
            self.solved_with[0] = self.regularisation

    def check(self, context: Context) -> None:
        context.require(not context.has_step_size, self, "has no step size. Use LSTD.")
        need = f"takes up to {MAX_FEATURES:,} features, not {context.n_weights:,}. Use fewer, or TD."
        context.require(context.n_weights <= MAX_FEATURES, self, need)
