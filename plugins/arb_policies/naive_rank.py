from typing import Annotated

import numpy as np
from annotated_types import Interval

import arb
from arb_policies._on_grid import OnGrid
from arb_policies._parameters import Cells, Constant, Growth


class NaiveRank(OnGrid):
    """Every cell of a fixed grid is labelled until its KL interval reaches one common width.

    Up to 18 dimensions.

    width: where it stops. By default epsilon p (1 - the highest mean), with p at its lower bound,
    which keeps regret within epsilon if eta is constant on the cells.
    cells, exploration, growth: as for active-rank.
    """

    stops = True

    def __init__(
        self,
        task: arb.Task,
        rng: np.random.Generator,
        *,
        width: Annotated[float, Interval(gt=0, lt=1)] | None = None,
        cells: Cells = 100,
        exploration: Constant = 1,
        growth: Growth = 0.05,
    ) -> None:
        super().__init__(task, rng, cells, exploration)
        self.width, self.growth = width, growth

    def batch(self) -> arb.Array | None:
        safe = self.task.epsilon * self.streams.lower[:-1].mean() * (1 - self.scores.max())
        if self.streams.widest <= (self.width or safe):
            return None
        return self.streams.batch_for_cells(
            self.streams.nearly_widest(self.growth)[:-1], self.growth
        )
