"""Learners of a given policy's state values."""

import functools
from typing import Any, ClassVar

from stable_baselines3.common.vec_env import VecEnv

from sarsa_agent import vec_envs
from sarsa_agent.engines.layers import known_layers
from sarsa_agent.linear.algorithm import LinearAlgorithm, Parameters
from sarsa_agent.linear.given import GivenPolicies, as_given, is_code
from sarsa_agent.linear.semi_gradient import MAX_WAITING, SemiGradient
from sarsa_agent.logs import NEVER
from sarsa_agent.rules.emphatic import Emphatic
from sarsa_agent.rules.n_step import n_step
from sarsa_agent.rules.targets import StateValue
from sarsa_agent.rules.traces import new_trace
from sarsa_envs import checks
from sarsa_envs.env import Published
from sarsa_envs.features import Basis

MAX_EPISODE = 2**20  # steps that MonteCarlo holds


class Prediction(LinearAlgorithm):
    defaults: ClassVar[dict[str, Any]] = LinearAlgorithm.defaults | {
        "target_policy": None,
        "behaviour_policy": None,
    }
    is_control = False
    target_policy: Any
    behaviour_policy: Any

    def values(self, observation: Any) -> Any:
        """V(s): a number, or one for each observation of a batch."""
        return self.policy.values(observation)[..., 0][()]

    def _target(self) -> Any:
        return StateValue()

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

        given: Any = self._given
        try:
            layers = known_layers(self.env.unwrapped)[0]  # type: ignore[union-attr]
            if given.has_code or self._vec_normalize_env:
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


class TD(Prediction, SemiGradient):
    """w ← w + α ρ (R + γ V(S′) − V(S)) φ, with n steps or traces (Sutton and Barto, chapters 9 to 12)."""

    defaults: ClassVar[dict[str, Any]] = SemiGradient.defaults | Prediction.defaults

    def _structure(self) -> tuple[Any, ...]:
        if self.trace != "accumulating" and self._given and self._given.is_off_policy:
            raise ValueError('Only accumulating traces take importance sampling. Use trace="accumulating".')
        return super()._structure()


class MonteCarlo(Prediction):
    """w ← w + α ρ (G − V(S)) φ for every visit, once the episode ends (Sutton and Barto, section 9.3).

    An episode cut off by a time limit takes the rest of its return from V.
    """

    def _lane_settings(self) -> dict[str, float]:
        return super()._lane_settings() | {"n_steps": NEVER}

    def _rule(self, basis: Basis, n_lanes: int, parameters: Parameters) -> Any:
        limit = vec_envs.attribute(self.env, "_max_episode_steps") if self.env else None
        return n_step(
            basis, n_lanes, min(limit or NEVER, MAX_EPISODE, max(MAX_WAITING // basis.n_entries, 1))
        )


class EmphaticTD(Prediction):
    """TD(λ) whose updates are weighted by emphasis, which keeps it stable off-policy (Sutton et al. 2016)."""

    defaults: ClassVar[dict[str, Any]] = Prediction.defaults | {"trace_decay": 0.0}

    def _default_step_share(self, env: VecEnv) -> float:
        """Emphasis grows to 1 / (1 − γ), or with the length of an episode. No step may overshoot."""
        limit = vec_envs.attribute(env, "_max_episode_steps") or 10_000
        return min(0.001, max(1 - checks.number("gamma", self.gamma, 0, 1), 1 / limit))

    def _rule(self, basis: Basis, n_lanes: int, parameters: Parameters) -> Any:
        return Emphatic(new_trace(n_lanes, basis.size))
