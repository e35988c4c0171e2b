"""Labels counted on a grid over the cube, in folds for cross-validation."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import arb

_FOLDS = 10
_BINS_PER_AXIS = {1: 1024, 2: 64, 3: 24, 4: 12}  # by dimension; at most about 20,000 cells
_CERTAINTY = 1e-6  # predictions are kept this far from 0 and 1, so that a loss is finite
_ROUNDING = 1e-9  # a smaller count is what is left when steps up and down cancel


class Counts(NamedTuple):
    """For each cell of the grid. They are fractions, since a row is spread over several cells."""

    positives: arb.Array
    rows: arb.Array

    def total(self) -> "Counts":
        """Summed over the folds, which are the first axis."""
        return Counts(self.positives.sum(axis=0), self.rows.sum(axis=0))

    def others(self) -> "Counts":
        """For each fold, the sum of all the others."""
        return Counts(*(x.sum(axis=0) - x for x in self))

    def shrunk(self, positives: arb.Array, rows: arb.Array) -> arb.Array:
        """Shares of positives, with one imagined row at the overall rate: never quite 0 or 1."""
        rate = (self.positives.sum() + 0.5) / (self.rows.sum() + 1)
        return np.asarray((positives + rate) / (rows + 1))

    def log_loss(self, predictions: arb.Array | float) -> float:
        eta, negatives = (
            np.clip(predictions, _CERTAINTY, 1 - _CERTAINTY),
            self.rows - self.positives,
        )
        log_likelihood = self.positives * np.log(eta) + negatives * np.log1p(-eta)
        return float(-log_likelihood.sum() / self.rows.sum())

    def auc(self, predictions: arb.Array) -> float:
        """The mean over the folds that have both classes."""
        areas = []
        for positives, rows, scores in zip(self.positives, self.rows, predictions, strict=True):
            if 0.5 < positives.sum() < rows.sum() - 0.5:
                seen = rows > 0
                shares = (positives[seen] / rows[seen]).clip(0, 1)
                areas.append(arb.roc(shares, scores[seen], rows[seen]).auc)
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
        by_class = shuffled[np.argsort(self.positive[shuffled], kind="stable")]
        fold = np.empty(len(by_class), int)
        fold[by_class] = np.arange(len(fold)) % _FOLDS
        return self._spread(fold, _FOLDS, np.ones(len(fold)))

    def resampled(self, seed: int) -> Counts:
        """The counts of a bootstrap sample of the rows."""
        count = len(self.positive)
        drawn = np.random.default_rng([1, seed]).integers(count, size=count)
        return self._spread(np.zeros(count, int), 1, np.bincount(drawn, minlength=count)).total()

    def _spread(self, fold: arb.Array, folds: int, weights: arb.Array) -> Counts:
        """Each row's weight, spread evenly over its box, which is at least one cell wide.

        So tied rows fill their whole stretch, and nothing but smoothing ranks within it. The method
        is a difference array: a step up at the box's lower face and a step down at its upper face,
        then a cumulative sum along each axis. The cost does not depend on the size of the boxes.
        """
        dim = self.low.shape[1]
        bins = _BINS_PER_AXIS[dim]
        sides = ((self.high - self.low) * bins).clip(1)
        starts = ((self.low + self.high) * bins / 2 - sides / 2).clip(0, bins - sides)
        steps = []  # along each axis there are four: a face shares its step between two cells
        for axis in range(dim):
            stride, side, along = (bins + 2) ** (dim - 1 - axis), sides[:, axis], []
            for face, sign in ((starts[:, axis], 1), (starts[:, axis] + side, -1)):
                cell = face.astype(int)
                along.append((cell * stride, sign * (1 - face + cell) / side))
                along.append(((cell + 1) * stride, sign * (face - cell) / side))
            steps.append(along)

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
        negatives, positives = np.where(summed > _ROUNDING, summed, 0)
        return Counts(positives, positives + negatives)
