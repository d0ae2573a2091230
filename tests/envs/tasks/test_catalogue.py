import copy
import math
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env
from helpers import NAMES, full, make, python
from stable_baselines3.common import env_checker
from stable_baselines3.common.env_util import make_vec_env

from sarsa_envs.portable.cosine import cosine
from sarsa_envs.wrappers import StateActionFeatures, StateFeatures

each_id = pytest.mark.parametrize("name", NAMES)


@each_id
@pytest.mark.filterwarnings("error")
def test_passes_both_libraries_checks(name):
    check_env(make(name).unwrapped, skip_render_check=True)
    env_checker.check_env(make(name))
    assert make_vec_env(full(name), 2).reset().shape[0] == 2


@each_id
@pytest.mark.parametrize("wrapper", [StateFeatures, StateActionFeatures])
def test_copies_of_a_wrapped_env_give_the_same_features(name, wrapper):
    env = wrapper(make(name))
    env.reset(seed=1)
    remade = [gym.make(env.spec), gym.make(EnvSpec.from_json(env.spec.to_json()))]
    for other in remade:
        other.reset(seed=1)
    others = [*remade, copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = env.step(0)[0]
    assert expected in env.observation_space
    assert all(np.array_equal(other.step(0)[0], expected) for other in others)


@each_id
def test_actions_of_any_integer_type_step_alike_and_others_are_refused(name):
    env, last = make(name), int(make(name).action_space.n) - 1
    outcomes = []
    for action in (last, np.int64(last), np.array(last)):
        env.reset(seed=3)
        outcomes.append(str(env.step(action)))
    assert len(set(outcomes)) == 1
    for action in (-1, last + 1, 0.5, None, "0", [0, 0]):
        with pytest.raises(ValueError, match="Invalid action"):
            env.step(action)


@each_id
def test_repeating_one_action_ends_an_episode(name):
    env = make(name)
    env.reset(seed=0)
    assert any(any(env.step(0)[2:4]) for _ in range(env.spec.max_episode_steps))


@each_id
def test_pictures_and_text_show_the_state(name):
    for mode in ("rgb_array", "ansi"):
        env, frames = make(name, render_mode=mode), set()
        env.reset(seed=0)
        for k in range(12):
            frames.add(np.asarray(env.render()).tobytes())
            if any(env.step(k // 3 % env.action_space.n)[2:4]):
                env.reset()
        assert len(frames) > 1
    with make(name, render_mode="human") as env:
        env.unwrapped.metadata = env.metadata | {"render_fps": 1000}
        env.reset(seed=0)
        assert env.render() is None


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("RandomWalk", {"n_states": 0}, "n_states"),
        ("RandomWalk", {"features": "invertd"}, "Did you mean 'inverted'"),
        ("PuddleWorld", {"noise": -1}, "noise"),
        ("WindyGridWorld", {"king_moves": "yes"}, "True or False"),
        ("RandomMDP", {"n_states": 10**9}, "n_states"),
        ("ContinuousGridWorld", {"step_size": 0}, "step_size"),
    ],
)
def test_bad_arguments(name, arguments, message):
    with pytest.raises(ValueError, match=message):
        make(name, **arguments)


def test_the_import_loads_no_heavy_library():
    loaded = python("import sys, sarsa_envs; print(*sys.modules)").split()
    assert not {"torch", "stable_baselines3", "numba", "matplotlib"} & set(loaded)


def test_the_quick_cosine_is_the_cosine():
    assert max(abs(cosine(x) - math.cos(x)) for x in np.linspace(-5, 5, 20_001).tolist()) < 1e-15
