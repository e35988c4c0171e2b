"""pool-rank: Bayesian optimal design for a whole ranking. docs/pool-rank.md derives it."""

import numpy as np
from scipy import linalg, special

import arb
from arb_policies.pools.bayes import Posterior
from arb_policies.pools.policies import Learning

_FEW = 3  # until each class has so many labels, half of a batch is random
_TARGETS = 1000  # random rows of the pool, which stand for all the rows to be ranked
_ROUND = 400  # picks; a larger batch screens the candidates again, so that its time stays linear
_SCREENED = 3000  # random candidates whose gain is computed in a round
_SPARE = 400  # the best of them are shortlisted: this many, and two more for each pick
_LEAST_VARIANCE = 1e-12  # of a label, so that its inverse is finite


class PoolRank(Learning):
    """Labels the rows that should most improve the whole ranking.

    It takes the rows whose labels would most lower the posterior variance of all the scores.

    learner: the model that ranks the rows. They are always chosen by the default, bayes.
    """

    def choose(self, count: int, candidates: arb.Array) -> arb.Array:
        pool = self.task.features
        targets = self.rng.choice(len(pool), min(len(pool), _TARGETS), replace=False)
        design = Design(self.posterior, pool[targets])
        # The design prefers unusual rows. If they alone were labelled, and all were of one class,
        # the learner would take unusual for that class, and nothing would show it the usual rows.
        is_cold = min((self.labels == 0).sum(), (self.labels == 1).sum()) < _FEW
        at_random = count // 2 if is_cold else 0
        *chosen, left = np.split(self.without_repeats(candidates, count), [at_random])
        for start in range(at_random, count, _ROUND):
            picks = design.pick(pool[left[:_SCREENED]], min(_ROUND, count - start))
            chosen.append(left[picks])
            left = np.roll(np.delete(left, picks), -_SCREENED)
        return np.concatenate(chosen)


class Design:
    """Greedy I-optimal design: lower the weighted posterior variance of the targets' log odds.

    With posterior covariance S, that variance is trace(A S), where A is the weighted sum of f f'
    over the targets' features f. A label at features f, with the variance v = p (1 - p), takes
    v (S f)(S f)' / (1 + v f'S f) off S, whether it turns out 0 or 1.
    """

    def __init__(self, posterior: Posterior, targets: arb.Array) -> None:
        self.posterior, self.covariance = posterior, posterior.covariance()
        features = posterior.features(targets)
        variances = np.einsum("rf,rf->r", features @ self.covariance, features)
        # Swapping two rows costs the difference of their chances, which is about v times that of
        # their log odds. A larger error also makes more swaps, so it costs v times its square.
        weights = self._label_variances(features, variances)
        # An error that all rows share reorders none of them.
        features -= np.average(features, axis=0, weights=weights)
        features *= np.sqrt(weights)[:, None]
        self.A = features.T @ features

    def pick(self, rows: arb.Array, count: int) -> arb.Array:
        """The places of the best rows, each chosen as if those before it had been labelled."""
        features = self.posterior.features(rows)
        shifts = features @ self.covariance
        variances = np.einsum("rf,rf->r", shifts, features)  # f'S f
        fSASf = np.einsum("rf,rf->r", shifts @ self.A, shifts)
        noises = 1 / self._label_variances(features, variances)

        shortlist = np.argsort(-fSASf / (noises + variances), kind="stable")[: _SPARE + 2 * count]
        features, fSASf, noises, variances = (
            x[shortlist] for x in (features, fSASf, noises, variances)
        )
        picks = []
        for _ in range(count):
            picks.append(best := (fSASf / (noises + variances)).argmax())
            shift = self.covariance @ features[best] / np.sqrt(noises[best] + variances[best])
            A_shift = self.A @ shift
            moves = features @ shift
            fSASf += moves * (
                moves * (shift @ A_shift) - 2 * (features @ (self.covariance @ A_shift))
            )
            fSASf[best] = -np.inf
            variances -= moves**2
            self.covariance = linalg.blas.dger(
                -1, shift, shift, a=self.covariance.T, overwrite_a=True
            ).T
        return shortlist[picks]

    def _label_variances(self, features: arb.Array, variances: arb.Array) -> arb.Array:
        """v at the posterior mean chance, by MacKay's approximation.

        So a row that the model knows little about may be positive, however low its score.
        """
        log_odds = features @ self.posterior.weights / np.sqrt(1 + np.pi / 8 * variances)
        return np.asarray(special.expit(log_odds) * special.expit(-log_odds)).clip(_LEAST_VARIANCE)
