"""The Gymnasium shell around a task's pure dynamics."""

import functools
import operator
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from sarsa_envs import checks
from sarsa_envs.coordinates import Coordinates
from sarsa_envs.portable import portable
from sarsa_envs.portable.origins import inherits, is_library_module, replaced_methods
from sarsa_envs.rendering import Rendered, View
from sarsa_envs.rendering.gauges import Gauges

if TYPE_CHECKING:
    from sarsa_envs.features import FeatureMap
    from sarsa_envs.rendering.canvas import Canvas

# Wrappers that change no observation or reward. By name: Monitor is SB3's, and RL Zoo replaces TimeLimit.
ONLOOKERS = {
    "HumanRendering",
    "Monitor",
    "CompactMonitor",
    "PatchedTimeLimit",
    "OrderEnforcing",
    "PassiveEnvChecker",
    "RecordEpisodeStatistics",
    "RecordVideo",
    "RenderCollection",
    "TimeLimit",
}


def dynamics[T](definition: T) -> T:
    """Mark a NamedTuple of parameters as a task's dynamics. Its methods are pure and portable:

    - `start(rng)` returns the first state, a tuple of numbers of one type;
    - `step(state, action, rng)` returns `(next_state, reward, terminated)`;
    - `observe(state)`, if present, returns the observation as a tuple. Else it is the state.

    `rng` is the env's `numpy.random.Generator`, the only source of chance.
    """
    if not hasattr(definition, "observe"):
        definition.observe = _observe_state  # type: ignore[attr-defined]
    definition._is_dynamics = True  # type: ignore[attr-defined]  # unlike a list of marks, it reaches workers
    return portable(definition)


def _observe_state(self: Any, state: Any) -> Any:
    return state


@dataclass(frozen=True, eq=False)
class Published:
    """What a task's source fixes beside its dynamics. Learners and `analysis` default to it."""

    gamma: float = 0.99
    features: "FeatureMap | None" = None
    initial_weights: Any = None  # a number, or an array over the published features
    target_policy: Any = None  # action probabilities, (actions,) or (states, actions)
    behaviour_policy: Any = None
    average_reward: bool = False  # whether the task is scored by its reward per step
    allowed: np.ndarray | None = None  # a flag for each state and action, if a finite task forbids some


class TaskEnv(Rendered, gym.Env[Any, Any]):
    """A task given by its `dynamics`. Subclasses set it up in `__init__` and may draw it.

    Unless they do, the picture is a ruler for each number of the observation.

    The compiled engine and the vector envs run the dynamics without this shell, so they take
    only subclasses that leave `step` and `reset` alone.
    """

    def __init__(
        self,
        dynamics: Any,
        observation_space: spaces.Box | spaces.Discrete,
        n_actions: int,
        published: Published | None = None,
        render_mode: str | None = None,
    ) -> None:
        _check_fit(dynamics, observation_space)
        self.dynamics = dynamics
        self.observation_space = observation_space
        self.n_actions = checks.whole_number("n_actions", n_actions)
        self.action_space = spaces.Discrete(self.n_actions)
        self.published = published or Published()
        self.allowed = self.published.allowed
        self.task_space = observation_space  # what `published` refers to, whatever wrappers do
        self.render_mode = checks.one_of("render_mode", render_mode, [None, *self.metadata["render_modes"]])
        self.state: Any = None
        self._is_finite = isinstance(observation_space, spaces.Discrete)
        self._dtype = observation_space.dtype

    @property
    def dynamics(self) -> Any:
        return self._dynamics

    @dynamics.setter
    def dynamics(self, dynamics: Any) -> None:
        self._dynamics, self._interpreted = dynamics, self._for_interpreter(dynamics)

    def _for_interpreter(self, dynamics: Any) -> Any:
        """The same dynamics, with their parameters in whatever form Python reads fastest."""
        return dynamics

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_interpreted": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.dynamics = self._dynamics

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict]:
        if seed is not None:
            super().reset(seed=seed)
        self.state = self.start_with(options) if options else self._interpreted.start(self.np_random)
        return self._show(), {} if self.allowed is None else self._mask_info()

    def start_with(self, options: dict[str, Any]) -> Any:
        """The first state under these options of `reset`."""
        if type(self).reset is TaskEnv.reset:  # a subclass's own reset may pass on options that it has used
            raise ValueError(
                f"{type(self).__name__} takes no options at reset; got {options!r}. Leave them out."
            )
        return self._interpreted.start(self.np_random)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict]:
        if type(action) is not int or not 0 <= action < self.n_actions:
            action = action_index(action, self.n_actions)
        if self.state is None:
            raise gym.error.ResetNeeded("Call reset() before step().")
        allowed = self.allowed
        if allowed is not None and not allowed[self.state[0], action]:
            raise ValueError(
                f'Action {action} is forbidden in state {self.state[0]}. Choose among info["action_mask"].'
            )
        self.state, reward, terminated = self._interpreted.step(self.state, action, self._np_random)
        return (
            self._show(),
            float(reward),
            bool(terminated),
            False,
            {} if allowed is None else self._mask_info(),
        )

    def action_masks(self) -> np.ndarray:
        """Which actions are allowed now, as sb3-contrib asks for it."""
        return np.ones(self.n_actions, bool) if self.allowed is None else self.allowed[self.state[0]].copy()

    def _mask_info(self) -> dict[str, Any]:
        return {"action_mask": self.action_masks().astype(np.int8)}

    def follows_dynamics(self) -> bool:
        """Whether running the dynamics alone gives what `step` and `reset` give."""
        is_plain = inherits(self, TaskEnv, "step", "reset", "_show")
        return is_plain and not replaced_methods(type(self.dynamics))

    def render(self) -> Any:
        if self.state is None:
            raise gym.error.ResetNeeded("Call reset() before render().")
        return super().render()

    @functools.cached_property
    def diagram(self) -> Any:
        """What is drawn for a task with no picture of its own."""
        coordinates = Coordinates(self.task_space)
        return Gauges(coordinates.low, coordinates.high)

    def view(self) -> View:
        return self.diagram.view

    def draw_scenery(self, canvas: "Canvas") -> None:
        self.diagram.draw_scenery(canvas)

    def draw_state(self, canvas: "Canvas") -> None:
        self.diagram.draw_state(canvas, *self.dynamics.observe(self.state))

    def describe(self) -> str:
        return "(" + ", ".join(f"{number:.4g}" for number in self.dynamics.observe(self.state)) + ")\n"

    def _show(self) -> Any:
        if self.render_mode == "human":
            self.render()
        observation = self._interpreted.observe(self.state)
        if not self._is_finite:
            return np.array(observation, self._dtype)
        if (index := int(observation[0])) != observation[0]:
            raise ValueError(
                f"The observation {observation[0]} is not a whole number, as {self.task_space} needs."
            )
        return index


