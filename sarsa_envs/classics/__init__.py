"""The dynamics behind an env: a task's own, or a twin of one of Gymnasium's classics."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sarsa_envs.classics.acrobot import acrobot_of
from sarsa_envs.classics.cart_pole import cart_pole_of
from sarsa_envs.env import TaskEnv, check_observation_size
from sarsa_envs.finite.outcomes import OutcomeTable
from sarsa_envs.finite.toy_text import table_from_p
from sarsa_envs.portable import NotPortable
from sarsa_envs.portable.origins import check_unpatched, replaced_helpers
from sarsa_envs.tasks.continuous_grid import Walk
from sarsa_envs.tasks.mountain_car import Car


class Twin(NamedTuple):
    dynamics: Callable[[Any], Any]  # from the env's attributes as they are now
    get_state: Callable[[Any], Any] = lambda env: env.state
    set_state: Callable[[Any, np.ndarray], None] = lambda env, row: setattr(env, "state", row.copy())


def _car_of(env: Any) -> Car:
    return Car(*(float(getattr(env, name)) for name in Car._fields))


def _table_of(env: Any) -> Any:
    if getattr(env, "fickle_passenger", False):
        raise NotPortable("a fickle passenger is not in Taxi's P table")
    return table_from_p(env.P, env.initial_state_distrib)


_TASK = Twin(lambda env: env.dynamics, set_state=lambda env, row: setattr(env, "state", tuple(row.tolist())))
_TOY_TEXT = Twin(_table_of, lambda env: (env.s,), lambda env, row: setattr(env, "s", int(row[0])))
TWINS = {
    "gymnasium.envs.classic_control.mountain_car.MountainCarEnv": Twin(_car_of),
    "gymnasium.envs.classic_control.cartpole.CartPoleEnv": Twin(cart_pole_of),
    "gymnasium.envs.classic_control.acrobot.AcrobotEnv": Twin(acrobot_of),
    "gymnasium.envs.toy_text.frozen_lake.FrozenLakeEnv": _TOY_TEXT,
    "gymnasium.envs.toy_text.cliffwalking.CliffWalkingEnv": _TOY_TEXT,
    "gymnasium.envs.toy_text.taxi.TaxiEnv": _TOY_TEXT,
}


def full_name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def twin_of(env: Any) -> Twin:
    """How compiled code stands in for an unwrapped env."""
    kind = type(env)
    check_unpatched(env)
    if env.render_mode == "human":
        raise NotPortable("the env draws each step on screen")
    if isinstance(env, TaskEnv):
        if not env.follows_dynamics():
            raise NotPortable(f"{kind.__name__} has its own step or reset")
        return _TASK
    if full_name(kind) not in TWINS:
        raise NotPortable(f"{kind.__name__} has no compiled dynamics")
    for name in replaced_helpers(kind):
        raise NotPortable(f"{name} has been replaced")
    return TWINS[full_name(kind)]


def check_fits(dynamics: Any, env: Any) -> None:
    """Our compiled code checks no index, so dynamics that were changed must still fit the spaces."""
    space, n_actions = env.observation_space, int(env.action_space.n)
    if isinstance(dynamics, OutcomeTable):
        if (dynamics.n_states, dynamics.n_actions) != (getattr(space, "n", None), n_actions):
            raise ValueError(
                f"The env's table has {dynamics.n_states} states and {dynamics.n_actions} actions, but its "
                f"spaces are {space} and {env.action_space}. Make a new env and a new model."
            )
    elif isinstance(env, TaskEnv):
        from sarsa_envs.classics.trial import check_compiles

        check_compiles(dynamics, space.dtype, n_actions)
        check_observation_size(dynamics, space)


def checked_state(dynamics: Any, state: Any, like: np.ndarray) -> np.ndarray:
    """A state that came from outside compiled code, as a row of `like`'s type."""
    row = np.asarray(state)
    is_valid = row.shape == like.shape and row.dtype.kind in "biuf" and np.isfinite(row).all()
    is_valid = is_valid and (like.dtype.kind == "f" or (row.astype(like.dtype) == row).all())
    if is_valid and isinstance(dynamics, OutcomeTable):
        is_valid = 0 <= row[0] < dynamics.n_states
    elif is_valid and isinstance(dynamics, Walk):
        is_valid = ((row >= 0) & (row <= 1)).all()
    if not is_valid:
        raise ValueError(f"The env's state is {state!r}, which is not one of its states. Reset the env.")
    return row
