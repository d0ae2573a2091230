"""Least-squares TD."""

from sarsa_agent import parts
from sarsa_agent.engine.given_policies import identity
from sarsa_agent.learners.keywords import Traced
from sarsa_agent.learners.prediction import Prediction
from sarsa_agent.parts import setting


class LSTD(Prediction, Traced):
    """Sums A and b over all experience and solves (A + εI) w = b when the weights are read (Boyan 2002).

    Where that leaves w open, it stays nearest to `initial_weights`.
    """

    fixed = (*Prediction.fixed, "gamma", "trace_decay", "target_policy")
    regularisation: float = setting(0.0, "ε, which is added to the diagonal of A.")

    def compose(self) -> parts.Composition:
        return parts.Composition(
            parts.StateValue(), parts.LeastSquares(self.trace_decay, self.regularisation)
        )

    def _configure_trainer(self) -> None:
        """A and b are sums over all experience, so the question that they answer cannot change."""
        before, now = vars(self).get("_question"), (self.gamma, self.trace_decay, self.given.target)  # type: ignore[union-attr]
        if before and self.lifetime and list(map(identity, before)) != list(map(identity, now)):
            self.gamma, self.trace_decay, self.target_policy = before
            raise ValueError(
                "LSTD's gamma, trace_decay and target_policy cannot change once it has learned, so they were "
                "put back. Make a new model."
            )
        self._question = now
        super()._configure_trainer()
