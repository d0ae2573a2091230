import itertools

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from helpers import SPACES, make
from hypothesis import given
from hypothesis import strategies as st
from stable_baselines3 import DQN, PPO

from sarsa_envs.features import (
    FeatureFunction,
    FeatureTable,
    Fourier,
    OneHot,
    Polynomial,
    RadialBasis,
    StateAggregation,
    TileCoding,
    bind,
    bind_to_env,
)
from sarsa_envs.wrappers import StateActionFeatures, StateFeatures

SQUARE = spaces.Box(0.0, 1.0, (2,), np.float64)
points = st.tuples(st.floats(0, 1), st.floats(0, 1)).map(np.array)


def phi(features, observation, space=SQUARE):
    return bind(features, space, 3).state_features(observation)


def test_the_second_tiling_is_shifted_by_one_and_three_eighths_of_a_tile():
    line = (np.arange(64) + 0.5) / 64
    for axis, eighths in enumerate((1, 3)):
        tiles = phi(TileCoding(8, 8), np.outer(line, np.eye(2)[axis])).reshape(64, 8, -1).argmax(axis=2)
        assert np.flatnonzero(np.diff(tiles[:, 0])).tolist() == list(range(7, 63, 8))
        assert np.flatnonzero(np.diff(tiles[:, 1])).tolist() == list(range(7 - eighths, 63, 8))


@given(st.tuples(*[st.sampled_from([0.0, 1.0]) | st.floats(-1e9, 1e9)] * 2), st.sampled_from([None, 64]))
def test_every_point_has_eight_active_tiles(point, hash_size):
    assert sorted(phi(TileCoding(8, 8, hash_size), np.array(point)))[-9:] == [0] + [1] * 8


def test_many_dimensions_are_hashed_and_still_generalise():
    basis = bind(TileCoding(8, 10), spaces.Box(0.0, 1.0, (12,)), 2)
    point = np.random.default_rng(0).uniform(0.1, 0.6, 12)
    rows = basis.matrix(np.array([point, point + np.eye(12)[0] * 0.025, point + 0.3]))
    assert basis.size == 2**20
    assert (rows @ rows.T).toarray()[0].tolist() == [8, 6, 0]


def test_fourier_of_order_one():
    features = phi(Fourier(order=1), np.array([[-2.0], [0.0], [2.0]]), spaces.Box(-2, 2, (1,)))
    assert features == pytest.approx(np.array([[1, 1], [1, 0], [1, -1]]))


@given(points, st.integers(1, 6))
def test_dense_maps_follow_their_formulas(x, order):
    c = np.array(list(itertools.product(range(order + 1), repeat=2)))
    assert phi(Fourier(order), x) == pytest.approx(np.cos(np.pi * c @ x), abs=1e-12)
    assert phi(Fourier(order, 1), x) == pytest.approx(np.cos(np.pi * c[c.min(1) == 0] @ x), abs=1e-12)
    assert phi(Polynomial(order), x) == pytest.approx((x**c).prod(axis=1), abs=1e-12)
    assert phi(RadialBasis(order + 1, 0.5), x) == pytest.approx(
        np.exp(-2 * ((order * x - c) ** 2).sum(1)), abs=1e-12
    )


def test_groups_of_states():
    assert (
        phi(StateAggregation(10), np.arange(1000), spaces.Discrete(1000)).argmax(1) == np.arange(1000) // 100
    ).all()


def test_an_angle_wraps_around():
    near = np.array([[np.cos(angle), np.sin(angle)] for angle in (np.pi - 0.01, 0.01 - np.pi, 0)])
    rows = phi(TileCoding(8, 4, angles=[(0, 1)]), near, spaces.Box(-1, 1, (2,)))
    assert (rows @ rows[0]).tolist() == [8, 7, 0]


@given(points)
def test_each_action_has_its_own_copy_of_the_state_features(x):
    rows = bind(TileCoding(), SQUARE, 3).state_action_features(x)
    assert np.array_equal(rows, np.kron(phi(TileCoding(), x), np.eye(3)))


