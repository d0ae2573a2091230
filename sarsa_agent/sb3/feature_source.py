"""How a linear model gets features from an env: its own, or those of a feature wrapper."""

from typing import Any, NamedTuple

from stable_baselines3.common.vec_env import VecEnv, unwrap_vec_normalize

from sarsa_agent.sb3 import vec_envs
from sarsa_agent.storage import values
from sarsa_envs.features import Basis, Identity, as_feature_map, bind
from sarsa_envs.wrappers import feature_space


class FeatureSource(NamedTuple):
    basis: Basis  # over the env's observations
    source: Basis  # the wrapper's if the observations are its features, else `basis`
    is_task_space: bool  # whether `source` is over the states that the task's published data refers to
    has_published_features: bool


def feature_source(env: VecEnv, features: Any, action_values: bool) -> FeatureSource:
    space, n_actions = vec_envs.observed_space(env), int(env.action_space.n)  # type: ignore[attr-defined]
    published, task_space = vec_envs.published(env), vec_envs.attribute(env, "task_space")
    source = wrapper_basis(env)
    if source is not None:
        identity = Identity(per_action=len(space.shape or ()) == 2)
        if features is not None and as_feature_map(features) != identity:
            raise ValueError("The env already emits features. Leave out features=, or the feature wrapper.")
        basis = bind(identity, space, n_actions)
    else:
        base = vec_envs.attribute(env, "unwrapped") if hasattr(env.unwrapped, "envs") else None
        spec = vec_envs.attribute(env, "spec")
        entry_point = f"{type(base).__module__}:{type(base).__name__}" if base else spec and spec.entry_point
        if base is not None and base.observation_space != space:
            entry_point = None
        is_of_use = action_values or not getattr(published.features, "per_action", False)
        if features is None and space == task_space and is_of_use:
            features = published.features
        check_not_normalised(env, features)
        basis = source = bind(features, space, n_actions, entry_point)
    is_task_space = source.coordinates.space == task_space
    is_published = is_task_space and values.digest(source.description) == values.digest(published.features)
    return FeatureSource(basis, source, is_task_space, is_published)


def wrapper_basis(env: VecEnv) -> Basis | None:
    """The basis of the feature wrapper whose output the env's observations are, if there is one."""
    action_values = vec_envs.attribute(env, "emits_action_values")
    if action_values is None:
        return None
    check_not_normalised(env, None)
    basis = vec_envs.attribute(env, "basis")
    return basis if env.observation_space == feature_space(basis, action_values) else None


def wrapper_digest(basis: Basis | None) -> str | None:
    if basis is None:
        return None
    return values.digest([basis.description, values.space_to_data(basis.coordinates.space)])


def check_not_normalised(env: VecEnv, features: Any) -> None:
    normaliser = unwrap_vec_normalize(env)
    description = None if features is None else as_feature_map(features)
    is_meant = getattr(description, "bounds", None) is not None or hasattr(description, "per_action")
    if normaliser is not None and normaliser.norm_obs and not is_meant:
        raise ValueError(
            "VecNormalize moves observations out of the bounds that features rely on. Pass norm_obs=False, "
            "or give features with their own bounds=, such as TileCoding(bounds=(-3, 3))."
        )
