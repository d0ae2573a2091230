"""Optimizers. With g = δ z, the adaptive ones touch only the weights where z is not 0.

So a step costs as much as z has live entries, and a weight's averages run over its own updates alone.
"""

import math
from typing import NamedTuple

import numpy as np

from sarsa_agent.parts.declaring import part, per_weight, setting
from sarsa_agent.parts.protocols import Context, Stream, Vector
from sarsa_agent.parts.vectors import add

_UNDOES_SCALES = "scales each weight's step itself, which would undo scale_steps. Leave one of them out."
_BELOW_ONE = 1 - 1e-12


@part
class SGD(NamedTuple):
    """w ← w + α δ z."""

    def apply(
        self, stream: Stream, w: np.ndarray, direction: Vector, gradient: Vector, delta: float, alpha: float
    ) -> None:
        add(w, alpha * delta, direction)


@part
class Adagrad(NamedTuple):
    """v ← v + g², and w ← w + α g / (√v + eps) (Duchi, Hazan and Singer 2011)."""

    eps: float = setting(1e-8, positive=True)
    squares: np.ndarray = per_weight()

    def apply(
        self, stream: Stream, w: np.ndarray, direction: Vector, gradient: Vector, delta: float, alpha: float
    ) -> None:
        for k in range(direction.size()):
            index, z = direction.entry(k)
            g = delta * z
            self.squares[index] = square = self.squares[index] + g * g
            w[index] += alpha * g / (math.sqrt(square) + self.eps)

    def check(self, context: Context) -> None:
        context.require(not context.scale_steps, self, _UNDOES_SCALES)

    def step_share(self, share: float, context: Context) -> float:
        """Its steps shrink as 1 / √t, so they start larger."""
        return 100 * share


@part
class RMSProp(NamedTuple):
    """v ← β v + (1 − β) g², and w ← w + α g / (√v + eps) (Tieleman and Hinton 2012)."""

    beta: float = setting(0.99, low=0, high=_BELOW_ONE)
    eps: float = setting(1e-8, positive=True)
    squares: np.ndarray = per_weight()

    def apply(
        self, stream: Stream, w: np.ndarray, direction: Vector, gradient: Vector, delta: float, alpha: float
    ) -> None:
        for k in range(direction.size()):
            index, z = direction.entry(k)
            if z != 0:
                g = delta * z
                self.squares[index] = square = self.beta * self.squares[index] + (1 - self.beta) * g * g
                w[index] += alpha * g / (math.sqrt(square) + self.eps)

    def check(self, context: Context) -> None:
        context.require(not context.scale_steps, self, _UNDOES_SCALES)


@part
class Adam(NamedTuple):
    """m ← β₁ m + (1 − β₁) g, v ← β₂ v + (1 − β₂) g², and w ← w + α m̂ / (√v̂ + eps) (Kingma and Ba 2015).

    m̂ and v̂ are m / (1 − β₁ᵗ) and v / (1 − β₂ᵗ), where t counts the weight's own updates.
    """

    beta1: float = setting(0.9, low=0, high=_BELOW_ONE)
    beta2: float = setting(0.999, low=0, high=_BELOW_ONE)
    eps: float = setting(1e-8, positive=True)
    means: np.ndarray = per_weight()
    squares: np.ndarray = per_weight()
    mean_shares: np.ndarray = per_weight()  # 1 − βᵗ. βᵗ itself would turn subnormal, which is slow
    square_shares: np.ndarray = per_weight()

    def apply(
        self, stream: Stream, w: np.ndarray, direction: Vector, gradient: Vector, delta: float, alpha: float
    ) -> None:
        beta1, beta2 = self.beta1, self.beta2
        for k in range(direction.size()):
            i, z = direction.entry(k)
            if z != 0:
                g = delta * z
                self.means[i] = mean = beta1 * self.means[i] + (1 - beta1) * g
                self.squares[i] = square = beta2 * self.squares[i] + (1 - beta2) * g * g
                self.mean_shares[i] = mean_share = beta1 * self.mean_shares[i] + (1 - beta1)
                self.square_shares[i] = square_share = beta2 * self.square_shares[i] + (1 - beta2)
                w[i] += alpha * mean / (mean_share * (math.sqrt(square / square_share) + self.eps))

    def check(self, context: Context) -> None:
        context.require(not context.scale_steps, self, _UNDOES_SCALES)
