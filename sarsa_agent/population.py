"""Many runs stepped in lockstep through the compiled loop. Each gives exactly what it would alone."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sarsa_agent import stored
from sarsa_agent.engines import faults, lanes
from sarsa_agent.engines.lockstep import Lockstep
from sarsa_agent.engines.loop import EPISODE, play
from sarsa_agent.linear.algorithm import LinearAlgorithm
from sarsa_agent.logs import NEVER
from sarsa_agent.rules.state import DIVERGED, ENDLESS
from sarsa_agent.schedules import Rates
from sarsa_envs import checks
from sarsa_envs.portable import Kernel, NotPortable
from sarsa_envs.schedules import Timeline
from sarsa_envs.simulator import Simulator, new_simulator

PLAY_WORK = 2**25  # feature entries in one call of the loop that plays: some hundredths of a second


def lockstep_key(model: Any) -> tuple[Any, ...] | None:
    """Equal for models that can be one population. None for a model that has to learn by itself."""
    is_linear = LinearAlgorithm in type(model).__mro__  # a network, too, is an instance of SARSA
    if not is_linear or model.env is None or model.n_envs != 1:
        return None
    model._refresh()
    try:
        (layers,) = model._training.compilable_layers()
    except NotPortable:
        return None
    features = model._training.sparse_basis()[0].description
    own_code = None if stored.is_whole(stored.to_data(features)) else id(getattr(features, "fn", features))
    return (
        model._checked_structure,
        stored.digest(features),
        own_code,
        type(layers.dynamics),
        layers.fingerprint,
    )


class Population:
    """Run i has the settings of `models[i]` and the seed `seeds[i]`, and starts afresh.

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
        distinct = {id(model): model for model in models}
        keys = {lockstep_key(model) for model in distinct.values()} if len(distinct) > 1 else {"its own"}
        if len(keys) != 1 or None in keys or len(models) != len(seeds):
            raise ValueError("A population needs a seed for each model, and models with one lockstep_key.")
        self._models, self._total = list(models), total_steps
        self._lanes = lanes.new_lanes([int(seed) for seed in seeds], is_one_run=False)
        timeline = Timeline(0, total_steps or np.inf)
        rates = {key: Rates(model.learning_rate, model.epsilon, timeline) for key, model in distinct.items()}
        self._rates = [rates[id(model)] for model in models]
        self._is_scheduled = not all(each.is_constant for each in rates.values())

        widest = max(distinct.values(), key=lambda model: model.n_steps)
        self._parameters = widest._new_parameters(len(models))
        for key, model in distinct.items():
            own = np.flatnonzero([each is model for each in models])
            alpha, epsilon = rates[key].block(0, 1)[0]
            for name, value in (model._checked_lane_settings | {"alpha": alpha, "epsilon": epsilon}).items():
                self._lanes[name][own] = value
            self._parameters["weights"][own] = model._first_weights()
        (self._layers,) = widest._training.compilable_layers()
        self._longest_episode, self._heed = None if self._layers.time_limit else longest_episode, heed
        self._basis = widest._training.sparse_basis()[0]
        self._agent = widest.new_agent(self._basis, self._lanes, self._parameters, is_compiled=True)

        self._generators = [np.random.default_rng(int(seed)) for seed in seeds]
        world = self._new_world(self._generators, self._layers.time_limit)
        world.states[:] = [self._layers.dynamics.start(generator) for generator in self._generators]
        self._lockstep = Lockstep(self._agent, world)
        self._lockstep.start()
        self._logs: list[np.ndarray] | None = [np.empty(0, EPISODE)] if record_episodes else None

    def advance(self, steps: int | None = None, episodes: int | None = None) -> None:
        """Go on until each run has taken this many more steps or episodes; by default, to `total_steps`."""
        all_lanes = self._lanes
        if steps is None:
            if self._total is None and episodes is None:
                raise ValueError("Pass steps or episodes, since the population has no total_steps.")
            goals = np.full(len(all_lanes), self._total or NEVER)
        else:
            goals = self.steps + checks.whole_number("steps", steps, 0)
        more = NEVER if episodes is None else checks.whole_number("episodes", episodes, 0)
        all_lanes["episode_limit"] = all_lanes["episodes"] + more
        while True:
            self._heed()
            taken, room = self.steps, NEVER
            if self._longest_episode:
                all_lanes["fault"][all_lanes["age"] >= self._longest_episode] = ENDLESS
                room = self._longest_episode - all_lanes["age"].max(initial=0, where=all_lanes["fault"] == 0)
            is_done = (taken >= goals) | (all_lanes["episodes"] >= all_lanes["episode_limit"])
            all_lanes["is_paused"] = is_paused = is_done | (all_lanes["fault"] != 0)
            if is_paused.all():
                break
            schedules = self._schedules(taken, ~is_paused) if self._is_scheduled else []
            log = self._lockstep.run(schedules, int((goals - taken)[~is_paused].min(initial=room)), NEVER)[1]
            if self._logs is not None:
                self._logs.append(log.copy())
        is_finite = np.isfinite(self._parameters["weights"]).all(axis=1)
        all_lanes["fault"][~is_finite & (all_lanes["fault"] == 0)] = DIVERGED

    @property
    def weights(self) -> np.ndarray:
        for run, model in enumerate(self._models):
            model._weights_of(self._parameters, run)
        return self._parameters["weights"]

    @property
    def steps(self) -> np.ndarray:
        return lanes.steps_taken(self._lanes)

    @property
    def episode_counts(self) -> np.ndarray:
        return self._lanes["episodes"].copy()

    @property
    def reward_sums(self) -> np.ndarray:
        return self._lanes["past_return"] + self._lanes["episode_return"]

    @property
    def whole_episodes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """How many episodes each run has finished, and their steps and their reward in all."""
        return self.episode_counts, self._lanes["past_steps"].copy(), self._lanes["past_return"].copy()

    def copy_into(self, model: Any, run: int) -> None:
        """Give a model with the run's settings all that the run has learned."""
        self._models[run]._weights_of(self._parameters, run)
        model.set_parameters({"policy": {name: array[run] for name, array in self._parameters.items()}})
        model.num_timesteps = int(self.steps[run])

    @property
    def has_errors(self) -> bool:
        return bool(self._lanes["fault"].any())

    @property
    def average_rewards(self) -> np.ndarray:
        """A differential learner's estimates."""
        return self._parameters["average_reward"].copy()

    @property
    def errors(self) -> list[ValueError | None]:
        """Why each run stopped, or None."""
        stops = zip(self._lanes["fault"].tolist(), self.steps.tolist(), strict=True)
        return [faults.error(fault, steps) if fault else None for fault, steps in stops]

    def episodes(self, run: int) -> tuple[np.ndarray, np.ndarray]:
        """The lengths and returns of a run's finished episodes."""
        if self._logs is None:
            raise ValueError("Episodes were not kept. Pass record_episodes=True.")
        if len(self._logs) > 1:
            self._logs[:] = [np.concatenate(self._logs)]
        own = self._logs[0][self._logs[0]["lane"] == run]
        return own["length"], own["total"]

    def evaluate(self, n_episodes: int, seeds: Sequence[int], time_limit: int | None = None) -> np.ndarray:
        """`returns[run, episode]` of each greedy policy, from `seeds[run]`. NaN for a run that failed."""
        time_limit = time_limit or self._layers.time_limit
        if not self._models[0].is_control or time_limit is None or len(seeds) != len(self._lanes):
            raise ValueError("Evaluation needs action values, a time limit, and a seed for each run.")
        generators = [np.random.default_rng(int(seed)) for seed in seeds]
        returns = np.zeros((len(seeds), checks.whole_number("n_episodes", n_episodes)))
        agent, world, phi = self._agent, self._new_world(generators, time_limit), self._basis.new_phi()
        kernel, weights = Kernel(play, agent.features, agent.policy.actions, world), self.weights
        steps, played = max(PLAY_WORK // (agent.features.width * agent.features.heads + 32), 1), 0
        while played < returns.size:
            self._heed()
            played = kernel.call(phi, agent.q, weights, returns, played, steps)
        returns[self._lanes["fault"] != 0] = np.nan
        return returns

    def _new_world(self, generators: list[np.random.Generator], time_limit: int | None) -> Simulator:
        layers = self._layers
        return new_simulator(layers.dynamics, layers.base.observation_space.dtype, time_limit, generators)

    def _schedules(self, taken: np.ndarray, is_running: np.ndarray) -> list[tuple[Rates, int]]:
        """One row for all the runs that are at the same step of the same rates."""
        rows: dict[tuple[Rates, int], int] = {}
        for i in np.flatnonzero(is_running).tolist():
            self._lanes["schedule"][i] = rows.setdefault((self._rates[i], int(taken[i])), len(rows))
        return list(rows)
