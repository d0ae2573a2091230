"""What a model's env was, so that a saved model is never scored on another by mistake."""

import os
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecEnvWrapper

from sarsa_agent.sb3 import vec_envs
from sarsa_agent.sb3.layers import Layers
from sarsa_agent.storage import values
from sarsa_envs.env import ONLOOKERS
from sarsa_envs.portable import NotPortable
from sarsa_envs.portable.fingerprint import Fingerprint

MAX_NUMBERS = 100_000  # in an argument that is stored


def take(env: VecEnv) -> dict[str, Any] | None:
    """The arguments, the wrappers and the plain attributes of the first env, if it has an id."""
    if (spec := vec_envs.attribute(env, "spec")) is None:
        return None
    wrappers = [each.name for each in spec.additional_wrappers if each.name not in (*ONLOOKERS, "Unnest")]
    while isinstance(env, VecEnvWrapper):
        if type(env).__name__ != "VecMonitor" and vars(env).get("norm_obs", True):
            wrappers.append(type(env).__name__)
        env = env.venv
    return {
        "arguments": _own_arguments(spec) | {"max_episode_steps": spec.max_episode_steps or -1},
        "wrappers": wrappers,
        "attributes": _attributes(env.envs[0]) if isinstance(env, DummyVecEnv) else {},
    }


def _own_arguments(spec: Any) -> dict[str, Any]:
    """Those that the id does not come with."""
    usual = gym.registry[spec.id].kwargs if spec.id in gym.registry else {}
    same = {k for k in usual if Fingerprint(usual[k]).digest == Fingerprint(spec.kwargs.get(k)).digest}
    return {name: value for name, value in spec.kwargs.items() if name not in same and name != "render_mode"}


def to_data(record: dict[str, Any]) -> dict[str, Any]:
    arguments = {name: _plain(value, [MAX_NUMBERS]) for name, value in record["arguments"].items()}
    return record | {"arguments": arguments}


def _plain(value: Any, room: list[int]) -> Any:
    """The value if JSON and arrays give it back, and if it fits in what is left of the room."""
    room[0] -= value.size if isinstance(value, np.ndarray) else 1
    if room[0] < 0 or (isinstance(value, np.ndarray) and value.dtype.hasobject):
        return values.NOT_DATA
    if isinstance(value, list | tuple):
        return [_plain(item, room) for item in value[: room[0] + 1]]
    if isinstance(value, dict) and all(isinstance(key, str) and key != "$array" for key in value):
        return {key: _plain(item, room) for key, item in value.items()}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    is_data = isinstance(value, str | int | float | np.ndarray | np.integer | np.floating | np.bool_ | None)
    return value if is_data else values.NOT_DATA


def _attributes(env: gym.Env[Any, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in vars(env.unwrapped).items()
        if isinstance(value, int | float | str) and not name.startswith(("_", "render")) and value == value
    }


def difference(data: dict[str, Any], env: gym.Env[Any, Any], spare: gym.Env[Any, Any]) -> str | None:
    """How a saved model's env differed from `env`, as far as the file tells. `spare` is like `env`."""
    if episodes := data["state"]["training"]["episodes"]:
        try:
            is_same = episodes["envs"][0]["task"] == Layers(env).fingerprint
        except NotPortable:
            is_same = False
        return None if is_same else "other dynamics or another time limit"
    then, now = (data.get("env") or {}).get("attributes", {}), _attributes(env)
    changed = {name for name in then if then[name] != now.get(name, then[name])}
    if changed:
        changed -= _varying(spare, now)
    return f"{min(changed)} = {then[min(changed)]!r}" if changed else None


def _varying(env: gym.Env[Any, Any], first: dict[str, Any]) -> set[str]:
    """The attributes that belong to an episode and not to the task, since random play changes them."""
    seen, is_over = [_attributes(env)], True
    env.action_space.seed(0)
    for _ in range(1000):
        if is_over:
            env.reset()
        is_over = any(env.step(env.action_space.sample())[2:4])
        seen.append(_attributes(env))
    return {name for attributes in seen for name, value in attributes.items() if value != first.get(name)}
