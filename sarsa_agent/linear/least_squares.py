"""Least-squares TD."""

from typing import Any, ClassVar

import numpy as np

from sarsa_agent.linear.algorithm import Parameters
from sarsa_agent.linear.given import identity
from sarsa_agent.linear.prediction import Prediction
from sarsa_agent.rules.least_squares import LeastSquares, solve
from sarsa_agent.rules.traces import new_trace
from sarsa_envs import checks
from sarsa_envs.features import Basis

MAX_FEATURES = 4096  # solving takes about half a minute there


class LSTD(Prediction):
    """Sums A and b over all experience and solves (A + εI) w = b when the weights are read (Boyan 2002).

    ε is `regularisation`. Where that leaves w open, it stays nearest to `initial_weights`.
    """

    defaults: ClassVar[dict[str, Any]] = {
        name: value for name, value in Prediction.defaults.items() if name != "learning_rate"
    } | {"trace_decay": 0.0, "regularisation": 0.0}
    _fixed = (*Prediction._fixed, "gamma", "trace_decay", "target_policy")
    regularisation: float
    _summed_under: tuple[Any, ...] | None = None

    def _structure(self) -> tuple[Any, ...]:
        """A and b are sums over all experience, so the question that they answer cannot change."""
        before, now = self._summed_under, (self.gamma, self.trace_decay, self._given.target)  # type: ignore[union-attr]
        if before and self._n_updates and list(map(identity, before)) != list(map(identity, now)):
            self.gamma, self.trace_decay, self.target_policy = before
            raise ValueError(
                "LSTD's gamma, trace_decay and target_policy cannot change once it has learned, so they were "
                "put back. Make a new model."
            )
        self._summed_under = now
        return super()._structure()

    def _take_up(self, replaced: dict[str, Any]) -> None:
        self._parameters["is_unsolved"] |= "regularisation" in replaced

    def _new_parameters(self, n_runs: int) -> Parameters:
        n = self.basis.n_weights(False)
        if n > MAX_FEATURES:
            raise ValueError(
                f"LSTD keeps a square matrix of the features, so it takes up to {MAX_FEATURES:,}, not {n:,}. "
                "Use fewer features, or TD."
            )
        sums = {"A": np.zeros((n_runs, n, n)), "b": np.zeros((n_runs, n))}
        return super()._new_parameters(n_runs) | sums | {"is_unsolved": np.zeros(n_runs, bool)}

    def _lane_settings(self) -> dict[str, float]:
        checked = checks.number("regularisation", self.regularisation, 0)
        if checked != vars(self).get("_checked_lane_settings", {}).get("regularisation", checked):
            self._parameters["is_unsolved"][:] = True
        return super()._lane_settings() | {"regularisation": checked}

    def _rule(self, basis: Basis, n_lanes: int, parameters: Parameters) -> Any:
        sums = parameters["A"], parameters["b"], parameters["is_unsolved"]
        return LeastSquares(new_trace(n_lanes, basis.size), *sums)

    def _weights_of(self, parameters: Parameters, run: int) -> np.ndarray:
        self._refresh()
        A, b = parameters["A"][run], parameters["b"][run]
        if parameters["is_unsolved"][run] and np.isfinite(A).all():
            parameters["weights"][run] = solve(A, b, self._first_weights(), self.regularisation)
            parameters["is_unsolved"][run] = False
        return parameters["weights"][run]
