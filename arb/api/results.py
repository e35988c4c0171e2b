"""The results of a benchmark, fresh or from a store."""

import os
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pandas as pd
from annotated_types import Interval

from arb.analysis import frames
from arb.analysis.curves import Curves, by_series
from arb.analysis.efficiency import efficiency, labels_to_reach
from arb.analysis.leaderboard import Snapshot, leaderboard, paired_tests
from arb.analysis.overall import overall, pairwise, scored_budgets
from arb.contracts.records import FINISHED, Entry
from arb.errors import InputError, unknown
from arb.maths.arrays import Array
from arb.registry.parameters import Parameter
from arb.registry.suites import SETTINGS
from arb.render import tables, terminal, views
from arb.store.database import opened
from arb.store.store import Benchmark, Store

if TYPE_CHECKING:
    from arb.harness.plan import Plan

DEFAULT_STORE = "arb-results.sqlite"
DEFAULT_REFERENCE = "passive-kernel"
TARGET = Parameter("target", Annotated[float, Interval(gt=0, lt=1)])


class Results:
    """One benchmark as tidy frames. `arb.bench` and `arb.load` make it."""

    def __init__(self, benchmark: Benchmark, plan: "Plan | None" = None) -> None:
        self._live_plan = plan  # lets a notebook's classes be replayed
        self._benchmark = benchmark
        self._manifest = benchmark.manifest
        self._data = benchmark.manifest, benchmark.records

    @cached_property
    def runs(self) -> pd.DataFrame:
        """One row for each run, at its end."""
        return frames.runs(*self._data)

    @cached_property
    def curves(self) -> pd.DataFrame:
        """One row for each finished run at each checkpoint."""
        return frames.curves(*self._data)

    @cached_property
    def failures(self) -> pd.DataFrame:
        """The runs that failed, with their errors and tracebacks."""
        return frames.failures(*self._data)

    @cached_property
    def provenance(self) -> pd.DataFrame:
        """For each run: its settings, time, machine, versions and digests of its code."""
        return frames.provenance(*self._data)

    @cached_property
    def plan(self) -> pd.DataFrame:
        """For each problem and policy, how many runs are planned, finished, failed or missing."""
        return frames.plan(*self._data)

    @property
    def settings(self) -> dict[str, Any]:
        """The regime, budget, epsilon, delta, runs and seed."""
        return asdict(self._manifest.settings)

    @property
    def notes(self) -> list[str]:
        """What was left out, and why; and what the problems have to say, such as rows dropped."""
        return frames.notes(*self._data) + self._problem_notes

    @property
    def _problem_notes(self) -> list[str]:
        facts = self._benchmark.facts
        return [f"in {name}, {note}" for name in facts for note in facts[name].get("notes", [])]

    def leaderboard(self, metric: str = "regret", budget: float | None = None) -> pd.DataFrame:
        """One row for each problem and policy: a mean, its 95% interval and a rank.

        `budget` chooses an earlier checkpoint.
        """
        return leaderboard(self._snapshot(metric, budget))

    def paired_tests(self, metric: str = "regret", budget: float | None = None) -> pd.DataFrame:
        """The tests behind the ranks: on each problem, every two policies, the better first."""
        return paired_tests(self._snapshot(metric, budget))

    def pairwise(self, metric: str = "regret", budget: float | None = None) -> pd.DataFrame:
        """The probability that each policy beats each rival, over all problems."""
        return pairwise(self._snapshot(metric, budget))

    def overall(self, budget: float | None = None, reference: str | None = None) -> pd.DataFrame:
        """One row for each policy: its score and rank over all problems, and its label saving.

        The score spans the last three decades of checkpoints, unless `budget` chooses one.
        """
        at = self._snapshot("regret", budget)
        budgets = self._scored_budgets if budget is None else np.array([at.budget])
        frame = overall(at, self._regrets, budgets).assign(reference=None)
        savings = pd.DataFrame(columns=["policy", "bound", "saving", "low", "high"])
        if reference or (not at.by_labels and DEFAULT_REFERENCE in set(frame["policy"])):
            frame["reference"] = reference = self._policy(reference or DEFAULT_REFERENCE)
            savings = efficiency(self._regrets_until(at.budget), self.plan, reference, None)[1]
            if frame.set_index("policy")["score"].notna()[reference]:
                own = pd.DataFrame([{"policy": reference, "bound": "", "saving": 1.0}])
                savings = pd.concat([savings, own])
        savings = savings.astype(dict.fromkeys(["saving", "low", "high"], float))
        names = {name: f"saving_{name}" for name in ("bound", "low", "high")}
        return frame.join(savings.rename(columns=names).set_index("policy"), on="policy")

    def efficiency(
        self,
        reference: str = DEFAULT_REFERENCE,
        target: float | None = None,
        budget: float | None = None,
    ) -> pd.DataFrame:
        """How many times fewer labels than `reference` each policy needs on each problem.

        The regret to reach is `target`, or else that at which the worse of the two ends.
        `budget` ends them at an earlier checkpoint.
        """
        if reference == DEFAULT_REFERENCE and reference not in set(self.plan["policy"]):
            raise InputError(f"{reference} did not run here; name another policy as the reference")
        target = None if target is None else TARGET.convert(target)
        regrets = self._regrets_until(self._snapshot("regret", budget).budget)
        return efficiency(regrets, self.plan, self._policy(reference), target)[0]

    def labels_to_reach(self, target: float) -> pd.DataFrame:
        """The labels from which each policy's mean regret on each problem stays within `target`."""
        return labels_to_reach(self._regrets, self.plan, TARGET.convert(target))

    def __repr__(self) -> str:
        return terminal.as_text(tables.for_terminal(self._tables()))

    def _repr_html_(self) -> str:
        return tables.for_notebook(self._tables())

    def _tables(self) -> list[tables.Table]:
        return views.leaderboards([self.leaderboard()], self._manifest)

    @cached_property
    def _regrets(self) -> dict[tuple[str, str], Curves]:
        return by_series(self.curves, "regret")

    def _regrets_until(self, budget: int) -> dict[tuple[str, str], Curves]:
        return {
            key: Curves(checkpoints[kept], values[:, kept])
            for key, (checkpoints, values) in self._regrets.items()
            if (kept := checkpoints <= budget).any()
        }

    @property
    def _scored_budgets(self) -> Array:
        return scored_budgets(np.unique(self.curves["budget"].to_numpy(float)))

    def _snapshot(self, metric: str, budget: float | None) -> Snapshot:
        settings = self._manifest.settings
        at = settings.budget if budget is None else SETTINGS["budget"].convert(budget)
        return Snapshot(self._at(at), self.plan, self._metric(metric), settings, at)

    def _policy(self, name: str) -> str:
        return _named("policy", name, self._manifest.policies).name

    def _problem(self, name: str) -> str:
        return _named("problem", name, self._manifest.problems).name

    def _metric(self, name: str) -> Entry:
        return _named("metric", name, self._manifest.metrics)

    def _at(self, budget: int) -> pd.DataFrame:
        """The finished runs as they stood at a checkpoint."""
        finished = self.runs[self.runs["status"].isin(FINISHED)]
        if budget == self._manifest.settings.budget:
            return finished
        then = self.curves[self.curves["budget"] == budget]
        if then.empty:
            nearest = min(set(self.curves["budget"]), key=lambda b: abs(b - budget), default=budget)
            raise InputError(f"no run has a checkpoint at {budget:,}; the nearest is {nearest}")
        keys = ["policy", "problem", "run"]
        then = then.merge(finished[[*keys, "status", "labels"]], on=keys, suffixes=("", " at end"))
        # A stop just at a checkpoint shows only when the policy is next asked.
        ended = then.pop("labels at end") < budget
        return then.assign(status=then["status"].where(ended, "budget"), seconds=float("nan"))


