"""What `arb.policy` gives refuses bad labels, and is otherwise the policy itself."""

import copy
import pickle

import numpy as np
import pytest

import arb
from arb.registry.plugins import Catalogue

TASK, POINTS = arb.Task(dim=1, budget=1000), np.linspace(0, 1, 9)[:, None]
POOL = arb.PoolTask(features=np.random.default_rng(0).normal(size=(30, 2)))


@pytest.mark.parametrize("name", ["smooth-rank", "adaptive-rank", "passive-kernel", "random"])
def test_bad_labels_change_nothing(name):
    policy, twin = arb.policy(name, TASK), arb.policy(name, TASK)
    query, _ = policy.ask(20), twin.ask(20)
    zeros = np.zeros(len(query.counts), int)
    for labels, cause in [
        (arb.Labels(zeros - 1), "not -1"),
        (arb.Labels(query.counts + 1), "more positives"),
        (arb.Labels(np.append(zeros, 0)), "must have the shape"),
        (arb.Labels(zeros[:, None]), "must have the shape"),
        (arb.Labels(zeros * np.nan), "finite"),
        (arb.Labels(["yes"] * len(zeros)), "numbers"),
        (arb.Labels(zeros, -np.ones(query.counts.sum())), "0 or 1"),
        (zeros, "arb.Labels"),
    ]:
        with pytest.raises(arb.InputError, match=cause):
            policy.tell(query, labels)
    good = query.counts * (query.points[:, 0] > 0.5)
    policy.tell(query=query, labels=arb.Labels(good.tolist()))
    type(twin).tell(twin, query, arb.Labels(good))
    assert np.array_equal(policy.score(POINTS), twin.score(POINTS))


@pytest.mark.parametrize(
    ("rows", "labels", "cause"),
    [
        ([0, 1], [1, -1], "not -1"),
        ([0, 1], [1, 2], "0 or 1"),
        ([0, 1], [1], "must have the shape"),
        ([0, 30], [1, 0], "from 0 to 29"),
        ([-1, 0.5], [1, 0], "from 0 to 29"),
        ([3, 3], [1, 0], "twice"),
        ([True, False], [1, 0], "not a mask"),
    ],
)
def test_bad_labels_for_a_pool(rows, labels, cause):
    class Trusting(arb.PoolPolicy):
        __init__ = ask = tell = score = lambda self, first, second=None: None

    with pytest.raises(arb.InputError, match=cause):
        arb.policy(Trusting, POOL).tell(rows, labels)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda one: pickle.loads(pickle.dumps(one))])
def test_it_keeps_its_class_and_can_be_copied(clone):
    policy = arb.policy("passive-histogram", TASK)
    assert type(policy) is Catalogue().find("policy", "passive-histogram")[0]
    twin = clone(policy)
    query = twin.ask(100)
    twin.tell(query, arb.Labels(query.counts * (query.points[:, 0] > 0.5)))
    assert np.ptp(twin.score(POINTS)) > 0 == np.ptp(policy.score(POINTS))
    with pytest.raises(arb.InputError):
        twin.tell(query, arb.Labels(-query.counts))
