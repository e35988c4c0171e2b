import itertools

import numpy as np
import pytest
from scipy import stats

import arb
from arb_policies.certified.bets import bets_for, costs_of_means, log_wealth
from arb_policies.certified.smoother import Smoother
from arb_policies.certified.stages import Holder, Stage
from arb_policies.partitions import DyadicTree

POINTS = (np.arange(2048)[:, None] + 0.5) / 2048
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


@pytest.mark.slow
@pytest.mark.parametrize(
    "problem",
    [
        "lower-bound",
        "sine:periods=8,height=0.09",  # every cell of side 1/8 has the same mean
        "bumps:beta=0.5,tiles=2",
    ],
)
@pytest.mark.parametrize("policy", ["certified-rank", "certified-rank:sampling=uniform"])
def test_the_bound_is_true_at_every_checkpoint(bench, policy, problem):
    results = bench(policy, problem, runs=5, **CONFIDENCE)
    runs, curves = results.runs, results.curves
    assert (runs["status"] == "stopped").all()
    assert (curves["regret"] <= curves["diag.regret_bound"]).all()
    assert (curves.groupby("run")["diag.regret_bound"].diff().dropna() <= 0).all()
    assert curves.query("budget == 10**9")["diag.regret_bound"].between(0.05, 0.1).sum() == 5


def ramp(points):
    return 0.2 + 0.6 * points[:, 0]


def played(limit, seed=0, epsilon=0.1):
    """The policy on a ramp, after each batch. A box's mean eta is that at its centre."""
    task = arb.Task(dim=1, holder_constant=0.6, epsilon=epsilon)
    policy, rng = arb.policy("certified-rank", task, seed=seed), np.random.default_rng(seed)
    while (query := policy.ask(limit)) is not None:
        policy.tell(query, arb.Labels(rng.binomial(query.counts, ramp(query.points))))
        yield policy


@pytest.mark.parametrize("seed", range(3))
def test_the_bound_holds_between_checks_whatever_the_smoother_does(monkeypatch, seed):
    monkeypatch.setattr(Smoother, "score", lambda self, points: 1.3 - 2 * ramp(points))
    regrets, bounds = np.transpose(
        [
            (arb.regret(ramp(POINTS), policy.score(POINTS)), policy.regret_bound())
            for policy in played(limit=400, seed=seed, epsilon=0.05)
        ]
    )
    assert (regrets <= bounds).all() and (np.diff(bounds) <= 0).all()
    # Left to itself this smoother has a regret of 0.6, which these bounds would not cover.
    assert ((bounds > 0.05) & (bounds < 0.5)).sum() >= 5


def test_scores_change_between_checks_and_asking_for_them_changes_nothing():
    watched = [(p.spent, p.regret_bound(), p.score(POINTS)) for p in played(limit=150)]
    quiet = [(p.spent, p.regret_bound(), p) for p in played(limit=150)]
    assert [row[:2] for row in watched] == [row[:2] for row in quiet]
    assert np.array_equal(watched[-1][2], quiet[-1][2].score(POINTS))
    same_bound = [(a[2], b[2]) for a, b in itertools.pairwise(watched) if a[1] == b[1] < 1]
    assert len(same_bound) > 5 and not any(np.array_equal(*pair) for pair in same_bound)


@pytest.mark.slow
@pytest.mark.parametrize("dim", [1, 2, 6])
def test_labels_fall_uniformly_and_independently_within_their_cells(dim):
    tree, rng, smoother = DyadicTree(dim), np.random.default_rng(dim), Smoother(dim)
    while tree.side > smoother.bins.side / 4:  # cells from far above a bin's size to below it
        tree.split(np.arange(len(tree.active)) == len(tree.active) - 1)
    counts, draws = np.resize([16, 0, 16], len(tree.active)), []
    for _ in range(150):
        query, cells = smoother.scatter(tree, counts, rng)
        assert np.array_equal(np.bincount(cells, query.counts, len(counts)), counts)
        assert np.array_equal(tree.places(query.points), cells)
        points, widths, cells = (
            x.repeat(query.counts, axis=0) for x in (query.points, query.widths, cells)
        )
        points = points + widths * rng.uniform(-0.5, 0.5, points.shape)
        within = (points - tree.centres[cells]) / tree.sides[cells, None] + 0.5
        draws.append(within[np.argsort(cells)].reshape(-1, 16, dim))
    assert stats.kstest(np.ravel(draws), "uniform").pvalue > 0.001
    # Equal shares for the bins would be uniform too, but would vary less than the bets assume.
    assert (np.concatenate(draws) < 0.5).sum(axis=1).var() == pytest.approx(16 / 4, rel=0.1)


