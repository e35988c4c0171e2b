import itertools

import numpy as np
import pytest
from scipy import special, stats

import arb
from arb_policies.regression import local_linear, multiscale, polynomial, segments


@pytest.mark.parametrize("cells", [32, 512])
def test_the_fit_is_weighted_least_squares_under_uneven_labels(cells):
    rng, x = np.random.default_rng(0), np.arange(cells) / cells
    counts = np.round(10 ** rng.uniform(5, 7, cells))
    positives = rng.binomial(counts.astype(int), rng.uniform(0.2, 0.8, cells)).astype(float)
    eta, leverage = local_linear.fit(positives, counts, 0.5, (0.1,))
    for i in (0, cells // 3, cells - 1):
        weights = np.sqrt(counts * np.exp(-0.5 * ((x - x[i]) / 0.1) ** 2))
        line, covariance = np.polyfit(x - x[i], positives / counts, 1, w=weights, cov="unscaled")
        assert (eta[i], leverage[i]) == pytest.approx((line[1], covariance[1, 1]), rel=1e-4)


def test_a_plane_is_fitted_exactly_at_any_bandwidths():
    plane = 0.2 + np.tensordot([0.01, 0.02, 0.03], np.indices((8, 8, 8)), 1)
    eta, _ = local_linear.fit(1e9 * plane, np.full(plane.shape, 1e9), 0.5, (0.1, 0.3, 2))
    assert eta == pytest.approx(plane)


def test_the_chances_of_pieces_agree_with_trying_every_cut():
    rng, lengths = np.random.default_rng(0), np.full(6, 0.02)
    logs = np.where(np.triu(np.ones((6, 6)), 1) > 0, rng.normal(0, 2, (6, 6)), -np.inf)
    expected = np.zeros((6, 6))
    for pieces, cuts in itertools.product(segments._PIECES, itertools.product([0, 1], repeat=4)):
        prior = stats.bernoulli(special.expit(np.log(0.02 * pieces))).pmf(cuts).prod()
        edges = np.flatnonzero([1, *cuts, 1])
        expected[edges[:-1], edges[1:]] += prior * np.exp(logs[edges[:-1], edges[1:]].sum())
    assert segments._chances(logs, lengths) == pytest.approx(expected / expected[0].sum(), abs=1e-5)


def test_it_ignores_beta_and_c():
    def queries(**told):
        policy, rng = arb.policy("adaptive-rank", arb.Task(dim=1, **told)), np.random.default_rng(0)
        for _ in range(5):
            query = policy.ask(500)
            policy.tell(query, arb.Labels(rng.binomial(query.counts, query.points[:, 0])))
        return query.points

    assert np.array_equal(queries(), queries(smoothness=0.1, holder_constant=50))


class OnThePlateau(arb.Metric):
    needs_queries = True

    def __call__(self, outcome):
        return sum(q.counts @ (q.points[:, 0] > 0.78) for q in outcome.queries) / outcome.labels


@pytest.mark.slow
def test_labels_go_to_the_plateau_and_pay(bench):
    policies = ["adaptive-rank", "passive-kernel"]
    runs = bench(policies, "plateau", metrics=OnThePlateau, budget=3e5, runs=3).runs
    ours, theirs = (runs[runs["policy"] == name] for name in policies)
    assert (ours["OnThePlateau"] > 0.5).all() and (theirs["OnThePlateau"] < 0.23).all()
    assert ours["regret"].mean() < 0.75 * theirs["regret"].mean()


@pytest.mark.slow
def test_the_estimator_finds_jumps(bench):
    board = bench(
        ["passive-multiscale", "passive-kernel"], "piecewise", budget=3e4, runs=3
    ).leaderboard()
    ours, theirs = board.set_index("policy")["mean"][["passive-multiscale", "passive-kernel"]]
    assert ours < 0.6 * theirs


def test_huge_batches_follow_the_density_at_the_cost_of_the_bins():
    density = np.array([[1, 2], [3, 4]])
    for labels in (10**5, 10**12):
        query = arb.policy("adaptive-rank", arb.Task(dim=2)).scatter(labels, density)
        shares = (
            np.histogramdd(query.points, (2, 2), [(0, 1)] * 2, weights=query.counts)[0] / labels
        )
        assert shares == pytest.approx(density / 10, abs=0.01)
    assert len(query.points) == 128**2


def test_the_polynomial_is_the_mixture_of_its_gaussian_processes():
    rng, cells = np.random.default_rng(0), 40
    x, counts = (np.arange(cells) + 0.5) / cells, rng.integers(1, 200, cells).astype(float)
    pilot = 0.4 + 0.2 * np.sin(9 * x)
    positives, variance = rng.binomial(counts.astype(int), pilot), pilot * (1 - pilot)
    degrees, excess = polynomial._DEGREES, positives / counts - pilot.mean()
    basis = special.eval_legendre(degrees, 2 * x[:, None] - 1) * np.sqrt(2 * degrees + 1)

    logs, means, squares = [], [], []
    for decay in polynomial._DECAYS:
        shape = np.exp(-((degrees[1:] / decay) ** 2))
        kernel = basis * np.r_[1, (pilot.var() + 1e-4) * shape / shape.sum()] @ basis.T
        noisy = kernel + np.diag(variance / counts)
        logs.append(stats.multivariate_normal(cov=noisy).logpdf(excess))
        means.append(kernel @ np.linalg.solve(noisy, excess))
        squares.append(np.diag(kernel - kernel @ np.linalg.solve(noisy, kernel)) + means[-1] ** 2)
    mean, square = special.softmax(logs) @ np.array([means, squares])

    found = polynomial.polynomial(positives, counts, pilot, variance)
    assert found[0] == pytest.approx(pilot.mean() + mean, abs=1e-9)
    assert found[1] == pytest.approx(square - mean**2, rel=1e-6)


@pytest.mark.parametrize(
    "eta, most",
    [
        (lambda x: 0.5 + 0.2 * np.sin(7 * x), 0.9),
        (lambda x: 0.5 + 0.3 * (np.abs(x - 0.37) < 0.004), 1.001),
    ],
    ids=["smooth", "a spike that no polynomial follows"],
)
def test_the_polynomial_helps_where_eta_is_smooth_and_hides_no_detail(monkeypatch, eta, most):
    truth, counts = eta((np.arange(512) + 0.5) / 512), np.full(512, 400)
    samples = np.random.default_rng(0).binomial(counts, truth, (8, 512))

    def error():
        return np.mean([(multiscale.estimate(one, counts).eta - truth) ** 2 for one in samples])

    with_it = error()
    monkeypatch.setattr(multiscale, "_SHAPES_ON_A_LINE", multiscale._SHAPES_ON_A_LINE[:1])
    assert with_it < most * error()


@pytest.mark.parametrize("labels", [1, 10**6, 10**12])
@pytest.mark.parametrize("rate", [0, 0.3, 1])
def test_the_estimate_is_sound_when_all_labels_fall_in_a_corner(labels, rate):
    counts = labels * (np.arange(2048) < 20).astype(float)
    found = multiscale.estimate(np.round(rate * counts), counts)
    assert np.isfinite(found).all() and (found.error > 0).all()
    assert found.eta[:20] == pytest.approx(round(rate * labels) / labels, abs=0.05)
