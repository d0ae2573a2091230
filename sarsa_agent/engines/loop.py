"""The compiled loops: one that learns, and one that only plays."""

import numpy as np

from sarsa_agent.rules.agent import Agent
from sarsa_agent.rules.choice import Actions
from sarsa_agent.rules.state import CONTINUED, STARTED, TERMINATED, TRUNCATED
from sarsa_envs.features.encoding import Encoding, Phi
from sarsa_envs.portable import in_registers
from sarsa_envs.simulator import Simulator

EPISODE = np.dtype([("lane", "i8"), ("length", "i8"), ("total", "f8")])


def advance(
    agent: Agent, world: Simulator, log: np.ndarray, rates: np.ndarray, steps: int, episodes: int
) -> tuple[int, int]:
    """Step every lane that is not paused, in lockstep. Returns the steps taken and the episodes ended.

    It stops after `steps` steps, or after the step that ends the `episodes`-th episode or meets a
    fault. Ended episodes go into `log`, which must have room for `episodes` and one for each lane.
    `rates[schedule, step]` holds alpha and epsilon, unless it is empty. With no steps, lanes only
    choose their first actions.
    """
    ended, running = 0, 0
    for i in range(world.n_lanes):
        running += not agent.lanes[i].is_paused
    for step in range(max(steps, 1)):
        # Two short passes let the processor work on several lanes at once.
        for i in range(world.n_lanes if steps else 0):
            if not agent.lanes[i].is_paused:
                observation, reward, terminated, truncated = world.step(i, agent.lanes[i].action)
                event = TERMINATED if terminated else TRUNCATED if truncated else CONTINUED
                agent.perceive(i, observation, reward, event)
        for i in range(world.n_lanes):
            lane = agent.lanes[i]
            if lane.is_paused:
                continue
            if len(rates):
                lane.alpha, lane.epsilon = rates[lane.schedule, step, 0], rates[lane.schedule, step, 1]
            is_starting = not steps
            while True:  # twice at an episode's end; one call of `respond` halves the code to compile
                if is_starting:
                    agent.perceive(i, world.observe(i), 0.0, STARTED)
                outcome = agent.respond(i)
                if outcome < 0:
                    lane.fault, lane.is_paused, running = outcome, True, 0
                    break
                if lane.event <= CONTINUED:
                    break
                log[ended].lane, log[ended].length, log[ended].total = i, lane.age, lane.episode_return
                ended += 1
                lane.episodes += 1
                if lane.episodes == lane.episode_limit:
                    lane.is_paused, running = True, running - 1
                world.reset(i)
                is_starting = True
        if ended >= episodes or running <= 0:
            return step + 1, ended
    return steps, ended


def play(
    features: Encoding,
    actions: Actions,
    world: Simulator,
    phi: Phi,
    q: np.ndarray,
    weights: np.ndarray,
    returns: np.ndarray,
    played: int,
    steps: int,
) -> int:
    """Add to `returns[lane]` the episodes of the deterministic policy of `weights[lane]`, a lane at a time.

    It goes on after `played` whole episodes, for at most `steps` steps. Returns how many are then whole.
    """
    q = in_registers(q, features.heads)
    while played < returns.size:
        i, episode = divmod(played, returns.shape[1])
        observation = world.observe(i) if world.ages[i] else world.reset(i)
        total, is_over = returns[i, episode], False
        while not is_over:
            if not features.encode(observation, phi):
                total = np.nan
                break
            features.dots(phi, weights[i], q)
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
