"""The default learner on rows with text: a weight for each word, beside the other features'.

The log odds have three parts: the other columns, the text's components, and its words. The variance
of each is learnt from the labels. The constants were tuned on development sets, none of which is in
the suite `text`.
"""

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

import arb
from arb_policies.pools import dual
from arb_policies.pools.bayes import Posterior, as_chances
from arb_policies.pools.columns import WORDS
from arb_policies.pools.dual import Rows

_INTERCEPT = 3  # its prior deviation, as in `bayes`
_VARIANCES = np.array([1.0, 1, 8])  # before any label; that of the other columns multiplies theirs
_STEP, _MOST_STEPS = 4, 4  # a variance is tried so many times larger or smaller, again and again
_STEP_COST = 0.5  # in log evidence, so that a few labels do not silence a part


class Text:
    """The pool's mean text. Uncentred, a run of negatives would count against common words."""

    def __init__(self, task: arb.PoolTask, words: csr_array) -> None:
        self.is_component = np.array(task.feature_groups) == WORDS
        self.mean_components = task.features.mean(axis=0)[self.is_component]
        self.mean_words = np.bincount(words.indices, words.data, words.shape[1]) / words.shape[0]

    def components(self, features: arb.Array) -> arb.Array:
        return np.asarray(features[:, self.is_component] - self.mean_components)


class WordModel:
    """`others` is the default learner's fit to the other columns alone, if there are any."""

    def __init__(
        self,
        text: Text,
        others: Posterior | None,
        features: arb.Array,
        words: csr_array,
        labels: arb.Array,
    ) -> None:
        self.text, self.others, self.variances = text, others, np.ones(3)
        sample = dual.most_telling(labels)
        self.variances, mode = self._learn(
            self.rows(features[sample], words[sample]), labels[sample]
        )
        rows = self.rows(features, words)
        if len(sample) == len(labels):
            self.weights, mean = (
                mode.loads @ rows.dense,
                np.sqrt(self.variances[2]) * text.mean_words,
            )
            self.word_weights = mode.loads @ rows.words - mode.loads.sum() * mean
            self.weights[0] -= mean @ self.word_weights / _INTERCEPT
        else:  # so many labels settle the intercept, and centring would change nothing
            self.weights, self.word_weights = np.split(
                _weights(rows, labels), [rows.dense.shape[1]]
            )

    def rows(self, features: arb.Array, words: csr_array) -> Rows:
        scales, mean = np.sqrt(self.variances), self.text.mean_words
        dense = [
            np.full((len(features), 1), _INTERCEPT),
            scales[1] * self.text.components(features),
        ]
        if self.others:
            own = self.others.features(features[:, ~self.text.is_component])
            dense.append((own * (scales[0] * np.sqrt(self.others.prior)))[:, 1:])
        offsets = self.variances[2] * (words @ mean - mean @ mean / 2)
        return Rows(np.hstack(dense), scales[2] * words.astype(float), offsets)

    def log_odds(self, features: arb.Array, words: csr_array) -> arb.Array:
        """As the weights give them for `rows(features, words)`, without building those."""
        scales, end = np.sqrt(self.variances), 1 + len(self.text.mean_components)
        found = _INTERCEPT * self.weights[0] + scales[2] * (words @ self.word_weights)
        found += scales[1] * (self.text.components(features) @ self.weights[1:end])
        if self.others:
            weights = np.append(0, self.weights[end:]) * scales[0] * np.sqrt(self.others.prior)
            found += self.others.log_odds(features[:, ~self.text.is_component], weights)
        return np.asarray(found)

    def __call__(self, features: arb.Array, words: csr_array) -> arb.Array:
        return as_chances(self.log_odds(features, words))

    def _learn(self, rows: Rows, labels: arb.Array) -> tuple[arb.Array, dual.Mode]:
        """Each variance in turn goes up or down, for as long as that raises the evidence."""
        _, components, others = np.split(
            rows.dense, [1, 1 + len(self.text.mean_components)], axis=1
        )
        words = rows._replace(dense=rows.dense[:, :0])
        grams = np.array([others @ others.T, components @ components.T, words.gram(words)])

        def fit(variances: arb.Array, start: dual.Mode | None) -> dual.Mode:
            return dual.mode(_INTERCEPT**2 + np.tensordot(variances, grams, 1), labels, start)

        variances = _VARIANCES
        best = fit(variances, None)
        for part in (2, 1, 0) if self.others else (2, 1):
            for factor in (1 / _STEP, _STEP):
                before = best
                for _ in range(_MOST_STEPS):
                    tried = np.where(np.arange(3) == part, factor * variances, variances)
                    if (found := fit(tried, best)).log_evidence < best.log_evidence + _STEP_COST:
                        break
                    variances, best = tried, found
                if best is not before:
                    break
        return variances, best


def _weights(rows: Rows, labels: arb.Array) -> arb.Array:
    """The posterior's mode, in a time that is linear in the rows."""
    from sklearn.linear_model import LogisticRegression

    features = sparse.hstack([csr_array(rows.dense), rows.words], format="csr")
    # A row without features, of each class, changes nothing, and lets one class be fitted.
    features = sparse.vstack([features, csr_array((2, features.shape[1]))], format="csr")
    model = LogisticRegression(fit_intercept=False, solver="newton-cg", tol=1e-6)
    return np.asarray(model.fit(features, np.append(labels, [0, 1])).coef_[0])
