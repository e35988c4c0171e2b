"""Running one run again, and watching where its labels go."""

from collections.abc import Mapping

import numpy as np

from arb.contracts.data import Query, Task
from arb.contracts.records import Record, Replay
from arb.contracts.roles import Metric, Policy
from arb.harness.jobs import Job, run_with
from arb.maths.arrays import Array
from arb.simulation.canvas import canvas_for
from arb.simulation.judge import Judge
from arb.simulation.truth import Truth

_BOXES_AT_ONCE = 4096


def replay(job: Job) -> tuple[Record, Replay | None]:
    record, watcher = run_with(job, _Watcher)
    return record, watcher.picture()


class _Watcher(Judge):
    def __init__(self, truth: Truth, task: Task, metrics: Mapping[str, Metric]) -> None:
        super().__init__(truth, task, metrics)
        self.truth = truth
        self.labels = np.zeros((64,) if truth.dim == 1 else (32, 32))
        self.policy: Policy | None = None

    def witness(self, query: Query) -> None:
        super().witness(query)
        self.labels += spread(query, self.labels.shape)

    def measure(self, policy: Policy, labels: int) -> dict[str, float]:
        self.policy = policy
        return super().measure(policy, labels)

    def picture(self) -> Replay | None:
        if self.policy is None:
            return None
        shape, points, axes = canvas_for(self.truth.problem)
        return Replay(
            dim=self.task.dim,
            roc=self.outcome(self.policy.score(self.points.copy()), 0).roc,
            optimal_roc=self.optimal_roc,
            eta=self.truth.eta(points).reshape(shape),
            scores=np.reshape(self.policy.score(points), shape),
            labels=self.labels,
            axes=axes,
        )


def spread(query: Query, shape: tuple[int, ...]) -> Array:
    """The expected labels in each cell of a grid on the first one or two axes."""
    centres, widths = query.points[:, : len(shape)], query.widths[:, : len(shape)]
    is_box = widths.any(axis=1)
    cube = [(0.0, 1.0)] * len(shape)
    total = np.histogramdd(centres, shape, cube, weights=query.counts * ~is_box)[0]
    boxes, edges = np.flatnonzero(is_box & (query.counts > 0)), np.linspace(0, 1, shape[0] + 1)
    for first in range(0, len(boxes), _BOXES_AT_ONCE):
        rows = boxes[first : first + _BOXES_AT_ONCE]
        sides = widths[rows].clip(1e-9)
        lows = (centres[rows] - sides / 2).clip(0, 1 - sides)
        shares = np.diff(((edges - lows[..., None]) / sides[..., None]).clip(0, 1))
        along_first = shares[:, 0].T * query.counts[rows]
        total += along_first.sum(axis=1) if len(shape) == 1 else along_first @ shares[:, 1]
    return total
