"""Running the suite's compiled learners, many seeds and settings in lockstep."""

import contextlib
import math
import time
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

import sarsa_agent
from sarsa_agent.studies.evaluation import TIME_LIMIT, Evaluator, evaluation_seed
from sarsa_agent.studies.outcomes import Outcome
from sarsa_agent.studies.protocol import LONGEST_EPISODE, Protocol, is_online
from sarsa_agent.studies.scorekeeper import Scorekeeper, Totals
from sarsa_agent.studies.scores import users_score, weight_score
from sarsa_agent.studies.setups import Setup, template
from sarsa_agent.studies.stopwatch import Stopwatch
from sarsa_envs.analysis.model import time_limit_of
from sarsa_envs.env import TaskEnv

Run = tuple[Setup, int]

# Small runs go in wide batches, which share their bookkeeping. Large ones would push each other out
# of the processor's caches.
_WIDTHS = ((2**8, 128), (2**10, 32), (2**17, 8), (math.inf, 1))
_SHORT = 5000  # steps of a run that is over before the caches matter


class LaneGroup(NamedTuple):
    """Runs of one group can share a batch of up to `width`."""

    loop: Hashable
    protocol: Protocol
    width: int


def lane_group(setup: Setup) -> LaneGroup | None:
    """None if the setup's runs must go through `learn`, as those of a user's subclass do."""
    algorithm, protocol = setup.recipe.algorithm, setup.protocol
    is_stock = algorithm.__module__.startswith("sarsa_agent.") and algorithm.__name__ in sarsa_agent.LEARNERS
    if not is_stock:
        setup.recipe.make_model(None).env.close()
        return None
    from sarsa_agent.population import lockstep_key

    model = template(setup)
    loop = lockstep_key(model) if model.n_envs == 1 else None
    if loop is None:
        return None
    size = sum(array.size for array in model._parameters.values())
    if protocol.total_steps <= _SHORT and size <= 2**14:
        size = 0
    width = 1 if protocol.timed else next(n for most, n in _WIDTHS if size <= most)
    return LaneGroup(loop, protocol, width)


def run_in_lanes(runs: Sequence[Run], heed: Callable[[], None]) -> list[Outcome]:
    """`heed` is called often, and raises if the study has been stopped."""
    outcomes = [Outcome(setup.key, seed, "compiled") for setup, seed in runs]
    try:
        with contextlib.ExitStack() as cleanup, np.errstate(over="ignore", invalid="ignore"):
            _Batch(runs, cleanup, heed).run(outcomes)
    except (Exception, SystemExit) as error:
        if len(runs) > 1:  # one run's fault must not be laid on its neighbours
            return [run_in_lanes([run], heed)[0] for run in runs]
        outcomes[0].fail(error)
    return outcomes


class _Batch:
    def __init__(self, runs: Sequence[Run], cleanup: contextlib.ExitStack, heed: Callable[[], None]) -> None:
        self.setups, self.seeds = [setup for setup, _ in runs], [seed for _, seed in runs]
        self.models = [template(setup) for setup in self.setups]
        self.protocol, self.cleanup, self.heed = self.setups[0].protocol, cleanup, heed

    def run(self, outcomes: list[Outcome]) -> None:
        protocol, before = self.protocol, 0
        if protocol.timed:
            began = time.thread_time()
            self._new_population().advance(steps=1)
            outcomes[0].compile_seconds = time.thread_time() - began
        score, keeper = self._scorer(), Scorekeeper(protocol, outcomes)
        self.cleanup.callback(keeper.close)
        clock = self.cleanup.enter_context(Stopwatch())
        clock.start()
        population = self._new_population()
        for position in protocol.stops:
            if position > before:
                population.advance(**{protocol.unit: position - before})
            clock.stop()
            seconds = clock.reading_with(lambda: population.weights) if protocol.timed else np.nan
            for run, error in enumerate(population.errors if population.has_errors else ()):
                if error:
                    keeper.fail(run, error)
            keeper.note(position, score(population), population.steps, seconds)
            if keeper.is_over:
                break
            before = position
            clock.start()

    def _new_population(self) -> Any:
        from sarsa_agent.population import Population

        longest = LONGEST_EPISODE if self.protocol.unit == "episodes" else None
        return Population(
            self.models, self.seeds, self.protocol.total_steps, longest_episode=longest, heed=self.heed
        )

    def _scorer(self) -> Callable[[Any], Any]:
        name = self.protocol.score
        if name == "return":
            return self._evaluator()
        if callable(name):
            return self._each_trained(lambda model, _: users_score(name, model))
        if is_online(name):
            return lambda runs: Totals(runs.steps, runs.reward_sums, *runs.whole_episodes)
        parts = [  # a setup's runs are neighbours
            (weight_score(name, template(s), s), self.setups.index(s), self.setups.count(s))
            for s in dict.fromkeys(self.setups)
        ]

        def of_weights(runs: Any) -> np.ndarray:
            weights = runs.weights
            return np.concatenate([score(weights[i : i + n]) for score, i, n in parts])

        return of_weights

    def _each_trained(self, score: Callable[[Any, int], float]) -> Callable[[Any], Any]:
        """Calls `score(model, seed)` with each run as a model."""
        models = {setup: setup.recipe.make_model(None) for setup in dict.fromkeys(self.setups)}

        def of_each(runs: Any) -> np.ndarray:
            scores = np.full(len(self.seeds), np.nan)
            for run, error in enumerate(runs.errors):
                if not error:
                    model, seed = models[self.setups[run]], self.seeds[run]
                    runs.copy_into(model, run)
                    model.set_random_seed(seed)
                    scores[run] = score(model, seed)
            return scores

        return of_each

    def _evaluator(self) -> Callable[[Any], Any]:
        n_episodes, env = self.protocol.eval_episodes, self.models[0].env.envs[0]
        limit = self.protocol.eval_limit or time_limit_of(env) or TIME_LIMIT
        seeds = np.array([evaluation_seed(seed) for seed in self.seeds])
        if self.protocol.quick_evaluation:
            return lambda runs: runs.evaluate(n_episodes, seeds.tolist(), limit).mean(axis=1)
        if isinstance(env.unwrapped, TaskEnv):  # compiled, its episodes are the env's own to the bit
            each = [(seeds + episode).tolist() for episode in range(n_episodes)]
            return lambda runs: np.hstack([runs.evaluate(1, starts, limit) for starts in each]).mean(axis=1)
        evaluator = Evaluator(self.setups[0].recipe, n_episodes, self.protocol.eval_limit, self.heed)
        return self._each_trained(self.cleanup.enter_context(evaluator).mean_return)
