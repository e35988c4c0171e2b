"""What every experiment is given, and what it gives back."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from arb.api.bench import Specs, prepare
from arb.api.results import Results
from arb.harness.driver import Listener, carry_out
from arb.render.terminal import progress_bar


class RunsFailed(Exception):
    """No verdict is drawn from the runs that happened to finish."""


@dataclass(frozen=True, kw_only=True)
class Setup:
    runs: int
    seed: int
    budget: int
    data: Path | None
    jobs: Any
    store: Path

    def bench(self, policies: Specs, problems: Specs, **settings: Any) -> Results:
        options = {"runs": self.runs, "seed": self.seed, "jobs": self.jobs, "store": self.store}
        plan, how = prepare(policies, problems, options | settings)
        with progress_bar(enabled=True) as progress:
            results = Results(carry_out(plan, how, Listener(lambda note: None, progress)))
        if len(failures := results.failures):
            raise RunsFailed(f"{len(failures)} runs failed; the first: {failures['error'].iloc[0]}")
        return results


class Claim(NamedTuple):
    statement: str
    tests: Iterable[bool]  # the cases in which it was tried; none, for a mere observation
    evidence: str

    def __str__(self) -> str:
        if not (tests := list(self.tests)):
            return f"{self.statement} {self.evidence}"
        verdict = "Holds" if all(tests) else "Holds in part" if any(tests) else "Does not hold"
        return f"{verdict}: {self.statement} {self.evidence}"


class Findings(NamedTuple):
    figure: Figure
    numbers: pd.DataFrame
    setting: str
    claims: list[Claim]
