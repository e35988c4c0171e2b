import numpy as np
import pytest
from scipy import stats

import arb
from arb.simulation.screening import OracleToTheStop
from arb_policies.pools.target import PoolTarget


def screened(policy, labels, limit=10**6):
    oracle = OracleToTheStop(labels, policy.task.recall, policy.task.delta, None)
    while (rows := oracle.ask(policy, limit)) is not None:
        policy.tell(rows, oracle.answer(rows))
    return oracle.order


def table(rows=300):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(rows, 2))
    return features, (features[:, 0] + rng.normal(size=rows) > 1).astype(int)


def built(features, recall=0.8, delta=0.2, seed=0, kind=PoolTarget):
    task = arb.PoolTask(features=features, recall=recall, delta=delta)
    return kind(task, np.random.default_rng(seed))


@pytest.mark.parametrize("recall, targets", [(0.7, 9), (0.8, 14), (0.95, 59)])
def test_it_takes_the_fewest_targets_that_prove_the_recall(recall, targets):
    policy = built(np.zeros((100, 1)), recall, delta=0.05)
    policy.tell(np.arange(100), np.ones(100, int))
    assert policy.targets == list(range(targets))
    assert list(np.flatnonzero(policy.labels == 1)) == list(range(targets, 100))


def test_the_ranking_does_not_depend_on_which_positives_are_targets():
    features, labels = table()

    def reached(targets):
        policy, is_read, batches = built(features), np.zeros(len(labels), bool), []
        rows = np.append(targets, np.flatnonzero(labels == 0)[:20])
        for _ in range(6):
            policy.tell(rows, labels[rows])
            is_read[rows] = True
            rows = policy.ask(10, np.flatnonzero(~is_read))
            batches.extend(policy.reached)
        assert set(targets) & set(batches)
        return batches

    positives = np.flatnonzero(labels)
    assert reached(positives[:8]) == reached(positives[-8:])


def test_it_keeps_the_promise_narrowly_when_just_too_many_positives_are_last():
    class InOrder(PoolTarget):
        def pool_scores(self):
            return -self.task.features[:, 0]

    labels = np.r_[np.ones(79, int), np.zeros(300, int), np.ones(21, int)]
    features, runs = np.arange(400.0)[:, None], 200
    found = [
        labels[screened(built(features, seed=seed, kind=InOrder), labels)].sum()
        for seed in range(runs)
    ]
    # No target is among the last 21. A positive drawn after the eighth can still save the run.
    chance = stats.hypergeom.pmf(0, 100, 21, 8)
    fewest, most = stats.binom.interval(0.99, runs, chance)
    assert chance < 0.2 and fewest / 2 <= np.sum(np.array(found) < 80) <= most


def test_checkpoints_change_no_run():
    features, labels = table()
    whole, split = (screened(built(features), labels, limit) for limit in (10**6, 2))
    assert list(whole) == list(split) and len(whole) < len(labels)


@pytest.mark.parametrize("recall", [0.99, 1])
def test_with_too_few_positives_it_reads_everything(recall):
    features, labels = table()
    assert len(screened(built(features, recall), labels)) == len(labels)
