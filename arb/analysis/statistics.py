"""Intervals and tests, as pure functions of arrays whose rows are runs."""

import functools
import math
import zlib

import numpy as np
from scipy import special

from arb.maths.arrays import Array

ALPHA = 0.05
RESAMPLES = 2000
FEWEST_TO_STUDENTISE = 10
_MOST_ROWS = 1000
_TAILS = np.array([ALPHA / 2, 1 - ALPHA / 2])
# Standard errors. Where one run is odd, that allows such runs about the share that Clopper and
# Pearson's interval does: it ends 3.5 errors away at 10 runs, and 4.6 in the limit.
_FARTHEST = 4.5


@functools.lru_cache(maxsize=4)
def resampling_weights(runs: int, stratum: str = "") -> Array:
    """Seeded resamples of whole runs: each row holds the share that each run has in one.

    They depend on nothing else, so policies are resampled together and none affects another.
    """
    rng = np.random.default_rng(zlib.crc32(stratum.encode(errors="replace")))
    drawn = rng.integers(runs, size=(RESAMPLES, runs)) + runs * np.arange(RESAMPLES)[:, None]
    return np.bincount(drawn.ravel(), minlength=RESAMPLES * runs).reshape(-1, runs) / runs


def in_blocks(values: Array) -> Array:
    """Past 1,000 runs, the means of equal blocks of runs, which are quicker to resample."""
    size = math.ceil(len(values) / _MOST_ROWS)
    if size == 1:
        return values
    blocks = values[: len(values) // size * size].reshape(-1, size, *values.shape[1:]).mean(axis=1)
    return np.asarray(blocks - blocks.mean(axis=0) + values.mean(axis=0))


def mean_interval(values: Array) -> tuple[Array, Array]:
    """A 95% interval for the mean of each column, by the studentised bootstrap."""
    if len(values) < 2:
        return np.full(values.shape[1:], np.nan), np.full(values.shape[1:], np.nan)
    span, values = (values.min(axis=0), values.max(axis=0)), in_blocks(values)
    mean, runs = values.mean(axis=0), len(values)
    error = values.std(axis=0, ddof=1) / math.sqrt(runs)
    if runs < FEWEST_TO_STUDENTISE:
        return student(mean, error, runs)
    centred, weights = values - mean, resampling_weights(runs)
    shifts = weights @ centred
    errors = np.sqrt((weights @ centred**2 - shifts**2).clip(0) / (runs - 1))
    return studentised(mean, error, shifts, errors, runs, span)


def clipped_mean_interval(values: Array) -> tuple[Array, Array]:
    """`mean_interval`, kept from reaching below 0 where no value does, and likewise above 1.

    Most metrics are shares or gaps, for which an end outside that range would be nonsense.
    """
    if not values.size:
        return mean_interval(values)
    least = 0 if values.min() >= 0 else -np.inf
    most = 1 if least == 0 and values.max() <= 1 else np.inf
    low, high = mean_interval(values)
    return low.clip(least, most), high.clip(least, most)


def student(estimate: Array, error: Array, runs: int) -> tuple[Array, Array]:
    reach = special.stdtrit(runs - 1, 1 - ALPHA / 2) * error
    return estimate - reach, estimate + reach


def studentised(
    estimate: Array,
    error: Array,
    shifts: Array,
    errors: Array,
    runs: int,
    span: tuple[Array, Array],
) -> tuple[Array, Array]:
    """The interval from an estimate's standard error, and its resamples' shifts and errors.

    It is Student's, stretched on the side to which the runs are skewed, and cut to their `span`.
    """
    # A resample that misses the one odd run has hardly any error, and its pivot would explode.
    pivots = np.divide(shifts, errors, out=np.sign(shifts) * _FARTHEST, where=errors > 0)
    least, most = np.quantile(pivots, _TAILS, axis=0).clip(-_FARTHEST, _FARTHEST)
    low, high = student(estimate, error, runs)
    low = np.maximum(np.minimum(low, estimate - most * error), span[0])
    high = np.minimum(np.maximum(high, estimate - least * error), span[1])
    return np.minimum(low, estimate), np.maximum(high, estimate)  # a mean may round past its span


def percentile_interval(lows: Array, highs: Array, runs: int) -> tuple[float, float]:
    """From resampled lower and upper bounds, with the tails widened to make up for few runs."""
    if runs < 2:
        return math.nan, math.nan
    # Hesterberg's expanded percentile interval: the normal tail that Student's quantile cuts off.
    tail = special.ndtr(special.stdtrit(runs - 1, ALPHA / 2) * math.sqrt(runs / (runs - 1)))
    low, high = (
        np.quantile(lows, tail, method="lower"),
        np.quantile(highs, 1 - tail, method="higher"),
    )
    return float(low), float(high)


def paired_p_values(differences: Array) -> Array:
    """Two-sided p-values of Student's paired test, from differences by pair of policies and run.

    With a third axis of problems, it tests the mean of all, with the degrees of freedom of one.
    """
    pairs, runs = differences.shape[:2]
    if runs < 2:
        return np.ones(pairs)
    differences = differences.reshape(pairs, runs, -1)
    means, problems = np.abs(differences.mean(axis=(1, 2))), differences.shape[2]
    errors = np.sqrt(differences.var(axis=1, ddof=1).sum(axis=1) / runs) / problems
    # Without any spread, a difference is certain, and no difference is none.
    t = np.divide(means, errors, out=np.where(means > 0, np.inf, 0), where=errors > 0)
    return np.asarray(2 * special.stdtr(runs - 1, -t))


def holm(p_values: Array) -> Array:
    """p-values adjusted so that the chance of any false finding in the family stays in bounds."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def pairwise_p_values(losses: list[Array]) -> Array:
    """Holm-adjusted p-values for every two policies' losses on shared runs."""
    p_values = np.ones((len(losses), len(losses)))
    if len(losses) > 1:
        stacked, (first, second) = np.array(losses), np.triu_indices(len(losses), 1)
        raw = [paired_p_values(own - stacked[place + 1 :]) for place, own in enumerate(losses[:-1])]
        p_values[first, second] = p_values[second, first] = holm(np.concatenate(raw))
    return p_values


def ranks(losses: dict[str, Array], order: dict[str, tuple[int, float]]) -> dict[str, int]:
    """For each policy, best first: 1 plus the number that are significantly better.

    `order` has each policy's tier, and the mean that is shown for it. A policy of a lower tier
    counts as better, whatever its losses. A noisy policy is hard to beat significantly, so no
    policy ranks above one that comes before it.
    """
    ordered = sorted(losses, key=order.__getitem__)
    tier = np.array([order[policy][0] for policy in ordered])
    differ = pairwise_p_values([losses[policy] for policy in ordered]) <= ALPHA
    differ |= tier[:, None] != tier
    beaten_by = np.maximum.accumulate(np.tril(differ, -1).sum(axis=1))
    return dict(zip(ordered, (1 + beaten_by).tolist(), strict=True))


def binomial_interval(count: int, runs: int) -> tuple[float, float]:
    """Clopper and Pearson's exact 95% interval for a probability."""
    low = special.betaincinv(count, runs - count + 1, ALPHA / 2) if count else 0
    high = special.betaincinv(count + 1, runs - count, 1 - ALPHA / 2) if count < runs else 1
    return float(low), float(high)


def median_interval(values: Array) -> tuple[float, float]:
    """Order statistics that hold the median with probability 95%. It takes six values."""
    runs = len(values)
    # The sign test: how far in from each end an order statistic may lie.
    outer = int((special.bdtr(np.arange(runs), runs, 0.5) <= ALPHA / 2).sum())
    low, high = np.sort(values)[[outer - 1, -outer]] if outer else (math.nan, math.nan)
    return float(low), float(high)


def breaks_promise(misses: int, runs: int, delta: float) -> bool:
    """Whether so many misses show that their probability is above `delta`."""
    return binomial_interval(misses, runs)[0] >= delta