@pytest.mark.slow
@pytest.mark.parametrize(("sampling", "is_even"), [("uniform", True), ("adaptive", False)])
def test_only_the_control_spreads_its_labels_evenly(sampling, is_even):
    task, rng = arb.Task(dim=1, epsilon=0.03), np.random.default_rng(0)
    policy, counts = arb.policy(f"certified-rank:sampling={sampling}", task), np.zeros(4)
    while (query := policy.ask(10**9)) is not None:
        eta = np.minimum(query.points[:, 0], 0.5)
        policy.tell(query, arb.Labels(rng.binomial(query.counts, eta)))
        counts += np.histogram(query.points[:, 0], 4, (0, 1), weights=query.counts)[0]
    assert policy.regret_bound() <= 0.03
    assert (counts.max() < 1.02 * counts.min()) == is_even


def test_the_control_halves_no_cell_that_its_labels_could_not_fill():
    stage = Stage.blank(Holder(dim=1, beta=0.5, constant=1))
    plan = stage.plan(goal=0.01, max_cells=2**17)
    counts = [stage.followed_by(plan, 1000, 0.05, evenly).planned for evenly in (True, False)]
    assert list(counts[0]) == [32] * 32 and len(counts[1]) > 1000


@pytest.mark.slow
def test_it_ranks_about_as_well_as_passive_kernel_at_a_budget(bench):
    problems = ["sine:level=0.4,height=0.2,periods=1.7", "random-walk:stay=0.5,knots=60"]
    curves = bench(["certified-rank", "passive-kernel"], problems, runs=4, budget=16_000).curves
    late = curves.query("budget >= 1000")
    scores = np.exp(np.log(late["regret"]).groupby(late["policy"]).mean())
    assert scores["certified-rank"] < 1.4 * scores["passive-kernel"]


def test_it_ranks_in_eight_dimensions():
    task, rng = arb.Task(dim=8, holder_constant=0.6), np.random.default_rng(0)
    policy, points = arb.policy("certified-rank", task), rng.random((2000, 8))
    while policy.spent < 5000:
        query = policy.ask(5000 - policy.spent)
        policy.tell(query, arb.Labels(rng.binomial(query.counts, ramp(query.points))))
    assert arb.regret(ramp(points), policy.score(points)) < 0.1


@pytest.mark.slow
def test_too_small_a_constant_hides_the_bumps(bench):
    policy, problem = "certified-rank:holder_constant=0.05", "sine:periods=8,height=0.09"
    row = bench(policy, problem, runs=5, **CONFIDENCE).leaderboard().iloc[0]
    assert (row["verdict"], row["outside_assumptions"]) == ("void", 5)


@pytest.mark.slow
@pytest.mark.parametrize("problem", ["ramp", "piecewise:means=0.5", "ramp:dim=2"])
def test_it_needs_far_fewer_labels_than_smooth_rank(bench, problem):
    ours = bench("certified-rank", problem, runs=3, **CONFIDENCE).runs
    assert ours["status"].tolist() == ["stopped"] * 3
    budget = 100 * int(ours["labels"].median())
    theirs = bench("smooth-rank", problem, runs=3, regime="confidence", budget=budget).runs
    assert theirs["status"].tolist() == ["budget"] * 3


@pytest.mark.slow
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
    assert not policy.certified and np.isfinite(policy.score(POINTS)).all()


def test_the_stages_share_delta():
    policy = arb.policy("certified-rank", arb.Task(dim=1, epsilon=0.01, delta=0.2))
    rng, stages = np.random.default_rng(0), set()
    while (query := policy.ask(10**15)) is not None:
        stages.add(policy.stage)
        policy.tell(query, arb.Labels(rng.binomial(query.counts, ramp(query.points))))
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
