"""What the linear learners share. A learner adds its settings, its target and its rule."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

from sarsa_agent import stored, vec_envs
from sarsa_agent.base import SuiteAlgorithm
from sarsa_agent.engines import lanes
from sarsa_agent.engines.stepper import Stepper
from sarsa_agent.linear import seeing
from sarsa_agent.linear.given import GivenPolicies, edit_mark, identity
from sarsa_agent.linear.policy import LinearPolicy
from sarsa_agent.linear.training import Training
from sarsa_agent.logs import LogTimer
from sarsa_agent.observations import observation_check
from sarsa_agent.rules.agent import Agent
from sarsa_agent.rules.choice import Actions, FixedPolicy
from sarsa_agent.rules.state import SAME
from sarsa_agent.schedules import Rates
from sarsa_envs import checks
from sarsa_envs.env import Published
from sarsa_envs.features import Basis, bind
from sarsa_envs.portable import Fixed, unrolled
from sarsa_envs.schedules import Timeline

Parameters = dict[str, np.ndarray]  # each with a row for each run


class LinearAlgorithm(SuiteAlgorithm):
    policy_aliases: ClassVar[dict[str, Any]] = {"LinearPolicy": LinearPolicy}
    defaults: ClassVar[dict[str, Any]] = {
        "features": None,
        "learning_rate": None,
        "gamma": None,
        "initial_weights": None,
        "engine": "auto",
    }
    _fixed: ClassVar[tuple[str, ...]] = ("features", "initial_weights")
    is_differential: ClassVar[bool] = False
    policy: LinearPolicy  # type: ignore[assignment]
    features: Any
    initial_weights: Any
    engine: str
    # What a learner that lacks one of these settings behaves as.
    gamma: Any = 1.0
    n_steps = 1
    trace_decay = 0.0
    temperature = 1.0
    scale_steps = False

    _given: GivenPolicies | None = None
    _policy_marks: Any = None
    _wrapper: str | None = None  # a digest of the feature wrapper that the env came with
    _states: Any = None  # the space below that wrapper

    # What each learner says of itself

    @abstractmethod
    def _target(self) -> Any:
        """One of `rules.targets`."""

    @abstractmethod
    def _rule(self, basis: Basis, n_lanes: int, parameters: Parameters) -> Any: ...

    @abstractmethod
    def _given_policies(self) -> GivenPolicies | None: ...

    def _explorer(self, actions: Actions) -> Any:
        """How a learner without given policies chooses."""
        raise NotImplementedError

    def _new_parameters(self, n_runs: int) -> Parameters:
        return {"weights": np.tile(self._first_weights(), (n_runs, 1))}

    def _lane_settings(self) -> dict[str, float]:
        """The settings that are numbers in a lane, checked."""
        return {
            "gamma": checks.number("gamma", self.gamma, 0, 1),
            "trace_decay": checks.number("trace_decay", self.trace_decay, 0, 1),
            "n_steps": checks.whole_number("n_steps", self.n_steps, high=2**20),
            "temperature": checks.positive("temperature", self.temperature),
            "beta": SAME,
            "target_epsilon": SAME,
        }

    def _structure(self) -> tuple[Any, ...]:
        """Whatever of the settings shapes the agent. It refuses those that make no sense together."""
        given = self._given
        policies = given and (identity(given.behaviour), identity(given.target))
        return (
            type(self),
            policies,
            self.action_masks,
            self.scale_steps,
            self.n_steps > 1,
            self.trace_decay > 0,
        )

    # Setting up

    def _fill_defaults(self, env: VecEnv) -> None:
        sight, published = seeing.look_at(env, self.features, self.is_control), vec_envs.published(env)
        self.basis, self.features = sight.basis, sight.basis.description
        self._states = sight.source.coordinates.space
        self._wrapper = None if sight.source is sight.basis else seeing.wrapper_digest(sight.source)
        if self.gamma is None:
            self.gamma = published.gamma
        if self.learning_rate is None:
            self.learning_rate = self._default_step_share(env) / (sight.source.squared_norm or 1.0)
        if self.initial_weights is None:
            first: Any = published.initial_weights if sight.has_published_features else None
            is_repeated = np.ndim(first) and self.is_control and not sight.source.per_action
            first = np.repeat(first, sight.source.n_actions) if is_repeated else first
            self.initial_weights = 0.0 if first is None else first
        self._fill_policies(published if sight.is_task_space else Published())

    def _default_step_share(self, env: VecEnv) -> float:
        """How much of its TD error one step at the default learning rate removes."""
        return 0.1

    def _fill_policies(self, published: Published) -> None:
        pass

    def _setup_model(self) -> None:
        if "basis" not in vars(self):
            self.basis = bind(self.features, self.observation_space, int(self.action_space.n))  # type: ignore[attr-defined]
            self.features = self.basis.description
        self._fixed_settings = self.features, self.initial_weights
        self._parameters = self._new_parameters(1)
        self._training = Training(self)
        self.policy = LinearPolicy(self)
        self._refresh()

    def _first_weights(self) -> np.ndarray:
        n = self.basis.n_weights(self.is_control)
        if np.ndim(self.initial_weights) == 0:
            return np.full(n, checks.number("initial_weights", np.array(self.initial_weights).item()))
        return _checked_weights("initial_weights", self.initial_weights, n)

    def notice_edits(self) -> None:
        """A given policy may be edited in place, or be a model that goes on learning."""
        marks = [edit_mark(self.__dict__.get(name)) for name in ("behaviour_policy", "target_policy")]
        if marks != self._policy_marks:
            self.__dict__.update(_policy_marks=marks, _settings_changed=True)

    def _refresh(self) -> None:
        """Check the settings, if any has changed since the last time."""
        if self._given is not None or self.__dict__["_settings_changed"]:
            self.notice_edits()
        if not self.__dict__["_settings_changed"]:
            return
        if (
            self.features is not self._fixed_settings[0]
            or self.initial_weights is not self._fixed_settings[1]
        ):
            self.features, self.initial_weights = self._fixed_settings
            raise ValueError(
                "features and initial_weights cannot change once a model is made, so both were put back. "
                "Make a new model, or set model.weights."
            )
        checks.one_of("engine", self.engine, ["auto", "python", "compiled"])
        Rates(self.learning_rate, self.epsilon, Timeline(0, 1))
        self._check_masks()
        self._given = self._given_policies()
        if self._given and self._allowed is not None:
            self._given.check_allowed(self._allowed)
        self._checked_lane_settings, self._checked_structure = self._lane_settings(), self._structure()
        self._just_set.clear()
        self.__dict__["_settings_changed"] = False

    def set_random_seed(self, seed: int | None = None) -> None:
        """Seed the model's own generators and its env. Global generators are neither read nor seeded."""
        if seed is not None:
            self.seed = seed
            self._training.reseed(seed)
            self.policy.lanes = lanes.new_lanes([seed], lanes.PREDICTING)
            if self.env is not None:
                self.env.seed(seed)

    def _check_env(self, env: VecEnv) -> None:
        super()._check_env(env)
        seeing.check_not_normalised(env, self.features)
        if self._wrapper and seeing.wrapper_digest(seeing.wrapper_basis(env)) != self._wrapper:
            raise ValueError(
                "The env emits other features than the model learned on. Wrap it with the same feature map."
            )

    # Learning

    def new_agent(
        self, basis: Basis, its_lanes: np.ndarray, parameters: Parameters, is_compiled: bool
    ) -> Agent:
        """An agent over these lanes and parameters. A compiled one looks its masks up by state."""
        self._refresh()
        n, given = len(its_lanes), self._given
        masks = self._state_masks if is_compiled and self.action_masks else None
        by_state = masks is not None or bool(given and given.lists_states and not self._is_asked(basis))
        masks = np.ones((n, basis.n_actions), np.uint8) if masks is None else masks
        encoding = basis.encoding(self.is_control, self.scale_steps)
        n_actions = encoding.heads if self.is_control else unrolled(basis.n_actions)
        actions = Actions(n_actions, Fixed(bool(self.action_masks)), masks)
        rule = self._rule(basis, n, parameters)
        is_limited = self._lane_settings()["n_steps"] > getattr(rule, "mask", np.inf) + 1
        return Agent(
            encoding,
            FixedPolicy(actions, *given.tables(n)) if given else self._explorer(actions),
            self._target(),
            rule,
            Fixed(self.is_control),
            Fixed(self.is_differential),
            given.first_state if given else 0,
            Fixed(by_state),
            rule.mask + 1 if is_limited else 0,
            Fixed(is_limited),
            its_lanes,
            parameters["weights"],
            parameters.get("average_reward", np.zeros(0)),
            *basis.new_phi(2 * n),
            np.zeros(encoding.heads),
        )

    def _is_asked(self, basis: Basis) -> bool:
        """Whether Python must look up the given policies at each step."""
        given = self._given
        if given and given.lists_states and basis.coordinates.space != self._states:
            raise ValueError(
                "A policy that lists states cannot be followed from features alone. Pass features= in place "
                "of the wrapper, or make the wrapper the outermost one in a DummyVecEnv."
            )
        return bool(given and (given.has_code or (given.lists_states and basis.prepare)))

    def structure(self) -> tuple[Any, ...]:
        """Episodes in progress can go on only while this stays the same."""
        self._refresh()
        return self._checked_structure, self.n_steps

    def stepper(self, n_lanes: int) -> Stepper:
        """Learn into this model's weights from transitions that the caller brings."""
        its_lanes = lanes.new_lanes([self.seed] * n_lanes)
        return self.stepper_for(
            self.new_agent(self.basis, its_lanes, self._parameters, False), self._timeline()
        )

    def stepper_for(self, agent: Agent, timeline: Timeline, wrapped: Basis | None = None) -> Stepper:
        """As `stepper`, for an agent that goes on. With `wrapped`, observations are that basis's inputs."""
        self._refresh()
        lanes.apply_settings(agent.lanes, self._checked_lane_settings)
        rates = Rates(self.learning_rate, self.epsilon, timeline)
        inputs, read = (
            (np.zeros((1, wrapped.n_inputs)), None) if wrapped else self.policy.reader.for_stepper()
        )
        follow = self._given.follow if self._given and self._is_asked(wrapped or self.basis) else None
        check = None if wrapped or read else observation_check(self.basis.coordinates.space)
        return Stepper(agent, rates, inputs, read, follow, check)

    def _before_learning(self, is_new_run: bool) -> None:
        if self._given is not None:  # a function may read values that have changed
            self.__dict__["_settings_changed"] = True
        self._refresh()
        self._training.prepare(is_new_run)

    def _can_go_on_in(self, env: VecEnv) -> bool:
        return self._training.can_go_on_in(env)

    def _train(self, callback: BaseCallback, timeline: Timeline, steps: int, logs: LogTimer) -> None:
        self._training.run(callback, timeline, steps, logs)

    # Using and storing what was learned

    def _weights_of(self, parameters: Parameters, run: int) -> np.ndarray:
        return parameters["weights"][run]

    @property
    def weights(self) -> np.ndarray:
        """Flat float64, in the order of the wrappers' features. It is live: copy it to keep it."""
        return self._weights_of(self._parameters, 0)

    @weights.setter
    def weights(self, weights: Any) -> None:
        own = self._parameters["weights"][0]
        self._weights_of(self._parameters, 0)  # or an answer that is still due would replace them
        own[:] = _checked_weights("weights", weights, len(own))

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[np.ndarray, Any]:
        return self.policy.predict(observation, state, episode_start, deterministic, action_masks)

    def _parameter_arrays(self) -> Parameters:
        self._weights_of(self._parameters, 0)
        return {name: array[0, ...] for name, array in self._parameters.items()}

    def _stored_settings(self) -> dict[str, Any]:
        self._refresh()
        settings = super()._stored_settings()
        for name in ("behaviour", "target") if self._given else ():
            if settings.get(f"{name}_policy") is not None:  # code on a Discrete space is a table by now
                settings[f"{name}_policy"] = stored.to_data(getattr(self._given, name))
        return settings

    def _state(self) -> dict[str, Any]:
        return {
            "wrapper": self._wrapper,
            "states": stored.space_to_data(self._states),
            "masks": self._state_masks,
            "predicting": self.policy.lanes["random"],
            "training": self._training.to_data(),
        }

    def _describe(self, state: dict[str, Any]) -> None:
        self._wrapper, self._states = state["wrapper"], stored.space_from_data(state["states"])
        self._restore_masks(state["masks"])

    def _restore(self, state: dict[str, Any]) -> None:
        self.policy.lanes["random"] = state["predicting"]
        self._training.saved = state["training"]


def _checked_weights(name: str, weights: Any, n: int) -> np.ndarray:
    array = np.asarray(weights, float)
    if array.shape != (n,) or not np.isfinite(array).all():
        raise ValueError(f"{name} must be {n:,} finite numbers in a flat array; got shape {array.shape}.")
    return array
