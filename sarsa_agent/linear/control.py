"""Learners of action values."""

from typing import Any, ClassVar

import numpy as np

from sarsa_agent.engines import chooser
from sarsa_agent.linear.algorithm import Parameters
from sarsa_agent.linear.given import GivenPolicies, as_given
from sarsa_agent.linear.policy import LinearPolicy
from sarsa_agent.linear.semi_gradient import SemiGradient
from sarsa_agent.rules.choice import Actions
from sarsa_agent.rules.state import SAME
from sarsa_agent.rules.targets import Expected, Greedy, Sampled
from sarsa_envs import checks


class Control(SemiGradient):
    defaults: ClassVar[dict[str, Any]] = (
        SemiGradient.defaults | chooser.EXPLORATION | {"behaviour_policy": None}
    )
    exploration: str
    behaviour_policy: Any

    def q_values(self, observation: Any) -> np.ndarray:
        """Q(s, ·), with shape `(n_actions,)` or `(batch, n_actions)`."""
        return self.policy.values(observation)

    def _explorer(self, actions: Actions) -> Any:
        return chooser.explorer(self.exploration, actions)

    def _given_policies(self) -> GivenPolicies | None:
        if self.behaviour_policy is None:
            return None
        spaces = self._states, self.observation_space, self.action_space
        policy = as_given("behaviour_policy", self.behaviour_policy, *spaces)
        return GivenPolicies(policy, policy, self._states, self.action_space)

    def _structure(self) -> tuple[Any, ...]:
        chooser.check_exploration(self, self._just_set)
        is_softmax = self.exploration == "softmax"
        if self._given and (is_softmax or self.action_masks):
            raise ValueError("behaviour_policy chooses every action. Leave out exploration and action_masks.")
        return *super()._structure(), is_softmax


class SARSA(Control):
    """Semi-gradient SARSA: w ← w + α (R + γ Q(S′, A′) − Q(S, A)) ∇Q(S, A).

    `SARSA("LinearPolicy", env)` is linear in its features; "MlpPolicy" and "MultiInputPolicy" give a
    `NeuralSARSA`. The keyword arguments are the keys of `defaults`, and docs/learners.md explains them.
    """

    has_true_online = True

    def __new__(cls, policy: Any = None, *arguments: Any, **settings: Any) -> Any:
        if cls is not SARSA or policy in (None, "LinearPolicy", LinearPolicy):
            return super().__new__(cls)
        from sarsa_agent.neural import NeuralSARSA

        if not isinstance(policy, type):
            checks.one_of("policy", policy, ["LinearPolicy", *NeuralSARSA.policy_aliases])
        return NeuralSARSA(policy, *arguments, **settings)

    @classmethod
    def __subclasshook__(cls, other: type) -> Any:
        """What `SARSA("MlpPolicy", env)` makes is an instance of SARSA."""
        return (
            cls is SARSA and any(kind.__name__ == "NeuralSARSA" for kind in other.__mro__)
        ) or NotImplemented

    def _target(self) -> Any:
        return Sampled()


class ExpectedSARSA(Control):
    """The target is R + γ Σ π(a|S′) Q(S′, a) (van Seijen et al. 2009).

    π is the policy being followed, or ε-greedy with `target_epsilon` if that is given.
    """

    defaults: ClassVar[dict[str, Any]] = Control.defaults | {"target_epsilon": None}
    target_epsilon: float | None

    def _target(self) -> Any:
        return Expected()

    def _lane_settings(self) -> dict[str, float]:
        epsilon = self.target_epsilon
        checked = SAME if epsilon is None else checks.number("target_epsilon", epsilon, 0, 1)
        return super()._lane_settings() | {"target_epsilon": checked}

    def _structure(self) -> tuple[Any, ...]:
        if self.trace == "true_online":
            raise ValueError(
                'True online traces need the sampled target. Use SARSA, or trace="accumulating".'
            )
        if self.target_epsilon is not None:
            if self._given or self.exploration == "softmax":
                raise ValueError("target_epsilon goes with ε-greedy exploration. Leave one of them out.")
            if self.n_steps > 1 or self.trace_decay > 0:
                raise ValueError(
                    "With target_epsilon the steps ahead follow another policy than the target. Leave out "
                    "n_steps and trace_decay, or use QLearning, which cuts its traces."
                )
        return super()._structure()


class QLearning(Control):
    """The target is R + γ max Q(S′, a). Traces are cut after an action that is not greedy (Watkins 1989)."""

    def _target(self) -> Any:
        return Greedy()

    def _structure(self) -> tuple[Any, ...]:
        if self.n_steps > 1 or self.trace == "true_online":
            raise ValueError(
                "n_steps and true online traces would learn from exploring actions as if they were greedy. "
                "Use trace_decay with accumulating or replacing traces, or SARSA."
            )
        return super()._structure()


class DifferentialSARSA(Control):
    """For tasks without an end: δ = R − R̄ + Q(S′, A′) − Q(S, A), and R̄ ← R̄ + β δ.

    β is `secondary_learning_rate` (Sutton and Barto, sections 10.3 and 10.5). There is no discount.
    """

    defaults: ClassVar[dict[str, Any]] = {
        name: v for name, v in Control.defaults.items() if name != "gamma"
    } | {"secondary_learning_rate": 0.01}
    is_differential = True
    secondary_learning_rate: float

    @property
    def average_reward(self) -> float:
        return float(self._parameters["average_reward"][0])

    def _target(self) -> Any:
        return Sampled()

    def _new_parameters(self, n_runs: int) -> Parameters:
        return super()._new_parameters(n_runs) | {"average_reward": np.zeros(n_runs)}

    def _lane_settings(self) -> dict[str, float]:
        if self.gamma != 1:
            raise ValueError("DifferentialSARSA has no discount. Use SARSA for gamma below 1.")
        beta = checks.number("secondary_learning_rate", self.secondary_learning_rate, 0)
        return super()._lane_settings() | {"beta": beta}

    def _structure(self) -> tuple[Any, ...]:
        if self.trace == "true_online" or self.trace_decay == 1:
            raise ValueError(
                "Without episodes, traces must fade: use trace_decay below 1, and not true online."
            )
        return super()._structure()
