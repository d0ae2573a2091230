"""A user's dynamics are compiled only if they then do what they do in Python."""

import contextlib
import copy
from typing import Any

import numba
import numpy as np

from sarsa_envs.portable import Kernel, NotPortable
from sarsa_envs.portable.checked.copies import with_checks
from sarsa_envs.portable.compiler import type_key
from sarsa_envs.portable.fingerprint import Fingerprint
from sarsa_envs.simulator import Simulator, new_simulator

EPISODES, STEPS = 20, 25  # short episodes, so that rounding has no time to grow
_verdicts: dict[Any, str | None] = {}


def check_compiles(dynamics: Any, dtype: Any, n_actions: int) -> None:
    """Raises `NotPortable`, with the reason, unless compiled code may stand in for these dynamics."""
    if numba.config.DISABLE_JIT or (checked := with_checks(dynamics)) is dynamics:
        return
    key = type_key(checked), dtype
    if key not in _verdicts:
        _verdicts[key] = _objection(copy.deepcopy(dynamics), dtype, n_actions)
    if reason := _verdicts[key]:
        raise NotPortable(reason)


def _objection(dynamics: Any, dtype: Any, n_actions: int) -> str | None:
    name, before, rng = type(dynamics).__name__, Fingerprint(tuple(dynamics)).digest, np.random.default_rng(0)
    actions = np.random.default_rng(1).integers(n_actions, size=EPISODES * STEPS)
    world = new_simulator(dynamics, dtype, STEPS, [rng])
    found = np.full((len(actions), world.states.shape[1] + 2), np.nan)
    try:
        Kernel(_play, world).call(actions, found)
    except NotPortable as error:
        return str(error)
    except Exception:  # its rows stay NaN, which is right if Python raises there too
        pass
    expected = np.full_like(found, np.nan)
    with contextlib.suppress(Exception), np.errstate(all="ignore"):
        _play_in_python(dynamics, actions.tolist(), expected)
    if Fingerprint(tuple(dynamics)).digest != before:
        return f"{name} writes to its own arrays, which runs would then share"
    if not np.allclose(found, expected, 1e-9, 1e-12, equal_nan=True):
        return f"{name} gives other results compiled than in Python"
    return None


def _play(world: Simulator, actions: np.ndarray, out: np.ndarray) -> None:
    is_over = True
    for k in range(len(actions)):
        if is_over:
            world.reset(0)
        _, reward, terminated, truncated = world.step(0, actions[k])
        out[k, -2], out[k, -1], is_over = reward, bool(terminated), bool(terminated) or truncated
        for j in range(world.states.shape[1]):
            out[k, j] = world.states[0, j]


def _play_in_python(dynamics: Any, actions: list[int], out: np.ndarray) -> None:
    rng, age = np.random.default_rng(0), STEPS
    for k, action in enumerate(actions):
        if age == STEPS:
            state, age = dynamics.start(rng), 0
            dynamics.observe(state)
        state, reward, terminated = dynamics.step(state, action, rng)
        dynamics.observe(state)
        out[k], age = (*state, reward, bool(terminated)), STEPS if terminated else age + 1
