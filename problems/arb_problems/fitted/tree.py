"""A regression tree of labels counted on a grid: a rough model of eta, with jumps."""

import itertools
from collections.abc import Iterator

import numpy as np

import arb
from arb_problems.fitted.counts import Counts

_MOST_LEAVES = 64
_FEWEST_ROWS = 5  # in a leaf


def cross_validate(folds: Counts) -> tuple[int, arb.Array]:
    """The number of leaves with the least held-out log-loss, and its held-out predictions."""
    trainings = [Counts(*training) for training in zip(*folds.others(), strict=True)]
    stages = itertools.islice(zip(*map(_stages, trainings), strict=True), _MOST_LEAVES)
    losses = [folds.log_loss(np.stack(stage)) for stage in stages]
    leaves = 2 + int(np.argmin(losses[1:]))  # a single leaf would rank nothing
    return leaves, np.stack([on_cells(training, leaves) for training in trainings])


def on_cells(counts: Counts, leaves: int) -> arb.Array:
    return next(itertools.islice(_stages(counts), leaves - 1, None))


def _stages(counts: Counts) -> Iterator[arb.Array]:
    """The estimates with 1, 2, 3... leaves, read from one tree that is grown best split first."""
    from sklearn.tree import DecisionTreeRegressor  # slow to import

    positives, rows = counts.positives.ravel(), counts.rows.ravel()
    cells, seen = np.indices(counts.rows.shape).reshape(counts.rows.ndim, -1).T, rows > 0
    model = DecisionTreeRegressor(
        max_leaf_nodes=_MOST_LEAVES,
        min_weight_fraction_leaf=min(_FEWEST_ROWS / rows.sum(), 0.5),
        random_state=0,
    )
    tree = model.fit(cells[seen], positives[seen] / rows[seen], rows[seen]).tree_

    # Nodes are numbered as they are made, so the left children give the order of the splits.
    parents = iter(np.argsort(tree.children_left)[tree.n_leaves :])
    leaf = np.zeros(len(cells), int)
    while True:
        estimates = counts.shrunk(np.bincount(leaf, positives), np.bincount(leaf, rows))
        yield estimates[leaf].reshape(counts.rows.shape)
        if (parent := next(parents, None)) is not None:
            inside = leaf == parent
            above = cells[:, tree.feature[parent]] > tree.threshold[parent]
            right = _side_of(inside & seen & above, inside & seen & ~above, cells)
            leaf[inside] = tree.children_left[parent] + right[inside]


def _side_of(one: arb.Array, other: arb.Array, cells: arb.Array) -> arb.Array:
    """Given two sets of cells that hold rows, all the cells on the first one's side of the cut.

    The rows do not say where the empty cells belong, and scikit-learn would choose an axis at
    random. Here the cut is across the first axis that parts the sets, just above the lower one.
    """
    for along in cells.T:
        if along[other].max() < along[one].min():
            return np.asarray(along > along[other].max())
        if along[one].max() < along[other].min():
            return np.asarray(along <= along[one].max())
    raise AssertionError("a tree cuts across an axis")
