"""Learning curves with their intervals."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FormatStrFormatter, NullFormatter

from sarsa_agent.studies.protocol import SCORES
from sarsa_agent.studies.report import count
from sarsa_agent.studies.statistics import ENOUGH, Estimate, mean_interval
from sarsa_agent.studies.tables import Tables
from sarsa_envs.plots.canvas import literal, plain_legend

_DASHES = ("-", "--", "-.", ":")


def bands_of(results: Tables) -> str:
    """How many seeds a figure shows, and what its bands are."""
    counts = results.made.sum(axis=1)
    seeds = (f"{counts.min()} to " if counts.min() < counts.max() else "") + count(counts.max(), "seed")
    if counts.min() >= ENOUGH:
        return f"{seeds} with 95% intervals"
    if counts.max() >= ENOUGH:
        return f"{seeds} with their range, or from {ENOUGH} seeds a 95% interval"
    return f"{seeds} with their range"


def drawable(scores: Any) -> Any:
    """A run that is about to diverge has scores so large that matplotlib's own arithmetic overflows."""
    return np.clip(scores, -1e100, 1e100)


def draw_band(axes: Axes, x: Any, estimate: Estimate, index: int, **style: Any) -> Any:
    colour, estimate = f"C{index % 10}", Estimate(*map(drawable, estimate))
    axes.fill_between(x, estimate.low, estimate.high, color=colour, alpha=0.18, linewidth=0)
    return axes.plot(x, estimate.value, color=colour, linestyle=_DASHES[index // 10 % 4], **style)[0]


def plot_curves(results: Tables) -> Figure:
    """A row for each env: the score against the budget and, if runs were timed, against seconds."""
    envs = list(dict.fromkeys(arm["env"] for arm in results.arms))
    columns = 1 + results.manifest["timed"]
    figure = Figure(figsize=(1 + 4.8 * columns, 0.3 + 3.7 * len(envs)), layout="constrained")
    for env, row in zip(envs, figure.subplots(len(envs), columns, sharey="row", squeeze=False), strict=True):
        _draw_env(results, [i for i, arm in enumerate(results.arms) if arm["env"] == env], row)
        row[0].set_title(literal(env), loc="left")
    figure.suptitle(f"Means of {bands_of(results)}", fontsize="medium")
    return figure


def _draw_env(results: Tables, arms: list[int], row: Any) -> None:
    entries, means = {}, results.estimate(mean_interval, results.counted)
    for index, i in enumerate(arms):
        arm = results.arms[i]
        shown = results.positions <= arm["budget"]
        estimate = Estimate(*(part[i, shown] for part in means))
        marker = "o" if shown.sum() == 1 else None
        line = draw_band(row[0], results.positions[shown], estimate, index, marker=marker)
        if len(row) > 1:
            seconds = np.ma.masked_invalid(results.seconds[i][:, shown]).mean(axis=0).filled(np.nan)
            draw_band(row[1], np.maximum.accumulate(seconds), estimate, index, marker=marker)
        n_failed = results.failed[i].sum()
        failed = f", {n_failed} of {results.made[i].sum()} failed" if n_failed else ""
        entries[f"{arm['learner']} ({arm['tuning']}){failed}"] = line
    levels = {}
    for name, dashes in (("optimum", "--"), ("threshold", ":")):
        if (level := results.arms[arms[0]][name]) is not None:
            lines = [axes.axhline(level, color="0.25", linestyle=dashes, linewidth=1) for axes in row]
            entries[f"{name} ({level:.4g})"] = lines[0]
            levels[name] = level
    _frame(row[0], np.append(results.counted[arms], list(levels.values())))
    plain_legend(row[0], entries, fontsize="small", frameon=True)
    row[0].set(xlabel=results.unit.capitalize(), ylabel=SCORES.get(results.manifest["score"], ["Score"])[0])
    row[0].xaxis.set_major_formatter(EngFormatter(sep=""))
    if len(row) > 1:
        row[1].set_xlabel("CPU seconds of training")
        if (results.seconds[arms] > 0).any():
            row[1].set_xscale("log")
            row[1].xaxis.set(major_formatter=FormatStrFormatter("%g"), minor_formatter=NullFormatter())
    for axes in row:
        axes.grid(alpha=0.25)


def _frame(axes: Axes, scores: np.ndarray) -> None:
    """Limits from the scores, as few seeds make bands far wider; logarithmic if they span decades."""
    scores = drawable(scores[np.isfinite(scores)])
    if not len(scores) or scores.min() == scores.max():
        return
    sizes = np.abs(scores)
    if (scores.min() > 0 or scores.max() < 0) and sizes.max() > 100 * sizes.min():
        axes.set_yscale("symlog", linthresh=sizes.min() / 2)
        axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
    scale = axes.yaxis.get_transform()
    low, high = scale.transform([scores.min(), scores.max()])
    axes.set_ylim(*scale.inverted().transform([low - 0.06 * (high - low), high + 0.06 * (high - low)]))
