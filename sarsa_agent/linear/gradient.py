"""The gradient TD learners, which converge off-policy."""

from typing import Any, ClassVar

import numpy as np

from sarsa_agent.linear.algorithm import Parameters
from sarsa_agent.linear.prediction import Prediction
from sarsa_agent.rules.gradient import GradientTD
from sarsa_agent.rules.state import SAME
from sarsa_envs import checks
from sarsa_envs.features import Basis


class GradientLearner(Prediction):
    """`secondary_learning_rate` is the step size β of the secondary weights h. By default it follows α.

    With `weighted_estimate`, ρ also weighs h·φ in the update of h, as in the book's section 11.7. The mean
    update is the same.
    """

    defaults: ClassVar[dict[str, Any]] = Prediction.defaults | {
        "secondary_learning_rate": None,
        "weighted_estimate": False,
    }
    secondary_learning_rate: float | None
    weighted_estimate: bool

    @property
    def secondary_weights(self) -> np.ndarray:
        return self._parameters["secondary"][0] * self._parameters["secondary_scale"][0]

    def _new_parameters(self, n_runs: int) -> Parameters:
        secondary = {"secondary": np.zeros((n_runs, self.basis.size)), "secondary_scale": np.ones(n_runs)}
        return super()._new_parameters(n_runs) | secondary

    def _lane_settings(self) -> dict[str, float]:
        beta = self.secondary_learning_rate
        checked = SAME if beta is None else checks.number("secondary_learning_rate", beta, 0)
        return super()._lane_settings() | {"beta": checked}

    def _structure(self) -> tuple[Any, ...]:
        return *super()._structure(), checks.flag("weighted_estimate", self.weighted_estimate)

    def _rule(self, basis: Basis, n_lanes: int, parameters: Parameters) -> Any:
        return GradientTD(
            isinstance(self, GTD2),
            bool(self.weighted_estimate),
            parameters["secondary"],
            parameters["secondary_scale"],
        )


class GTD2(GradientLearner):
    """w ← w + α (φ − ρ γ φ′) (h·φ) (Sutton et al. 2009)."""


class TDC(GradientLearner):
    """w ← w + α ρ (δ φ − γ φ′ (h·φ)) (Sutton et al. 2009)."""


class TDRC(GradientLearner):
    """TDC with h pulled toward zero by `regularisation` (Ghiassian et al. 2020)."""

    defaults: ClassVar[dict[str, Any]] = GradientLearner.defaults | {"regularisation": 1.0}
    regularisation: float

    def _lane_settings(self) -> dict[str, float]:
        checked = checks.number("regularisation", self.regularisation, 0)
        return super()._lane_settings() | {"regularisation": checked}
