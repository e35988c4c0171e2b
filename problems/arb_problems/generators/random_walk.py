"""The random walks of the paper's experiments."""

from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval
from scipy.special import ndtr, ndtri

import arb
from arb_problems.grids import Lattice, Steps

_LOW, _HIGH = 0.05, 0.95  # the walk is reflected at these
_START = 0.2, 0.8  # and starts well inside them
_TRUNCATION = 2.0  # standard deviations


def random_walk(
    rng: np.random.Generator,
    *,
    stay: Annotated[float, Interval(ge=0, lt=1)] = 0,
    shape: Literal["linear", "steps"] = "linear",
    knots: Annotated[int, Interval(ge=2, le=2048)] = 100,
    step: Annotated[float, Interval(gt=0, le=0.5)] = 0.05,
) -> arb.Problem:
    """The paper's random walks, reflected into [0.05, 0.95].

    stay: the chance of not moving at a knot; 0.9 is the paper's scenario 1, and 0 its scenario 2.
    shape: linear joins the knots. steps is the paper's step function, which is not Hölder.
    step: the standard deviation of the Gaussian steps, which are cut off at twice this.
    """
    start = rng.uniform(*_START)
    # A truncated normal, drawn by inverting its distribution function.
    moves = step * ndtri(rng.uniform(ndtr(-_TRUNCATION), ndtr(_TRUNCATION), knots - 1))
    moves[rng.random(knots - 1) < stay] = 0
    free = start + np.append(0, np.cumsum(moves))
    span = _HIGH - _LOW
    values = _HIGH - np.abs((free - _LOW) % (2 * span) - span)

    joined = Lattice(values)
    return joined if shape == "linear" else Steps(values, joined.holder_constant)
