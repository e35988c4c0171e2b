"""The contract of a pool policy, for every built-in one and every kind of learner."""

import numpy as np
import pytest
from scipy import special
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

import arb
import arb_policies

FACTORIES = arb_policies.arb_register_policies()
OURS = ["pool-random", "pool-uncertainty", "pool-top", "pool-rank"]
STRATEGIES = ["Badge", "CoreSet", "Falcun", "ProbabilisticAL", "QueryByCommittee", "TypiClust"]

RNG = np.random.default_rng(0)
X = np.column_stack([RNG.normal(size=(400, 3)), RNG.random(400) < 0.3, np.ones(400)])
Y = (RNG.random(400) < special.expit(2 * X[:, 0] + 2 * X[:, 3] - 1.5)).astype(int)
ALL = np.arange(400)


def build(name, features=X, **params):
    if name in STRATEGIES:
        name, params = "skactiveml", params | {"strategy": name}
    return FACTORIES[name](arb.PoolTask(features=features), np.random.default_rng(1), **params)


def told(name, rows, **params):
    policy = build(name, **params)
    policy.tell(rows, Y[rows])
    return policy


@pytest.mark.parametrize("name", OURS + STRATEGIES)
def test_it_asks_for_distinct_candidates_from_no_labels_to_the_last(name):
    policy, candidates = build(name), ALL[::5]
    for count in (1, 9, 30, 39, 1):
        rows = policy.ask(count, candidates)
        assert len(set(rows)) == len(rows) == count and set(rows) <= set(candidates)
        policy.tell(rows, Y[rows])
        candidates = np.setdiff1d(candidates, rows)
    assert roc_auc_score(Y, policy.score(X)) > 0.8


@pytest.mark.parametrize(
    ("name", "learner"), [("pool-rank", "blend"), ("pool-top", "boosting"), ("Badge", "logistic")]
)
def test_scores_depend_on_the_set_of_labels_alone(name, learner):
    winding = build(name, learner=learner)
    for rows in np.array_split(np.random.default_rng(0).permutation(90), 3):
        winding.tell(rows, Y[rows])
        winding.ask(5, ALL[90:])
    winding.tell(ALL[:9], Y[:9])
    assert np.array_equal(winding.score(X), told(name, ALL[:90], learner=learner).score(X))


@pytest.mark.parametrize(
    "learner", ["blend", "bayes", "logistic", "forest", "boosting", "svm", LinearSVC]
)
def test_every_learner_scores_with_no_class_one_or_both(learner):
    policy = build("pool-uncertainty", learner=learner)
    assert (policy.score(X) == 0.5).all()
    policy.tell(ALL[Y == 0][:5], np.zeros(5))
    assert np.isfinite(policy.score(X)).all() and len(policy.ask(3, ALL[100:])) == 3
    policy.tell(ALL[:200], Y[:200])
    assert roc_auc_score(Y[200:], policy.score(X[200:])) > 0.8
    assert policy.score(X[:0]).shape == (0,)


def test_a_classifier_of_the_user_is_fitted_as_scikit_learn_would():
    mine = LogisticRegression(C=3)
    scores = told("pool-rank", ALL[:99], learner=mine).score(X)
    assert not hasattr(mine, "coef_")
    assert scores == pytest.approx(mine.fit(X[:99], Y[:99]).predict_proba(X)[:, 1])


@pytest.mark.filterwarnings("ignore:The least populated class")
@pytest.mark.parametrize("learner", [CalibratedClassifierCV(LinearSVC()), KNeighborsClassifier])
def test_the_default_learner_stands_in_while_labels_are_too_few_for_a_classifier(learner):
    rows = np.append(ALL[Y == 0][:2], X[:, 0].argmax())
    policy = told("pool-uncertainty", rows, learner=learner)
    assert np.array_equal(policy.score(X), told("pool-uncertainty", rows).score(X))
    assert len(set(policy.ask(5, ALL[100:]))) == 5


@pytest.mark.parametrize("new", [0, 3])
def test_a_strategy_gives_a_batch_where_the_candidates_repeat_labelled_rows(new):
    policy = build("TypiClust", np.vstack([np.tile(X[:10], (9, 1)), X[10 : 10 + new]]))
    policy.tell(ALL[:10], Y[:10])
    rows = set(policy.ask(5, ALL[10 : 90 + new]))
    assert len(rows) == 5 and rows >= set(range(90, 90 + new))


@pytest.mark.parametrize("name", ["pool-uncertainty", "Badge", "QueryByCommittee"])
@pytest.mark.parametrize("labels", [10, 200])
def test_a_learner_that_fails_is_not_hidden(name, labels):
    policy = told(name, ALL[:labels], learner=LinearSVC(penalty="l1", loss="hinge"))
    with pytest.raises(ValueError, match="Unsupported set of arguments"):
        policy.ask(5, ALL[labels:])


def test_the_simple_policies_take_the_rows_that_they_name():
    for name, cost in [("pool-top", np.negative), ("pool-uncertainty", lambda p: abs(p - 0.5))]:
        policy = told(name, ALL[:100])
        expected = 100 + cost(policy.score(X[100:])).argsort()[:20]
        assert set(policy.ask(20, ALL[100:])) == set(expected)


@pytest.mark.parametrize("name", [*OURS[1:], "Badge", "ProbabilisticAL"])
def test_a_batch_takes_copies_of_a_row_only_when_it_must(name):
    policy = build(name, np.tile(X[:40], (10, 1)))
    policy.tell(ALL[:40], Y[:40])
    assert len(set(policy.ask(30, ALL[40:]) % 40)) == 30
    rows = policy.ask(60, ALL[40:])
    assert len(set(rows)) == 60 and len(set(rows % 40)) == 40


@pytest.mark.parametrize(
    "features", [np.zeros((30, 1)), np.eye(30), np.eye(30) * 1e150 + X[:30, :1]]
)
def test_odd_pools(features):
    policy = build("pool-rank", features)
    policy.tell(ALL[:10], ALL[:10] % 2)
    assert len(set(policy.ask(10, ALL[10:30]))) == 10
    assert np.isfinite(policy.score(features)).all()


@pytest.mark.parametrize(
    ("rows", "labels"),
    [([0], [2]), ([0], [-1]), ([0, 1], [1]), ([400], [1]), ([-1], [1]), ([0.5], [1])],
)
def test_bad_labels_are_refused(rows, labels):
    with pytest.raises(arb.InputError):
        arb.policy("pool-random", arb.PoolTask(features=X)).tell(rows, labels)
