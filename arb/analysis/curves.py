"""The curves frame as matrices, and what figures draw from it."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from arb.analysis.statistics import mean_interval
from arb.maths.arrays import Array

TARGETS = (0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)


class Curves(NamedTuple):
    budgets: Array
    values: Array  # a row for each run, a column for each checkpoint


def by_series(curves: pd.DataFrame, column: str) -> dict[tuple[str, str], Curves]:
    """One column of the frame, by problem and policy."""
    budgets, values = curves["budget"].to_numpy(float), curves[column].to_numpy(float)
    groups: dict[Any, Any] = curves.groupby(["problem", "policy"], sort=False).indices
    found = {}
    for key, rows in sorted(groups.items(), key=lambda item: item[1][0]):
        checkpoints = np.unique(budgets[rows])
        found[key] = Curves(checkpoints, values[rows].reshape(-1, len(checkpoints)))
    return found


def bands(curves: pd.DataFrame, column: str) -> pd.DataFrame:
    """The mean and its 95% interval for each problem, policy and checkpoint that has the column."""
    rows = []
    for (problem, policy), (budgets, values) in by_series(curves, column).items():
        known = np.isfinite(values).all(axis=0)
        budgets, values = budgets[known], values[:, known]
        if known.any():
            numbers = zip(budgets, values.mean(axis=0), *mean_interval(values), strict=True)
            rows += [(problem, policy, *point, len(values)) for point in numbers]
    return pd.DataFrame(rows, columns=["problem", "policy", "budget", "mean", "low", "high", "n"])


def ecdf(curves: pd.DataFrame, plan: pd.DataFrame, targets: list[float]) -> pd.DataFrame:
    """The share of (problem, run, target) whose regret has reached the target by each checkpoint.

    A run that failed, is missing or is unsupported reaches nothing.
    """
    cases = plan.groupby("policy")["planned"].sum() * len(targets)
    best = curves.groupby(["problem", "policy", "run"])["regret"].cummin().to_numpy()
    hits = curves[["policy", "budget"]].assign(
        share=(best[:, None] <= np.array(targets)).sum(axis=1)
    )
    shares = hits.groupby(["policy", "budget"], sort=False, as_index=False).sum()
    return shares.assign(share=shares["share"] / shares["policy"].map(cases))
