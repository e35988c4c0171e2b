"""Testing by betting: the evidence against each possible mean of a cell.

A gambler bets that the cell's mean is higher, or lower, than some value. If the value is true the
game is fair, so by Ville's inequality the wealth is unlikely ever to be large. The log of the
wealth is therefore a cost for believing in that value. Steps 3 and 4 of the proof in
docs/certificate.md give the details.
"""

from typing import NamedTuple

import numpy as np

import arb

# These decide how tight the bound is, and never whether it is true.
_STAKES = np.array([0.7, 2.0, -0.7, -2.0])  # the errors bet on, in planned standard errors
_MAX_TILT = 4  # in log odds; an estimate near 0 or 1 would otherwise stake all on one label
_MAX_STAKED = 0.4  # of a cell's wealth
_TANGENTS = np.array([0.5, 1, 1.5, 2, 2.6, 3.4, 4.6])  # where they touch, in standard errors


class Bets(NamedTuple):
    """Exponential tilts by bet and cell, and each bet's share of the starting wealth."""

    tilts: arb.Array
    shares: arb.Array


def bets_for(estimates: arb.Array, planned: arb.Array) -> Bets:
    """Bets that suit the planned counts of labels. The first has no tilt: it is kept back."""
    tilts = np.append(0, _STAKES)[:, None] / np.sqrt(planned * estimates * (1 - estimates))
    # Wealth kept back limits what the many cells that do not matter can lose for the rest.
    staked = min(2 / np.sqrt(len(planned)), _MAX_STAKED)
    shares = np.append(1 - staked, np.full(len(_STAKES), staked / len(_STAKES)))
    return Bets(tilts.clip(-_MAX_TILT, _MAX_TILT), shares)


def log_wealth(
    mean: arb.Array, positives: arb.Array, counts: arb.Array, bets: Bets
) -> tuple[arb.Array, arb.Array]:
    """The log wealth against `mean`, and its derivative. `mean` has a column for each cell."""
    tilts = bets.tilts[:, None]
    growth = np.expm1(tilts)
    logs = np.log(bets.shares)[:, None, None] + tilts * positives - counts * np.log1p(mean * growth)
    weights = np.exp(logs - (top := logs.max(axis=0)))
    total = weights.sum(axis=0)
    slope = -counts * (weights * growth / (1 + mean * growth)).sum(axis=0) / total
    return top + np.log(total), slope


def costs_of_means(
    positives: arb.Array, counts: arb.Array, bets: Bets, allowance: float
) -> tuple[arb.Array, arb.Array]:
    """For each cell, the knots and the values of a broken line below its log wealth.

    The log wealth is convex, so its tangents lie below it. The line spans the means still possible.
    """
    labels = np.maximum(counts, 1)
    lower, upper = arb.kl_interval(positives / labels, _TANGENTS[:, None] ** 2 / (2 * labels))
    at = np.vstack([lower[::-1], positives / labels, upper])
    value, slope = log_wealth(at, positives, counts, bets)

    # Where neighbouring tangents meet. An error here is harmless: a knot takes the lower of them.
    steps = np.diff(at, axis=0)
    meeting = (slope[1:] * steps - np.diff(value, axis=0)) / np.diff(slope, axis=0).clip(1e-200)
    inner = (at[:-1] + meeting).clip(at[:-1], at[1:])
    knots = np.vstack([np.zeros(len(counts)), inner, np.ones(len(counts))])
    costs = np.full(knots.shape, np.inf)
    costs[:-1] = value + slope * (knots[:-1] - at)
    costs[1:] = np.minimum(costs[1:], value + slope * (knots[1:] - at))

    # No cell can cost more than the others leave, so its outer pieces may end there.
    least = costs.min(axis=0)
    most = allowance - (least.sum() - least)
    for end, neighbour in ((0, 1), (-1, -2)):
        rise, room = costs[end] - costs[neighbour], (most - costs[neighbour]).clip(0)
        kept = np.divide(room, rise, out=np.ones(len(counts)), where=rise > room)
        for line in (knots, costs):
            line[end] = line[neighbour] + kept * (line[end] - line[neighbour])
    return np.maximum.accumulate(knots.clip(0, 1)).T, costs.T
