"""The order in which rows left the unseen ones, and the tests of recall that their draws serve.

A campaign has one delta for its whole life. Each test covers its own rows, and has its own share.
docs/recall-bound.md has the proof.
"""

from typing import NamedTuple

import numpy as np

from arb.apps.campaign.state.entries import Batch
from arb.maths.arrays import Array
from arb.maths.recall import FIRST_SHARE_OF_DELTA


class RecallTest(NamedTuple):
    first: int  # its rows are those from here, and before `end`
    end: int
    delta: float


class Draws:
    def __init__(self, delta: float) -> None:
        self._delta, self._count = delta, 0
        self._order = np.empty(0, int)
        self.has_left, self.is_draw = np.empty(0, bool), np.empty(0, bool)
        self.tests: list[RecallTest] = []
        # An earlier format began a test of all the rows, with all of delta, after each arrival.
        self.abandoned: list[RecallTest] = []

    @property
    def order(self) -> Array:
        """Each row that was handed out or answered, at its first time."""
        return self._order[: self._count]

    @property
    def untested(self) -> int:
        """The first row that is under no test."""
        return self.tests[-1].end if self.tests else 0

    @property
    def next_delta(self) -> float:
        """That of the next test, or 0 if none is left. The shares sum to at most 1."""
        if not self.tests:
            return FIRST_SHARE_OF_DELTA * self._delta
        if self.tests[0].delta == self._delta:
            return 0.0
        number = len(self.tests) + 1
        return (1 - FIRST_SHARE_OF_DELTA) * self._delta / (number * (number - 1))

    @property
    def risk(self) -> float:
        """The chance that any bound of this campaign is ever wrong."""
        return min(1.0, self._delta * (1 + len(self.abandoned)))

    def grow(self, count: int) -> None:
        self._order = np.pad(self._order, (0, count))
        self.has_left = np.pad(self.has_left, (0, count))
        self.is_draw = np.pad(self.is_draw, (0, count))

    def leave(self, rows: list[int]) -> None:
        new = [row for row in dict.fromkeys(rows) if not self.has_left[row]]
        self._order[self._count : self._count + len(new)] = new
        self._count += len(new)
        self.has_left[new] = True

    def hand_out(self, batch: Batch) -> None:
        """A test begins with its first draw, and covers all the rows that had none."""
        size, draws = len(self.has_left), set(batch.draws)
        if draws and batch.test is None and self.untested < size:
            self.abandoned += self.tests
            self.tests, self.is_draw[:] = [RecallTest(0, size, self._delta)], False
        elif draws and batch.test == len(self.tests):
            self.tests.append(RecallTest(self.untested, size, self.next_delta))
        self.leave([row for row in batch.rows if row not in draws] + batch.draws)
        self.is_draw[batch.draws] = True
