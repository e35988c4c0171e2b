"""Local linear regression, with a Gaussian kernel, of unevenly spread labels on a grid."""

from functools import lru_cache

import numpy as np

import arb

_LARGEST_MATRIX = 256  # cells along an axis; past this, convolving by FFT is quicker
_PRIOR_LABELS = 1.0  # at the overall rate, for where labels are sparse
_SLOPE_RIDGE = 0.5  # in labels


Bandwidths = tuple[float, ...]  # by axis


class _Axis:
    """Sums over neighbouring cells, weighted by a Gaussian of height 1 and powers of the lag."""

    def __init__(self, cells: int, bandwidth: float) -> None:
        self.cells, self.by_fft = cells, cells > _LARGEST_MATRIX  # only in one dimension
        if self.by_fft:
            lags = -np.fft.fftfreq(2 * cells, 0.5) / bandwidth
        else:
            lags = np.subtract.outer(np.arange(cells), np.arange(cells)) / (cells * bandwidth)
        # Cutting the tails avoids subnormal numbers, which are slow.
        weights = np.exp(-0.5 * lags.clip(-6, 6) ** 2) * (np.abs(lags) < 6)
        kernels = np.stack([weights, weights * lags, weights * lags**2])
        self.kernels = np.fft.rfft(kernels) if self.by_fft else kernels

    def sums(self, values: arb.Array, powers: int) -> list[arb.Array]:
        """For each power, along the first axis, which becomes the last."""
        if self.by_fft:
            spectra = np.fft.rfft(values, 2 * self.cells) * self.kernels[:powers]
            return list(np.fft.irfft(spectra)[:, : self.cells])
        rows = values.reshape(self.cells, -1).T
        return [(rows @ kernel).reshape(values.shape) for kernel in self.kernels[:powers]]


_axis = lru_cache(maxsize=128)(_Axis)


def _moments(
    values: arb.Array, bandwidths: Bandwidths, degree: int
) -> tuple[arb.Array, list[list[arb.Array]]]:
    """The plain sums; and for each axis, those with its lag to the powers 1 to `degree`."""
    by_axis: list[list[arb.Array]] = []
    for bandwidth in bandwidths:
        axis = _axis(len(values), bandwidth)
        by_axis = [[axis.sums(x, 1)[0] for x in sums] for sums in by_axis]
        values, *higher = axis.sums(values, degree + 1)
        by_axis.append(higher)
    return values, by_axis


def window_sums(values: arb.Array, bandwidth: float) -> arb.Array:
    return _moments(values, (bandwidth,) * values.ndim, 0)[0]


@lru_cache(maxsize=64)
def window_volumes(shape: tuple[int, ...], bandwidth: float) -> arb.Array:
    """In cells. They are less near the cube's faces."""
    return window_sums(np.ones(shape), bandwidth)


def local_linear(
    positives: arb.Array, counts: arb.Array, rate: float, bandwidths: Bandwidths
) -> tuple[arb.Array, arb.Array]:
    """The fit, and the weight that one label has in its own cell's.

    Each axis has its own slope, fitted as if the others were level.
    """
    mass, spreads = _moments(counts, bandwidths, 2)
    excess, trends = _moments(positives - rate * counts, bandwidths, 1)
    mass += _PRIOR_LABELS
    level = excess / mass
    eta, leverage = rate + level, 1 / mass
    for (first, second), (trend,) in zip(spreads, trends, strict=True):
        centre = first / mass
        lever = centre / ((second - first * centre).clip(0) + _SLOPE_RIDGE)
        eta -= lever * (trend - first * level)
        leverage += lever * centre
    return eta, leverage.clip(1e-18, 0.8)
