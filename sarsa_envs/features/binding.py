"""From what the user passes as `features` to a basis over the spaces of an env or a vector env."""

from typing import Any

import gymnasium as gym
from gymnasium import spaces
from gymnasium.vector import VectorEnv

from sarsa_envs import declared, registry
from sarsa_envs.coordinates import Coordinates
from sarsa_envs.features.aggregation import OneHot, StateAggregation
from sarsa_envs.features.base import FeatureMap
from sarsa_envs.features.basis import Basis
from sarsa_envs.features.defaults import default_features, with_known_bounds
from sarsa_envs.features.function import FeatureFunction, Identity
from sarsa_envs.features.own import bind_own
from sarsa_envs.features.products import Fourier, Polynomial
from sarsa_envs.features.radial import RadialBasis
from sarsa_envs.features.table import FeatureTable
from sarsa_envs.features.tiles import TileCoding

FEATURE_MAPS = (
    OneHot,
    StateAggregation,
    FeatureTable,
    TileCoding,
    Fourier,
    RadialBasis,
    Polynomial,
    FeatureFunction,
    Identity,
)
for _kind in FEATURE_MAPS:
    registry.register("features", _kind)


def as_feature_map(features: Any) -> Any:
    """A feature map, ours or a user's, from itself, its name, or data such as `{"kind": "Fourier", ...}`."""
    if isinstance(features, FeatureMap):
        return features
    if not isinstance(features, str | dict | type) and not hasattr(features, "_fields"):
        raise ValueError(
            f"features must be a feature map such as TileCoding() or FeatureTable(array); got {features!r}."
        )
    return declared.build("features", features)


def count_actions(space: spaces.Space[Any]) -> int:
    if not isinstance(space, spaces.Discrete):
        raise ValueError(
            f"Action values need Discrete actions, but the env has {space}. For continuous actions, "
            "wrap it: gymnasium.wrappers.DiscretizeAction(env, bins=5)."
        )
    return int(space.n)


def bind(
    features: Any, observation_space: spaces.Space[Any], n_actions: int, entry_point: Any = None
) -> Basis:
    """`features`, or the default ones, over a space. `entry_point` selects bounds that ship with us."""
    coordinates = Coordinates(observation_space)
    description = default_features(coordinates) if features is None else as_feature_map(features)
    if declared.is_declared(description):
        return bind_own(description, coordinates, n_actions)
    return with_known_bounds(description, observation_space, entry_point).bind(coordinates, n_actions)


def bind_to_env(features: Any, env: Any, action_values: bool = True) -> Basis:
    """`features` over an env's spaces. The default is the task's published features.

    Published features of state-action pairs are passed over unless `action_values` are wanted.
    """
    if isinstance(env, VectorEnv):
        base, space, actions = _one_copy(env.unwrapped), env.single_observation_space, env.single_action_space
    else:
        base, space, actions = env.unwrapped, env.observation_space, env.action_space
    is_unchanged = base is not None and space == base.observation_space
    if features is None and is_unchanged and hasattr(base, "published"):
        features = base.published.features
        if getattr(features, "per_action", False) and not (action_values and actions == base.action_space):
            features = None
    entry_point = f"{type(base).__module__}:{type(base).__name__}" if is_unchanged else None
    # phi(s) does not depend on the actions, so they may be continuous.
    n_actions = count_actions(actions) if action_values or isinstance(actions, spaces.Discrete) else 1
    return bind(features, space, n_actions, entry_point)


def _one_copy(envs: Any) -> Any:
    """A bare env like those in a vector env, or None if there is no way to one."""
    if hasattr(envs, "task"):
        return envs.task
    if not hasattr(envs, "env_fns") and not (envs.spec and envs.spec.entry_point):
        return None
    with envs.env_fns[0]() if hasattr(envs, "env_fns") else gym.make(envs.spec.id) as env:
        return env.unwrapped
