"""The python engine: any VecEnv, stepped by SB3, with one compiled call for each step."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import DummyVecEnv

from sarsa_agent.engine.agent import CONTINUED, STARTED, TERMINATED, TRUNCATED
from sarsa_agent.engine.stepper import Stepper
from sarsa_agent.sb3.guards import Guard
from sarsa_agent.sb3.trainer import Stage
from sarsa_envs.wrappers import FeatureWrapper


class SteppedEngine:
    """The loop around a VecEnv. A subclass learns from each step, and has the next actions ready."""

    name = "python"

    def __init__(self, streams: np.ndarray, stage: Stage, set_rates: Callable[[int], None]) -> None:
        self.env, self.note_infos, self._set_rates = stage.env, stage.note_infos, set_rates
        self._is_scheduled, self._guard = not stage.rates.is_constant, Guard(stage.env)
        self._first_action, self._pending = int(stage.env.action_space.start), streams["action"]  # type: ignore[attr-defined]
        self.locals: dict[str, Any] = {}

    def react(self, new_obs: Any, rewards: np.ndarray, dones: np.ndarray, infos: list[dict[str, Any]]) -> int:
        """Returns how many episodes have ended."""
        raise NotImplementedError

    def advance(self, first: int, steps: int, episodes: int, deadline: float) -> tuple[int, int]:
        pending, step_env, react, ended = self._pending, self.env.step, self.react, 0
        with self._guard:
            for step in range(steps):
                if self._is_scheduled:
                    self._set_rates(first + step)
                actions = pending + self._first_action if self._first_action else pending.copy()
                new_obs, rewards, dones, infos = step_env(actions)
                ended += react(new_obs, rewards, dones, infos)
                if ended >= episodes or time.perf_counter() > deadline:
                    break
        outcome = {"new_obs": new_obs, "rewards": rewards, "dones": dones, "infos": infos}
        self.locals = outcome | {"actions": actions}
        return step + 1, ended

    def observations(self) -> Any:
        return self.locals["new_obs"]


class PythonEngine(SteppedEngine):
    """With `wrappers`, it learns from what they were given, so their features stay sparse."""

    def __init__(self, stepper: Stepper, stage: Stage, wrappers: list[FeatureWrapper] | None) -> None:
        super().__init__(stepper.agent.streams, stage, stepper.set_rates)
        self._stepper, self._wrappers, self._inner = stepper, wrappers, stage.env.unwrapped
        # Only a DummyVecEnv's observations have been checked by the time that they come as a batch.
        self._is_plain = stepper.is_portable and not wrappers and isinstance(self._inner, DummyVecEnv)

    def start(self, observations: Any) -> None:
        for i in range(self.env.num_envs):
            self._begin(i, observations)

    def react(self, new_obs: Any, rewards: np.ndarray, dones: np.ndarray, infos: list[dict[str, Any]]) -> int:
        if self._is_plain and type(new_obs) is np.ndarray and True not in dones.tolist():
            self._stepper.react_all(new_obs, rewards)
            return 0
        wrappers, ended = self._wrappers, 0
        for i, is_done in enumerate(dones.tolist()):
            if is_done:
                self._end(i, rewards[i], infos[i])
                self._begin(i, new_obs)
                ended += 1
            else:
                seen = wrappers[i].recent_inputs[1] if wrappers else _part(new_obs, i)
                self._stepper.react(i, seen, rewards[i], CONTINUED, infos[i].get("action_mask"))
        if ended:
            self.note_infos(infos, dones)
        return ended

    def _begin(self, i: int, observations: Any) -> None:
        seen = self._wrappers[i].recent_inputs[1] if self._wrappers else _part(observations, i)
        self._stepper.react(i, seen, 0.0, STARTED, self._inner.reset_infos[i].get("action_mask"))

    def _end(self, i: int, reward: float, info: dict[str, Any]) -> None:
        if not info.get("TimeLimit.truncated"):
            self._stepper.react(i, None, reward, TERMINATED)
        else:
            seen = self._wrappers[i].recent_inputs[0] if self._wrappers else info["terminal_observation"]
            self._stepper.react(i, seen, reward, TRUNCATED, info.get("action_mask"))


def _part(batch: Any, i: int) -> Any:
    if type(batch) is np.ndarray:
        return batch[i]
    if isinstance(batch, dict):
        return {key: part[i] for key, part in batch.items()}
    return tuple([part[i] for part in batch])
