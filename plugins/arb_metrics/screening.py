"""Metrics of screening, where the ranking is the order in which the rows were read."""

import numpy as np

import arb


class Recall(arb.Metric):
    """The share of a pool's positives that are among the rows read.

    In screening it is always computed.
    """

    higher_is_better = supports_pools = True

    def __call__(self, outcome: arb.Outcome) -> float:
        read, found = _gain(outcome)
        return float(np.interp(outcome.labels / len(outcome.eta), read, found))


class ShareRead(arb.Metric):
    """The mean share of a pool that had been read when each positive was found.

    Random order gives about 0.5. Rows that are still unread count as coming in random order.
    """

    supports_pools = True

    def __call__(self, outcome: arb.Outcome) -> float:
        read, found = _gain(outcome)
        return float(np.diff(found) @ (read[1:] + read[:-1]) + 1 / len(outcome.eta)) / 2


class Hindsight(arb.Metric):
    """The share of a pool that had been read when the promised recall was reached.

    Nobody could have known to stop there. Rows that are still unread count as in random order.
    """

    supports_pools = True

    def __call__(self, outcome: arb.Outcome) -> float:
        read, found = _gain(outcome)
        positives = outcome.eta.sum()
        needed = np.ceil((getattr(outcome.task, "recall", None) or 1) * positives - 1e-9)
        needed = min(needed, positives)  # on the cube, the positives are no whole number
        after = int(np.argmax(found * positives >= needed - 1e-6))
        ends = slice(after - 1, after + 1)
        return float(np.interp(needed / positives, found[ends], read[ends]))


def _gain(outcome: arb.Outcome) -> tuple[arb.Array, arb.Array]:
    """The shares of the rows, and of the positives, down to each corner of the ROC curve."""
    (fpr, tpr), rate = outcome.roc, outcome.eta.mean()
    return rate * tpr + (1 - rate) * fpr, tpr
