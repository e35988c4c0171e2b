"""The stopping rules that reviewers use today. None has a guarantee, and the audit judges them."""

import math
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge

import arb
from arb_policies.pools.learners import DEFAULT, Learner
from arb_policies.pools.policies import PoolTop

_ROWS_BEFORE_A_KNEE = 1000  # as Cormack and Grossman have it


class PoolStop(PoolTop):
    """Screens from the top as pool-top does, with no random draws, and stops by a rival's rule.

    It needs --recall.

    rule: buscar (Callaghan and Müller-Hansen 2020), knee (Cormack and Grossman 2016), or streak.
    streak: the negatives in a row after which that rule stops, once a positive has been found.
    learner: the model that is fitted to the labels, and ranks the rows.
    """

    stops = True

    def __init__(
        self,
        task: arb.PoolTask,
        rng: np.random.Generator,
        *,
        rule: Literal["buscar", "knee", "streak"] = "buscar",
        streak: Annotated[int, Ge(1)] = 50,
        learner: Learner = DEFAULT,
    ) -> None:
        super().__init__(task, rng, learner=learner)
        self.rule = rule
        self.streak = streak
        self.read = np.empty(0, int)  # the labels, in the order of telling

    @classmethod
    def supports(cls, task: arb.PoolTask) -> bool:
        return task.recall is not None

    def tell(self, indices: arb.Array, labels: arb.Array) -> None:
        super().tell(indices, labels)
        self.read = np.append(self.read, labels)

    def ask(self, count: int, candidates: arb.Array) -> arb.Array | None:  # type: ignore[override]
        return None if self._is_done() else super().ask(count, candidates)

    def _is_done(self) -> bool:
        assert self.task.recall is not None
        if self.rule == "buscar":
            return buscar_p_value(self.read, len(self.labels), self.task.recall) < self.task.delta
        if self.rule == "knee":
            return has_knee(self.read)
        return bool(self.read.any() and not self.read[-self.streak :].any())


def buscar_p_value(read: arb.Array, size: int, recall: float) -> float:
    """The least, over all trailing windows, of the chance that random rows hold so few positives.

    The hypothesis is that the pool has just too many positives for the promise to hold.
    A p-value above 1/2 is given as 1/2.
    """
    from scipy.stats import hypergeom  # slow to import

    found = int(read.sum())
    missed = math.floor(found / recall + 1) - found
    if missed > size - len(read):
        return 0.0
    # Of the windows that hold the same positives, the longest has the least p-value.
    lengths = np.append(np.flatnonzero(read[::-1]), len(read))
    hits = np.arange(found + 1)
    populations = size - len(read) + lengths
    is_low = (
        hits < 1 + (missed + hits) * lengths / populations
    )  # the others' are above 1/2, and slow
    p_values = hypergeom.cdf(
        hits[is_low], populations[is_low], missed + hits[is_low], lengths[is_low]
    )
    return float(np.min(p_values, initial=0.5))


def has_knee(read: arb.Array) -> bool:
    """Whether positives came so much faster before the bend in their curve than after it."""
    if len(read) < _ROWS_BEFORE_A_KNEE or not read.any():
        return False
    found = np.cumsum(read)
    rows = np.arange(1, len(read) + 1)
    knee = np.argmax(found * rows[-1] - rows * found[-1])  # the farthest above the chord
    slope_before = found[knee] / rows[knee]
    found_after = found[-1] - found[knee] + 1
    slope_ratio = slope_before * (rows[-1] - rows[knee]) / found_after
    return bool(slope_ratio >= 156 - min(found[-1], 150))
