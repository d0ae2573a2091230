import os

import gymnasium as gym
import numpy as np
import pytest
from helpers import NAMES, chain, full, make, python
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import SubprocVecEnv

from sarsa_agent import SARSA, RobbinsMonro
from sarsa_agent.studies.population import Population
from sarsa_envs.features import FeatureFunction, TileCoding
from sarsa_envs.wrappers import StateActionFeatures, StateFeatures

both_engines = pytest.mark.parametrize("engine", ["python", "compiled"])


def sarsa(env, **settings):
    return SARSA("LinearPolicy", env, **{"seed": 0} | settings)


@pytest.mark.parametrize("name", NAMES)
def test_the_engines_agree_on_every_id(name):
    fast, slow = (
        sarsa(make(name, max_episode_steps=300), engine=engine).learn(2000) for engine in ("auto", "python")
    )
    assert (fast.engine_used, slow.engine_used) == ("compiled", "python")
    assert np.array_equal(fast.weights, slow.weights)
    assert not np.array_equal(fast.weights, sarsa(make(name)).weights)
    assert [episode["l"] for episode in fast.ep_info_buffer] == [
        episode["l"] for episode in slow.ep_info_buffer
    ]


@pytest.mark.parametrize("id", ["MountainCar-v0", "CartPole-v1", "Acrobot-v1", "FrozenLake-v1", "Taxi-v4"])
def test_gymnasiums_classics_learn_the_same_compiled(id):
    def learn(engine):
        env = gym.make(id)
        if hasattr(env.unwrapped, "gravity"):
            env.unwrapped.gravity *= 1.5
        return sarsa(env, engine=engine, initial_weights=0.1).learn(1500).weights

    assert learn("compiled") == pytest.approx(learn("python"), abs=1e-9)


@pytest.mark.parametrize(
    ("env", "settings", "reason"),
    [
        (lambda: gym.wrappers.ClipReward(make("CliffWalking"), -1, 0), {}, "ClipReward"),
        (lambda: type("Mine", (type(gym.make("FrozenLake-v1").unwrapped),), {})(), {}, "Mine"),
        (
            lambda: make("PuddleWorld"),
            {"features": FeatureFunction(lambda x, a: x * a, 2)},
            "Python function",
        ),
    ],
)
def test_no_layer_is_dropped(env, settings, reason, capsys):
    assert sarsa(env(), verbose=1, **settings).learn(10).engine_used == "python"
    assert reason in capsys.readouterr().out
    with pytest.raises(ValueError, match=reason):
        sarsa(env(), engine="compiled", **settings).learn(10)


@both_engines
@pytest.mark.parametrize("wrapper", [StateFeatures, StateActionFeatures])
def test_a_wrapped_env_teaches_what_features_do(wrapper, engine):
    tiles, env = TileCoding(8, 5), make("MountainCar", max_episode_steps=150)
    plain = sarsa(make("MountainCar", max_episode_steps=150), features=tiles).learn(1000)
    wrapped = sarsa(wrapper(env, tiles), engine=engine).learn(1000)
    assert np.array_equal(wrapped.weights, plain.weights)
    observation = env.reset(seed=0)[0]
    rows = StateActionFeatures(env, tiles).observation(observation)
    assert plain.q_values(observation) == pytest.approx(rows @ plain.weights)
    assert wrapped.q_values(wrapper(env, tiles).observation(observation)) == pytest.approx(
        rows @ plain.weights
    )


@both_engines
def test_a_time_limit_bootstraps(engine):
    env = make("FiniteMDP", P=[[[(1, 0, 1, False)]]], max_episode_steps=5)
    assert sarsa(env, gamma=0.9, learning_rate=0.5, engine=engine).learn(1000).weights == pytest.approx([10])


@both_engines
def test_the_users_time_limit_holds(engine):
    model = sarsa(make("MountainCar", max_episode_steps=7), engine=engine).learn(30)
    assert [episode["l"] for episode in model.ep_info_buffer] == [7] * 4


@both_engines
def test_no_update_joins_two_episodes(engine):
    model = sarsa(make_vec_env(lambda: chain(1, 2, 4), 3), gamma=1, learning_rate=0.5, engine=engine).learn(
        900
    )
    assert model.weights == pytest.approx([7, 6, 4])


@both_engines
def test_ties_are_broken_evenly_in_training_only(engine):
    arms = [[[(1, 1 + arm, 0, False)] for arm in range(4)]] + [
        [[(1, 0, 10**arm, True)]] * 4 for arm in range(4)
    ]
    model = sarsa(
        make("FiniteMDP", P=arms), epsilon=0, learning_rate=0, stats_window_size=1000, engine=engine
    ).learn(2000)
    counts = np.unique([episode["r"] for episode in model.ep_info_buffer], return_counts=True)[1]
    assert counts == pytest.approx([250] * 4, abs=50)
    assert {int(model.predict(0, deterministic=True)[0]) for _ in range(20)} == {0}


