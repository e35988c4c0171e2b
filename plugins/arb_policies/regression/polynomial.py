"""In one dimension: the posterior of eta as one polynomial, for where eta is very smooth.

A kernel's bias falls as a fixed power of its bandwidth, however smooth eta is, while a polynomial's
can fall exponentially with its degree. This is a Gaussian process with very smooth paths.
"""

from functools import cache

import numpy as np
from scipy import special

import arb

_DEGREES = np.arange(33)
_DECAYS = 2 ** np.arange(0, 5, 0.5)  # the degree at which the prior variance has fallen to 1/e
_LEAST_VARIANCE = 1e-4  # of the prior, if the pilot is flat


def polynomial(
    positives: arb.Array, counts: arb.Array, pilot: arb.Array, variance: arb.Array
) -> tuple[arb.Array, arb.Array]:
    """The posterior mean and variance. `pilot` is an estimate that sets the priors' scales."""
    basis, centre = _legendre(len(counts)), pilot.mean()
    information = (basis.T * (counts / variance)) @ basis
    evidence = basis.T @ ((positives - centre * counts) / variance)

    # There is a Gaussian prior on the coefficients for each decay. The level's variance is 1.
    priors = np.exp(-((_DEGREES / _DECAYS[:, None]) ** 2))
    priors[:, 1:] *= (pilot.var() + _LEAST_VARIANCE) / priors[:, 1:].sum(axis=1, keepdims=True)
    # In units of the prior's deviations, a variance of 0 needs no division.
    scales = np.sqrt(priors[:, :, None] * priors[:, None, :])
    precisions = np.eye(len(_DEGREES)) + scales * information
    covariances = scales * np.linalg.inv(precisions)
    means = covariances @ evidence

    chances = special.softmax((means @ evidence - np.linalg.slogdet(precisions).logabsdet) / 2)
    mean = chances @ means
    departures = means - mean
    covariance = np.tensordot(chances, covariances, 1) + (departures.T * chances) @ departures
    return centre + basis @ mean, np.vecdot(basis @ covariance, basis)


@cache
def _legendre(cells: int) -> arb.Array:
    """The Legendre polynomials at the cells' centres, each with a mean square of about 1."""
    centres = 2 * (np.arange(cells) + 0.5) / cells - 1
    return np.polynomial.legendre.legvander(centres, _DEGREES[-1]) * np.sqrt(2 * _DEGREES + 1)
