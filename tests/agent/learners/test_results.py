"""What the learners end up with, against exact answers and known figures."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import full, make
from hypothesis import given, settings
from hypothesis import strategies as st
from stable_baselines3 import PPO

from sarsa_agent import (
    GTD2,
    LSTD,
    SARSA,
    TD,
    TDC,
    TDRC,
    DifferentialSARSA,
    EmphaticTD,
    MonteCarlo,
    RobbinsMonro,
)
from sarsa_agent.presets import preset, preset_ids
from sarsa_agent.studies import compare, sweep
from sarsa_agent.studies.population import Population
from sarsa_envs import analysis
from sarsa_envs.registration import CONTINUOUS, CONTROL, TASKS
from sarsa_envs.schedules import Linear


def test_the_target_uses_the_next_features():
    model = TD("LinearPolicy", make("RandomWalk"), gamma=0.9, learning_rate=RobbinsMonro(30, 300), seed=0)
    assert model.learn(2_000_000).values(np.arange(5)) == pytest.approx(
        [0.0655, 0.1456, 0.2580, 0.4277, 0.6925], abs=0.004
    )


@settings(max_examples=8)
@given(st.integers(0, 10**6))
def test_sarsa_under_a_fixed_policy_ends_at_the_action_value_fixed_point(seed):
    env, policy = (
        make("RandomMDP", n_features=3, seed=seed),
        np.random.default_rng(seed).dirichlet([9] * 3, 20),
    )
    model = SARSA("LinearPolicy", env, behaviour_policy=policy, learning_rate=RobbinsMonro(60, 3000), seed=0)
    exact = analysis.evaluate(env, None, policy, policy, action_values=True)
    assert model.learn(2_000_000).weights == pytest.approx(exact.fixed_point(), abs=0.03)


def test_on_baird_td_diverges_and_on_policy_sarsa_does_not():
    assert (
        abs(TD("LinearPolicy", make("Baird"), learning_rate=0.01, seed=0).learn(10_000).weights).max() > 1e6
    )
    assert (
        abs(SARSA("LinearPolicy", make("Baird"), learning_rate=0.01, seed=0).learn(100_000).weights).max()
        < 20
    )


@pytest.mark.parametrize("kind", [TDC, GTD2, TDRC])
def test_gradient_learners_survive_baird(kind):
    result = sweep(
        kind, full("Baird"), fixed={"learning_rate": 0.005}, seeds=15, steps=100_000, score="rmspbe"
    )
    assert result.runs["final_rmspbe"].median() < 0.05


@pytest.mark.parametrize(
    ("kind", "decay"), [(TD, 0.0), (TD, 0.8), (LSTD, 0.0), (LSTD, 0.8), (MonteCarlo, 1.0)]
)
def test_the_long_walks_fixed_points(kind, decay):
    arguments = ({} if kind is LSTD else {"learning_rate": Linear(1e-3)}) | (
        {"trace_decay": decay} if decay < 1 else {}
    )
    model = kind("LinearPolicy", env := make("RandomWalk1000"), seed=0, **arguments).learn(10_000_000)
    assert model.weights == pytest.approx(analysis.evaluate(env).fixed_point(decay), abs=0.012)


def test_emphatic_td_learns_off_policy():
    model = EmphaticTD("LinearPolicy", make("Collision"), features="OneHot", seed=0).learn(500_000)
    assert model.weights == pytest.approx(0.9 ** np.arange(7, -1, -1), abs=0.02)


def test_an_sb3_models_policy_is_evaluated():
    policy = PPO("MlpPolicy", env := make("RiverSwim"), seed=3)
    model = LSTD("LinearPolicy", env, target_policy=policy, behaviour_policy=[0.3, 0.7], seed=0).learn(
        3_000_000
    )
    assert model.values([1, 2]).mean() == pytest.approx(analysis.policy_value(env, policy), rel=0.05)


def test_a_function_is_evaluated_on_a_continuous_task():
    env = make("ContinuousGridWorld")
    model = TD("LinearPolicy", env, target_policy=lambda point: int(point[0] < 0.9), trace_decay=0.8, seed=0)
    assert model.learn(20_000).values([0.52, 0.52]) == pytest.approx(-16, abs=1)


def test_the_mountain_cars_learning_curve():
    fixed = {"learning_rate": 0.5 / 8, "epsilon": 0}
    curves = sweep(
        SARSA,
        full("MountainCar"),
        fixed=fixed,
        seeds=50,
        episodes=500,
        checkpoints=10,
        score="episode_length",
    )
    assert curves.scores[0].mean(axis=0)[[0, -1]] == pytest.approx([283, 117], abs=4)


def test_differential_sarsa_on_access_control():
    model = DifferentialSARSA("LinearPolicy", make("AccessControl"), learning_rate=0.01, seed=0).learn(
        2_000_000
    )
    assert np.mean([episode["r"] / episode["l"] for episode in model.ep_info_buffer]) == pytest.approx(
        2.640, abs=0.02
    )


def test_chattering_never_settles():
    model = SARSA("LinearPolicy", make("Chattering"), epsilon=0.2, learning_rate=0.01, seed=0).learn(
        1_000_000
    )
    choices = [
        int(model.learn(500, reset_num_timesteps=False).predict(0, deterministic=True)[0]) for _ in range(200)
    ]
    assert np.count_nonzero(np.diff(choices)) > 20


def median_return(model, steps, seeds=5):
    limit = model.env.envs[0].spec.max_episode_steps
    runs = Population([model] * seeds, range(seeds), steps)
    runs.advance(steps)
    return np.median(runs.evaluate(200, range(100, 100 + seeds), limit).mean(axis=1))


@pytest.mark.parametrize(
    ("id", "least"),
    [
        (full("PuddleWorld"), 1.2 * -21.4),
        (full("ContinuousGridWorld"), 1.2 * -17.27),
        (full("MountainCar"), -130),
        (full("CliffWalking"), -17),
        (full("WindyGridWorld"), -17),
        ("MountainCar-v0", -130),
        ("CartPole-v1", 200),
        ("Acrobot-v1", -150),
        ("FrozenLake-v1", 0.6),
    ],
)
def test_the_defaults_learn_in_a_million_steps(id, least):
    assert median_return(SARSA("LinearPolicy", gym.make(id)), 1_000_000) >= least


def test_the_defaults_learn_blackjack():
    result = compare("Blackjack-v1", "sarsa", seeds=1, steps=60_000, checkpoints=1, eval_episodes=5000)
    assert result.runs["final_return"][0] > -0.15  # random play earns -0.4


def test_every_control_task_has_a_preset():
    assert {task.id for task in TASKS if task.family in (CONTROL, CONTINUOUS)} < set(preset_ids())


@pytest.mark.parametrize(
    ("id", "least"), [("MountainCar-v0", -100.8), ("CartPole-v1", 495), ("Acrobot-v1", -82)]
)
def test_presets_reach_the_published_scores(id, least):
    assert median_return(SARSA.from_preset(id), preset(id).steps) >= least


@pytest.mark.parametrize("id", [id for id in preset_ids() if id.startswith("SarsaEnvs/")])
def test_presets_come_near_the_best_possible(id):
    env, tuned = gym.make(id), preset(id)
    kind = DifferentialSARSA if tuned.algorithm == "DifferentialSARSA" else SARSA
    if isinstance(env.observation_space, gym.spaces.Discrete):
        best, model = analysis.solve(env), kind.from_preset(id, seed=0, engine="auto").learn(tuned.steps)
        found, best = analysis.policy_value(env, model), best.average_reward or best.start_value
    else:
        found, best = median_return(kind.from_preset(id), tuned.steps, 3), analysis.best_return(env)
    assert found >= best - 0.1 * abs(best) - 1e-9
