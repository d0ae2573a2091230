"""The python engine: any VecEnv, stepped by SB3, with one compiled call for each step."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from sarsa_agent.engines.stepper import Stepper
from sarsa_agent.rules.state import CONTINUED, STARTED, TERMINATED, TRUNCATED
from sarsa_agent.schedules import Rates
from sarsa_envs.wrappers import FeatureWrapper


class PythonEngine:
    """With `wrappers`, it learns from what they were given, so their features stay sparse."""

    name = "python"

    def __init__(
        self,
        stepper: Stepper,
        env: VecEnv,
        wrappers: list[FeatureWrapper] | None,
        note_infos: Callable[[list[dict[str, Any]], np.ndarray], None],
    ) -> None:
        self._stepper, self._env, self._wrappers, self._note_infos = stepper, env, wrappers, note_infos
        self._inner = env.unwrapped
        # Only a DummyVecEnv's observations have been checked by the time that they come as a batch.
        self._is_plain = stepper.is_portable and not wrappers and isinstance(self._inner, DummyVecEnv)
        self._first_action = int(env.action_space.start)  # type: ignore[attr-defined]
        self._pending = stepper.agent.lanes["action"]
        self.locals: dict[str, Any] = {}

    def start(self, observations: Any) -> None:
        """Choose first actions, after the VecEnv's reset."""
        for i in range(len(self._pending)):
            self._begin(i, observations)

    def advance(
        self, rates: Rates, first: int, steps: int, episodes: int, deadline: float
    ) -> tuple[int, int]:
        """At least one step, and then more until a limit is met. Returns the steps and the episodes."""
        stepper, pending, step_env, ended = self._stepper, self._pending, self._env.step, 0
        is_scheduled, is_plain = not rates.is_constant, self._is_plain
        stepper.rates = rates
        for step in range(steps):
            if is_scheduled:
                stepper.set_rates(first + step)
            actions = pending + self._first_action if self._first_action else pending.copy()
            new_obs, rewards, dones, infos = step_env(actions)
            if is_plain and type(new_obs) is np.ndarray and True not in dones.tolist():
                stepper.react_all(new_obs, rewards)
            else:
                ended += self._react_each(new_obs, rewards, dones, infos)
            if ended >= episodes or time.perf_counter() > deadline:
                break
        self.locals = {
            "actions": actions,
            "new_obs": new_obs,
            "rewards": rewards,
            "dones": dones,
            "infos": infos,
        }
        return step + 1, ended

    def observations(self) -> Any:
        return self.locals.get("new_obs")

    def _react_each(
        self, new_obs: Any, rewards: np.ndarray, dones: np.ndarray, infos: list[dict[str, Any]]
    ) -> int:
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
            self._note_infos(infos, dones)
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
