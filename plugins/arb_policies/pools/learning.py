"""What all pool policies share: the labels so far, and the models that are fitted to them."""

import inspect
from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

import arb
from arb_policies.pools.bayes import Additive, Posterior
from arb_policies.pools.columns import Columns
from arb_policies.pools.finding import Finder
from arb_policies.pools.learners import DEFAULT, SVM, Learner, Model, fit_classifier, fit_svm
from arb_policies.pools.words import Text, WordModel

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
        self._finders: dict[bool, Finder] = {}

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
        for stale in ("model", "posterior", "word_model", "_svm"):
            vars(self).pop(stale, None)

    def score(self, features: arb.Array, words: csr_array | None = None) -> arb.Array:
        """Without the rows' words, it learns from the components of their text."""
        features = np.asarray(features, dtype=float)
        if self.task.recall is not None and self.learner == DEFAULT:
            return self._for_screening(words is not None)(features, words)
        if words is None or self.task.words is None or self.learner not in (DEFAULT, SVM):
            return self.model(features)
        return (self.word_model if self.learner == DEFAULT else self._svm)(features, words)

    def pool_scores(self) -> arb.Array:
        takes_words = "words" in inspect.signature(self.score).parameters  # a subclass's may not
        return self.score(self.task.features, *([self.task.words] if takes_words else []))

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

    @cached_property
    def word_model(self) -> WordModel:
        """The default learner's model of rows with text."""
        features, words, labels = self._labelled_with_words()
        rest = features[:, ~self._text.is_component]
        others = Posterior(self._others, rest, labels) if self._others else None
        return WordModel(self._text, others, features, words, labels)

    def fit(self, rows: arb.Array) -> Model:
        """The learner's model of these labelled rows."""
        features, labels = self.task.features[rows], self.labels[rows]
        if self.learner == DEFAULT:
            return Posterior(self._additive, features, labels)
        model = fit_classifier(self.learner, self._columns, features, labels, self.seed)
        return model or Posterior(self._additive, features, labels)

    def _for_screening(self, with_words: bool) -> Callable[..., arb.Array]:
        """A run of screening has a hundred fits, for which the default learner is too slow."""
        if with_words not in self._finders:
            self._finders[with_words] = Finder(self.task, self.seed, with_words)
        return self._finders[with_words].fit(self.labelled, self.labels[self.labelled])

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
        if self.task.recall is not None:  # in screening, a copy of a positive must be found too
            return ranked[:count]
        return self.without_repeats(ranked, count)[:count]

    @cached_property
    def _columns(self) -> Columns:
        return Columns(self.task, np.random.default_rng(self.seed))

    @cached_property
    def _additive(self) -> Additive:
        return Additive(self._columns)

    @cached_property
    def _text(self) -> Text:
        assert self.task.words is not None
        return Text(self.task, self.task.words)

    @cached_property
    def _others(self) -> Additive | None:
        """The features of the columns that are not text, if there are any."""
        if not (kept := ~self._text.is_component).any():
            return None
        groups = tuple(np.array(self.task.feature_groups)[kept])
        task = arb.PoolTask(features=self.task.features[:, kept], feature_groups=groups)
        return Additive(Columns(task, np.random.default_rng(self.seed)))

    @cached_property
    def _svm(self) -> Callable[[arb.Array, csr_array], arb.Array]:
        def joined(features: arb.Array, words: csr_array) -> csr_array:
            if not self._others:
                return words
            levels = self._others.columns.levels(features[:, ~self._text.is_component])
            length = np.sqrt(self._others.sample_levels.var(axis=0).sum()) or 1  # the words' is 1
            return csr_array(sparse.hstack([words, csr_array(levels / length)], format="csr"))

        features, words, labels = self._labelled_with_words()
        model = fit_svm(joined(features, words), labels, self.seed)
        return lambda features, words: model(joined(features, words))

    def _labelled_with_words(self) -> tuple[arb.Array, csr_array, arb.Array]:
        assert self.task.words is not None
        rows = self.labelled
        return self.task.features[rows], self.task.words[rows], self.labels[rows]
