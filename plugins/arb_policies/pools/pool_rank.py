"""pool-rank: Bayesian optimal design for a ranking."""

import numpy as np
from scipy import special

import arb
from arb_policies.pools import laplace
from arb_policies.pools.bayes import Posterior
from arb_policies.pools.policies import Learning

_TARGETS = 1000  # random rows of the pool, which stand for all the rows to be ranked
_SHORTLIST = 1500  # candidates that are weighed for one round of picks
_ROUND = 400  # picks; a larger batch draws a new shortlist, so that its time stays linear


class PoolRank(Learning):
    """Labels the rows that should most improve the whole ranking.

    learner: the model that ranks the rows. They are always chosen by the default, bayes.
    """

    def choose(self, count: int, candidates: arb.Array) -> arb.Array:
        pool, model = self.task.features, self.model if self.learner == "bayes" else None
        model = model if isinstance(model, Posterior) else self.posterior(self.labelled)
        root = laplace.covariance_root(model.labelled, model.labelled @ model.weights, model.prior)

        def whitened(rows: arb.Array) -> tuple[arb.Array, arb.Array]:
            features = model.features(pool[rows])
            chances = special.expit(features @ model.weights)
            return features @ root, chances * (1 - chances)

        targets, information = whitened(self.rng.permutation(len(pool))[:_TARGETS])
        targets *= information[:, None]
        stakes, covariance = targets.T @ targets, np.eye(len(root))
        left, chosen = self.without_repeats(candidates, count), []
        for start in range(0, count, _ROUND):
            rows, information = whitened(left[:_SHORTLIST])
            spread = rows @ covariance
            gains, variances = ((spread @ stakes) * spread).sum(1), (spread * rows).sum(1)
            free = np.ones(len(rows), bool)
            for _ in range(min(_ROUND, count - start)):
                steps = information / (1 + information * variances)
                best = np.where(free, gains * steps, -np.inf).argmax()
                free[best] = False
                shift = covariance @ rows[best]
                cost = stakes @ shift
                moved = rows @ shift
                gains += (
                    steps[best]
                    * moved
                    * (steps[best] * (shift @ cost) * moved - 2 * (rows @ (covariance @ cost)))
                )
                variances -= steps[best] * moved**2
                covariance -= np.outer(steps[best] * shift, shift)
            chosen.append(left[:_SHORTLIST][~free])
            left = np.append(left[_SHORTLIST:], left[:_SHORTLIST][free])
        return np.concatenate(chosen)
