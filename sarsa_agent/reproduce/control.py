"""The control experiments with pictures of their own."""

from typing import Any

import numpy as np

from sarsa_agent.reproduce import curves
from sarsa_agent.reproduce.curves import Findings, draw
from sarsa_agent.reproduce.experiment import Experiment
from sarsa_envs import plots


def windy_gridworld(experiment: Experiment, figure: Any) -> Findings:
    run, (left, right) = experiment.paths("SARSA"), figure.subplots(1, 2)
    run.model.set_random_seed(0)
    lengths = np.array(run.model.learn(run.positions[-1]).env.envs[0].get_episode_lengths())
    left.plot(np.cumsum(lengths), np.arange(1, len(lengths) + 1))
    left.set(xlabel="Steps", ylabel="Episodes")
    left.set_title("1 run", loc="right", size="small")
    plots.value_map(run.model.env, run.model, right)
    plots.policy_arrows(run.model.env, run.model, right)
    return {"episodes in 8,000 steps": len(lengths), "mean length of the last 30": lengths[-30:].mean()}


def cliff_step_sizes(experiment: Experiment, figure: Any) -> Findings:
    findings: Findings = {}
    for axes, period in zip(figure.subplots(1, 2, sharey=True), ("interim", "asymptotic"), strict=True):
        labels = [label for label in experiment.parts if label.endswith(period)]
        lines = list(curves.step_size_lines(experiment, labels))
        draw(axes, lines, experiment.axes, marker=".")
        findings |= curves.best_means(lines, 1)
        findings |= {f"{line.label}, largest α": line.y[:, -1].mean() for line in lines}
    return findings


def maximization_bias(experiment: Experiment, figure: Any) -> Findings:
    # An episode has a second step only after going left.
    lengths = curves.learning_lines(experiment, experiment.parts)
    lines = [line._replace(y=100 * (line.y - 1)) for line in lengths]
    axes = figure.subplots()
    draw(axes, lines, experiment.axes)
    axes.axhline(5, color="0.3", linestyle="--", linewidth=1)
    axes.annotate("the best ε-greedy policy", (5, 6.5), size="small")
    return curves.window_means(lines, experiment.axes["windows"])


def cost_to_go(experiment: Experiment, figure: Any) -> Findings:
    shots: list[tuple[str, np.ndarray]] = []
    for label, unit in (("first steps", "Step"), ("episodes", "Episode")):
        run = experiment.paths(label)
        shots += [(f"{unit} {at:,}", run.weights[0, k]) for k, at in enumerate(run.positions)]
    space = run.model.observation_space
    points = np.stack(np.meshgrid(*np.linspace(space.low, space.high, 50).T), axis=-1).reshape(-1, 2)
    findings = {}
    for k, (name, weights) in enumerate(shots):
        run.model.weights = weights
        axes = plots.cost_to_go(run.model.env, run.model, figure.add_subplot(2, 3, k + 1, projection="3d"))
        axes.set(title=name, zlabel="")
        findings[f"highest cost, {name.lower()}"] = -run.model.q_values(points).max(axis=1).min()
    return findings


def access_control(experiment: Experiment, figure: Any) -> Findings:
    run, (left, right) = experiment.paths("DifferentialSARSA"), figure.subplots(1, 2)
    task = run.model.env.envs[0].unwrapped
    q = run.weights[0, -1].reshape(task.n_servers + 1, len(task.priorities), 2)
    policy = q[1:].argmax(axis=2).T
    left.imshow(policy, cmap="Blues", vmin=-0.2, vmax=2, extent=(0.5, 10.5, 3.5, -0.5), aspect="auto")
    left.set(xlabel="Free servers", ylabel="Priority", title="Dark: accept", xticks=range(1, 11))
    left.set_yticks(range(4), task.priorities)
    q[0, :, 1] = q[0, :, 0]  # with no free server, both actions reject
    right.plot(q.max(axis=2), label=[f"priority {priority}" for priority in task.priorities])
    right.set(xlabel="Free servers", ylabel="Differential value of the best action")
    right.set_title("1 run", loc="right", size="small")
    right.legend(frameon=False)
    return {
        "estimate of the reward per step": run.population.learned["rule.Differential.average_reward"][0, 0],
        "reward per step earned": run.population.totals.reward[0] / run.population.steps[0],
    }
