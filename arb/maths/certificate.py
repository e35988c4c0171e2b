"""An upper bound on the regret of any ranking of cells. docs/certified-rank.md has the proof."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from arb.errors import InputError
from arb.maths.arrays import Array

_THRESHOLDS = 24  # evenly spaced, and as many again at the quantiles of the cells' means
_AT_ONCE = 2**16  # entries of the arrays for one group of thresholds, which then stay in cache


class Certificate(NamedTuple):
    """A bound on regret, and each cell's share of the doubt about means that holds it up."""

    bound: float
    blame: Array


class _Cells(NamedTuple):
    """Cells by falling score along the last axis. `means` and `costs` have a row for each knot."""

    masses: Array
    oscillations: Array
    means: Array
    costs: Array
    allowance: float


def certificate(
    scores: ArrayLike,
    masses: ArrayLike,
    oscillations: ArrayLike,
    means: ArrayLike,
    costs: ArrayLike = 0,
    allowance: float = 0,
    *,
    target: float = 0,
) -> Certificate:
    """A bound on the regret of ranking cells by `scores`, given where their mean etas may lie.

    `means` has a row for each cell: the two ends of its interval, or more knots in rising order.
    With `costs` at those knots, joined by lines, the true means must also cost at most `allowance`
    in all. A cube of side h has the oscillation C h^beta, and an interval C (h / 2)^beta. The bound
    holds for any `target`, and is tightest when that is near it.
    """
    scores = np.asarray(scores, dtype=float)
    order = np.argsort(-scores, axis=None, kind="stable")
    cells = _checked(scores, masses, oscillations, means, costs, allowance, order)
    if not 0 <= target <= 1:
        raise InputError(f"the target must lie in [0, 1], not {target!r}")
    least, most = _range_of_p(cells)
    if least <= 0:
        return Certificate(1.0, np.full(len(scores), 1 / len(scores)))

    blocks = np.flatnonzero(np.append(True, np.diff(scores[order]) != 0))
    pieces = min(math.ceil(32 * np.add.reduceat(cells.masses, blocks).max()), 8)
    thresholds = _thresholds(cells)
    groups = min(math.ceil(len(thresholds) * cells.means.size / _AT_ONCE), len(thresholds))
    gaps, doubts = [], []
    for t in np.array_split(thresholds[:, None, None], groups):
        excess, doubt = _excess(cells, t, target, blocks, np.linspace(0, 1, pieces + 1))
        excess = _worst_end(excess).reshape(len(t), -1)
        gaps.append(target + excess / ((1 - t[:, 0]) * np.where(excess > 0, least, most)))
        doubts.append(doubt / (1 - t[:, 0]))
    return _verdict(np.vstack(gaps), np.vstack(doubts)[:, np.argsort(order)])


def _verdict(gaps: Array, doubts: Array) -> Certificate:
    """From bounds by threshold and piece of the curve, and doubts by threshold and cell."""
    best = gaps.min(axis=0).clip(1e-300)
    urgency = np.zeros(len(gaps))
    np.maximum.at(urgency, gaps.argmin(axis=0), (best / best.max()) ** 6)
    blame = urgency @ doubts + 1e-300
    return Certificate(min(float(best.max()), 1), blame / blame.sum())


def _excess(
    cells: _Cells, t: Array, target: float, blocks: Array, shares: Array
) -> tuple[Array, Array]:
    """The most that F - target (1 - t) p can be, by threshold, share taken and block being cut.

    Second comes what each cell adds to it by lying away from its likeliest mean.
    """
    above = cells.masses * (cells.means - t)
    left_out = _hinge(above, cells.masses * cells.oscillations)
    left_out -= target * (1 - t) * (cells.masses * cells.means)
    # Any price keeps the bound true. This one suits the cut at which the means cross t.
    at_crossing = left_out - above * (_likeliest(cells.means, cells) >= t[:, 0])[:, None]
    price = _price(at_crossing, cells)[:, None, None]
    left_out -= (paid := price * cells.costs)
    at_crossing -= paid

    # Since g(-z) = g(z) - z, taking a share of a cell is a linear change.
    own = np.stack([(left_out - share * above).max(axis=1) for share in shares], axis=1)
    own = np.add.reduceat(own, blocks, axis=2)
    outside, inside = own[:, :1], own[:, -1:]
    others = (inside.cumsum(axis=2) - inside) + (outside.sum(axis=2)[..., None] - outside.cumsum(2))
    doubt = (at_crossing.max(axis=1) - _likeliest(at_crossing, cells)).clip(0)
    return price * cells.allowance + others + own, doubt


