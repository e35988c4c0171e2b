"""Nadaraya-Watson regression with a Gaussian kernel, of labels counted on a grid."""

import functools

import numpy as np
from scipy.linalg import toeplitz

import arb
from arb_problems.fitted.counts import Counts

Bandwidths = tuple[float, ...]

_NARROWEST = 0.004  # below this bandwidth, a fit would follow single rows
_CHOICES_IN_ONE_DIMENSION, _CHOICES_IN_MORE = 25, 12  # of the bandwidth; a finer search costs more
_SWEEPS = 2  # of coordinate descent over the axes' bandwidths
_FARTHEST = 10  # bandwidths; the kernel is held constant beyond, since subnormal floats are slow


def cross_validate(folds: Counts) -> tuple[Bandwidths, arb.Array]:
    """The bandwidths with the least held-out log-loss, and their held-out predictions."""
    bins, dim, others = folds.rows.shape[1], folds.rows.ndim - 1, folds.others()
    centres = (np.arange(bins) + 0.5) / bins
    count = _CHOICES_IN_ONE_DIMENSION if dim == 1 else _CHOICES_IN_MORE
    choices = np.geomspace(max(_NARROWEST, 0.5 / bins), 1, count).tolist()

    @functools.cache
    def loss(bandwidths: Bandwidths) -> float:
        return folds.log_loss(_estimate(others, bandwidths, centres))

    # First the best bandwidth that all axes share, then each axis in turn.
    best = min(((choice,) * dim for choice in choices), key=loss)
    for axis in [*range(dim)] * _SWEEPS:
        best = min(((*best[:axis], choice, *best[axis + 1 :]) for choice in choices), key=loss)
    return best, _estimate(others, best, centres)


def at_nodes(counts: Counts, bandwidths: Bandwidths) -> arb.Array:
    """The estimates at the corners of the grid's cells."""
    return _estimate(counts, bandwidths, np.linspace(0, 1, len(counts.rows) + 1))


def _estimate(counts: Counts, bandwidths: Bandwidths, at: arb.Array) -> arb.Array:
    """The kernel is a product, so the counts are smoothed along one axis at a time."""
    sums, bins = np.stack(counts), counts.rows.shape[-1]
    centres = (np.arange(bins) + 0.5) / bins
    for bandwidth in bandwidths:
        # `at` is spaced as the cells are, so the kernel's matrix is constant along its diagonals.
        kernel = toeplitz(
            _gaussian((at - centres[0]) / bandwidth), _gaussian((at[0] - centres) / bandwidth)
        )
        sums = np.tensordot(sums, kernel, (sums.ndim - len(bandwidths), 1))
    return counts.shrunk(positives=sums[0], rows=sums[1])


def _gaussian(distances: arb.Array) -> arb.Array:
    return np.asarray(np.exp(-0.5 * np.minimum(distances**2, _FARTHEST**2)))
