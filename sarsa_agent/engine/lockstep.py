"""Runs the compiled loop in chunks short enough for Ctrl-C."""

import time
from collections.abc import Sequence

import numpy as np

from sarsa_agent.engine.agent import Agent
from sarsa_agent.engine.loop import EPISODE, advance
from sarsa_agent.engine.rates import Rates
from sarsa_envs.portable import Kernel
from sarsa_envs.simulator import Simulator

CHUNK_SECONDS = 0.05
MAX_EPISODES = 2**16  # in one chunk

_UNSCHEDULED = np.zeros((0, 0, 2))


class Lockstep:
    def __init__(self, agent: Agent, world: Simulator) -> None:
        self.agent, self.world = agent, world
        self._log = np.empty(MAX_EPISODES + len(agent.streams), EPISODE)
        self._kernel = Kernel(advance, agent, world, self._log)
        self._chunk = 16

    def start(self) -> None:
        """Have each stream choose its first action, with the epsilon that it holds."""
        self._kernel.call(_UNSCHEDULED, 0, MAX_EPISODES)

    def run(
        self, schedules: Sequence[tuple[Rates, int]], steps: int, episodes: int
    ) -> tuple[int, np.ndarray]:
        """One chunk, within the limits. Returns its steps, and its episodes until the next call.

        A stream's `schedule` picks its rates, and the step that they have reached, from `schedules`.
        With none, streams keep their alpha and epsilon.
        """
        steps, table = min(steps, self._chunk), _UNSCHEDULED
        if schedules:
            steps = min(steps, Rates.BLOCK)
            blocks = [rates.block(first, steps) for rates, first in schedules]
            table = blocks[0][None] if len(blocks) == 1 else np.stack(blocks)
        began = time.perf_counter()
        taken, ended = self._kernel.call(table, steps, min(episodes, MAX_EPISODES))
        affordable = int(taken * CHUNK_SECONDS / max(time.perf_counter() - began, 1e-7))
        self._chunk = max(min(affordable, max(16 * taken, self._chunk)), 1)
        return taken, self._log[:ended]
