"""What ``arb leaderboard`` can show: each view as a frame, and as tables for people."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd
from rich.console import RenderableType

from arb.api.arguments import as_checkpoint
from arb.api.results import Results, analysis_of
from arb.errors import InputError
from arb.render import summary, views
from arb.render.matrix import matrix
from arb.render.origin import signed
from arb.render.tables import Table

_CHOICES = {
    "problems": ("metrics", "budget", "reference"),
    "matrix": ("metrics", "budget"),
    "overall": ("budget", "reference"),
    "pairwise": ("metrics", "budget"),
    "tests": ("metrics", "budget"),
    "efficiency": ("budget", "reference", "target"),
    "labels": ("target",),
}


class Shown(NamedTuple):
    frame: pd.DataFrame
    tables: list[Table]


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
            raise InputError(
                "--view labels needs the regret to reach, such as --target 0.01; on pools, the AUC"
            )

    def of(self, results: Results) -> Shown:
        frame, tables = self._unsigned(results)
        analysis = analysis_of(results)
        return Shown(frame, [signed(one, analysis.manifest, analysis.archived) for one in tables])

    def _unsigned(self, results: Results) -> Shown:
        analysis = analysis_of(results)
        manifest = analysis.manifest
        if self.name == "problems":
            names = self.metrics or [metric.name for metric in manifest.metrics]
            boards = [results.leaderboard(name, self.budget) for name in names]
            return Shown(pd.concat(boards), views.leaderboards(boards, manifest))
        if self.name == "overall":
            frame, budget = results.overall(self.budget, self.reference), as_checkpoint(self.budget)
            by_labels = analysis.snapshot(None, budget).by_labels
            budgets = None if by_labels else analysis.scored_budgets(budget)
            return Shown(frame, [views.overall(frame, manifest, budgets)])
        if self.name == "efficiency":
            frame = results.efficiency(self.reference, self.target, self.budget)
            return Shown(frame, [views.efficiency(frame, manifest)])
        if self.name == "labels":
            frame = results.labels_to_reach(self.target)
            return Shown(frame, [views.labels_to_reach(frame, manifest)])

        if self.metrics and len(self.metrics) > 1:
            raise InputError(f"--view {self.name} takes one metric")
        metric = self.metrics[0] if self.metrics else None
        if self.name == "matrix":
            frame = results.leaderboard(metric, self.budget)
            best_first = results.overall(self.budget)["policy"]
            policies = list(best_first[best_first.isin(frame["policy"])])
            return Shown(frame, matrix(frame, manifest, policies))
        if self.name == "pairwise":
            frame = results.pairwise(metric, self.budget)
            return Shown(frame, [views.pairwise(frame, manifest)])
        assert self.name == "tests", f"the view {self.name} has no branch here"
        frame = results.paired_tests(metric, self.budget)
        return Shown(frame, [views.paired_tests(frame)])


def first_screen(results: Results, named: Collection[str], more: str) -> RenderableType:
    """What ``arb bench`` prints for several problems. `named` are the policies asked for."""
    frame, (table,) = View("overall").of(results)
    manifest = analysis_of(results).manifest
    return summary.for_terminal(frame, table, results.leaderboard(), manifest, named, more)
