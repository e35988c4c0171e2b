"""Logistic regression in terms of pairs of rows, for features too many to have a covariance."""

from typing import NamedTuple

import numpy as np
from scipy import sparse, special
from scipy.sparse import csr_array

import arb
from arb_policies.pools import laplace

MOST_ROWS = 1500  # labels that are worked with in pairs, which takes their number cubed

_MAX_STEPS = 30  # a safeguard: Newton's method needs only a few
_TOLERANCE = 0.05  # of a step in the log odds; the next would be far smaller


class Rows(NamedTuple):
    """Some rows' features, scaled so that each weight has the prior variance 1.

    Centred words would not be sparse. So a row keeps instead its `offset`: its words' product with
    the mean words, less half of the mean's with itself.
    """

    dense: arb.Array
    words: csr_array
    offsets: arb.Array

    @classmethod
    def without_words(cls, dense: arb.Array) -> "Rows":
        return cls(dense, csr_array((len(dense), 1)), np.zeros(len(dense)))

    def take(self, places: arb.Array) -> "Rows":
        return Rows(self.dense[places], self.words[places], self.offsets[places])

    def joined(self, more: "Rows") -> "Rows":
        words = sparse.vstack([self.words, more.words], format="csr")
        return Rows(
            np.vstack([self.dense, more.dense]), words, np.append(self.offsets, more.offsets)
        )

    def gram(self, others: "Rows") -> arb.Array:
        """The prior covariance of these rows' log odds with the others'."""
        products = (self.words @ others.words.T).toarray()
        products += self.dense @ others.dense.T
        products -= self.offsets[:, None]
        products -= others.offsets
        return np.asarray(products)

    def variances(self) -> arb.Array:
        of_words = self.words.power(2).sum(axis=1) - 2 * self.offsets
        return np.asarray(np.einsum("rf,rf->r", self.dense, self.dense) + of_words)


class Mode(NamedTuple):
    loads: arb.Array  # the weights are the sum of the labelled rows' features, times these
    log_odds: arb.Array

    @property
    def precisions(self) -> arb.Array:
        return np.asarray(special.expit(self.log_odds) * special.expit(-self.log_odds))


def most_telling(labels: arb.Array) -> arb.Array:
    """The places of `MOST_ROWS` labels at most, as even between the classes as they can be."""
    turns = np.where(labels == 1, (labels == 1).cumsum(), (labels == 0).cumsum())
    return np.sort(np.argsort(turns, kind="stable")[:MOST_ROWS])


def mode(gram: arb.Array, labels: arb.Array, start: Mode | None = None) -> Mode:
    """Newton's method with step halving, as in Rasmussen and Williams (2006), section 3.4."""

    def gain(loads: arb.Array) -> float:
        log_odds = gram @ loads
        return float((labels - loads / 2) @ log_odds - np.logaddexp(0, log_odds).sum())

    found = start or Mode(np.zeros(len(labels)), np.zeros(len(labels)))
    for _ in range(_MAX_STEPS):
        scales = np.sqrt(found.precisions)
        factor = laplace.cholesky_above_identity(scales[:, None] * gram * scales)
        pulls = scales**2 * found.log_odds + labels - special.expit(found.log_odds)
        loads = pulls - scales * laplace.solve(factor, scales * (gram @ pulls))
        while gain(loads) < gain(found.loads) - _TOLERANCE:
            loads = (loads + found.loads) / 2
        before, found = found, Mode(loads, gram @ loads)
        if np.abs(found.log_odds - before.log_odds).max(initial=0) < _TOLERANCE:
            break
    return found


def explaining_root(gram: arb.Array, precisions: arb.Array) -> arb.Array:
    """R, where the labels take (R k)'(R k) off the variance of a row whose covariances are k."""
    scales = np.sqrt(precisions)
    factor = laplace.cholesky_above_identity(scales[:, None] * gram * scales)
    return np.asarray(laplace.inverse_of_lower(factor) * scales)


def left_out_loss(gram: arb.Array, labels: arb.Array, found: Mode) -> float:
    """Minus the log chance of each label by a fit to the others, which one Newton step gives."""
    kept = (explaining_root(gram, found.precisions) ** 2).sum(axis=0)
    log_odds = found.log_odds - found.loads * (1 / kept - 1 / found.precisions)
    return float(np.logaddexp(0, log_odds * (1 - 2 * labels)).sum())
