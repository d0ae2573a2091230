"""Drawing actions from values that were computed outside the compiled loop."""

from typing import Any

import numpy as np

from sarsa_agent.rules.choice import Actions, EpsilonGreedy, Softmax, choose_each
from sarsa_envs import checks
from sarsa_envs.portable import Fixed, Kernel

EXPLORATION = {"epsilon": 0.1, "exploration": "epsilon_greedy", "temperature": 1.0, "action_masks": None}


def check_exploration(model: Any, just_set: set[str]) -> None:
    checks.one_of("exploration", model.exploration, ["epsilon_greedy", "softmax"])
    checks.flag("action_masks", model.action_masks)
    if checks.positive("temperature", model.temperature) != 1 and model.exploration != "softmax":
        raise ValueError('temperature has an effect only with exploration="softmax". Pass that too.')
    is_idle = model.exploration == "softmax" or getattr(model, "behaviour_policy", None) is not None
    if is_idle and "epsilon" in just_set:
        just_set.remove("epsilon")  # once refused, it stands in nobody's way
        raise ValueError(
            "epsilon has no effect beside softmax exploration or a behaviour_policy. Leave it out."
        )


def explorer(exploration: str, actions: Actions) -> Any:
    return Softmax(actions, np.zeros(actions.n)) if exploration == "softmax" else EpsilonGreedy(actions)


def checked_masks(given: Any, n_rows: int, n_actions: int) -> np.ndarray:
    """A row of flags for each observation, from one mask or from one for each."""
    masks = np.atleast_2d(given) != 0
    if masks.shape not in ((1, n_actions), (n_rows, n_actions)) or not masks.any(axis=1).all():
        raise ValueError(
            f"An action mask needs {n_actions} flags for each observation, with one or more set."
        )
    return np.broadcast_to(masks, (n_rows, n_actions)).astype(np.uint8, "C")


def greedy(q: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
    return (q if masks is None else np.where(masks, q, -np.inf)).argmax(axis=1)


def on_offer(q: np.ndarray, masks: np.ndarray | None) -> Actions:
    return Actions(q.shape[1], Fixed(True), np.ones(q.shape, np.uint8) if masks is None else masks)


class Chooser:
    def __init__(self) -> None:
        self._kernels: dict[type, Kernel] = {}

    def draw(self, policy: Any, lanes: np.ndarray, q: np.ndarray) -> np.ndarray:
        """An action for each row of `q`. The rows take turns at the lanes' generators."""
        if type(policy) not in self._kernels:
            self._kernels[type(policy)] = Kernel(choose_each)
        chosen = np.empty(len(q), np.int64)
        self._kernels[type(policy)].call(policy, lanes, q, chosen)
        return chosen
