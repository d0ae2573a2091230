"""The gradient TD learners, which converge off-policy."""

from typing import Any

import numpy as np

from sarsa_agent import parts
from sarsa_agent.learners.keywords import Stepwise
from sarsa_agent.learners.prediction import Prediction
from sarsa_agent.parts import setting


class GradientLearner(Prediction, Stepwise):
    secondary_learning_rate: float | None = setting(None, "The step size β of the weights h. By default α.")
    weighted_estimate: bool = setting(False, "Let ρ weigh h·φ in the update of h too, as in the book.")

    def composed_with(self, **settings: Any) -> parts.Composition:
        shared: Any = {name: getattr(self, name) for name in ("secondary_learning_rate", "weighted_estimate")}
        return parts.Composition(parts.StateValue(), parts.GradientTD(**shared, **settings))

    @property
    def secondary_weights(self) -> np.ndarray:
        return self._linear.learned["rule.GradientTD.h"][0] * self._linear.learned["rule.GradientTD.scale"][0]


class GTD2(GradientLearner):
    """w ← w + α (φ − ρ γ φ′) (h·φ) (Sutton et al. 2009)."""

    def compose(self) -> parts.Composition:
        return self.composed_with(is_gtd2=True)


class TDC(GradientLearner):
    """w ← w + α ρ (δ φ − γ φ′ (h·φ)) (Sutton et al. 2009)."""

    def compose(self) -> parts.Composition:
        return self.composed_with()


class TDRC(GradientLearner):
    """TDC with h pulled toward zero (Ghiassian et al. 2020)."""

    regularisation: float = setting(1.0, "η, in h ← h − β η h.")

    def compose(self) -> parts.Composition:
        return self.composed_with(regularisation=self.regularisation)
