"""What the envs do, against the tables that `analysis` reads."""

from collections import Counter

import numpy as np
import pytest
from helpers import FINITE, make
from scipy import stats

from sarsa_envs import analysis
from sarsa_envs.analysis.model import model_of


def p_value(env, table, draws=30_000):
    """Chi-squared over the start and up to 60 pairs, of next states and endings."""
    base, model = env.unwrapped, model_of(table)
    env.reset(seed=0)
    pairs = np.random.default_rng(0).permutation(len(model.rewards))[:60].tolist()
    each = draws // len(pairs)
    samples = [(np.append(model.start, 0), Counter(env.reset()[0] for _ in range(each)))]
    for pair in pairs:
        seen = Counter()
        for _ in range(each):
            base.state = (pair // table.n_actions,)
            state, _, ends, _, _ = base.step(pair % table.n_actions)
            seen[table.n_states if ends else state] += 1
        samples.append((np.append(model.transitions[[pair]].toarray(), model.endings[pair]), seen))
    statistic, freedom = 0.0, 0
    for chances, seen in samples:
        expected, observed = chances * each, np.array([seen[k] for k in range(len(chances))])
        assert not observed[expected == 0].any()
        is_common = expected >= 2
        statistic += ((observed - expected)[is_common] ** 2 / expected[is_common]).sum()
        freedom += is_common.sum() - 1 + (expected[~is_common].sum() > 0)
    return stats.chi2.sf(statistic, max(freedom, 1))


@pytest.mark.parametrize("name", FINITE)
def test_frequencies_agree_with_the_table(name):
    env = make(name)
    assert p_value(env, env.unwrapped.dynamics) > 1e-3


def test_a_wrong_probability_is_noticed():
    env = make("RiverSwim")
    table = env.unwrapped.dynamics
    wrong, first = table.probability.copy(), table.first[3]
    wrong[first : first + 2] += 0.05, -0.05
    assert p_value(env, table._replace(probability=wrong)) < 1e-3


@pytest.mark.parametrize("name", FINITE)
def test_monte_carlo_returns_agree_with_the_table(name):
    env, rng, gamma = make(name), np.random.default_rng(0), 0.9
    n = env.action_space.n
    policy = 0.7 * np.eye(n)[analysis.solve(env, gamma).policy] + 0.3 / n
    edges, returns = policy.cumsum(axis=1), np.zeros(400)
    for episode in range(len(returns)):
        state, _ = env.reset(seed=None if episode else 1)
        for t, chance in enumerate(rng.random(90)):
            state, reward, ends, _, _ = env.step(int(edges[state].searchsorted(chance)))
            returns[episode] += gamma**t * reward
            if ends:
                break
    exact = analysis.policy_value(env, policy, gamma)
    assert returns.mean() == pytest.approx(exact, abs=4 * stats.sem(returns) + 1e-3 * abs(exact))
