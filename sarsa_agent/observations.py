"""A VecEnv changes some observations without a word. These guards keep them as the env gave them."""

import contextlib
import copy
import functools
import math
import sys
import weakref
from collections.abc import Callable, Iterator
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


@contextlib.contextmanager
def guarded(env: VecEnv) -> Iterator[None]:
    """Within it, observations are checked, and an episode's last one outlives the reset that follows."""
    inner = env.unwrapped
    with contextlib.ExitStack() as undo:
        if isinstance(inner, DummyVecEnv):
            check = observation_check(inner.observation_space)
            undo.enter_context(_behind(inner, "_save_obs", _check_then_save, check))
            for i, each in enumerate(inner.envs):
                undo.enter_context(_behind(each, "reset", _copy_then_reset, inner.buf_infos, i, check))
        elif isinstance(inner, SubprocVecEnv) and inner not in _guarded_workers:
            inner.set_attr("keeps_last_observations", _WorkerGuard())
            _guarded_workers.add(inner)
        yield


@contextlib.contextmanager
def _behind(owner: Any, name: str, guard: Callable[..., Any], *arguments: Any) -> Iterator[None]:
    """Puts `guard` in the place of a method, which it gets after `arguments`."""
    method = getattr(owner, name)
    is_own = getattr(method, "__func__", None) is not getattr(type(owner), name)
    replacement: Any = functools.partial(guard, *arguments, method)
    replacement.is_harmless = not is_own  # tells the engines that the env is unchanged
    setattr(owner, name, replacement)
    try:
        yield
    finally:
        delattr(owner, name)
        if is_own:
            setattr(owner, name, method)


def _check_then_save(check: Check, save: Callable[..., Any], i: int, observation: Any) -> None:
    check(observation)
    save(i, observation)


def _copy_then_reset(
    infos: list[dict[str, Any]], i: int, check: Check, reset: Callable[..., Any], **arguments: Any
) -> Any:
    if infos[i].get("TimeLimit.truncated") and "terminal_observation" in infos[i]:
        check(infos[i]["terminal_observation"])
    infos[i] = _with_copies(infos[i])
    return reset(**arguments)


def _with_copies(info: dict[str, Any]) -> dict[str, Any]:
    return info | {
        key: copy.deepcopy(info[key]) for key in ("terminal_observation", "action_mask") if key in info
    }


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


def _step_and_copy(step: Callable[..., Any], action: Any) -> tuple[Any, ...]:
    observation, reward, terminated, truncated, info = step(action)
    if terminated or truncated:
        observation, info = copy.deepcopy(observation), _with_copies(info)
    return observation, reward, terminated, truncated, info
