"""Results as tables for a terminal."""

import io
import math
import sys
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from rich import box
from rich.console import Console, Group
from rich.table import Table
from rich.text import Text

from sarsa_agent.studies.protocol import is_online
from sarsa_agent.studies.statistics import ENOUGH
from sarsa_agent.studies.tables import Tables

_MAX_ROWS = 15
_RULED_HEAD = box.Box("    \n    \n -- \n" + "    \n" * 5, ascii=True)
_MAX_FAILURES = 5


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def figure(value: float) -> str:
    if math.isinf(value):
        return "never" if value > 0 else "-inf"
    if math.isnan(value):
        return "-"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.{4 if abs(value) >= 100 else 3}g}"


def as_text(results: Tables) -> str:
    console = Console(file=io.StringIO(), width=120, record=True, force_jupyter=False)
    console.print(report(results))
    text = "\n".join(line.rstrip() for line in console.export_text().splitlines())
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"  # a console may lack a label's letters
    return text.encode(encoding, "backslashreplace").decode(encoding)


def report(results: Any) -> Group:
    """Every string goes in as `Text`, so that brackets in a user's label are not read as markup."""
    parts = _sweep(results) if "select" in results.manifest and hasattr(results, "best") else _by_env(results)
    shown = [results, *filter(None, [getattr(results, "confirmation", None)])]
    counts = {int(n) for each in shown for n in each.made.sum(axis=1)}
    notes, has_curves = [], results.n_measurements > 1
    if max(counts) >= ENOUGH:
        notes.append("Below each figure is its 95% interval.")
    if min(counts) < ENOUGH:
        notes.append(f"Under {ENOUGH} are too few seeds for a 95% interval, so the runs' range is given.")
    if is_online(results.manifest["score"]):
        measured = results.manifest["measured"][max(results.manifest["measured"], key=int)]
        last_window = np.diff(measured, prepend=0)[-1]
        notes.append(f"The final score is that of the last {last_window:,} {results.unit}.")
    if has_curves:
        notes.append("Area is the mean score over training.")
    if has_curves and results.to_threshold:
        notes.append("Steps and seconds to solve are medians.")
    if results.manifest["stop_when_solved"]:
        notes.append("Runs were stopped once solved, and keep their last score.")
    if results.manifest["timed"]:
        notes.append("Seconds are CPU time in training, without evaluation or compiling.")
        if (compiling := results.summary["compile_seconds"].max()) > 0:
            notes.append(f"Compiling took up to {compiling:.1f} s.")
    parts.append(Text(" ".join(notes), "dim"))
    if missing := sum(int((~each.made).sum()) for each in shown):
        parts.append(Text(f"The study is unfinished: {count(missing, 'run')} not run, and left out.", "red"))
    return Group(*parts, *_failures(results))


def _by_env(results: Any) -> list[Any]:
    parts: list[Any] = []
    for env, rows in results.summary.groupby("env", sort=False):
        parts += [_heading(results, env, rows), _table(results, rows, ["learner", "tuning"])]
        if hasattr(results, "pairs"):
            pairs = results.pairs[results.pairs["env"] == env]
            first = pairs[pairs["learner"] == rows["learner"].iloc[0]]
            parts += [
                Text(f"P({p.learner} beats {p.against}) = {p.probability:.2f} (p-value {p.p_value:.2g})")
                for p in first.itertuples()
            ]
    return parts


def _sweep(sweep: Any) -> list[Any]:
    rows, names = sweep.summary.iloc[sweep.ranking[:_MAX_ROWS]], list(sweep.candidates[0]) or ["learner"]
    shown = f"best {len(rows)} of " if len(rows) < len(sweep.arms) else ""
    learner, env = rows.iloc[0][["learner", "env"]]
    subject = f"{learner} on {env}, {shown}{count(len(sweep.arms), 'candidate')}"
    parts = [_heading(sweep, subject, rows), _table(sweep, rows, names)]
    if fresh := sweep.confirmation:
        heading = Text(f"The winner again, on {count(len(fresh.seeds), 'fresh seed')}", style="bold")
        parts += [heading, _table(fresh, fresh.summary, names), *_failures(fresh)]
    return parts


def _heading(results: Tables, subject: str, rows: pd.DataFrame) -> Text:
    arm = results.arms[rows.index[0]]
    facts = [count(len(results.seeds), "seed"), f"{results.positions[-1]:,} {results.unit}"]
    facts += [f"{name} {figure(arm[name])}" for name in ("optimum", "threshold") if arm[name] is not None]
    return Text(f"{subject}: {', '.join(facts)}", style="bold")


def _table(results: Tables, rows: pd.DataFrame, names: list[str]) -> Table:
    records = rows.to_dict("records")
    columns = {name: [_plain(row[name]) for row in records] for name in names if name != "tuning"}
    if "tuning" in names:
        columns["learner"] = [f"{row['learner']}\n{row['tuning']}" for row in records]
    if rows["budget"].nunique() > 1:
        columns["budget"] = [figure(row["budget"]) for row in records]
    if "not_run" in rows:
        columns["seeds"] = [str(row["seeds"]) for row in records]
    if rows["failed"].any():
        columns["failed"] = [f"{row['failed']}/{row['seeds']}" for row in records]
    estimates = {results.final_name: results.final_name.replace("_", " "), "iqm": "IQM"}
    if results.n_measurements > 1:
        estimates["area"] = "area"
    columns |= {title: [_with_interval(row, name) for row in records] for name, title in estimates.items()}
    if "threshold" in rows and rows["threshold"].notna().any():
        columns["solved"] = [f"{row['solved']}/{row['seeds']}" for row in records]
        for name in results.to_threshold if results.n_measurements > 1 else ():
            title = name.replace("_to_threshold", " to solve")
            columns[title] = [_with_interval(row, name) for row in records]
    if results.manifest["timed"]:
        columns["seconds"] = [figure(row["seconds"]) for row in records]
    table = Table(box=_RULED_HEAD, pad_edge=False, padding=(0, 1, 0, 0))
    for title in columns:
        table.add_column(Text(title), justify="left" if title in names else "right", overflow="fold")
    for cells in zip(*columns.values(), strict=True):
        table.add_row(*map(Text, cells))
    return table


def _plain(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _with_interval(row: dict[Any, Any], name: str) -> str:
    value, low, high = row[name], row[f"{name}_low"], row[f"{name}_high"]
    if not math.isfinite(low):
        return figure(value)
    return f"{figure(value)}\n{figure(low)} to {figure(high)}"


def _failures(results: Tables) -> list[Text]:
    failed = results.runs[results.failed.ravel()]
    if failed.empty:
        return []
    kinds = ", ".join(f"{number:,} {status}" for status, number in Counter(failed["status"]).items())
    made = count(results.made.sum(), "run")
    lines = [f"Of {made}, {kinds}. Each counts as the worst score seen on its env."]
    for run in failed[failed["error"] != ""].head(_MAX_FAILURES).itertuples():
        lines.append(f"  {run.learner} on {run.env}, seed {run.seed}: {run.error}")
    return [Text(line, style="red") for line in lines]
