import functools

import numpy as np
import pytest
from scipy import fft, optimize
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

import arb
from arb_policies.partitions import Grid
from arb_policies.regression import gp_posterior
from arb_policies.regression.gp import straddle_density
from arb_policies.regression.gp_posterior import Posterior
from arb_policies.regression.matern import Matern, _prior_precision


def matern(variance, nu, lengths):
    return Matern(np.log([variance, nu, *lengths]))


def sampled(grid, variance, nu, lengths, seed=0):
    """A draw of the process, seen with uneven noise and with a tenth of the cells empty."""
    rng, kernel = np.random.default_rng(seed), variance * kernels.Matern(lengths, nu=nu)
    root = np.linalg.cholesky(kernel(grid.centres) + 1e-10 * np.eye(grid.size))
    precisions = 100 * np.exp(2 * grid.centres[:, 0]) * rng.uniform(0.5, 1.5, grid.size)
    values = root @ rng.normal(size=grid.size) + rng.normal(size=grid.size) / np.sqrt(precisions)
    precisions *= rng.random(grid.size) > 0.1
    return values.reshape(grid.shape), precisions.reshape(grid.shape)


@pytest.mark.parametrize(
    ("cells", "nu", "lengths", "tolerance"),
    [
        (256, 2.5, [0.1], 1e-5),
        (256, 1.5, [0.1], 1e-4),
        (256, 0.5, [0.3], 1e-2),  # a rough kernel has waves shorter than the cells
        (24, 2.5, [0.2, 0.35], 1e-3),
        (10, 2.5, [0.4, 0.5, 0.6], 5e-3),
    ],
)
def test_the_posterior_agrees_with_scikit_learn(cells, nu, lengths, tolerance):
    grid, parameters = Grid(len(lengths), cells), (0.03, nu, lengths)
    values, precisions = sampled(grid, *parameters)
    seen, kernel = precisions.ravel() > 0, 0.03 * kernels.Matern(lengths, nu=nu)
    theirs = GaussianProcessRegressor(kernel, alpha=1 / precisions.ravel()[seen], optimizer=None)
    theirs.fit(grid.centres[seen], values.ravel()[seen])
    mean, deviation = theirs.predict(grid.centres, return_std=True)
    trend = np.full(grid.shape, 0.4)
    ours = Posterior(matern(*parameters), trend, trend + values, precisions, margin=cells)
    assert ours.mean.ravel() == pytest.approx(0.4 + mean, abs=tolerance)
    errors = np.abs(ours.deviation().ravel() / deviation - 1)
    assert np.median(errors) < 0.1 and errors.max() < 0.5  # it is too low in the corners


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("cells", "margin", "lengths"), [(128, 32, [0.05]), (16, 1, [0.15, 0.4])])
def test_the_learnt_kernel_is_about_the_likeliest(cells, margin, lengths, seed):
    grid, first = Grid(len(lengths), cells), Matern.before_labels(len(lengths))
    values, precisions = sampled(grid, 0.05, 1.5, lengths, seed)
    kernel = first
    for _ in range(8):
        posterior = Posterior(kernel, 0 * values, values, precisions, margin)
        kernel = posterior.learnt_kernel()

    seen = precisions.ravel() > 0
    on_an_axis = fft.idct(np.eye(cells + 2 * margin), axis=0, norm="ortho")[margin:-margin]
    waves = functools.reduce(np.kron, [on_an_axis] * grid.dim)[seen]
    y, noise = values.ravel()[seen], np.diag(1 / precisions.ravel()[seen])

    def loss(logs):
        """The exact negative log posterior of the parameters, from whole matrices."""
        variances = Matern(logs).spectrum(posterior.frequencies).ravel() * grid.size
        covariance, offset = waves * variances @ waves.T + noise, logs - first.logs
        fit = y @ np.linalg.solve(covariance, y) + np.linalg.slogdet(covariance)[1]
        return (fit + offset @ _prior_precision(grid.dim) @ offset) / 2

    least = optimize.minimize(loss, kernel.logs, tol=0.1).fun
    assert loss(kernel.logs) < least + 1 < loss(first.logs) - 2


