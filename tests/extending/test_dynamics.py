"""Users' dynamics mean in compiled code what they mean in Python."""

import math
import os
import random
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import pytest
from helpers import python

from sarsa_agent import SARSA
from sarsa_envs.env import TaskEnv, dynamics
from sarsa_envs.portable import portable
from sarsa_envs.registration import register_task

PAY = 1.0
TABLE = np.array([1.0, 2.0, 3.0])


def task(reward, first=(0,), move=lambda state, action: (state[0] + 1,), table=TABLE):
    """Counts its steps, and pays `reward(own array, count, rng)`."""
    reward, move = portable(reward), portable(move)

    @dynamics
    class Counting(NamedTuple):
        table: np.ndarray
        gamma: float = 1.0  # a generator has a method of this name, and an array an item
        item: int = 0

        def start(self, rng):
            return first

        def step(self, state, action, rng):
            return (
                move(state, action),
                self.gamma * reward(self.table, state[0] + self.item, rng),
                state[0] >= 60,
            )

    return TaskEnv(Counting(table), gym.spaces.Box(0, 64, (1,)), 2)


def learn(env, engine="auto", steps=300, **settings):
    return SARSA("LinearPolicy", env, engine=engine, seed=0, **settings).learn(steps)


def each_mistake(table, count, rng):
    """The first entry of the table picks one. It comes late, where no trial run gets."""
    kind, late = table[0], int(count == 50)
    if kind == 0:
        return table[3 * late]
    if kind == 1:
        return table[10**9 * late]
    if kind == 2:
        return 1.0 * (7 // (1 - late))
    if kind == 3:
        return 7.0 / (1 - late)
    if kind == 4:
        return math.sqrt(-late)
    if kind == 5:
        return math.exp(1000.0 * late)
    if kind == 6:
        return 1.0 * int(math.nan if late else 0.0)
    if kind == 7:
        return rng.normal(0.0, -1.0 * late)
    if kind == 8:
        return 1.0 * rng.integers(1 - late)
    if late:
        raise KeyError("of my own")
    return 0.0


MISTAKES = (
    [IndexError] * 2 + [ZeroDivisionError] * 2 + [ValueError, OverflowError] + [ValueError] * 3 + [KeyError]
)


@pytest.mark.parametrize("engine", ["python", "compiled"])
def test_dynamics_raise_what_python_raises(engine):
    for kind, error in enumerate(MISTAKES):
        with pytest.raises(error):
            learn(task(each_mistake, table=np.full(3, float(kind))), engine)


def test_an_integer_never_wraps_around():
    with pytest.raises(OverflowError, match='engine="python"'):
        learn(task(lambda table, count, rng: 1.0 * ((count // 50 * 2**62) * 4 % 7)))


def test_draws_are_numpys():
    def drawn(table, count, rng):
        whole = (
            rng.integers(5) + rng.integers(-3, 2**40) % 9 + rng.integers(1, 6, endpoint=True) + rng.choice(7)
        )
        picked = rng.choice(table) + rng.choice([-1, 4]) + rng.choice((1, 2, 3), p=[0.2, 0.0, 0.8])
        return whole + picked + rng.poisson(count) + rng.binomial(9, 0.3) + rng.normal(scale=2.0) ** 3

    assert np.array_equal(*(learn(task(drawn), engine).weights for engine in ("compiled", "python")))


def seeded_globally(table, count, rng):
    return random.Random(count).random()


@pytest.mark.parametrize(
    ("env", "reason"),
    [
        (
            lambda: task(lambda t, c, r: 1.0, move=lambda s, a: (s[0] + 0.5 if a else s[0],)),
            "write 0.0, not 0",
        ),
        (lambda: task(lambda table, count, rng: sorted([count, 3])[0]), "Counting cannot be compiled"),
        (lambda: task(lambda table, count, rng: table.flat[0]), "cannot check"),
        (lambda: task(lambda table, count, rng: rng.zipf(2.0)), "zipf"),
        (lambda: task(seeded_globally), "rng alone"),
        (lambda: task(lambda table, count, rng: 0.0 * np.random.rand()), "rng alone"),  # noqa: NPY002
        (lambda: task(lambda table, count, rng: table[1] * 0.1, table=TABLE.astype(np.float32)), "float32"),
        (lambda: task(lambda table, count, rng: 2 ** (3 - count)), "other results"),
    ],
)
def test_what_cannot_compile_takes_the_python_engine(env, reason, capsys):
    model = learn(env(), verbose=1)
    said = capsys.readouterr().out.splitlines()[1]
    assert model.engine_used == "python"
    assert reason in said
    assert len(said) < 300
    assert np.array_equal(model.weights, learn(env(), "python").weights)
    with pytest.raises(ValueError, match=reason):
        learn(env(), "compiled")


def test_a_changed_global_is_read_again(monkeypatch):
    def paid(table, count, rng):
        return PAY

    env = task(paid)
    register_task("Paid-v0", lambda: env, 100)
    envs = gym.make_vec("Paid-v0", 2)
    for pay in (1.0, 50.0):
        monkeypatch.setitem(globals(), "PAY", pay)
        assert learn(env, "compiled").ep_info_buffer[0]["r"] == 61 * pay
        envs.reset(seed=0)
        assert envs.step([0, 0])[1].tolist() == [pay] * 2


def test_without_numba_the_same_weights_come_from_plain_python():
    code = """
import gymnasium as gym
from sarsa_agent import LSTD, SARSA
from sarsa_agent.studies import sweep
from sarsa_envs.features import Fourier, TileCoding
for kind, name, settings in [
    (SARSA, "PuddleWorld", dict(features=TileCoding(20, 9, 99), trace_decay=0.9, trace="true_online")),
    (SARSA, "MountainCar", dict(features=Fourier(3), n_steps=5, exploration="softmax", scale_steps=True)),
    (LSTD, "AccessControl", dict(trace_decay=0.5)),
]:
    print(kind("LinearPolicy", f"SarsaEnvs/{name}-v0", seed=0, **settings).learn(200).weights.sum())
print(sweep("sarsa", "SarsaEnvs/CliffWalking-v0", seeds=2, steps=200, eval_limit=9).scores.sum())
"""
    plain, compiled = (python(code, env=os.environ | {"NUMBA_DISABLE_JIT": flag}).split() for flag in "10")
    assert np.array(plain, float) == pytest.approx(np.array(compiled, float), rel=1e-9)
