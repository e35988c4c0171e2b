import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import hypergeom

import arb
from arb.analysis import audit
from arb.api.bench import prepare
from arb.simulation.screening import OracleToTheStop
from arb.tabular.features.encoder import encode
from arb_policies.pools.stopping import buscar_p_value, has_knee

pytestmark = pytest.mark.filterwarnings("ignore:.*alone ranks the labels")
HIDDEN = "hidden-positives:rows=400,rate=0.25,as=hidden"


class ByFirstColumn(arb.PoolPolicy):
    def __init__(self, task, rng, *, sign: int = 1):
        self.merits = sign * task.features[:, 0]

    def ask(self, count, candidates):
        return candidates[np.argsort(-self.merits[candidates])[:count]]

    def tell(self, indices, labels):
        pass

    def score(self, features):
        raise AssertionError("screening judges the order of reading")


class Hasty(ByFirstColumn):
    stops = True

    def ask(self, count, candidates):
        return super().ask(count, candidates) if len(candidates) > 350 else None


def table(positives_at, rows=200):
    """Read from the top of x, the positives come at these places, counted from 1."""
    places = np.arange(1, rows + 1)
    return pd.DataFrame({"x": -places / 7, "y": np.isin(places, positives_at).astype(int)})


def screen(policies, problems=HIDDEN, **options):
    return arb.bench(policies, problems, debug=True, **{"recall": 0.95, "runs": 1} | options)


def test_the_budget_regime_scores_the_order_of_reading(as_pool):
    at = [1, 2, 10, 33, 150]
    found = screen(ByFirstColumn, as_pool(table(at)), regime="budget", recall=0.8)
    (run,) = found.runs.to_dict("records")
    assert run["share-read"] == pytest.approx(np.mean(at) / 200)
    assert run["hindsight"] == pytest.approx(33 / 200)
    assert 150 <= run["labels"] < 160 and run["status"] == "budget"
    expected = [np.mean(np.array(at) <= n) for n in found.curves["budget"]]
    assert list(found.curves["recall"]) == pytest.approx(expected)
    assert found.overall()["score"][0] == pytest.approx(np.mean(at) / 200)


@pytest.mark.slow
def test_any_ranker_keeps_the_promise_and_a_broken_one_ranks_last():
    policies = [ByFirstColumn, arb.spec(ByFirstColumn, sign=-1, as_="worst"), Hasty]
    found = screen(policies, runs=12)
    board = found.leaderboard()
    assert list(board["policy"]) == ["ByFirstColumn", "worst", "Hasty"]
    assert list(board["stopped"]) == [12] * 3 and list(board["rank"]) == [1, 2, 3]
    assert board["over_epsilon"][:2].max() <= 2 and list(board["verdict"]) == [
        "proved",
        "proved",
        "broken",
    ]
    assert board["labels"][2] == 50 and board["labels_per_complexity"][2] == 50 / 400
    assert found.settings["recall"] == 0.95


def test_a_rule_is_ranked_by_the_exact_test_of_its_misses_alone():
    manifest = prepare([], None, {"suite": "screening@1", "baselines": True})[0].manifest
    facts = {"status": "stopped", "proved": np.nan, "within_assumptions": np.nan}
    tiers = [
        audit.tier(pd.DataFrame(facts | {"recall": np.arange(10) >= misses}), manifest)
        for misses in range(4)
    ]
    assert tiers == [audit.SOUND, audit.SOUND, audit.SOUND, audit.BROKEN]


def test_runs_on_a_pinned_instance_have_their_own_draws_and_policies_share_them():
    policies = [ByFirstColumn, arb.spec(ByFirstColumn, as_="twin")]
    curves = screen(policies, f"{HIDDEN},instance=3", runs=4).curves
    assert curves.groupby("policy")["recall"].apply(tuple).nunique() == 1
    assert curves.groupby("run")["recall"].apply(tuple).nunique() == 4


@pytest.mark.slow
def test_checkpoints_change_no_run_and_draws_are_uniform():
    labels = (np.arange(300) < 60).astype(int)
    policy = ByFirstColumn(arb.PoolTask(features=-np.arange(300.0)[:, None]), None)

    def played(seed, limit):
        oracle = OracleToTheStop(labels, 0.8, 0.05, np.random.default_rng(seed))
        while (rows := oracle.ask(policy, limit)) is not None:
            oracle.answer(rows)
        return oracle

    assert list(played(0, 3).order) == list(played(0, 1000).order)
    shares = [  # of the rows that a draw was among, those that rank above it
        (np.delete(np.arange(300), one.order[:place]) < one.order[place]).mean()
        for one in (played(seed, 1000) for seed in range(150))
        for place in np.flatnonzero(one.is_draw)
    ]
    assert np.histogram(shares, 4, (0, 1))[0] / len(shares) == pytest.approx([0.25] * 4, abs=0.025)


