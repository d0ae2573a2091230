"""The two pictures that most experiments are: learning curves, and scores against the step size.

As every drawing function, each fills in a figure and returns its findings by name.
"""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from sarsa_agent.reproduce.experiment import Experiment
from sarsa_agent.studies.plots import draw_band
from sarsa_agent.studies.report import count
from sarsa_agent.studies.statistics import Estimate, mean_interval, with_spread
from sarsa_envs.plots.canvas import plain_legend

Findings = dict[str, float]

_SYMBOLS = {"learning_rate": "α", "trace_decay": "λ", "n_steps": "n", "features.order": "order"}


class Line(NamedTuple):
    label: str
    x: np.ndarray
    y: np.ndarray  # (runs, points), and NaN where a run diverged


def learning_lines(experiment: Experiment, labels: Iterable[str]) -> Iterator[Line]:
    for label in labels:
        result = experiment.sweep(label)
        for candidate, scores in zip(result.candidates, result.scores, strict=True):
            yield Line(_name(label, candidate), result.positions, scores)


def step_size_lines(experiment: Experiment, labels: Iterable[str]) -> Iterator[Line]:
    """The mean score over training against α, for each value of the other settings."""
    for label in labels:
        result = experiment.sweep(label)
        others = [_name(label, candidate, "learning_rate") for candidate in result.candidates]
        alphas = np.array([candidate["learning_rate"] for candidate in result.candidates])
        with np.errstate(over="ignore"):
            means = result.scores.mean(axis=2)
        for name in dict.fromkeys(others):
            own = np.array(others) == name
            yield Line(name, alphas[own] * experiment.axes.get("tilings", 1), means[own].T)


def draw(axes: Any, lines: list[Line], options: dict[str, Any], **style: Any) -> None:
    """Means with 95% intervals or, for few runs, their range. A line ends where a run diverged."""
    entries = {}
    for index, line in enumerate(lines):
        mean, *ends = (np.clip(part, -1e6, 1e6) for part in with_spread(mean_interval, line.y))
        is_shown = np.clip(mean, *options["ylim"]) == mean  # the band of a runaway mean would cover the rest
        estimate = Estimate(mean, *np.where(is_shown, ends, np.nan))
        entries[line.label] = draw_band(axes, line.x, estimate, index, linewidth=1.3, **style)
    axes.set(**{name: value for name, value in options.items() if name not in ("tilings", "windows")})
    runs = dict.fromkeys(count(len(line.y), "run") for line in lines)
    axes.set_title(" or ".join(runs), loc="right", size="small")
    axes.grid(alpha=0.25)
    plain_legend(axes, entries, loc="center left", bbox_to_anchor=(1, 0.5), fontsize="small")


def window_means(lines: list[Line], windows: list[list[int]]) -> Findings:
    means = {}
    for line, (first, last) in itertools.product(lines, windows):
        span = f"episode {first}" if first == last else f"episodes {first}-{last}"
        means[f"{line.label}, {span}"] = line.y[:, (line.x >= first) & (line.x <= last)].mean()
    return means


def best_means(lines: list[Line], sign: int = -1) -> Findings:
    return {f"{line.label}, best α": sign * np.nanmax(sign * line.y.mean(axis=0)) for line in lines}


def learning_curves(experiment: Experiment, figure: Any) -> Findings:
    lines = list(learning_lines(experiment, experiment.parts))
    draw(figure.subplots(), lines, experiment.axes)
    return window_means(lines, experiment.axes["windows"])


def costs_by_step_size(experiment: Experiment, figure: Any, sign: int = -1) -> Findings:
    lines = list(step_size_lines(experiment, experiment.parts))
    draw(figure.subplots(), lines, experiment.axes, marker=".")
    return best_means(lines, sign)


def returns_by_step_size(experiment: Experiment, figure: Any) -> Findings:
    return costs_by_step_size(experiment, figure, sign=1)


def _name(label: str, candidate: dict[str, Any], left_out: str = "") -> str:
    settings = [f"{_SYMBOLS.get(k, k)} = {value:g}" for k, value in candidate.items() if k != left_out]
    return ", ".join([label] * (not label.startswith("_")) + settings)
