import numpy as np
import pytest

import arb
from arb_policies.regression.kernel import _fit, _Smoother


@pytest.mark.parametrize("cells", [32, 512])
@pytest.mark.parametrize("scale", [0, 6, 11])
def test_the_smoother_is_weighted_least_squares(cells, scale):
    x, y = np.arange(cells) / cells, np.random.default_rng(0).random(cells)
    smooth = _Smoother(cells, scale)(y)
    for i in (0, 1, cells // 2, cells - 1):
        weights = np.exp(-0.25 * ((x - x[i]) / 2 ** (-scale / 2)) ** 2)
        assert smooth[i] == pytest.approx(np.polyfit(x - x[i], y, 1, w=weights)[1], abs=1e-8)


def test_the_loss_is_that_of_leaving_each_label_out():
    rng = np.random.default_rng(0)
    counts = rng.integers(3, 9, (6, 6)).astype(float)
    positives, rate, total = rng.binomial(counts.astype(int), 0.4).astype(float), 0.4, 0
    for cell in np.ndindex(6, 6):
        one = np.zeros((6, 6))
        one[cell] = 1
        for label, times in [(1, positives[cell]), (0, counts[cell] - positives[cell])]:
            fit, _ = _fit(positives - label * one, counts - one, rate, (3, 5))
            total += times * (label - rate - fit[cell]) ** 2
    assert _fit(positives, counts, rate, (3, 5))[1] == pytest.approx(total / 0.24)


@pytest.mark.slow
@pytest.mark.parametrize(("problem", "most"), [("sine", 0.005), ("random-walk", 0.015)])
def test_the_kernel_baseline_is_strong(bench, problem, most):
    board = bench(
        ["passive-kernel", "passive-histogram"], problem, budget=10**4, runs=12
    ).leaderboard()
    kernel, histogram = board.set_index("policy")["mean"][["passive-kernel", "passive-histogram"]]
    assert kernel < most and kernel < histogram < 0.025


@pytest.mark.slow
@pytest.mark.parametrize("policy", ["passive-kernel", "passive-multiscale"])
def test_an_idle_feature_is_ignored(bench, policy):
    class Stripes(arb.Problem):
        smoothness = holder_constant = 1

        def __init__(self, *, dim: int):
            self.dim = dim

        def eta(self, points):
            return 0.5 + 0.1 * np.sin(20 * points[:, 0])

    problems = [arb.spec(Stripes, dim=dim) for dim in (1, 2)]
    alone, beside = bench(policy, problems, budget=10**4, runs=4).leaderboard()["mean"]
    assert beside < 2.5 * alone


def test_huge_batches_cost_no_more_than_the_bins():
    query = arb.policy("passive-kernel", arb.Task(dim=1)).ask(10**12)
    assert query.counts.sum() == 10**12 and len(query.points) < 10**4


@pytest.mark.slow
@pytest.mark.parametrize("dim", [1, 2, 3, 6])
def test_every_policy_learns_in_every_dimension(bench, dim):
    board = bench([], f"ramp:dim={dim}", baselines=True, budget=30_000).leaderboard()
    regret = board.set_index("policy")["mean"]
    assert len(regret) == 11 and (regret.drop("random") < 0.5 * regret["random"]).all()


def test_random_scores_are_noise_on_a_regular_grid(bench):
    # A constant score has regret 0.3 on the ramp.
    assert bench("random", budget=10, runs=50).runs["regret"].tolist() == pytest.approx(
        [0.3] * 50, abs=0.02
    )
