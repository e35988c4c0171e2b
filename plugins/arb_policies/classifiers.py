"""scikit-learn's classifiers as policies."""

import ast
import math
import pkgutil
from importlib.util import find_spec
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Interval
from pydantic import BeforeValidator

import arb
from arb_policies import _learners
from arb_policies._learners import Learner, Model

_MAX_LABELS = 10**7  # every label is kept
_REFIT_GROWTH = 1.05
_BATCH_GROWTH = 0.3
_CANDIDATES = 8192
_CHOSEN_SHARE = 0.1  # of the candidates
_FEW_LABELS = 2000


def _need_scikit_learn() -> None:
    if not find_spec("sklearn"):
        raise arb.InputError(
            "it needs the extra [sklearn]; in arb's folder, run: pip install '.[sklearn]'"
        )


def _imported(estimator: Any) -> Any:
    _need_scikit_learn()
    try:
        return pkgutil.resolve_name(estimator) if isinstance(estimator, str) else estimator
    except (ImportError, AttributeError, ValueError) as error:
        raise arb.InputError(f"the estimator {estimator} cannot be imported: {error}") from None


Estimator = Annotated[Any, BeforeValidator(_imported), "a classifier, or its class's import path"]
Share = Annotated[float, Interval(ge=0, le=1)]


class _Refitting(arb.Policy):
    """Keeps every label, and refits whenever they have grown by a twentieth."""

    certified = False  # it stops only by giving up

    @classmethod
    def supports(cls, task: arb.Task) -> bool:
        return task.dim <= 6

    def __init__(
        self, task: arb.Task, rng: np.random.Generator, learner: Learner, explore: float
    ) -> None:
        _need_scikit_learn()
        self.dim, self.rng, self.learner, self.explore = task.dim, rng, learner, explore
        self.points: list[arb.Array] = []
        self.labels: list[arb.Array] = []
        self.spent = self.fitted_on = 0
        self.model: Model | None = None

    def ask(self, limit: int) -> arb.Query | None:
        count = min(limit, _MAX_LABELS - self.spent)
        if self.explore < 1:
            count = min(count, max(10, math.ceil(_BATCH_GROWTH * self.spent)))
        if not count:
            return None
        points = self.rng.random((count, self.dim))
        if self.model and (chosen := self.rng.binomial(count, 1 - self.explore)):
            candidates = self.rng.random((_CANDIDATES, self.dim))
            least_sure = np.abs(self.model(candidates)).argsort()[
                : int(_CHOSEN_SHARE * _CANDIDATES)
            ]
            points[:chosen] = candidates[self.rng.choice(least_sure, chosen)]
        return arb.Query(points)

    def tell(self, query: arb.Query, labels: arb.Labels) -> None:
        self.points.append(query.points)
        self.labels.append(np.asarray(labels.positives, int))
        self.spent += len(query.points)
        if self.spent >= _REFIT_GROWTH * self.fitted_on:
            self._refit()

    def score(self, points: arb.Array) -> arb.Array:
        return self.model(points) if self.model else np.zeros(len(points))

    def diagnostics(self) -> dict[str, float]:
        return {"fitted_on": self.fitted_on if self.model else 0}

    def _refit(self) -> None:
        self.points, self.labels = [np.vstack(self.points)], [np.concatenate(self.labels)]
        self.fitted_on = self.spent
        if not np.ptp(self.labels[0]):
            return
        try:
            model = self.learner(self.points[0], self.labels[0], int(self.rng.integers(2**31)))
            model(self.points[0][:1])
        except ValueError as error:
            # Many classifiers refuse fewer labels than they have neighbours or folds. An invalid
            # parameter is a TypeError too.
            if self.spent > _FEW_LABELS or isinstance(error, TypeError):
                raise
        else:
            self.model = model


class Sklearn(_Refitting):
    """Any scikit-learn classifier, on passive labels or with uncertainty sampling.

    Needs the extra [sklearn]. Up to 6 dimensions and 10^7 labels.

    estimator: such as sklearn.ensemble.RandomForestClassifier; in the library, an instance too.
    settings: its parameters, as in settings=max_depth=4+n_estimators=50.
    explore: with uncertainty sampling, the share of labels that stays uniform.
    """

    def __init__(
        self,
        task: arb.Task,
        rng: np.random.Generator,
        *,
        estimator: Estimator,
        settings: tuple[str, ...] = (),
        sampling: Literal["passive", "uncertainty"] = "passive",
        explore: Share = 0.25,
    ) -> None:
        learner = _learners.classifier(_configured(estimator, settings))
        super().__init__(task, rng, learner, 1 if sampling == "passive" else explore)


class PassiveKnn(_Refitting):
    """Labels at uniform random points, ranked by nearest neighbours, with k cross-validated.

    Needs the extra [sklearn]. Up to 6 dimensions and 10^7 labels.
    """

    def __init__(self, task: arb.Task, rng: np.random.Generator) -> None:
        super().__init__(task, rng, _learners.neighbours, explore=1)


class PassiveBoosting(_Refitting):
    """Labels at uniform random points, ranked by gradient-boosted trees with early stopping.

    Needs the extra [sklearn]. Up to 6 dimensions and 10^7 labels.
    """

    def __init__(self, task: arb.Task, rng: np.random.Generator) -> None:
        super().__init__(task, rng, _learners.boosting, explore=1)


class Uncertainty(_Refitting):
    """Uncertainty sampling: labels go to the tenth of the space that is predicted nearest to 1/2.

    The model is passive-knn's. Needs the extra [sklearn]. Up to 6 dimensions and 10^7 labels.

    explore: the share of labels that stays uniform.
    """

    def __init__(self, task: arb.Task, rng: np.random.Generator, *, explore: Share = 0.25) -> None:
        super().__init__(task, rng, _learners.neighbours, explore)


def _configured(estimator: Any, settings: tuple[str, ...]) -> Any:
    from sklearn.base import clone

    try:
        model = clone(estimator() if isinstance(estimator, type) else estimator)
        pairs = (setting.partition("=") for setting in settings)
        model.set_params(**{key: _literal(text) for key, _, text in pairs})
    except (TypeError, ValueError) as error:
        raise arb.InputError(f"the estimator cannot be set up: {error}") from None
    if not (hasattr(model, "predict_proba") or hasattr(model, "decision_function")):
        raise arb.InputError("the estimator needs predict_proba or decision_function to rank by")
    return model


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text.title() if text in ("true", "false", "none") else text)
    except (ValueError, SyntaxError):
        return text
