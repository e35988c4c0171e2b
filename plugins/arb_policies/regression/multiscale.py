"""An estimate of eta whose bandwidth is chosen place by place, by leave-one-out error.

No choice here is a hard pick. Each is an average with exponential weights, exp(-loss /
temperature), which is steadier. The temperatures were tuned on problems outside the suites.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

import arb
from arb_policies.regression import local_linear
from arb_policies.regression.local_linear import MAX_LEVERAGE, Bandwidths, window_sums
from arb_policies.regression.polynomial import polynomial
from arb_policies.regression.segments import piecewise_linear

# A fit is an array with these rows, so that a blend of fits is a weighted sum. The second and third
# are the estimate with one of the cell's positive labels left out, or one of its negative ones.
_ETA, _IF_POSITIVE, _IF_NEGATIVE, _LEVERAGE = range(4)

_FEWEST_LABELS = 30  # under the narrowest kernel, where labels are densest; fewer give only noise
_ALWAYS_TRIED = 0.25  # bandwidths down to this one are fitted, however few the labels
_WIDEST = 4  # of the bandwidth on one axis; the fit is then a straight line along it
_POOLED_VARIANCE = 0.2  # the overall rate's share in a label's variance, which keeps it above 0

_GLOBAL_TEMPERATURE = 4  # between bandwidths for the whole cube
_LOCAL_TEMPERATURE = 2  # between bandwidths in one window; at 2 the weights are likelihoods
_LOCAL_OR_GLOBAL_TEMPERATURE = 8  # high, since the two are usually close and their average is good
_SHAPE_TEMPERATURE = 5  # between a shape on a line and the estimate so far
# Each has its prior log odds. On equal losses, the kernel estimate is a little safer than pieces.
_SHAPES_ON_A_LINE = ((piecewise_linear, -0.5), (polynomial, 0.0))
_MAX_LOG_ODDS = 30  # a choice is then certain, and more could overflow
_EM_STEPS = 6  # enough for the one number that they fit


class EtaEstimate(NamedTuple):
    """Arrays over a grid: eta, its standard error, and the weight of a new label in its cell."""

    eta: arb.Array
    error: arb.Array
    leverage: arb.Array


class _Judged(NamedTuple):
    """A fit, and its leave-one-out loss in each cell, in units of the labels' variance."""

    fit: arb.Array
    loss: arb.Array


def estimate(positives: arb.Array, counts: arb.Array) -> EtaEstimate:
    """Blend one bandwidth for the whole cube, local bandwidths and, on a line, Bayesian shapes."""
    rate = (positives.sum() + 0.5) / (counts.sum() + 1)  # Jeffreys' prior keeps it off 0 and 1

    negatives = counts - positives

    def fit_at(bandwidths: Bandwidths) -> arb.Array:
        return _as_fit(*local_linear.fit(positives, counts, rate, bandwidths))

    def squared_error(fit: arb.Array) -> arb.Array:
        errors = positives * (1 - fit[_IF_POSITIVE]) ** 2
        errors += negatives * fit[_IF_NEGATIVE] ** 2
        return np.asarray(errors)

    ladder = _bandwidth_ladder(counts)
    if counts.ndim == 1:  # a line has so few cells that one call for each rung would be the cost
        fits = list(fit_at((ladder,)).swapaxes(0, 1))
    else:
        fits = [fit_at((bandwidth,) * counts.ndim) for bandwidth in ladder]
    errors = [squared_error(fit) for fit in fits]
    best = int(np.argmin([error.sum() for error in errors]))
    pilot = fits[max(best - 1, 0)][_ETA].clip(0, 1)
    variance = (1 - _POOLED_VARIANCE) * pilot * (1 - pilot) + _POOLED_VARIANCE * rate * (1 - rate)

    def judged(fit: arb.Array) -> _Judged:
        return _Judged(fit, squared_error(fit) / variance)

    plain = [_Judged(fit, error / variance) for fit, error in zip(fits, errors, strict=True)]
    # Richardson extrapolation. The bias goes as the bandwidth squared, so it halves at each rung,
    # and 2 * finer - coarser cancels its leading term.
    extrapolated = [judged(2 * finer - coarser) for coarser, finer in itertools.pairwise(fits)]

    # Choosing locally adds noise, which an evenly smooth eta is better without.
    by_axis = _bandwidths_by_axis(lambda at: judged(fit_at(at)), ladder[best], plain[best].loss)
    fit = _global_blend([*plain, *extrapolated[: best + 1], *by_axis])
    local = _local_blend([plain[0], *extrapolated])
    log_odds = (judged(fit).loss - local.loss).sum() / _LOCAL_OR_GLOBAL_TEMPERATURE
    fit += special.expit(log_odds) * (local.fit - fit)

    if counts.ndim == 1:
        for shape, prior in _SHAPES_ON_A_LINE:
            eta, posterior_variance = shape(positives, counts, fit[_ETA], variance)
            shaped = _as_fit(eta, (posterior_variance / variance).clip(max=MAX_LEVERAGE))
            log_odds = (judged(fit).loss - judged(shaped).loss).sum() / _SHAPE_TEMPERATURE
            fit += special.expit(log_odds + prior) * (shaped - fit)
    leverage = fit[_LEVERAGE].clip(1e-18)
    return EtaEstimate(fit[_ETA], np.sqrt(variance * leverage), leverage)


