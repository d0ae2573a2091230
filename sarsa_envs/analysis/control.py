"""Optimal values and policies, by policy iteration."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from sarsa_envs.analysis import graphs
from sarsa_envs.analysis.chain import Chain, expectation
from sarsa_envs.analysis.labels import AVERAGE_REWARD, Value, label
from sarsa_envs.analysis.model import Model, as_env, discount_of, model_of, published_of, table_of

# Actions whose values differ by less than this share of their own sizes may differ by rounding alone.
TIE = 1e-11
FINE_TIE = 1e-15  # smaller gaps are tried out, since over a long horizon they can add up
LOOK_AHEAD = 30  # sweeps between two solves: they carry news across a grid for far less


@dataclass(frozen=True, eq=False)
class Solution:
    """Under the average-reward criterion, the values are differential, with a long-run mean of zero."""

    start_value: Value
    average_reward: Value | None  # under that criterion only
    values: np.ndarray = field(repr=False)
    q_values: np.ndarray = field(repr=False)  # (states, actions)
    policy: np.ndarray = field(repr=False)  # one action for each state
    gamma: float = field(repr=False)

    @property
    def label(self) -> str:
        return self.start_value.label


def solve(env: Any, gamma: float | None = None, *, average_reward: bool | None = None) -> Solution:
    """The best that any policy can do on a finite task, ignoring its time limit.

    The criterion defaults to the task's published one. With gamma 1, a state from which every
    policy may lose for ever is worth −infinity.
    """
    env = as_env(env)
    model = model_of(table_of(env))
    if is_scored_by_average(env, model, gamma, average_reward):
        best = _best_average(model)
    else:
        best = best_discounted(model, discount_of(env, gamma))
    if (allowed := published_of(env).allowed) is None:
        return best
    # In the table, a forbidden action does what its state's first allowed action does.
    policy = np.where(allowed[np.arange(model.n_states), best.policy], best.policy, allowed.argmax(axis=1))
    return replace(best, policy=policy, q_values=np.where(allowed, best.q_values, -np.inf))


def is_scored_by_average(env: Any, model: Model, gamma: float | None, asked: bool | None) -> bool:
    if asked and gamma not in (None, 1):
        raise ValueError("The average reward has no discount. Pass gamma or average_reward=True, not both.")
    if asked and model.endings.any():
        raise ValueError("The average reward is for tasks that never end, and this one does. Use gamma=1.")
    return published_of(env).average_reward and gamma in (None, 1) if asked is None else asked


class _Judged(NamedTuple):
    """A policy's values and action values, each with the size that its rounding error is a share of."""

    policy: np.ndarray
    values: np.ndarray
    sizes: np.ndarray
    q_values: np.ndarray
    q_sizes: np.ndarray

    def beats(self, other: _Judged) -> bool:
        margin = TIE * (self.sizes + other.sizes)
        return bool(
            (self.values > other.values + margin).any() and (self.values >= other.values - margin).all()
        )


def _judged(model: Model, policy: np.ndarray, gamma: float) -> _Judged:
    chain = Chain(model, policy)
    values, sizes = chain.values(gamma), chain.sizes(gamma)
    if np.isposinf(values).any():
        raise ValueError(
            f"With gamma 1, a policy can gain without end from state {values.argmax()}. "
            "Pass a gamma below 1 or, for a task that never ends, average_reward=True."
        )
    return _Judged(policy, values, sizes, model.backup(values, gamma), _unsigned(model).backup(sizes, gamma))


def best_discounted(model: Model, gamma: float) -> Solution:
    best = _judged(model, _first_policy(model, gamma), gamma)
    while (better := _next(model, best, gamma)) is not None:
        best = better
    start_value = Value(expectation(model.start, best.values), label(gamma))
    return Solution(start_value, None, best.values, best.q_values, best.policy, gamma)


