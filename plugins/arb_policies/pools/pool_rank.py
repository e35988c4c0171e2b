"""pool-rank: Bayesian optimal design for a whole ranking. docs/pool-rank.md derives it."""

from collections.abc import Callable

import numpy as np

import arb
from arb_policies.pools.chooser import Chooser
from arb_policies.pools.design import Design
from arb_policies.pools.dual import Rows, most_telling
from arb_policies.pools.dual_design import DualDesign
from arb_policies.pools.propagation import WIDE

# A pick is the best of so many random candidates, and of so many more for each rarer label.
_FIRST_CANDIDATES, _MORE_CANDIDATES = 3, 2
_FEW = 3  # on text, half of a batch is random until each class has so many labels
_TARGETS = 1000  # random rows of the pool, which stand for all the rows to be ranked
_ROUND = 400  # picks; a larger batch screens the candidates again, so that its time stays linear


class PoolRank(Chooser):
    """Labels the rows that should most improve the whole ranking.

    It takes the rows whose labels would most lower the posterior variance of all the scores.

    learner: the model that ranks the rows. They are always chosen by bayes.
    """

    def choose(self, count: int, candidates: arb.Array) -> arb.Array:
        pool = self.task.features
        targets = self.rng.choice(len(pool), min(len(pool), _TARGETS), replace=False)
        design, view = self._design(targets)
        # The design prefers unusual rows. If only the most unusual were labelled, and all were of
        # one class, the learner would take unusual for that class. So it is let loose by degrees.
        rarer = min((self.labels == 0).sum(), (self.labels == 1).sum())
        left, at_random = self._without_repeats(candidates, count), 0
        if self.task.words is None:
            left = left[: count * (_FIRST_CANDIDATES + _MORE_CANDIDATES * rarer)]
        elif rarer < _FEW:
            at_random = count // 2
        *chosen, left = np.split(left, [at_random])
        for start in range(at_random, count, _ROUND):
            picks = design.pick(view(left[: design.screened]), min(_ROUND, count - start))
            chosen.append(left[picks])
            left = np.roll(np.delete(left, picks), -design.screened)
        return np.concatenate(chosen)

    def _design(
        self, targets: arb.Array
    ) -> tuple[Design | DualDesign, Callable[[arb.Array], arb.Array]]:
        """The design, and what it takes for some rows of the pool."""
        pool, words, fits = self.task.features, self.task.words, self._fits
        if words is None and len(fits.posterior.weights) <= WIDE:
            return Design(fits.posterior, pool[targets]), pool.__getitem__

        def describe(places: arb.Array) -> tuple[Rows, arb.Array]:
            if words is not None:
                given = pool[places], words[places]
                return fits.word_model.rows(*given), fits.word_model.log_odds(*given)
            features, posterior = fits.posterior.features(pool[places]), fits.posterior
            rows = Rows.without_words(features * np.sqrt(posterior.prior))
            return rows, features @ posterior.weights

        return DualDesign(describe, fits.rows[most_telling(fits.labels)], targets), np.asarray