def test_buscar_is_the_least_p_value_over_every_window():
    rng = np.random.default_rng(0)
    for read in (100, 250, 400):
        labels = (rng.random(read) < np.exp(-np.arange(read) / 40)).astype(int)
        inside, lengths = labels[::-1].cumsum(), np.arange(1, read + 1)
        positives = int(labels.sum() / 0.9) + 1 - labels.sum() + inside
        p_values = hypergeom.cdf(inside, 600 - read + lengths, positives, lengths)
        assert buscar_p_value(labels, 600, 0.9) == pytest.approx(min(p_values.min(), 0.5))


def test_the_knee_comes_when_the_slopes_differ_enough():
    def read(rows):  # with 24 positives, 0.5 must be 132 times the later (4 + 1) / (rows - 40)
        return np.r_[np.tile([0, 1], 20), np.zeros(rows - 44, int), np.ones(4, int)]

    assert [has_knee(read(rows)) for rows in (1359, 1360)] == [False, True]


def test_the_streak_stops_early_and_the_default_learner_finds_the_plain_positives():
    runs = screen("pool-stop:rule=streak,streak=20", runs=2).runs
    assert runs["recall"].between(0.85, 0.94).all() and (runs["labels"] < 160).all()


def test_positives_alone_give_an_order_of_texts():
    rng, topics = np.random.default_rng(0), (["rain", "wind", "snow"], ["tax", "loan", "debt"])
    labels = (np.arange(300) < 30).astype(int)
    words = [f"word{number}" for number in range(40)]
    texts = [" ".join([*rng.choice(topics[y], 3), *rng.choice(words, 5)]) for y in labels]
    frame = pd.DataFrame({"text": pd.Categorical(texts), "noise": rng.normal(size=300)})
    task = replace(encode(frame)[1].task(), recall=0.9)
    policy = arb.policy("pool-top", task)
    policy.tell(np.arange(8), labels[:8])
    assert labels[policy.ask(10, np.arange(8, 300))].sum() >= 8
    whole = policy.score(task.features, task.words)
    assert policy.score(task.features[:9].copy(), task.words[:9]) == pytest.approx(whole[:9])


@pytest.mark.parametrize(
    ("policy", "problem", "options", "message"),
    [
        ("uniform", "sine", {}, "recall has no meaning on the cube"),
        ("pool-top", HIDDEN, {"recall": 95}, "recall must be"),
        ("pool-top", HIDDEN, {"metrics": "auc"}, "needs rows that are held out"),
        ("pool-top", HIDDEN, {"recall": None, "metrics": "recall"}, "needs --recall"),
        ("pool-stop", HIDDEN, {"regime": "budget"}, "nothing stops in the budget regime"),
    ],
)
def test_what_has_no_meaning_is_refused(policy, problem, options, message):
    with pytest.raises(arb.InputError, match=message):
        screen(policy, problem, **options)


@pytest.mark.slow
def test_the_regimes_are_stored_apart_and_every_view_works(cli):
    for regime, title in {"confidence": "PAC audit (recall 0.9,", "budget": "share-read"}.items():
        done = cli(
            f"bench --problem {HIDDEN} --policy pool-top --policy pool-random --no-baselines "
            f"--recall 0.9 --regime {regime} --runs 2 --jobs 1"
        )
        assert done.status == 0 and title in done.out
        for view in ("overall", "matrix", "efficiency"):
            assert cli(f"leaderboard --view {view}").status == 0
        assert cli("report --output report.html").status == 0
        assert "held out" not in Path("report.html").read_text().partition("<main>")[2]
        assert arb.plot(arb.load()).get_xlabel().startswith("rows read")
    assert [set(arb.load(benchmark=n).runs["status"]) for n in (1, 2)] == [{"stopped"}, {"budget"}]


@pytest.mark.slow
def test_worth_says_why_few_positives_save_little(cli):
    table(range(1, 11)).to_csv("few.csv", index=False)
    done = cli("worth few.csv --label y --recall 0.95 --runs 5 --jobs 1 --cost 2 --format json")
    found = json.loads(done.out)
    assert found["verdict"] == "does not pay" and found["read"] > 0.9 > 0.4 > found["hindsight"]
    assert found["cost"]["saved"] == pytest.approx(400 * (1 - found["read"]))
    assert "about 96% of the rows that remain" in found["warnings"][-1]
    assert found["next"] == "arb campaign start few.csv --label y --recall 0.95"
    assert "give --recall" in cli("worth few.csv --label y --delta 0.1").err
