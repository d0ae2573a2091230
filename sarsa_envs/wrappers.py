"""Wrappers whose observations are feature vectors, for any learner."""

import math
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from sarsa_envs.features import Basis, as_feature_map, bind_to_env
from sarsa_envs.features.base import to_data

MAX_OBSERVATION_SIZE = 2**26


def feature_space(basis: Basis, action_values: bool, copies: int = 1) -> spaces.Box:
    """The space of phi(s), or of the rows phi(s, a)."""
    size = basis.n_weights(action_values)
    shape = (basis.n_actions, size) if action_values else (size,)
    count = copies * math.prod(shape)
    if count > MAX_OBSERVATION_SIZE:
        raise ValueError(
            f"Each step would return {count:,} numbers, past the limit of {MAX_OBSERVATION_SIZE:,}. "
            "Use fewer features, or pass them as features= to a learner, which keeps them sparse."
        )
    return spaces.Box(*basis.value_range, shape, np.float64)


class FeatureWrapper(gym.ObservationWrapper[Any, Any, Any], gym.utils.RecordConstructorArgs):
    emits_action_values: bool

    def __init__(self, env: gym.Env[Any, Any], features: Any = None) -> None:
        if isinstance(env, VectorEnv):
            raise ValueError(f"For a vector env, use Vector{type(self).__name__}.")
        recorded = None if features is None else to_data(as_feature_map(features))
        gym.utils.RecordConstructorArgs.__init__(self, features=recorded)
        gym.ObservationWrapper.__init__(self, env)
        self.basis = bind_to_env(features, env, self.emits_action_values)
        self.observation_space = feature_space(self.basis, self.emits_action_values)
        # The last two inputs, from which our learners take sparse features. After a VecEnv's
        # automatic reset, the earlier one is the last observation of the episode before.
        self.recent_inputs: tuple[Any, Any] = (None, None)

    def observation(self, observation: Any) -> np.ndarray:
        rows, _ = self.basis.inputs(observation)
        self.recent_inputs = self.recent_inputs[1], rows
        features = self.basis.expand(rows, self.emits_action_values)
        return features[0] if self.emits_action_values else features[0, 0]


class StateFeatures(FeatureWrapper):
    """The observation is phi(s), with shape `(d,)`."""

    emits_action_values = False


class StateActionFeatures(FeatureWrapper):
    """The observation has shape `(n_actions, D)`, and row a is phi(s, a)."""

    emits_action_values = True


class VectorFeatureWrapper(VectorWrapper):
    """Computes the features of a Gymnasium vector env's whole batch at once, in any autoreset mode."""

    emits_action_values: bool

    def __init__(self, env: VectorEnv[Any, Any, Any], features: Any = None) -> None:
        super().__init__(env)
        self.basis = bind_to_env(features, env, self.emits_action_values)
        self.single_observation_space = feature_space(self.basis, self.emits_action_values, env.num_envs)
        self.observation_space = batch_space(self.single_observation_space, env.num_envs)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observations, infos = self.env.reset(seed=seed, options=options)
        return self.observations(observations), infos

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        for i in np.flatnonzero(infos["_final_obs"]) if "final_obs" in infos else ():
            infos["final_obs"][i] = self.observations(infos["final_obs"][i])
        return self.observations(observations), rewards, terminated, truncated, infos

    def observations(self, observations: Any) -> np.ndarray:
        if self.emits_action_values:
            return self.basis.state_action_features(observations)
        return self.basis.state_features(observations)


class VectorStateFeatures(VectorFeatureWrapper):
    """The observation is each copy's phi(s), with shape `(num_envs, d)`."""

    emits_action_values = False


class VectorStateActionFeatures(VectorFeatureWrapper):
    """The observation has shape `(num_envs, n_actions, D)`, and `[i, a]` is copy i's phi(s, a)."""

    emits_action_values = True
