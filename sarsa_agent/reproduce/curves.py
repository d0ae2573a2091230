"""The two pictures that most experiments are: learning curves, and scores against the step size.

As every drawing function, each fills in a figure and returns its findings by name.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from sarsa_agent.reproduce.experiment import Experiment
from sarsa_agent.studies import Sweep
from sarsa_agent.studies.plots import add_legend, draw_band
from sarsa_agent.studies.report import count
from sarsa_agent.studies.statistics import Estimate, mean_interval, with_spread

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
        result: Sweep = experiment.sweep(label)
        others = [
            _name(label, {k: v for k, v in c.items() if k != "learning_rate"}) for c in result.candidates
        ]
        alphas = np.array([candidate["learning_rate"] for candidate in result.candidates])
        with np.errstate(over="ignore"):
            means = result.scores.mean(axis=2)
        for name in dict.fromkeys(others):
            own = np.array(others) == name
            yield Line(name, alphas[own] * experiment.axes.get("tilings", 1), means[own].T)


def draw(axes: Any, lines: list[Line], options: dict[str, Any], **style: Any) -> None:
    """Means with 95% intervals or, for few runs, their range. A line ends where a run diverged."""
    entries = []
    for index, line in enumerate(lines):
        mean, *ends = (np.clip(part, -1e6, 1e6) for part in with_spread(mean_interval, line.y))
        is_shown = np.clip(mean, *options["ylim"]) == mean  # the band of a runaway mean would cover the rest
        estimate = Estimate(mean, *np.where(is_shown, ends, np.nan))
        entries.append((draw_band(axes, line.x, estimate, index, linewidth=1.3, **style), line.label))
    axes.set(**{name: value for name, value in options.items() if name not in ("tilings", "windows")})
    axes.set_title(
        " or ".join(dict.fromkeys(count(len(line.y), "run") for line in lines)), loc="right", size="small"
    )
    axes.grid(alpha=0.25)
    add_legend(axes, entries, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def window_means(lines: list[Line], windows: list[list[int]]) -> Findings:
    return {
        f"{line.label}, episode{f' {first}' if first == last else f's {first}-{last}'}": line.y[
            :, (line.x >= first) & (line.x <= last)
        ].mean()
        for line in lines
        for first, last in windows
    }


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


def _name(label: str, candidate: dict[str, Any]) -> str:
    settings = [f"{_SYMBOLS.get(name, name)} = {value:g}" for name, value in candidate.items()]
    return ", ".join([label] * (not label.startswith("_")) + settings)
