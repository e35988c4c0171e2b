"""The curves frame as matrices, and what figures draw from it."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from arb.analysis.statistics import clipped_mean_interval
from arb.contracts.records import Entry
from arb.maths.arrays import Array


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
            numbers = zip(budgets, values.mean(axis=0), *clipped_mean_interval(values), strict=True)
            rows += [(problem, policy, *point, len(values)) for point in numbers]
    return pd.DataFrame(rows, columns=["problem", "policy", "budget", "mean", "low", "high", "n"])


def ecdf(
    curves: pd.DataFrame, plan: pd.DataFrame, metric: Entry, targets: list[float]
) -> pd.DataFrame:
    """The share of (problem, run, target) that have reached the target by each checkpoint.

    A run that failed, is missing or is unsupported reaches nothing.
    """
    cases = plan.groupby("policy")["planned"].sum() * len(targets)
    by_run = curves.groupby(["problem", "policy", "run"])[metric.name]
    if metric.higher_is_better:
        reached = by_run.cummax().to_numpy()[:, None] >= targets
    else:
        reached = by_run.cummin().to_numpy()[:, None] <= targets
    hits = curves[["policy", "budget"]].assign(share=reached.sum(axis=1))
    shares = hits.groupby(["policy", "budget"], sort=False, as_index=False).sum()
    return shares.assign(share=shares["share"] / shares["policy"].map(cases))


def labelled(frame: pd.DataFrame, plan: pd.DataFrame) -> pd.DataFrame:
    """The frame with a `label` for each policy, which says so if it lacks runs."""
    plan = plan[plan["problem"].isin(frame["problem"])]
    partly = plan[(plan["finished"] > 0) & (plan["finished"] < plan["planned"])]
    lacking = frame["policy"].isin(partly["policy"])
    return frame.assign(label=frame["policy"].where(~lacking, frame["policy"] + " (lacks runs)"))
