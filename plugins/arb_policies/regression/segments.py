"""In one dimension: the posterior of eta over all ways to cut [0, 1] into straight pieces.

This is Bayesian change-point regression. Each possible piece has a closed-form evidence, and the
forward-backward algorithm sums over all the ways to join pieces.
"""

import numpy as np
from scipy import special

import arb

_BREAKS = 160  # candidate places for a cut; the time grows as the square of this
_PIECES = 3.0 ** np.arange(1, 7)  # the expected number has a uniform prior over these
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
    """The probability of each piece. `lengths` is how much of [0, 1] each edge stands for."""
    odds = np.outer(_PIECES, lengths)
    breaks = np.log(odds)  # the prior log odds of a cut, by expected number of pieces and edge
    breaks[:, [0, -1]] = 0
    forward = _paths(log_evidence, breaks)
    evidence = forward[:, -1] - np.log1p(odds[:, 1:-1]).sum(axis=1)
    backward = _paths(log_evidence[::-1, ::-1].T, breaks[:, ::-1])[:, ::-1]
    chances = np.zeros(log_evidence.shape)
    for weight, before, after in zip(special.softmax(evidence), forward, backward, strict=True):
        if weight > 1e-6:
            chances += weight * np.exp(
                (before[:, None] + log_evidence + after - before[-1]).clip(-50)
            )
    return chances


def _paths(log_evidence: arb.Array, breaks: arb.Array) -> arb.Array:
    """For each prior and each edge, the log evidence of all the ways to reach a break there."""
    totals = np.zeros(breaks.shape)
    for end in range(1, len(log_evidence)):
        ways = totals[:, :end] + log_evidence[:end, end]
        top = ways.max(axis=1)
        totals[:, end] = top + np.log(np.exp(ways - top[:, None]).sum(axis=1)) + breaks[:, end]
    return totals
