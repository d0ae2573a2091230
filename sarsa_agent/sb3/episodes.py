"""The episodes under way in a model's envs. They go on only while nothing else has moved those envs."""

from typing import Any

import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from sarsa_agent.engine.batch import new_streams
from sarsa_agent.faults import damage_explained
from sarsa_agent.sb3.layers import Layers, known_layers
from sarsa_agent.sb3.trainer import Memory
from sarsa_envs.classics import checked_state
from sarsa_envs.env import wrappers_of
from sarsa_envs.portable import NotPortable

_REMEMBERED = ("action", "ratio", "carry", "age", "episode_return", "turn")


class Episodes:
    def __init__(self, seed: int | None, n_envs: int) -> None:
        self.streams = new_streams([seed] * n_envs)
        self.memory: Memory | None = None  # while the streams are in the middle of episodes
        self.saved: dict[str, Any] | None = None  # from a file, until learning goes on
        self._key: Any = None  # the trainer's, when those episodes began
        self._marks: list[Any] | None = None  # where the envs were left; None while they are being stepped

    def reseed(self, seed: int) -> None:
        self.streams["random"], self.saved = new_streams([seed] * len(self.streams))["random"], None

    def note(self, env: VecEnv | None) -> None:
        """Remember where the envs were left, or with None that we are about to step them."""
        self._marks = None if env is None else _marks(env)

    def are_in(self, env: VecEnv, key: Any) -> bool:
        return self.memory is not None and key == self._key and self._marks in (None, _marks(env))

    def were_saved_in(self, env: VecEnv) -> bool:
        if not (self.saved and self.saved["episodes"]):
            return False
        tasks = [saved["task"] for saved in self.saved["episodes"]["envs"]]
        return tasks == [layers.fingerprint for layers in _layers(env)]

    def begin(self, env: VecEnv, memory: Memory, key: Any) -> bool:
        """Take up a new memory, in envs that were just reset. True if a file's episodes go on in them."""
        saved, is_same_task = self.saved, self.were_saved_in(env)
        self.memory, self._key, self.saved = memory, key, None
        if saved is None or saved["random"].shape != self.streams.shape:
            return False
        self.streams["random"] = saved["random"]
        with damage_explained(ValueError):
            return is_same_task and self._resume(env, memory, saved["episodes"])

    def _resume(self, env: VecEnv, memory: Memory, episodes: dict[str, Any]) -> bool:
        pairs, streams = list(zip(_layers(env), episodes["envs"], strict=True)), self.streams.copy()
        for layers, saved in pairs:
            if _of(layers)["generator"]["bit_generator"] != saved["generator"]["bit_generator"]:
                return False
        for name in episodes["streams"].keys() & _REMEMBERED:
            streams[name] = episodes["streams"][name]
        for name, limit in (("action", env.action_space.n), ("turn", 2), ("age", 2**62)):  # type: ignore[attr-defined]
            if not ((streams[name] >= 0) & (streams[name] < limit)).all():
                raise LookupError(f"{name} is past its limit")
        if not memory.restore(episodes["memory"]):
            return False
        self.streams[:] = streams
        for stream, (layers, saved) in zip(streams, pairs, strict=True):
            state = checked_state(layers.dynamics, saved["state"], _of(layers)["state"])
            layers.place(state, int(stream["age"]), float(stream["episode_return"]))
            layers.base.np_random.bit_generator.state = saved["generator"]
        return True

    def to_data(self, env: VecEnv | None) -> dict[str, Any]:
        """`env` is that in which the episodes are under way, if they are. Only known envs are stored."""
        episodes = None
        if env and self.memory and (envs := [_of(layers) for layers in _layers(env)]):
            streams = {name: self.streams[name].copy() for name in _REMEMBERED}
            episodes = {"envs": envs, "streams": streams, "memory": self.memory.to_data()}
        return self.saved or {"random": self.streams["random"], "episodes": episodes}


def _layers(env: VecEnv) -> list[Layers]:
    try:
        return known_layers(env)
    except NotPortable:
        return []


def _of(layers: Layers) -> dict[str, Any]:
    state, generator = np.array(layers.twin.get_state(layers.base)), layers.base.np_random.bit_generator.state
    return {"task": layers.fingerprint, "state": state, "generator": generator}


def _marks(env: VecEnv) -> list[Any]:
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
