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
from arb_policies._learners import MAX_CELLS, Learner, Model, Rows
from arb_policies._partitions import Grid

_MAX_KEPT = 2**16  # single labels; more are pooled in cells
_MAX_LABELS = 10**7  # for a classifier that cannot take them pooled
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
    """Refits whenever its labels have grown by a twentieth."""

    certified = False  # it stops only by giving up

    @classmethod
    def supports(cls, task: arb.Task) -> bool:
        return task.dim <= 6

    def __init__(
        self,
        task: arb.Task,
        rng: np.random.Generator,
        learner: Learner,
        explore: float,
        pools: bool = True,
    ) -> None:
        _need_scikit_learn()
        self.dim, self.rng, self.learner, self.explore = task.dim, rng, learner, explore
        self.pools, self.grid = pools, Grid.nearest(task.dim, MAX_CELLS)
        self.batches: list[Rows] = []
        self.spent = self.fitted_on = 0
        self.model: Model | None = None

    def ask(self, limit: int) -> arb.Query | None:
        count = limit if self.pools else min(limit, _MAX_LABELS - self.spent)
        if self.explore < 1:
            count = min(count, max(10, math.ceil(_BATCH_GROWTH * self.spent)))
        if not count:
            return None
        chosen = self.rng.binomial(count, 1 - self.explore) if self.model else 0
        doubtful = self._least_sure() if chosen else np.empty((0, self.dim))
        if self.pools and count > _MAX_KEPT:
            # The same in distribution, since these labels are pooled in those cells anyway.
            counts = [
                self._shared(count - chosen, self.grid.size),
                self._shared(chosen, len(doubtful)),
            ]
            widths = np.repeat([self.grid.side, 0], list(map(len, counts)))
            return arb.Query(
                np.vstack([self.grid.centres, doubtful]), np.concatenate(counts), widths
            )
        points = self.rng.random((count, self.dim))
        points[:chosen] = doubtful.repeat(self._shared(chosen, len(doubtful)), axis=0)
        return arb.Query(points)

    def tell(self, query: arb.Query, labels: arb.Labels) -> None:
        self.batches.append(Rows(query.points, np.asarray(labels.positives, int), query.counts))
        self.spent += int(query.counts.sum())
        if self.spent >= _REFIT_GROWTH * self.fitted_on:
            self._refit()

    def score(self, points: arb.Array) -> arb.Array:
        return self.model(points) if self.model else np.zeros(len(points))

    def diagnostics(self) -> dict[str, float]:
        return {"fitted_on": self.fitted_on if self.model else 0}

    def _least_sure(self) -> arb.Array:
        candidates = self.rng.random((_CANDIDATES, self.dim))
        order = np.abs(self.score(candidates)).argsort()
        return candidates[order[: int(_CHOSEN_SHARE * _CANDIDATES)]]

    def _shared(self, labels: int, places: int) -> arb.Array:
        return (
            self.rng.multinomial(labels, np.ones(places) / places) if places else np.zeros(0, int)
        )

    def _refit(self) -> None:
        rows = Rows(*map(np.concatenate, zip(*self.batches, strict=True)))
        if self.pools and self.spent > _MAX_KEPT:
            rows = rows.pooled(MAX_CELLS)
        self.batches, self.fitted_on = [rows], self.spent
        if not rows.has_both_classes:
            return
        try:
            model = self.learner(rows, int(self.rng.integers(2**31)))
            model(rows.points[:1])
        except ValueError as error:
            # Many classifiers refuse fewer labels than they have neighbours or folds. An invalid
            # parameter is a TypeError too.
            if self.spent > _FEW_LABELS or isinstance(error, TypeError):
                raise
        else:
            self.model = model


class Sklearn(_Refitting):
    """Any scikit-learn classifier, on passive labels or with uncertainty sampling.

    Needs the extra [sklearn]. Up to 6 dimensions, and 10^7 labels unless it takes sample weights.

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
        model, explore = _configured(estimator, settings), 1 if sampling == "passive" else explore
        pools = _learners.takes_weights(model)
        super().__init__(task, rng, _learners.classifier(model), explore, pools)


class PassiveKnn(_Refitting):
    """Labels at uniform random points, ranked by nearest neighbours, with k cross-validated.

    Needs the extra [sklearn]. Up to 6 dimensions.
    """

    def __init__(self, task: arb.Task, rng: np.random.Generator) -> None:
        super().__init__(task, rng, _learners.neighbours, explore=1)


class PassiveBoosting(_Refitting):
    """Labels at uniform random points, ranked by gradient-boosted trees with early stopping.

    Needs the extra [sklearn]. Up to 6 dimensions.
    """

    def __init__(self, task: arb.Task, rng: np.random.Generator) -> None:
        super().__init__(task, rng, _learners.boosting, explore=1)


class Uncertainty(_Refitting):
    """Uncertainty sampling: labels go to the tenth of the space that is predicted nearest to 1/2.

    The model is passive-knn's. Needs the extra [sklearn]. Up to 6 dimensions.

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
