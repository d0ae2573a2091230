"""Answers are about the env that the user has, and an env that misbehaves is refused."""

import functools
import threading

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.envs.classic_control import acrobot
from helpers import InPlace, make
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

from sarsa_agent import SARSA, TD
from sarsa_envs import analysis


def sarsa(env, **settings):
    return SARSA("LinearPolicy", env, seed=0, **settings)


@pytest.mark.parametrize("layer", ["env", "time limit"])
@pytest.mark.parametrize("id", ["FrozenLake-v1", "CartPole-v1", "SarsaEnvs/RandomWalk-v0"])
def test_a_step_replaced_on_a_class_is_honoured(id, layer, monkeypatch):
    env = gym.make(id)
    kind = type(env.unwrapped if layer == "env" else env)
    owner = next(base for base in kind.__mro__ if "step" in vars(base))

    @functools.wraps(step := owner.step)
    def generous(self, action):
        observation, _, *rest = step(self, action)
        return observation, 1000.0, *rest

    monkeypatch.setattr(owner, "step", generous)
    episode = sarsa(env).learn(200).ep_info_buffer[0]
    assert episode["r"] == 1000 * episode["l"]
    with pytest.raises(ValueError, match="has been replaced"):
        sarsa(env, engine="compiled").learn(1)
    with pytest.raises(ValueError, match=r"step and reset are their own|may change rewards"):
        analysis.solve(env)
    assert analysis.best_return(env) is None


def test_envs_that_differ_have_no_one_answer():
    lakes = DummyVecEnv(
        [functools.partial(gym.make, "FrozenLake-v1", is_slippery=flag) for flag in (True, False)]
    )
    with pytest.raises(ValueError, match="differ from each other"):
        analysis.solve(lakes)
    assert TD("LinearPolicy", lakes).exact is None


def test_a_replaced_helper_is_honoured(monkeypatch):
    monkeypatch.setattr(acrobot, "wrap", lambda angle, low, high: 0.0)
    assert sarsa(gym.make("Acrobot-v1")).learn(1).engine_used == "python"


def test_analysis_sees_through_no_step_or_reset_of_the_users():
    class Taxed(gym.ObservationWrapper):
        def step(self, action):
            return 0, -1.0, False, False, {}

    class Elsewhere(type(gym.make("FrozenLake-v1").unwrapped)):
        def reset(self, **arguments):
            return 14, {}

    class Monitor(gym.RewardWrapper):
        pass

    for env in (Taxed(make("RandomWalk")), Elsewhere(), Monitor(make("RandomWalk"))):
        with pytest.raises(ValueError, match=r"step and reset are their own|may change rewards"):
            analysis.solve(env)


@pytest.mark.parametrize(
    ("id", "name", "value"),
    [
        ("FrozenLake-v1", "s", 17),
        ("FrozenLake-v1", "s", -1),
        ("FrozenLake-v1", "s", 2.5),
        ("SarsaEnvs/RandomWalk-v0", "state", (10**9,)),
        ("SarsaEnvs/ContinuousMaze-v0", "state", (-1e9, 0.5)),
        ("CartPole-v1", "state", 0.0),
    ],
)
def test_a_state_that_the_env_does_not_have_is_refused(id, name, value):
    model = sarsa(env := gym.make(id)).learn(3)
    setattr(env.unwrapped, name, value)
    with pytest.raises(ValueError, match="not one of its states"):
        model.learn(100, reset_num_timesteps=False)


@pytest.mark.parametrize("shrink", ["states", "actions"])
def test_a_smaller_table_is_refused(shrink):
    model = sarsa(lake := gym.make("FrozenLake-v1")).learn(3)
    if shrink == "states":
        small = gym.make("FrozenLake-v1", desc=["SG"]).unwrapped
        lake.unwrapped.P, lake.unwrapped.initial_state_distrib = small.P, small.initial_state_distrib
    else:
        lake.unwrapped.P = {state: {0: actions[0]} for state, actions in lake.unwrapped.P.items()}
    with pytest.raises(ValueError, match="The env's table has"):
        model.learn(100, reset_num_timesteps=False)


def test_a_model_learns_in_one_thread_at_a_time():
    model, errors = sarsa(make("RandomWalk")), []

    def intrude():
        with pytest.raises(ValueError, match="already learning") as error:
            model.learn(5)
        errors.append(error)

    def meanwhile(*_):
        (thread := threading.Thread(target=intrude)).start()
        thread.join()
        return True

    assert model.learn(3, meanwhile).num_timesteps == len(errors) == 3


class Showing(gym.Env):
    def __init__(self, space, first, later):
        self.observation_space, self.action_space, self.first, self.later = (
            space,
            spaces.Discrete(2),
            first,
            later,
        )

    def reset(self, *, seed=None, options=None):
        return self.first, {}

    def step(self, action):
        return self.later, 0.0, False, False, {}


@pytest.mark.parametrize("policy", ["LinearPolicy", "MlpPolicy"])
@pytest.mark.parametrize(
    ("space", "good", "bad"),
    [
        (spaces.Box(0, 1, (2,)), [0.5, 0.5], 0.5),
        (spaces.Discrete(5), 2.0, 2.7),
        (spaces.Dict(a=spaces.MultiDiscrete([3, 3])), {"a": [1, 2]}, {"a": [1, 1.5]}),
    ],
)
def test_an_observation_that_does_not_fit_is_refused(policy, space, good, bad):
    model = SARSA(policy, Showing(space, good, good)).learn(3)
    with pytest.raises(ValueError, match="does not fit"):
        model.predict(bad)
    for env in (
        Showing(space, bad, good),
        Showing(space, good, bad),
        gym.wrappers.TimeLimit(Showing(space, good, bad), 1),
    ):
        with pytest.raises(ValueError, match="does not fit"):
            SARSA(policy, env).learn(3)


def test_an_env_that_reuses_its_array_is_safe_in_another_process():

    def car():
        return gym.make("MountainCar-v0", max_episode_steps=9)

    remote = SubprocVecEnv([lambda: InPlace(car())])
    weights = sarsa(remote).learn(200).weights
    remote.close()
    assert np.array_equal(weights, sarsa(DummyVecEnv([car]), engine="python").learn(200).weights)
