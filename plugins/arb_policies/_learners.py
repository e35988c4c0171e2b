"""Ways to fit labels with scikit-learn, which is imported only when one is used."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

import arb
from arb_policies._partitions import Grid

# A model's scores are above 0 where it predicts a positive, and nearest 0 where it is least sure.
Model: TypeAlias = Callable[[arb.Array], arb.Array]
Learner: TypeAlias = Callable[[arb.Array, arb.Array, int], Model]  # points, labels, seed

_MAX_ROWS = 2**14
_MAX_NEIGHBOURS = 256
_CELLS_HELD_OUT = 2048


def classifier(estimator: Any) -> Learner:
    """Any classifier. If it takes weights, many labels are pooled into fewer weighted rows."""
    from sklearn.base import clone
    from sklearn.utils.validation import has_fit_parameter

    def fit(points: arb.Array, labels: arb.Array, seed: int) -> Model:
        model = clone(estimator)
        unseeded = [
            k for k, v in model.get_params().items() if k.endswith("random_state") and v is None
        ]
        model.set_params(**dict.fromkeys(unseeded, seed))
        if len(labels) > 2 * _MAX_ROWS and has_fit_parameter(model, "sample_weight"):
            rows, classes, weights = _weighted_rows(*_pooled(points, labels, _MAX_ROWS))
            model.fit(rows, classes, sample_weight=weights)
        else:
            model.fit(points, labels)
        if hasattr(model, "predict_proba"):
            return lambda at: np.asarray(model.predict_proba(at)[:, 1] - 0.5)
        return lambda at: np.asarray(model.decision_function(at))

    return fit


def neighbours(points: arb.Array, labels: arb.Array, seed: int) -> Model:
    """The mean label of the k nearest cells, tapered by distance, with k by leave-one-out."""
    from sklearn.neighbors import KDTree

    dim, rate = points.shape[1], labels.mean()
    cells = min((8 * len(labels) ** (1 / (dim + 2))) ** dim, _MAX_ROWS)
    centres, positives, counts = _pooled(points, labels, int(cells))
    tree = KDTree(centres)

    def sums(distances: arb.Array, nearest: arb.Array) -> tuple[arb.Array, arb.Array]:
        taper = 1 - (distances / (1.001 * distances[:, -1:] + 1e-12)) ** 2
        # One imagined label at the overall rate steadies the sparsest neighbourhoods.
        return (taper * positives[nearest]).sum(1) + rate, (taper * counts[nearest]).sum(1) + 1

    held = np.random.default_rng(seed).permutation(len(centres))[:_CELLS_HELD_OUT]
    most = min(len(centres), _MAX_NEIGHBOURS)
    distances, nearest = tree.query(centres[held], most)

    def leave_one_out_loss(k: int) -> float:
        hits, weight = sums(distances[:, :k], nearest[:, :k])
        if_positive, if_negative = (hits - 1) / (weight - 1), hits / (weight - 1)
        negatives = counts[held] - positives[held]
        return float(positives[held] @ (1 - if_positive) ** 2 + negatives @ if_negative**2)

    k = min(
        np.unique(np.geomspace(min(3, most), most, 14).round().astype(int)), key=leave_one_out_loss
    )

    def predict(at: arb.Array) -> arb.Array:
        parts = np.array_split(at, math.ceil(len(at) / 4096))
        return np.concatenate([np.divide(*sums(*tree.query(part, k))) - 0.5 for part in parts])

    return predict


def boosting(points: arb.Array, labels: arb.Array, seed: int) -> Model:
    """Gradient-boosted shallow trees, as many as a fifth of the labels, held out, calls for."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    dim, split = points.shape[1], len(labels) // 5
    cells = min(255**dim, _MAX_ROWS)  # the trees tell no more than 255 values apart

    def rows(part: Any) -> tuple[arb.Array, arb.Array, arb.Array]:
        return _weighted_rows(*_pooled(points[part], labels[part], cells))

    model = HistGradientBoostingClassifier(
        max_iter=20,
        max_depth=dim + 1,
        min_samples_leaf=1,
        l2_regularization=20,
        early_stopping=False,
        random_state=seed,
    )
    held = np.random.default_rng(seed).permutation(len(labels)) < split
    if split >= 20 and np.ptp(labels[~held]):
        validation = dict(zip(("X_val", "y_val", "sample_weight_val"), rows(held), strict=True))
        model.set_params(max_iter=400, early_stopping=True, n_iter_no_change=20, tol=1e-8)
        best = model.fit(*rows(~held), **validation).validation_score_.argmax()
        model.set_params(max_iter=max(best, 5), early_stopping=False)
    model.fit(*rows(slice(None)))
    return lambda at: np.asarray(model.decision_function(at))


def _pooled(
    points: arb.Array, labels: arb.Array, cells: int
) -> tuple[arb.Array, arb.Array, arb.Array]:
    """The centre, the positives and the count of each occupied cell of a grid."""
    grid = Grid.nearest(points.shape[1], cells)
    cell = grid.locate(points)
    positives, counts = (np.bincount(cell, x, grid.size) for x in (labels, None))
    return grid.centres[counts > 0], positives[counts > 0], counts[counts > 0]


def _weighted_rows(
    centres: arb.Array, positives: arb.Array, counts: arb.Array
) -> tuple[arb.Array, arb.Array, arb.Array]:
    weights = np.concatenate([positives, counts - positives])
    rows, classes = np.vstack([centres, centres]), np.repeat([1, 0], len(centres))
    return rows[weights > 0], classes[weights > 0], weights[weights > 0]
