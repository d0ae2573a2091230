"""`model.policy`: values and actions for observations, outside of learning."""

from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces

from sarsa_agent.engines import chooser
from sarsa_agent.engines.lanes import PREDICTING, new_lanes
from sarsa_agent.linear.given import is_code
from sarsa_agent.linear.seeing import Reader
from sarsa_agent.rules.choice import FixedPolicy
from sarsa_envs.features.encoding import write_values
from sarsa_envs.portable import Kernel

if TYPE_CHECKING:
    from sarsa_agent.linear.algorithm import LinearAlgorithm


class LinearPolicy:
    """It draws from a generator of its own, so that evaluation never changes training."""

    def __init__(self, model: "LinearAlgorithm") -> None:
        self._model, self.reader = model, Reader(model.basis)
        self.observation_space, self.action_space = model.observation_space, model.action_space
        self.lanes = new_lanes([model.seed], PREDICTING)
        self._heads = model.basis.n_heads(model.is_control)
        self._first_action = int(model.action_space.start)  # type: ignore[attr-defined]
        self._values = Kernel(write_values, model.basis.encoding(model.is_control))
        self._chooser = chooser.Chooser()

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
        model = self._model
        model._refresh()
        rows, batched = self.reader.rows(observation)
        q = self._values_of(rows)
        masks = model.masks_at(rows, action_masks, len(rows))
        given = model._given
        if given is not None and not (model.is_control and deterministic):
            q = self._probabilities(rows) * (1 if masks is None else masks)
        if deterministic:
            chosen = chooser.greedy(q, masks)
        else:
            actions = chooser.on_offer(q, masks)
            policy = (
                FixedPolicy(actions, q / q.sum(1, keepdims=True), q) if given else model._explorer(actions)
            )
            self.lanes["epsilon"], self.lanes["temperature"] = model.exploration_rate, model.temperature
            chosen = self._chooser.draw(policy, self.lanes, q)
        if self._first_action:
            chosen += self._first_action
        return chosen if batched else chosen.reshape(()), state

    def _values_of(self, rows: np.ndarray) -> np.ndarray:
        values, phi = np.empty((len(rows), self._heads)), self.reader.basis.new_phi()
        bad = self._values.call(self.reader.inputs(rows), phi, self._model.weights, values)
        if bad >= 0:
            raise ValueError(
                f"The observation {rows[bad]} is not finite, or lies outside {self.observation_space}."
            )
        return values

    def _probabilities(self, rows: np.ndarray) -> np.ndarray:
        given: Any = self._model._given
        coordinates = self.reader.basis.coordinates
        if is_code(given.target):
            return np.array([given.at(coordinates.observation(row), "target") for row in rows])
        if given.target.ndim == 1:
            return np.tile(given.target, (len(rows), 1))
        if not isinstance(self.observation_space, spaces.Discrete):
            raise ValueError("Features do not tell the state that the policy needs. Use the unwrapped env.")
        return given.target[rows[:, 0].astype(int) - given.first_state]
