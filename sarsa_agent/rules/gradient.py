"""Gradient TD: GTD2, TDC and TDRC."""

from typing import Any, NamedTuple

import numpy as np

from sarsa_agent.rules.state import SAME, TERMINATED, Transition, td_error
from sarsa_envs.features.encoding import Encoding
from sarsa_envs.portable import portable


@portable
class GradientTD(NamedTuple):
    """With h ← h + β (ρ δ − h·φ) φ − β η h:

    TDC:  w ← w + α (ρ δ φ − ρ γ (h·φ) φ′)     GTD2:  w ← w + α ((h·φ) φ − ρ γ (h·φ) φ′)

    From Sutton et al. (2009). TDRC is TDC with η above 0 (Ghiassian et al. 2020).
    """

    is_gtd2: bool
    weighs_estimate: bool  # h ← h + β ρ (δ − h·φ) φ instead, as in Sutton and Barto, section 11.7
    h: np.ndarray
    scales: np.ndarray  # h is stored divided by its scale, so that shrinking it costs one product

    def begin(self, lane: Any, lane_index: int) -> None:
        pass

    def update(self, features: Encoding, lane: Any, t: Transition) -> float:
        h, scale = self.h[lane.run], self.scales[lane.run]
        delta, estimate = td_error(features, lane, t), scale * features.dot(t.phi, 0, h)
        features.add(t.phi, 0, lane.alpha * (estimate if self.is_gtd2 else t.ratio * delta), t.weights)
        if t.event != TERMINATED:
            features.add(t.next_phi, 0, -lane.alpha * t.ratio * lane.gamma * estimate, t.weights)

        beta = lane.alpha if lane.beta == SAME else lane.beta
        scale *= 1 - beta * lane.regularisation
        if abs(scale) < 1e-30:
            for k in range(len(h)):
                h[k] *= scale
            scale = 1.0
        self.scales[lane.run] = scale
        error = t.ratio * delta - (t.ratio * estimate if self.weighs_estimate else estimate)
        features.add(t.phi, 0, beta * error / scale, h)
        return delta
