"""A network's steps: one stream at a time, as a game needs them, or all the envs of a VecEnv at once."""

import math
from typing import Any

import numpy as np

from sarsa_agent import faults
from sarsa_agent.engine.agent import CONTINUED, STARTED, TERMINATED
from sarsa_agent.engine.chooser import Chooser, mask_of
from sarsa_agent.engine.rates import Rates
from sarsa_agent.faults import DivergenceError
from sarsa_agent.sb3.python_engine import SteppedEngine
from sarsa_agent.sb3.trainer import Stage
from sarsa_agent.torch_network.fitting import Fitter
from sarsa_agent.torch_network.inputs import Batch
from sarsa_agent.torch_network.rollout import Rollout, Step


class NetworkStepper:
    """It has the methods of `engine.stepper.Stepper`."""

    is_portable = False

    def __init__(self, rollout: Rollout, fitter: Fitter, chooser: Chooser, rates: Rates) -> None:
        self.rollout, self._fitter, self._chooser, self.rates = rollout, fitter, chooser, rates
        self.set_rates(0)

    def set_rates(self, step: int) -> None:
        streams = self.rollout.streams
        streams["alpha"], streams["epsilon"] = self.rates.block(step, 1)[0].tolist()

    def react(self, stream: int, observation: Any, reward: float, event: int, mask: Any = None) -> int:
        rollout, value = self.rollout, np.zeros(1)
        before, taken = rollout.seen.get(stream), rollout.streams["action"][[stream]]
        if event != TERMINATED:
            seen = rollout.seen[stream] = self.read(observation)
            value = self.choose(seen, np.array([stream]), [mask], slice(None))
        if event != STARTED and before:
            rewards, ends = np.array([reward], np.float32), np.array([event != CONTINUED])
            self.add(stream, Step(before, taken, rewards, value, ends))
        return int(rollout.streams["action"][stream])

    def read(self, observation: Any) -> Batch:
        try:
            return self._fitter.policy.inputs.read(observation)[0]
        except DivergenceError:
            raise faults.Stopped(faults.BAD_OBSERVATION) from None

    def choose(self, seen: Batch, due: np.ndarray, masks: list[Any], rows: Any) -> np.ndarray:
        """Set the actions of the streams that are due, from those rows of `seen`. Returns their values."""
        q, streams = self._fitter.policy.q_values(seen)[rows], self.rollout.streams
        flags = None
        if self._chooser.is_masked:
            flags = np.array([mask_of(mask, q.shape[1]) for mask in masks], np.uint8)
        own = streams if len(due) == len(streams) else streams[due]
        chosen = self._chooser.draw(own, q, flags, streams["epsilon"][0])
        streams["random"][due], streams["action"][due] = own["random"], chosen
        return q[np.arange(len(due)), chosen]

    def add(self, key: int, step: Step) -> None:
        """Keep a step, and fit the network if the rollout is then full."""
        if not np.isfinite(step.rewards).all():
            raise faults.Stopped(faults.BAD_REWARD)
        streams, steps = self.rollout.streams, self.rollout.steps
        streams["age"][key : key + len(step.rewards)] += 1
        steps.setdefault(key, []).append(step)
        if sum(map(len, steps.values())) * len(step.rewards) >= self._fitter.settings.rollout_steps:
            self.rollout.steps = {}
            loss = self._fitter.fit([steps[key] for key in sorted(steps)], float(streams["alpha"][0]))
            if not math.isfinite(loss):
                raise faults.Stopped(faults.DIVERGED)


class NetworkEngine(SteppedEngine):
    """All the envs make one batch, which the rollout keeps under the first one's number."""

    def __init__(self, stepper: NetworkStepper, stage: Stage) -> None:
        super().__init__(stepper.rollout.streams, stage, stepper.set_rates)
        self._stepper, self._seen, self._streams = stepper, stepper.rollout.seen, stepper.rollout.streams

    def start(self, observations: Any) -> None:
        self._seen[0] = self._stepper.read(observations)
        self._begin(np.ones(len(self._streams), bool))

    def react(self, new_obs: Any, rewards: np.ndarray, dones: np.ndarray, infos: list[dict[str, Any]]) -> int:
        """A′ is chosen in an episode that was cut off, too."""
        before, taken, goes_on = self._seen[0], self._streams["action"].copy(), ~dones
        following = self._seen[0] = self._stepper.read(new_obs)
        for i in (ended := np.flatnonzero(dones)):
            if infos[i].get("TimeLimit.truncated"):
                following, goes_on[i] = {key: part.copy() for key, part in following.items()}, True
                for key, part in self._stepper.read(infos[i]["terminal_observation"]).items():
                    following[key][i] = part[0]
        next_values = self._choose(following, goes_on, infos)
        self._stepper.add(0, Step(before, taken, rewards.astype(np.float32), next_values, dones))
        self._streams["episode_return"] += rewards
        if len(ended):
            self.note_infos(infos, dones)
            self._begin(dones)
        return len(ended)

    def _begin(self, are_starting: np.ndarray) -> None:
        self._streams["past_steps"][are_starting] += self._streams["age"][are_starting]
        self._streams["age"][are_starting] = self._streams["episode_return"][are_starting] = 0
        self._choose(self._seen[0], are_starting, self.env.unwrapped.reset_infos)

    def _choose(self, seen: Batch, are_due: np.ndarray, infos: list[dict[str, Any]]) -> np.ndarray:
        values, due = np.zeros(len(are_due)), np.flatnonzero(are_due)
        if len(due):
            values[due] = self._stepper.choose(seen, due, [infos[i].get("action_mask") for i in due], due)
        return values
