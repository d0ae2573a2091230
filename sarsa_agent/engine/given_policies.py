"""Policies that the user gives: tables of probabilities, functions and SB3 models."""

from typing import Any

import numpy as np
from gymnasium import spaces

from sarsa_agent.storage.values import digest
from sarsa_envs.coordinates import Coordinates
from sarsa_envs.finite.policies import check_allowed, policy_table

MAX_TABULATED = 2**20  # states
MAX_WATCHED = 4096  # rows of a table that is checked for edits at each step; a longer one, at each `learn`
REPEATS = 32  # answers that code is asked for a second time, to tell whether it draws them


GivenPolicy = Any  # action probabilities, a function of the observation, or an SB3 model


def is_code(policy: Any) -> bool:
    return hasattr(policy, "predict") or callable(policy)


def identity(policy: Any) -> Any:
    """Equal for the same code, and for equal tables."""
    return id(policy) if is_code(policy) else digest(policy)


def edit_mark(policy: Any) -> tuple[bool, Any]:
    """A quick mark that changes when a table is edited or a model learns, after whether it is sure to."""
    if isinstance(policy, np.ndarray | list) and len(policy) <= MAX_WATCHED:
        return True, policy.tobytes() if isinstance(policy, np.ndarray) else repr(policy)
    return policy is None, (getattr(policy, "num_timesteps", None), getattr(policy, "_n_updates", None))


def as_given(name: str, policy: Any, states: spaces.Space, observed: spaces.Space, actions: Any) -> Any:
    """Checked probabilities, `(actions,)` or `(states, actions)`, or else code that has to stay code.

    Code is asked once about each observation of a Discrete space, so that engines and files get a table.
    """
    n = int(actions.n)
    if is_code(policy):
        if not isinstance(observed, spaces.Discrete) or observed.n > MAX_TABULATED:
            return policy
        code, first = policy, int(observed.start)
        policy = [ask(name, code, first + state, actions) for state in range(observed.n)]
        for state in np.linspace(0, observed.n - 1, REPEATS).astype(int).tolist():
            if not np.array_equal(ask(name, code, first + state, actions), policy[state]):
                raise ValueError(f"{name} gives different answers in one state. Return probabilities.")
    if isinstance(states, spaces.Discrete) and np.ndim(policy) == 2:
        return policy_table(policy, int(states.n), n, name)
    if np.ndim(policy) == 2:
        raise ValueError(f"{name} lists states, but they are {states}. Pass {n} probabilities or a function.")
    return policy_table(policy, 1, n, name)[0]


def ask(name: str, policy: Any, observation: Any, actions: Any) -> np.ndarray:
    """Action probabilities. A model gives its deterministic action; a function an action or probabilities."""
    if isinstance(policy, np.ndarray):
        return policy
    has_predict = hasattr(policy, "predict")
    answer = policy.predict(observation, deterministic=True)[0] if has_predict else policy(observation)
    if np.ndim(answer):
        return policy_table(answer, 1, int(actions.n), f"The answer of {name}")[0]
    chosen = np.arange(actions.start, actions.start + actions.n) == answer
    if not chosen.any():
        raise ValueError(f"{name} chose {answer!r}, which is not in {actions}.")
    return chosen.astype(float)


def ratios(target: np.ndarray, behaviour: np.ndarray) -> np.ndarray:
    """pi / b for each action."""
    target, behaviour = np.broadcast_arrays(target, behaviour)
    uncovered = (target > 0) & (behaviour == 0)
    if uncovered.any():
        *state, action = np.argwhere(uncovered)[0].tolist()
        raise ValueError(
            f"behaviour_policy never takes action {action}{f' in state {state[0]}' if state else ''}, but "
            "target_policy does, so its values cannot be learned. Give that action some probability."
        )
    return np.divide(target, behaviour, out=np.zeros(target.shape), where=behaviour > 0)


class GivenPolicies:
    """A behaviour and a target, each as `as_given` returns it."""

    def __init__(self, behaviour: Any, target: Any, states: spaces.Space[Any], actions: Any) -> None:
        self.behaviour, self.target, self.states, self._actions = behaviour, target, states, actions
        self.identity = identity(behaviour), identity(target)
        self.first_state = int(states.start) if isinstance(states, spaces.Discrete) else 0
        self.has_code = is_code(behaviour) or is_code(target)
        self.lists_states = any(not is_code(policy) and policy.ndim == 2 for policy in (behaviour, target))
        self.is_off_policy = behaviour is not target and (self.has_code or not (behaviour == target).all())
        if not self.has_code:
            ratios(target, behaviour)

    def check_allowed(self, allowed: np.ndarray) -> None:
        for name, policy in (("behaviour_policy", self.behaviour), ("target_policy", self.target)):
            if not is_code(policy):
                check_allowed(policy, allowed, name)

    def tables(self, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
        """The behaviour's probabilities and the ratios, with a row for each state, or else `n_rows`."""
        if self.has_code:
            return np.zeros((n_rows, self._actions.n)), np.zeros((n_rows, self._actions.n))
        ratio = ratios(self.target, self.behaviour)
        shape = ratio.shape if self.lists_states else (n_rows, len(ratio))
        return np.broadcast_to(self.behaviour, shape).copy(), np.broadcast_to(ratio, shape).copy()

    def target_at(self, rows: np.ndarray, coordinates: Coordinates) -> np.ndarray:
        """The target's probabilities, for observations as rows of coordinates."""
        if is_code(self.target):
            return np.array([self.at(coordinates.observation(row), "target") for row in rows])
        if self.target.ndim == 1:
            return np.tile(self.target, (len(rows), 1))
        if not isinstance(coordinates.space, spaces.Discrete):
            raise ValueError("Features do not tell the state that the policy needs. Use the unwrapped env.")
        return self.target[rows[:, 0].astype(int) - self.first_state]

    def at(self, observation: Any, which: str) -> np.ndarray:
        policy = getattr(self, which)
        if not is_code(policy) and policy.ndim == 2:
            return policy[int(observation) - self.first_state]
        return ask(f"{which}_policy", policy, observation, self._actions)

    def follow(self, observation: Any) -> tuple[np.ndarray, np.ndarray]:
        behaviour = self.at(observation, "behaviour")
        target = self.at(observation, "target") if self.is_off_policy else behaviour
        return behaviour, ratios(target, behaviour)
