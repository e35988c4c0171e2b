"""Local linear regression, with a Gaussian kernel, of uniform labels counted on a grid."""

import math
from functools import lru_cache

import numpy as np

import arb

_TEMPERATURE = 4  # of the weights, in units of the labels' variance
_PRIOR_LABELS = 1.5  # at the overall rate in each cell's own weight, for where labels are sparse
_LARGEST_MATRIX = 256  # cells along an axis; past this, convolving by FFT is quicker

Scales = tuple[int, ...]  # by axis: the bandwidth is 2^(-scale / 2)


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
    sums, own = np.stack([positives - rate * counts, counts]), np.ones(())
    for scale in scales:
        smoother = _smoother(len(counts), scale)
        sums = smoother(np.moveaxis(sums, 1, -1))
        own = np.multiply.outer(own, smoother.own_weight)
    excess, weight = sums[0], np.maximum(sums[1], 0) + _PRIOR_LABELS * own

    others = np.maximum(weight - own, own)
    if_positive, if_negative = (excess - own * (1 - rate)) / others, (excess + own * rate) / others
    errors = positives * (1 - rate - if_positive) ** 2
    errors += (counts - positives) * (rate + if_negative) ** 2
    return excess / weight, float(errors.sum() / (rate * (1 - rate)))


class _Smoother:
    """Local linear smoothing along the last axis, for equally spaced cells."""

    def __init__(self, cells: int, scale: int) -> None:
        self.cells = cells
        lags = np.fft.fftfreq(2 * cells, 0.5)
        kernel = np.exp(-0.5 * (lags / 2 ** (-scale / 2)) ** 2)
        self.spectra = np.fft.rfft([kernel, kernel * lags, kernel * lags**2])
        mass, first, second = self._convolve(np.ones(cells), powers=3)
        self.own_weight = second / (mass * second - first**2)
        self.tilt = first / second
        self.matrix = self._by_fft(np.eye(cells)) if cells <= _LARGEST_MATRIX else None

    def __call__(self, values: arb.Array) -> arb.Array:
        if self.matrix is None:
            return self._by_fft(values)
        return np.asarray(values.reshape(-1, self.cells) @ self.matrix).reshape(values.shape)

    def _by_fft(self, values: arb.Array) -> arb.Array:
        level, slope = self._convolve(values, powers=2)
        return np.asarray(self.own_weight * (level - self.tilt * slope))

    def _convolve(self, values: arb.Array, powers: int) -> list[arb.Array]:
        """With the kernel times the lag to the power 0, 1, ..."""
        spectrum = np.fft.rfft(values, 2 * self.cells)
        return [np.fft.irfft(spectrum * x)[..., : self.cells] for x in self.spectra[:powers]]


_smoother = lru_cache(maxsize=256)(_Smoother)
