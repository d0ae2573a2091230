"""Learners of action values."""

from typing import Any, Literal

import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from sarsa_agent import parts
from sarsa_agent.engine.given_policies import GivenPolicies, GivenPolicy, as_given
from sarsa_agent.learners.keywords import Discounted, Named, Schedule, SemiGradientLearner, part_setting
from sarsa_agent.learners.networks import WithNetworks
from sarsa_agent.parts import setting
from sarsa_agent.parts.policies import EpsilonGreedy, FixedPolicy, Softmax


class Control(SemiGradientLearner):
    epsilon: Schedule = setting(0.1, "The chance ε of a random action, or a schedule.")
    exploration: Literal["epsilon_greedy", "softmax"] = setting("epsilon_greedy", "How actions are drawn.")
    temperature: float = setting(1.0, "The temperature τ of softmax exploration.", positive=True)
    action_masks: bool | None = setting(None, 'Honour info["action_mask"]. By default, as the task needs.')
    behaviour_policy: GivenPolicy = setting(None, "Probabilities, a function or a model, to follow instead.")

    def q_values(self, observation: Any) -> np.ndarray:
        """Q(s, ·), with shape `(n_actions,)` or `(batch, n_actions)`."""
        return self._trainer.values(observation)

    def _fill_defaults(self, env: VecEnv, given: set[str]) -> None:
        if self.action_masks is None:
            self.action_masks = self._allowed is not None and self.behaviour_policy is None
        super()._fill_defaults(env, given)

    def _given_policies(self) -> GivenPolicies | None:
        if self.behaviour_policy is None:
            return None
        spaces = self._states, self.observation_space, self.action_space
        policy = as_given("behaviour_policy", self.behaviour_policy, *spaces)
        return GivenPolicies(policy, policy, self._states, self.action_space)

    def _policy_part(self) -> parts.Policy:
        is_softmax = self.exploration == "softmax"
        if self.temperature != 1 and not is_softmax:
            raise ValueError('temperature has an effect only with exploration="softmax". Pass that too.')
        if (is_softmax or self.given) and "epsilon" in self._just_set:
            self._just_set.remove("epsilon")  # once refused, it stands in nobody's way
            raise ValueError("epsilon has no effect beside softmax or a behaviour_policy. Leave it out.")
        if self.given and (is_softmax or self.action_masks):
            raise ValueError("behaviour_policy chooses every action. Leave out exploration and action_masks.")
        if self._allowed is not None and not (self.given or self.action_masks):
            raise ValueError("This task forbids some actions. Pass action_masks=True.")
        return FixedPolicy() if self.given else Softmax(self.temperature) if is_softmax else EpsilonGreedy()


class SARSA(Control, WithNetworks, Discounted):
    """Semi-gradient SARSA: w ← w + α (R + γ Q(S′, A′) − Q(S, A)) ∇Q(S, A).

    With "LinearPolicy", Q is linear in its features. With the other policies it is a torch network, which has
    other defaults: see docs/learners.md.
    """

    has_true_online = True
    target: parts.Target | Named = part_setting("sampled", "The part that says what S′ is worth.")

    def compose(self) -> parts.Composition:
        return self.composed_with(self.target)


class ExpectedSARSA(Control, Discounted):
    """The target is R + γ Σ π(a|S′) Q(S′, a) (van Seijen et al. 2009)."""

    target_epsilon: float | None = setting(None, "π is ε-greedy with this ε, else the policy followed.")

    def compose(self) -> parts.Composition:
        return self.composed_with(parts.Expected(self.target_epsilon))  # type: ignore[arg-type]


class QLearning(Control, Discounted):
    """The target is R + γ max Q(S′, a). Traces are cut after an action that is not greedy (Watkins 1989)."""

    def compose(self) -> parts.Composition:
        return self.composed_with(parts.Greedy())


class DifferentialSARSA(Control):
    """For tasks without an end: δ = R − R̄ + Q(S′, A′) − Q(S, A), and R̄ ← R̄ + β δ.

    There is no discount (Sutton and Barto, sections 10.3 and 10.5).
    """

    secondary_learning_rate: float = setting(0.01, "The step size β of the average reward.")

    def compose(self) -> parts.Composition:
        inner = self.composed_with(parts.Sampled())
        return inner._replace(rule=parts.Differential(inner.rule, self.secondary_learning_rate))

    @property
    def average_reward(self) -> float:
        return float(self._linear.learned["rule.Differential.average_reward"][0, 0])
