"""Labels at independent uniform points, kept as counts on a fine grid."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

import arb
from arb_policies._partitions import Grid

_BINS_PER_AXIS = {1: 8192, 2: 256, 3: 64, 4: 16, 5: 8, 6: 8}

Scorer = Callable[[arb.Array], arb.Array]


class Passive(arb.Policy):
    """The sampling half of a passive baseline. A subclass adds `fit`."""

    @classmethod
    def supports(cls, task: arb.Task) -> bool:
        return task.dim in _BINS_PER_AXIS

    def __init__(self, task: arb.Task, rng: np.random.Generator) -> None:
        self.task, self.rng = task, rng
        self.bins = Grid(task.dim, _BINS_PER_AXIS[task.dim])
        self.positives = np.zeros(self.bins.shape)
        self.counts = np.zeros(self.bins.shape)
        self.fitted: Scorer | None = None

    @abstractmethod
    def fit(self) -> Scorer:
        """A model of all the labels so far."""

    def ask(self, limit: int) -> arb.Query:
        if limit <= 4 * self.bins.size:
            return arb.Query(self.rng.random((limit, self.task.dim)))
        # The same in distribution, at a cost that follows the bins and not the labels.
        counts = self.rng.multinomial(limit, np.full(self.bins.size, 1 / self.bins.size))
        return arb.Query(self.bins.centres, counts, self.bins.side)

    def tell(self, query: arb.Query, labels: arb.Labels) -> None:
        bins = self.bins.locate(query.points)
        np.add.at(self.positives.reshape(-1), bins, np.asarray(labels.positives, float))
        np.add.at(self.counts.reshape(-1), bins, query.counts.astype(float))
        # Fitting here puts the cost in the run's recorded time. After a trickle it can wait.
        self.fitted = self.fit() if 20 * query.counts.sum() >= self.counts.sum() else None

    def score(self, points: arb.Array) -> arb.Array:
        return (self.fitted or self.fit())(points)

    def pooled(self, per_axis: int) -> tuple[arb.Array, arb.Array]:
        """Positives and counts on a coarser grid, whose cells are as equal as the bins allow."""
        starts = self.bin_starts(per_axis)
        positives, counts = self.positives, self.counts
        for axis in range(self.task.dim):
            positives = np.add.reduceat(positives, starts, axis)
            counts = np.add.reduceat(counts, starts, axis)
        return positives, counts

    def bin_starts(self, per_axis: int) -> arb.Array:
        return np.arange(per_axis) * self.bins.per_axis // per_axis
