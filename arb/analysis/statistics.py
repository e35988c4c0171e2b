"""Intervals and tests, as pure functions of arrays of runs."""

import math

import numpy as np
from scipy import special

from arb.maths.arrays import Array

ALPHA = 0.05
RESAMPLES = 2000
_BOOTSTRAP_RUNS = range(10, 2001)


def mean_interval(values: Array) -> tuple[float, float]:
    """A 95% interval for the mean, by the studentised bootstrap, which allows for skew.

    Student's interval stands in where resamples are degenerate (few runs, or nearly all equal),
    and for so many runs that the two agree. One run gives no interval.
    """
    n = len(values)
    if n < 2:
        return math.nan, math.nan
    mean, spread = float(values.mean()), float(values.std(ddof=1))
    low, high = special.stdtrit(n - 1, [ALPHA / 2, 1 - ALPHA / 2])
    if n in _BOOTSTRAP_RUNS and spread > 0:
        resamples = np.sort(values)[np.random.default_rng(0).integers(n, size=(RESAMPLES, n))]
        spreads = resamples.std(axis=1, ddof=1)
        usable = spreads > 1e-9 * spread
        if usable.mean() > 1 - ALPHA / 2:
            pivots = (resamples.mean(axis=1) - mean)[usable] / spreads[usable] * math.sqrt(n)
            low, high = np.quantile(pivots, [ALPHA / 2, 1 - ALPHA / 2])
    error = spread / math.sqrt(n)
    return float(mean - high * error), float(mean - low * error)


def paired_p_value(differences: Array) -> float:
    """The two-sided p-value of Student's paired test."""
    n = len(differences)
    if n < 2 or not differences.any():
        return 1.0
    error = differences.std(ddof=1) / math.sqrt(n)
    return float(2 * special.stdtr(n - 1, -abs(differences.mean()) / error)) if error else 0.0


def holm(p_values: Array) -> Array:
    """p-values adjusted so that the chance of any false finding in the family stays in bounds."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def pairwise_p_values(losses: Array) -> Array:
    """Holm-adjusted p-values for every two rows of `losses`, whose columns are shared runs."""
    first, second = np.triu_indices(len(losses), 1)
    raw = [paired_p_value(losses[i] - losses[j]) for i, j in zip(first, second, strict=True)]
    p_values = np.ones((len(losses), len(losses)))
    p_values[first, second] = p_values[second, first] = holm(np.array(raw))
    return p_values


def ranks(losses: Array) -> Array:
    """For each row of `losses`, 1 plus the number of rows that are significantly lower."""
    means = losses.mean(axis=1)
    beaten = (pairwise_p_values(losses) <= ALPHA) & (means[:, None] > means)
    return np.asarray(1 + beaten.sum(axis=1))


def breaks_promise(misses: int, runs: int, delta: float) -> bool:
    """Whether so many misses show that their probability is above `delta`."""
    return misses > 0 and bool(special.bdtrc(misses - 1, runs, delta) <= ALPHA / 2)