def _bandwidth_ladder(counts: arb.Array) -> tuple[float, ...]:
    """From 1 down to half a cell in steps of sqrt(2), or until kernels hold too few labels."""
    cells = len(counts)
    ladder = 2 ** (-np.arange(round(2 * np.log2(2 * cells)) + 1) / 2)
    # The labels in the fullest window of two cells, scaled to the volume of each kernel.
    most_labels = window_sums(counts, 2 / cells).max() * (ladder * cells / 2) ** counts.ndim
    return tuple(ladder[(most_labels >= _FEWEST_LABELS) | (ladder >= _ALWAYS_TRIED)])


def _as_fit(eta: arb.Array, leverage: arb.Array) -> arb.Array:
    """Add the leave-one-out estimates, which for a linear smoother follow from the leverage."""
    others = 1 - leverage
    return np.array([eta, (eta - leverage) / others, eta / others, leverage])


def _bandwidths_by_axis(
    fit_at: Callable[[Bandwidths], _Judged], bandwidth: float, loss: arb.Array
) -> Iterator[_Judged]:
    """Coordinate descent: widen, then narrow, each axis's bandwidth, and yield each better fit."""
    dim, half_cell = loss.ndim, 0.5 / len(loss)
    if dim == 1:
        return
    best, least = (bandwidth,) * dim, loss.sum()
    for factor, axis in itertools.product((2, 2**-0.5), range(dim)):
        while half_cell <= factor * best[axis] <= _WIDEST:
            trial = (*best[:axis], factor * best[axis], *best[axis + 1 :])
            fit = fit_at(trial)
            if (total := fit.loss.sum()) >= least:
                break
            best, least = trial, total
            yield fit


def _global_blend(fits: list[_Judged]) -> arb.Array:
    """The fits averaged with the same weights everywhere."""
    weights = special.softmax([-loss.sum() / _GLOBAL_TEMPERATURE for _, loss in fits])
    return np.asarray(sum(w * fit for w, (fit, _) in zip(weights, fits, strict=True) if w > 1e-4))


def _local_blend(fits: list[_Judged]) -> _Judged:
    """The fits, given from coarse to fine, averaged with weights that vary by place.

    Starting from the finest, each coarser fit replaces the blend so far wherever it does as well
    within a window of its own bandwidth. As in context-tree weighting, the blend's loss includes a
    charge for each such choice, or the finest fit would win by chance in half of the windows.
    """
    blend, blend_loss = fits[-1].fit.copy(), fits[-1].loss
    for rung in reversed(range(len(fits) - 1)):
        window, gain = 2 ** (-rung / 2), blend_loss - fits[rung].loss
        log_odds = window_sums(gain, window) / _LOCAL_TEMPERATURE
        log_odds = log_odds.clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS)
        odds, windows_per_cell = np.exp(log_odds), local_linear.windows_per_cell(gain.shape, window)
        prior = _share_of_windows_won(odds, windows_per_cell)
        evidence = prior * odds + (1 - prior)
        weight = prior * odds / evidence
        divergence = weight * log_odds - np.log(evidence)  # KL, of the choice from its prior
        blend_loss = blend_loss - weight * gain + _LOCAL_TEMPERATURE * divergence * windows_per_cell
        change = fits[rung].fit - blend
        change *= weight
        blend += change
    return _Judged(blend, blend_loss)


def _share_of_windows_won(odds: arb.Array, windows_per_cell: arb.Array) -> float:
    """The prior that the coarser fit is the right one in a window: empirical Bayes, by EM."""
    prior, windows = 0.5, windows_per_cell.sum()
    for _ in range(_EM_STEPS):
        won = np.vdot(odds / (odds + (1 - prior) / prior), windows_per_cell)
        prior = (won + 1) / (windows + 2)
    return prior