def _worst_end(excess: Array) -> Array:
    """The excess is convex in the share taken, so on each piece it is largest at an end."""
    return np.asarray(np.maximum(excess[:, :-1], excess[:, 1:]))


def _hinge(z: Array, s: Array) -> Array:
    """g: the most that max(eta - t, 0) can average in a cell whose mean is t + z."""
    return np.asarray(np.maximum(z, 0) + np.maximum(s - np.abs(z), 0) ** 2 / (4 * s + 1e-300))


def _price(gains: Array, cells: _Cells) -> Array:
    """For each row of gains, about the Lagrange multiplier at which the allowance is just spent."""
    octave = np.full(len(gains), -20.0)
    for step in 10 / 2 ** np.arange(8):
        net = gains - 2 ** octave[:, None, None] * cells.costs
        spent = np.take_along_axis(cells.costs, net.argmax(axis=1), axis=0).sum(axis=1)
        octave += np.where(spent > cells.allowance, step, -step)
    return np.asarray(2 ** (octave + step))  # too high a price costs little, and too low a lot


def _range_of_p(cells: _Cells) -> tuple[float, float]:
    gains = np.array([-1, 1])[:, None, None] * cells.masses * cells.means
    price = _price(gains, cells)
    most = (gains - price[:, None, None] * cells.costs).max(axis=1).sum(axis=1)
    most += price * cells.allowance
    return -most[0], most[1]


def _likeliest(values: Array, cells: _Cells) -> Array:
    """The values at each cell's cheapest knots."""
    return np.asarray(np.mean(values, axis=-2, where=cells.costs == cells.costs.min(axis=0)))


def _thresholds(cells: _Cells) -> Array:
    means, levels = _likeliest(cells.means, cells), np.linspace(0, 1, _THRESHOLDS)
    order = np.argsort(means)
    middles = cells.masses[order].cumsum() - cells.masses[order] / 2
    dense = np.interp(levels, middles, means[order])
    low, high = (means - cells.oscillations).min(), (means + cells.oscillations).max()
    even = np.linspace(max(low, 0), min(high, 1), _THRESHOLDS)
    return np.unique(np.concatenate([[0], dense, even]).clip(0, 1 - 1e-6))


def _checked(
    scores: Array,
    masses: ArrayLike,
    oscillations: ArrayLike,
    means: ArrayLike,
    costs: ArrayLike,
    allowance: float,
    order: Array,
) -> _Cells:
    means = np.asarray(means, dtype=float)
    if scores.ndim != 1 or means.ndim != 2 or len(means) != len(scores) or not means.size:
        raise InputError("a certificate needs a score and a row of means for each cell")
    try:
        mass, spread = (np.broadcast_to(x, scores.shape)[order] for x in (masses, oscillations))
        costs = np.broadcast_to(costs, means.shape)
    except ValueError:
        raise InputError("masses and oscillations must fit the scores, and costs the means") from None
    if not all(np.isfinite(x).all() for x in (scores, mass, spread, costs, allowance)):
        raise InputError("a certificate's arguments must be finite")
    if not (means.min() >= 0 and means.max() <= 1 and (np.diff(means) >= 0).all()):
        raise InputError("each row of means must rise, within [0, 1]")
    if mass.min() <= 0 or spread.min() < 0:
        raise InputError("masses must be positive, and oscillations at least 0")
    if costs.min(axis=1).sum() > allowance:
        raise InputError("no means fit within the allowance")
    return _Cells(mass / mass.sum(), spread, means[order].T.copy(), costs[order].T.copy(), allowance)
