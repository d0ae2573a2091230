"""Learning from one transition at a time, with the env stepped by the caller."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sarsa_agent import faults
from sarsa_agent.engine.agent import CONTINUED, TERMINATED, Agent
from sarsa_agent.engine.chooser import mask_of
from sarsa_agent.engine.rates import Rates
from sarsa_envs.portable import Kernel

Hook = Callable[[Any], Any] | None  # Python that is given each observation
_ALL = -1


def _react(agent: Agent, inputs: np.ndarray, rewards: np.ndarray, stream: int, event: int) -> int:
    """For one stream, or for all. Returns the last one's action, or a fault."""
    outcome = 0
    for i in range(max(stream, 0), len(rewards) if stream == _ALL else stream + 1):
        outcome = agent.respond(i, rewards[i], agent.perceive(i, inputs[i], event))
        if outcome < 0:
            break
    return outcome


class Stepper:
    """`inputs` is like what the encoder reads: an observation, or what `read` makes of one.

    `follow` gives the behaviour's action probabilities, and their importance ratios.
    """

    def __init__(self, agent: Agent, rates: Rates, inputs: Any, read: Hook, follow: Hook, check: Hook):
        self.agent, self.rates, self._read, self._follow, self._check = agent, rates, read, follow, check
        n, actions = len(agent.streams), agent.policy.actions
        self._inputs, self._rewards = np.zeros((n, *inputs.shape), inputs.dtype), np.zeros(n)
        self._masks = actions.masks if actions.is_masked else None
        self.is_portable = read is None and follow is None and self._masks is None  # it needs no Python
        self._alphas, self._epsilons = agent.streams["alpha"], agent.streams["epsilon"]
        self._kernel = Kernel(_react, agent, self._inputs.reshape(n, -1), self._rewards)
        self.set_rates(0)

    def set_rates(self, step: int) -> None:
        """Use alpha and epsilon of this step of the timeline from now on."""
        self._alphas[:], self._epsilons[:] = self.rates.block(step, 1)[0].tolist()

    def react(self, stream: int, observation: Any, reward: float, event: int, mask: Any = None) -> int:
        """Learn from what the stream's last action led to. Returns its next action, counted from 0."""
        if event != TERMINATED:
            if self._check is not None:
                self._check(observation)
            self._inputs[stream] = observation if self._read is None else self._read(observation)
            if self._masks is not None:
                self._masks[stream] = mask_of(mask, self._masks.shape[1])
            if self._follow is not None:
                policy: Any = self.agent.policy
                policy.probabilities[stream], policy.ratios[stream] = self._follow(observation)
        self._rewards[stream] = reward
        if (action := self._kernel.call(stream, event)) < 0:
            raise faults.Stopped(action)
        return action

    def react_all(self, observations: np.ndarray, rewards: np.ndarray) -> None:
        """`react` for every stream, where no episode has ended. The stepper must be portable."""
        self._inputs[...], self._rewards[...] = observations, rewards
        if (outcome := self._kernel.call(_ALL, CONTINUED)) < 0:
            raise faults.Stopped(outcome)
