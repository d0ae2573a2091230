"""A study on an env that the user has made, and may have changed since."""

import contextlib
import copy
from dataclasses import replace
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils import EzPickle

from sarsa_agent.env_ids import EnvLike, find_env, make_env
from sarsa_agent.studies.global_generators import seeded_globals
from sarsa_envs import checks
from sarsa_envs.analysis.model import time_limit_of
from sarsa_envs.env import ONLOOKERS, is_onlooker, wrappers_of
from sarsa_envs.portable.fingerprint import Fingerprint, attributes_of

_NO_PART_OF_THE_TASK = ("env", "spec", "_cached_spec", "_saved_kwargs", "_np_random", "_np_random_seed")


def study_spec(env: EnvLike) -> EnvSpec:
    """A spec that makes this very env: its own if that does, else one that makes copies of it."""
    if not isinstance(env, gym.Env):
        return find_env(env)
    copier, spec = EnvCopier(env), env.spec
    if spec is None:
        return EnvSpec(type(env.unwrapped).__name__, copier, max_episode_steps=time_limit_of(env))
    wrappers = tuple(wrapper for wrapper in spec.additional_wrappers if wrapper.name not in ONLOOKERS)
    spec = replace(spec, additional_wrappers=wrappers)
    with contextlib.suppress(Exception):  # a spec that makes no env cannot make this one
        fresh = EnvCopier(make_env(spec, {}))
        for is_reset in (False, True):
            if Fingerprint(fresh.essence(is_reset)).digest == Fingerprint(copier.essence(is_reset)).digest:
                return spec
    return EnvSpec(spec.id, copier, max_episode_steps=time_limit_of(env))


def is_as_registered(spec: EnvSpec) -> bool:
    """Whether what was published or tuned for the id holds for this spec."""
    if isinstance(spec.entry_point, EnvCopier):
        return False
    registered = gym.registry.get(spec.id, spec)
    return spec is registered or _task_of(spec) == _task_of(registered)


def _task_of(spec: EnvSpec) -> str:
    arguments = sorted(item for item in spec.kwargs.items() if item[0] != "render_mode")
    wrappers = [each.name for each in spec.additional_wrappers]
    return Fingerprint((arguments, spec.max_episode_steps, wrappers)).digest


class EnvCopier:
    """It keeps the env as it was when the study began. The user's own is never stepped."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        try:
            self._kept, layers = _copy(env, keeps_limits=True), (*wrappers_of(env), env.unwrapped)
            if not set(map(id, layers)).isdisjoint(Fingerprint(self._kept).seen):
                raise ValueError("it holds a function that refers to the env itself")
        except Exception as error:
            raise ValueError(
                f"A study needs copies of the env, and this one cannot be copied ({type(error).__name__}: "
                f"{error}). Register a function that makes it, with gym.register, and pass that id."
            ) from error

    def __call__(self, max_episode_steps: int | None = None, **arguments: Any) -> gym.Env[Any, Any]:
        if arguments:
            raise ValueError(f"The env is already made, so it cannot take {sorted(arguments)}. Pass its id.")
        env = _copy(self._kept, keeps_limits=max_episode_steps is None)
        if max_episode_steps in (None, -1):
            return env
        return gym.wrappers.TimeLimit(env, checks.whole_number("max_episode_steps", max_episode_steps))

    def essence(self, is_reset: bool = True) -> list[Any]:
        """What decides the env's episodes. A reset clears what is left of those that it has played."""
        env = self()
        with seeded_globals(0):
            if is_reset:
                env.reset(seed=0)
        layers = [layer for layer in wrappers_of(env) if not is_onlooker(layer)] + [env.unwrapped]
        found: list[Any] = [time_limit_of(env)]
        for layer in layers:
            layer.observation_space.seed(0), layer.action_space.seed(0)
            own = sorted(item for item in attributes_of(layer).items() if item[0] not in _NO_PART_OF_THE_TASK)
            found.append((type(layer), own))
        return found


def _copy(env: gym.Env[Any, Any], keeps_limits: bool) -> gym.Env[Any, Any]:
    """A deep copy without windows, and without the wrappers that only watch, as they may hold files."""
    base = env.unwrapped
    windows = [each for each in vars(base).values() if type(each).__module__.startswith("pygame")]
    copies: dict[int, Any] = dict.fromkeys(map(id, windows))
    twin = copy.deepcopy(base, copies)
    for name, value in vars(base).items() if isinstance(base, EzPickle) else ():
        with contextlib.suppress(TypeError):  # a physics engine's objects are made anew at each reset
            setattr(twin, name, copy.deepcopy(value, copies.copy()))
    for layer in reversed(list(wrappers_of(env))):
        if is_onlooker(layer) and not (keeps_limits and hasattr(layer, "_max_episode_steps")):
            copies[id(layer)] = twin
        else:
            twin = copy.deepcopy(layer, copies)
    return twin
