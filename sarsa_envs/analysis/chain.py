"""The Markov chain that a policy makes of a task: its values and its long run."""

from functools import cached_property

import numpy as np
from scipy import sparse

from sarsa_envs.analysis import graphs
from sarsa_envs.analysis.linear import Series
from sarsa_envs.analysis.model import Model, without_residue


class Chain:
    """`policy` is one action for each state, or a `(states, actions)` table of probabilities."""

    def __init__(self, model: Model, policy: np.ndarray) -> None:
        table = policy if policy.ndim == 2 else policy[:, None] == np.arange(model.n_actions)
        self.averaging = graphs.averaging(table)
        self.transitions = self.averaging @ model.transitions
        self.rewards = without_residue(self.averaging @ model.rewards, self.averaging @ abs(model.rewards))
        self.exits = self.averaging @ model.endings > 0
        self.start = model.start
        self._series: dict[float, Series] = {}

    def values(self, gamma: float) -> np.ndarray:
        """Expected returns. With gamma 1, they are ±infinity where rewards may go on for ever."""
        if gamma < 1:
            return self._discounted(gamma).sum(self.rewards)
        values = self._undiscounted.sum(np.where(self.is_endless, 0.0, self.rewards))
        paying = self.is_endless & (self.rewards != 0)
        if paying.any():
            drift = self._class_means(self.rewards)[self._classes]
            margin = 1e-12 * self._class_means(abs(self.rewards))[self._classes]
            rising = graphs.reached(self.transitions.T, paying & (drift >= -margin))
            falling = graphs.reached(self.transitions.T, paying & (drift <= margin))
            if (rising & falling).any():
                raise ValueError(
                    f"From state {(rising & falling).argmax()} the policy may never end, with gains and "
                    "losses that have no sum. Pass a gamma below 1."
                )
            values[rising], values[falling] = np.inf, -np.inf
        return values

    def sizes(self, gamma: float) -> np.ndarray:
        """The values if no rewards cancelled. A value's rounding error is a share of its size."""
        if gamma < 1:
            return self._discounted(gamma).sum(abs(self.rewards))
        return self._undiscounted.sum(np.where(self.is_endless, 0.0, abs(self.rewards)))

    def average_sizes(self) -> tuple[np.ndarray, np.ndarray]:
        """As `sizes`, for the gains and for the differential values."""
        gains = self._long_run(abs(self.rewards))
        values = self._undiscounted.sum((abs(self.rewards) + gains) * ~self._anchors)
        return gains, values + self._long_run(values)

    @cached_property
    def distribution(self) -> np.ndarray:
        """The long-run share of steps in each state, when every ended episode is followed by a new one."""
        seen = graphs.reached(self.transitions, self.start > 0)
        visits = self._undiscounted.sum(self.start, transposed=True).clip(0) * seen
        if (seen & self.is_endless).any():  # sooner or later, an episode is caught for good
            caught = np.bincount(self._classes[self._anchors], visits[self._anchors])  # sums stop there
            visits = caught[self._classes] * self._stationary
        return visits / visits.sum()

    @cached_property
    def gains(self) -> np.ndarray:
        """The long-run reward per step from each state of a task that never ends."""
        return self._long_run(self.rewards)

    @cached_property
    def differential_values(self) -> np.ndarray:
        """The expected sums of reward less gain, with a long-run mean of zero."""
        values = self._undiscounted.sum((self.rewards - self.gains) * ~self._anchors)
        return values - self._long_run(values)

    @cached_property
    def is_endless(self) -> np.ndarray:
        """The states of classes that an episode never leaves."""
        return self._classes >= 0

    @cached_property
    def _classes(self) -> np.ndarray:
        return graphs.closed_classes(self.transitions, self.exits)

    @cached_property
    def _anchors(self) -> np.ndarray:
        """A state in each closed class. An often visited one keeps the equations well conditioned."""
        anchors, members = np.zeros(len(self.start), bool), np.flatnonzero(self.is_endless)
        if len(members):
            mass, backward = self.is_endless.astype(float), self.transitions.T
            for _ in range(30):
                mass += backward @ mass
            members = members[np.argsort(-mass[members])]
            anchors[members[np.unique(self._classes[members], return_index=True)[1]]] = True
        return anchors

    @cached_property
    def _undiscounted(self) -> Series:
        """Sums over the steps until the episode ends or meets an anchor, so they are always finite."""
        return Series(sparse.diags_array(1.0 - self._anchors) @ self.transitions)

    @cached_property
    def _stationary(self) -> np.ndarray:
        """Each closed class's own distribution, from the visits between two returns to its anchor."""
        visits = self._undiscounted.sum(self.transitions.T @ self._anchors, transposed=True).clip(0)
        totals = np.bincount(self._classes[self.is_endless], visits[self.is_endless])
        return visits * self.is_endless / totals[self._classes]

    def _discounted(self, gamma: float) -> Series:
        if gamma not in self._series:
            self._series[gamma] = Series(gamma * self.transitions)
        return self._series[gamma]

    def _long_run(self, numbers: np.ndarray) -> np.ndarray:
        """The mean of a number for each state over an endless run, from each first state."""
        means = self._class_means(numbers)
        if len(means) == 1:
            return np.full(len(self.start), means[0])
        return self._undiscounted.sum(means[self._classes] * self._anchors)

    def _class_means(self, numbers: np.ndarray) -> np.ndarray:
        return np.bincount(self._classes[self.is_endless], (self._stationary * numbers)[self.is_endless])


def expectation(chances: np.ndarray, values: np.ndarray) -> float:
    """The mean of values that may be infinite where they have no chance."""
    possible = values[chances > 0]
    if np.isposinf(possible).any() and np.isneginf(possible).any():
        raise ValueError("Some starts gain without end and others lose without end. Pass a gamma below 1.")
    return float(chances[chances > 0] @ possible)
