"""In one dimension: the posterior of eta over all ways to cut [0, 1] into straight pieces.

This is Bayesian change-point regression. Each possible piece has a closed-form evidence, and the
forward-backward algorithm sums over all the ways to join pieces.
"""

import numpy as np
from scipy import special
from scipy.linalg import blas

import arb

_BREAKS = 160  # candidate places for a cut; the time grows as the square of this
_PIECES = 3.0 ** np.arange(1, 7)  # the expected number has a uniform prior over these
_MIDDLING_PIECES = 3.0**3.5
_LEAST_LOG = -200  # a piece this much worse than the best cannot matter under any of those priors
_TEMPERATURE = 1.5  # above 1, since eta is seldom exactly of this form
_SLOPE_SCALE = 1.5  # a slope's prior deviation, in multiples of the pilot's mean slope
_LEAST_LEVEL_VARIANCE, _LEAST_SLOPE_VARIANCE = 1e-4, 1e-3  # of the priors, if the pilot is flat


def piecewise_linear(
    positives: arb.Array, counts: arb.Array, pilot: arb.Array, variance: arb.Array
) -> tuple[arb.Array, arb.Array]:
    """The posterior mean and variance. `pilot` is an estimate that sets the priors' scales."""
    cells, centre = len(counts), pilot.mean()
    x, rises = (np.arange(cells) + 0.5) / cells - 0.5, np.abs(np.gradient(pilot))
    edges = _edges(rises, counts)
    weight, excess = counts / variance, (positives - centre * counts) / variance
    # Prefix sums give the weighted least-squares statistics of any piece by one subtraction.
    sums = np.cumsum([weight, weight * x, weight * x**2, excess, excess * x], axis=1)
    sums = np.insert(sums, 0, 0, axis=1)[:, edges]

    # Every possible piece has a Gaussian level, and is flat or has a Gaussian slope.
    start, end = np.triu_indices(len(edges), 1)
    mass, first, second, total, trend = sums[:, end] - sums[:, start]
    middle = first / (mass + 1e-9)
    trend -= middle * total
    level, level_variance, evidence = _posterior(total, mass, pilot.var() + _LEAST_LEVEL_VARIANCE)
    slope_prior = (_SLOPE_SCALE * cells * rises.mean()) ** 2 + _LEAST_SLOPE_VARIANCE
    spread = (second - middle * first).clip(0)
    slope, slope_variance, slope_evidence = _posterior(trend, spread, slope_prior)
    sloped = special.expit(slope_evidence)
    evidence += np.logaddexp(0, slope_evidence) - np.log(2)
    slope_variance = sloped * (slope_variance + (1 - sloped) * slope**2)
    slope *= sloped

    log_evidence = np.full((len(edges), len(edges)), -np.inf)
    log_evidence[start, end] = evidence / _TEMPERATURE
    chance = _chances(log_evidence, np.gradient(edges) / cells)[start, end]

    def expected(values: arb.Array) -> arb.Array:
        """For each cell, the posterior mean of the value of the piece that covers it."""
        weighted = chance * values
        changes = np.bincount(start, weighted, len(edges)) - np.bincount(end, weighted)
        return changes.cumsum()[:-1].repeat(np.diff(edges))

    intercept = level - slope * middle
    mean = expected(intercept) + expected(slope) * x
    square = (
        expected(intercept**2 + level_variance + slope_variance * middle**2)
        + 2 * x * expected(intercept * slope - slope_variance * middle)
        + x**2 * expected(slope**2 + slope_variance)
    )
    return centre + mean, (square - mean**2).clip(1e-18)


def _edges(rises: arb.Array, counts: arb.Array) -> arb.Array:
    """Candidate breaks, closest together where the pilot is steep or labels are dense."""
    density = rises / (rises.sum() + 1e-12) + (counts + 1) / (counts + 1).sum()
    places = density.cumsum().searchsorted(np.linspace(0, density.sum(), _BREAKS)[1:-1])
    return np.unique([0, *places, len(counts)])


def _posterior(total: arb.Array, mass: arb.Array, prior: float) -> tuple[arb.Array, ...]:
    """A coefficient's posterior mean and variance, and the log evidence for it against 0."""
    variance = 1 / (mass + 1 / prior)
    return total * variance, variance, (total**2 * variance + np.log(variance / prior)) / 2


def _chances(log_evidence: arb.Array, lengths: arb.Array) -> arb.Array:
    """The probability of each piece. `lengths` is how much of [0, 1] each edge stands for.

    With the weight of each piece in a triangular matrix W, the sums over all the ways from one edge
    to another are the inverse of I - W. So the forward and backward passes are triangular solves.
    """
    # Weights are taken relative to the likeliest ways under a middling prior, and so stay in range.
    log_weights = log_evidence + np.log(_MIDDLING_PIECES * lengths)
    likeliest = _likeliest_ways(log_weights)
    weights = np.triu(np.exp((likeliest[:, None] + log_weights - likeliest).clip(_LEAST_LOG)), 1)
    first, last = np.eye(len(lengths))[[0, -1]]
    chances, log_totals = [], []
    for pieces in _PIECES:
        steps = weights * (-pieces / _MIDDLING_PIECES)
        forward = blas.dtrsv(steps.T, first, lower=True, diag=True)
        backward = blas.dtrsv(steps.T, last, lower=True, trans=True, diag=True)
        total = max(forward[-1], np.finfo(float).tiny)
        chances.append(steps * (forward / -total)[:, None] * backward)
        # The last edge is no cut, so the odds of one there are taken out again.
        log_totals.append(np.log(total / pieces) - np.log1p(pieces * lengths[1:-1]).sum())
    return np.asarray(np.tensordot(special.softmax(log_totals), chances, 1))


def _likeliest_ways(log_weights: arb.Array) -> arb.Array:
    """Viterbi's algorithm: for each edge, the log weight of the best way to reach it."""
    best: arb.Array = log_weights[0].copy()
    best[0] = 0
    for start in range(1, len(best) - 1):
        np.maximum(best, log_weights[start] + best[start], out=best)
    return best
