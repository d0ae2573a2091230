"""Learners of a given policy's state values."""

import functools
from typing import Any, ClassVar

from sarsa_agent import parts
from sarsa_agent.engine.given_policies import GivenPolicies, GivenPolicy, as_given, identity, is_code
from sarsa_agent.learners import keywords
from sarsa_agent.learners.keywords import Named, part_setting
from sarsa_agent.parts import setting
from sarsa_agent.parts.approximators import is_linear
from sarsa_agent.parts.policies import FixedPolicy
from sarsa_agent.sb3.layers import known_layers
from sarsa_envs.env import Published


class Prediction(keywords.Discounted):
    is_control: ClassVar[bool] = False
    target_policy: GivenPolicy = setting(None, "π: probabilities, a function or a model. Else the task's.")
    behaviour_policy: GivenPolicy = setting(None, "b, which is followed. Else the task's, or uniform.")

    def values(self, observation: Any) -> Any:
        """V(s): a number, or one for each observation of a batch."""
        return self._trainer.values(observation)[..., 0][()]

    def _policy_part(self) -> parts.Policy:
        return FixedPolicy()

    def _fill_policies(self, published: Published) -> None:
        if self.behaviour_policy is None and not is_code(self.target_policy):
            self.behaviour_policy = published.behaviour_policy
        if self.target_policy is None:
            self.target_policy = published.target_policy

    def _given_policies(self) -> GivenPolicies:
        spaces = self._states, self.observation_space, self.action_space
        target = as_given("target_policy", self.target_policy, *spaces)
        is_followed = self.behaviour_policy is None and is_code(self.target_policy)
        behaviour = target if is_followed else as_given("behaviour_policy", self.behaviour_policy, *spaces)
        self.__dict__.pop("_exact", None)
        return GivenPolicies(behaviour, target, self._states, self.action_space)

    @property
    def exact(self) -> Any:
        """The exact answers for this model, or None where the task has none."""
        self._refresh()
        return self._exact

    @functools.cached_property
    def _exact(self) -> Any:
        from sarsa_envs import analysis

        given: Any = self.given
        try:
            layers = known_layers(self.env.unwrapped)[0]
            if given.has_code or self._vec_normalize_env or not is_linear(self._linear.blueprint.context):
                return None
            features = layers.features.basis.description if layers.features else self.features
            return analysis.evaluate(layers.base, features, given.target, given.behaviour, self.gamma)
        except AttributeError, ValueError:
            return None

    def dump_logs(self) -> None:
        if self.exact is not None:
            self.logger.record("prediction/rmsve", self.exact.rmsve(self.weights))
            self.logger.record("prediction/rmspbe", self.exact.rmspbe(self.weights))
        super().dump_logs()


class TD(Prediction, keywords.SemiGradientLearner):
    """w ← w + α ρ (R + γ V(S′) − V(S)) φ, with n steps or traces (Sutton and Barto, chapters 9 to 12)."""

    target: parts.Target | Named = part_setting("state_value", "The part that says what S′ is worth.")

    def compose(self) -> parts.Composition:
        return self.composed_with(self.target)


class MonteCarlo(Prediction, keywords.Optimized):
    """w ← w + α ρ (G − V(S)) φ for every visit, once the episode ends (Sutton and Barto, section 9.3).

    An episode cut off by a time limit takes the rest of its return from V.
    """

    def compose(self) -> parts.Composition:
        return parts.Composition(parts.StateValue(), parts.NStep(parts.TO_THE_END, self.optimizer))  # type: ignore[arg-type]


class EmphaticTD(Prediction, keywords.Traced, keywords.Optimized):
    """TD(λ) whose updates are weighted by emphasis, which keeps it stable off-policy (Sutton et al. 2016).

    Its default step size is a hundredth of the others', or less.
    """

    def compose(self) -> parts.Composition:
        rule = parts.SemiGradient(parts.Emphatic(self.trace_decay), self.optimizer)  # type: ignore[arg-type]
        return parts.Composition(parts.StateValue(), rule)


class GradientLearner(Prediction, keywords.Stepwise):
    secondary_learning_rate: float | None = setting(None, "The step size β of the weights h. By default α.")
    weighted_estimate: bool = setting(False, "Let ρ weigh h·φ in the update of h too, as in the book.")

    def composed_with(self, **settings: Any) -> parts.Composition:
        shared: Any = {name: getattr(self, name) for name in ("secondary_learning_rate", "weighted_estimate")}
        return parts.Composition(parts.StateValue(), parts.GradientTD(**shared, **settings))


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


class LSTD(Prediction, keywords.Traced):
    """Sums A and b over all experience and solves (A + εI) w = b when the weights are read (Boyan 2002).

    Where that leaves w open, it stays nearest to `initial_weights`.
    """

    fixed = (*Prediction.fixed, "gamma", "trace_decay", "target_policy")
    regularisation: float = setting(0.0, "ε, which is added to the diagonal of A.")

    def compose(self) -> parts.Composition:
        rule = parts.LeastSquares(self.trace_decay, self.regularisation)
        return parts.Composition(parts.StateValue(), rule)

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