def _check_fit(dynamics: Any, space: Any) -> None:
    """Compiled code checks no index, so what the dynamics return must fit the space."""
    name = type(dynamics).__name__
    if not hasattr(dynamics, "_is_dynamics"):
        raise ValueError(f"The dynamics must be an instance of a NamedTuple marked @dynamics; got a {name}.")
    is_flat_box = isinstance(space, spaces.Box) and len(space.shape) == 1
    if not (is_flat_box or isinstance(space, spaces.Discrete)):
        raise ValueError(f"A task's observation space must be Discrete or a flat Box; got {space}.")
    rng = np.random.default_rng(0)
    state = dynamics.start(rng)
    if not isinstance(state, tuple):
        raise ValueError(f"{name}.start must return a tuple of numbers, such as (0.0,); got {state!r}.")
    outcome = dynamics.step(state, 0, rng)
    if not (isinstance(outcome, tuple) and len(outcome) == 3 and isinstance(outcome[0], tuple)):
        raise ValueError(f"{name}.step must return (state tuple, reward, terminated); got {outcome!r}.")
    kinds = {isinstance(number, Integral) for number in (*state, *outcome[0])}
    if len(outcome[0]) != len(state) or len(kinds) > 1:
        raise ValueError(
            f"{name}'s states must keep their length, and be all floats or all integers (write 0.0, not 0). "
            f"start gave {state!r}, and step {outcome[0]!r}."
        )
    check_observation_size(dynamics, space)


def check_observation_size(dynamics: Any, space: Any) -> None:
    name, size = type(dynamics).__name__, space.shape[0] if space.shape else 1
    observation = dynamics.observe(dynamics.start(np.random.default_rng(0)))
    if not isinstance(observation, tuple) or len(observation) != size:
        raise ValueError(f"{space} needs a tuple of {size} numbers, but {name} shows {observation!r}.")


def wrappers_of(env: gym.Env[Any, Any]) -> Iterator[gym.Wrapper[Any, Any, Any, Any]]:
    """From the outside in."""
    while isinstance(env, gym.Wrapper):
        yield env
        env = env.env


def is_onlooker(layer: gym.Wrapper[Any, Any, Any, Any]) -> bool:
    kind = type(layer)
    return kind.__name__ in ONLOOKERS and is_library_module(kind.__module__) and inherits(layer, kind)


def action_index(action: Any, n_actions: int, place: str = "") -> int:
    """`action` as a plain int, or an error that says which actions there are."""
    try:
        index = operator.index(action)
    except TypeError:
        index = -1
    if not 0 <= index < n_actions:
        raise ValueError(f"Invalid action {action!r}{place}: pass one integer from 0 to {n_actions - 1}.")
    return index