@both_engines
@pytest.mark.parametrize("settings", [{"epsilon": 1}, {"learning_rate": RobbinsMonro(5, 10)}])
def test_learning_in_pieces(engine, settings):
    whole, pieces = (
        sarsa(make("CliffWalking", max_episode_steps=30), engine=engine, **settings) for _ in range(2)
    )
    for _ in range(100):
        pieces.learn(1, reset_num_timesteps=False)
    assert np.array_equal(pieces.weights, whole.learn(100).weights)


@both_engines
@pytest.mark.parametrize(("name", "value"), [("learning_rate", 0.7), ("epsilon", 1.0), ("gamma", 0.5)])
def test_a_changed_setting_is_used(engine, name, value):
    changed, same = (sarsa(make("CliffWalking"), engine=engine).learn(200) for _ in range(2))
    setattr(changed, name, value)
    assert not np.array_equal(
        *(model.learn(200, reset_num_timesteps=False).weights for model in (changed, same))
    )


@both_engines
def test_schedules_give_each_step_its_size(engine):
    steps, env = np.arange(50), chain(1)
    for schedule, sizes in (
        (RobbinsMonro(0.5, 10), 0.5 / (10 + steps)),
        (LinearSchedule(0.1, 0.0, 1.0), 0.1 * (1 - steps / 50)),
        (lambda left: 0.1 if left > 0.5 else 0.01, np.where(steps < 25, 0.1, 0.01)),
    ):
        assert sarsa(env, learning_rate=schedule, engine=engine).learn(50).weights[0] == pytest.approx(
            1 - np.prod(1 - sizes)
        )


@both_engines
def test_masks_rule_choices_and_targets(engine):
    model = sarsa(env := gym.make("Taxi-v4"), action_masks=True, epsilon=0.5, engine=engine).learn(3000)
    allowed = np.array([env.unwrapped.action_mask(state) for state in range(500)], bool)
    assert not model.weights.reshape(500, 6)[~allowed].any()
    assert allowed[np.arange(500), model.predict(np.arange(500))[0]].all()


def test_a_lane_gives_exactly_the_run_alone():
    settings = [
        {"learning_rate": 0.05},
        {"epsilon": LinearSchedule(1.0, 0.0, 0.5), "gamma": 0.9},
        {"initial_weights": -1},
    ]
    runs = Population([sarsa(make("MountainCar"), **each) for each in settings], [3, 4, 5], 5000)
    runs.advance(steps=1234)
    runs.advance(steps=5000 - 1234)
    for weights, seed, each in zip(runs.weights, [3, 4, 5], settings, strict=True):
        assert np.array_equal(weights, sarsa(make("MountainCar"), seed=seed, **each).learn(5000).weights)


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_workers_find_the_ids(method):
    id = f"sarsa_envs:{full('PuddleWorld')}"
    env = make_vec_env(id, 2, vec_env_cls=SubprocVecEnv, vec_env_kwargs={"start_method": method})
    remote = sarsa(env).learn(2000)
    env.close()
    assert np.array_equal(remote.weights, sarsa(make_vec_env(id, 2), engine="python").learn(2000).weights)


def test_the_kernels_stay_in_bounds():
    code = """
from sarsa_agent import LSTD, SARSA, MonteCarlo
from sarsa_envs.features import Fourier, RadialBasis, TileCoding
for kind, name, settings in [
    (SARSA, "ContinuousMaze", dict(features=TileCoding(20, 9, 99), trace_decay=0.9, trace="true_online")),
    (SARSA, "MountainCar", dict(features=Fourier(3), n_steps=5, exploration="softmax", scale_steps=True)),
    (MonteCarlo, "PuddleWorld", dict(features=RadialBasis(3))),
    (LSTD, "AccessControl", dict(trace_decay=0.5)),
]:
    print(kind("LinearPolicy", f"SarsaEnvs/{name}-v0", seed=0, **settings).learn(30_000).engine_used)
"""
    assert python(code, env=os.environ | {"NUMBA_BOUNDSCHECK": "1"}).split() == ["compiled"] * 4


def test_a_second_process_compiles_nothing():
    sarsa(make("RandomWalk")).learn(1)
    code = """
import gymnasium as gym
from sarsa_agent import SARSA
from sarsa_envs.portable import compiler
SARSA("LinearPolicy", gym.make("SarsaEnvs/RandomWalk-v0")).learn(1)
print([sum(kernel.stats.cache_misses.values()) for kernel in compiler._dispatchers.values()])
"""
    assert python(code) == "[0]"
