"""A pool that is read for its positives. Nothing is held out: the order of reading is judged."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from arb.contracts.records import Record, Settings
from arb.contracts.roles import PoolPolicy, PoolProblem
from arb.contracts.traits import Traits
from arb.maths.arrays import Array
from arb.maths.recall import FIRST_SHARE_OF_DELTA, Reading, may_stop
from arb.maths.screening import batch_size, draws_in_batch
from arb.simulation.instance import Arena
from arb.simulation.loop import checkpoints
from arb.simulation.pool import Pool
from arb.simulation.pool_oracle import ask_for_rows
from arb.simulation.seeds import instance_keys, run_keys, stream
from arb.support.errors import InputError

_CHECKPOINTS_IN_A_DECADE = 20


@dataclass(frozen=True, eq=False)
class Screening:
    pool: Pool

    @classmethod
    def of(cls, problem: PoolProblem) -> "Screening":
        pool = Pool.of(problem, holds_out=False)
        if not pool.labels.any():
            raise InputError("none of its rows is positive, so there is nothing to find")
        return cls(pool)

    def arena(self, problem: Traits, settings: Settings, run: int, policy: str = "") -> Arena:
        """The rows' order, and the stream of draws, are the same for every policy.

        The draws are each run's own even on a pinned instance, or an audit would count one run's
        luck many times.
        """
        keys = instance_keys(settings.seed, problem, run)
        rows = stream("order", *keys).permutation(len(self.pool.labels))
        draws = stream("draws", *run_keys(settings.seed, problem, run, policy=""))
        labels = self.pool.labels[rows]
        task = self.pool.encoding_for(problem, settings, run).take(rows).task(self.pool.prior)
        task = replace(task, recall=settings.recall, delta=settings.delta)
        assert settings.recall is not None
        oracle = {
            "budget": OracleToTheEnd(labels),
            "confidence": OracleToTheStop(labels, settings.recall, settings.delta, draws),
        }[settings.regime]
        targets = labels.astype(float)
        targets.flags.writeable = False
        return Arena(task, oracle, task.features, targets, ranking=oracle.ranking)

    def with_stopping_rule(self, policy: Any, settings: Settings, rng: np.random.Generator) -> Any:
        return policy  # the oracle has the rule, since it mixes draws into every batch

    def checkpoints(self, budget: int, needs_budget: bool) -> list[int]:
        return checkpoints(budget, _CHECKPOINTS_IN_A_DECADE)

    def audit(self, policy: Any, settings: Settings, record: Record) -> dict[str, float]:
        # Its complexity is the labels that certainty would take.
        facts: dict[str, float] = {"complexity": len(self.pool.labels)}
        if settings.regime == "confidence" and not getattr(policy, "stops", False):
            facts["proved"] = 1.0
        return facts

    def facts(self) -> dict[str, Any]:
        return self.pool.facts()


class _InBatches:
    """Chooses whole batches, and splits one at a checkpoint, so that checkpoints change no run."""

    capacity = math.inf

    def __init__(self, labels: Array) -> None:
        self.labels = labels
        self.order, self.is_draw = np.empty(0, np.int64), np.empty(0, bool)
        self.answered = 0  # of the rows in `order`
        self.rounds = 0  # a batch is one, however the checkpoints split it

    def next_batch(self, policy: PoolPolicy, reading: Reading, unread: Array) -> tuple[Array, int]:
        """Its rows, which are none at the stop, and how many at its end are draws."""
        raise NotImplementedError

    def ask(self, policy: PoolPolicy, limit: int) -> Array | None:
        if self.answered == len(self.order) < len(self.labels):
            size = len(self.labels)
            reading = Reading(size=size, is_draw=self.is_draw, labels=self.labels[self.order])
            rows, draws = self.next_batch(policy, reading, np.delete(np.arange(size), self.order))
            self.rounds += bool(len(rows))
            self.order = np.append(self.order, rows)
            self.is_draw = np.append(self.is_draw, np.arange(len(rows)) >= len(rows) - draws)
        rows = self.order[self.answered : self.answered + limit].copy()
        return rows if len(rows) else None

    def price(self, rows: Array) -> int:
        return len(rows)

    def answer(self, rows: Array) -> Array:
        self.answered += len(rows)
        return np.asarray(self.labels[rows])

    def ranking(self) -> Array:
        """Scores that put the rows in the order of reading, with the unread ones tied last."""
        scores = np.full(len(self.labels), -float(len(self.labels)))
        scores[self.order[: self.answered]] = -np.arange(self.answered)
        return scores


class OracleToTheEnd(_InBatches):
    """The budget regime: no draws and no stop. A run ends with the batch of its last positive."""

    def next_batch(self, policy: PoolPolicy, reading: Reading, unread: Array) -> tuple[Array, int]:
        rows = ask_for_rows(policy, batch_size(reading), unread)
        if reading.found + self.labels[rows].sum() == self.labels.sum():
            self.capacity = len(self.order) + len(rows)
        return rows, 0


class OracleToTheStop(_InBatches):
    """The confidence regime: draws, and a stop on the bound, unless the policy stops itself."""

    def __init__(self, labels: Array, recall: float, delta: float, rng: np.random.Generator):
        super().__init__(labels)
        self.recall, self.rng = recall, rng
        self.delta = FIRST_SHARE_OF_DELTA * delta  # so that a run costs what a campaign would

    def next_batch(self, policy: PoolPolicy, reading: Reading, unread: Array) -> tuple[Array, int]:
        count = batch_size(reading)
        if getattr(policy, "stops", False):
            return ask_for_rows(policy, count, unread, may_stop=True), 0
        if may_stop(reading, self.recall, self.delta):
            return unread[:0], 0
        draws = draws_in_batch(reading, self.recall, self.delta, count)
        ranked = ask_for_rows(policy, count - draws, unread) if draws < count else unread[:0]
        drawn = self.rng.choice(np.setdiff1d(unread, ranked, assume_unique=True), draws, False)
        return np.append(ranked, drawn), draws
