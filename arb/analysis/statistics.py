"""Intervals and tests, as pure functions of arrays whose rows are runs."""

import functools
import math
import warnings
import zlib

import numpy as np
from scipy import special

from arb.maths.arrays import Array

ALPHA = 0.05
RESAMPLES = 2000
FEWEST_TO_STUDENTISE = 10
_MOST_ROWS = 1000
_TAILS = np.array([ALPHA / 2, 1 - ALPHA / 2])


@functools.lru_cache(maxsize=4)
def resampling_weights(runs: int, stratum: str = "") -> Array:
    """Seeded resamples of whole runs: each row holds the share that each run has in one.

    They depend on nothing else, so policies are resampled together and none affects another.
    """
    rng = np.random.default_rng(zlib.crc32(stratum.encode(errors="replace")))
    drawn = rng.integers(runs, size=(RESAMPLES, runs)) + runs * np.arange(RESAMPLES)[:, None]
    return np.bincount(drawn.ravel(), minlength=RESAMPLES * runs).reshape(-1, runs) / runs


def in_blocks(values: Array) -> Array:
    """So many runs that resampling them would be slow, as the means of equal blocks of runs."""
    size = math.ceil(len(values) / _MOST_ROWS)
    if size == 1:
        return values
    blocks = values[: len(values) // size * size].reshape(-1, size, *values.shape[1:]).mean(axis=1)
    return np.asarray(blocks - blocks.mean(axis=0) + values.mean(axis=0))


def mean_interval(values: Array) -> tuple[Array, Array]:
    """A 95% interval for the mean of each column, by the studentised bootstrap."""
    if len(values) < 2:
        return np.full(values.shape[1:], np.nan), np.full(values.shape[1:], np.nan)
    values = in_blocks(values)
    mean, runs = values.mean(axis=0), len(values)
    centred, weights = values - mean, resampling_weights(runs)
    shifts = weights @ centred
    errors = np.sqrt((weights @ centred**2 - shifts**2).clip(0) / (runs - 1))
    return studentised(mean, values.std(axis=0, ddof=1) / math.sqrt(runs), shifts, errors, runs)


def studentised(
    estimate: Array, error: Array, shifts: Array, errors: Array, runs: int
) -> tuple[Array, Array]:
    """The interval from an estimate's standard error, and its resamples' shifts and errors.

    Student's interval stands in where the resamples are degenerate: with few runs, or with
    nearly all of them equal.
    """
    usable = errors > 1e-6 * error
    pivots = np.where(usable, shifts / np.where(usable, errors, 1), np.nan)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # all unusable
        quantiles = (np.quantile if usable.all() else np.nanquantile)(pivots, _TAILS, axis=0)
    trusted = (usable.mean(axis=0) > 1 - ALPHA / 2) & (runs >= FEWEST_TO_STUDENTISE)
    low, high = (
        np.where(trusted, found, student)
        for found, student in zip(quantiles, special.stdtrit(runs - 1, _TAILS), strict=True)
    )
    return estimate - high * error, estimate - low * error


def percentile_interval(lows: Array, highs: Array, runs: int) -> tuple[float, float]:
    """From resampled lower and upper bounds, with the tails widened to make up for few runs."""
    if runs < 2:
        return math.nan, math.nan
    tail = special.ndtr(special.stdtrit(runs - 1, ALPHA / 2) * math.sqrt(runs / (runs - 1)))
    low, high = (
        np.quantile(lows, tail, method="lower"),
        np.quantile(highs, 1 - tail, method="higher"),
    )
    return float(low), float(high)


def paired_p_value(differences: Array) -> float:
    """The two-sided p-value of Student's paired test.

    With a column for each problem, it tests the mean of all, with the degrees of freedom of one.
    """
    runs = len(differences)
    if runs < 2 or not differences.any():
        return 1.0
    variances = np.atleast_1d(differences.var(axis=0, ddof=1))
    error = math.sqrt(variances.sum() / runs) / len(variances)
    return float(2 * special.stdtr(runs - 1, -abs(differences.mean()) / error)) if error else 0.0


def holm(p_values: Array) -> Array:
    """p-values adjusted so that the chance of any false finding in the family stays in bounds."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def pairwise_p_values(losses: list[Array]) -> Array:
    """Holm-adjusted p-values for every two policies' losses on shared runs."""
    first, second = np.triu_indices(len(losses), 1)
    raw = [paired_p_value(losses[i] - losses[j]) for i, j in zip(first, second, strict=True)]
    p_values = np.ones((len(losses), len(losses)))
    p_values[first, second] = p_values[second, first] = holm(np.array(raw))
    return p_values


def ranks(losses: dict[str, Array], tiers: dict[str, int]) -> dict[str, int]:
    """For each policy, best first: 1 plus the number that are significantly better.

    A policy of a lower tier counts as better, whatever its losses.
    """
    ordered = sorted(losses, key=lambda policy: (tiers[policy], losses[policy].mean()))
    tier = np.array([tiers[policy] for policy in ordered])
    differ = pairwise_p_values([losses[policy] for policy in ordered]) <= ALPHA
    differ |= tier[:, None] != tier
    return {policy: 1 + int(differ[place, :place].sum()) for place, policy in enumerate(ordered)}


def binomial_interval(count: int, runs: int) -> tuple[float, float]:
    """Clopper and Pearson's exact 95% interval for a probability."""
    low = special.betaincinv(count, runs - count + 1, ALPHA / 2) if count else 0
    high = special.betaincinv(count + 1, runs - count, 1 - ALPHA / 2) if count < runs else 1
    return float(low), float(high)


def median_interval(values: Array) -> tuple[float, float]:
    """Order statistics that hold the median with probability 95%. It takes six values."""
    runs = len(values)
    outer = int((special.bdtr(np.arange(runs), runs, 0.5) <= ALPHA / 2).sum())
    low, high = np.sort(values)[[outer - 1, -outer]] if outer else (math.nan, math.nan)
    return float(low), float(high)


def breaks_promise(misses: int, runs: int, delta: float) -> bool:
    """Whether so many misses show that their probability is above `delta`."""
    return binomial_interval(misses, runs)[0] >= delta
