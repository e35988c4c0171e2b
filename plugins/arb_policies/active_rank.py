import numpy as np

import arb
from arb_policies._elimination import EliminationRule
from arb_policies._parameters import MAX_DIM, Cells, Constant, Growth
from arb_policies._partitions import Grid
from arb_policies._streams import Streams, within


class ActiveRank(arb.Policy):
    """Rounds of labels on a fixed grid, dropping each cell once it is settled.

    This is the policy of Cheshire, Laurent and Clémençon (2023), reconstructed from its
    description in the smooth-rank paper. Its guarantee holds only if eta is constant on the cells.
    Up to 18 dimensions.

    cells: the grid's size; in several dimensions, the nearest full grid is used.
    exploration, window, margin, growth: as for smooth-rank.
    """

    stops = True

    @classmethod
    def supports(cls, task: arb.Task) -> bool:
        return task.dim <= MAX_DIM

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
        self.task, self.rng, self.exploration, self.growth = task, rng, exploration, growth
        self.rule = EliminationRule(task.epsilon, window, margin)
        self.grid = Grid.nearest(task.dim, cells)
        self.streams = Streams(self.grid.size)
        self.active = np.arange(self.grid.size)
        self.scores = np.full(self.grid.size, 0.5)

    def ask(self, limit: int) -> arb.Query | None:
        if not self.streams.cells:
            return None
        batch = within(limit, self.streams.batch_for_all(self.growth), self.rng)
        return self.streams.query(self.grid.centres[self.active], self.grid.side, batch)

    def tell(self, query: arb.Query, labels: arb.Labels) -> None:
        self.streams.add(query, labels)
        self.streams.bound(self.exploration, np.log(self.grid.size), self.task.delta)
        self.scores[self.active] = self.streams.means[:-1]
        kept = ~self._settled()
        self.active = self.active[kept]
        self.streams.keep(kept)

    def score(self, points: arb.Array) -> arb.Array:
        return self.scores[self.grid.locate(points)]

    def diagnostics(self) -> dict[str, float]:
        return {"active_cells": self.streams.cells, "cell_side": self.grid.side}

    def _settled(self) -> arb.Array:
        return self.rule.settled(self.streams, 1 / self.grid.size)
