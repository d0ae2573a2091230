"""Running any SB3 algorithm, one seed at a time, through its own `learn`."""

import contextlib
import math
import time
from typing import Any

import numpy as np
import torch

from sarsa_agent import faults
from sarsa_agent.sb3.callbacks import Punctual
from sarsa_agent.studies.algorithms import is_ours
from sarsa_agent.studies.global_generators import ONE_THREAD, seeded_globals
from sarsa_agent.studies.outcomes import Outcome
from sarsa_agent.studies.protocol import LONGEST_EPISODE, Heed, Totals, is_online
from sarsa_agent.studies.scorekeeper import Scorekeeper
from sarsa_agent.studies.scores import evaluation_seed, scorer
from sarsa_agent.studies.setups import Setup
from sarsa_envs.analysis.model import time_limit_of


def run_alone(setup: Setup, seed: int, heed: Heed) -> Outcome:
    outcome = Outcome(setup.key, seed)
    keeper = Scorekeeper(setup.protocol, [outcome])
    try:
        with ONE_THREAD, contextlib.ExitStack() as cleanup:  # SB3 draws from the global generators
            cleanup.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)  # its sums depend on their number
            heed()
            if setup.protocol.timed and is_ours(setup.recipe.algorithm):
                began = time.thread_time()
                with seeded_globals(seed):
                    cleanup.callback(setup.recipe.make_model(seed).learn(1).env.close)
                outcome.compile_seconds = time.thread_time() - began
            cleanup.enter_context(seeded_globals(seed))
            model = setup.recipe.make_model(seed)
            cleanup.callback(model.env.close)
            with seeded_globals(evaluation_seed(seed)):  # these make envs of their own
                score = None if is_online(setup.protocol.score) else scorer(setup, model, cleanup, heed)
                watcher = _Watcher(setup, seed, keeper, model, score, heed)
            watcher.score_up_to(0)
            cleanup.enter_context(keeper.clock).start()
            model.learn(setup.protocol.total_steps, callback=watcher)
            watcher.score_up_to(math.inf)
            outcome.engine = getattr(model, "engine_used", None) or ""
    except (Exception, SystemExit) as error:
        outcome.fail(error)
    keeper.close()
    return outcome


class _Watcher(Punctual):
    """Scores the model where it is due, and stops it at its budget."""

    model: Any

    def __init__(self, setup: Setup, seed: int, keeper: Scorekeeper, model: Any, score: Any, heed: Heed):
        super().__init__()
        self.model, self.seed, self.keeper, self.score, self.heed = model, seed, keeper, score, heed
        self.unit, self.stops, self.is_over = setup.protocol.unit, setup.protocol.stops[::-1], False
        self.counts_episodes = score is None or self.unit == "episodes"
        self.under_way = [[0, 0.0] for _ in range(model.n_envs)]  # each env's steps and reward in its episode
        self.episodes, self.episode_steps, self.episode_reward = 0, 0, 0.0
        self.longest_episode = math.inf
        if self.unit == "episodes":
            with setup.recipe.make_bare_env() as env:
                self.longest_episode = math.inf if time_limit_of(env) else LONGEST_EPISODE
        # SB3's algorithms call back before they learn from a step, so they are scored one call later.
        self.lag = int(not is_ours(type(model)) and not self.counts_episodes)

    def next_timestep(self) -> int | None:
        return None if self.counts_episodes else self.stops[-1] if self.stops else 0

    def _on_step(self) -> bool:
        self.heed()
        if self.counts_episodes:
            self._count_episodes()
        self.score_up_to(self.num_timesteps - self.lag if self.unit == "steps" else self.episodes)
        return not self.is_over

    def _count_episodes(self) -> None:
        normaliser = self.model.get_vec_normalize_env()
        rewards = normaliser.get_original_reward() if normaliser else self.locals["rewards"]
        for own, reward, is_done in zip(self.under_way, rewards.tolist(), self.locals["dones"], strict=True):
            own[:] = own[0] + 1, own[1] + reward
            if is_done:
                self.episodes += 1
                self.episode_steps += int(own[0])
                self.episode_reward += own[1]
                own[:] = 0, 0.0
            elif own[0] >= self.longest_episode:
                raise faults.error(faults.ENDLESS, self.num_timesteps)

    def score_up_to(self, position: float) -> None:
        while not self.is_over and self.stops[-1] <= position:
            due = self.stops.pop()
            steps = due if self.unit == "steps" else self.model.num_timesteps
            self.keeper.measure(due, steps, self.model, self._found)
            self.is_over = self.keeper.is_over

    def _found(self) -> Any:
        if self.score:
            with seeded_globals(evaluation_seed(self.seed)):  # so that scoring changes no training
                return np.array([self.score(self.model, self.seed)])
        reward = self.episode_reward + sum(own[1] for own in self.under_way)
        totals = self.model.num_timesteps, reward, self.episodes, self.episode_steps, self.episode_reward
        return Totals(*np.array(totals, float)[:, None])
