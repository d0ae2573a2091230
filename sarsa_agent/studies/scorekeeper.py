"""Keeps the scores of some runs as they train: their curves, and the measurements behind every result."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sarsa_agent.faults import DivergenceError
from sarsa_agent.studies.outcomes import FINISHED, Outcome
from sarsa_agent.studies.protocol import Protocol, Totals, is_online
from sarsa_agent.studies.stopwatch import Stopwatch


class _Track:
    """Rows of (score, steps, seconds), for each position and run."""

    def __init__(self, positions: Sequence[int], n_runs: int) -> None:
        self.positions, self.filled = positions, 0
        self.rows = np.full((len(positions), 3, n_runs), np.nan)
        self.reached = np.zeros(n_runs, int)
        self._before: Any = 0.0, 0.0

    def window_mean(self, total: Any, count: Any) -> np.ndarray:
        """Since the last position. A window in which no episode has ended keeps the score before it."""
        before, self._before = self._before, (total, count)
        means = self.rows[self.filled - 1, 0].copy()
        return np.divide(total - before[0], count - before[1], out=means, where=count > before[1])

    def add(self, row: tuple[Any, Any, Any], is_live: np.ndarray) -> None:
        for k, column in enumerate(row):
            self.rows[self.filled, k] = column
        self.reached += is_live
        self.filled += 1

    def fill_back(self, columns: slice) -> None:
        """The windows before any episode has ended lie within the first that does."""
        for k in reversed(np.flatnonzero(np.isnan(self.rows[: max(self.filled - 1, 0), 0]).any(axis=1))):
            is_empty = np.isnan(self.rows[k, 0])
            self.rows[k, columns, is_empty] = self.rows[k + 1, columns, is_empty]

    def columns(self, run: int) -> np.ndarray:
        return self.rows[: self.reached[run], :, run].T


class Scorekeeper:
    def __init__(self, protocol: Protocol, outcomes: list[Outcome]) -> None:
        self._protocol, self._outcomes = protocol, outcomes
        self._curve = _Track(protocol.positions, len(outcomes))
        self._measures = _Track(protocol.measured, len(outcomes))
        self._is_live = np.ones(len(outcomes), bool)
        self.clock = Stopwatch()
        self._solved: dict[int, np.ndarray] = {}  # the last row of each run stopped between checkpoints

    @property
    def is_over(self) -> bool:
        return not self._is_live.any()

    def fail(self, run: int, error: BaseException) -> None:
        if self._is_live[run]:
            self._is_live[run] = False
            self._outcomes[run].fail(error)

    def measure(self, position: int, steps: Any, learner: Any, score: Callable[[], Any]) -> None:
        """Off the clock, note each run's `score()` or, for an online score, their `Totals`."""
        protocol, ratio, seconds = self._protocol, None, np.nan
        self.clock.stop()
        if protocol.timed:
            seconds = self.clock.reading_with(lambda: getattr(learner, "weights", None))
        found = score()
        if isinstance(found, Totals):
            ratio = found.ratio(protocol.score)
            found = ratio[0]
        if not np.isfinite(found).all():
            error = DivergenceError(f"The score after {position:,} {protocol.unit} is not a finite number.")
            for run in np.flatnonzero(~np.isfinite(found)).tolist():
                self.fail(run, error)
        for track in (self._curve, self._measures):
            if track.positions[track.filled] == position:
                track.add((track.window_mean(*ratio) if ratio else found, steps, seconds), self._is_live)
        if protocol.stop_at is not None and position in protocol.measured:
            row = self._measures.rows[self._measures.filled - 1]
            is_solved = self._is_live & (protocol.sign * (row[0] - protocol.stop_at) >= 0)
            self._is_live &= ~is_solved
            if position not in protocol.positions:
                self._solved |= {run: row[:, run, None] for run in np.flatnonzero(is_solved).tolist()}
        if position == protocol.positions[-1]:
            for run in np.flatnonzero(np.isnan(self._measures.rows[-1, 0])).tolist():
                self.fail(run, ValueError("No episode ended. Give a larger budget, or score by reward_rate."))
            self._is_live[:] = False
        self.clock.start()

    def close(self) -> None:
        """Hand each run's scores to its outcome."""
        if is_online(self._protocol.score):
            self._curve.fill_back(np.s_[:1])
            self._measures.fill_back(np.s_[:])  # nothing counts as solved before it is known
        for run, outcome in enumerate(self._outcomes):
            curve, measures = self._curve.columns(run), self._measures.columns(run)
            if run in self._solved:
                curve = np.hstack([curve, self._solved[run]])
                curve[0, np.isnan(curve[0])] = curve[0, -1]
            if outcome.status != FINISHED:
                curve, measures = (each[:, ~np.isnan(each[0])] for each in (curve, measures))
            outcome.curve, outcome.measures = curve, measures
