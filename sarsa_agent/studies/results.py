"""What a study returns: its tables, which also draw, print and save themselves."""

import itertools
import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from sarsa_agent.studies import folder as folders
from sarsa_agent.studies import statistics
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
        from sarsa_agent.studies.report import as_text

        return as_text(self)


class Comparison(Results):
    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The probability that a learner's final score beats another's. A failed run beats none."""
        scores = np.where(self.failed, -np.inf, self.sign * self.last_scores)
        finals = [own[made] for own, made in zip(scores, self.made, strict=True)]
        rows = [
            (
                a["env"],
                a["learner"],
                b["learner"],
                min(len(x), len(y)),
                *statistics.probability_of_beating(x, y),
            )
            for (a, x), (b, y) in itertools.permutations(zip(self.arms, finals, strict=True), 2)
            if a["env"] == b["env"] and len(x) and len(y)
        ]
        return pd.DataFrame(rows, columns=["env", "learner", "against", "seeds", "probability", "p_value"])

    def tables(self) -> dict[str, pd.DataFrame]:
        return super().tables() | {"pairs": self.pairs}
