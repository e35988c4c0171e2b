"""An estimate of eta whose bandwidth is chosen place by place, by leave-one-out error."""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

import arb
from arb_policies._scales import Bandwidths, local_linear, window_sums, window_volumes
from arb_policies._segments import piecewise_linear

# A fit is an array with these rows, so that a blend of fits is a sum. The second and third are
# what it would say without one of the cell's positive labels, or one of its negative ones.
_ETA, _IF_POSITIVE, _IF_NEGATIVE, _LEVERAGE = range(4)
Loss = Callable[[arb.Array], arb.Array]  # of a fit, by cell, in units of the labels' variance

_FEWEST_LABELS = 30  # under the narrowest kernel, where labels are densest
_LOCAL_TEMPERATURE, _GLOBAL_TEMPERATURE = 2, 4


class Estimate(NamedTuple):
    """Arrays over a grid. `leverage` is the weight of a new label in its cell's estimate."""

    eta: arb.Array
    error: arb.Array
    leverage: arb.Array


def estimate(positives: arb.Array, counts: arb.Array) -> Estimate:
    rate = (positives.sum() + 0.5) / (counts.sum() + 1)

    def fit_at(bandwidths: Bandwidths) -> arb.Array:
        return _as_fit(*local_linear(positives, counts, rate, bandwidths))

    ladder = _ladder(counts)
    plain = [fit_at((bandwidth,) * counts.ndim) for bandwidth in ladder]
    # Neighbours differ twofold in bias, which this cancels.
    sharp = [2 * finer - coarser for coarser, finer in itertools.pairwise(plain)]

    def squared_error(fit: arb.Array) -> arb.Array:
        errors = positives * (1 - fit[_IF_POSITIVE]) ** 2
        return np.asarray(errors + (counts - positives) * fit[_IF_NEGATIVE] ** 2)

    best = int(np.argmin([squared_error(fit).sum() for fit in plain]))
    pilot = plain[max(best - 1, 0)][_ETA].clip(0, 1)
    variance = 0.8 * pilot * (1 - pilot) + 0.2 * rate * (1 - rate)

    def loss(fit: arb.Array) -> arb.Array:
        return np.asarray(squared_error(fit) / variance)

    # Choosing locally has a price, which an evenly smooth eta need not pay.
    stretched = _stretched(fit_at, ladder[best], plain[best], loss)
    even = _one_bandwidth([*plain, *sharp[: best + 1], *stretched], loss)
    local, local_loss = _local_bandwidths([plain[0], *sharp], loss)
    fit = even + special.expit((loss(even).sum() - local_loss) / 8) * (local - even)
    if counts.ndim == 1:
        eta, doubt = piecewise_linear(positives, counts, fit[_ETA], variance)
        pieces = _as_fit(eta, (doubt / variance).clip(max=0.8))
        fit += special.expit((loss(fit).sum() - loss(pieces).sum()) / 5 - 0.5) * (pieces - fit)
    leverage = fit[_LEVERAGE].clip(1e-18)
    return Estimate(fit[_ETA], np.sqrt(variance * leverage), leverage)


def _ladder(counts: arb.Array) -> arb.Array:
    """Bandwidths from 1 down to half a cell, or until kernels hold too few labels."""
    cells = len(counts)
    ladder = 2 ** (-np.arange(round(2 * np.log2(2 * cells)) + 1) / 2)
    most = window_sums(counts, 2 / cells).max() * (ladder * cells / 2) ** counts.ndim
    return np.asarray(ladder[(most >= _FEWEST_LABELS) | (ladder >= 0.25)])


def _as_fit(eta: arb.Array, leverage: arb.Array) -> arb.Array:
    pull = leverage / (1 - leverage)
    return np.stack([eta, eta - pull * (1 - eta), eta + pull * eta, leverage])


def _stretched(
    fit_at: Callable[[Bandwidths], arb.Array], bandwidth: float, start: arb.Array, loss: Loss
) -> Iterator[arb.Array]:
    """Ever better fits with unequal bandwidths, for when some axes matter less than others."""
    dim, least = start.ndim - 1, loss(start).sum()
    best = (bandwidth,) * dim
    for factor, axis in itertools.product((2, 2**-0.5), range(dim if dim > 1 else 0)):
        while 0.5 / start.shape[1] <= factor * best[axis] <= 4:
            trial = (*best[:axis], factor * best[axis], *best[axis + 1 :])
            if (total := loss(fit := fit_at(trial)).sum()) >= least:
                break
            best, least = trial, total
            yield fit


def _one_bandwidth(fits: list[arb.Array], loss: Loss) -> arb.Array:
    weights = special.softmax([-loss(fit).sum() / _GLOBAL_TEMPERATURE for fit in fits])
    return np.asarray(sum(w * fit for w, fit in zip(weights, fits, strict=True) if w > 1e-9))


def _local_bandwidths(fits: list[arb.Array], loss: Loss) -> tuple[arb.Array, float]:
    """From fine to coarse, each fit replaces the blend of finer ones wherever it does as well.

    As in context-tree weighting, the blend's loss includes the cost of its choices.
    """
    blend, spent = fits[-1], loss(fits[-1])
    for step in reversed(range(len(fits) - 1)):
        window, gain = 2 ** (-step / 2), spent - loss(fits[step])
        evidence = (window_sums(gain, window) / _LOCAL_TEMPERATURE).clip(-30, 30)
        odds, windows = np.exp(evidence), 1 / window_volumes(gain.shape, window)
        prior = 0.5  # that this scale is fine enough; learnt from all windows, by EM
        for _ in range(6):
            weight = prior * odds / (prior * odds + (1 - prior))
            prior = (np.vdot(weight, windows) + 1) / (windows.sum() + 2)
        total = prior * odds + (1 - prior)
        weight = prior * odds / total
        surprise = weight * evidence - np.log(total)  # KL from the prior
        spent = spent - weight * gain + _LOCAL_TEMPERATURE * surprise * windows
        blend = blend + weight * (fits[step] - blend)
    return blend, float(spent.sum())
