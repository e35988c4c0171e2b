"""The estimate of eta that certified-rank ranks by, from the labels of all its stages.

The estimate never decides where a label goes, and the proof assumes nothing about it.
"""

import numpy as np
from scipy import ndimage

import arb
from arb_policies.partitions import DyadicTree, Grid
from arb_policies.regression.adaptive_rank import PassiveMultiscale
from arb_policies.regression.multiscale import estimate
from arb_policies.regression.passive import Binned, interpolated

BINS_PER_AXIS = PassiveMultiscale.bins_per_axis | {7: 4, 8: 4}  # powers of 2, as cells are dyadic


class Smoother(Binned):
    def __init__(self, dim: int) -> None:
        super().__init__(Grid(dim, BINS_PER_AXIS[dim]))
        self._eta: arb.Array | None = None

    def scatter(
        self, tree: DyadicTree, counts: arb.Array, rng: np.random.Generator
    ) -> tuple[arb.Query, arb.Array]:
        """A query for these counts by cell that tells the bins apart, and the cell of each row.

        A multinomial draw shares a cell's labels among its bins, so each is uniform in the cell.
        """
        rows = []
        for side in np.unique(tree.sides[counts > 0]):
            cells = np.flatnonzero((tree.sides == side) & (counts > 0))
            parts = Grid(self.bins.dim, max(round(side / self.bins.side), 1))
            shared = rng.multinomial(counts[cells], np.full(parts.size, 1 / parts.size))
            row, part = shared.nonzero()
            centres = tree.centres[cells[row]] + side * (parts.centres[part] - 0.5)
            sides = np.full((len(row), 1), side * parts.side)
            rows.append((centres, shared[row, part], sides, cells[row]))
        centres, counts, sides, cells = map(np.concatenate, zip(*rows, strict=True))
        return arb.Query(centres, counts, sides), cells

    def add(self, query: arb.Query, labels: arb.Labels) -> None:
        super().add(query, labels)
        self._eta = None

    def fit(self) -> arb.Array:
        """eta on a grid. It depends on the labels alone, so it does not matter when it is asked."""
        if self._eta is None:
            self._eta = estimate(*self.pooled(self.useful_resolution())).eta
        return self._eta

    def score(self, points: arb.Array) -> arb.Array:
        return interpolated(self.fit())(points)

    def spans(self, tree: DyadicTree) -> arb.Array:
        """For each cell, about the least and the most that the estimate is there."""
        eta = self.fit()
        grid = Grid(eta.ndim, len(eta))
        bin_of_cell, cell_of_bin = grid.locate(tree.centres), tree.places(grid.centres)

        def highest(values: arb.Array) -> arb.Array:
            # At the edge of its bin, a value is halfway to its neighbour's.
            tops = (values + ndimage.maximum_filter(values, 3)).ravel() / 2
            by_cell: arb.Array = tops[bin_of_cell]
            np.maximum.at(by_cell, cell_of_bin, tops)
            return by_cell

        return np.column_stack([-highest(-eta), highest(eta)])
