"""What ``arb leaderboard`` can show: each view as a frame, and as tables for people."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd
from rich.console import RenderableType

from arb.analysis.analysis import Analysis
from arb.analysis.leaderboard import leaderboard, paired_tests
from arb.analysis.overall import pairwise
from arb.registry.arguments import as_checkpoint, as_target
from arb.render.tables import comparisons, summary, views
from arb.render.tables.matrix import matrix
from arb.render.tables.origin import signed
from arb.render.tables.rates import rates
from arb.render.tables.table import Table
from arb.support.errors import InputError

_CHOICES = {
    "problems": ("metrics", "budget", "reference"),
    "matrix": ("metrics", "budget"),
    "overall": ("budget", "reference"),
    "pairwise": ("metrics", "budget"),
    "tests": ("metrics", "budget"),
    "efficiency": ("budget", "reference", "target"),
    "labels": ("target",),
    "rates": (),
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

    def of(self, analysis: Analysis) -> Shown:
        frame, tables = self._unsigned(analysis)
        shown = analysis.grid if self.name == "rates" else [analysis]
        return Shown(frame, [signed(table, shown) for table in tables])

    def _unsigned(self, analysis: Analysis) -> Shown:
        manifest, budget = analysis.manifest, as_checkpoint(self.budget)
        target = None if self.target is None else as_target(self.target)
        if self.name == "problems":
            names = self.metrics or [metric.name for metric in manifest.metrics]
            if not (self.metrics or budget) and (curve := analysis.curve_columns[0]) != names[0]:
                # Another metric gives the ranks, since this one ends the same for all.
                names.remove(curve)
            boards = [leaderboard(analysis.snapshot(name, budget)) for name in names]
            return Shown(pd.concat(boards), views.leaderboards(boards, manifest))
        if self.name == "overall":
            frame = analysis.overall(budget, self.reference)
            by_labels = analysis.snapshot(None, budget).by_labels
            budgets = None if by_labels else analysis.scored_budgets(budget)
            others = analysis.with_other_models(self.reference)
            return Shown(frame, [views.overall(frame, manifest, budgets, others)])
        if self.name == "efficiency":
            frame = analysis.efficiency(self.reference, target, budget)
            others = analysis.with_other_models(self.reference)
            return Shown(frame, [comparisons.efficiency(frame, manifest, others)])
        if self.name == "labels":
            frame = analysis.labels_to_reach(as_target(self.target))
            return Shown(frame, [comparisons.labels_to_reach(frame, manifest)])
        if self.name == "rates":
            frame = analysis.rates.slopes
            return Shown(frame, [rates(frame, manifest, analysis.epsilons)])

        if self.metrics and len(self.metrics) > 1:
            raise InputError(f"--view {self.name} takes one metric")
        at = analysis.snapshot(self.metrics[0] if self.metrics else None, budget)
        if self.name == "matrix":
            frame = leaderboard(at)
            best_first = analysis.overall(budget, None)["policy"]
            policies = list(best_first[best_first.isin(frame["policy"])])
            return Shown(frame, matrix(frame, manifest, policies))
        if self.name == "pairwise":
            frame = pairwise(at)
            return Shown(frame, [comparisons.pairwise(frame, manifest)])
        assert self.name == "tests", f"the view {self.name} has no branch here"
        frame = paired_tests(at)
        return Shown(frame, [comparisons.paired_tests(frame)])


def first_screen(analysis: Analysis, named: Collection[str], more: str) -> RenderableType:
    """What ``arb bench`` prints for several problems. `named` are the policies asked for."""
    frame, (table,) = View("overall").of(analysis)
    return summary.for_terminal(analysis, frame, table, named, more)
