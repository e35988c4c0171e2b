"""One run: a policy asks, the oracle answers, and checkpoints are measured."""

import itertools
import json
import math
from time import perf_counter

from arb.contracts.data import Query
from arb.contracts.records import Record, Status
from arb.contracts.roles import Policy
from arb.simulation.blame import Blame
from arb.simulation.judge import Judge
from arb.simulation.oracle import Oracle, check_query
from arb.simulation.promises import audit_facts


def checkpoints(budget: int) -> list[int]:
    """Five to a decade from 10, and the budget itself."""
    spaced = (round(10 ** (k / 5)) for k in itertools.count(5))
    return [*itertools.takewhile(lambda labels: labels < budget, spaced), budget]


class Run:
    """The exchange between a policy and an oracle, which can be paused at any checkpoint."""

    def __init__(self, policy: Policy, oracle: Oracle, judge: Judge, budget: int, problem: str):
        self.policy, self.oracle, self.judge, self.budget = policy, oracle, judge, budget
        self.problem_at_fault = Blame(f"problem {problem}")
        self.spent, self.seconds = 0, 0.0
        self.ended: Status | None = None
        self.waiting: Query | None = None  # asked for, but it reaches past the checkpoint

    def advance(self, checkpoint: int) -> None:
        while self.spent < checkpoint and not self.ended:
            started = perf_counter()
            query = self.waiting or self.policy.ask(checkpoint - self.spent)
            self.seconds += perf_counter() - started
            if query is None:
                self.ended = "stopped" if getattr(self.policy, "certified", True) else "capped"
                return
            total = self.spent + check_query(query, self.oracle.truth.dim)
            if total > checkpoint:
                self.waiting, self.ended = query, "budget" if total > self.budget else None
                return
            with self.problem_at_fault:
                labels = self.oracle.answer(query)
            self.spent, self.waiting = total, None
            self.judge.witness(query)
            started = perf_counter()
            self.policy.tell(query, labels)
            self.seconds += perf_counter() - started

    def finish(self, stops: list[int]) -> Record:
        """Run through the checkpoints `stops`. A run that has ended keeps its last values."""
        rows: list[dict[str, float]] = []
        for checkpoint in stops:
            if not self.ended:
                self.advance(checkpoint)
                latest = self.judge.measure(self.policy, self.spent)
            rows.append({"budget": checkpoint} | latest)
        columns = dict.fromkeys(name for row in rows for name in row)
        curve = {name: [row.get(name, math.nan) for row in rows] for name in columns}
        facts = audit_facts(
            self.policy, self.oracle.truth, self.judge.task.epsilon, self.ended == "stopped"
        )
        return Record(
            status=self.ended or "budget",
            labels=self.spent,
            seconds=self.seconds,
            metrics={name: latest[name] for name in self.judge.metrics} | facts,
            curve=json.dumps(curve, separators=(",", ":")),
        )
