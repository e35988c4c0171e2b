"""What ``arb leaderboard`` can show: each view as a frame, and as tables for people."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from arb.api.results import DEFAULT_REFERENCE, Results
from arb.errors import InputError
from arb.render import views
from arb.render.tables import Table

_CHOICES = {
    "problems": ("metrics", "budget", "reference"),
    "overall": ("budget", "reference"),
    "pairwise": ("metrics", "budget"),
    "tests": ("metrics", "budget"),
    "efficiency": ("budget", "reference", "target"),
    "labels": ("target",),
}


@dataclass(frozen=True)
class View:
    name: str = "problems"
    metrics: list[str] | None = None
    budget: Any = None
    reference: str | None = None
    target: Any = None

    def __post_init__(self) -> None:
        for choice in ("metrics", "budget", "reference", "target"):
            if getattr(self, choice) and choice not in _CHOICES[self.name]:
                takers = " or ".join(name for name in _CHOICES if choice in _CHOICES[name])
                raise InputError(f"--{choice.removesuffix('s')} goes with --view {takers}")
        if self.name == "labels" and self.target is None:
            raise InputError("--view labels needs the regret to reach, such as --target 0.01")

    def of(self, results: Results) -> tuple[pd.DataFrame, list[Table]]:
        manifest = results._manifest
        if self.name == "problems":
            names = self.metrics or [metric.name for metric in manifest.metrics]
            boards = [results.leaderboard(name, self.budget) for name in names]
            return pd.concat(boards), views.leaderboards(boards, manifest)
        if self.name == "overall":
            frame = results.overall(self.budget, self.reference)
            at = results._snapshot("regret", self.budget)
            budgets = results._scored_budgets if self.budget is None else np.array([at.budget])
            return frame, [views.overall(frame, manifest, None if at.by_labels else budgets)]
        if self.name == "efficiency":
            frame = results.efficiency(
                reference := self.reference or DEFAULT_REFERENCE, self.target, self.budget
            )
            return frame, [views.efficiency(frame, reference)]
        if self.name == "labels":
            frame = results.labels_to_reach(self.target)
            return frame, [views.labels_to_reach(frame)]

        metric, *others = self.metrics or ["regret"]
        if others:
            raise InputError(f"--view {self.name} takes one metric")
        if self.name == "pairwise":
            frame = results.pairwise(metric, self.budget)
            return frame, [views.pairwise(frame)]
        frame = results.paired_tests(metric, self.budget)
        return frame, [views.paired_tests(frame)]
