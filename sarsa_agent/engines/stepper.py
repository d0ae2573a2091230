"""Learning from one transition at a time, with the env stepped by the caller."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sarsa_agent.engines import faults
from sarsa_agent.engines.lanes import steps_taken
from sarsa_agent.rules.agent import Agent
from sarsa_agent.rules.state import CONTINUED, TERMINATED
from sarsa_agent.schedules import Rates
from sarsa_envs.portable import Kernel

# From an observation to the action probabilities of the behaviour, and their importance ratios.
Follow = Callable[[Any], tuple[np.ndarray, np.ndarray]]

_ALL = -1


def _react(agent: Agent, inputs: np.ndarray, rewards: np.ndarray, lane: int, event: int) -> int:
    """For one lane, or for all. Returns the last one's action, or a fault."""
    outcome = 0
    for i in range(max(lane, 0), len(rewards) if lane == _ALL else lane + 1):
        agent.perceive(i, inputs[i], rewards[i], event)
        outcome = agent.respond(i)
        if outcome < 0:
            break
    return outcome


class Stepper:
    """`inputs` is like what the encoder reads: an observation, or what `read` makes of one."""

    def __init__(
        self,
        agent: Agent,
        rates: Rates,
        inputs: np.ndarray,
        read: Callable[[Any], np.ndarray] | None = None,
        follow: Follow | None = None,
        check: Callable[[Any], None] | None = None,
    ) -> None:
        self.agent, self.rates, self._check = agent, rates, check
        self.first_step = -int(steps_taken(agent.lanes).sum())  # what errors count from
        n_lanes, self._read, self._follow = len(agent.lanes), read, follow
        self._inputs, self._rewards = np.zeros((n_lanes, *inputs.shape), inputs.dtype), np.zeros(n_lanes)
        self._masks = agent.policy.actions.masks if agent.policy.actions.is_masked else None
        self.is_portable = read is None and follow is None and self._masks is None  # it needs no Python
        self._alphas, self._epsilons = agent.lanes["alpha"], agent.lanes["epsilon"]
        self._kernel = Kernel(_react, agent, self._inputs.reshape(n_lanes, -1), self._rewards)
        self.set_rates(0)

    def set_rates(self, step: int) -> None:
        """Use alpha and epsilon of this step of the timeline from now on."""
        self._alphas[:], self._epsilons[:] = self.rates.block(step, 1)[0].tolist()

    def react(self, lane: int, observation: Any, reward: float, event: int, mask: Any = None) -> int:
        """Learn from what the lane's last action led to. Returns its next action, counted from 0."""
        if event != TERMINATED:
            if self._check is not None:
                self._check(observation)
            self._inputs[lane] = observation if self._read is None else self._read(observation)
            if self._masks is not None:
                self._masks[lane] = checked_mask(mask, self._masks.shape[1])
            if self._follow is not None:
                policy = self.agent.policy
                policy.probabilities[lane], policy.ratios[lane] = self._follow(observation)
        self._rewards[lane] = reward
        action = self._kernel.call(lane, event)
        if action < 0:
            raise self._error(action)
        return action

    def react_all(self, observations: np.ndarray, rewards: np.ndarray) -> None:
        """`react` for every lane, where no episode has ended. The stepper must be portable."""
        self._inputs[...], self._rewards[...] = observations, rewards
        if (outcome := self._kernel.call(_ALL, CONTINUED)) < 0:
            raise self._error(outcome)

    def _error(self, fault: int) -> ValueError:
        return faults.error(fault, self.first_step + int(steps_taken(self.agent.lanes).sum()))


def checked_mask(mask: Any, n_actions: int) -> np.ndarray:
    if mask is None:
        raise ValueError('action_masks=True needs info["action_mask"] from each reset and step of the env.')
    mask = np.asarray(mask, bool)
    if mask.shape != (n_actions,) or not np.count_nonzero(mask):
        raise ValueError(f"An action mask needs {n_actions} flags, with one or more set; got {mask!r}.")
    return mask
