"""A bound on recall that holds at all times, from rows drawn at random among those read.

The proof is in docs/recall-bound.md. `recall` and `delta` are fixed before the first draw.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from arb.maths.arrays import Array

FIRST_SHARE_OF_DELTA = 0.9  # a campaign keeps the rest for rows that come later

# Each bet is that a guess at the number of positives is too high by this many times the
# positives that the promise lets one miss. The last stakes everything on every draw.
_EXCESSES = np.array([0.5, 0.75, 1.0, 1.3, np.inf])
_WEIGHTS = np.array([0.12, 0.2, 0.45, 0.2, 0.03])
_ROUNDING = 1e-9


@dataclass(frozen=True, kw_only=True, eq=False)
class Reading:
    """The rows of a pool that have been handed out, each once, in the order of their first time.

    A *draw* was uniform among all the rows that come later or not at all.
    """

    size: int  # of the pool
    is_draw: Array
    labels: Array  # 1 or 0; anything else is a row without a label

    @cached_property
    def found(self) -> int:
        return int(np.count_nonzero(self.labels == 1))

    @cached_property
    def unlabelled(self) -> int:
        """Whether they have been handed out or not."""
        return self.size - self.found - int(np.count_nonzero(self.labels == 0))

    @property
    def unread(self) -> int:
        return self.size - len(self.labels)

    @cached_property
    def draws(self) -> Array:
        """Their places in the order."""
        return np.flatnonzero(self.is_draw)

    @cached_property
    def evidence(self) -> tuple[Array, Array, Array]:
        """For each draw: whether it was a hit, the positives before it, and the rows it was among.

        A row without a label counts as a positive, which can only lower the wealth.
        """
        is_positive = self.labels != 0
        hits = is_positive[self.draws]
        return hits, np.cumsum(is_positive)[self.draws] - hits, self.size - self.draws


def most_positives(reading: Reading, recall: float, delta: float) -> int:
    """At most this many rows of the pool are positive, found or not.

    With nothing found, it is what the draws rule out.
    """
    beyond = range(reading.found + 1, reading.found + reading.unlabelled + 1)
    spared = bisect_left(beyond, True, key=lambda guess: _is_refuted(reading, guess, recall, delta))
    return reading.found + spared


def recall_low(reading: Reading, recall: float, delta: float) -> float:
    """The chance that this is ever above the true recall is at most `delta`. 0 of 0 is 1."""
    most = most_positives(reading, recall, delta)
    return reading.found / most if most else 1.0


def may_stop(reading: Reading, recall: float, delta: float) -> bool:
    """Whether `recall_low` has reached `recall`."""
    return _is_refuted(reading, too_many(reading.found, recall), recall, delta)


def draws_to_refute(reading: Reading, guess: int, recall: float, delta: float) -> int:
    """How many more draws would refute `guess`, if none of them were positive."""

    def is_enough(count: int) -> bool:
        is_draw = np.append(reading.is_draw, np.ones(count, bool))
        labels = np.append(reading.labels, np.zeros(count, int))
        later = Reading(size=reading.size, is_draw=is_draw, labels=labels)
        return _is_refuted(later, guess, recall, delta)

    return bisect_left(range(reading.unread), True, key=is_enough)


def too_many(found: int, recall: float) -> int:
    """The least number of positives of which `found` is a smaller share than `recall`."""
    return math.floor(found / recall + _ROUNDING) + 1


def log_wealth(hits: Array, chances: Array, stakes: Array, weights: Array) -> Array:
    """After each draw, of a mixture of bets that hits are rarer than `chances` says.

    `stakes` has a row for each bet.
    """
    odds = chances / np.maximum(1 - chances, _ROUNDING)
    with np.errstate(divide="ignore"):
        logs = np.cumsum(np.log1p(stakes * np.where(hits, -1.0, odds)), axis=1)
        scale = np.maximum(logs.max(axis=0), 0.0)
        return np.asarray(scale + np.log(weights @ np.exp(logs - scale)))


def log_wealth_against(reading: Reading, guess: int, recall: float) -> Array:
    """After each draw, if the pool is said to have `guess` positives.

    It rises with `guess`, up to the positives found plus the rows without a label.
    """
    hits, before, among = reading.evidence
    left = np.maximum(guess - before, 0)
    excesses = _EXCESSES[:, None] * ((1 - recall) * guess + 0.5)
    stakes = np.minimum(1.0, excesses / np.maximum(left, _ROUNDING))
    return log_wealth(hits, np.minimum(left / among, 1.0), stakes, _WEIGHTS)


def _is_refuted(reading: Reading, guess: int, recall: float, delta: float) -> bool:
    if guess > reading.found + reading.unlabelled:
        return True
    return bool((log_wealth_against(reading, guess, recall) >= -math.log(delta)).any())
