"""Learners of a given policy's state values."""

import functools
from typing import Any, ClassVar

from sarsa_agent import parts
from sarsa_agent.engine.given_policies import GivenPolicies, as_given, is_code
from sarsa_agent.learners.keywords import (
    Discounted,
    GivenPolicy,
    Named,
    Optimized,
    SemiGradientLearner,
    Traced,
    part_or_name,
)
from sarsa_agent.parts import setting
from sarsa_agent.parts.approximators import is_linear
from sarsa_agent.parts.policies import FixedPolicy
from sarsa_agent.sb3.layers import known_layers
from sarsa_envs.env import Published


class Prediction(Discounted):
    is_control: ClassVar[bool] = False
    target_policy: GivenPolicy = setting(
        None, "π: probabilities, a function or a model. By default the task's, else uniform."
    )
    behaviour_policy: GivenPolicy = setting(
        None, "b, which is followed. By default the task's, else uniform."
    )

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
            layers = known_layers(self.env.unwrapped)[0]  # type: ignore[union-attr]
            if given.has_code or self._vec_normalize_env or not is_linear(self._linear.blueprint.context):
                return None
            features = layers.features.basis.description if layers.features else self.features
            return analysis.evaluate(layers.base, features, given.target, given.behaviour, self.gamma)
        except (AttributeError, ValueError):
            return None

    def dump_logs(self) -> None:
        if self.exact is not None:
            self.logger.record("prediction/rmsve", self.exact.rmsve(self.weights))
            self.logger.record("prediction/rmspbe", self.exact.rmspbe(self.weights))
        super().dump_logs()


class TD(Prediction, SemiGradientLearner):
    """w ← w + α ρ (R + γ V(S′) − V(S)) φ, with n steps or traces (Sutton and Barto, chapters 9 to 12)."""

    target: parts.Target | Named = setting(
        "state_value", "The part that says what S′ is worth.", check=part_or_name
    )

    def compose(self) -> parts.Composition:
        return self.composed_with(self.target)


class MonteCarlo(Prediction, Optimized):
    """w ← w + α ρ (G − V(S)) φ for every visit, once the episode ends (Sutton and Barto, section 9.3).

    An episode cut off by a time limit takes the rest of its return from V.
    """

    def compose(self) -> parts.Composition:
        return parts.Composition(parts.StateValue(), parts.NStep(parts.TO_THE_END, self.optimizer))  # type: ignore[arg-type]


class EmphaticTD(Prediction, Traced, Optimized):
    """TD(λ) whose updates are weighted by emphasis, which keeps it stable off-policy (Sutton et al. 2016).

    Its default step size is a hundredth of the others', or less.
    """

    def compose(self) -> parts.Composition:
        rule = parts.SemiGradient(parts.Emphatic(self.trace_decay), self.optimizer)  # type: ignore[arg-type]
        return parts.Composition(parts.StateValue(), rule)
