"""ROC curves of a ranking when P(Y=1 | x) is known, and the largest gap between two."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from arb.errors import InputError
from arb.maths.arrays import Array


class Roc(NamedTuple):
    """The corners of a broken line from (0, 0) to (1, 1)."""

    fpr: Array
    tpr: Array

    @property
    def auc(self) -> float:
        """The area under the curve."""
        return float(np.trapezoid(self.tpr, self.fpr))

    def tpr_at(self, fpr: float) -> float:
        """The height of the curve; on a vertical piece, its top."""
        if not 0 <= fpr <= 1:
            raise InputError(f"a false-positive rate lies in [0, 1], and {fpr} does not")
        last = int(np.searchsorted(self.fpr, fpr, side="right")) - 1
        return float(np.interp(fpr, self.fpr[last : last + 2], self.tpr[last : last + 2]))

    def gap_to(self, optimal: "Roc") -> float:
        """The largest vertical distance up to the optimal curve."""
        return widest_gap(self, optimal)[1]


def roc(eta: ArrayLike, scores: ArrayLike, weights: ArrayLike | None = None) -> Roc:
    """The ROC curve of ranking by `scores` points that are positive with probability `eta`.

    Tied scores are pooled into one straight piece. `weights` are the points' masses.
    """
    eta, scores = np.asarray(eta, dtype=float), np.asarray(scores, dtype=float)
    mass = np.ones(eta.shape) if weights is None else np.asarray(weights, dtype=float)
    check_population(eta, mass)
    if scores.shape != eta.shape or not np.isfinite(scores).all():
        raise InputError("scores must be finite, and of one length with eta")

    positives, negatives = mass * eta, mass * (1 - eta)
    # Grid policies give long stretches of one score. Pooling those first saves most of the sort.
    starts = np.flatnonzero(np.append(True, scores[1:] != scores[:-1]))
    if len(starts) < len(scores) / 2:
        scores = scores[starts]
        positives, negatives = np.add.reduceat([positives, negatives], starts, axis=1)

    order = np.argsort(scores)[::-1]
    scores = scores[order]
    block_ends = np.append(scores[1:] != scores[:-1], True)
    positives = np.append(0, np.cumsum(positives[order])[block_ends])
    negatives = np.append(0, np.cumsum(negatives[order])[block_ends])
    if positives[-1] == 0 or negatives[-1] == 0:
        raise InputError("there is no ROC curve when eta is 0 everywhere or 1 everywhere")
    return Roc(negatives / negatives[-1], positives / positives[-1])


def regret(eta: ArrayLike, scores: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The largest vertical distance from the ROC curve of `scores` up to that of `eta`."""
    return roc(eta, scores, weights).gap_to(roc(eta, eta, weights))


def widest_gap(curve: Roc, optimal: Roc) -> tuple[float, float]:
    """The false-positive rate at the largest gap, which is at a corner of a curve, and its size."""
    curve, optimal = _without_initial_rise(curve), _without_initial_rise(optimal)
    # A later vertical piece can only be the ranking's. Its foot is among the ranking's corners,
    # so it does not matter which end np.interp picks in the second line.
    candidates = [
        (curve.fpr, np.interp(curve.fpr, *optimal) - curve.tpr),
        (optimal.fpr, optimal.tpr - np.interp(optimal.fpr, *curve)),
    ]
    gap, fpr = max((gaps.max(), rates[gaps.argmax()]) for rates, gaps in candidates)
    return float(fpr), max(float(gap), 0.0)


def _without_initial_rise(curve: Roc) -> Roc:
    top = int(np.searchsorted(curve.fpr, 0, side="right")) - 1
    return Roc(curve.fpr[top:], curve.tpr[top:])


def check_population(eta: Array, mass: Array) -> None:
    if eta.ndim != 1 or not eta.size or eta.shape != mass.shape:
        raise InputError("eta and weights must be non-empty flat arrays of one length")
    if not (eta.min() >= 0 and eta.max() <= 1):
        raise InputError("eta must lie in [0, 1]")
    if not (mass.min() >= 0 and 0 < mass.max() < np.inf):
        raise InputError("weights must be finite, at least 0, and not all 0")
