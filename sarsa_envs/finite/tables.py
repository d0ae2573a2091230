"""Outcome tables from the arrays and `P` tables in which people write their MDPs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from sarsa_envs import checks
from sarsa_envs.finite.outcomes import OutcomeTable, listed_table
from sarsa_envs.finite.policies import without_rounding

STATE, ACTION, CHANCE, REWARD = 0, 1, 2, 4  # columns of listed outcomes
Task = tuple[OutcomeTable, np.ndarray | None]  # with each pair's flag, if some actions are forbidden


def from_arrays(transitions: Any, rewards: Any, terminal: Any, start: Any, order: str | None) -> Task:
    is_action_first = order == "action_first" or (order is None and _lists_matrices(transitions))
    matrix = sparse.coo_array(_by_pair("transitions", transitions, is_action_first))
    n, n_actions = matrix.shape[1], matrix.shape[0] // matrix.shape[1]
    state, action = np.divmod(matrix.row, n_actions)
    shape = None if _is_sparse(rewards) else _array("rewards", rewards).shape
    if shape in ((n,), (n, n_actions)):
        by_pair = np.broadcast_to(_array("rewards", rewards).reshape(n, -1), (n, n_actions))
        reward, forbidden = by_pair[state, action], np.isneginf(by_pair)
    else:
        by_outcome = (
            _by_pair("rewards", rewards, is_action_first) if shape is None or len(shape) == 3 else None
        )
        if by_outcome is None or by_outcome.shape != matrix.shape:
            raise ValueError(f"rewards must have shape ({n},), {n, n_actions} or that of transitions.")
        reward = by_outcome[matrix.row, matrix.col]
        forbidden = np.isneginf(np.asarray(by_outcome.sum(axis=1))).reshape(n, -1)
        forbidden &= matrix.sum(axis=1).reshape(n, -1) == 0  # other rows are judged by their outcomes
    ends = _terminal_mask(terminal, n)
    given = np.array([state, action, matrix.data, matrix.col, reward, ends[matrix.col]])[:, ~ends[state]]
    idle = [(s, a, 1.0, s, 0.0, True) for s in np.flatnonzero(ends) for a in range(n_actions)]
    first = _start_distribution(start, n)
    if first[ends].any():
        raise ValueError(
            f"State {(ends & (first != 0)).argmax()} is both a start and terminal. Change start=."
        )
    outcomes = np.concatenate([given.T, np.array(idle, float).reshape(-1, 6)])
    return _task(outcomes, first, forbidden & ~ends[:, None])


def from_p(P: Any, start: Any) -> Task:
    """`P[state][action]` lists `(probability, next_state, reward, terminated)`."""
    states = _numbered(P, "P", "state")
    n_actions = len(_numbered(states[0], "P[0]", "action"))
    outcomes = []
    for state, entry in enumerate(states):
        actions = _numbered(entry, f"P[{state}]", "action")
        if len(actions) != n_actions:
            raise ValueError(
                f"P[{state}] has {len(actions)} actions, but P[0] has {n_actions}. Give all as many."
            )
        for action, listed in enumerate(actions):
            try:
                outcomes += [
                    (state, action, float(p), -1.0 if s is None else float(s), float(r), float(end))
                    for p, s, r, end in listed
                ]
            except TypeError, ValueError:
                raise ValueError(
                    f"P[{state}][{action}] must list (probability, next_state, reward, terminated); "
                    f"got {listed!r}."
                ) from None
    first = _start_distribution(start, len(states))
    return _task(np.array(outcomes).reshape(-1, 6), first, np.zeros((len(states), n_actions), bool))


def _task(outcomes: np.ndarray, start: np.ndarray, forbidden: np.ndarray) -> Task:
    """Each forbidden action gets the outcomes of its state's first allowed one, so the table stays finite."""
    state, action = outcomes[:, STATE].astype(int), outcomes[:, ACTION].astype(int)
    is_ruinous = np.isneginf(outcomes[:, REWARD]) & (without_rounding(outcomes[:, CHANCE]) > 0)
    allowed, n_actions = ~forbidden, forbidden.shape[1]
    allowed[state[is_ruinous], action[is_ruinous]] = False
    if allowed.all():
        return listed_table(n_actions, start, outcomes), None
    if not allowed.any(axis=1).all():
        raise ValueError(
            f"State {allowed.any(axis=1).argmin()}: every action has a reward of -inf. Allow one of them."
        )
    firsts = np.flatnonzero(action == allowed.argmax(axis=1)[state])
    copied, stand_in_for = np.nonzero(~allowed[state[firsts]])
    stand_ins = outcomes[firsts[copied]]
    stand_ins[:, ACTION] = stand_in_for
    return listed_table(
        n_actions, start, np.concatenate([outcomes[allowed[state, action]], stand_ins])
    ), allowed


