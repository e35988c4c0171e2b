"""A random field that is seen through real-valued labels."""

from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval
from scipy.special import ndtri, stdtrit

import arb
from arb_problems.generators.field import field
from arb_problems.generators.parameters import Beta, Dim, Height, Level

_DEGREES_OF_FREEDOM = 2  # the mean exists, and the variance does not
_NOISE_GROWTH = 9  # of heteroscedastic noise, from one end of the first axis to the other


class RealValued(arb.Problem):
    """Real-valued labels, which count as positive from a threshold up.

    A label is m(x) + s(x) times the noise. m is placed so that P(Y >= threshold | x) is exactly a
    random field.

    noise: heteroscedastic is Gaussian with s growing ninefold along the first axis, so that
    ranking by m goes wrong. heavy-tailed is Student's with 2 degrees of freedom.
    spread: s; with heteroscedastic noise, s in the middle.
    beta, level, height: those of the field.
    """

    threshold: float

    def __init__(
        self,
        rng: np.random.Generator,
        *,
        noise: Literal["gaussian", "heteroscedastic", "heavy-tailed"] = "gaussian",
        threshold: Annotated[float, Interval(ge=-1e6, le=1e6)] = 0.5,
        spread: Annotated[float, Interval(ge=1e-3, le=1e6)] = 0.2,
        dim: Dim = 1,
        beta: Beta = 1,
        level: Level = 0.5,
        height: Height = 0.3,
    ) -> None:
        self.field = field(rng, dim=dim, beta=beta, level=level, height=height)
        self.noise, self.threshold, self.spread = noise, threshold, spread
        self.dim, self.smoothness, self.holder_constant = dim, beta, self.field.holder_constant

    def eta(self, points: arb.Array) -> arb.Array:
        return self.field.eta(points)

    def box_means(self, centres: arb.Array, widths: arb.Array) -> arb.Array:
        return self.field.box_means(centres, widths)

    def sample_values(self, points: arb.Array, rng: np.random.Generator) -> arb.Array:
        # Symmetric noise, shifted by its own quantile at eta, is positive with probability eta.
        eta = self.eta(points)
        if self.noise == "heavy-tailed":
            excess = stdtrit(_DEGREES_OF_FREEDOM, eta)
            excess += rng.standard_t(_DEGREES_OF_FREEDOM, len(eta))
        else:
            excess = ndtri(eta) + rng.normal(size=len(eta))
        if self.noise == "heteroscedastic":
            excess *= _NOISE_GROWTH ** (points[:, 0] - 0.5)
        return np.asarray(self.threshold + self.spread * excess)
