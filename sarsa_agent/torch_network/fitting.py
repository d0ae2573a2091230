"""Gradient steps that move Q(S, A) toward its return."""

import math
from typing import Any, NamedTuple

import numpy as np
import torch

from sarsa_agent.engine.batch import FITTING
from sarsa_agent.torch_network.network import DuelingHead, MlpPolicy
from sarsa_agent.torch_network.rollout import Step, samples_of


class Fitting(NamedTuple):
    gamma: float
    trace_decay: float
    rollout_steps: int
    n_epochs: int
    batch_size: int
    max_grad_norm: float


class Fitter:
    """w ← w + α (G − Q(S, A)) ∇Q(S, A), averaged over a batch, through the policy's optimiser.

    The returns are plain numbers by now, so no gradient can flow through them.
    """

    settings: Fitting
    loss: float | None = None  # of the last fit

    def __init__(self, policy: MlpPolicy) -> None:
        self.policy, self.random = policy, np.random.default_rng()
        self.parameters = list(policy.parameters())
        if "lr" in policy.optimizer_kwargs:
            raise ValueError("Give the step size as learning_rate=, not in optimizer_kwargs.")
        policy.optimizer = policy.optimizer_class(self.parameters, lr=1.0, **policy.optimizer_kwargs)  # type: ignore[call-arg]
        self.reward_total, self.reward_count = 0.0, 0

    def reseed(self, seed: int) -> None:
        self.random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(FITTING,)))

    def fit(self, streams: list[list[Step]], alpha: float) -> float:
        """Returns the mean squared error. It stops, with the weights kept, at one that is not finite."""
        gamma, trace_decay, _, n_epochs, batch_size, max_grad_norm = self.settings
        samples = samples_of(streams, gamma, trace_decay)
        policy, optimizer, device = self.policy, self.policy.optimizer, self.policy.head_device
        for group in optimizer.param_groups:
            group["lr"] = alpha
        unit = self._reward_unit(samples.rewards)
        actions = torch.as_tensor(samples.actions[:, None], device=device)
        returns = torch.as_tensor(samples.returns[:, None], dtype=torch.float32, device=device)
        n_batches, squares = -(-len(actions) // batch_size), 0.0
        policy.set_training_mode(True)
        try:
            for _ in range(n_epochs):
                for rows in np.array_split(self.random.permutation(len(actions)), n_batches):
                    picked = torch.as_tensor(rows, device=device)
                    q = policy.q({key: part[rows] for key, part in samples.observations.items()})
                    q = q.gather(1, actions[picked])
                    errors = (q.detach() - returns[picked]) / unit
                    squares += errors.square().sum().item()
                    if not math.isfinite(squares):
                        return squares
                    for parameter in self.parameters:
                        parameter.grad = None
                    q.backward(errors / (unit * len(rows)))
                    if max_grad_norm < math.inf:
                        torch.nn.utils.clip_grad_norm_(self.parameters, max_grad_norm, foreach=True)
                    optimizer.step()
        finally:
            policy.set_training_mode(False)
        self.loss = squares * unit**2 / (n_epochs * len(actions))
        return self.loss

    def _reward_unit(self, rewards: np.ndarray) -> float:
        """The mean size of the rewards so far, for a head that works in such units. Else 1."""
        self.reward_total += float(np.abs(rewards).sum())
        self.reward_count += len(rewards)
        if not (isinstance(self.policy.head, DuelingHead) and self.reward_total):
            return 1.0
        self.policy.head.set_unit(unit := self.reward_total / self.reward_count)
        return unit

    def state(self) -> dict[str, Any]:
        moments = self.policy.optimizer.state_dict()["state"]
        return {
            "random": self.random.bit_generator.state,
            "rewards": [self.reward_total, self.reward_count],
            "optimizer": {str(i): _converted(entry, torch.Tensor, _as_array) for i, entry in moments.items()},
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.random.bit_generator.state = state["random"]
        self.reward_total, self.reward_count = state["rewards"]
        moments = {int(i): _converted(own, np.ndarray, torch.tensor) for i, own in state["optimizer"].items()}
        self.policy.optimizer.load_state_dict(self.policy.optimizer.state_dict() | {"state": moments})


def _as_array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.cpu().numpy().copy()


def _converted(entry: dict[str, Any], kind: type, convert: Any) -> dict[str, Any]:
    return {name: convert(value) if isinstance(value, kind) else value for name, value in entry.items()}
