"""Evidence against each possible mean of a cell: the logarithm of a gambler's wealth."""

from typing import NamedTuple

import numpy as np

import arb

_STAKES = np.array([0.7, 2.0, -0.7, -2.0])  # in standard errors at the planned count
_TANGENTS = np.array([0.8, 1.6, 2.4, 3.3, 4.6])  # in standard errors at the present count


class Bets(NamedTuple):
    """Fixed before the first label. Each row of tilts starts with its share of the wealth."""

    tilts: arb.Array
    shares: arb.Array


def bets_for(estimates: arb.Array, planned: arb.Array) -> Bets:
    tilts = np.append(0, _STAKES)[:, None] / np.sqrt(planned * estimates * (1 - estimates))
    # Wealth kept back limits what the many cells that do not matter can lose for the rest.
    staked = min(2 / np.sqrt(len(planned)), 0.4)
    shares = np.append(1 - staked, np.full(len(_STAKES), staked / len(_STAKES)))
    return Bets(tilts.clip(-4, 4), shares)


def log_wealth(
    mean: arb.Array, positives: arb.Array, counts: arb.Array, bets: Bets
) -> tuple[arb.Array, arb.Array]:
    """Its value and its slope at `mean`, which has a row for each point tried."""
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
    """For each cell, a broken line below its convex log wealth, over the means it may have."""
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
