"""What an algorithm asks of the thing that learns for it: compiled parts, or a torch network.

The algorithm hands down all that they need, so none of these holds the algorithm.
"""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from sarsa_agent.engine.rates import Rates
from sarsa_agent.sb3.layers import Layers


class Memory(Protocol):
    """What streams remember of the episodes under way."""

    streams: np.ndarray

    def to_data(self) -> dict[str, Any]: ...

    def fits(self, saved: dict[str, Any]) -> bool: ...

    def restore(self, saved: dict[str, Any]) -> None: ...


class Engine(Protocol):
    name: str
    locals: dict[str, Any]  # of the last step, for callbacks

    def start(self, observations: Any) -> None:
        """Choose first actions, after the VecEnv's reset."""

    def advance(self, first: int, steps: int, episodes: int, deadline: float) -> tuple[int, int]:
        """At least one step, from step `first` of the rates, and then more until a limit is met.

        Returns the steps taken and the episodes ended.
        """

    def observations(self) -> Any: ...


class Stage(NamedTuple):
    """Where an engine runs."""

    env: VecEnv
    layers: list[Layers] | None  # of each env, if compiled code is to stand in for them
    rates: Rates
    recent_episodes: deque[Any]
    note_infos: Callable[[list[dict[str, Any]], np.ndarray], None]


class Trainer(Protocol):
    @property
    def policy(self) -> Any: ...

    def episode_key(self, env: VecEnv | None) -> Any:
        """Episodes under way can go on while this stays the same."""

    def new_memory(self, streams: np.ndarray, env: VecEnv | None) -> Memory: ...

    def compilable_layers(self, env: VecEnv) -> list[Layers]:
        """The envs as the compiled engine takes them, or `NotPortable` with the reason."""

    def engine(self, memory: Any, stage: Stage) -> Engine: ...

    def stepper(self, memory: Any, rates: Rates) -> Any:
        """Something like `engine.stepper.Stepper`, to learn from transitions that the caller brings."""

    def values(self, observation: Any) -> np.ndarray: ...

    def predict(
        self, observation: Any, *, deterministic: bool, action_masks: Any
    ) -> tuple[np.ndarray, Any]: ...

    def is_finite(self) -> bool: ...

    def parameters(self) -> dict[str, np.ndarray]:
        """What has been learned, as arrays that may share its memory."""

    def write_parameters(self, arrays: dict[str, Any]) -> None: ...
