"""Bumps and dips on tiles, which are also the family behind the lower bound."""

from typing import Annotated

import numpy as np
from annotated_types import Interval

import arb
from arb_problems.generators.parameters import (
    HIGHEST,
    LOWEST,
    ROUNDING,
    Beta,
    Dim,
    Height,
    Level,
    check_swing,
    room_at,
)
from arb_problems.generators.tiles import Tiled

Tiles = Annotated[int, Interval(ge=2, le=256)]


def bumps(
    rng: np.random.Generator,
    *,
    dim: Dim = 1,
    beta: Beta = 1,
    tiles: Tiles = 4,
    level: Level = 0.5,
    height: Height = 0.3,
) -> arb.Problem:
    """Bumps and dips, in equal numbers and random order, on tiles of random sizes.

    On each tile, eta = level +- 2^(beta - 1) C (distance to the tile's edge)^beta.

    beta: the Hölder exponent; lower is rougher.
    tiles: how many along each axis; at most 4096 in all.
    height: that of the tallest bump or dip. C follows from it.
    """
    check_swing(level, height)
    return Tiled(rng, rng.uniform(1, 2, (dim, tiles)), beta, level, height)


def lower_bound(
    rng: np.random.Generator,
    *,
    epsilon: Annotated[float, Interval(gt=0, lt=1)] = 0.1,
    dim: Dim = 1,
    beta: Beta = 1,
    tiles: Tiles = 8,
    level: Level = 0.5,
) -> arb.Problem:
    """The family behind the paper's lower bound: equal bumps and dips in random order.

    Their height is 4 (dim + 1) epsilon level (1 - level). At beta = 1 a constant score then has
    regret 2 epsilon, so a policy must find out which are which.

    epsilon: the regret that it is built to make hard; give the benchmark's.
    tiles: how many along each axis: an even number, and at most 4096 in all. C follows from it.
    """
    if tiles % 2:
        raise arb.InputError(f"tiles must be even, for as many bumps as dips, not {tiles}")
    height_per_epsilon = 4 * (dim + 1) * level * (1 - level)
    if epsilon > (most := room_at(level) / height_per_epsilon) + ROUNDING:
        raise arb.InputError(
            f"eta must stay within [{LOWEST}, {HIGHEST}], "
            f"so at level={level:g} and dim={dim} epsilon can be at most {most:g}"
        )
    return Tiled(rng, np.ones((dim, tiles)), beta, level, height_per_epsilon * epsilon)