def test_tables_and_functions_give_the_users_numbers():
    table = np.random.default_rng(0).standard_normal((5, 2, 3))
    for features in (FeatureTable(table), FeatureFunction(lambda state, action: table[state, action], 3)):
        assert np.array_equal(
            bind(features, spaces.Discrete(5), 2).state_action_features(np.arange(5)), table
        )
    rows = bind(FeatureFunction(lambda x, a: [x[0] * a, 1], 2), SQUARE, 3).state_action_features([0.5, 0])
    assert rows.tolist() == [[0, 1], [0.5, 1], [1, 1]]


@pytest.mark.parametrize(
    "features", [None, TileCoding(), StateAggregation(4), Fourier(), Polynomial(), RadialBasis()]
)
@pytest.mark.parametrize("kind", SPACES)
def test_every_map_tells_observations_of_every_space_apart(features, kind):
    basis = bind(features, space := SPACES[kind], 2)
    space.seed(0)
    assert len({basis.state_features(space.sample()).tobytes() for _ in range(20)}) >= 3


@pytest.mark.parametrize("edge", [np.inf, np.finfo(np.float32).max])
def test_unbounded_dimensions_are_named(edge):
    high = np.array([1, edge, edge], np.float32)
    with pytest.raises(ValueError, match=r"dimensions \[1, 2\].*bounds="):
        bind(None, spaces.Box(-high, high), 2)
    assert phi(TileCoding(bounds=(-3, 3)), np.zeros(3), spaces.Box(-high, high)).sum() == 8


@pytest.mark.parametrize("id", ["CartPole-v1", "LunarLander-v3"])
def test_bounds_ship_for_gymnasiums_unbounded_envs(id):
    assert StateFeatures(gym.make(id), TileCoding(8, 2)).reset(seed=0)[0].sum() == 8


@pytest.mark.parametrize(
    ("features", "space", "message"),
    [
        (Fourier(order=10), spaces.Box(0, 1, (12,)), "3,138,428,376,721 features.*coupling"),
        (OneHot(), SQUARE, "finite space"),
        (FeatureTable(np.eye(3)), spaces.Discrete(4), "4 states"),
        ({"kind": "Fourier", "ordr": 2}, SQUARE, "Did you mean 'order'"),
        (None, spaces.Text(3), "TransformObservation"),
    ],
)
def test_refusals(features, space, message):
    with pytest.raises(ValueError, match=message):
        bind(features, space, 2)


@pytest.mark.parametrize(
    ("observation", "space"), [([np.nan, 0], SQUARE), (7, spaces.Discrete(5)), ([0, 0, 0], SQUARE)]
)
def test_a_bad_observation_has_no_features(observation, space):
    with pytest.raises(ValueError, match="observation"):
        phi(None, observation, space)


def test_the_random_walks_other_features():
    def table(kind):
        return bind_to_env(None, make("RandomWalk", features=kind)).state_features(np.arange(5))

    assert table("inverted") == pytest.approx((1 - np.eye(5)) / 2)
    overlaps = np.array([[1, 0, 0], [1, 1, 0], [1, 1, 1], [0, 1, 1], [0, 0, 1]])
    assert table("dependent") == pytest.approx(overlaps / np.sqrt([[1], [2], [3], [2], [1]]))


@pytest.mark.parametrize("wrapper", [StateFeatures, StateActionFeatures])
@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [(DQN, {"learning_rate": 1e-3, "target_update_interval": 50}), (PPO, {"n_steps": 256})],
)
def test_sb3_learns_from_the_wrappers(wrapper, algorithm, settings):
    env = wrapper(make("RandomWalk"))
    model = algorithm("MlpPolicy", env, seed=0, gamma=0.8, **settings).learn(1000)
    assert model.predict(env.reset()[0], deterministic=True)[0] == 1
