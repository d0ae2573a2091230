"""Running the suite's compiled learners, many seeds and settings in lockstep."""

import contextlib
import math
import time
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from sarsa_agent.studies.algorithms import learns_as_stock
from sarsa_agent.studies.evaluation import TIME_LIMIT, Evaluator, evaluation_seed
from sarsa_agent.studies.global_generators import seeded_globals
from sarsa_agent.studies.outcomes import Outcome
from sarsa_agent.studies.population import Population, lockstep_key
from sarsa_agent.studies.protocol import LONGEST_EPISODE, Protocol, is_online
from sarsa_agent.studies.scorekeeper import Scorekeeper, Totals
from sarsa_agent.studies.scores import users_score, weight_score
from sarsa_agent.studies.setups import Setup, idle_env, template
from sarsa_agent.studies.single_runs import run_alone
from sarsa_agent.studies.stopwatch import Stopwatch
from sarsa_envs.analysis.model import time_limit_of
from sarsa_envs.env import TaskEnv
from sarsa_envs.portable import NotPortable

Run = tuple[Setup, int]

# Small runs go in wide batches, which share their bookkeeping. Large ones would push each other out
# of the processor's caches.
_WIDTHS = ((2**8, 128), (2**10, 32), (2**17, 8), (math.inf, 1))
_SHORT = 5000  # steps of a run that is over before the caches matter


class BatchGroup(NamedTuple):
    """Runs of one group can share a batch of up to `width`."""

    loop: Hashable
    protocol: Protocol
    width: int


def batch_group(setup: Setup) -> BatchGroup | None:
    """None if the setup's runs must each go through `learn`."""
    protocol = setup.protocol
    if not learns_as_stock(setup.recipe.algorithm):
        setup.recipe.make_model(None).env.close()
        return None
    model = _model_of(setup, 0)
    if (loop := lockstep_key(model)) is None:
        return None
    size = sum(array.size for array in model.current_trainer().learned.values())
    if protocol.total_steps <= _SHORT and size <= 2**14:
        size = 0
    width = 1 if protocol.timed else next(n for most, n in _WIDTHS if size <= most)
    return BatchGroup(loop, protocol, width)


def _model_of(setup: Setup, seed: int) -> Any:
    """A subclass's own constructor may draw on the seed, so there one model cannot stand for all seeds."""
    if not setup.recipe.algorithm.has_own_init:  # type: ignore[attr-defined]
        return template(setup)
    with seeded_globals(seed):
        return setup.recipe.make_model(seed, idle_env(setup))


def run_in_batch(runs: Sequence[Run], heed: Callable[[], None]) -> list[Outcome]:
    """`heed` is called often, and raises if the study has been stopped."""
    outcomes = [Outcome(setup.key, seed, "compiled") for setup, seed in runs]
    try:
        with contextlib.ExitStack() as cleanup, np.errstate(over="ignore", invalid="ignore"):
            _Batch(runs, cleanup, heed).run(outcomes)
    except (Exception, SystemExit) as error:
        if len(runs) > 1:  # one run's fault must not be laid on its neighbours
            return [run_in_batch([run], heed)[0] for run in runs]
        if isinstance(error, NotPortable):
            return [run_alone(*runs[0], heed)]
        outcomes[0].fail(error)
    return outcomes


class _Batch:
    def __init__(self, runs: Sequence[Run], cleanup: contextlib.ExitStack, heed: Callable[[], None]) -> None:
        self.setups, self.seeds = [setup for setup, _ in runs], [seed for _, seed in runs]
        self.models = [_model_of(*run) for run in runs]
        for model, seed in zip(self.models, self.seeds, strict=True):
            if model.has_own_init and (model.seed != seed or model.num_timesteps or not lockstep_key(model)):
                raise NotPortable("its constructor has changed the run")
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

    def _new_population(self) -> Population:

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
        parts = [  # a model's runs are neighbours
            (
                weight_score(name, model, self.setups[i := self.models.index(model)]),
                i,
                self.models.count(model),
            )
            for model in dict.fromkeys(self.models)
        ]

        def of_weights(runs: Any) -> np.ndarray:
            weights = runs.weights
            return np.concatenate([score(weights[i : i + n]) for score, i, n in parts])

        return of_weights

    def _each_trained(self, score: Callable[[Any, int], float]) -> Callable[[Any], Any]:
        """Calls `score(model, seed)` with each run as a model."""
        owners = dict(zip(self.models, self.setups, strict=True))
        copies = {model: setup.recipe.make_model(model.seed) for model, setup in owners.items()}

        def of_each(runs: Any) -> np.ndarray:
            scores = np.full(len(self.seeds), np.nan)
            for run, error in enumerate(runs.errors):
                if not error:
                    model, seed = copies[self.models[run]], self.seeds[run]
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
