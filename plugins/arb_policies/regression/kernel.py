"""passive-kernel: local linear regression, with a Gaussian kernel, of uniform labels on a grid."""

import math
from functools import lru_cache

import numpy as np

import arb
from arb_policies.regression.gaussian import Gaussian
from arb_policies.regression.passive import Passive, Scorer, interpolated

_TEMPERATURE = 4  # a fit whose loss is higher by this much has 1/e of the weight
_PRIOR_LABELS = 1.5  # imagined in each cell at the overall rate, for where labels are sparse
_REACH = 9  # in bandwidths; there the kernel has fallen below rounding error

Scales = tuple[int, ...]  # by axis: the bandwidth is 2^(-scale / 2)


class PassiveKernel(Passive):
    """Labels at uniform random points, ranked by local linear kernel regression.

    Fits at many bandwidths, which may differ by axis, are averaged with weights from leave-one-out
    cross-validation. This is the baseline to beat. Up to 6 dimensions.
    """

    def fit(self) -> Scorer:
        return interpolated(cross_validated_fit(*self.pooled(self.useful_resolution())))


def cross_validated_fit(positives: arb.Array, counts: arb.Array) -> arb.Array:
    """Estimates of eta at the cells' centres, averaged over bandwidths by exponential weights."""
    rate = positives.sum() / max(counts.sum(), 1)
    if rate in (0, 1):
        return np.full(counts.shape, 0.5)
    fits: dict[Scales, arb.Array] = {}
    losses: dict[Scales, float] = {}

    def loss(scales: Scales) -> float:
        if scales not in fits:
            fits[scales], losses[scales] = _fit(positives, counts, rate, scales)
        return losses[scales]

    finest = round(2 * math.log2(2 * len(counts)))  # a bandwidth of half a cell
    best = min(((scale,) * counts.ndim for scale in range(finest + 1)), key=loss)
    # From the best common bandwidth, halve or double that of each axis while the loss falls.
    for axis in range(counts.ndim):
        for stride in (-2, 2):
            while 0 <= best[axis] + stride <= finest:
                trial = (*best[:axis], best[axis] + stride, *best[axis + 1 :])
                if loss(trial) >= loss(best):
                    break
                best = trial

    weights = {scales: math.exp((loss(best) - loss(scales)) / _TEMPERATURE) for scales in fits}
    total = sum(weight * fits[scales] for scales, weight in weights.items() if weight > 1e-9)
    return np.asarray(rate + total / sum(weights.values()))


def _fit(
    positives: arb.Array, counts: arb.Array, rate: float, scales: Scales
) -> tuple[arb.Array, float]:
    """The fit of eta - rate, and its leave-one-out squared error in units of the variance."""
    excess, weight = positives - rate * counts, counts
    own: arb.Array = np.ones(())  # the weight of a label in its own cell's sums
    for scale in scales:
        smoother = _smoother(len(counts), scale)
        excess, weight = smoother(excess), smoother(weight)
        own = np.multiply.outer(own, smoother.own_weight)
    weight = np.maximum(weight, 0) + _PRIOR_LABELS * own

    others = np.maximum(weight - own, own)
    if_positive, if_negative = (excess - own * (1 - rate)) / others, (excess + own * rate) / others
    errors = positives * (1 - rate - if_positive) ** 2
    errors += (counts - positives) * (rate + if_negative) ** 2
    return excess / weight, float(errors.sum() / (rate * (1 - rate)))


class _Smoother:
    """Local linear smoothing of equally weighted cells along the first axis, which becomes last."""

    def __init__(self, cells: int, scale: int) -> None:
        self.kernel = Gaussian(cells, 2 ** (-scale / 2), _REACH)
        mass, first, second = self.kernel.sums(np.ones(cells), 2)
        self.own_weight = second / (mass * second - first**2)
        self.tilt = first / second
        # As one matrix, it takes one product where the level and the slope take two.
        self.matrix = None if self.kernel.by_fft else self._smooth(np.eye(cells))

    def __call__(self, values: arb.Array) -> arb.Array:
        return (
            self._smooth(values)
            if self.matrix is None
            else np.tensordot(values, self.matrix, (0, 0))
        )

    def _smooth(self, values: arb.Array) -> arb.Array:
        level, slope = self.kernel.sums(values, 1)
        return np.asarray(self.own_weight * (level - self.tilt * slope))


_smoother = lru_cache(maxsize=64)(_Smoother)
