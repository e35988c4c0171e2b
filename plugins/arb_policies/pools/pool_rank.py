"""pool-rank: Bayesian optimal design for a whole ranking. docs/pool-rank.md derives it."""

from collections.abc import Callable

import numpy as np

import arb
from arb_policies.pools.design import Design
from arb_policies.pools.dual import Rows, most_telling
from arb_policies.pools.dual_design import DualDesign
from arb_policies.pools.learning import Learning
from arb_policies.pools.propagation import WIDE

_FEW = 3  # until each class has so many labels, half of a batch is random
_TARGETS = 1000  # random rows of the pool, which stand for all the rows to be ranked
_ROUND = 400  # picks; a larger batch screens the candidates again, so that its time stays linear


class PoolRank(Learning):
    """Labels the rows that should most improve the whole ranking.

    It takes the rows whose labels would most lower the posterior variance of all the scores.

    learner: the model that ranks the rows. They are always chosen by the default, bayes.
    """

    def choose(self, count: int, candidates: arb.Array) -> arb.Array:
        pool = self.task.features
        targets = self.rng.choice(len(pool), min(len(pool), _TARGETS), replace=False)
        design, view = self._design(targets)
        # The design prefers unusual rows. If they alone were labelled, and all were of one class,
        # the learner would take unusual for that class, and nothing would show it the usual rows.
        is_cold = min((self.labels == 0).sum(), (self.labels == 1).sum()) < _FEW
        at_random = count // 2 if is_cold else 0
        *chosen, left = np.split(self.without_repeats(candidates, count), [at_random])
        for start in range(at_random, count, _ROUND):
            picks = design.pick(view(left[: design.screened]), min(_ROUND, count - start))
            chosen.append(left[picks])
            left = np.roll(np.delete(left, picks), -design.screened)
        return np.concatenate(chosen)

    def _design(
        self, targets: arb.Array
    ) -> tuple[Design | DualDesign, Callable[[arb.Array], arb.Array]]:
        """The design, and what it takes for some rows of the pool."""
        pool, words = self.task.features, self.task.words
        if words is None and len(self.posterior.weights) <= WIDE:
            return Design(self.posterior, pool[targets]), pool.__getitem__

        def describe(places: arb.Array) -> tuple[Rows, arb.Array]:
            if words is not None:
                given = pool[places], words[places]
                return self.word_model.rows(*given), self.word_model.log_odds(*given)
            features = self.posterior.features(pool[places])
            return Rows.without_words(
                features * np.sqrt(self.posterior.prior)
            ), features @ self.posterior.weights

        labelled = self.labelled[most_telling(self.labels[self.labelled])]
        return DualDesign(describe, labelled, targets), np.asarray
