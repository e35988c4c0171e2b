import numpy as np
import pytest
from scipy import stats

import arb
from arb_policies.certified.bets import bets_for, costs_of_means, log_wealth

CONFIDENCE = {"regime": "confidence", "budget": 10**9}


@pytest.mark.parametrize("mean", [0.03, 0.5, 0.9])
def test_the_bets_are_fair(mean):
    outcomes = np.arange(41)
    bets = bets_for(np.full(41, 0.3), np.full(41, 25))
    logs = log_wealth(np.full((1, 41), mean), outcomes, np.full(41, 40), bets)[0][0]
    assert stats.binom.pmf(outcomes, 40, mean) @ np.exp(logs) == pytest.approx(1)


@pytest.mark.parametrize("labels", [0, 1, 30, 10**4, 10**9])
def test_costs_lie_below_the_wealth_and_cut_off_no_possible_mean(labels):
    rng = np.random.default_rng(labels)
    counts, positives = np.full(5, labels), rng.binomial(labels, [0, 0.01, 0.4, 0.9, 1])
    bets = bets_for(rng.uniform(0.1, 0.9, 5), np.full(5, labels + 10))
    knots, costs = costs_of_means(positives, counts, bets, allowance=3)
    steps = np.linspace(-30, 30, 2001)[:, None] / np.sqrt(labels + 1)
    tried = (positives / max(labels, 1) + steps).clip(0, 1)
    logs = log_wealth(tried, positives, counts, bets)[0]
    for cell, (means, log) in enumerate(zip(tried.T, logs.T, strict=True)):
        possible = log + np.delete(logs.min(axis=0), cell).sum() <= 3
        line = np.interp(means, knots[cell], costs[cell], left=np.inf, right=np.inf)
        assert possible.any() and (line <= log + 1e-6)[possible].all()


@pytest.mark.parametrize(
    "problem",
    [
        "lower-bound",
        "sine:periods=8,height=0.09",  # every cell of side 1/8 has the same mean
        "bumps:beta=0.5,tiles=2",
    ],
)
def test_the_bound_is_true_at_every_checkpoint(bench, problem):
    results = bench("certified-rank", problem, runs=5, **CONFIDENCE)
    runs, curves = results.runs, results.curves
    assert (runs["status"] == "stopped").all()
    assert (curves["regret"] <= curves["diag.regret_bound"]).all()
    assert (curves.groupby("run")["diag.regret_bound"].diff().dropna() <= 0).all()
    assert curves.query("budget == 10**9")["diag.regret_bound"].between(0.05, 0.1).sum() == 5


def test_too_small_a_constant_hides_the_bumps(bench):
    policy, problem = "certified-rank:holder_constant=0.05", "sine:periods=8,height=0.09"
    row = bench(policy, problem, runs=5, **CONFIDENCE).leaderboard().iloc[0]
    assert (row["verdict"], row["outside_assumptions"]) == ("broken", 5)


@pytest.mark.parametrize("problem", ["ramp", "piecewise:means=0.5", "ramp:dim=2"])
def test_it_needs_far_fewer_labels_than_smooth_rank(bench, problem):
    ours = bench("certified-rank", problem, runs=3, **CONFIDENCE).runs
    assert ours["status"].tolist() == ["stopped"] * 3
    budget = 100 * int(ours["labels"].median())
    theirs = bench("smooth-rank", problem, runs=3, regime="confidence", budget=budget).runs
    assert theirs["status"].tolist() == ["budget"] * 3


def test_it_stops_where_eta_nears_1(bench):
    run = bench("certified-rank", "ramp:low=0.02,high=0.98", epsilon=0.02, **CONFIDENCE).runs
    assert run["status"].item() == "stopped" and run["labels"].item() < 10**6


def test_it_gives_up_when_its_cells_are_too_few(bench):
    assert bench("certified-rank:max_cells=2", "sine", **CONFIDENCE).runs["status"][0] == "capped"


@pytest.mark.parametrize("label", [0, 1])
def test_it_gives_up_on_constant_labels(label):
    policy = arb.policy("certified-rank:max_cells=64", arb.Task(dim=1))
    while (query := policy.ask(10**15)) is not None:
        policy.tell(query, arb.Labels(label * query.counts))
    assert not policy.certified


def test_the_stages_share_delta():
    policy = arb.policy("certified-rank", arb.Task(dim=1, epsilon=0.01, delta=0.2))
    rng, stages = np.random.default_rng(0), set()
    while (query := policy.ask(10**15)) is not None:
        stages.add(policy.stage)
        policy.tell(query, arb.Labels(rng.binomial(query.counts, 0.2 + 0.6 * query.points[:, 0])))
    assert len(stages) > 3 and 0.16 < sum(np.exp(-stage.allowance) for stage in stages) <= 0.2


def test_rounding_does_not_move_the_blame():
    rng, counts = np.random.default_rng(0), np.full(32, 40)
    for _ in range(10):
        positives = rng.binomial(counts, 0.5)
        means, costs = costs_of_means(positives, counts, bets_for(np.full(32, 0.5), counts), 3)
        exact, rounded = (
            arb.certificate(positives, 1, 0.02, means, costs + noise, 3, target=0.1)
            for noise in (0, rng.normal(0, 1e-15, costs.shape))
        )
        assert rounded.blame == pytest.approx(exact.blame)
