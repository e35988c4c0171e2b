"""The problem `hidden-positives`."""

from typing import Annotated

import numpy as np
from annotated_types import Interval

import arb
from arb_problems.pools.pool import TablePool

_COLUMNS, _SHIFT = 3, 4  # the plain positives lie so many deviations along the first column


def hidden_positives(
    rng: np.random.Generator,
    *,
    rows: Annotated[int, Interval(ge=100, le=10**6)] = 2000,
    rate: Annotated[float, Interval(ge=0.01, le=0.5)] = 0.1,
    hidden: Annotated[float, Interval(ge=0, le=1)] = 0.1,
) -> arb.PoolProblem:
    """A generated pool in which some positives look like the plainest negatives.

    A ranker finds the others at once, and then seems to have run dry. It tests a stopping rule.

    rows: how many the pool has.
    rate: the share of them that is positive.
    hidden: the share of the positives that lie in the half of the negatives farthest from the rest.
    """
    import pandas as pd

    positives = round(rate * rows)
    features, plain = rng.normal(size=(rows, _COLUMNS)), positives - round(hidden * positives)
    features[:plain, 0] += _SHIFT
    features[plain:positives, 0] = -np.abs(features[plain:positives, 0])
    return TablePool(
        rows=pd.DataFrame(features, columns=[f"x{place + 1}" for place in range(_COLUMNS)]),
        labels=(np.arange(rows) < positives).astype(int),
        details={"hidden positives": positives - plain},
        notes=(),
    )
