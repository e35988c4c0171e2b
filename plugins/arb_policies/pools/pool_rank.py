"""pool-rank: Bayesian optimal design for a whole ranking. docs/pool-rank.md derives it."""

from collections.abc import Callable

import numpy as np

import arb
from arb_policies.pools.chooser import Chooser
from arb_policies.pools.design import Design
from arb_policies.pools.dual import Rows, most_telling
from arb_policies.pools.dual_design import DualDesign
from arb_policies.pools.learners import count_of_rarer
from arb_policies.pools.propagation import WIDE

_TARGETS = 1000  # random rows of the pool, which stand for all the rows to be ranked
_ROUND = 400  # picks; a larger batch screens the candidates again, so that its time stays linear


class PoolRank(Chooser):
    """Labels the rows that should most improve the whole ranking.

    It takes the rows whose labels would most lower the posterior variance of all the scores.

    learner: the model that ranks the rows. It has no say in which are chosen.
    """

    def choose(self, count: int, candidates: arb.Array) -> arb.Array:
        # The design prefers unusual rows and trusts its model, which a few rare labels cannot
        # justify. So some rows are random: all of them, until both classes have been seen.
        at_random = self.rng.binomial(count, 1 / (1 + count_of_rarer(self._fits.labels)))
        *chosen, left = np.split(self._without_repeats(candidates, count), [at_random])
        if at_random == count:
            return chosen[0]
        design, view = self._design()
        for start in range(at_random, count, _ROUND):
            picks = design.pick(view(left[: design.screened]), min(_ROUND, count - start))
            chosen.append(left[picks])
            left = np.roll(np.delete(left, picks), -design.screened)
        return np.concatenate(chosen)

    def _design(self) -> tuple[Design | DualDesign, Callable[[arb.Array], arb.Array]]:
        """The design, and what it takes for some rows of the pool."""
        pool, words, fits = self.task.features, self.task.words, self._fits
        targets = self.rng.choice(len(pool), min(len(pool), _TARGETS), replace=False)
        if words is None and len(fits.posterior.weights) <= WIDE:
            return Design(fits.posterior, fits.blend, pool[targets]), pool.__getitem__

        def describe(places: arb.Array) -> tuple[Rows, arb.Array]:
            if words is not None:
                given = pool[places], words[places]
                return fits.word_model.rows(*given), fits.word_model.log_odds(*given)
            features, posterior = fits.posterior.features(pool[places]), fits.posterior
            rows = Rows.without_words(features * np.sqrt(posterior.prior))
            return rows, features @ posterior.weights

        return DualDesign(describe, fits.rows[most_telling(fits.labels)], targets), np.asarray
