"""Kernel regression of labels on a feature's quantiles."""

import numpy as np
from scipy.special import ndtr

import arb

_BINS = 1024
_BANDWIDTHS = np.geomspace(0.004, 1, 33)


def kernel_regression(rows: arb.Array, positives: arb.Array) -> tuple[arb.Array, float]:
    """Nadaraya-Watson estimates at evenly spaced quantiles, and the bandwidth that made them.

    `rows[i]` rows have the feature's i-th smallest value, and `positives[i]` of them are positive.
    Tied rows are spread evenly over their stretch of quantiles, so their order cannot matter.
    """
    total, rate = rows.sum(), positives.sum() / rows.sum()
    edges = np.append(0, rows.cumsum()) / total
    nodes = np.linspace(0, 1, _BINS + 1)
    centres = (nodes[1:] + nodes[:-1]) / 2
    bin_rows = total / _BINS
    bin_positives = np.diff(np.interp(nodes, edges, np.append(0, positives.cumsum())))
    stretch = np.searchsorted(edges, centres) - 1
    start, end = edges[stretch], edges[stretch + 1]

    def sums(at: arb.Array, bandwidth: float) -> tuple[arb.Array, arb.Array]:
        kernel = np.exp(-0.5 * ((at[:, None] - centres) / bandwidth) ** 2)
        # One imagined row at the overall rate keeps every estimate strictly inside (0, 1).
        return kernel @ bin_positives + rate, kernel.sum(axis=1) * bin_rows + 1

    def leave_one_out_loss(bandwidth: float) -> float:
        hits, weight = sums(centres, bandwidth)
        covered = ndtr((end - centres) / bandwidth) - ndtr((start - centres) / bandwidth)
        own = covered * bandwidth * np.sqrt(2 * np.pi) / (end - start)
        if_positive, if_negative = (hits - own) / (weight - own), hits / (weight - own)
        return float(
            bin_positives @ (1 - if_positive) ** 2 + (bin_rows - bin_positives) @ if_negative**2
        )

    bandwidth = float(min(_BANDWIDTHS, key=leave_one_out_loss))
    hits, weight = sums(nodes, bandwidth)
    return hits / weight, bandwidth
