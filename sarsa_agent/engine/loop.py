"""The compiled loops: one that learns, one that only plays, and one that gives values."""

import time

import numpy as np

from sarsa_agent.engine.agent import CONTINUED, STARTED, TERMINATED, TRUNCATED, Agent
from sarsa_agent.engine.rates import Rates
from sarsa_agent.parts import Approximator
from sarsa_envs.features.encoding import Phi
from sarsa_envs.portable import Kernel, in_registers, row_of
from sarsa_envs.simulator import Simulator

CHUNK_SECONDS = 0.05
MAX_EPISODES = 2**16  # in one chunk
_UNSCHEDULED = np.zeros((0, 0, 2))
EPISODE = np.dtype([("stream", "i8"), ("length", "i8"), ("total", "f8")])


def advance(
    agent: Agent, world: Simulator, log: np.ndarray, rates: np.ndarray, steps: int, episodes: int
) -> tuple[int, int]:
    """Step every stream that is not paused, in lockstep. Returns the steps taken and the episodes ended.

    It stops after `steps` steps, or after the step that ends the `episodes`-th episode or meets a
    fault. Ended episodes go into `log`, which must have room for `episodes` and one for each stream.
    `rates[schedule, step]` holds alpha and epsilon, unless it is empty. With no steps, streams only
    choose their first actions.
    """
    streams, n, ended, running = agent.streams, world.n_lanes, 0, 0
    for i in range(n):
        running += not streams[i].is_paused
    for step in range(max(steps, 1)):
        # The processor overlaps the streams within a short pass, so each stage is a pass of its own.
        for i in range(n if steps else 0):
            stream = streams[i]
            if not stream.is_paused:
                if len(rates):
                    stream.alpha = rates[stream.schedule, step, 0]
                    stream.epsilon = rates[stream.schedule, step, 1]
                observation, stream.reward, terminated, truncated = world.step(i, stream.action)
                event = TERMINATED if terminated else TRUNCATED if truncated else CONTINUED
                stream.event = agent.perceive(i, observation, event) if n == 1 else event
        for i in range(n if steps and n > 1 else 0):
            if not streams[i].is_paused:
                streams[i].event = agent.perceive(i, world.observation(i), streams[i].event)
        for i in range(n):
            stream, outcome = streams[i], 0
            if stream.is_paused:
                continue
            if steps:
                event = stream.event
                outcome = agent.respond(i, stream.reward, event)
                if outcome >= 0 and event == CONTINUED:
                    continue
                if outcome >= 0:
                    entry = log[ended]
                    entry.stream, entry.length, entry.total = i, stream.age, stream.episode_return
                    ended += 1
                    stream.episodes += 1
                    if stream.episodes == stream.episode_limit:
                        stream.is_paused, running = True, running - 1
                    world.reset(i)
            if outcome >= 0:
                outcome = agent.respond(i, 0.0, agent.perceive(i, world.observe(i), STARTED))
            if outcome < 0:
                stream.fault, stream.is_paused, running = outcome, True, 0
        if ended >= episodes or running <= 0:
            return step + 1, ended
    return steps, ended


class Lockstep:
    """Runs `advance` in chunks short enough for Ctrl-C."""

    def __init__(self, agent: Agent, world: Simulator) -> None:
        self.agent, self.world = agent, world
        self._log = np.empty(MAX_EPISODES + len(agent.streams), EPISODE)
        self._kernel = Kernel(advance, agent, world, self._log)
        self._chunk = 16

    def start(self) -> None:
        """Have each stream choose its first action, with the epsilon that it holds."""
        self._kernel.call(_UNSCHEDULED, 0, MAX_EPISODES)

    def run(self, schedules: list[tuple[Rates, int]], steps: int, episodes: int) -> tuple[int, np.ndarray]:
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


def play(agent: Agent, world: Simulator, phi: Phi, returns: np.ndarray, played: int, steps: int) -> int:
    """Add to `returns[stream]` the episodes of each stream's greedy policy, a stream at a time.

    It goes on after `played` whole episodes, for at most `steps` steps. Returns how many are then whole.
    """
    while played < returns.size:
        i, episode = divmod(played, returns.shape[1])
        observation = world.observe(i) if world.ages[i] else world.reset(i)
        own, total, is_over = row_of(agent, i, i), returns[i, episode], False
        q, actions = in_registers(own.q, agent.n_values), own.policy.actions
        while not is_over:
            if not own.approximator.encode(observation, phi):
                total = np.nan
                break
            own.approximator.values(own.weights, phi, q)
            action = actions.greedy(q, int(observation[0]) if actions.is_masked else 0)[0]
            observation, reward, terminated, truncated = world.step(i, action)
            total, is_over, steps = total + reward, terminated or truncated, steps - 1
            if steps <= 0 and not is_over:
                returns[i, episode] = total
                return played
        returns[i, episode], world.ages[i], played = total, 0, played + 1
        if steps <= 0:
            break
    return played


def write_values(
    approximator: Approximator, n_values: int, phi: Phi, rows: np.ndarray, w: np.ndarray, out: np.ndarray
) -> int:
    """The values of each row, by the first run's approximator. Returns the first bad row, or -1."""
    own = row_of(approximator, 0, 0)
    for i in range(len(rows)):
        if not own.encode(rows[i], phi):
            return i
        q = in_registers(out[i], n_values)
        own.values(w, phi, q)
        for action in range(n_values):
            out[i, action] = q[action]
    return -1
