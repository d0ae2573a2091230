"""`model.policy`: values and actions for observations, outside of learning."""

from typing import Any

import numpy as np
from gymnasium import spaces

from sarsa_agent.engine import state
from sarsa_agent.engine.blueprint import Blueprint
from sarsa_agent.engine.chooser import Chooser
from sarsa_agent.engine.loop import write_values
from sarsa_agent.parts.declaring import RUN
from sarsa_agent.sb3 import vec_envs
from sarsa_envs.coordinates import Coordinates
from sarsa_envs.features import Basis
from sarsa_envs.portable import Kernel

_OWN = "approximator."


class LinearPolicy:
    def __init__(self, basis: Basis, action_space: spaces.Space[Any], chooser: Chooser) -> None:
        self.observation_space, self.action_space = basis.coordinates.space, action_space
        self.reader, self._basis, self._chooser = Reader(basis), basis, chooser

    def follow(self, blueprint: Blueprint, learned: state.Arrays) -> None:
        """Give the values of these parts from now on."""
        self._blueprint, self._learned, self._n_values = blueprint, learned, blueprint.context.n_values
        self._values: Kernel | None = None

    def set_training_mode(self, mode: bool) -> None:
        """SB3's tools call this; a linear map has no modes."""

    def values(self, observation: Any) -> np.ndarray:
        rows, batched = self.reader.rows(observation)
        values = self._values_of(rows)
        return values if batched else values[0]

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[np.ndarray, Any]:
        return self.act(observation, deterministic, action_masks), state

    def act(self, observation: Any, deterministic: bool, masks: Any) -> np.ndarray:
        (rows, batched), given = self.reader.rows(observation), self._blueprint.given
        q = self._values_of(rows)
        if given is not None and not (self._blueprint.context.is_control and deterministic):
            q = given.target_at(rows, self._basis.coordinates)
        chosen = self._chooser.predict(rows, q, deterministic, masks)
        return chosen if batched else chosen.reshape(())

    def _values_of(self, rows: np.ndarray) -> np.ndarray:
        blueprint = self._blueprint
        if self._values is None:
            encoding = self._basis.encoding(blueprint.context.is_control)
            slots = blueprint.slots.items()
            own = {name: slot.new(1) for name, slot in slots if name.startswith(_OWN) and slot.owner != RUN}
            parts = [blueprint.agent.approximator]
            approximator = state.stacked(parts, own | self._learned, {"encoding": encoding}, _OWN)
            self._values = Kernel(write_values, approximator, encoding.heads)
        weights, values = blueprint.weights(self._learned, 0), np.empty((len(rows), self._n_values))
        if (bad := self._values.call(self._basis.new_phi(), self.reader.inputs(rows), weights, values)) >= 0:
            space = self.observation_space
            raise ValueError(f"The observation {rows[bad]} is not finite, or lies outside {space}.")
        return values


class Reader:
    """Observations as rows of coordinates. Nested ones may come as they are, or as a VecEnv holds them."""

    def __init__(self, basis: Basis) -> None:
        self.basis, space = basis, basis.coordinates.space
        flat = vec_envs.flat_space(space) if vec_envs.is_nested(space) else None
        self._flat = Coordinates(flat) if flat else None
        self._flat_keys = flat and flat.keys()

    def rows(self, observation: Any) -> tuple[np.ndarray, bool]:
        if self._flat and isinstance(observation, dict) and observation.keys() == self._flat_keys:
            return self._flat.read(observation)
        return self.basis.coordinates.read(observation)

    def inputs(self, rows: np.ndarray) -> np.ndarray:
        return self.basis.prepare(rows) if self.basis.prepare else rows

    def for_stepper(self) -> tuple[np.ndarray, Any]:
        """A stepper's `inputs` and `read`. Plain observations need only a copy, which rounds them too."""
        space: Any = self.basis.coordinates.space
        if self.basis.coordinates.is_plain and not self.basis.prepare:
            return np.zeros(space.shape, np.float32 if space.dtype == np.float32 else float), None
        is_numbers = isinstance(space, spaces.Tuple) and all(isinstance(s, spaces.Discrete) for s in space)
        if is_numbers and not self.basis.prepare:
            return np.zeros(len(space)), None
        return np.zeros((1, self.basis.n_inputs)), lambda seen: self.inputs(self.rows(seen)[0])
