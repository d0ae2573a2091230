"""What an algorithm asks of the thing that learns for it: compiled parts, or a torch network.

The algorithm hands down all that they need, so none of these holds the algorithm.
"""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvObs

from sarsa_agent.engine.rates import Rates
from sarsa_agent.sb3.layers import Layers
from sarsa_envs import checks
from sarsa_envs.portable import NotPortable

ENGINES = "auto", "python", "compiled"


class Memory(Protocol):
    """What streams remember of the episodes under way."""

    def to_data(self) -> dict[str, Any]: ...

    def restore(self, saved: dict[str, Any]) -> bool:
        """False if other parts saved it, since a model may be loaded with those changed."""


class Engine(Protocol):
    name: str
    locals: dict[str, Any]  # of the last step, for callbacks

    def start(self, observations: VecEnvObs) -> None:
        """Choose first actions, after the VecEnv's reset."""

    def advance(self, first: int, steps: int, episodes: int, deadline: float) -> tuple[int, int]:
        """At least one step, from step `first` of the rates, and then more until a limit is met.

        Returns the steps taken and the episodes ended.
        """

    def observations(self) -> VecEnvObs: ...


class Stage(NamedTuple):
    """Where an engine runs."""

    env: VecEnv
    layers: list[Layers] | None  # of each env, if compiled code is to stand in for them
    rates: Rates
    recent_episodes: deque[Any]
    note_infos: Callable[[list[dict[str, Any]], np.ndarray], None]


class Trainer[Own: Memory](Protocol):
    policy: Any

    def episode_key(self, env: VecEnv | None) -> Any:
        """Episodes under way can go on while this stays the same."""

    def new_memory(self, streams: np.ndarray, env: VecEnv | None) -> Own: ...

    def compilable_layers(self, env: VecEnv) -> list[Layers]:
        """The envs as the compiled engine takes them, or `NotPortable` with the reason."""

    def engine(self, memory: Own, stage: Stage) -> Engine: ...

    def stepper(self, memory: Own, rates: Rates) -> Any:
        """Something like `engine.stepper.Stepper`, to learn from transitions that the caller brings."""

    def values(self, observation: VecEnvObs) -> np.ndarray: ...

    def act(self, observation: VecEnvObs, deterministic: bool, masks: np.ndarray | None) -> np.ndarray: ...

    def is_finite(self) -> bool: ...

    def parameters(self) -> dict[str, np.ndarray]:
        """What has been learned, as arrays that may share its memory."""

    def write_parameters(self, arrays: dict[str, np.ndarray]) -> None: ...


def compiled_or_none[T](asked: str, obstacle: str | None, prepare: Callable[[], T], verbose: int) -> T | None:
    """What `prepare` gives for the compiled engine, unless the python engine must serve or was asked for."""
    try:
        if checks.one_of("engine", asked, ENGINES) == "python" or obstacle:
            raise NotPortable(obstacle or 'engine="python" was asked for')
        prepared, choice = prepare(), "compiled engine, since it knows every layer of the env"
    except NotPortable as error:
        if asked == "compiled":
            raise ValueError(f'The compiled engine cannot serve: {error}. Use engine="auto".') from None
        prepared, choice = None, f"python engine, since {error}"
    if verbose:
        print(f"Using the {choice}.")
    return prepared
