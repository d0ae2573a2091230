"""A network's episodes in progress, and the steps that wait for the next update."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from sarsa_agent import observations
from sarsa_agent.engines import faults, lanes, snapshot
from sarsa_agent.engines.stepper import checked_mask
from sarsa_agent.errors import DivergenceError
from sarsa_agent.neural.inputs import Batch
from sarsa_agent.neural.rollout import Step
from sarsa_agent.rules.state import BAD_OBSERVATION, BAD_REWARD

_REMEMBERED = ("random", "action", "age", "episode_return")


class Actor:
    """It draws from the same streams, in the same order, as a linear learner with the same seed."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._lanes = lanes.new_lanes([model.seed] * model.n_envs)
        self._seen: Batch | None = None  # where each lane's pending action will be taken
        self._epsilon = 0.0
        self._marks: list[Any] = []
        self.steps: list[Step] = []
        self.saved: dict[str, Any] | None = None  # from a file, until learning goes on

    def prepare(self, is_new_run: bool) -> None:
        """Before `learn`: have the envs reset unless their episodes can go on."""
        model = self._model
        if is_new_run or not self._is_in_step():
            self._seen, self.steps, model._last_obs = None, [], None
        if is_new_run and self.saved:
            self.saved["episodes"] = None
        if len(self._lanes) != model.n_envs:
            self._lanes = lanes.new_lanes([model.seed and model.seed + model._n_updates] * model.n_envs)

    @contextlib.contextmanager
    def episodes(self, epsilon: float) -> Iterator[None]:
        """Within it, each lane has an action to take."""
        env, self._epsilon, self._marks = self._model.env, epsilon, []
        if self._seen is None and not self._resume():
            self._seen = self._read(self._model._last_obs)
            self.begin(np.ones(env.num_envs, bool))
        with observations.guarded(env):
            yield
        self._marks = snapshot.marks(env)

    def begin(self, are_starting: np.ndarray) -> None:
        """Choose the first action of new episodes."""
        self._lanes["age"][are_starting] = self._lanes["episode_return"][are_starting] = 0
        self._choose(self._seen, are_starting, self._model.env.unwrapped.reset_infos)

    def step(self, epsilon: float) -> dict[str, Any]:
        """Take the pending actions and choose A′, which a cut-off episode needs too. Returns SB3's locals."""
        model, taken, self._epsilon = self._model, self._lanes["action"].copy(), epsilon
        actions = taken + model.action_space.start
        new_obs, rewards, dones, infos = model.env.step(actions)
        if not np.isfinite(rewards).all():
            raise faults.error(BAD_REWARD, model.num_timesteps)
        before, self._seen = self._seen, self._read(new_obs)
        following, goes_on = self._seen, ~dones
        for i in np.flatnonzero(dones):
            if infos[i].get("TimeLimit.truncated"):
                following, goes_on[i] = {key: part.copy() for key, part in following.items()}, True
                for key, part in self._read(infos[i]["terminal_observation"]).items():
                    following[key][i] = part[0]
        next_values = self._choose(following, goes_on, infos)
        self.steps.append(Step(before, taken, rewards.astype(np.float32), next_values, dones))  # type: ignore[arg-type]
        self._lanes["age"] += 1
        self._lanes["episode_return"] += rewards
        model._last_obs = new_obs
        return {"actions": actions, "new_obs": new_obs, "rewards": rewards, "dones": dones, "infos": infos}

    def _choose(self, seen: Any, are_due: np.ndarray, infos: list[dict[str, Any]]) -> np.ndarray:
        """Set the actions of the lanes that are due. Returns their values, and 0 for other lanes."""
        model, values = self._model, np.zeros(len(are_due))
        due = np.flatnonzero(are_due)
        if len(due):
            q, masks = model.policy.q_values(seen)[due], None
            if model.action_masks:
                masks = np.array(
                    [checked_mask(infos[i].get("action_mask"), q.shape[1]) for i in due], np.uint8
                )
            own = self._lanes if len(due) == len(are_due) else self._lanes[due]
            chosen = model.explore(own, q, masks, self._epsilon)
            self._lanes["random"][due], self._lanes["action"][due] = own["random"], chosen
            values[due] = q[np.arange(len(due)), chosen]
        return values

    def _read(self, observation: Any) -> Batch:
        try:
            return self._model.policy.inputs.read(observation)[0]
        except DivergenceError:
            raise faults.error(BAD_OBSERVATION, self._model.num_timesteps) from None

    def can_go_on_in(self, env: Any) -> bool:
        if self.saved:
            return snapshot.suits(env, self.saved["episodes"])
        return self._is_in_step() and self._marks == snapshot.marks(env)

    def _is_in_step(self) -> bool:
        model = self._model
        is_going = self._seen is not None and model._last_obs is not None
        return is_going and (not self._marks or self._marks == snapshot.marks(model.env))

    def to_data(self) -> dict[str, Any]:
        if self.saved:
            return self.saved
        envs = snapshot.take(self._model.env) if self._is_in_step() else None
        episodes = envs and {"envs": envs, "seen": self._seen, "steps": [list(step) for step in self.steps]}
        return {"lanes": {name: self._lanes[name] for name in _REMEMBERED}, "episodes": episodes}

    def _resume(self) -> bool:
        saved, self.saved = self.saved, None
        if saved is None or len(saved["lanes"]["random"]) != len(self._lanes):
            return False
        for name in _REMEMBERED:
            self._lanes[name] = saved["lanes"][name]
        episodes = saved["episodes"]
        if not (episodes and snapshot.put_back(self._model.env, episodes["envs"], saved["lanes"])):
            return False
        self._seen, self.steps = episodes["seen"], [Step(*step) for step in episodes["steps"]]
        return True
