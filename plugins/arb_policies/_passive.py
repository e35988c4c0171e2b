"""Labels at independent uniform points, kept as counts on a fine grid."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np
from scipy import ndimage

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
        return self.scatter(limit)

    def tell(self, query: arb.Query, labels: arb.Labels) -> None:
        bins = self.bins.locate(query.points)
        np.add.at(self.positives.reshape(-1), bins, np.asarray(labels.positives, float))
        np.add.at(self.counts.reshape(-1), bins, query.counts.astype(float))
        self.refit(int(query.counts.sum()))

    def score(self, points: arb.Array) -> arb.Array:
        return (self.fitted or self.fit())(points)

    def refit(self, new_labels: int) -> None:
        # Fitting now puts the cost in the run's recorded time. After a trickle it can wait.
        self.fitted = self.fit() if 20 * new_labels >= self.counts.sum() else None

    def scatter(self, labels: int, density: arb.Array | None = None) -> arb.Query:
        """Independent points, uniform or by a density on the cells of a coarser grid."""
        if labels > 4 * self.bins.size:
            # The same in distribution, at a cost that follows the bins and not the labels.
            weights: arb.Array = np.ones(self.bins.shape)
            if density is not None:
                weights = np.kron(
                    density, weights[(slice(len(weights) // len(density)),) * density.ndim]
                )
            counts = self.rng.multinomial(labels, weights.ravel() / weights.sum())
            return arb.Query(self.bins.centres, counts, self.bins.side)
        points = self.rng.random((labels, self.task.dim))
        if density is not None:
            counts = self.rng.multinomial(labels, density.ravel() / density.sum())
            corners = np.indices(density.shape).reshape(density.ndim, -1).T
            points = (corners.repeat(counts, axis=0) + points) / len(density)
        return arb.Query(points)

    def useful_resolution(self) -> int:
        """Cells along an axis. Those with only a label or two would cost time and show nothing."""
        most_cells = max(self.counts.sum() / 3, min(4 ** (self.task.dim + 3), 4096))
        per_axis = self.bins.per_axis
        while per_axis**self.task.dim > most_cells:
            per_axis //= 2
        return per_axis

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


def interpolated(values: arb.Array) -> Scorer:
    """Linear between the centres of a grid's cells, and on to the cube's faces."""
    extended = np.pad(values, 1, mode="reflect", reflect_type="odd")
    return lambda at: ndimage.map_coordinates(extended, at.T * len(values) + 0.5, order=1)
