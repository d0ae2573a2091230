"""What a given policy earns, and the most that an evaluation could show."""

from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import concatenate, create_empty_array

from sarsa_envs.analysis import graphs
from sarsa_envs.analysis.chain import Chain, expectation
from sarsa_envs.analysis.control import best_discounted, is_scored_by_average
from sarsa_envs.analysis.discretisation import near_optimal
from sarsa_envs.analysis.horizon import best_within
from sarsa_envs.analysis.labels import AVERAGE_REWARD, Value, label
from sarsa_envs.analysis.model import (
    as_env,
    discount_of,
    dynamics_of,
    model_of,
    observation_wrappers,
    published_of,
    table_of,
    time_limit_of,
)
from sarsa_envs.classics.cart_pole import cart_pole_of
from sarsa_envs.finite.outcomes import OutcomeTable
from sarsa_envs.finite.policies import policy_table
from sarsa_envs.portable.origins import inherits


def policy_value(
    env: Any, model: Any, gamma: float | None = None, *, average_reward: bool | None = None
) -> Value:
    """The exact start value of a model's deterministic policy, to set beside `solve`'s.

    `model` is anything with SB3's `predict`, or one action for each state, or a table of action
    probabilities. The discount is the task's, not the model's. A task that is scored by its
    average reward gives that. With gamma 1, a policy that may lose for ever is worth −infinity.
    """
    env = as_env(env)
    task = model_of(table_of(env))
    states = np.arange(task.n_states)
    policy = actions_of(env, model, states) if hasattr(model, "predict") else np.asarray(model)
    if policy.shape == (task.n_states,) and policy.dtype.kind in "iu":
        if not ((policy >= 0) & (policy < task.n_actions)).all():
            raise ValueError(f"The policy takes actions outside 0 to {task.n_actions - 1}.")
    else:
        policy = policy_table(model, task.n_states, task.n_actions, "A policy with no predict method")
    chain = Chain(task, policy)
    if (allowed := published_of(env).allowed) is not None:
        offends = chain.averaging @ ~allowed.ravel() > 0
        if (offends & graphs.reached(chain.transitions, task.start > 0)).any():
            return Value(-np.inf, "the policy takes a forbidden action")
    if is_scored_by_average(env, task, gamma, average_reward):
        return Value(task.start @ chain.gains, AVERAGE_REWARD)
    discount = discount_of(env, gamma)
    return Value(expectation(task.start, chain.values(discount)), label(discount))


def actions_of(env: gym.Env[Any, Any], model: Any, observations: np.ndarray) -> np.ndarray:
    """The model's deterministic action for each of the bare task's observations."""
    batches = as_seen(env, model, observations)
    return np.concatenate([np.ravel(model.predict(batch, deterministic=True)[0]) for batch in batches])


def as_seen(env: gym.Env[Any, Any], model: Any, observations: np.ndarray) -> Iterator[Any]:
    """The bare task's observations in batches, after the env's observation wrappers."""
    space, layers = env.observation_space, observation_wrappers(env)
    if getattr(model, "observation_space", space) != space:
        raise ValueError(
            f"The model reads {model.observation_space}, but the env gives {space}. "
            "Pass the env with the observation wrappers that the model was trained on."
        )
    step = max(1, 2**22 // gym.spaces.flatdim(space))  # SB3 makes each observation dense
    for first in range(0, len(observations), step):
        batch: Any = observations[first : first + step]
        for layer in layers:
            batch = [layer.observation(observation) for observation in batch]
        buffer: Any = create_empty_array(space, len(batch)) if layers else None
        yield concatenate(space, batch, buffer) if layers else batch


def best_return(env: Any) -> Value | None:
    """The best expected undiscounted return within the env's time limit, or None if it is not known.

    Evaluation episodes measure the same thing, so plots may draw the two together.
    """
    env = as_env(env)
    limit = time_limit_of(env)
    try:
        dynamics = dynamics_of(env)
        if not isinstance(dynamics, OutcomeTable):
            if limit and _pays_one_a_step(env):
                return Value(limit, label(1, limit))
            return near_optimal(env).start_value
        task = model_of(dynamics)
        if limit is None:
            value = best_discounted(task, 1.0).start_value
            return value if np.isfinite(value) else None
    except ValueError:
        return None
    q_values = best_within(task, 1.0, limit)
    return None if q_values is None else Value(task.start @ q_values.max(axis=1), label(1, limit))


def _pays_one_a_step(env: gym.Env[Any, Any]) -> bool:
    """Gymnasium's own CartPole does, and its pole can be held up from every start."""
    from gymnasium.envs.classic_control import CartPoleEnv

    base = env.unwrapped
    is_own = type(base) is CartPoleEnv and inherits(base, CartPoleEnv)
    return is_own and cart_pole_of(base) == cart_pole_of(CartPoleEnv())
