"""The certificate against the regret itself, on fine grids of points."""

import functools
import itertools

import numpy as np
import pytest

import arb
from arb.maths import certificate as module

POINTS_PER_AXIS = {1: 256, 2: 32, 3: 12}


@functools.cache
def instance(dim, seed):
    """A Hölder eta that is as steep as it may be, cells, and a ranking that may be wrong."""
    rng, size = np.random.default_rng([dim, seed]), POINTS_PER_AXIS[dim]
    x = (np.indices((size,) * dim).reshape(dim, -1).T + 0.5) / size
    beta, constant = rng.choice([1, 1, 0.5]), rng.uniform(0.1, 0.9)
    apexes = rng.choice([0, 0.5, 1, rng.random()], (rng.integers(1, 4), 1, dim))
    cones = constant * np.abs(x - apexes).max(axis=2) ** beta
    eta = rng.choice([-1, 1]) * (cones + rng.uniform(0, 0.1, (len(cones), 1))).min(axis=0)
    eta = (eta - eta.mean() + rng.uniform(0.2, 0.8)).clip(0.02, 0.98)
    per_axis = rng.choice([1, 2, 4])
    cell = (x * per_axis).astype(int) @ per_axis ** np.arange(dim)
    means = np.bincount(cell, eta) / np.bincount(cell)
    scores = (means + rng.choice([0, 0.1, 1]) * rng.normal(size=len(means))).round(
        rng.choice([1, 9])
    )
    oscillation = constant * (1 / per_axis / (2 if dim == 1 else 1)) ** beta
    return scores, oscillation, means, arb.regret(eta, scores[cell])


def ratios(dim, scale=1, seeds=150):
    """Regret over the bound, with exact means and with intervals that have them at one end."""
    found = []
    for seed in range(seeds):
        scores, oscillation, means, regret = instance(dim, seed)
        rng = np.random.default_rng(seed)
        other = (means + rng.choice([0, 0, 0.05]) * rng.normal(size=len(means))).clip(0, 1)
        intervals, target = np.sort([means, other], axis=0).T, rng.choice([0, 0.1, 0.5])
        bound = arb.certificate(scores, 1, scale * oscillation, intervals, target=target).bound
        found.append(regret / bound)
    return np.array(found)


@pytest.mark.parametrize("dim", [1, 2, 3])
def test_it_holds_and_is_nearly_reached(dim):
    assert 0.85 < ratios(dim).max() <= 1 + 1e-9


@pytest.mark.parametrize(("dim", "scale"), [(1, 1 / 2), (2, 1 / 4)])
def test_a_smaller_oscillation_would_fail(dim, scale):
    assert (ratios(dim, scale, seeds=60) > 1.001).sum() >= 3


def test_one_end_of_each_piece_would_fail(monkeypatch):
    monkeypatch.setattr(module, "_worst_end", lambda excess: excess[:, 1:])
    assert (ratios(1) > 1.001).sum() >= 3


@pytest.mark.parametrize("seed", range(12))
def test_it_holds_for_all_means_within_the_allowance(seed):
    rng = np.random.default_rng(seed)
    centres, masses, scores = rng.uniform(0.3, 0.7, 3), rng.uniform(1, 3, 3), rng.normal(size=3)
    shifts = np.linspace(-2, 2, 9)
    means, costs = centres[:, None] + rng.uniform(0.01, 0.1, (3, 1)) * shifts, shifts**2 - 1
    worst = max(
        arb.regret(means[[0, 1, 2], knots], scores, masses)
        for knots in itertools.product(range(9), repeat=3)
        if costs[list(knots)].sum() <= 1
    )
    joint = arb.certificate(scores, masses, 0, means, costs, 1, target=worst).bound
    assert worst <= joint + 1e-12
    assert joint < arb.certificate(scores, masses, 0, means[:, [0, -1]]).bound
    in_other_units = arb.certificate(scores, masses, 0, means, costs / 1e4, 1e-4, target=worst)
    assert in_other_units.bound == pytest.approx(joint, rel=0.02)


def test_a_perfect_ranking_gets_a_bound_near_0():
    eta = np.linspace(0.01, 0.99, 2000, dtype="f4")
    assert arb.certificate(eta, np.float32(1), np.float32(0), np.c_[eta, eta]).bound < 5e-4


def test_blame_falls_on_the_doubtful_cell():
    means = [[0.5, 0.5], [0.1, 0.1], [0.3, 0.8], [0.6, 0.6]]
    assert arb.certificate([2, 0, 3, 4], 1, 0, means).blame[2] > 0.99


@pytest.mark.parametrize(
    "mistake",
    [
        {"means": [[0.4, 0.3], [0.5, 0.6]]},
        {"means": [[0.4], [0.5, 0.6]]},
        {"means": [0.4, 0.5]},
        {"masses": [1, 0]},
        {"masses": [1, 1, 1]},
        {"oscillations": None},
        {"scores": ["a", "b"]},
        {"costs": 1},
        {"allowance": [1, 2]},
        {"target": 2},
    ],
)
def test_mistakes(mistake):
    sound = {"scores": [1, 2], "masses": 1, "oscillations": 0, "means": [[0.3, 0.4], [0.5, 0.6]]}
    assert 0 < arb.certificate(**sound).bound < 1
    with pytest.raises(arb.InputError):
        arb.certificate(**sound | mistake)
