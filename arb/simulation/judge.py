"""Measuring a policy as it stands."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from arb.contracts.data import Outcome, Query, Task
from arb.contracts.roles import Metric, Policy
from arb.errors import ContractError
from arb.maths.roc import roc
from arb.simulation.blame import Blame
from arb.simulation.truth import Truth, evaluation_points, finite_vector, frozen


class Judge:
    def __init__(self, truth: Truth, task: Task, metrics: Mapping[str, Metric]) -> None:
        self.task, self.metrics = task, metrics
        self.points = evaluation_points(truth.dim)
        self.eta, self.optimal_roc = truth.evaluation_eta, truth.optimal_roc
        self.keeps_queries = any(getattr(m, "needs_queries", False) for m in metrics.values())
        self.queries: list[Query] = []

    def witness(self, query: Query) -> None:
        if self.keeps_queries:
            self.queries.append(query)

    def outcome(self, scores: Any, labels: int) -> Outcome:
        scores = finite_vector("score", scores, len(self.points))
        scores.flags.writeable = False
        return Outcome(
            task=self.task,
            points=self.points,
            eta=self.eta,
            scores=scores,
            roc=frozen(roc(self.eta, scores)),
            optimal_roc=self.optimal_roc,
            labels=labels,
            queries=tuple(self.queries) if self.keeps_queries else None,
        )

    def measure(self, policy: Policy, labels: int) -> dict[str, float]:
        """A row of the curve: the labels spent, the metrics and the diagnostics."""
        outcome = self.outcome(policy.score(self.points.copy()), labels)
        row: dict[str, float] = {"labels": labels}
        for name, metric in self.metrics.items():
            with Blame(f"metric {name}"):
                row[name] = metric_value(metric, outcome)
        return row | _diagnostics(policy)


def metric_value(metric: Metric, outcome: Outcome) -> float:
    value = _number("its value", metric(outcome))
    if not math.isfinite(value):
        raise ContractError(f"its value must be finite, not {value}")
    return value


def _diagnostics(policy: Policy) -> dict[str, float]:
    given: object = getattr(policy, "diagnostics", dict)()
    if not isinstance(given, Mapping):
        raise ContractError(f"diagnostics must return a dict, not a {type(given).__name__}")
    if (bound := getattr(policy, "regret_bound", lambda: None)()) is not None:
        given = {"regret_bound": bound, **given}
    return {f"diag.{name}": _number(f"the diagnostic {name}", x) for name, x in given.items()}


def _number(what: str, value: Any) -> float:
    if not hasattr(value, "__float__") or np.ndim(value) > 0:
        raise ContractError(f"{what} must be a number, not {value!r:.40}")
    return float(value)
