import itertools
import math

import numpy as np
import pytest
from scipy import stats

from sarsa_agent.studies import statistics


@pytest.mark.parametrize("estimate", [statistics.mean_interval, statistics.interquartile_mean])
@pytest.mark.parametrize("seeds", [5, 10, 30])
def test_intervals_cover_the_mean(estimate, seeds):
    _, low, high = estimate(np.random.default_rng(0).normal(-100, 7, (seeds, 20_000)))
    assert 0.93 <= np.mean((low <= -100) & (high >= -100)) <= 0.97


def test_equal_returns_give_a_band_of_zero_width():
    for estimate in (statistics.mean_interval, statistics.interquartile_mean, statistics.median_interval):
        assert estimate([0.1] * 7) == (0.1, 0.1, 0.1)


def test_the_interquartile_mean_is_scipys():
    values = np.random.default_rng(0).exponential(size=21)
    assert statistics.interquartile_mean(values).value == pytest.approx(stats.trim_mean(values, 0.25))


def test_the_probability_of_beating_counts_ties_half():
    assert statistics.probability_of_beating([1, 2], [0, 2])[0] == 2.5 / 4
    assert statistics.probability_of_beating([3, 3], [3, 3]) == (0.5, 1.0)


@pytest.mark.parametrize("seeds", [15, 20, 25, 30, 50])
def test_intervals_hold_when_one_run_in_five_fails(seeds):
    rng = np.random.default_rng(seeds)
    scores = np.where(rng.random((seeds, 20_000)) < 0.2, 9, 500) + rng.normal(0, 3, (seeds, 20_000))
    _, low, high = statistics.with_spread(statistics.mean_interval, scores)
    assert np.mean((low <= 401.8) & (high >= 401.8)) >= 0.945


def test_the_interval_of_the_mean_is_students_stretched_toward_the_skew():
    even = np.arange(20.0) * 3 + 7
    assert statistics.mean_interval(even)[1:] == pytest.approx(
        stats.t.interval(0.95, 19, even.mean(), stats.sem(even))
    )
    skewed, t = even**3, stats.t.ppf(0.975, 19)
    a = stats.skew(skewed, bias=False) / (6 * 20**0.5)
    ends = skewed.mean() - stats.sem(skewed) * np.array([t, (np.cbrt(1 - 6 * a * (t + a)) - 1) / (2 * a)])
    assert statistics.mean_interval(skewed)[1:] == pytest.approx(ends)
    assert statistics.mean_interval(-skewed)[1:] == pytest.approx(-ends[::-1])


def test_the_interquartile_interval_is_tukey_and_mclaughlins():
    values = np.random.default_rng(0).exponential(size=21)
    winsorised = stats.mstats.winsorize(values, (0.25, 0.25))
    error = np.sqrt(21 * winsorised.var() / (11 * 10))
    assert statistics.interquartile_mean(values)[1:] == pytest.approx(
        stats.t.interval(0.95, 10, stats.trim_mean(values, 0.25), error)
    )


@pytest.mark.parametrize(
    ("count", "low", "high"), [(6, 1, 6), (9, 2, 8), (15, 4, 12), (20, 6, 15), (100, 40, 61)]
)
def test_the_medians_interval_is_that_of_the_sign_tests_tables(count, low, high):
    values = np.random.default_rng(0).permutation(count) + 1
    assert statistics.median_interval(values) == ((count + 1) / 2, low, high)


def test_too_few_values_get_their_range():
    assert statistics.with_spread(statistics.median_interval, [3, np.inf, 1]) == (3, 1, np.inf)
    assert statistics.with_spread(statistics.mean_interval, range(14)) == (6.5, 0, 13)
    assert statistics.with_spread(statistics.mean_interval, [1, 3]) == (2, 1, 3)
    assert np.isnan(statistics.with_spread(statistics.mean_interval, [1])[1:]).all()


def test_p_values_are_exact_with_ties():
    assert statistics.probability_of_beating([500] * 3, [9] * 3) == pytest.approx((1, 0.1))
    assert statistics.probability_of_beating([9] * 60, [500] * 60)[1] == pytest.approx(
        2 / math.comb(120, 60), abs=0
    )
    rng = np.random.default_rng(0)
    for _ in range(30):
        first, second = (rng.integers(4, size=rng.integers(2, 7)) for _ in range(2))
        counted = stats.mannwhitneyu(first, second, method=stats.PermutationMethod(np.inf))
        found = statistics.probability_of_beating(first, second)
        assert found == pytest.approx((counted.statistic / len(first) / len(second), counted.pvalue))


def test_p_values_of_many_runs():
    for first, second in itertools.permutations([[500] * 100, [500] * 96 + [9] * 4]):
        assert statistics.probability_of_beating(first, second)[1] == pytest.approx(
            2 * stats.hypergeom.pmf(0, 200, 4, 100), abs=0.004
        )
    assert statistics.probability_of_beating([1] * 70, [1] * 70) == (0.5, 1)
    first, second = [1] * 10 + [0] * 90, [1] * 4 + [0] * 96
    assert statistics.probability_of_beating(first, second)[1] == pytest.approx(
        2 * stats.hypergeom.sf(9, 200, 14, 100), abs=0.005
    )
    assert statistics.probability_of_beating([1] * 25, [0] * 100)[1] == 2 / 100_001  # never 0, from a sample
    first, second = np.random.default_rng(0).normal([[0], [0.3]], 1, (2, 100))
    assert statistics.probability_of_beating(first, second)[1] == stats.mannwhitneyu(first, second).pvalue


@pytest.mark.parametrize("count", [15, 40])
def test_enough_values_get_an_interval_along_any_axis(count):
    values = np.random.default_rng(0).exponential(size=(3, count))
    for estimator in (statistics.mean_interval, statistics.interquartile_mean, statistics.median_interval):
        each = np.transpose([estimator(row) for row in values])
        assert np.array(statistics.with_spread(estimator, values, 1)) == pytest.approx(each)
    value, low, high = statistics.mean_interval(values[0])
    assert high - value > 1.01 * (value - low)
