"""What the policies on a fixed grid have in common."""

from abc import abstractmethod

import numpy as np

import arb
from arb_policies._parameters import MAX_DIM
from arb_policies._partitions import Grid
from arb_policies._streams import Streams, within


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
