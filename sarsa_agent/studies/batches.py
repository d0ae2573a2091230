"""Running the suite's compiled learners, many seeds and settings in lockstep."""

import contextlib
import itertools
import math
import operator
import time
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from sarsa_agent.studies.algorithms import learns_as_stock
from sarsa_agent.studies.global_generators import seeded_globals
from sarsa_agent.studies.outcomes import Outcome
from sarsa_agent.studies.population import Population, lockstep_key
from sarsa_agent.studies.protocol import Heed, Protocol, is_online
from sarsa_agent.studies.scorekeeper import Scorekeeper
from sarsa_agent.studies.scores import TIME_LIMIT, evaluation_seed, scorer, weight_score
from sarsa_agent.studies.setups import Setup, idle_env, template
from sarsa_agent.studies.single_runs import run_alone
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


def run_in_batch(runs: Sequence[Run], heed: Heed) -> list[Outcome]:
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
    def __init__(self, runs: Sequence[Run], cleanup: contextlib.ExitStack, heed: Heed) -> None:
        self.models, self.seeds = [_model_of(*run) for run in runs], [seed for _, seed in runs]
        self.setups = {model: setup for model, (setup, _) in zip(self.models, runs, strict=True)}
        for model, seed in zip(self.models, self.seeds, strict=True):
            if model.has_own_init and (model.seed != seed or model.num_timesteps or not lockstep_key(model)):
                raise NotPortable("its constructor has changed the run")
        self.protocol, self.cleanup, self.heed = runs[0][0].protocol, cleanup, heed

    def run(self, outcomes: list[Outcome]) -> None:
        protocol = self.protocol
        if protocol.timed:
            began = time.thread_time()
            Population(self.models, self.seeds, protocol.total_steps).advance(steps=1)
            outcomes[0].compile_seconds = time.thread_time() - began
        score, keeper = self._scorer(), Scorekeeper(protocol, outcomes)
        self.cleanup.callback(keeper.close)
        self.cleanup.enter_context(keeper.clock).start()
        runs = Population(self.models, self.seeds, protocol.total_steps, self.heed)
        for before, position in itertools.pairwise([0, *protocol.stops]):
            runs.advance(**{protocol.unit: position - before})
            for run, error in runs.errors.items():
                keeper.fail(run, error)
            keeper.measure(position, runs.steps, runs, lambda: score(runs))
            if keeper.is_over:
                break

    def _scorer(self) -> Callable[[Population], Any]:
        protocol, name, env = self.protocol, self.protocol.score, self.models[0].env.envs[0]
        if is_online(name):
            return lambda runs: runs.totals
        if isinstance(name, str) and name != "return":
            return self._by_weights(name)
        if name == "return":
            n_episodes = protocol.eval_episodes
            limit = protocol.eval_limit or time_limit_of(env) or TIME_LIMIT
            if protocol.quick_evaluation:
                seeds = [evaluation_seed(seed) for seed in self.seeds]
                return lambda runs: runs.evaluate(n_episodes, seeds, limit).mean(axis=1)
            if isinstance(env.unwrapped, TaskEnv):  # compiled, its episodes are the env's own to the bit
                each = [[evaluation_seed(seed, k) for seed in self.seeds] for k in range(n_episodes)]
                return lambda runs: np.hstack([runs.evaluate(1, seeds, limit) for seeds in each]).mean(axis=1)
        return self._as_models()

    def _by_weights(self, name: str) -> Callable[[Population], Any]:
        scores = [weight_score(name, model, setup) for model, setup in self.setups.items()]
        starts = [self.models.index(model) for model in self.setups]  # a model's runs are neighbours
        return lambda runs: np.concatenate(
            [*map(operator.call, scores, np.split(runs.weights, starts[1:]), strict=True)]
        )

    def _as_models(self) -> Callable[[Population], Any]:
        score = scorer(self.setups[self.models[0]], self.models[0], self.cleanup, self.heed)
        copies = {model: setup.recipe.make_model(model.seed) for model, setup in self.setups.items()}

        def of_each(runs: Population) -> np.ndarray:
            scores = np.full(len(self.seeds), np.nan)
            for run in sorted(set(range(len(scores))) - runs.errors.keys()):
                model, seed = copies[self.models[run]], self.seeds[run]
                runs.copy_into(model, run)
                model.set_random_seed(seed)
                scores[run] = score(model, seed)
            return scores

        return of_each
