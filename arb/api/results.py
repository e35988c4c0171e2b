"""The results of a benchmark, fresh or from a store."""

import os
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from arb.analysis import frames
from arb.analysis.leaderboard import leaderboard
from arb.analysis.records import FINISHED, Entry
from arb.errors import InputError, unknown
from arb.harness.database import opened
from arb.harness.store import Benchmark, Store
from arb.registry.suites import SETTINGS
from arb.render import leaderboards, terminal

DEFAULT_STORE = "arb-results.sqlite"


class Results:
    """One benchmark as tidy frames. `arb.bench` and `arb.load` make it."""

    def __init__(self, benchmark: Benchmark) -> None:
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
        """What was left out, and why."""
        return frames.notes(*self._data)

    def leaderboard(self, metric: str = "regret", budget: float | None = None) -> pd.DataFrame:
        """One row for each problem and policy: a mean, its 95% interval and a rank.

        `budget` chooses an earlier checkpoint.
        """
        settings = self._manifest.settings
        budget = settings.budget if budget is None else SETTINGS["budget"].convert(budget)
        return leaderboard(self._at(budget), self.plan, self._metric(metric), settings, budget)

    def __repr__(self) -> str:
        return terminal.as_text(leaderboards.for_terminal(self.leaderboard(), self._manifest))

    def _repr_html_(self) -> str:
        return leaderboards.for_notebook(self.leaderboard(), self._manifest)

    def _metric(self, name: str) -> Entry:
        known = {key: entry for entry in self._manifest.metrics for key in (entry.spec, entry.name)}
        if name not in known:
            raise InputError("in these results, " + unknown("metric", name, known))
        return known[name]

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
