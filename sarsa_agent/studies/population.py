"""Many runs stepped in lockstep through the compiled loop. Each gives exactly what it would alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sarsa_agent import faults
from sarsa_agent.engine.batch import Batch, new_streams, steps_taken
from sarsa_agent.engine.loop import Lockstep, play
from sarsa_agent.engine.rates import Rates
from sarsa_agent.sb3.callbacks import NEVER
from sarsa_agent.storage import values
from sarsa_agent.studies.protocol import LONGEST_EPISODE, Heed, Totals
from sarsa_envs.portable import Kernel, NotPortable
from sarsa_envs.portable.origins import check_unpatched
from sarsa_envs.schedules import Timeline
from sarsa_envs.simulator import Simulator, new_simulator

PLAY_WORK = 2**25  # feature entries in one call of the loop that plays: some hundredths of a second


def lockstep_key(model: Any) -> tuple[Any, ...] | None:
    """Equal for models that can be one population. None for a model that has to learn by itself."""
    try:
        check_unpatched(model)
        layers, *others = model.current_trainer().compilable_layers(model.env)
    except NotPortable:
        return None
    blueprint = model.current_trainer().blueprint_in(model.env)[0]
    features = blueprint.context.basis.description
    is_data = values.is_whole(values.to_data(features))
    code = type(features) if is_data else id(getattr(features, "fn", features))
    task = type(layers.dynamics), layers.fingerprint
    is_alone = others or model.engine == "python"
    return None if is_alone else (blueprint.batch_key, values.digest(features), code, task)


class Population:
    """Run i has the settings and the first weights of `models[i]`, and the seed `seeds[i]`.

    The models must share a `lockstep_key`. They are not changed, so one may stand for many seeds.
    Schedules span `total_steps`.
    """

    def __init__(
        self, models: Sequence[Any], seeds: Sequence[int], total_steps: int, heed: Heed = lambda: None
    ) -> None:
        distinct = dict.fromkeys(models)
        if len(models) != len(seeds) or (len(distinct) > 1 and len(set(map(lockstep_key, distinct))) > 1):
            raise ValueError("A population needs a seed for each model, and models with one lockstep_key.")
        self._heed, timeline = heed, Timeline(0, total_steps)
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
        (self._layers,) = trainers[models[0]].compilable_layers(models[0].env)
        self._generators = [np.random.default_rng(int(seed)) for seed in seeds]
        world = self._new_world(self._generators, self._layers.time_limit)
        world.states[:] = [self._layers.dynamics.start(generator) for generator in self._generators]
        self._lockstep = Lockstep(self._agent, world)
        self._lockstep.start()

    def advance(self, steps: int = NEVER, episodes: int = NEVER) -> None:
        """Go on until each run has taken this many more steps or episodes, or has met a fault."""
        streams, goals = self._streams, self.steps + steps
        streams["episode_limit"] = streams["episodes"] + episodes
        while True:
            self._heed()
            taken, room = self.steps, NEVER
            if steps == NEVER and not self._layers.time_limit:
                streams["fault"][streams["age"] >= LONGEST_EPISODE] = faults.ENDLESS
                room = LONGEST_EPISODE - streams["age"].max(initial=0, where=streams["fault"] == 0)
            is_done = (taken >= goals) | (streams["episodes"] >= streams["episode_limit"])
            streams["is_paused"] = is_paused = is_done | (streams["fault"] != 0)
            if is_paused.all():
                break
            schedules = self._schedules(taken, ~is_paused) if self._is_scheduled else []
            self._lockstep.run(schedules, int((goals - taken)[~is_paused].min(initial=room)), NEVER)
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
    def totals(self) -> Totals:
        own = self._streams.copy()
        reward = own["past_return"] + own["episode_return"]
        return Totals(self.steps, reward, own["episodes"], own["past_steps"], own["past_return"])

    def copy_into(self, model: Any, run: int) -> None:
        """Give a model with the run's settings all that the run has learned."""
        self._blueprints[run].weights(self.learned, run)
        model.set_parameters({"policy": {name: array[run] for name, array in self.learned.items()}})
        model.num_timesteps = int(self.steps[run])

    @property
    def errors(self) -> dict[int, ValueError]:
        """Why each run that has stopped did so."""
        codes, steps = self._streams["fault"], self.steps
        return {run: faults.error(int(codes[run]), steps[run]) for run in np.flatnonzero(codes).tolist()}

    def evaluate(self, n_episodes: int, seeds: Sequence[int], time_limit: int) -> np.ndarray:
        """`returns[run, episode]` of each greedy policy, from `seeds[run]`. NaN for a run that failed.

        The loop is not given the rule, so that all rules share its compilation.
        """
        context, returns = self._blueprints[0].context, np.zeros((len(self.weights), n_episodes))
        generators = [np.random.default_rng(int(seed)) for seed, _ in zip(seeds, returns, strict=True)]
        player = self._agent._replace(rule=None, target=None)  # type: ignore[arg-type]
        kernel = Kernel(play, player, self._new_world(generators, time_limit))
        steps, played = max(PLAY_WORK // (context.basis.width * context.n_values + 32), 1), 0
        while played < returns.size:
            self._heed()
            played = kernel.call(context.basis.new_phi(), returns, played, steps)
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
