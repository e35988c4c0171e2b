"""The analysis of pools, on curves whose answers are known."""

import numpy as np
import pytest

import arb

BUDGETS = (10, 16, 25, 40, 63, 100, 158, 251, 398, 631, 1000)


def curves(saving, runs=4):
    """1 - AUC is a power of the labels, so the saving is the same at every checkpoint."""
    return np.tile(1 - 0.9 * (saving * np.array(BUDGETS)) ** -0.3, (runs, 1))


@pytest.fixture
def results(invented):
    savings = {"pool-random": 1, "good": 3, "bad": 0.5}
    savings |= {"pool-random:learner=forest": 4, "good:learner=forest": 8, "lone:learner=svm": 2}
    tables = {("t", policy): curves(saving) for policy, saving in savings.items()}
    return invented(tables, BUDGETS, on_pools=True)


def test_a_saving_is_against_random_rows_with_the_same_learner(results):
    found = results.efficiency().set_index("policy")
    assert found["saving"].to_dict() == pytest.approx(
        {"good": 3, "bad": 0.5, "good:learner=forest": 2}
    )
    assert found["reference"]["good:learner=forest"] == "pool-random:learner=forest"
    overall = results.overall().set_index("policy")
    assert overall["saving"][["good", "pool-random:learner=forest"]].tolist() == pytest.approx(
        [3, 1]
    )
    assert np.isnan(overall["saving"]["lone:learner=svm"])
    chosen = results.efficiency("bad").set_index("policy")
    assert chosen["saving"]["lone:learner=svm"] == pytest.approx(4)


def test_a_saving_is_the_geometric_mean_over_the_checkpoints_from_100(invented):
    factors = np.array([1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0.631])  # it stalls at the last checkpoint
    tables = {("t", "pool-random"): curves(1), ("t", "stalls"): curves(factors)}
    saving = invented(tables, BUDGETS, on_pools=True).efficiency()["saving"].item()
    assert saving == pytest.approx(0.631 ** (1 / 6))


def test_the_score_is_of_one_minus_auc_and_the_highest_auc_leads(results):
    best = results.overall().iloc[0]
    assert best["policy"] == results.leaderboard()["policy"][0] == "good:learner=forest"
    assert best["score"] == pytest.approx(np.exp(np.log(1 - curves(8)[0, 5:]).mean()))


def test_a_target_is_an_auc(results):
    labels = results.labels_to_reach(0.85).set_index("policy")
    assert labels["labels"]["pool-random"] == pytest.approx(6 ** (1 / 0.3))
    assert set(labels["target"]) == {0.85}
    assert results.efficiency(target=0.85)["saving"][0] == pytest.approx(3)
    with pytest.raises(arb.InputError, match="a pool has no regret"):
        results.leaderboard("regret")


def test_a_level_reached_by_the_first_checkpoint_leaves_the_saving_bounded(invented):
    tables = {("t", "pool-random"): curves(1), ("t", "born good"): np.full((4, 11), 0.99)}
    row = invented(tables, BUDGETS, on_pools=True).efficiency().iloc[0]
    labels = np.exp(np.log(BUDGETS[5:]).mean())  # against between 1 and 10
    assert row["bound"] == "at least"
    assert row[["saving", "low", "high"]].tolist() == pytest.approx([labels / 10] * 2 + [labels])
