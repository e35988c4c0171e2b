"""Real-valued labels: the problems, and the policy that is made for them."""

import numpy as np
import pytest
from scipy import optimize, stats

import arb
from arb_policies.elimination.smooth_rank import radius

NOISES = ["gaussian", "heteroscedastic", "heavy-tailed"]


def values_at(noise, x):
    problem = arb.problem(f"real-valued:noise={noise},threshold=3,spread=2")
    values = problem.sample_values(np.full((40_000, 1), x), np.random.default_rng(0))
    return values, problem.eta(np.array([[x]]))[0]


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("x", [0, 0.4, 1])
def test_values_have_their_law_and_reach_the_threshold_as_eta_says(noise, x):
    values, eta = values_at(noise, x)
    assert stats.binomtest((values >= 3).sum(), len(values), eta).pvalue > 0.001
    law = stats.t(2) if noise == "heavy-tailed" else stats.norm()
    scale = 2 * 9 ** (x - 0.5) if noise == "heteroscedastic" else 2
    assert stats.kstest((values - 3) / scale - law.ppf(eta), law.cdf).pvalue > 0.001


def test_a_policy_can_ask_for_the_values(bench, slabs):
    class Raw(slabs):
        def ask(self, limit):
            return arb.Query(self.rng.random((limit, 1)), values=True)

        def tell(self, query, labels):
            assert (labels.positives == (labels.values >= self.task.threshold)).all()
            assert len(np.unique(labels.values)) == len(query.points)
            super().tell(query, labels)

    runs = bench([Raw, "passive-kernel", "smooth-rank"], "real-valued", budget=10**4).runs
    assert (runs["regret"] < 0.1).all()


@pytest.mark.parametrize(("rounds", "exponent"), [(12, 1), (1000, 2), (10**9, 4), (10**4, 60)])
def test_the_radius_solves_its_equation(rounds, exponent):
    def excess(r):
        return r**2 - np.log(rounds**2 * r**-exponent / 0.05) / rounds

    assert radius(rounds, exponent, 0.05, 1) == pytest.approx(optimize.brentq(excess, 1e-5, 1))
    assert radius(3, exponent, 0.05, 1) == 1


@pytest.mark.parametrize("limit", [7, 10**6])
def test_cells_are_dropped_only_when_all_have_played_the_round(limit):
    task = arb.Task(dim=1, epsilon=0.3, holder_constant=0.6)
    policy, rng = (
        arb.policy("continuous-smooth-rank:exploration=0.05", task),
        np.random.default_rng(0),
    )
    drops = 0
    while (query := policy.ask(limit)) is not None:
        assert query.counts.sum() <= limit
        cells, counts = policy.streams.cells, policy.streams.counts + query.counts
        policy.tell(query, arb.Labels(rng.binomial(query.counts, 0.2 + 0.6 * query.points[:, 0])))
        if policy.streams.cells < cells:
            drops += 1
            assert np.ptp(counts) == 0
    assert drops and policy.tree.side < 1 / 4
