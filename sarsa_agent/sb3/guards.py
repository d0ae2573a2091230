"""A VecEnv changes some observations without a word. These guards keep them as the env gave them."""

import copy
import functools
import math
import sys
import weakref
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecEnv

Check = Callable[[Any], None]
_guarded_workers: weakref.WeakSet[VecEnv] = weakref.WeakSet()


def observation_check(space: Any) -> Check:
    """Refuses what copying into the space's array would repeat or round."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
        return functools.partial(_check_parts, [(key, observation_check(part)) for key, part in parts])
    numbers = (int, np.int64) if space.shape == () else ()
    return functools.partial(_check_array, space, space.shape, space.dtype, numbers)


def _check_parts(checks: list[tuple[Any, Check]], observation: Any) -> None:
    for key, check in checks:
        check(observation[key])


def _check_array(space: Any, shape: Any, dtype: Any, numbers: tuple[type, ...], observation: Any) -> None:
    kind = type(observation)
    if (kind is np.ndarray and observation.shape == shape and observation.dtype is dtype) or kind in numbers:
        return
    given = np.asarray(observation)
    is_rounded = dtype.kind != "f" and given.dtype.kind == "f" and (given % 1 > 0).any()
    if given.size != math.prod(shape) or is_rounded:
        raise ValueError(f"The env returned the observation {observation!r}, which does not fit {space}.")


class Guard:
    """Within it, observations are checked, and an episode's last one outlives the reset that follows.

    A DummyVecEnv holds each of its envs in a wrapper for that long, so a callback finds them as they were.
    """

    def __init__(self, env: VecEnv) -> None:
        inner = env.unwrapped
        self._dummy = inner if isinstance(inner, DummyVecEnv) else None
        self._check = observation_check(inner.observation_space)
        self._plain: list[Any] = []
        self._wrapped: list[Any] = []
        if isinstance(inner, SubprocVecEnv) and inner not in _guarded_workers:
            inner.set_attr("keeps_last_observations", _WorkerGuard())
            _guarded_workers.add(inner)

    def __enter__(self) -> None:
        if self._dummy is not None:
            if self._dummy.envs != self._plain:
                self._plain = self._dummy.envs.copy()
                self._wrapped = [_Checked(each, self._check) for each in self._plain]
            self._own, self._dummy.envs = self._dummy.envs, self._wrapped

    def __exit__(self, *_: object) -> None:
        if self._dummy is not None:
            self._dummy.envs = self._own


class _Checked(gym.Wrapper[Any, Any, Any, Any]):
    def __init__(self, env: gym.Env[Any, Any], check: Check) -> None:
        super().__init__(env)
        self._check = check

    def reset(self, **arguments: Any) -> Any:
        observation, info = self.env.reset(**arguments)
        self._check(observation)
        return observation, info

    def step(self, action: Any) -> Any:
        outcome = self.env.step(action)
        if not outcome[2]:  # nothing reads a terminal observation
            self._check(outcome[0])
        return _kept(*outcome) if outcome[2] or outcome[3] else outcome

    def __getattr__(self, name: str) -> Any:
        return getattr(self.env, name)


def _kept(observation: Any, reward: Any, terminated: bool, truncated: bool, info: dict[str, Any]) -> Any:
    """An episode's last step, with copies of what a reset might overwrite."""
    mask = {"action_mask": copy.deepcopy(info["action_mask"])} if "action_mask" in info else {}
    return copy.deepcopy(observation), reward, terminated, truncated, info | mask


class _WorkerGuard:
    """SB3 has no way to run a function on a worker's env, so this one runs as the worker unpickles it."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _guard_this_worker, ()


def _guard_this_worker() -> bool:
    frame: Any = sys._getframe(1)
    while not isinstance(frame.f_locals.get("env"), gym.Env):
        frame = frame.f_back
    env = frame.f_locals["env"]
    env.step = functools.partial(_step_and_copy, env.step)
    return True


def _step_and_copy(step: Callable[..., Any], action: Any) -> Any:
    outcome = step(action)
    return _kept(*outcome) if outcome[2] or outcome[3] else outcome
