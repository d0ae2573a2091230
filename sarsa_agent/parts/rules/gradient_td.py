"""Gradient TD: GTD2, TDC and TDRC."""

import math
from typing import NamedTuple

import numpy as np

from sarsa_agent.parts.approximators import Linear, is_linear, td_error
from sarsa_agent.parts.declaring import part, per_run, per_weight, setting
from sarsa_agent.parts.protocols import Context, Stream, Transition
from sarsa_agent.parts.rules.differential import Differential
from sarsa_agent.parts.vectors import add


@part
class GradientTD(NamedTuple):
    """With h ← h + β (ρ δ − h·φ) φ − β η h:

    TDC:  w ← w + α (ρ δ φ − ρ γ (h·φ) φ′)     GTD2:  w ← w + α ((h·φ) φ − ρ γ (h·φ) φ′)

    From Sutton et al. (2009). TDRC is TDC with η above 0 (Ghiassian et al. 2020).
    """

    is_gtd2: bool = setting(False, constant=True)
    secondary_learning_rate: float = setting(None, low=0)
    regularisation: float = setting(0.0, low=0)
    weighted_estimate: bool = False  # h ← h + β ρ (δ − h·φ) φ instead, as in Sutton and Barto, section 11.7
    h: np.ndarray = per_weight()
    scale: np.ndarray = per_run(first=1.0)  # h is kept divided by it, so that shrinking h costs one product

    def begin(self, stream: Stream) -> None:
        pass

    def update(self, stream: Stream, linear: Linear, w: np.ndarray, t: Transition) -> float:
        h, scale, phi = self.h, self.scale[0], linear.features(t.x, 0)
        delta, estimate = td_error(linear, w, t), scale * linear.value(h, t.x, 0)
        add(w, stream.alpha * (estimate if self.is_gtd2 else t.ratio * delta), phi)
        if t.discount:
            add(w, -stream.alpha * t.ratio * t.discount * estimate, linear.features(t.next_x, 0))

        beta = stream.alpha if math.isnan(self.secondary_learning_rate) else self.secondary_learning_rate
        scale *= 1 - beta * self.regularisation
        if abs(scale) < 1e-30:
            for k in range(len(h)):
                h[k] *= scale
            scale = 1.0
        self.scale[0] = scale
        error = t.ratio * delta - (t.ratio * estimate if self.weighted_estimate else estimate)
        add(h, beta * error / scale, phi)
        return delta

    def check(self, context: Context) -> None:
        is_other = context.is_control or context.scale_steps or context.holds(Differential)
        need = "is for linear state values with a discount, and no scale_steps. Use GTD2, TDC or TDRC."
        context.require(is_linear(context) and not is_other, self, need)
