"""What is kept of a run."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sarsa_agent.faults import DivergenceError

FINISHED, DIVERGED, FAILED, NOT_RUN = "finished", "diverged", "failed", "not run"
SCORE, STEPS, SECONDS = range(3)  # the rows of `curve` and `measures`
_NOTHING = np.empty((3, 0))
_ROWS = ("scores", "steps", "seconds")


@dataclass(slots=True)
class Outcome:
    key: str  # of its setup
    seed: int
    engine: str = ""
    status: str = FINISHED
    error: str = ""
    compile_seconds: float = 0.0
    files: dict[str, str] | None = None  # a digest of each file that it depended on
    # A column for each checkpoint, and each measurement, that was reached. Seconds are NaN unless timed.
    curve: np.ndarray = field(default_factory=lambda: _NOTHING)
    measures: np.ndarray = field(default_factory=lambda: _NOTHING)

    def fail(self, error: BaseException) -> None:
        self.status = DIVERGED if isinstance(error, DivergenceError) else FAILED
        self.error = " ".join(f"{type(error).__name__}: {error}".split())[:500]

    def to_data(self) -> dict[str, Any]:
        data = {name: getattr(self, name) for name in self.__slots__ if name not in ("curve", "measures")}
        return data | _listed(self.curve) | {"measures": _listed(self.measures)}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Outcome:
        """In format 1, results were measured at the checkpoints."""
        plain = {name: value for name, value in data.items() if name not in (*_ROWS, "measures")}
        outcome = cls(**plain, curve=_stacked(data), measures=_stacked(data.get("measures", data)))
        is_known = outcome.status in (FINISHED, DIVERGED, FAILED) and isinstance(outcome.files, dict | None)
        if not (is_known and isinstance(outcome.key, str) and isinstance(outcome.seed, int)):
            raise ValueError("it is no run")
        outcome.compile_seconds = float(outcome.compile_seconds)
        return outcome


RunId = tuple[str, int]  # a setup's key and a seed
Outcomes = dict[RunId, Outcome]


def _listed(rows: np.ndarray) -> dict[str, list[Any]]:
    seconds = [] if np.isnan(rows[SECONDS]).all() else rows[SECONDS].tolist()
    return {"scores": rows[SCORE].tolist(), "steps": rows[STEPS].astype(int).tolist(), "seconds": seconds}


def _stacked(data: dict[str, Any]) -> np.ndarray:
    rows = np.array([data["scores"], data["steps"], data["seconds"] or [np.nan] * len(data["scores"])], float)
    if rows.ndim != 2 or not np.isfinite(rows[:SECONDS]).all():
        raise ValueError("its scores are no numbers")
    return rows
