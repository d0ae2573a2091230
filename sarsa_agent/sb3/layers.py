"""The layers of a VecEnv that compiled code can stand in for, and the state that they hold."""

import functools
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from sarsa_agent.sb3.vec_envs import CompactMonitor
from sarsa_agent.storage import values
from sarsa_envs.classics import check_fits, full_name, twin_of
from sarsa_envs.env import TaskEnv, wrappers_of
from sarsa_envs.portable import NotPortable
from sarsa_envs.portable.origins import check_unpatched, inherits
from sarsa_envs.wrappers import FeatureWrapper, StateActionFeatures, StateFeatures

# By name, since RL Zoo replaces Gymnasium's class with its own.
_TIME_LIMITS = ("gymnasium.wrappers.common.TimeLimit", "rl_zoo3.gym_patches.PatchedTimeLimit")
_TAXI = "gymnasium.envs.toy_text.taxi.TaxiEnv"
_CHECKERS = (gym.wrappers.OrderEnforcing, gym.wrappers.PassiveEnvChecker)
_MONITORS = (Monitor, CompactMonitor)
_FEATURES = (StateFeatures, StateActionFeatures)


def _is_transparent(layer: Any) -> bool:
    """Whether a wrapper passes observations, actions and rewards on unchanged."""
    return type(layer) in (*_CHECKERS, *_MONITORS) or full_name(type(layer)) in _TIME_LIMITS


def feature_wrappers(env: VecEnv) -> list[Any] | None:
    """Each env's feature wrapper, if its output reaches the learner untouched and within this process."""
    if type(env) is not DummyVecEnv:
        return None
    found = [next((w for w in wrappers_of(each) if not _is_transparent(w)), None) for each in env.envs]
    return found if all(type(wrapper) in _FEATURES for wrapper in found) else None


class _Tally:
    """In place of a Monitor's list of an episode's rewards, of which it reads only the sum and length."""

    def __init__(self, total: float, count: int) -> None:
        self.total, self.count = total, count

    def append(self, reward: float) -> None:
        self.total, self.count = self.total + reward, self.count + 1

    def __iter__(self) -> Iterator[float]:
        yield self.total

    def __len__(self) -> int:
        return self.count


class Layers:
    """One env, all of whose layers are known by their exact type."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        self.base: Any = env.unwrapped
        self.time_limits: list[Any] = []
        self.monitors: list[Any] = []
        self.features: FeatureWrapper | None = None
        layer: Any
        for layer in wrappers_of(env):
            check_unpatched(layer)
            if type(layer) in _FEATURES and self.features is None:
                self.features = layer
            elif not _is_transparent(layer):
                raise NotPortable(f"the wrapper {type(layer).__name__} is not compiled")
            elif isinstance(layer, Monitor):
                if layer.info_keywords or layer.reset_keywords or self.time_limits:
                    raise NotPortable("a Monitor records keywords, or lies inside a TimeLimit")
                self.monitors.append(layer)
            elif type(layer) not in _CHECKERS:
                self.time_limits.append(layer)
        self.twin = twin_of(self.base)
        self.dynamics = self.twin.dynamics(self.base)
        check_fits(self.dynamics, self.base)
        self.time_limit = min((layer._max_episode_steps for layer in self.time_limits), default=None)

    @functools.cached_property
    def fingerprint(self) -> str:
        return values.digest([type(self.dynamics).__name__, self.dynamics, self.time_limit])

    @property
    def age(self) -> int:
        return self.time_limits[0]._elapsed_steps if self.time_limits else 0

    def place(self, state: np.ndarray, age: int, episode_return: float) -> None:
        """Put the env `age` steps into an episode."""
        self.twin.set_state(self.base, state)
        for layer in self.time_limits:
            layer._elapsed_steps = age
        for monitor in self.monitors:
            monitor.rewards = _Tally(episode_return, age)

    def record(self, lengths: np.ndarray, returns: np.ndarray, times: np.ndarray) -> None:
        """Tell the Monitors of episodes that have just ended."""
        for monitor in self.monitors:
            columns = returns, lengths, times - monitor.t_start
            kept = monitor.episode_returns, monitor.episode_lengths, monitor.episode_times
            if type(monitor) is not CompactMonitor:
                for own, column in zip(kept, columns, strict=True):
                    own.extend(column.tolist())
            elif not monitor.is_full:
                for own, column in zip(kept, columns, strict=True):
                    own.frombytes(column.tobytes())
                monitor.keep_within_limit()
            if monitor.results_writer:
                episodes = zip(*(column.tolist() for column in columns), strict=True)
                rows = ({"r": round(r, 6), "l": n, "t": round(t, 7)} for r, n, t in episodes)
                monitor.results_writer.logger.writerows(rows)
                monitor.results_writer.file_handler.flush()


def state_masks(env: VecEnv) -> np.ndarray | None:
    """Each state's action mask, for an env that can tell them and that no wrapper may overrule."""
    inner = env.unwrapped
    if not isinstance(inner, DummyVecEnv):
        return None
    tables: list[Any] = []
    for each in inner.envs:
        base: Any = each.unwrapped
        for layer in wrappers_of(each):
            is_known = _is_transparent(layer) or type(layer) in _FEATURES
            if not inherits(layer, type(layer) if is_known else gym.RewardWrapper, "step", "reset"):
                return None
        if isinstance(base, TaskEnv) and base.allowed is not None and base.follows_dynamics():
            tables.append(base.allowed)
        elif full_name(type(base)) == _TAXI and inherits(base, type(base)):
            tables.append([base.action_mask(state) for state in range(base.observation_space.n)])
        else:
            return None
    are_equal = all(np.array_equal(tables[0], table) for table in tables)
    return np.array(tables[0], np.uint8) if are_equal else None


def known_layers(env: VecEnv) -> list[Layers]:
    """The layers of each env, or `NotPortable` with the reason."""
    if type(env) is not DummyVecEnv:
        raise NotPortable(f"{type(env).__name__} is not a plain DummyVecEnv")
    check_unpatched(env)
    first, *others = all_layers = [Layers(each) for each in env.envs]
    kinds = {type(layers.dynamics) for layers in all_layers}
    if len(kinds) > 1 or any(layers.fingerprint != first.fingerprint for layers in others):
        raise NotPortable("the envs differ from each other")
    return all_layers
