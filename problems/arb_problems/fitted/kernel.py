"""Nadaraya-Watson regression with a Gaussian kernel, of labels counted on a grid."""

import functools

import numpy as np

import arb
from arb_problems.fitted.counts import Counts

Bandwidths = tuple[float, ...]


def cross_validate(folds: Counts) -> tuple[Bandwidths, arb.Array]:
    """The bandwidths with the least held-out log-loss, and their held-out predictions."""
    bins, dim, others = folds.rows.shape[1], folds.rows.ndim - 1, folds.others()
    centres = (np.arange(bins) + 0.5) / bins
    choices = np.geomspace(max(0.004, 0.5 / bins), 1, 25 if dim == 1 else 12).tolist()

    @functools.cache
    def loss(bandwidths: Bandwidths) -> float:
        return folds.log_loss(_estimate(others, bandwidths, centres))

    best = min(((choice,) * dim for choice in choices), key=loss)
    for axis in [*range(dim)] * 2:
        best = min(((*best[:axis], choice, *best[axis + 1 :]) for choice in choices), key=loss)
    return best, _estimate(others, best, centres)


def at_nodes(counts: Counts, bandwidths: Bandwidths) -> arb.Array:
    """The estimates at the corners of the grid's cells."""
    return _estimate(counts, bandwidths, np.linspace(0, 1, len(counts.rows) + 1))


def _estimate(counts: Counts, bandwidths: Bandwidths, at: arb.Array) -> arb.Array:
    sums, bins = np.stack(counts), counts.rows.shape[-1]
    for bandwidth in bandwidths:
        distances = (at[:, None] - (np.arange(bins) + 0.5) / bins) / bandwidth
        kernel = np.exp(-0.5 * np.minimum(distances**2, 100))
        sums = np.tensordot(sums, kernel, (sums.ndim - len(bandwidths), 1))
    # One imagined row at the overall rate keeps every estimate strictly inside (0, 1).
    rate = (counts.positives.sum() + 0.5) / (counts.rows.sum() + 1)
    return np.asarray((sums[0] + rate) / (sums[1] + 1))
