"""Labels at independent uniform points, kept as counts on a fine grid."""

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np
from scipy import ndimage

import arb
from arb_policies.batches import refit_is_due
from arb_policies.partitions import Grid

_BINS_PER_AXIS = {1: 8192, 2: 256, 3: 64, 4: 16, 5: 8, 6: 8}  # by dimension; 2^18 bins at most
_LABELS_PER_BIN = 4  # a larger batch is asked for as a count in each bin, and not point by point
_LABELS_PER_CELL = 3  # cells with fewer would cost time and show nothing
_CHEAP_CELLS = 4096  # a grid of this size is quick to fit, however few labels it holds

Scorer = Callable[[arb.Array], arb.Array]


class Binned:
    """Labels as counts on a grid. A box's labels go to the bin of its centre."""

    def __init__(self, bins: Grid) -> None:
        self.bins = bins
        self.positives, self.counts = np.zeros(bins.shape), np.zeros(bins.shape)

    def add(self, query: arb.Query, labels: arb.Labels) -> None:
        bins = self.bins.locate(query.points)
        np.add.at(self.positives.reshape(-1), bins, np.asarray(labels.positives, float))
        np.add.at(self.counts.reshape(-1), bins, query.counts.astype(float))

    def useful_resolution(self) -> int:
        """The cells along an axis of the finest grid that the labels so far can fill."""
        cheap_cells = min(4 ** (self.bins.dim + 3), _CHEAP_CELLS)  # 256 on a line, 32^2 on a plane
        most_cells = max(self.counts.sum() / _LABELS_PER_CELL, cheap_cells)
        per_axis = self.bins.per_axis
        while per_axis**self.bins.dim > most_cells:
            per_axis //= 2
        return per_axis

    def pooled(self, per_axis: int) -> tuple[arb.Array, arb.Array]:
        """Positives and counts on a coarser grid, whose cells are as equal as the bins allow."""
        starts = self.bin_starts(per_axis)
        positives, counts = self.positives, self.counts
        for axis in range(self.bins.dim):
            positives = np.add.reduceat(positives, starts, axis)
            counts = np.add.reduceat(counts, starts, axis)
        return positives, counts

    def bin_starts(self, per_axis: int) -> arb.Array:
        return np.arange(per_axis) * self.bins.per_axis // per_axis


class Passive(Binned, arb.Policy):
    """The sampling half of a passive baseline. A subclass adds `fit`."""

    bins_per_axis: ClassVar[dict[int, int]] = _BINS_PER_AXIS

    @classmethod
    def supports(cls, task: arb.Task) -> bool:
        return task.dim in _BINS_PER_AXIS

    def __init__(self, task: arb.Task, rng: np.random.Generator) -> None:
        super().__init__(Grid(task.dim, self.bins_per_axis[task.dim]))
        self.task, self.rng = task, rng
        self.fitted: Scorer | None = None
        self.fitted_on = 0.0

    @abstractmethod
    def fit(self) -> Scorer:
        """A model of all the labels so far."""

    def ask(self, limit: int) -> arb.Query:
        return self.scatter(limit)

    def tell(self, query: arb.Query, labels: arb.Labels) -> None:
        self.add(query, labels)
        # Fitting here puts the cost in the run's recorded time. After a few labels it can wait.
        self.fitted = None
        if refit_is_due(self.counts.sum(), self.fitted_on):
            self.fitted_on = self.counts.sum()
            self.refit()

    def score(self, points: arb.Array) -> arb.Array:
        return (self.fitted or self.fit())(points)

    def refit(self) -> None:
        self.fitted = self.fit()

    def scatter(self, labels: int, density: arb.Array | None = None) -> arb.Query:
        """Independent points, uniform or by a density on the cells of a coarser grid."""
        if labels > _LABELS_PER_BIN * self.bins.size:
            # The same in distribution, but the time taken does not grow with the labels.
            weights: arb.Array = np.ones(self.bins.shape)
            if density is not None:
                bins_per_cell = self.bins.per_axis // len(density)
                weights = np.kron(density, np.ones((bins_per_cell,) * density.ndim))
            counts = self.rng.multinomial(labels, weights.ravel() / weights.sum())
            return arb.Query(self.bins.centres, counts, self.bins.side)
        points = self.rng.random((labels, self.task.dim))
        if density is not None:
            counts = self.rng.multinomial(labels, density.ravel() / density.sum())
            corners = np.indices(density.shape).reshape(density.ndim, -1).T
            points = (corners.repeat(counts, axis=0) + points) / len(density)
        return arb.Query(points)


def interpolated(values: arb.Array) -> Scorer:
    """Linear interpolation between the centres of a grid's cells, extended to the cube's faces."""
    extended = np.pad(values, 1, mode="reflect", reflect_type="odd")
    return lambda at: ndimage.map_coordinates(extended, at.T * len(values) + 0.5, order=1)
