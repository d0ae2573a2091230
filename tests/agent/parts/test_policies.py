"""How often each action is drawn, and from which random numbers."""

import numpy as np
import pytest
from helpers import make

from sarsa_agent import SARSA, TD

DRAWS = 2000
TRAINING, PREDICTING = 1, 2


def bandit(n_actions):
    return make("FiniteMDP", P=[[[(1, 0, action, True)] for action in range(n_actions)]])


def split_mix(seed, count, stream=PREDICTING):
    """The high and the low halves of SplitMix64's numbers, as shares of their range."""
    state = int(np.random.SeedSequence(seed, spawn_key=(stream, 0)).generate_state(1, np.uint64)[0])
    halves = []
    for _ in range(count):
        bits = state = (state + 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        halves.append(divmod(bits ^ bits >> 31, 2**32))
    return np.array(halves).T / 2**32


def drawn(model, mask=None):
    return model.predict(np.zeros(DRAWS, int), action_masks=mask)[0]


@pytest.mark.parametrize("mask", [None, [1, 1, 1, 1], [0, 1, 1, 1], [1, 0, 0, 1], [0, 0, 1, 0]])
@pytest.mark.parametrize(
    "q", [[5, 1, 2, 3], [1, 2, 3, 5], [-3, -1, -2, -4], [2, 2, 1, 0], [1, 3, 3, 3], [0, 0, 0, 0]]
)
def test_epsilon_greedy_explores_and_breaks_ties_evenly(q, mask):
    allowed = np.flatnonzero(mask or [1] * 4)
    best = allowed[np.take(q, allowed) == np.take(q, allowed).max()]
    coin, share = split_mix(7, DRAWS)
    expected = np.where(
        coin < 0.3, allowed[(share * len(allowed)).astype(int)], best[(share * len(best)).astype(int)]
    )
    assert np.array_equal(
        drawn(SARSA("LinearPolicy", bandit(4), initial_weights=q, epsilon=0.3, seed=7), mask), expected
    )


@pytest.mark.parametrize("engine", ["python", "compiled"])
@pytest.mark.parametrize("q", [[5, 1, 2, 3], [1, 2, 3, 5], [-3, -1, -2, -4], [2, 2, 1, 0], [1, 0, 3, 3]])
def test_training_explores_and_breaks_ties_evenly(q, engine):
    """Without a mask, training takes a shorter path. The rate is too small to move a weight."""
    settings = {"epsilon": 0.3, "learning_rate": 1e-300, "stats_window_size": 200, "engine": engine}
    model = SARSA("LinearPolicy", bandit(4), initial_weights=np.add(q, 10), seed=7, **settings).learn(200)
    best = np.flatnonzero(np.equal(q, max(q)))
    coin, share = split_mix(7, 200, TRAINING)
    expected = np.where(coin < 0.3, (share * 4).astype(int), best[(share * len(best)).astype(int)])
    assert [episode["r"] for episode in model.ep_info_buffer] == expected.tolist()


@pytest.mark.parametrize("mask", [[1, 1, 1], [1, 0, 1], [0, 1, 1], [1, 1, 0]])
def test_softmax_draws_by_its_odds_however_large_the_values(mask):
    q = np.array([1.0, 0.0, 0.5])
    model = SARSA(
        "LinearPolicy", bandit(3), initial_weights=q + 1e4, exploration="softmax", temperature=0.7, seed=7
    )
    odds = np.cumsum(np.exp(q / 0.7) * mask)
    assert np.array_equal(
        drawn(model, mask), np.searchsorted(odds / odds[-1], split_mix(7, DRAWS)[0], "right")
    )


@pytest.mark.parametrize("policy", [[0.2, 0.0, 0.8], [0.0, 0.5, 0.5], [0.3, 0.7, 0.0]])
def test_a_given_policy_is_drawn_from(policy):
    model = TD("LinearPolicy", bandit(3), target_policy=policy, seed=7)
    assert np.array_equal(drawn(model), np.searchsorted(np.cumsum(policy), split_mix(7, DRAWS)[0], "right"))


@pytest.mark.parametrize("engine", ["python", "compiled"])
def test_the_behaviour_is_followed_in_training(engine):
    model = TD(
        "LinearPolicy",
        bandit(3),
        behaviour_policy=[0.1, 0.2, 0.7],
        stats_window_size=1000,
        engine=engine,
        seed=0,
    )
    returns = [episode["r"] for episode in model.learn(1000).ep_info_buffer]
    assert np.bincount(np.array(returns, int)) / 1000 == pytest.approx([0.1, 0.2, 0.7], abs=0.04)
