"""Local linear regression, with a Gaussian kernel, of unevenly spread labels on a grid."""

from functools import lru_cache

import numpy as np

import arb
from arb_policies.regression.gaussian import gaussian

_REACH = 6  # in bandwidths; there the kernel has fallen to 1e-8
_PRIOR_LABELS = 1.0  # imagined at the overall rate, for where labels are sparse
_SLOPE_RIDGE = 0.5  # in labels; it flattens a slope that few labels support
MAX_LEVERAGE = 0.8  # leaving a label out divides by 1 - leverage

# By axis. The one axis of a line may have several, which gives a row of results for each.
Bandwidths = tuple[float, ...] | tuple[tuple[float, ...]]


def _moments(
    values: arb.Array, bandwidths: Bandwidths, degree: int
) -> tuple[arb.Array, list[list[arb.Array]]]:
    """The kernel sums, and for each axis those weighted by its lag to the powers 1 to `degree`."""
    by_axis: list[list[arb.Array]] = []
    for bandwidth in bandwidths:
        kernel = gaussian(len(values), bandwidth, _REACH)
        by_axis = [[kernel.sums(x, 0)[0] for x in sums] for sums in by_axis]
        values, *higher = kernel.sums(values, degree)
        by_axis.append(higher)
    return values, by_axis


def window_sums(values: arb.Array, bandwidth: float) -> arb.Array:
    """The sum of the values in a Gaussian window around each cell."""
    return _moments(values, (bandwidth,) * values.ndim, 0)[0]


@lru_cache(maxsize=128)
def windows_per_cell(shape: tuple[int, ...], bandwidth: float) -> arb.Array:
    """One over the number of cells in each window. Those near the cube's faces hold fewer."""
    return 1 / window_sums(np.ones(shape), bandwidth)


def fit(
    positives: arb.Array, counts: arb.Array, rate: float, bandwidths: Bandwidths
) -> tuple[arb.Array, arb.Array]:
    """The estimate of eta, and the leverage: the weight of one label in its own cell's estimate.

    Each axis has its own slope, fitted as if the others were level.
    """
    mass, spreads = _moments(counts, bandwidths, 2)
    excess, trends = _moments(positives - rate * counts, bandwidths, 1)
    mass += _PRIOR_LABELS
    level = excess / mass
    eta, leverage = rate + level, 1 / mass
    for (first, second), (trend,) in zip(spreads, trends, strict=True):
        # The level holds at the labels' centre of mass. Follow the slope from there to the cell.
        centre = first / mass
        second -= first * centre
        lever = centre / (np.maximum(second, 0, out=second) + _SLOPE_RIDGE)
        trend -= first * level
        eta -= lever * trend
        leverage += lever * centre
    return eta, leverage.clip(1e-18, MAX_LEVERAGE)
