"""The outcome table: every finite task's dynamics, read by both the sampler and `analysis`."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sarsa_envs.env import dynamics
from sarsa_envs.finite.policies import without_rounding

MAX_OUTCOMES = 20_000_000


@dynamics
class OutcomeTable(NamedTuple):
    """Row `state * n_actions + action` holds the outcomes `first[row]` to `first[row + 1] - 1`.

    One more row, the last, holds the start distribution. A draw takes one uniform number and
    inverts the row's cumulative probabilities, as Gymnasium's toy-text envs do.
    """

    n_states: int
    n_actions: int
    first: np.ndarray
    probability: np.ndarray
    next_state: np.ndarray
    reward: np.ndarray  # the mean
    spread: np.ndarray  # the standard deviation of Gaussian noise on the reward
    terminated: np.ndarray
    cumulative: np.ndarray
    guide: np.ndarray  # where the search starts for each equal slice of a row's probability
    # These two spare a large table most of its cache misses.
    is_even: bool  # whether each row's outcomes are equally likely
    is_noisy: bool  # whether any reward has a spread

    def draw(self, row: int, rng: Any) -> int:
        u = rng.random()
        outcome = self.first[row]
        count = self.first[row + 1] - outcome
        if count > 1:
            outcome += int(u * count)
            if not self.is_even:
                outcome = self.guide[outcome]
                while self.cumulative[outcome] <= u:
                    outcome += 1
        return outcome

    def start(self, rng: Any) -> tuple[int]:
        return (int(self.next_state[self.draw(self.n_states * self.n_actions, rng)]),)

    def step(self, state: tuple[int], action: int, rng: Any) -> tuple[tuple[int], float, bool]:
        outcome = self.draw(state[0] * self.n_actions + action, rng)
        reward = self.reward[outcome]
        if self.is_noisy and self.spread[outcome]:
            reward += self.spread[outcome] * rng.standard_normal()
        return (int(self.next_state[outcome]),), reward, self.terminated[outcome]


def outcome_table(
    n_actions: int,
    start: ArrayLike,
    *,
    state: ArrayLike,
    action: ArrayLike,
    probability: ArrayLike,
    next_state: ArrayLike,
    reward: ArrayLike,
    terminated: ArrayLike = False,
    spread: ArrayLike = 0.0,
) -> OutcomeTable:
    """Check and pack outcomes given as arrays that broadcast together.

    `start` has one probability for each state. Outcomes keep their order within a row.
    """
    start = np.asarray(start, float)
    n_states, n_rows = len(start), len(start) * n_actions + 1
    given = np.broadcast_arrays(state, action, probability, next_state, reward, spread, terminated)
    check_outcome_count(given[0].size)
    starts = np.broadcast_arrays(n_states, 0, start, np.arange(n_states), 0.0, 0.0, False)
    s, a, p, following, r, noise, ends = (
        np.concatenate([column.ravel(), last]) for column, last in zip(given, starts, strict=True)
    )
    rows, p = (s * n_actions + a).astype(np.int64), without_rounding(p)
    is_stray = (following < 0) | (following >= n_states) | (following % 1 != 0)
    following = np.where(is_stray & (ends != 0), s, following)  # after the end, there need be no next state

    def refuse(bad: np.ndarray, places: np.ndarray, values: np.ndarray, problem: str) -> None:
        if bad.any():
            row = places[bad.argmax()]
            place = f"State {row // n_actions}, action {row % n_actions}" if row < n_rows - 1 else "Start"
            raise ValueError(f"{place}: {problem.format(values[bad.argmax()])}.")

    refuse(~(p >= 0), rows, p, "a probability is {}, but must be from 0 to 1")
    refuse(
        is_stray & (ends == 0) & (p > 0),
        rows,
        following,
        f"the next state is {{}}, but states run from 0 to {n_states - 1}",
    )
    refuse(~np.isfinite(r) & (p > 0), rows, r, "a reward is {}, but must be finite")
    refuse(~np.isfinite(noise) | (noise < 0), rows, noise, "a reward's spread is {}, but must be 0 or more")
    totals = np.bincount(rows, p, n_rows)
    refuse(abs(totals - 1) > 1e-6, np.arange(n_rows), totals, "the probabilities sum to {:.7g}, not 1")

    kept = np.flatnonzero(p > 0)
    kept = kept[np.argsort(rows[kept], kind="stable")]
    first = np.searchsorted(rows[kept], np.arange(n_rows + 1))
    p = p[kept] / totals[rows[kept]]
    columns = following[kept].astype(np.uint32), r[kept].astype(float), noise[kept].astype(float)
    is_even = bool((p == p[first[rows[kept]]]).all())
    aids: Any = (*_search_aids(first, p), is_even, bool(noise.any()))
    return OutcomeTable(n_states, int(n_actions), first, p, *columns, ends[kept].astype(bool), *aids)


def listed_table(n_actions: int, start: ArrayLike, outcomes: Any) -> OutcomeTable:
    """The table of rows `(state, action, probability, next_state, reward, terminated)`."""
    names = "state", "action", "probability", "next_state", "reward", "terminated"
    columns = np.asarray(outcomes, float).reshape(-1, len(names)).T
    return outcome_table(n_actions, start, **dict(zip(names, columns, strict=True)))


def check_outcome_count(count: int) -> None:
    if count > MAX_OUTCOMES:
        raise ValueError(
            f"The task would have {count:,} outcomes, and the limit is {MAX_OUTCOMES:,}. "
            "Use fewer states, actions or outcomes for each action."
        )


def _search_aids(first: np.ndarray, probability: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    counts = np.diff(first)
    cumulative, guide = np.empty(len(probability)), np.empty(len(probability), np.int64)
    for count in np.unique(counts):  # rows of one length at a time, so each sums from its own zero
        block = first[:-1][counts == count, None] + np.arange(count)
        sums = np.cumsum(probability[block], axis=1)
        sums[:, -1] = 1.0
        cumulative[block] = sums
        # A draw in slice k can skip each outcome whose sum lies in an earlier slice.
        slices = np.minimum((sums * count).astype(np.int64), count - 1)
        offsets = np.arange(len(block))[:, None] * count
        skipped = np.searchsorted((slices + offsets).ravel(), offsets + np.arange(count)) - offsets
        guide[block] = block[:, :1] + skipped
    return cumulative, guide
