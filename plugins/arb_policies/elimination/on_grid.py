"""The policies that keep one fixed grid."""

from abc import abstractmethod
from typing import Annotated

import numpy as np
from annotated_types import Interval

import arb
from arb_policies.batches import within
from arb_policies.elimination.rule import EliminationRule
from arb_policies.elimination.streams import Streams
from arb_policies.parameters import MAX_DIM, Cells, Constant, Growth
from arb_policies.partitions import Grid


class OnGrid(arb.Policy):
    """Labels uniform within cells, KL intervals, ranking by means. A subclass adds `batch`."""

    @classmethod
    def supports(cls, task: arb.Task) -> bool:
        return task.dim <= MAX_DIM

    def __init__(
        self, task: arb.Task, rng: np.random.Generator, cells: int, exploration: float
    ) -> None:
        self.task, self.rng, self.exploration = task, rng, exploration
        self.grid = Grid.nearest(task.dim, cells)
        self.assumed_grid = self.grid.per_axis
        self.streams = Streams(self.grid.size)
        self.active = np.arange(self.grid.size)
        self.scores = np.full(self.grid.size, 0.5)

    @abstractmethod
    def batch(self) -> arb.Array | None:
        """The labels wanted for each stream, or None to stop."""

    def ask(self, limit: int) -> arb.Query | None:
        if (batch := self.batch()) is None:
            return None
        centres = self.grid.centres[self.active]
        return self.streams.query(centres, self.grid.side, within(limit, batch, self.rng))

    def tell(self, query: arb.Query, labels: arb.Labels) -> None:
        self.streams.add(query, labels)
        self.streams.bound(self.exploration, np.log(self.grid.size), self.task.delta)
        self.scores[self.active] = self.streams.means[:-1]

    def score(self, points: arb.Array) -> arb.Array:
        return self.scores[self.grid.locate(points)]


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


class Uniform(ActiveRank):
    """Equally many labels in every cell of a fixed grid, ranked by their means.

    It stops when active-rank's rule would drop every cell at once. Up to 18 dimensions.

    cells: the grid's size; in several dimensions, the nearest full grid is used.
    exploration, window, margin, growth: as for smooth-rank.
    """

    def _settled(self) -> arb.Array:
        return np.full(self.streams.cells, super()._settled().all())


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
        safe_width = self.task.epsilon * self.streams.lower[:-1].mean() * (1 - self.scores.max())
        if self.streams.widest <= (self.width or safe_width):
            return None
        wanted = self.streams.nearly_widest(self.growth)[:-1]
        return self.streams.batch_for_cells(wanted, self.growth)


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
        wanted = undecided if undecided.any() else np.ones_like(undecided)
        return self.streams.batch_for_cells(wanted, self.growth)
