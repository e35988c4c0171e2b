from typing import Annotated

import numpy as np
from annotated_types import Interval

import arb
from arb_policies._on_grid import OnGrid
from arb_policies._parameters import Cells, Constant, Growth


class ActiveClassification(OnGrid):
    """A thresholding bandit: labels go to the cells whose interval holds a threshold.

    While no interval holds it, all cells are labelled. It aims at a classifier, so it makes no
    promise about regret and never stops. Up to 18 dimensions.

    threshold: the value of eta that divides the classes; none means the estimated positive rate.
    cells, exploration, growth: as for active-rank.
    """

    def __init__(
        self,
        task: arb.Task,
        rng: np.random.Generator,
        *,
        threshold: Annotated[float, Interval(gt=0, lt=1)] | None = 0.5,
        cells: Cells = 100,
        exploration: Constant = 1,
        growth: Growth = 0.05,
    ) -> None:
        super().__init__(task, rng, cells, exploration)
        self.threshold, self.growth = threshold, growth

    def batch(self) -> arb.Array:
        threshold = self.threshold or self.scores.mean()
        lower, widths = self.streams.lower[:-1], self.streams.widths[:-1]
        undecided = (lower <= threshold) & (threshold <= lower + widths)
        return self.streams.batch_for_cells(undecided | ~undecided.any(), self.growth)
