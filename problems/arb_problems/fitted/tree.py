"""A regression tree of labels counted on a grid: a rough model of eta, with jumps."""

import heapq
import itertools
from collections.abc import Iterator

import numpy as np

import arb
from arb_problems.fitted.counts import Counts

_MOST_LEAVES = 64
_FEWEST_ROWS = 5  # in a leaf

Box = tuple[slice, ...]


def cross_validate(folds: Counts) -> tuple[int, arb.Array]:
    """The number of leaves with the least held-out log-loss, and its held-out predictions."""
    trainings = [Counts(*training) for training in zip(*folds.others(), strict=True)]
    stages = zip(*map(_growing, trainings), strict=True)
    losses = [folds.log_loss(np.stack(stage)) for stage in itertools.islice(stages, _MOST_LEAVES)]
    leaves = 2 + int(np.argmin(losses[1:]))
    return leaves, np.stack([on_cells(training, leaves) for training in trainings])


def on_cells(counts: Counts, leaves: int) -> arb.Array:
    return next(itertools.islice(_growing(counts), leaves - 1, None))


def _growing(counts: Counts) -> Iterator[arb.Array]:
    """The estimates with 1, 2, 3... leaves. The split that gains most comes next."""
    rate = (counts.positives.sum() + 0.5) / (counts.rows.sum() + 1)
    estimates, order = np.empty(counts.rows.shape), itertools.count()
    splits: list[tuple[float, int, tuple[Box, ...]]] = []
    new: tuple[Box, ...] = (tuple(slice(0, size) for size in counts.rows.shape),)
    while True:
        for box in new:
            estimates[box] = (counts.positives[box].sum() + rate) / (counts.rows[box].sum() + 1)
            gain, halves = max(
                (_best_cut(counts, box, axis) for axis in range(len(box))), key=lambda cut: cut[0]
            )
            heapq.heappush(splits, (-gain, next(order), halves))
        yield estimates.copy()
        new = heapq.heappop(splits)[2] if splits else ()


def _best_cut(counts: Counts, box: Box, axis: int) -> tuple[float, tuple[Box, ...]]:
    """The fall in squared error from the best cut across one axis, and the two halves."""
    across = tuple(other for other in range(len(box)) if other != axis)
    positives, rows = (x[box].sum(axis=across).cumsum() for x in counts)
    allowed = np.minimum(rows, rows[-1] - rows) >= _FEWEST_ROWS
    if not allowed.any():
        return 0, ()
    excess = positives - rows * positives[-1] / rows[-1]
    gains = allowed * excess**2 * rows[-1] / (rows * (rows[-1] - rows)).clip(1)
    cut = box[axis].start + int(gains.argmax()) + 1
    parts = slice(box[axis].start, cut), slice(cut, box[axis].stop)
    return float(gains.max()), tuple((*box[:axis], part, *box[axis + 1 :]) for part in parts)
