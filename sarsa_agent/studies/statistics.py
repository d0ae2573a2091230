"""Estimates over seeds, with 95% intervals where there are enough of them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special

# With fewer, an outcome that befalls one run in five is missed altogether too often for any 95% interval.
ENOUGH = 15
MAX_EXACT = 120  # runs in all, for a p-value that counts every way to share them out
_UPPER = 0.975


class Estimate(NamedTuple):
    value: Any
    low: Any
    high: Any


def with_spread(estimator: Callable[..., Estimate], values: Any, axis: int = 0) -> Estimate:
    """An estimate with its 95% interval or, for too few values, their range. One value has neither."""
    found, count = estimator(values, axis), np.shape(values)[axis]
    if count >= ENOUGH:
        return found
    ends = np.min(values, axis), np.max(values, axis)
    return Estimate(found.value, *(end if count > 1 else np.full(np.shape(end), np.nan) for end in ends))


def mean_interval(values: Any, axis: int = 0) -> Estimate:
    """The mean with Student's t interval, stretched to Willink's (2005) on the side of any skew."""
    return _trimmed(values, axis, 0.0)


def interquartile_mean(values: Any, axis: int = 0) -> Estimate:
    """The mean of the middle half, with Tukey and McLaughlin's interval from the winsorised variance."""
    return _trimmed(values, axis, 0.25)


def _trimmed(values: Any, axis: int, share: float) -> Estimate:
    data = np.moveaxis(np.asarray(values, float), axis, 0)
    exponent = np.frexp(abs(data).max(axis=0))[1]  # exact scaling, so that diverging scores can be summed
    data = np.ldexp(data, -exponent)
    n, cut = len(data), int(share * len(data))
    kept = np.sort(data, axis=0)[cut : n - cut] if cut else data
    with np.errstate(all="ignore"):
        centre = kept[0] + (kept - kept[0]).mean(axis=0)  # equal values give exactly that value
        deviations = (np.clip(data, kept[0], kept[-1]) if cut else data) - kept[0]
        squares = ((deviations - deviations.mean(axis=0)) ** 2).sum(axis=0)
        error, t = np.sqrt(squares / (len(kept) * (len(kept) - 1))), special.stdtrit(len(kept) - 1, _UPPER)
        below = above = t
        if not share and n >= ENOUGH:
            below, above = (np.fmax(t, side * _skewed(side * t, deviations)) for side in (1, -1))
        ends = centre - below * error, centre + above * error
        return Estimate(*(np.ldexp(part, exponent) for part in (centre, *ends)))


def _skewed(t: float, values: np.ndarray) -> Any:
    """A quantile of the t statistic, corrected for the values' skewness."""
    n, scaled = len(values), (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)
    a = (scaled**3).sum(axis=0) * n / ((n - 1) * (n - 2)) / (6 * np.sqrt(n))
    return np.where(abs(a) > 1e-6, (np.cbrt(1 + 6 * a * (t - a)) - 1) / (2 * a), t)


def median_interval(values: Any, axis: int = 0) -> Estimate:
    """The median between two order statistics, so that infinity may stand for "never"."""
    data = np.sort(np.moveaxis(np.asarray(values, float), axis, 0), axis=0)
    n = len(data)
    cut = max(int((special.bdtr(np.arange(n), n, 0.5) <= 1 - _UPPER).sum()) - 1, 0)
    return Estimate((data[(n - 1) // 2] + data[n // 2]) / 2, data[cut], data[n - 1 - cut])


def probability_of_beating(first: Any, second: Any) -> tuple[float, float]:
    """The chance that a run of `first` scores above one of `second`, ties counting half.

    With it comes the two-sided Mann-Whitney p-value, which says whether that could be luck.
    """
    from scipy import stats

    n, ranks = len(first), stats.rankdata(np.concatenate([first, second]))
    chance = (ranks[:n].sum() - n * (n + 1) / 2) / (n * len(second))
    if len(ranks) <= MAX_EXACT:
        return float(chance), _exact_p_value(np.rint(2 * ranks).astype(int), n)
    levels, counts = np.unique(ranks, return_counts=True)
    if counts.max() < len(ranks) - MAX_EXACT / 4:
        return float(chance), float(stats.mannwhitneyu(first, second, method="asymptotic").pvalue)
    # Nearly all runs are tied, which the normal curve does not fit.
    sums = np.random.default_rng(0).multivariate_hypergeometric(counts, n, 100_000) @ levels
    tails = (sums <= ranks[:n].sum()).sum(), (sums >= ranks[:n].sum()).sum()
    return float(chance), float(min(2 * (min(tails) + 1) / (len(sums) + 1), 1.0))


def _exact_p_value(ranks: np.ndarray, n: int) -> float:
    """SciPy's exact method ignores ties. `ways[k, s]` counts the sets of k ranks that sum to s."""
    ways = np.zeros((n + 1, np.sort(ranks)[-n:].sum() + 1))
    ways[0, 0] = 1.0
    for rank in ranks:
        ways[1:, rank:] += ways[:-1, :-rank].copy()
    seen = ranks[:n].sum()
    return float(min(2 * min(ways[n, : seen + 1].sum(), ways[n, seen:].sum()) / ways[n].sum(), 1.0))
