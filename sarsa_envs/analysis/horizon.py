"""Answers within a time limit, which take one sweep for each step."""

import functools

import numpy as np

from sarsa_envs.analysis import graphs
from sarsa_envs.analysis.chain import Chain
from sarsa_envs.analysis.model import Model

MAX_WORK = 4e9  # outcomes times sweeps: some seconds
_SWEEP_COST = 10_000  # a sweep's fixed cost, in outcomes


def best_within(model: Model, gamma: float, steps: int, tolerance: float = 1e-12) -> np.ndarray | None:
    """The best `(states, actions)` values with this many steps left, or None if that takes too long."""
    everywhere = graphs.averaging(np.ones((model.n_states, model.n_actions))) @ model.transitions
    matters = graphs.reached(everywhere, model.start > 0)
    values = np.zeros(model.n_states)
    for step in range(1, _affordable(model.transitions.nnz) + 1):
        q_values = model.backup(values, gamma)
        values, before = functools.reduce(np.maximum, q_values.T), values
        if step == steps or (abs(values - before) <= tolerance * abs(values))[matters].all():
            return q_values
    return None


def shares_within(chain: Chain, steps: int) -> np.ndarray | None:
    """Each state's share of the steps of episodes cut at `steps`, or None if that takes too long."""
    backward, mass, visits = chain.transitions.T, chain.start, np.zeros(len(chain.start))
    for step in range(1, _affordable(backward.nnz) + 1):
        visits += mass
        mass, before = backward @ mass, mass
        if step == steps or abs(mass - before).sum() * (steps - step) < 1e-6:
            visits += (steps - step) * mass
            return visits / visits.sum()
    return None


def _affordable(n_outcomes: int) -> int:
    return int(MAX_WORK / (n_outcomes + _SWEEP_COST))