def test_the_slopes_are_those_of_the_spectrum():
    kernel, frequencies = matern(0.1, 0.8, [0.2, 0.5]), np.arange(6) * np.pi
    for step, slope in zip(1e-6 * np.eye(4), kernel._log_slopes(frequencies), strict=True):
        ratio = Matern(kernel.logs + step).spectrum(frequencies) / kernel.spectrum(frequencies)
        assert slope == pytest.approx(np.log(ratio) / 1e-6, abs=1e-4)


def test_a_cell_whose_interval_reaches_no_threshold_gets_only_the_uniform_share():
    mean, deviation = np.linspace(0.2, 0.8, 1000), np.full(1000, 0.02)
    mean[-1], deviation[-1] = 0.9, 0.001
    density = straddle_density(mean, deviation)
    assert density[-1] == pytest.approx(0.2) and density[:-1].min() > 0.25


def test_a_jump_gets_labels_though_no_quantile_lies_within_it():
    mean = np.concatenate([np.full(500, 0.2), [0.35, 0.5, 0.65], np.full(500, 0.8)])
    density = straddle_density(mean, np.full(len(mean), 0.02))
    assert density[500:503].min() > 2 * density.mean()


def played(spec="gp", dim=1, batches=12, eta=lambda x: np.minimum(x[:, 0], 0.7), **told):
    policy, rng = arb.policy(spec, arb.Task(dim=dim, **told)), np.random.default_rng(0)
    for _ in range(batches):
        query = policy.ask(2000)
        policy.tell(query, arb.Labels(rng.binomial(query.counts, eta(query.points))))
    return policy, query.points


def test_it_ignores_beta_and_c():
    assert np.array_equal(played()[1], played(smoothness=0.1, holder_constant=50)[1])


def test_only_the_straddle_favours_a_plateau():
    straddling, uniform = played(batches=25)[1], played("gp:sampling=uniform", batches=2)[1]
    assert (straddling > 0.7).mean() > 0.45
    assert (uniform > 0.7).mean() == pytest.approx(0.3, abs=0.03)


@pytest.mark.parametrize("dim", [1, 2])
def test_rounding_moves_no_label(monkeypatch, dim):
    policy, points = played(dim=dim)
    exact, rng = gp_posterior._to_waves, np.random.default_rng(1)
    monkeypatch.setattr(
        gp_posterior, "_to_waves", lambda x: exact(x) * (1 + 1e-15 * rng.normal(size=x.shape))
    )
    other, other_points = played(dim=dim)
    assert np.array_equal(points, other_points)
    assert policy.score(points) == pytest.approx(other.score(points), rel=0, abs=1e-10)


@pytest.mark.parametrize("label", [0, 1])
def test_constant_labels_give_that_constant(label):
    policy, points = played(eta=lambda x: np.full(len(x), label))
    assert policy.score(points) == pytest.approx(label, abs=0.01)


def test_it_finds_the_axis_that_matters_among_six():
    policy, points = played("gp:sampling=uniform", dim=6, batches=3)
    assert arb.regret(np.minimum(points[:, 0], 0.7), policy.score(points)) < 0.03


@pytest.mark.parametrize("spec", ["gp", "gp:sampling=uniform"])
def test_it_finds_fine_ripples_after_it_has_learnt_a_smooth_kernel(spec):
    def eta(x):
        return 0.35 + 0.2 * x[:, 0] + 0.15 * np.sin(500 * x[:, 0])

    policy, rng = arb.policy(spec, arb.Task(dim=1)), np.random.default_rng(0)
    for labels in np.geomspace(20, 10**4, 20).astype(int):
        query = policy.ask(labels)
        policy.tell(query, arb.Labels(rng.binomial(query.counts, eta(query.points))))
    points = rng.random((5000, 1))
    assert arb.regret(eta(points), policy.score(points)) < 0.04


def test_a_trillion_labels_rank_almost_perfectly(bench):
    assert bench("gp:sampling=uniform", "sine", budget=1e12, runs=1).runs["regret"].item() < 1e-4
