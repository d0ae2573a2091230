"""From whatever the user passes as an env to an SB3 VecEnv, and what can be learned about it."""

import functools
import operator
from array import array
from typing import Any

import gymnasium as gym
from gymnasium import spaces
from stable_baselines3.common.base_class import maybe_make_env
from stable_baselines3.common.env_util import is_wrapped
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from sarsa_envs.env import Published
from sarsa_envs.features.binding import count_actions

MAX_EPISODES = 1_000_000


class CompactMonitor(Monitor[Any, Any]):
    """For an env that came without one. It keeps up to `MAX_EPISODES`, each in 24 bytes."""

    episode_returns: Any
    episode_lengths: Any
    episode_times: Any

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        super().__init__(env)
        self.is_full = False
        self.episode_returns, self.episode_lengths, self.episode_times = array("d"), array("q"), array("d")

    def reset(self, **arguments: Any) -> Any:
        self.keep_within_limit()
        return super().reset(**arguments)

    def keep_within_limit(self) -> None:
        if self.is_full or len(self.episode_returns) > MAX_EPISODES:
            self.is_full = True
            del self.episode_returns[:], self.episode_lengths[:], self.episode_times[:]

    def get_episode_rewards(self) -> list[float]:
        return self._listed(self.episode_returns)

    def get_episode_lengths(self) -> list[int]:
        return self._listed(self.episode_lengths)

    def get_episode_times(self) -> list[float]:
        return self._listed(self.episode_times)

    def _listed(self, column: Any) -> list[Any]:
        if self.is_full:
            raise ValueError(
                f"The run has had over {MAX_EPISODES:,} episodes, which is more than the model's own Monitor "
                "keeps. To keep them all, wrap the env in SB3's Monitor before you make the model."
            )
        return column.tolist()


class Unnest(gym.ObservationWrapper[Any, Any, Any]):
    """Nested Dict and Tuple observations as one flat Dict, which is all that a VecEnv can hold."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        super().__init__(env)
        self.nested_space = env.observation_space
        self.observation_space = flat_space(self.nested_space)

    def observation(self, observation: Any) -> dict[str, Any]:
        return unnest(self.nested_space, observation)


def is_nested(space: spaces.Space[Any]) -> bool:
    return any(len(path) > 1 for path in _paths(space))


def flat_space(space: spaces.Space[Any]) -> spaces.Dict:
    return spaces.Dict(list(unnest(space, space).items()))


def unnest(space: spaces.Space[Any], observation: Any) -> dict[str, Any]:
    paths = _paths(space)
    return {"/".join(map(str, path)): functools.reduce(operator.getitem, path, observation) for path in paths}


def _paths(space: Any) -> list[tuple[Any, ...]]:
    if not isinstance(space, spaces.Dict | spaces.Tuple):
        return [()]
    parts = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
    return [(key, *rest) for key, part in parts for rest in _paths(part)]


def as_vec_env(env: Any) -> VecEnv:
    """A VecEnv from itself, a Gymnasium env or an id."""
    env = maybe_make_env(env, verbose=0)
    if not isinstance(env, gym.Env | VecEnv):
        raise ValueError(
            f"env must be an id, a Gymnasium env or an SB3 VecEnv; got a {type(env).__name__}. For several "
            "envs use stable_baselines3.common.env_util.make_vec_env, and for games IndependentLearners."
        )
    count_actions(env.action_space)
    if isinstance(env, VecEnv):
        return env
    env = Unnest(env) if is_nested(env.observation_space) else env
    env = env if is_wrapped(env, Monitor) else CompactMonitor(env)
    return DummyVecEnv([lambda: env])


def attribute(env: VecEnv, name: str) -> Any:
    """An attribute of any layer of the first env, or None."""
    return env.get_attr(name, 0)[0] if env.has_attr(name) else None


def observed_space(env: VecEnv) -> spaces.Space[Any]:
    """The observation space as the user's env gave it."""
    nested = attribute(env, "nested_space")
    return nested if nested and flat_space(nested) == env.observation_space else env.observation_space


def published(env: VecEnv) -> Published:
    found = attribute(env, "published")
    return found if isinstance(found, Published) else Published()
