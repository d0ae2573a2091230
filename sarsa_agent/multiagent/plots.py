"""Pictures of training and evaluation in games."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sarsa_agent.multiagent.history import History
from sarsa_envs.plots.canvas import literal

POINTS = 64
MAX_NAMED = 10  # players or joint actions in a legend
DASHES = ("-", "--", ":", "-.")  # players who share their rewards would hide each other
_BESIDE = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}


def plot_history(history: History) -> Figure:
    """Each player's return over the steps of training and, for matrix games, the joint actions."""
    frame = history.frame(POINTS)
    figure = Figure(figsize=(7, 6 if history.joint_names else 3.6), layout="constrained")
    panels = figure.subplots(2 if history.joint_names else 1, sharex=True, squeeze=False)[:, 0]
    finished = frame[frame["games"] > 0]
    for seat, player in enumerate(history.players):
        style = DASHES[seat % len(DASHES)]
        panels[0].plot(finished["step"], finished[str(player)], style, label=literal(player))
    panels[0].set(ylabel="Return in a game")
    if len(history.players) <= MAX_NAMED:
        panels[0].legend(**_BESIDE)
    if history.joint_names:
        shares = frame[history.joint_names]
        if shares.shape[1] > MAX_NAMED:
            common = shares[shares.mean().nlargest(MAX_NAMED - 1).index]
            shares = common.assign(others=1 - common.sum(axis=1))
        panels[1].stackplot(frame["step"], shares.to_numpy().T, labels=shares.columns)
        panels[1].set(ylabel="Share of steps", ylim=(0, 1), xmargin=0)
        panels[1].legend(title="Joint action", reverse=True, **_BESIDE)
    panels[-1].set(xlabel="Steps")
    return figure


def plot_returns(returns: pd.DataFrame) -> Figure:
    """How each player's returns are spread over the games of an evaluation."""
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    labels = [f"{literal(player)}: mean {mean:.3g}" for player, mean in returns.mean().items()]
    axes.hist(returns.to_numpy(), np.histogram_bin_edges(returns, 21).tolist(), label=labels)
    axes.set(xlabel="Return in a game", ylabel="Games")
    if len(labels) <= MAX_NAMED:
        axes.legend(frameon=False)
    return figure
