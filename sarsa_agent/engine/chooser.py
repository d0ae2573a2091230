"""Choosing actions by values that were worked out beforehand, as `predict` and a torch network do."""

from typing import Any

import numpy as np

from sarsa_agent.engine.batch import PREDICTING, new_streams
from sarsa_agent.parts import Actions, Policy
from sarsa_agent.parts.policies import EpsilonGreedy, FixedPolicy, Softmax
from sarsa_envs.portable import Fixed, Kernel


def mask_of(mask: Any, n_actions: int) -> np.ndarray:
    """The mask that an env gave."""
    if mask is None:
        raise ValueError('action_masks=True needs info["action_mask"] from each reset and step of the env.')
    mask = np.asarray(mask, bool)
    if mask.shape != (n_actions,) or not np.count_nonzero(mask):
        raise ValueError(f"An action mask needs {n_actions} flags, with one or more set; got {mask!r}.")
    return mask


def _choose_each(policy: Policy, streams: np.ndarray, q: np.ndarray, chosen: np.ndarray) -> None:
    for i in range(len(q)):
        stream = streams[i % len(streams)]
        stream.row = i
        chosen[i] = policy.choose(stream, q[i])


class Chooser:
    """It has a generator of its own for `predict`, so that evaluation never changes training."""

    def __init__(self, first_action: int, seed: int | None) -> None:
        self.streams, self._first_action = new_streams([seed], PREDICTING), first_action
        self.epsilon = 0.0
        self.policy: Any = EpsilonGreedy()
        self.is_masked = False
        self.state_masks: tuple[np.ndarray, int] | None = None  # each state's mask, and the first state
        self._kernels: dict[type, Kernel] = {}

    def _masks_at(self, states: Any, given: Any, q: np.ndarray) -> np.ndarray:
        """The masks for `predict`: those given, else the states' own. A masked model never goes without."""
        if given is not None:
            masks = np.atleast_2d(given) != 0
            if masks.shape not in ((1, q.shape[1]), q.shape) or not masks.any(axis=1).all():
                raise ValueError(f"Each observation's action mask needs {q.shape[1]} flags, with some set.")
            return np.broadcast_to(masks, q.shape).astype(np.uint8, "C")
        if self.state_masks is None:
            raise ValueError(
                "This model learned with action masks, so predict needs action_masks=. SB3's evaluate_policy "
                "and EvalCallback pass none: use sb3-contrib's maskable ones, compare, or your own loop."
            )
        return self.state_masks[0][np.ravel(states).astype(int) - self.state_masks[1]]

    def predict(self, states: Any, q: np.ndarray, deterministic: bool, action_masks: Any) -> np.ndarray:
        """One of the env's actions for each row of `q`, which for a given policy holds its probabilities."""
        is_masked = self.is_masked or action_masks is not None
        masks = self._masks_at(states, action_masks, q) if is_masked else None
        if deterministic:
            chosen = (q if masks is None else np.where(masks, q, -np.inf)).argmax(axis=1)
        else:
            chosen = self.draw(self.streams, q, masks, self.epsilon)
        return chosen + self._first_action if self._first_action else chosen

    def draw(self, streams: np.ndarray, q: np.ndarray, masks: Any, epsilon: float) -> np.ndarray:
        """An action, counted from 0, for each row of `q`. The rows take turns at the streams' generators."""
        actions = Actions(q.shape[1], Fixed(True), np.ones(q.shape, np.uint8) if masks is None else masks)
        kind = type(self.policy)
        if kind is FixedPolicy:
            odds = q * actions.masks
            policy: Policy = FixedPolicy(actions, odds / odds.sum(1, keepdims=True), odds)
        elif kind is Softmax:
            policy = Softmax(self.policy.temperature, actions, np.zeros(actions.n))
        else:
            policy = EpsilonGreedy(actions)
        if kind not in self._kernels:
            self._kernels[kind] = Kernel(_choose_each)
        streams["epsilon"], chosen = epsilon, np.empty(len(q), np.int64)
        self._kernels[kind].call(policy, streams, q, chosen)
        return chosen
