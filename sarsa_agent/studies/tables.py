"""The runs of a study as arrays and tables."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sarsa_agent.studies import statistics
from sarsa_agent.studies.outcomes import FINISHED, NOT_RUN, SCORE, SECONDS, STEPS, Outcome, Outcomes
from sarsa_agent.studies.protocol import area_shares
from sarsa_envs.registry import MODULE


class Tables:
    """The runs of some arms, each a learner with its settings on an env, over the same seeds.

    `scores[arm, seed, checkpoint]` holds the curves. It is NaN from a run's failure on. A run that was
    stopped as solved, or whose budget is smaller than the study's, keeps its last score. Every other result
    comes from the measurements, which do not depend on the checkpoints.
    """

    def __init__(self, manifest: dict[str, Any], outcomes: Outcomes) -> None:
        self.manifest, self.arms, self.seeds = manifest, manifest["arms"], manifest["seeds"]
        self.unit, self.positions = manifest["unit"], np.array(manifest["positions"])
        self.sign, self.final_name = manifest["sign"], f"final_{manifest['score']}"
        self.outcomes = [
            outcomes.get((arm["key"], seed)) or Outcome(arm["key"], seed, status=NOT_RUN)
            for arm in self.arms
            for seed in self.seeds
        ]
        self.n_measurements = max(map(len, manifest["measured"].values()))
        self.scores, self.steps, self.seconds = self._gather("curve", len(self.positions))
        self._measures = self._gather("measures", self.n_measurements)
        self.last_scores = self._measures[SCORE, ..., -1]  # as measured, or NaN
        self.made = self._by_run("status") != NOT_RUN
        self.failed = self.made & (self._by_run("status") != FINISHED)

    def _gather(self, name: str, width: int) -> np.ndarray:
        """The scores, the steps and the seconds, each by arm, seed and position."""
        values = np.full((3, len(self.outcomes), width), np.nan)
        for run, outcome in enumerate(self.outcomes):
            recorded = getattr(outcome, name)
            values[:, run, : recorded.shape[1]] = recorded
            if outcome.status == FINISHED and recorded.shape[1] < width:
                values[:, run, recorded.shape[1] :] = recorded[:, -1:]
        return values.reshape(3, len(self.arms), len(self.seeds), -1)

    @cached_property
    def counted(self) -> np.ndarray:
        """`scores` as statistics take them: a failed run counts as the worst score seen on its env."""
        return self._with_failures(self.scores)

    @cached_property
    def finals(self) -> np.ndarray:
        """Each run's final score, as statistics take it."""
        return self._with_failures(self._measures[SCORE])[..., -1]

    @cached_property
    def areas(self) -> np.ndarray:
        return self._area(self._with_failures(self._measures[SCORE]))

    def _with_failures(self, scores: np.ndarray) -> np.ndarray:
        envs, counted = np.array([arm["env"] for arm in self.arms]), self.sign * scores
        for env in set(envs):
            part = counted[envs == env]
            counted[envs == env] = np.where(np.isnan(part), np.fmin.reduce(part, axis=None), part)
        counted[np.isnan(scores).all(axis=1, keepdims=True) | ~self.made[..., None]] = np.nan
        return self.sign * counted

    def _by_run(self, name: str) -> np.ndarray:
        values = [getattr(outcome, name) for outcome in self.outcomes]
        return np.array(values, object).reshape(len(self.arms), -1)

    def _area(self, scores: np.ndarray) -> np.ndarray:
        """The mean score over the study's budget."""
        shared = self.positions[-1], self.manifest["scores_are_windows"], self.n_measurements
        shares = {int(budget): area_shares(at, *shared) for budget, at in self.manifest["measured"].items()}
        return (scores * np.array([shares[arm["budget"]] for arm in self.arms])[:, None]).sum(axis=2)

    def estimate(self, estimator: Any, values: np.ndarray) -> statistics.Estimate:
        """For each arm, over the runs that have been made. `values` has axes for arms and seeds first."""
        found, counts = np.full((3, len(values), *values.shape[2:]), np.nan), self.made.sum(axis=1)
        for count in np.unique(counts[counts > 0]):
            own = values[counts == count][self.made[counts == count]].reshape(-1, count, *values.shape[2:])
            found[:, counts == count] = statistics.with_spread(estimator, own, axis=1)
        return statistics.Estimate(*found)

    @cached_property
    def to_threshold(self) -> dict[str, np.ndarray]:
        """What each run had spent when it first reached its env's threshold; infinite if it never did."""
        thresholds = np.array([arm["threshold"] for arm in self.arms], float)
        if np.isnan(thresholds).all():
            return {}
        is_solved = self.sign * (self._measures[SCORE] - thresholds[:, None, None]) >= 0
        never = np.where(np.isnan(thresholds)[:, None] | ~self.made, np.nan, np.inf)
        rows = {"steps": STEPS} | ({"seconds": SECONDS} if self.manifest["timed"] else {})
        first = is_solved.argmax(axis=2)[..., None]
        spent = np.where(is_solved.any(2), np.take_along_axis(self._measures, first[None], 3)[..., 0], never)
        return {f"{name}_to_threshold": spent[row] for name, row in rows.items()}

    @cached_property
    def labels(self) -> pd.DataFrame:
        """What tells the arms apart."""
        named = [{name: arm[name] for name in ("env", "learner", "tuning")} for arm in self.arms]
        varied = [{k: _cell(v) for k, v in arm["parameters"].items()} for arm in self.arms]
        return pd.DataFrame([first | second for first, second in zip(named, varied, strict=True)])

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run."""
        columns = {
            "seed": np.tile(self.seeds, len(self.arms)),
            self.final_name: self.last_scores,
            "area": self._area(self._measures[SCORE]),
            "steps": self.steps[..., -1],
            **self.to_threshold,
        }
        if self.manifest["timed"]:
            columns["seconds"] = self.seconds[..., -1]
            columns["compile_seconds"] = self._by_run("compile_seconds").astype(float)
        columns |= {name: self._by_run(name) for name in ("engine", "status", "error")}
        return self._table(np.arange(len(self.arms)).repeat(len(self.seeds)), columns)

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row for each checkpoint that a run reached."""
        reached = np.array([outcome.curve.shape[1] for outcome in self.outcomes]).reshape(self.failed.shape)
        where = arm, seed, checkpoint = np.nonzero(np.arange(len(self.positions)) < reached[..., None])
        columns = {"seed": np.array(self.seeds)[seed], self.unit: self.positions[checkpoint]}
        columns["steps"] = self.steps[where].astype(int)
        if self.manifest["timed"]:
            columns["seconds"] = self.seconds[where]
        return self._table(arm, columns | {self.manifest["score"]: self.scores[where]})

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each arm. Columns that end in `_low` and `_high` bound what `interval` names."""
        columns: dict[str, Any] = {
            "seeds": self.made.sum(axis=1),
            "failed": self.failed.sum(axis=1),
            "budget": [arm["budget"] for arm in self.arms],
        }
        estimates = {
            self.final_name: self.estimate(statistics.mean_interval, self.finals),
            "iqm": self.estimate(statistics.interquartile_mean, self.finals),
            "area": self.estimate(statistics.mean_interval, self.areas),
        }
        estimates |= {k: self.estimate(statistics.median_interval, v) for k, v in self.to_threshold.items()}
        for name, (value, low, high) in estimates.items():
            columns |= {name: value, f"{name}_low": low, f"{name}_high": high}
        too_few = "range: too few seeds for a 95% interval"
        columns["interval"] = np.where(columns["seeds"] >= statistics.ENOUGH, "95% interval", too_few)
        if not self.made.all():
            columns["not_run"] = (~self.made).sum(axis=1)
        if self.to_threshold:
            columns["threshold"] = np.array([arm["threshold"] for arm in self.arms], float)
            columns["solved"] = np.isfinite(self.to_threshold["steps_to_threshold"]).sum(axis=1)
        if self.manifest["timed"]:
            columns["seconds"] = self.estimate(statistics.mean_interval, self.seconds[..., -1]).value
            columns["compile_seconds"] = self._by_run("compile_seconds").astype(float).max(axis=1)
        columns["source"] = [arm["source"] for arm in self.arms]
        return self._table(np.arange(len(self.arms)), columns)

    def _table(self, arms: np.ndarray, columns: dict[str, Any]) -> pd.DataFrame:
        flat = pd.DataFrame({name: np.ravel(values) for name, values in columns.items()})
        return pd.concat([self.labels.iloc[arms].reset_index(drop=True), flat], axis=1)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"runs": self.runs, "curves": self.curves, "summary": self.summary}


def _cell(value: Any) -> Any:
    if isinstance(value, dict):
        cells = {name: _cell(item) for name, item in value.items() if name != MODULE}
        return ", ".join(str(cell) if name == "kind" else f"{name}={cell}" for name, cell in cells.items())
    return str(value) if isinstance(value, list) or value is None else value
