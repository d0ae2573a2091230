"""A finite task as sparse matrices, read from the outcome table that its sampler draws from."""

from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from scipy import sparse

from sarsa_envs import checks
from sarsa_envs.env import Published, TaskEnv, is_onlooker, wrappers_of
from sarsa_envs.finite.outcomes import OutcomeTable
from sarsa_envs.finite.toy_text import table_from_p
from sarsa_envs.portable.fingerprint import Fingerprint
from sarsa_envs.portable.origins import inherits, replaced_helpers

MAX_STATES = 1_000_000
MAX_OUTCOMES = 50_000_000

_TOY_TEXT = "gymnasium.envs.toy_text."


class Model(NamedTuple):
    """Row `state * n_actions + action` of each array describes one pair."""

    transitions: sparse.csr_array  # to next states; a row lacks its chance of ending
    rewards: np.ndarray
    endings: np.ndarray  # the chance that the episode ends
    start: np.ndarray

    @property
    def n_states(self) -> int:
        return len(self.start)

    @property
    def n_actions(self) -> int:
        return len(self.rewards) // len(self.start)

    def backup(self, values: np.ndarray, gamma: float) -> np.ndarray:
        """The `(states, actions)` values of one step followed by `values`."""
        future = gamma * (self.transitions @ values) if gamma else 0.0
        return (self.rewards + future).reshape(self.n_states, -1)


def model_of(table: OutcomeTable) -> Model:
    n_pairs, count = table.n_states * table.n_actions, table.first[-2]
    if table.n_states > MAX_STATES or count > MAX_OUTCOMES:
        raise ValueError(
            f"The task has {table.n_states:,} states and {count:,} outcomes; exact analysis takes up to "
            f"{MAX_STATES:,} and {MAX_OUTCOMES:,}. Use a smaller task, or estimate from sampled episodes."
        )
    chances, ends, firsts = table.probability[:count], table.terminated[:count], table.first[:n_pairs]
    transitions = sparse.csr_array(
        (chances * ~ends, table.next_state[:count].astype(np.int32), table.first[:-1].astype(np.int32)),
        shape=(n_pairs, table.n_states),
    )
    transitions.eliminate_zeros()
    paid = chances * table.reward[:count]
    return Model(
        transitions,
        without_residue(np.add.reduceat(paid, firsts), np.add.reduceat(abs(paid), firsts)),
        np.add.reduceat(chances * ends, firsts),
        np.bincount(table.next_state[count:], table.probability[count:], table.n_states),
    )


def without_residue(means: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Means that are zero but for rounding, as zero. Paid for ever, the residue would be worth infinity."""
    return np.where(abs(means) <= 4 * np.finfo(float).eps * sizes, 0.0, means)


def as_env(env: Any) -> gym.Env[Any, Any]:
    """An env from itself, its id, or a vector env that holds it in this process."""
    if isinstance(env, str):
        return gym.make(env)
    env, *others = getattr(env, "__dict__", {}).get("envs", [env])  # not through a wrapper, which may rescale
    if not isinstance(env, gym.Env):
        raise ValueError(f"Exact analysis takes one Gymnasium env or its id, not a {type(env).__name__}.")
    if others and len({Fingerprint(dynamics_of(each)).digest for each in (env, *others)}) > 1:
        raise ValueError("The envs of this vector env differ from each other. Pass the one to analyse.")
    return env


def observation_wrappers(env: gym.Env[Any, Any]) -> list[gym.ObservationWrapper[Any, Any, Any]]:
    """From the inside out. Refuses any layer that could change rewards or transitions."""
    found = []
    for layer in wrappers_of(env):
        if isinstance(layer, gym.ObservationWrapper) and inherits(
            layer, gym.ObservationWrapper, "step", "reset"
        ):
            found.append(layer)
        elif not is_onlooker(layer):
            raise ValueError(
                f"The wrapper {type(layer).__name__} may change rewards or transitions, which exact analysis "
                "cannot see. Pass env.unwrapped to analyse the task without it."
            )
    return found[::-1]


def dynamics_of(env: gym.Env[Any, Any]) -> Any:
    """The dynamics that `env` follows, or None if they are unknown."""
    observation_wrappers(env)
    base: Any = env.unwrapped
    if isinstance(base, TaskEnv):
        return base.dynamics if base.follows_dynamics() else None
    owner = next((kind for kind in type(base).__mro__ if kind.__module__.startswith(_TOY_TEXT)), None)
    if owner is None or not inherits(base, owner, "step", "reset") or replaced_helpers(owner):
        return None
    # A fickle passenger changes destination in `step`, which Taxi's table does not show.
    if not hasattr(base, "P") or getattr(base, "fickle_passenger", False):
        return None
    return table_from_p(base.P, base.initial_state_distrib)


def table_of(env: gym.Env[Any, Any]) -> OutcomeTable:
    table = dynamics_of(env)
    if not isinstance(table, OutcomeTable):
        raise ValueError(
            f"{name_of(env)} has no table that gives all its outcomes. Exact analysis takes the suite's "
            "finite tasks, your own finite MDPs and grids, and Gymnasium's FrozenLake, CliffWalking and Taxi "
            "(with no fickle passenger), if their step and reset are their own. For the suite's continuous "
            "tasks, use analysis.near_optimal."
        )
    return table


def time_limit_of(env: gym.Env[Any, Any]) -> int | None:
    limits = [vars(layer).get("_max_episode_steps") for layer in wrappers_of(env)]
    return min(filter(None, limits), default=None)


def name_of(env: gym.Env[Any, Any]) -> str:
    spec = env.unwrapped.spec
    return spec.id if spec else type(env.unwrapped).__name__


def published_of(env: gym.Env[Any, Any]) -> Published:
    base = env.unwrapped
    return base.published if isinstance(base, TaskEnv) else Published()


def discount_of(env: gym.Env[Any, Any], gamma: float | None) -> float:
    return checks.number("gamma", published_of(env).gamma if gamma is None else gamma, 0, 1)
