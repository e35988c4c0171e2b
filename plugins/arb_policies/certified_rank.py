from typing import Annotated

import numpy as np
from annotated_types import Interval

import arb
from arb_policies._parameters import Beta, Constant
from arb_policies._stages import FEWEST_LABELS, Holder, Plan, Stage
from arb_policies._streams import within

_MAX_DIM = 8
_FIRST_LABELS, _MOST_LABELS = 16, 10**15
_PILOT_GROWTH = 2  # a pilot takes this many times the labels spent before it
_LEAP = 40  # an attempt on epsilon starts once it should take at most this many times them
_FIRST_LOOK, _OVERRUN = 0.35, 6  # an attempt's first and last look, in multiples of its plan
_MAIN_SHARE = 0.8  # of delta, for the first attempt


class CertifiedRank(arb.Policy):
    """Stops as soon as a certificate shows that its regret is within epsilon.

    It has smooth-rank's guarantee, from far fewer labels. Pilot stages learn how fine the cells
    must be; then an attempt on epsilon labels the cells that hold the bound up. With probability
    1 - delta, regret_bound() is true at all times. Up to 8 dimensions.

    max_cells: if this many cannot certify epsilon, it gives up.
    smoothness, holder_constant: used in place of the task's beta and C.
    """

    stops = True

    @classmethod
    def supports(cls, task: arb.Task) -> bool:
        return task.dim <= _MAX_DIM

    def __init__(
        self,
        task: arb.Task,
        rng: np.random.Generator,
        *,
        max_cells: Annotated[int, Interval(ge=2, le=2**20)] = 2**17,
        smoothness: Beta | None = None,
        holder_constant: Constant | None = None,
    ) -> None:
        self.task, self.rng, self.max_cells = task, rng, max_cells
        self.assumed_holder = smoothness or task.smoothness, holder_constant or task.holder_constant
        self.stage = Stage.blank(Holder(task.dim, *self.assumed_holder))
        self.spent = self.stages = self.attempts = 0
        self.goal, self.too_coarse = 1000.0, False
        self.wanted: arb.Array = self.stage.counts
        self._publish(bound=1.0)
        self._begin_stage()

    def ask(self, limit: int) -> arb.Query | None:
        if self.bound <= self.task.epsilon or not self.certified:
            return None
        counts = within(limit, self.wanted - self.stage.counts, self.rng)
        return arb.Query(self.stage.tree.centres, counts, self.stage.tree.sides[:, None])

    def tell(self, query: arb.Query, labels: arb.Labels) -> None:
        stage = self.stage
        stage.counts += query.counts
        stage.positives += np.asarray(labels.positives, int)
        self.spent += int(query.counts.sum())
        if (stage.counts < self.wanted).any():
            return
        found = stage.certificate(target=min(self.goal, 0.5))
        if found.bound <= self.bound:
            self._publish(found.bound)
        if self.bound <= self.task.epsilon:
            return
        if self.attempts and stage.counts.sum() < _OVERRUN * stage.planned.sum():
            self._press(found)
        elif self.too_coarse or self.spent > _MOST_LABELS:
            self.certified = False
        else:
            self._begin_stage()

    def score(self, points: arb.Array) -> arb.Array:
        return self.scores[self.tree.locate(points)]

    def regret_bound(self) -> float:
        return self.bound

    def diagnostics(self) -> dict[str, float]:
        return {"active_cells": len(self.stage.counts), "cell_side": self.stage.tree.side}

    def _publish(self, bound: float) -> None:
        """A ranking and its bound change together, and stand until a better pair comes."""
        self.tree, self.bound = self.stage.tree, bound
        self.scores = np.zeros(len(self.tree.first_child))
        self.scores[self.tree.active] = self.stage.estimates()

    def _press(self, found: arb.Certificate) -> None:
        """More labels, most of them where one label takes most off the bound."""
        counts = self.stage.counts
        worth = (found.blame / counts) ** 1.3
        growth = np.clip(0.4 * (found.bound / self.task.epsilon - 1), 0.04, 0.3)
        more = (growth * counts.sum() * worth / (counts @ worth)).clip(max=1) * counts
        self.wanted = counts + np.ceil(more).astype(int)

    def _begin_stage(self) -> None:
        spent = max(self.spent, _FIRST_LABELS)
        plan = self.stage.plan(self.task.epsilon * 0.7**self.attempts, self.max_cells)
        if self.attempts or (self.spent and plan.labels <= _LEAP * spent):
            self.attempts += 1
            self.goal, self.too_coarse = self.task.epsilon, plan.too_coarse
            labels, first_look = min(plan.labels, _LEAP * spent), _FIRST_LOOK
        else:
            labels, first_look = _PILOT_GROWTH * spent, 1
            plan = self._pilot_plan(labels)
        self.stage = self.stage.followed_by(plan, labels, self._next_delta())
        self.wanted = np.ceil(first_look * self.stage.planned).astype(int)

    def _pilot_plan(self, labels: float) -> Plan:
        """For about the lowest goal that these labels can reach."""
        cells = min(max(int(labels) // FEWEST_LABELS, len(self.stage.counts)), self.max_cells)
        plan = self.stage.plan(self.goal, cells)
        while (finer := self.stage.plan(self.goal / 1.2, cells)).labels <= labels:
            plan, self.goal = finer, self.goal / 1.2
        return plan

    def _next_delta(self) -> float:
        """Over all stages, these sum to at most delta."""
        if self.attempts == 1:
            return _MAIN_SHARE * self.task.delta
        self.stages += 1
        return (1 - _MAIN_SHARE) * self.task.delta / (self.stages * (self.stages + 1))
