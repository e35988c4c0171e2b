"""passive-histogram: the simplest passive baseline."""

import numpy as np

from arb_policies.regression.passive import Passive, Scorer

_RULE_FACTORS = np.geomspace(0.5, 4, 19)  # on n^(1 / (dim + 2)), the best rate for a Lipschitz eta
_PRIOR_LABELS = 2  # at the overall rate, so that a nearly empty cell does not top the ranking


class PassiveHistogram(Passive):
    """Labels at uniform random points, ranked by the mean of a histogram's cells.

    After n labels there are k n^(1 / (dim + 2)) cells along each axis, with k between 1/2 and 4
    chosen by leave-one-out cross-validation. Up to 6 dimensions.
    """

    def fit(self) -> Scorer:
        spent = self.counts.sum()
        prior = _PRIOR_LABELS * self.positives.sum() / max(spent, 1)

        def leave_one_out_loss(per_axis: int) -> float:
            positives, counts = self.pooled(per_axis)
            others = counts - 1 + _PRIOR_LABELS
            if_positive = (positives - 1 + prior) / others
            if_negative = (positives + prior) / others
            errors = positives * (1 - if_positive) ** 2 + (counts - positives) * if_negative**2
            return float(errors.sum())

        sizes = (_RULE_FACTORS * spent ** (1 / (self.task.dim + 2))).round().astype(int)
        per_axis = min(np.unique(sizes.clip(2, self.bins.per_axis)), key=leave_one_out_loss)
        positives, counts = self.pooled(per_axis)
        means = (positives + prior) / (counts + _PRIOR_LABELS)
        cuts = self.bin_starts(per_axis)[1:] * self.bins.side
        return lambda at: means[tuple(cuts.searchsorted(at, "right").T)]
