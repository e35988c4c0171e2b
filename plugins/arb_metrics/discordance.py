import math

import numpy as np

import arb


class Discordance(arb.Metric):
    """The share of all pairs of points that are ranked in the wrong order.

    A pair with equal eta is never wrong. Any other pair with equal scores is half wrong.
    """

    def __call__(self, outcome: arb.Outcome) -> float:
        from scipy.stats import kendalltau  # slow to import, and only this metric needs it

        pairs = math.comb(len(outcome.eta), 2)
        ordered, separated = (pairs - _tied_pairs(x) for x in (outcome.eta, outcome.scores))
        right_minus_wrong = 0.0
        if ordered and separated:
            tau = kendalltau(outcome.eta, outcome.scores).statistic
            right_minus_wrong = round(tau * math.sqrt(ordered * separated))
        return (ordered - right_minus_wrong) / (2 * pairs)


def _tied_pairs(values: arb.Array) -> int:
    counts = np.unique(values, return_counts=True)[1]
    return int((counts * (counts - 1) // 2).sum())
