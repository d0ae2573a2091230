"""The compiled stand-ins, transition by transition against the installed Gymnasium."""

import gymnasium as gym
import numpy as np
import pytest

from sarsa_envs.classics import NotPortable, twin_of

CASES = [
    ("MountainCar-v0", {}, {}),
    ("MountainCar-v0", {"goal_velocity": 0.02}, {"gravity": 0.0005}),
    ("CartPole-v1", {}, {}),
    (
        "CartPole-v1",
        {"sutton_barto_reward": True},
        {"gravity": 20.0, "kinematics_integrator": "semi-implicit"},
    ),
    ("Acrobot-v1", {}, {}),
    ("Acrobot-v1", {}, {"book_or_nips": "nips", "torque_noise_max": 0.3, "LINK_MASS_2": 0.1}),
    ("FrozenLake-v1", {}, {}),
    ("FrozenLake8x8-v1", {"is_slippery": False}, {}),
    ("CliffWalkingSlippery-v1", {}, {}),
    ("Taxi-v4", {}, {}),
    ("Taxi-v4", {"is_rainy": True}, {}),
]


@pytest.mark.parametrize(("id", "arguments", "attributes"), CASES)
def test_each_transition_is_gymnasiums(id, arguments, attributes):
    env = gym.make(id, **arguments).unwrapped
    vars(env).update(attributes)
    observation, _ = env.reset(seed=0)
    twin, rng = twin_of(env), np.random.default_rng(0)
    dynamics = twin.dynamics(env)
    assert dynamics.observe(dynamics.start(rng)) == pytest.approx(np.ravel(observation), abs=1e-6)
    for step, action in enumerate(
        np.random.default_rng(1).integers(env.action_space.n, size=400).repeat(5).tolist()
    ):
        state, reward, ends = dynamics.step(tuple(np.array(twin.get_state(env)).tolist()), action, rng)
        observation, their_reward, their_end, _, _ = env.step(action)
        assert state == pytest.approx(np.ravel(twin.get_state(env)), abs=1e-12)
        assert dynamics.observe(state) == pytest.approx(np.ravel(observation), abs=1e-5)
        assert (reward, ends) == (their_reward, their_end)
        if ends or step % 500 == 499:
            env.reset()
            assert dynamics.start(rng) == pytest.approx(np.ravel(twin.get_state(env)), abs=1e-12)


def test_the_two_mountain_cars_share_their_dynamics():
    cars = [gym.make(id).unwrapped for id in ("MountainCar-v0", "SarsaEnvs/MountainCar-v0")]
    assert len({type(twin_of(car).dynamics(car)) for car in cars}) == 1


def test_changed_code_has_no_stand_in():
    patched = gym.make("CartPole-v1").unwrapped
    subclass = type("Mine", (type(patched),), {})()
    patched.step = lambda action: None
    for env in (patched, subclass):
        with pytest.raises(NotPortable):
            twin_of(env)
