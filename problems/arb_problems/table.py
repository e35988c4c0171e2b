from pathlib import Path

import numpy as np

import arb
from arb_problems._grids import Lattice
from arb_problems._reading import read_labelled
from arb_problems._regression import kernel_regression


class Table(Lattice):
    """Your own labelled CSV file, with eta fitted by kernel regression.

    The feature goes to [0, 1] by its quantiles, so a uniform point is a random row. The bandwidth
    is chosen by leave-one-out cross-validation.

    path: a CSV file with a header row, in UTF-8, of at most 1 GB.
    label: the column of labels: 0/1, -1/1, true/false or yes/no.
    features: the numeric column to rank by. One is supported.
    positive: the label that counts as positive, for any other two values.
    """

    def __init__(
        self, *, path: Path, label: str, features: tuple[str, ...], positive: str | None = None
    ) -> None:
        if len(features) != 1:
            raise arb.InputError(f"a table takes one feature, and {len(features)} were given")
        feature, is_positive = read_labelled(path, features[0], label, positive)
        self.distinct, index, rows = np.unique(feature, return_inverse=True, return_counts=True)
        # Rows that share a value share a stretch of [0, 1], as long as their share of the table.
        self.edges = np.append(0, rows.cumsum()) / len(feature)
        nodes, self.bandwidth = kernel_regression(rows, np.bincount(index, is_positive))
        super().__init__(nodes)

    def to_features(self, points: arb.Array) -> arb.Array:
        """The feature's quantiles at these points."""
        return self.distinct[np.searchsorted(self.edges[1:-1], points, side="right")]

    def from_features(self, rows: arb.Array) -> arb.Array:
        """Where rows lie in the cube: the middle of their value's stretch."""
        middles = (self.edges[:-1] + self.edges[1:]) / 2
        return np.asarray(np.interp(rows, self.distinct, middles))
