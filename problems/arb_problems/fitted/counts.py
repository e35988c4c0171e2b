"""Labels counted on a grid over the cube, in folds for cross-validation."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import arb

FOLDS = 10
BINS_PER_AXIS = {1: 1024, 2: 64, 3: 24, 4: 12}


class Counts(NamedTuple):
    positives: arb.Array
    rows: arb.Array

    def total(self) -> "Counts":
        """Summed over the folds, which are the first axis."""
        return Counts(self.positives.sum(axis=0), self.rows.sum(axis=0))

    def others(self) -> "Counts":
        """For each fold, the sum of all the others."""
        return Counts(*(x.sum(axis=0) - x for x in self))

    def log_loss(self, predictions: arb.Array | float) -> float:
        hit = np.clip(predictions, 1e-6, 1 - 1e-6)
        losses = self.positives * np.log(hit) + (self.rows - self.positives) * np.log1p(-hit)
        return float(-losses.sum() / self.rows.sum())

    def auc(self, predictions: arb.Array) -> float:
        """The mean over the folds that have both classes."""
        areas = []
        for positives, rows, scores in zip(self.positives, self.rows, predictions, strict=True):
            if 0.5 < positives.sum() < rows.sum() - 0.5:
                seen = rows > 0
                areas.append(
                    arb.roc((positives[seen] / rows[seen]).clip(0, 1), scores[seen], rows[seen]).auc
                )
        return float(np.mean(areas)) if areas else float("nan")


@dataclass(frozen=True)
class Boxes:
    """The box of the cube that each row owns, and its label."""

    low: arb.Array
    high: arb.Array
    positive: arb.Array

    def in_folds(self) -> Counts:
        """The folds hold each class in equal shares."""
        shuffled = np.random.default_rng(0).permutation(len(self.positive))
        fold = np.empty(len(shuffled), int)
        fold[shuffled[np.argsort(self.positive[shuffled], kind="stable")]] = (
            np.arange(len(fold)) % FOLDS
        )
        return self._spread(fold, FOLDS, np.ones(len(fold)))

    def resampled(self, seed: int) -> Counts:
        count = len(self.positive)
        drawn = np.random.default_rng([1, seed]).integers(count, size=count)
        return self._spread(np.zeros(count, int), 1, np.bincount(drawn, minlength=count)).total()

    def _spread(self, fold: arb.Array, folds: int, weights: arb.Array) -> Counts:
        """Each row's weight spread evenly over its box, by summing up the steps at its faces.

        So ties fill their whole stretch, and nothing but smoothing ranks within it.
        """
        dim = self.low.shape[1]
        bins = BINS_PER_AXIS[dim]
        sides = ((self.high - self.low) * bins).clip(1)
        starts = ((self.low + self.high) * bins / 2 - sides / 2).clip(0, bins - sides)
        steps = []  # for each axis, four places and their sizes
        for axis in range(dim):
            stride, side, taps = (bins + 2) ** (dim - 1 - axis), sides[:, axis], []
            for face, sign in ((starts[:, axis], 1), (starts[:, axis] + side, -1)):
                cell = face.astype(int)
                taps.append((cell * stride, sign * (1 - face + cell) / side))
                taps.append(((cell + 1) * stride, sign * (face - cell) / side))
            steps.append(taps)

        size = (bins + 2) ** dim
        grid, offset = np.zeros(2 * folds * size), (self.positive * folds + fold) * size
        for corner in itertools.product(*steps):
            place, step = offset, weights
            for cell, share in corner:
                place, step = place + cell, step * share
            grid += np.bincount(place, step, len(grid))
        summed = grid.reshape(2, folds, *[bins + 2] * dim)
        for axis in range(2, 2 + dim):
            summed = summed.cumsum(axis).take(range(bins), axis)
        negatives, positives = np.where(summed > 1e-9, summed, 0)
        return Counts(positives, positives + negatives)