def _next(model: Model, now: _Judged, gamma: float) -> _Judged | None:
    """A better policy, or None if there is none."""
    policy = _improved(now.policy, now.q_values, TIE * now.q_sizes)
    if (policy != now.policy).any():
        return _judged(model, _looking_ahead(model, policy, now, gamma), gamma)
    is_losing = now.values < -TIE * now.sizes
    if gamma == 1 and is_losing.any():  # a loop that costs nothing beats a way out that does
        resting = _resting(model) & is_losing[:, None]
        policy = np.where(resting.any(axis=1), resting.argmax(axis=1), now.policy)
        if (policy != now.policy).any():
            return _judged(model, policy, gamma)
    policy = _improved(now.policy, now.q_values, FINE_TIE * now.q_sizes)
    if (policy == now.policy).all():
        return None
    try:
        tried = _judged(model, policy, gamma)
    except ValueError:  # a choice among true ties has closed a loop
        return None
    return tried if tried.beats(now) else None


def _improved(policy: np.ndarray, q_values: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """Keeps each action unless another is clearly better, which rules out cycles among ties."""
    states, at_least = np.arange(len(policy)), q_values - margins
    best = at_least.argmax(axis=1)
    return np.where(at_least[states, best] > q_values[states, policy] + margins[states, policy], best, policy)


def _looking_ahead(model: Model, policy: np.ndarray, now: _Judged, gamma: float) -> np.ndarray:
    states, q_values = np.arange(model.n_states), now.q_values
    for _ in range(LOOK_AHEAD):
        q_values = model.backup(q_values[states, policy], gamma)
        reached = abs(np.where(np.isfinite(q_values), q_values, 0.0))  # values may outgrow their first sizes
        policy = _improved(policy, q_values, TIE * np.maximum(now.q_sizes, reached))
    return policy


def _unsigned(model: Model) -> Model:
    return model._replace(rewards=abs(model.rewards))


def _resting(model: Model) -> np.ndarray:
    """The pairs from which no reward need ever be paid again."""
    return graphs.lasting(model, model.rewards.reshape(model.n_states, -1) == 0)


def _first_policy(model: Model, gamma: float) -> np.ndarray:
    """A policy whose values are finite wherever any policy's are.

    It heads for the best-paid ending, which on most grids is already close to optimal.
    """
    rewards = model.rewards.reshape(model.n_states, -1)
    allowed, ends = np.ones(rewards.shape, bool), model.endings.reshape(rewards.shape) > 0
    policy, has_way = rewards.argmax(axis=1), np.zeros(model.n_states, bool)
    if ends.any():
        prizes = ends & (rewards > 0)
        policy, has_way = graphs.heading_for(model, ends, allowed)
        if prizes.any():
            eager, can_win = graphs.heading_for(model, prizes, allowed)
            policy = np.where(can_win, eager, policy)
    if gamma < 1 or has_way.all():
        return policy

    resting = _resting(model)
    while True:
        policy, has_way = graphs.heading_for(model, ends | resting, allowed)
        safe = graphs.lasting(model, allowed & has_way[:, None])
        if (safe == allowed).all():
            break
        allowed = safe
    if (rewards[~has_way] * ~ends[~has_way] > 0).any():
        raise ValueError(
            f"With gamma 1, any policy may be paid for ever from state {(~has_way).argmax()}. "
            "Pass a gamma below 1 or, for a task that never ends, average_reward=True."
        )
    return np.where(resting.any(axis=1), resting.argmax(axis=1), policy)


def _best_average(model: Model) -> Solution:
    """Multichain policy iteration (Puterman 1994, section 9.2): raise the gain first, then the values."""
    policy = model.rewards.reshape(model.n_states, -1).argmax(axis=1)
    while True:
        chain = Chain(model, policy)
        values, gains = chain.differential_values, chain.gains
        next_gains = (model.transitions @ gains).reshape(model.n_states, -1)
        q_values = model.backup(values, 1.0) - gains[:, None]
        gain_sizes, sizes = chain.average_sizes()
        gain_margins = TIE * (model.transitions @ gain_sizes).reshape(model.n_states, -1)
        better = _improved(policy, next_gains, gain_margins)
        if (better == policy).all():
            keeps_gain = next_gains >= (gains - TIE * gain_sizes)[:, None] - gain_margins
            margins = TIE * _unsigned(model).backup(sizes, 1.0)
            better = _improved(policy, np.where(keeps_gain, q_values, -np.inf), margins)
        if (better == policy).all():
            start_value = Value(model.start @ values, "differential value, ignoring the time limit")
            average = Value(model.start @ gains, AVERAGE_REWARD)
            return Solution(start_value, average, values, q_values, policy, 1.0)
        policy = better