def _lists_matrices(given: Any) -> bool:
    is_list = isinstance(given, list | tuple) or (isinstance(given, np.ndarray) and given.dtype == object)
    return is_list and any(map(sparse.issparse, given))


def _is_sparse(given: Any) -> bool:
    return sparse.issparse(given) or _lists_matrices(given)


def _by_pair(name: str, given: Any, is_action_first: bool) -> Any:
    """A matrix, sparse or dense, with a row for each `state * n_actions + action`."""
    if _lists_matrices(given):
        parts = [sparse.csr_array(part) for part in given]
        if len({part.shape for part in parts}) > 1:
            raise ValueError(f"The matrices in {name} must have one shape; got {[p.shape for p in parts]}.")
        shape, rows = (len(parts), *parts[0].shape), sparse.vstack(parts)
    else:
        rows = given if sparse.issparse(given) else _array(name, given)
        shape = rows.shape
    if len(shape) == 2 and sparse.issparse(rows):
        fits = 0 not in shape and shape[0] % shape[1] == 0
    else:
        fits = 0 not in shape and len(shape) == 3 and shape[int(is_action_first)] == shape[2]
    if not fits:
        wanted, other = "(states, actions, states)", 'If the action comes first, pass order="action_first".'
        if is_action_first:
            wanted, other = "(actions, states, states)", 'If the state comes first, pass order="state_first".'
        raise ValueError(
            f"{name} must have shape {wanted}, or a sparse row for each pair; got {rows.shape}. {other}"
        )
    rows = rows.reshape((-1, shape[-1]))
    rows = sparse.csr_array(rows) if sparse.issparse(rows) else rows
    return rows[np.arange(rows.shape[0]).reshape(-1, shape[-1]).T.ravel()] if is_action_first else rows


def _numbered(entries: Any, name: str, kind: str) -> list[Any]:
    """A list, or a dict keyed 0, 1, 2, ... (as strings, after a trip through JSON), as a list."""
    if not isinstance(entries, Mapping | list | tuple | np.ndarray) or not len(entries):
        raise ValueError(f"{name} must be a list or dict with an entry for each {kind}; got {entries!r}.")
    if not isinstance(entries, Mapping):
        return list(entries)
    keyed = {str(key): entry for key, entry in entries.items()}
    try:
        return [keyed[str(number)] for number in range(len(entries))]
    except KeyError as missing:
        raise ValueError(
            f"{name} has no {kind} {missing.args[0]}. Number them from 0, with no gaps."
        ) from None


def _start_distribution(start: Any, n_states: int) -> np.ndarray:
    given = _array("start", start)
    if given.ndim == 0:
        return np.arange(n_states) == checks.whole_number("start", given.item(), 0, n_states - 1)
    if given.shape != (n_states,):
        raise ValueError(f"start must be one state or {n_states} probabilities; got shape {given.shape}.")
    return without_rounding(given)


def _terminal_mask(terminal: Any, n_states: int) -> np.ndarray:
    given = np.ravel([] if terminal is None else list(terminal) if isinstance(terminal, set) else terminal)
    if given.dtype == bool and len(given) == n_states:
        return given
    states = [checks.whole_number("A terminal state", state, 0, n_states - 1) for state in given.tolist()]
    if len(states) == n_states and set(states) <= {0, 1}:
        raise ValueError("terminal looks like a mask of 0s and 1s. Pass Booleans, or list the states.")
    return np.isin(np.arange(n_states), states)


def _array(name: str, value: Any) -> np.ndarray:
    try:
        return np.asarray(value, float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers, with rows of equal length: {error}") from None
