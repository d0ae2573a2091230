"""The prediction experiments with pictures of their own."""

from typing import Any

import numpy as np

from sarsa_agent.reproduce import curves
from sarsa_agent.reproduce.curves import Findings, draw
from sarsa_agent.reproduce.experiment import Experiment
from sarsa_envs import analysis, plots


def random_walk(experiment: Experiment, figure: Any) -> Findings:
    run, (left, right) = experiment.paths("one run"), figure.subplots(1, 2)
    estimates = {f"After episode {at}": run.weights[0, k] for k, at in enumerate(run.positions)}
    plots.values_against_truth(run.model.exact, estimates, left)
    lines = list(curves.learning_lines(experiment, ["TD", "Monte Carlo"]))
    draw(right, lines, experiment.axes)
    return curves.window_means(lines, experiment.axes["windows"])


def monte_carlo_groups(experiment: Experiment, figure: Any) -> Findings:
    run, axes = experiment.paths("Monte Carlo"), figure.subplots()
    exact, weights = run.model.exact, run.weights[0, -1]
    plots.values_against_truth(exact, {"Monte Carlo, 1 run": weights}, axes)
    shares = axes.twinx()
    shares.fill_between(range(exact.n_rows), exact.distribution, color="0.5", alpha=0.3, linewidth=0.5)
    shares.set(ylabel="Share of visits", ylim=(0, 0.015))
    return {
        "RMSVE": exact.rmsve(weights),
        "RMSVE of the best fit": exact.rmsve(exact.best_fit),
        "% of visits at the start": 100 * exact.distribution.max(),
    }


def td_groups(experiment: Experiment, figure: Any) -> Findings:
    run, (left, right) = experiment.paths("TD"), figure.subplots(1, 2)
    exact, weights = run.model.exact, run.weights[0, -1]
    plots.values_against_truth(exact, {"TD, 1 run": weights}, left)
    lines = list(curves.step_size_lines(experiment, ["_n"]))
    draw(right, lines, experiment.axes, marker=".")
    errors = {"RMSVE": exact.rmsve(weights), "RMSVE of the fixed point": exact.rmsve(exact.fixed_point())}
    return errors | curves.best_means(lines)


def baird(experiment: Experiment, figure: Any) -> Findings:
    """One sampled run beside the expected updates."""
    (rule,) = experiment.parts
    run = experiment.paths(rule)
    findings: Findings = {}
    model, exact = run.model, run.model.exact
    beta = getattr(model, "secondary_learning_rate", None)
    total = run.positions[-1]
    mean = analysis.mean_path(exact, total, model.learning_rate, rule=rule, secondary_learning_rate=beta)
    paths = {"sampled": (run.positions, run.weights[0]), "expected": (range(len(mean)), mean)}
    for axes, (name, (steps, weights)) in zip(figure.subplots(1, 2, sharey=True), paths.items(), strict=True):
        lines = axes.plot(steps, weights, linewidth=1.2, label=[f"w{k + 1}" for k in range(weights.shape[1])])
        if beta:
            lines += axes.plot(steps, exact.rmsve(weights), "k--", label="RMSVE")
            lines += axes.plot(steps, exact.rmspbe(weights), "k:", label="RMSPBE")
            findings[f"{name}, RMSVE"] = exact.rmsve(weights[-1])
            findings[f"{name}, RMSPBE"] = exact.rmspbe(weights[-1])
        else:
            findings[f"{name}, w8"] = weights[-1, -1]
        axes.set(xlabel="Steps", title=f"{name.capitalize()} updates" + ", 1 run" * (name == "sampled"))
    figure.legend(handles=lines, loc="outside right center", frameon=False)
    return findings


def mean_path(experiment: Experiment, figure: Any) -> Findings:
    run, (left, right) = experiment.paths("SARSA"), figure.subplots(1, 2)
    model, policy = run.model, run.model.behaviour_policy
    exact = analysis.evaluate(model.env, model.features, policy, policy, action_values=True)
    mean = analysis.mean_path(exact, run.positions[-1], model.learning_rate)[list(run.positions)]
    goal = exact.fixed_point()
    largest = np.argsort(-abs(goal))[:4].tolist()
    plots.weight_paths(mean, run.weights, left, weights=largest, steps=run.positions)
    plots.weight_plane(mean, run.weights, right, weights=(largest[0], largest[1]), goal=goal)
    left.set_title(f"{len(run.weights)} runs", loc="right", size="small")
    gaps = np.linalg.norm(run.weights.mean(0) - mean, axis=1)
    return {
        "length of the fixed point": np.linalg.norm(goal),
        "distance from the mean path's end to it": np.linalg.norm(mean[-1] - goal),
        "largest gap between the runs' mean and the mean path": gaps.max(),
    }
