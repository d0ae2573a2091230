"""What a study returns: its tables, which also draw, print and save themselves."""

import itertools
import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sarsa_agent.studies import folder as folders
from sarsa_agent.studies.outcomes import Outcomes
from sarsa_agent.studies.report import as_text
from sarsa_agent.studies.statistics import mean_interval, median_interval, probability_of_beating
from sarsa_agent.studies.tables import Tables
from sarsa_envs.files import atomic_path

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Results(Tables):
    def plot(self) -> "Figure":
        from sarsa_agent.studies.plots import plot_curves

        return plot_curves(self)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the tables and the plot."""
        for name, table in self.tables().items():
            folders.write_csv(table, Path(folder, f"{name}.csv"))
        with atomic_path(Path(folder, folders.PLOT)) as scratch:
            self.plot().savefig(scratch, dpi=110)

    def __repr__(self) -> str:
        return as_text(self)


class Comparison(Results):
    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The probability that a learner's final score beats another's. A failed run beats none."""
        scores = np.where(self.failed, -np.inf, self.sign * self.last_scores)
        finals = [own[made] for own, made in zip(scores, self.made, strict=True)]
        rows = [
            (a["env"], a["learner"], b["learner"], min(len(x), len(y)), *probability_of_beating(x, y))
            for (a, x), (b, y) in itertools.permutations(zip(self.arms, finals, strict=True), 2)
            if a["env"] == b["env"] and len(x) and len(y)
        ]
        return pd.DataFrame(rows, columns=["env", "learner", "against", "seeds", "probability", "p_value"])

    def tables(self) -> dict[str, pd.DataFrame]:
        return super().tables() | {"pairs": self.pairs}


class Sweep(Results):
    """Each arm is a candidate."""

    def __init__(self, manifest: dict[str, Any], outcomes: Outcomes) -> None:
        super().__init__(manifest, outcomes)
        self._saved = outcomes
        self.candidates = [arm["parameters"] for arm in self.arms]
        self.measure = self.final_name if manifest["select"] == "final" else manifest["select"]

    @cached_property
    def ranking(self) -> np.ndarray:
        """Candidates from the best down: by fewest failed runs, then the measure, then the final score."""
        column = {"final": self.finals, "area": self.areas}.get(self.manifest["select"])
        final = -self.sign * self.estimate(mean_interval, self.finals).value
        if column is None:
            cost = self.estimate(median_interval, self.to_threshold[self.measure]).value
        else:
            cost = -self.sign * self.estimate(mean_interval, column).value
        return np.lexsort((final, cost, self.failed.sum(axis=1), ~self.made.any(axis=1)))

    @property
    def best(self) -> dict[str, Any] | None:
        """The winner's values, or None if no run finished."""
        return None if (self.failed | ~self.made).all() else self.candidates[self.ranking[0]]

    @cached_property
    def confirmation(self) -> Results | None:
        """The winner on seeds that had no part in choosing it: the score to report."""
        if self.best is None or not self.manifest["fresh_seeds"]:
            return None
        winner = {"arms": [self.arms[self.ranking[0]]], "seeds": self.manifest["fresh_seeds"]}
        return Results(self.manifest | winner, self._saved)

    def tables(self) -> dict[str, pd.DataFrame]:
        return super().tables() | ({"confirmation": self.confirmation.summary} if self.confirmation else {})

    def plot(self) -> "Figure":
        """Sensitivity curves, or the learning curve if nothing was varied."""
        from sarsa_agent.studies.sensitivity import plot_sensitivity

        return plot_sensitivity(self, self.ranking, self.measure) if self.candidates[0] else super().plot()
