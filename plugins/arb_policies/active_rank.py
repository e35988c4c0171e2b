import numpy as np

import arb
from arb_policies._elimination import EliminationRule
from arb_policies._on_grid import OnGrid
from arb_policies._parameters import Cells, Constant, Growth


class ActiveRank(OnGrid):
    """Rounds of labels on a fixed grid, dropping each cell once it is settled.

    This is the policy of Cheshire, Laurent and Clémençon (2023), reconstructed from its
    description in the smooth-rank paper. Its guarantee holds only if eta is constant on the cells.
    Up to 18 dimensions.

    cells: the grid's size; in several dimensions, the nearest full grid is used.
    exploration, window, margin, growth: as for smooth-rank.
    """

    stops = True

    def __init__(
        self,
        task: arb.Task,
        rng: np.random.Generator,
        *,
        cells: Cells = 100,
        exploration: Constant = 1,
        window: Constant = 6,
        margin: Constant = 1,
        growth: Growth = 0.05,
    ) -> None:
        super().__init__(task, rng, cells, exploration)
        self.rule, self.growth = EliminationRule(task.epsilon, window, margin), growth

    def batch(self) -> arb.Array | None:
        return self.streams.batch_for_all(self.growth) if self.streams.cells else None

    def tell(self, query: arb.Query, labels: arb.Labels) -> None:
        super().tell(query, labels)
        kept = ~self._settled()
        self.active = self.active[kept]
        self.streams.keep(kept)

    def diagnostics(self) -> dict[str, float]:
        return {"active_cells": self.streams.cells, "cell_side": self.grid.side}

    def _settled(self) -> arb.Array:
        return self.rule.settled(self.streams, 1 / self.grid.size)
