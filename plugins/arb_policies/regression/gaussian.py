"""Convolution with a Gaussian kernel, along one axis of a grid."""

from functools import lru_cache

import numpy as np

import arb

_LARGEST_MATRIX = 256  # cells along an axis; past this, convolving by FFT is quicker


class Gaussian:
    """Sums over neighbouring cells, weighted by a Gaussian of height 1 times a power of the lag.

    Lags are in bandwidths. The kernel is 0 from `reach` bandwidths on, which keeps out subnormal
    numbers, since they are slow. On a line, several bandwidths may be given at once, and each sum
    then has a row for each.
    """

    def __init__(self, cells: int, bandwidth: float | tuple[float, ...], reach: float) -> None:
        self.cells = cells
        # Only grids in one dimension are so fine.
        self.by_fft = cells > _LARGEST_MATRIX or isinstance(bandwidth, tuple)
        if self.by_fft:
            lags = -np.fft.fftfreq(2 * cells, 0.5) / np.asarray(bandwidth)[..., None]
        else:
            lags = np.subtract.outer(np.arange(cells), np.arange(cells)) / cells / bandwidth
        weights = np.exp(-0.5 * lags.clip(-reach, reach) ** 2) * (np.abs(lags) < reach)
        kernels = np.stack([weights, weights * lags, weights * lags**2])
        self.kernels = np.fft.rfft(kernels) if self.by_fft else kernels

    def sums(self, values: arb.Array, degree: int) -> list[arb.Array]:
        """The sums along the first axis, for each power of the lag from 0 to `degree`.

        That axis becomes the last, so one call for each axis restores their order.
        """
        kernels = self.kernels[: degree + 1]
        if self.by_fft:
            spectra = np.fft.rfft(values, 2 * self.cells) * kernels
            return list(np.fft.irfft(spectra)[..., : self.cells])
        rows = values.reshape(self.cells, -1).T
        return [(rows @ kernel).reshape(values.shape) for kernel in kernels]


gaussian = lru_cache(maxsize=128)(Gaussian)
