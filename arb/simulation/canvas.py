"""The grid on which a problem is drawn."""

import math
from typing import Any, NamedTuple

import numpy as np

from arb.maths.arrays import Array

_TICKS = np.linspace(0, 1, 5)


class Canvas(NamedTuple):
    shape: tuple[int, ...]
    points: Array
    axes: list[tuple[str, list[float]]]  # a feature's name and quartiles; empty for the bare cube


def canvas_for(problem: Any) -> Canvas:
    """A grid over the first one or two axes, through the middle of any others.

    If the problem has named features, the axes are their quantiles.
    """
    dim = problem.dim
    shape = (512,) if dim == 1 else (64, 64)
    points = np.full((math.prod(shape), dim), 0.5)
    points[:, : len(shape)] = (np.indices(shape).reshape(len(shape), -1).T + 0.5) / shape[0]
    names = getattr(problem, "feature_names", ())
    if len(names) != dim or not all(hasattr(problem, f"{way}_features") for way in ("to", "from")):
        return Canvas(shape, points, [])

    # Uniform points stand for random rows. The first axis is even, so its quantiles are exact.
    sample = np.random.default_rng(0).random((2**14, dim))
    sample[:, 0] = (np.arange(len(sample)) + 0.5) / len(sample)
    columns = np.asarray(problem.to_features(sample), float).T
    if dim > 1:  # a later coordinate may be a quantile given the earlier ones
        pairs = zip(columns, points.T, strict=True)
        rows = np.column_stack([np.quantile(*pair, method="nearest") for pair in pairs])
        points = np.asarray(problem.from_features(rows), float)
    ticks = np.quantile(columns, _TICKS, axis=1, method="nearest").T.tolist()
    return Canvas(shape, points, list(zip(map(str, names), ticks, strict=True))[: len(shape)])
