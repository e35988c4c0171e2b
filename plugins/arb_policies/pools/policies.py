"""What all pool policies share, and the three simple ones."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

import arb
from arb_policies.pools.bayes import Additive, Posterior
from arb_policies.pools.columns import Columns
from arb_policies.pools.learners import DEFAULT, Learner, Model, fit_classifier

_UNLABELLED = -1


class Learning(arb.PoolPolicy):
    """Keeps the labels, and fits its learner afresh when it is needed. A subclass adds `choose`.

    Fits are seeded by `seed` and choices draw on `rng`, so asking changes no score.
    """

    def __init__(
        self, task: arb.PoolTask, rng: np.random.Generator, *, learner: Learner = DEFAULT
    ) -> None:
        self.task, self.rng, self.learner = task, rng, learner
        self.seed = int(rng.integers(2**31))
        self.labels = np.full(len(task.features), _UNLABELLED)

    @abstractmethod
    def choose(self, count: int, candidates: arb.Array) -> arb.Array:
        """`count` of the candidates, which come in random order and outnumber it."""

    def ask(self, count: int, candidates: arb.Array) -> arb.Array:
        candidates = self.rng.permutation(np.asarray(candidates, int))
        if candidates.size and not 0 <= candidates.min() <= candidates.max() < len(self.labels):
            raise arb.InputError(f"candidates are whole numbers from 0 to {len(self.labels) - 1}")
        if not 0 <= count <= len(candidates):
            raise arb.InputError(f"{count} rows cannot be chosen from {len(candidates)} candidates")
        if count in (0, len(candidates)):
            return candidates[:count]
        return self.choose(count, candidates)

    def tell(self, indices: arb.Array, labels: arb.Array) -> None:
        self.labels[indices] = labels
        for stale in ("model", "posterior"):
            vars(self).pop(stale, None)

    def score(self, features: arb.Array) -> arb.Array:
        return self.model(np.asarray(features, dtype=float))

    @property
    def labelled(self) -> arb.Array:
        """The rows told so far, in the pool's order, so that the order of telling is forgotten."""
        return np.flatnonzero(self.labels != _UNLABELLED)

    @cached_property
    def model(self) -> Model:
        return self.posterior if self.learner == DEFAULT else self.fit(self.labelled)

    @cached_property
    def posterior(self) -> Posterior:
        """The default learner's model, whichever learner ranks the rows."""
        rows = self.labelled
        return Posterior(self._additive, self.task.features[rows], self.labels[rows])

    def fit(self, rows: arb.Array) -> Model:
        """The learner's model of these labelled rows."""
        features, labels = self.task.features[rows], self.labels[rows]
        if self.learner == DEFAULT:
            return Posterior(self._additive, features, labels)
        return fit_classifier(self.learner, self._columns, features, labels, self.seed)

    def without_repeats(self, candidates: arb.Array, count: int) -> arb.Array:
        """The candidates in their order, less copies of earlier ones, unless `count` needs them."""
        # A random weighted sum tells rows apart. einsum, unlike BLAS, rounds equal rows equally.
        spans = np.ptp(self._columns.knots, axis=0)
        weights = np.random.default_rng(self.seed).random(len(spans)) / np.where(spans, spans, 1)
        sums = np.einsum("rc,c->r", self.task.features, weights)[candidates]
        is_first = np.zeros(len(candidates), bool)
        is_first[np.unique(sums, return_index=True)[1]] = True
        return candidates[np.argsort(~is_first, kind="stable")[: max(is_first.sum(), count)]]

    def best(self, merits: arb.Array, candidates: arb.Array, count: int) -> arb.Array:
        """The distinct candidates of the highest merit. Every row has a merit."""
        ranked = candidates[np.argsort(-merits[candidates], kind="stable")]
        return self.without_repeats(ranked, count)[:count]

    @cached_property
    def _columns(self) -> Columns:
        return Columns(self.task, np.random.default_rng(self.seed))

    @cached_property
    def _additive(self) -> Additive:
        return Additive(self._columns)


class PoolRandom(Learning):
    """Labels rows at random: the control for every other way of choosing them.

    learner: the model that is fitted to the labels, and ranks the rows.
    """

    def choose(self, count: int, candidates: arb.Array) -> arb.Array:
        return candidates[:count]


class PoolUncertainty(Learning):
    """Uncertainty sampling: labels the rows whose predicted chance is nearest to 1/2.

    learner: the model that is fitted to the labels, and ranks the rows.
    """

    def choose(self, count: int, candidates: arb.Array) -> arb.Array:
        return self.best(-np.abs(self.score(self.task.features) - 0.5), candidates, count)


class PoolTop(Learning):
    """Labels the rows that rank highest, as a team does that checks only its likeliest cases.

    learner: the model that is fitted to the labels, and ranks the rows.
    """

    def choose(self, count: int, candidates: arb.Array) -> arb.Array:
        return self.best(self.score(self.task.features), candidates, count)
