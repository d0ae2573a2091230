"""Many runs stepped in lockstep through the compiled loop. Each gives exactly what it would alone."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sarsa_agent import faults
from sarsa_agent.engine.batch import Batch
from sarsa_agent.engine.lockstep import Lockstep
from sarsa_agent.engine.loop import EPISODE, play
from sarsa_agent.engine.rates import Rates
from sarsa_agent.engine.streams import new_streams, steps_taken
from sarsa_agent.sb3.logs import NEVER
from sarsa_agent.storage import values
from sarsa_envs import checks
from sarsa_envs.portable import Kernel, NotPortable
from sarsa_envs.portable.origins import check_unpatched
from sarsa_envs.schedules import Timeline
from sarsa_envs.simulator import Simulator, new_simulator

PLAY_WORK = 2**25  # feature entries in one call of the loop that plays: some hundredths of a second


def lockstep_key(model: Any) -> tuple[Any, ...] | None:
    """Equal for models that can be one population. None for a model that has to learn by itself."""
    try:
        check_unpatched(model)
        layers, *others = model.compilable_layers()
    except NotPortable:
        return None
    blueprint = model.current_trainer().blueprint_in(model.env)[0]
    features = blueprint.context.basis.description
    code = (
        type(features) if values.is_whole(values.to_data(features)) else id(getattr(features, "fn", features))
    )
    task = type(layers.dynamics), layers.fingerprint
    return None if others else (blueprint.batch_key, values.digest(features), code, task)


class Population:
    """Run i has the settings and the first weights of `models[i]`, and the seed `seeds[i]`.

    The models must share a `lockstep_key`. They are not changed, so one may stand for many seeds.
    Schedules span `total_steps`. On an env with no time limit, a run stops at an episode of `longest_episode`
    steps. `heed` is called between short stretches of work, and may raise to end it.
    """

    def __init__(
        self,
        models: Sequence[Any],
        seeds: Sequence[int],
        total_steps: int | None,
        record_episodes: bool = False,
        longest_episode: int | None = None,
        heed: Callable[[], None] = lambda: None,
    ) -> None:
        distinct = dict.fromkeys(models)
        keys = set(map(lockstep_key, distinct)) if len(distinct) > 1 else {"its own"}
        if len(keys) != 1 or None in keys or len(models) != len(seeds):
            raise ValueError("A population needs a seed for each model, and models with one lockstep_key.")
        self._total, timeline = total_steps, Timeline(0, total_steps or np.inf)
        trainers = {model: model.current_trainer() for model in distinct}
        blueprints = {model: trainer.blueprint_in(model.env)[0] for model, trainer in trainers.items()}
        rates = {model: Rates(model.learning_rate, model.epsilon, timeline) for model in distinct}
        self._blueprints, self._rates = [blueprints[m] for m in models], [rates[m] for m in models]
        self._is_scheduled = not all(each.is_constant for each in rates.values())
        names = trainers[models[0]].learned
        self.learned = {name: np.concatenate([trainers[m].learned[name] for m in models]) for name in names}

        self._streams = new_streams([int(seed) for seed in seeds], is_one_run=False)
        self._streams["alpha"], self._streams["epsilon"] = np.array([r.block(0, 1)[0] for r in self._rates]).T
        self._agent = Batch(self._blueprints[0], self._streams).agent(self._blueprints, self.learned, True)
        (self._layers,) = models[0].compilable_layers()
        self._longest_episode, self._heed = None if self._layers.time_limit else longest_episode, heed
        self._generators = [np.random.default_rng(int(seed)) for seed in seeds]
        world = self._new_world(self._generators, self._layers.time_limit)
        world.states[:] = [self._layers.dynamics.start(generator) for generator in self._generators]
        self._lockstep = Lockstep(self._agent, world)
        self._lockstep.start()
        self._logs: list[np.ndarray] | None = [np.empty(0, EPISODE)] if record_episodes else None

    def advance(self, steps: int | None = None, episodes: int | None = None) -> None:
        """Go on until each run has taken this many more steps or episodes; by default, to `total_steps`."""
        streams = self._streams
        if steps is None:
            if self._total is None and episodes is None:
                raise ValueError("Pass steps or episodes, since the population has no total_steps.")
            goals = np.full(len(streams), self._total or NEVER)
        else:
            goals = self.steps + checks.whole_number("steps", steps, 0)
        more = NEVER if episodes is None else checks.whole_number("episodes", episodes, 0)
        streams["episode_limit"] = streams["episodes"] + more
        while True:
            self._heed()
            taken, room = self.steps, NEVER
            if self._longest_episode:
                streams["fault"][streams["age"] >= self._longest_episode] = faults.ENDLESS
                room = self._longest_episode - streams["age"].max(initial=0, where=streams["fault"] == 0)
            is_done = (taken >= goals) | (streams["episodes"] >= streams["episode_limit"])
            streams["is_paused"] = is_paused = is_done | (streams["fault"] != 0)
            if is_paused.all():
                break
            schedules = self._schedules(taken, ~is_paused) if self._is_scheduled else []
            log = self._lockstep.run(schedules, int((goals - taken)[~is_paused].min(initial=room)), NEVER)[1]
            if self._logs is not None:
                self._logs.append(log.copy())
        is_finite = np.isfinite(self.learned["weights"]).all(axis=1)
        streams["fault"][~is_finite & (streams["fault"] == 0)] = faults.DIVERGED

    @property
    def weights(self) -> np.ndarray:
        for run, blueprint in enumerate(self._blueprints if self._blueprints[0].settling else ()):
            blueprint.weights(self.learned, run)
        return self.learned["weights"]

    @property
    def steps(self) -> np.ndarray:
        return steps_taken(self._streams)

    @property
    def episode_counts(self) -> np.ndarray:
        return self._streams["episodes"].copy()

    @property
    def reward_sums(self) -> np.ndarray:
        return self._streams["past_return"] + self._streams["episode_return"]

    @property
    def whole_episodes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """How many episodes each run has finished, and their steps and their reward in all."""
        return self.episode_counts, self._streams["past_steps"].copy(), self._streams["past_return"].copy()

    def copy_into(self, model: Any, run: int) -> None:
        """Give a model with the run's settings all that the run has learned."""
        self._blueprints[run].weights(self.learned, run)
        model.set_parameters({"policy": {name: array[run] for name, array in self.learned.items()}})
        model.num_timesteps = int(self.steps[run])

    @property
    def has_errors(self) -> bool:
        return bool(self._streams["fault"].any())

    @property
    def errors(self) -> list[ValueError | None]:
        """Why each run stopped, or None."""
        stops = zip(self._streams["fault"].tolist(), self.steps.tolist(), strict=True)
        return [faults.error(fault, steps) if fault else None for fault, steps in stops]

    def episodes(self, run: int) -> tuple[np.ndarray, np.ndarray]:
        """The lengths and returns of a run's finished episodes."""
        if self._logs is None:
            raise ValueError("Episodes were not kept. Pass record_episodes=True.")
        if len(self._logs) > 1:
            self._logs[:] = [np.concatenate(self._logs)]
        own = self._logs[0][self._logs[0]["stream"] == run]
        return own["length"], own["total"]

    def evaluate(self, n_episodes: int, seeds: Sequence[int], time_limit: int | None = None) -> np.ndarray:
        """`returns[run, episode]` of each greedy policy, from `seeds[run]`. NaN for a run that failed."""
        time_limit, context = time_limit or self._layers.time_limit, self._blueprints[0].context
        if not context.is_control or time_limit is None or len(seeds) != len(self._streams):
            raise ValueError("Evaluation needs action values, a time limit, and a seed for each run.")
        generators = [np.random.default_rng(int(seed)) for seed in seeds]
        returns = np.zeros((len(seeds), checks.whole_number("n_episodes", n_episodes)))
        agent, world, phi = self._agent, self._new_world(generators, time_limit), context.basis.new_phi()
        kernel, weights = (
            Kernel(play, agent.approximator, agent.n_values, agent.policy.actions, world),
            self.weights,
        )
        steps, played = max(PLAY_WORK // (context.basis.width * context.n_values + 32), 1), 0
        while played < returns.size:
            self._heed()
            played = kernel.call(phi, np.zeros(context.n_values), weights, returns, played, steps)
        returns[self._streams["fault"] != 0] = np.nan
        return returns

    def _new_world(self, generators: list[np.random.Generator], time_limit: int | None) -> Simulator:
        layers = self._layers
        return new_simulator(layers.dynamics, layers.base.observation_space.dtype, time_limit, generators)

    def _schedules(self, taken: np.ndarray, is_running: np.ndarray) -> list[tuple[Rates, int]]:
        """One row for all the runs that are at the same step of the same rates."""
        rows: dict[tuple[Rates, int], int] = {}
        for i in np.flatnonzero(is_running).tolist():
            self._streams["schedule"][i] = rows.setdefault((self._rates[i], int(taken[i])), len(rows))
        return list(rows)