def _named(kind: str, name: str, entries: list[Entry]) -> Entry:
    known = {entry.spec: entry for entry in entries} | {entry.name: entry for entry in entries}
    if name not in known:
        raise InputError("in these results, " + unknown(kind, name, known))
    return known[name]


def load(store: str | os.PathLike[str] = DEFAULT_STORE, benchmark: int | None = None) -> Results:
    """The latest benchmark in a store, or the one with a number from `arb.history`."""
    with opened(Path(store).expanduser(), write=False) as db:
        keys = Store(db).keys()
        if not keys:
            raise InputError(f"the store {store} holds no benchmark yet")
        if benchmark is not None and benchmark not in keys:
            raise InputError(f"{store} has no benchmark {benchmark!r}; it has 1 to {max(keys)}")
        return Results(Store(db).read(keys[[*keys][-1] if benchmark is None else benchmark]))


def history(store: str | os.PathLike[str] = DEFAULT_STORE) -> pd.DataFrame:
    """The benchmarks in a store, the latest last."""
    with opened(Path(store).expanduser(), write=False) as db:
        found = Store(db).benchmarks()
    rows = []
    for benchmark in found:
        manifest = benchmark["manifest"]
        planned = len({key for *_, key in manifest.series}) * manifest.settings.runs
        rows.append(
            {key: benchmark[key] for key in ("benchmark", "started")}
            | asdict(manifest.settings)
            | {"policies": "; ".join(entry.name for entry in manifest.policies)}
            | {"problems": "; ".join(entry.name for entry in manifest.problems)}
            | {
                "failed": benchmark["failed"],
                "missing": planned - benchmark["done"] - benchmark["failed"],
            }
            | {"command": manifest.command}
        )
    return pd.DataFrame(rows)
