"""How a sweep's measure depends on each setting."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from sarsa_agent.studies.plots import bands_of, draw_band, drawable
from sarsa_agent.studies.statistics import Estimate
from sarsa_agent.studies.tables import Tables
from sarsa_envs.plots.canvas import literal, plain_legend

_MAX_LINES = 10
_MAX_TICKS = 10


def plot_sensitivity(sweep: Tables, ranking: np.ndarray, measure: str) -> Figure:
    """A panel for each setting."""
    names = list(sweep.arms[0]["parameters"])
    columns = min(len(names), 3)
    rows = math.ceil(len(names) / columns)
    figure = Figure(figsize=(1.5 + 4.2 * columns, 0.3 + 3.6 * rows), layout="constrained")
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False)
    table = sweep.summary.iloc[ranking].replace(np.inf, np.nan)
    table[measure] = drawable(table[measure])
    for axes, name in zip(panels.ravel(), names, strict=False):
        _draw_setting(axes, table, name, [other for other in names if other != name], measure)
    for axes in panels.ravel()[len(names) :]:
        axes.remove()
    for row in panels:
        row[0].set_ylabel(measure.replace("_", " "))
    title = f"{sweep.arms[0]['learner']} on {sweep.arms[0]['env']}\n{bands_of(sweep)}"
    figure.suptitle(literal(title), fontsize="medium")
    return figure


def _draw_setting(axes: Axes, table: pd.DataFrame, name: str, others: list[str], measure: str) -> None:
    """A line for each value of the other settings if they are few, or else the best at each value."""
    table = table.assign(_x=_place(axes, table[name].sort_index()))
    if not others:
        lines = {"": table}
    elif len(table[others].drop_duplicates()) <= min(_MAX_LINES, len(table) // 2):
        groups = table.sort_index().groupby(others, sort=False)
        lines = {", ".join(f"{k}={v}" for k, v in zip(others, key, strict=True)): g for key, g in groups}
    elif table[name].nunique() <= len(table) // 2:
        lines = {"best of the other settings": table.drop_duplicates(name)}
    else:
        lines = {}
    entries = {}
    for index, (label, line) in enumerate(lines.items()):
        line = line.sort_values("_x")
        estimate = Estimate(*(line[measure + end] for end in ("", "_low", "_high")))
        entries[label] = draw_band(axes, line["_x"], estimate, index, marker="o", markersize=3)
    if len(lines) <= 1 and others:
        entries["candidates"] = axes.plot(table["_x"], table[measure], ".", color="0.5", zorder=1)[0]
    failed = table["_x"][table["failed"] > 0]
    if len(failed):
        marks = axes.plot(failed, [0.03] * len(failed), "rx", transform=axes.get_xaxis_transform())
        entries["some runs failed"] = marks[0]
    entries["chosen"] = axes.plot(table["_x"].iloc[0], table[measure].iloc[0], "k*", markersize=10)[0]
    entries.pop("", None)
    plain_legend(axes, entries, fontsize="small", frameon=True)
    axes.set_xlabel(literal(name))
    axes.grid(alpha=0.25)


def _place(axes: Axes, values: pd.Series) -> Any:
    """Where each value goes on the axis, which is given the scale and the ticks that suit them."""
    if not pd.api.types.is_numeric_dtype(values) or pd.api.types.is_bool_dtype(values):
        codes, kinds = pd.factorize(values.astype(str))
        axes.set_xticks(range(len(kinds)), [literal(kind) for kind in kinds], rotation=15, ha="right")
        return pd.Series(codes, values.index)
    if values.min() > 0 and values.max() >= 16 * values.min():
        axes.set_xscale("log")
        if values.nunique() <= _MAX_TICKS:
            axes.set_xticks(values.unique(), [f"{value:.3g}" for value in values.unique()])
            axes.xaxis.set_minor_locator(NullLocator())
    return values
