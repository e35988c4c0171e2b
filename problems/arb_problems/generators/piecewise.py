"""Step functions with given values."""

from typing import Annotated

import numpy as np
from annotated_types import Interval, Len

import arb
from arb_problems.generators.parameters import Dim
from arb_problems.grids import Steps, holder_bound

Means = Annotated[tuple[Annotated[float, Interval(ge=0, le=1)], ...], Len(1, 4096)]


def piecewise(*, means: Means = (0.2, 0.7, 0.4, 0.6, 0.3), dim: Dim = 1) -> arb.Problem:
    """Constant on the cells of a regular grid: the setting that active-rank was made for.

    It is not Hölder. Policies are advised of the slope between neighbouring cells' centres.

    means: eta in each cell, joined by +. The last axis varies fastest.
    """
    side = round(len(means) ** (1 / dim))
    if side**dim != len(means):
        raise arb.InputError(
            f"{len(means)} means do not fill a grid in {dim} dimensions; "
            f"give a whole number to the power {dim}, such as {max(side, 2) ** dim}"
        )
    values = np.reshape(means, (side,) * dim)
    if np.ptp(values) == 0:
        return Steps(values, holder_constant=1.0)
    return Steps(values, holder_bound(values, beta=1) * side / (side - 1))
