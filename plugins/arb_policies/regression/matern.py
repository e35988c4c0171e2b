"""A Matérn kernel, as variances of independent cosine waves, and how its parameters are learnt."""

from dataclasses import dataclass

import numpy as np
from scipy import special

import arb

# The prior is Gaussian in the parameters' logarithms. These are its medians and its deviations.
_VARIANCE, _SMOOTHNESS, _LENGTH = 0.02, 2.0, 0.25  # the length is a share of the diagonal
_VARIANCE_SPREAD, _SMOOTHNESS_SPREAD, _LENGTH_SPREAD = 1.5, 0.8, 0.8
_AXIS_SPREAD = 0.4  # of one axis's length, around the length that all share

_ROUGH_SMOOTHNESS, _ROUGH_LENGTHS = 1.0, _LENGTH / 4.0 ** np.arange(1, 4)
_FAR_LIKELIER = 10  # in the logarithm; generous, since the likelihood is approximate

_STEPS = 3  # of Fisher scoring; a test of convergence could end differently on another processor
_DAMPING = 2.0  # added to the information, so that a step stays short where the labels say little


@dataclass(frozen=True, eq=False)
class Matern:
    """`logs` are the logarithms of the variance, the smoothness nu and each axis's length scale."""

    logs: arb.Array

    @classmethod
    def before_labels(cls, dim: int) -> "Matern":
        return cls(np.log([_VARIANCE, _SMOOTHNESS, *[_LENGTH * np.sqrt(dim)] * dim]))

    def spectrum(self, frequencies: arb.Array) -> arb.Array:
        """The spectral density, on the grid that has these angular frequencies along each axis."""
        variance, nu, *lengths = np.exp(self.logs)
        half_dim = len(lengths) / 2
        height = variance * np.prod(lengths) * (2 * np.pi / nu) ** half_dim
        height *= special.poch(nu, half_dim)
        return np.asarray(height * (1 + sum(self._squares(frequencies))) ** -(nu + half_dim))

    def learnt_from(self, frequencies: arb.Array, power: arb.Array, noise: arb.Array) -> "Matern":
        """A kernel nearer the likeliest, given the squared amplitudes of waves seen with noise.

        `power` and `noise` are in the units of `spectrum`.
        """
        dim = power.ndim
        prior_mean, prior_precision = Matern.before_labels(dim).logs, _prior_precision(dim)
        kernel = self._first_guess(frequencies, power, noise)
        for _ in range(_STEPS):
            signal = kernel.spectrum(frequencies)
            total = signal + noise
            slopes = (kernel._log_slopes(frequencies) * (signal / total)).reshape(dim + 2, -1)
            gradient = slopes @ (power / total - 1).ravel() / 2
            gradient -= prior_precision @ (kernel.logs - prior_mean)
            information = slopes @ slopes.T / 2 + prior_precision + _DAMPING * np.eye(dim + 2)
            step = np.linalg.solve(information, gradient)
            kernel = Matern(kernel.logs + step / (1 + np.linalg.norm(step)))
        return kernel

    def _first_guess(self, frequencies: arb.Array, power: arb.Array, noise: arb.Array) -> "Matern":
        """This kernel, unless a rough one is far likelier.

        Under a smooth kernel the likelihood has no slope towards fine detail, however plain it is.
        """

        def log_likelihood(kernel: Matern) -> float:
            total = kernel.spectrum(frequencies) + noise
            return float(-np.sum(np.log(total) + power / total) / 2)

        shapes = np.log([[_ROUGH_SMOOTHNESS, *[length] * power.ndim] for length in _ROUGH_LENGTHS])
        rough = max(
            (Matern(np.append(self.logs[0], shape)) for shape in shapes), key=log_likelihood
        )
        return rough if log_likelihood(rough) > log_likelihood(self) + _FAR_LIKELIER else self

    def _squares(self, frequencies: arb.Array) -> list[arb.Array]:
        """For each axis, (length * frequency)^2 / (2 nu), shaped to broadcast over the grid."""
        _, nu, *lengths = np.exp(self.logs)
        return list(np.ix_(*[(length * frequencies) ** 2 / (2 * nu) for length in lengths]))

    def _log_slopes(self, frequencies: arb.Array) -> arb.Array:
        """The derivatives of the spectrum's logarithm by each of `logs`."""
        nu, squares = np.exp(self.logs[1]), self._squares(frequencies)
        exponent, base = nu + len(squares) / 2, 1 + sum(squares)
        by_nu = nu * (special.digamma(exponent) - special.digamma(nu) + 1 - np.log(base))
        by_lengths = [1 - 2 * exponent * square / base for square in squares]
        return np.array([np.ones_like(base), by_nu - exponent / base, *by_lengths])


def _prior_precision(dim: int) -> arb.Array:
    covariance = np.diag([_VARIANCE_SPREAD, _SMOOTHNESS_SPREAD, *[_AXIS_SPREAD] * dim]) ** 2
    covariance[2:, 2:] += _LENGTH_SPREAD**2
    return np.linalg.inv(covariance)
