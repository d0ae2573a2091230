"""Policies of finite tasks, as tables of action probabilities."""

from typing import Any

import numpy as np


def policy_table(policy: Any, n_states: int, n_actions: int, name: str = "policy") -> np.ndarray:
    """Checked probabilities, given as `(actions,)` or `(states, actions)`, as a new array of the latter.

    None is the uniform policy. `name` is what errors call the argument.
    """
    if policy is None:
        return np.full((n_states, n_actions), 1 / n_actions)
    wanted = f"{name} must be action probabilities with shape ({n_actions},) or ({n_states}, {n_actions})"
    try:
        table = np.array(policy, float)
    except TypeError, ValueError:
        raise ValueError(f"{wanted}; got a {type(policy).__name__} that is no array of numbers.") from None
    if table.shape not in ((n_actions,), (n_states, n_actions)):
        hint = f" For one action in each state, pass numpy.eye({n_actions})[actions]."
        raise ValueError(f"{wanted}; got shape {table.shape}.{hint if table.shape == (n_states,) else ''}")
    rows = without_rounding(np.atleast_2d(table))
    totals = rows.sum(axis=1, keepdims=True)
    bad = ~(rows >= 0).all(axis=1) | ~(abs(totals[:, 0] - 1) <= 1e-6)
    if bad.any():
        place = f" in state {bad.argmax()}" if table.ndim == 2 else ""
        raise ValueError(
            f"{name} is {rows[bad.argmax()].tolist()}{place}, but probabilities must be "
            "0 or more and sum to 1."
        )
    return np.broadcast_to(rows / totals, (n_states, n_actions)).copy()


def without_rounding(chances: np.ndarray) -> np.ndarray:
    """Probabilities, with 0 for what is left of a difference such as 1 − 0.8 − 0.2.

    Such a residue is a whole number of the last bits of larger numbers. A tiny chance that was meant is not.
    """
    with np.errstate(invalid="ignore"):
        is_residue = (abs(chances) < 1e-15) & ((chances < 0) | (chances * 2.0**60 % 1 == 0))
    return np.where(is_residue, 0.0, chances)


def check_allowed(policy: np.ndarray, allowed: np.ndarray | None, name: str) -> None:
    """Refuse probabilities that give a chance to an action which the task forbids."""
    for state, action in [] if allowed is None else np.argwhere((policy > 0) & ~allowed)[:1]:
        raise ValueError(
            f"{name} takes action {action} in state {state}, where it is forbidden. Give it 0 there."
        )
