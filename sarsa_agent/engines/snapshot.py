"""Where a VecEnv's episodes stand, so that a model can tell and a loaded one can go on from there."""

from typing import Any

import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from sarsa_agent.engines.layers import known_layers
from sarsa_envs.classics import checked_state
from sarsa_envs.env import wrappers_of
from sarsa_envs.portable import NotPortable


def take(env: VecEnv) -> list[dict[str, Any]] | None:
    """Each env's state and generator, as data. None for envs whose state is not known."""
    try:
        all_layers = known_layers(env)
    except NotPortable:
        return None
    return [
        {
            "task": layers.fingerprint,
            "state": np.array(layers.twin.get_state(layers.base)),
            "generator": layers.base.np_random.bit_generator.state,
        }
        for layers in all_layers
    ]


def suits(env: VecEnv, episodes: dict[str, Any] | None) -> bool:
    """Whether a file's episodes under way can go on in these envs."""
    try:
        tasks = [layers.fingerprint for layers in known_layers(env)]
    except NotPortable:
        return False
    return episodes is not None and tasks == [saved["task"] for saved in episodes["envs"]]


def put_back(env: VecEnv, snapshot: list[dict[str, Any]], lanes: dict[str, np.ndarray]) -> bool:
    """Move envs that have just been reset to the snapshot, if they are of the same task."""
    now = take(env)
    if now is None or list(map(_kind, now)) != list(map(_kind, snapshot)):
        return False
    for i, (layers, saved) in enumerate(zip(known_layers(env), snapshot, strict=True)):
        try:
            state = checked_state(layers.dynamics, saved["state"], now[i]["state"])
        except ValueError:
            raise ValueError(
                "The saved model is damaged: its env state is not valid. Use another copy."
            ) from None
        layers.place(state, int(lanes["age"][i]), float(lanes["episode_return"][i]))
        layers.base.np_random.bit_generator.state = saved["generator"]
    return True


def _kind(saved: dict[str, Any]) -> tuple[Any, ...]:
    return saved["task"], saved["state"].shape, saved["generator"]["bit_generator"]


def marks(env: VecEnv) -> list[Any]:
    """Values that change when something else, such as an evaluation, steps or resets the envs."""
    found: list[Any] = []
    inner = env.unwrapped
    for each in inner.envs if isinstance(inner, DummyVecEnv) else ():
        for layer in wrappers_of(each):
            found.append(getattr(layer, "_elapsed_steps", None))
            if isinstance(layer, Monitor):
                found += [layer.total_steps, len(layer.rewards)]
        generator = getattr(each.unwrapped, "_np_random", None)
        found.append(generator and repr(generator.bit_generator.state))
    return found
