"""Rows as numbers. This needs no pandas, which a run would have to wait for."""

from dataclasses import dataclass, replace

import numpy as np

from arb.contracts.data import PoolTask
from arb.maths.arrays import Array


@dataclass(frozen=True, eq=False)
class Encoding:
    features: Array  # single precision, a row for each row of the table
    feature_names: tuple[str, ...]
    is_categorical: Array

    def take(self, rows: Array) -> "Encoding":
        return replace(self, features=self.features[rows])

    def duplicate_groups(self) -> Array:
        """A number for each row, which rows with equal features share, whatever their order."""
        return np.unique(self.features, axis=0, return_inverse=True)[1].ravel()

    def task(self) -> PoolTask:
        return PoolTask(**vars(self))
