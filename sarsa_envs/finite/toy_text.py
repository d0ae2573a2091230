"""Outcome tables from Gymnasium-style `P` tables."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sarsa_envs.finite.outcomes import OutcomeTable, outcome_table


def table_from_p(P: Any, start: ArrayLike) -> OutcomeTable:
    """`P[state][action]` lists `(probability, next_state, reward, terminated)`."""
    rows = [(s, a, *outcome) for s in range(len(P)) for a in range(len(P[s])) for outcome in P[s][a]]
    state, action, probability, next_state, reward, terminated = np.array(rows, float).T
    return outcome_table(
        len(P[0]),
        start,
        state=state,
        action=action,
        probability=probability,
        next_state=next_state,
        reward=reward,
        terminated=terminated,
    )
