"""Exact answers on tasks with several closed classes, periods, unreachable states and rewards of any size."""

import gymnasium as gym
import numpy as np
import pytest
from dense_mdp import NEARLY_ONE, OddTask
from helpers import make
from pytest import approx  # noqa: PT013
from scipy import sparse
from stable_baselines3.common.utils import LinearSchedule

from sarsa_agent import RobbinsMonro
from sarsa_envs import analysis
from sarsa_envs.features import FeatureTable

SEEDS = range(120)


def close(values):
    return approx(np.asarray(values, float), rel=1e-8, abs=1e-13)


def test_a_loop_is_counted_once_among_the_closed_classes():
    reached = [(1, 2), (1, 1), (3, 3), (4, 4), (4, 2)]
    table = [[[(0.5, s, float(state == 1), False) for s in pair]] for state, pair in enumerate(reached)]
    exact = analysis.evaluate(make("FiniteMDP", P=table, gamma=0.9), FeatureTable(np.ones((5, 1))))
    assert exact.distribution == approx([0, 0.5, 0.125, 0.125, 0.25])
    assert exact.fixed_point() == approx([5])


@pytest.mark.parametrize("cost", [1e8, 1e12])
def test_a_ruinous_action_does_not_blur_the_others(cost):
    lake = gym.make("FrozenLake-v1").unwrapped.P
    table = [[*lake[s].values(), [(1, 16, 0, False)]] for s in range(16)] + [[[(1, 16, -cost, False)]] * 5]
    assert analysis.solve(make("FiniteMDP", P=table, gamma=0.99)).start_value == approx(0.542026, abs=1e-6)


def test_a_gap_too_small_for_one_step_adds_up():
    table = [[[(1, 0, 1.0, False)], [(1, 0, 1.005, False)]]]
    detour = [[[(1, 0, 1.0, False)], [(1, 1, 0.0, False)]], [[(1, 0, 2.001, False)]] * 2]
    for given, per_step in ((table, 1.005), (detour, 1.0005)):
        assert analysis.solve(make("FiniteMDP", P=given), 1 - 2**-30).start_value == approx(per_step * 2**30)


def test_small_values_beside_huge_ones_on_a_wide_graph():
    n, rng = 3000, np.random.default_rng(0)
    links = sparse.csr_array(
        (np.full(3 * n, 1 / 3), (np.arange(n).repeat(3), rng.integers(n, size=3 * n))), (n, n)
    )
    paid = rng.random(n)
    alone = analysis.solve(make("FiniteMDP", transitions=links, rewards=paid)).values
    both = make(
        "FiniteMDP",
        transitions=sparse.block_diag([links] * 3),
        rewards=np.outer([1e-6, 0, 1e12], paid).ravel(),
    )
    assert analysis.solve(both).values == approx(
        np.outer([1e-6, 0, 1e12], alone).ravel(), rel=1e-9, abs=1e-18
    )


def test_a_fair_gamble_for_ever_is_worth_nothing():
    gamble = [[[(0.1, 0, 2.1, False), (0.7, 0, -0.3, False), (0.2, 0, 0.0, False)]]]
    assert analysis.solve(make("FiniteMDP", P=gamble, gamma=1)).start_value == 0


def test_a_huge_prize_does_not_cut_the_horizon_short():
    table = [[[(1, 1, 0.5, False)]], [[(1, 1, 0.5, False)]], [[(1, 2, 1e12, True)]]]
    env = make("FiniteMDP", P=table, start=[1 - 2**-40, 0, 2**-40], max_episode_steps=100)
    assert analysis.best_return(env) == approx(50 + 1e12 * 2**-40)


@pytest.mark.parametrize(
    ("schedule", "sizes"),
    [
        (RobbinsMonro(10, 100), 10 / (100 + np.arange(100))),
        ({"kind": "robbins_monro", "a": 10, "b": 100}, 10 / (100 + np.arange(100))),
        (LinearSchedule(0.1, 0.0, 1.0), 0.1 - np.arange(100) / 1000),
    ],
)
def test_paths_take_the_learners_schedules(schedule, sizes):
    exact = analysis.evaluate(make("BoyanChain"))
    assert analysis.mean_path(exact, 100, schedule) == approx(analysis.mean_path(exact, 100, sizes))
    assert analysis.sampled_paths(exact, 100, schedule, seed=0) == approx(
        analysis.sampled_paths(exact, 100, sizes, seed=0)
    )


def test_values_visits_and_fixed_points_are_the_brute_force_ones():
    for seed in SEEDS:
        task, gamma = OddTask(seed, ends=seed % 2), (0.0, 0.5, 0.99)[seed % 3]
        phi = np.random.default_rng(seed).integers(1, 4, (task.n, 1 + seed % 4)).astype(float)
        exact = analysis.evaluate(task.env, FeatureTable(phi), task.policy, task.policy, gamma)
        values, shares = task.values(task.policy, gamma).astype(float), task.distribution(task.policy)
        assert exact.values == close(values), seed
        assert analysis.policy_value(task.env, task.policy, gamma) == close(task.start @ values), seed
        assert exact.distribution == close(shares), seed
        assert exact.is_stable, seed

        for decay in (0.0, 0.75):
            point = task.fixed_point(task.policy, gamma, decay, phi)
            assert exact.fixed_point(decay) == approx(point, abs=1e-8 * abs(values[shares > 0]).max()), seed


def test_optimal_values_are_the_best_of_all_policies():
    for seed in SEEDS:
        task, gamma = OddTask(seed, ends=seed % 2), (0.5, 0.9, 0.999)[seed % 3]
        best, values = analysis.solve(task.env, gamma), task.best_values(gamma)
        assert best.values == close(values), seed
        assert task.values(np.eye(task.n_actions)[best.policy], gamma).astype(float) == close(values), seed


def test_undiscounted_optimal_values_are_the_best_of_all_policies():
    refused = 0
    for seed in SEEDS:
        task = OddTask(seed, sign=(-1, -1, None)[seed % 3])
        values = task.best_values(NEARLY_ONE).astype(float)
        values[abs(values) > 1e40] *= np.inf
        try:
            assert analysis.solve(task.env, 1).values == close(values), seed
        except ValueError:
            refused += 1
            assert seed % 3 == 2, seed  # only gains can make an undiscounted task senseless
    assert refused < len(SEEDS) / 4


def test_the_best_average_reward_is_the_best_of_all_policies():
    for seed in SEEDS:
        task = OddTask(seed, ends=False)
        gains = (task.best_values(NEARLY_ONE) * (1 - NEARLY_ONE)).astype(float)
        assert analysis.solve(task.env, average_reward=True).average_reward == close(task.start @ gains), seed


def test_the_best_return_within_a_limit_is_the_brute_force_one():
    for seed in SEEDS:
        task = OddTask(seed)
        limited = gym.wrappers.TimeLimit(task.env, 30)
        assert analysis.best_return(limited) == close(task.best_within(30)), seed
