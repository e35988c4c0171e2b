"""What `learner=` may name, and how a scikit-learn classifier is fitted to a pool's labels."""

from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

import numpy as np
from pydantic import BeforeValidator

import arb
from arb_policies.classifiers.estimators import configured, imported, seeded
from arb_policies.pools.columns import Columns

# A model scores rows in [0, 1], with 1/2 where it is least sure.
Model: TypeAlias = Callable[[arb.Array], arb.Array]

DEFAULT, BAYES, SVM = "blend", "bayes", "svm"
_NAMES = DEFAULT, BAYES, "logistic", "forest", "boosting", SVM
_SVM_C, _SVM_RATIO = 0.11, 9.8  # the positives together weigh so many times the negatives
_FEW = 10  # labels of the rarer class; a classifier's own folds or neighbours may need more
_ROWS_AT_ONCE = 2**14  # this bounds the memory of a prediction


def checked_learner(learner: Any) -> Any:
    """A short name, or a classifier that can rank."""
    if isinstance(learner, str) and learner.isidentifier():
        if learner not in _NAMES:
            raise arb.InputError(
                f"there is no learner {learner!r}; use {', '.join(_NAMES)}, or the import path of"
                " a classifier, such as sklearn.svm.SVC"
            )
        return learner
    configured(learner := imported(learner))
    return learner


Learner = Annotated[
    Any,
    BeforeValidator(checked_learner),
    f"{', '.join(_NAMES)}, or a classifier or its import path",
]


def count_of_rarer(labels: arb.Array) -> int:
    return int(min(labels.sum(), len(labels) - labels.sum()))


def fit_classifier(
    learner: Any, columns: Columns, rows: arb.Array, labels: arb.Array, seed: int
) -> Model | None:
    """Fit a learner that is not arb's own. None if it refuses labels that are still few."""
    if learner == SVM:
        svm = fit_svm(columns.levels(rows), labels, seed)
        return lambda at: svm(columns.levels(at))
    if not (rarer := count_of_rarer(labels)):
        return _tied
    classifier = seeded(_estimator(learner, columns), seed)
    try:
        (model := _scoring(classifier.fit(rows, labels)))(rows[:1])  # some refuse only to predict
    except ValueError:
        if rarer >= _FEW:
            raise
        # If too few labels were the cause, copies fit. Any other error comes again.
        fit_classifier(learner, columns, np.tile(rows, (_FEW, 1)), np.tile(labels, _FEW), seed)
        return None
    return model


def fit_svm(rows: Any, labels: arb.Array, seed: int) -> Callable[[Any], arb.Array]:
    """A linear SVM with the settings of ASReview 3's default. The rows may be sparse."""
    if not 0 < labels.sum() < len(labels):
        return _tied
    return _scoring(svm_of(rows, labels, seed, C=_SVM_C))


def svm_of(rows: Any, labels: arb.Array, seed: int, **settings: Any) -> Any:
    """A fitted LinearSVC. The labels must be of both classes."""
    from sklearn.svm import LinearSVC

    positives = labels.sum()
    weights = np.where(labels == 1, _SVM_RATIO / positives, 1 / (len(labels) - positives))
    svm = LinearSVC(random_state=seed, **settings)
    return svm.fit(rows, labels, sample_weight=weights / weights.mean())


def _tied(rows: Any) -> arb.Array:
    """Until both classes have been seen, all rows score 1/2."""
    return np.full(rows.shape[0], 0.5)


def _scoring(classifier: Any) -> Callable[[Any], arb.Array]:
    def predict(rows: Any) -> arb.Array:
        if hasattr(classifier, "predict_proba"):
            return np.asarray(classifier.predict_proba(rows)[:, 1])
        # Unlike the logistic function, this does not round large margins into ties.
        return np.asarray(0.5 + np.arctan(classifier.decision_function(rows)) / np.pi)

    return in_chunks(predict)


def in_chunks(model: Callable[[Any], arb.Array]) -> Callable[[Any], arb.Array]:
    def score(rows: Any) -> arb.Array:
        starts = range(0, rows.shape[0], _ROWS_AT_ONCE)
        return np.concatenate([np.empty(0), *(model(rows[i : i + _ROWS_AT_ONCE]) for i in starts)])

    return score


def _estimator(learner: Any, columns: Columns) -> Any:
    """The named learners are regularised, since scikit-learn's defaults expect many more labels."""
    from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    match learner:
        case "logistic":
            levels = FunctionTransformer(columns.levels)
            return make_pipeline(levels, LogisticRegression(C=0.5, max_iter=1000))
        case "forest":
            return RandomForestClassifier(200, criterion="entropy", min_samples_leaf=2)
        case "boosting":
            return HistGradientBoostingClassifier(
                learning_rate=0.07,
                max_iter=80,
                max_depth=4,
                min_samples_leaf=5,
                l2_regularization=3,
                max_features=0.3,
                max_bins=63,
                early_stopping=False,
            )
    return configured(learner)
