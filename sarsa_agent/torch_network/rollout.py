"""The steps since the last update, and their λ-returns."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sarsa_agent.torch_network.inputs import Batch


class Step(NamedTuple):
    """One step of every env."""

    observations: Batch
    actions: np.ndarray
    rewards: np.ndarray
    next_values: np.ndarray  # Q(S′, A′) when A′ was chosen; 0 after termination
    ends: np.ndarray  # whether the env's next step belongs to another episode


class Rollout:
    """Where each stream's next action will be taken, and the steps that wait for the next update."""

    def __init__(self, streams: np.ndarray) -> None:
        self.streams, self.seen, self.steps = streams, dict[int, Batch](), dict[int, list[Step]]()

    def to_data(self) -> dict[str, Any]:
        return {"seen": self.seen[0], "steps": [list(step) for step in self.steps.get(0, ())]}

    def restore(self, saved: dict[str, Any]) -> bool:
        self.seen[0], self.steps[0] = saved["seen"], [Step(*step) for step in saved["steps"]]
        return True


class Samples(NamedTuple):
    observations: Batch
    actions: np.ndarray
    rewards: np.ndarray
    returns: np.ndarray


def samples_of(streams: list[list[Step]], gamma: float, trace_decay: float) -> Samples:
    each = [_with_returns(steps, gamma, trace_decay) for steps in streams]
    observations, *columns = zip(*each, strict=True)
    return Samples(_joined(observations), *map(np.concatenate, columns))


def _joined(batches: Sequence[Batch]) -> Batch:
    return {key: np.concatenate([batch[key] for batch in batches]) for key in batches[0]}


def _with_returns(steps: list[Step], gamma: float, trace_decay: float) -> Samples:
    """Each step with its truncated λ-return (Sutton and Barto, section 12.3):

    G = R + γ ((1 − λ) Q(S′, A′) + λ G′), or R + γ Q(S′, A′) where an episode or the rollout ends.
    """
    observations, *columns = zip(*steps, strict=True)
    actions, rewards, next_values, ends = map(np.array, columns)
    carried = np.where(ends, 0.0, trace_decay)
    carried[-1] = 0.0
    returns = rewards + gamma * (1 - carried) * next_values
    for t in reversed(range(len(steps) - 1)):
        returns[t] += gamma * carried[t] * returns[t + 1]
    return Samples(_joined(observations), actions.ravel(), rewards.ravel(), returns.ravel())
