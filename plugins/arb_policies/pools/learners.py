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

DEFAULT = "bayes"
_NAMES = DEFAULT, "logistic", "forest", "boosting"
_FEW = 10  # labels of the rarer class; a classifier's own folds or neighbours may need more
_ROWS_AT_ONCE = 2**14  # this bounds the memory of a prediction


def _checked(learner: Any) -> Any:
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
    Any, BeforeValidator(_checked), f"{', '.join(_NAMES)}, or a classifier or its import path"
]


def fit_classifier(
    learner: Any, columns: Columns, rows: arb.Array, labels: arb.Array, seed: int
) -> Model:
    """Fit any learner but the default. Until it has seen both classes, all rows score 1/2."""
    rarer = min(labels.sum(), len(labels) - labels.sum())
    if not rarer:
        return lambda at: np.full(len(at), 0.5)
    model = seeded(_estimator(learner, columns), seed)
    try:
        model.fit(rows, labels)
    except ValueError:
        if rarer >= _FEW:
            raise
        # If too few rows were the cause, repeating them mends it. Any other error comes again.
        model.fit(np.tile(rows, (_FEW, 1)), np.tile(labels, _FEW))

    def predict(at: arb.Array) -> arb.Array:
        if hasattr(model, "predict_proba"):
            return np.asarray(model.predict_proba(at)[:, 1])
        margins = model.decision_function(at)
        # Unlike the logistic function, this does not round large margins into ties.
        return np.asarray(0.5 + np.arctan(margins) / np.pi)

    return lambda at: np.concatenate(
        [
            np.empty(0),
            *(predict(at[i : i + _ROWS_AT_ONCE]) for i in range(0, len(at), _ROWS_AT_ONCE)),
        ]
    )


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
