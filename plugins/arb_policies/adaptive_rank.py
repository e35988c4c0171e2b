import math

import numpy as np

import arb
from arb_policies._multiscale import Estimate
from arb_policies._passive import interpolated
from arb_policies.passive_multiscale import PassiveMultiscale

_FIRST_LABELS = 200  # at uniform points
_GROWTH = 0.3  # the most that a batch adds to the labels
_UNIFORM_SHARE = 0.1  # of every batch, to find what the estimate has missed
_INFLATION = 1.5  # of standard errors, for the bias
_THRESHOLDS = 24  # evenly spaced, and as many again at the quantiles of the estimate


class AdaptiveRank(PassiveMultiscale):
    """Labels go where they should take most off the largest ROC gap. It needs no beta or C.

    It ranks by kernel regression with local bandwidths, and makes no promise. Up to 6 dimensions.
    """

    def __init__(self, task: arb.Task, rng: np.random.Generator) -> None:
        super().__init__(task, rng)
        self.density: arb.Array | None = None
        self.fitted_at = 0.0

    def ask(self, limit: int) -> arb.Query:
        largest = max(_GROWTH * self.counts.sum(), _FIRST_LABELS)
        return self.scatter(math.ceil(limit / math.ceil(limit / largest)), self.density)

    def refit(self, new_labels: int) -> None:
        self.fitted, spent = None, self.counts.sum()
        if spent >= 1.05 * self.fitted_at:
            found, self.fitted_at = self.estimate(), spent
            self.fitted = interpolated(found.eta)
            if spent >= _FIRST_LABELS:
                # A label shrinks a cell's error in proportion to its weight there.
                wanted = (_doubt(found) * found.leverage) ** 2
                self.density = _UNIFORM_SHARE + (1 - _UNIFORM_SHARE) * wanted / wanted.mean()


def _doubt(found: Estimate) -> arb.Array:
    """How much each cell's error adds to the expected ROC gap, where that is largest.

    At threshold t, the gap is the mass on the wrong side, weighted by |eta - t| / (p (1 - t)).
    """
    eta, error = found.eta.ravel().clip(0.005, 0.98), _INFLATION * found.error.ravel()
    levels = np.linspace(0, 1, _THRESHOLDS)
    t = np.append(np.quantile(eta, levels, method="nearest"), eta.min() + levels * np.ptp(eta))
    z = (np.abs(eta - t[:, None]) / error).clip(max=10).astype(np.float32)
    density = np.exp(-0.5 * z**2)
    # In proportion to the mean of (Z - z)+ for a standard Gaussian Z, within 20%.
    gaps = (density / (1 + 1.25 * z + 0.8 * z**2)) @ error / (1 - t)
    urgency = (gaps / gaps.max()) ** 3 / (1 - t)
    return np.reshape((urgency @ density) * error, found.eta.shape)
