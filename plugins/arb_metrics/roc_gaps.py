"""Three ways to measure how far a ROC curve lies below the optimal one."""

from typing import Annotated

from annotated_types import Interval

import arb


class Regret(arb.Metric):
    """The largest vertical gap to the optimal ROC curve. On the cube it is always computed."""

    def __call__(self, outcome: arb.Outcome) -> float:
        return _without_noise(outcome.roc.gap_to(outcome.optimal_roc))


class AucGap(arb.Metric):
    """The area between the optimal ROC curve and the ranking's."""

    def __call__(self, outcome: arb.Outcome) -> float:
        return _without_noise(outcome.optimal_roc.auc - outcome.roc.auc)


class TprGap(arb.Metric):
    """The share of positives lost against the optimal ranking, at one false-positive rate.

    fpr: the false-positive rate at which the curves are compared.
    """

    def __init__(self, *, fpr: Annotated[float, Interval(ge=0, le=1)] = 0.1) -> None:
        self.fpr = fpr

    def __call__(self, outcome: arb.Outcome) -> float:
        return _without_noise(outcome.optimal_roc.tpr_at(self.fpr) - outcome.roc.tpr_at(self.fpr))


def _without_noise(gap: float) -> float:
    """An optimal ranking sums the same numbers in another order, and should still get 0."""
    return gap if gap > 1e-11 else 0.0
