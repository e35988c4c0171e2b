"""How many labels a policy needs to reach a regret, alone or against a reference.

A count that lies outside the checkpoints is only bounded. So every quantity here is a pair of
arrays, its lower and its upper bounds, whose first entry is the sample's and the rest resamples'.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from arb.analysis import statistics
from arb.analysis.curves import Curves
from arb.analysis.leaderboard import RESOLUTION
from arb.maths.arrays import Array

Regrets = Mapping[tuple[str, str], Curves]


class Bounds(NamedTuple):
    least: Array
    most: Array

    def columns(self, name: str, runs: int) -> dict[str, Any]:
        least, most = self.least[0], self.most[0]
        if least == most:
            value, bound = least, ""
        elif least > 0:
            value, bound = least, "at least"
        else:
            value, bound = (most, "at most") if most < math.inf else (math.nan, "unknown")
        low, high = statistics.percentile_interval(self.least[1:], self.most[1:], runs)
        return {name: value, "bound": bound, "low": low, "high": high}


def labels_to_reach(regrets: Regrets, plan: pd.DataFrame, target: float) -> pd.DataFrame:
    rows = []
    for problem, policy, runs in plan[["problem", "policy", "planned"]].itertuples(index=False):
        row = {"problem": problem, "policy": policy, "target": target, "bound": "incomplete"}
        if curves := _mean_curves(regrets, problem, policy, runs):
            row |= crossing(curves, np.array(target)).columns("labels", runs)
        rows.append(row)
    return pd.DataFrame(
        rows, columns=["problem", "policy", "target", "bound", "labels", "low", "high"]
    )


def efficiency(
    regrets: Regrets, plan: pd.DataFrame, reference: str, target: float | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The reference's labels over each policy's: by problem, and as a geometric mean over all."""
    rows, runs = [], plan["planned"].iloc[0]
    logs: dict[str, Array] = {}
    for name, policies in plan.groupby("problem", sort=False)["policy"]:
        problem = str(name)
        theirs = _mean_curves(regrets, problem, reference, runs)
        for policy in policies[policies != reference]:
            row = {"problem": problem, "policy": policy, "reference": reference}
            ours = _mean_curves(regrets, problem, policy, runs)
            if ours and theirs and len(ours.budgets) == len(theirs.budgets):
                saving, row["target"] = _saving(ours, theirs, target)
                rows.append(row | saving.columns("saving", runs))
                with np.errstate(divide="ignore"):
                    logs[policy] = logs.get(policy, 0) + np.log(saving)
            else:
                rows.append(row | {"bound": "incomplete"})
    columns = ["problem", "policy", "reference", "target", "bound", "saving", "low", "high"]
    by_problem = pd.DataFrame(rows, columns=columns)

    overall = [
        {"policy": policy, "bound": "incomplete"}
        if (bounds == "incomplete").any()
        else {"policy": policy}
        | Bounds(*np.exp(logs[str(policy)] / len(bounds))).columns("saving", runs)
        for policy, bounds in by_problem.groupby("policy", sort=False)["bound"]
    ]
    return by_problem, pd.DataFrame(overall, columns=["policy", "bound", "saving", "low", "high"])


def crossing(curves: Curves, target: Array) -> Bounds:
    """The labels from which each curve stays at or below its target, interpolated in logarithms."""
    budgets, values = curves
    above = values > target.reshape(-1, 1) * (1 + 1e-9)
    always, never = ~above.any(axis=1), above[:, -1]
    last = len(budgets) - 1 - above[:, ::-1].argmax(axis=1)
    after, rows = np.minimum(last + 1, len(budgets) - 1), np.arange(len(values))
    before_value, after_value = (np.log(values[rows, i].clip(1e-12)) for i in (last, after))
    share = (before_value - np.log(target)) / (before_value - after_value).clip(1e-12)
    labels = budgets[last] * (budgets[after] / budgets[last]) ** share.clip(0, 1)
    return Bounds(
        np.where(always, 0, labels), np.select([always, never], [budgets[0], np.inf], labels)
    )


def _saving(ours: Curves, theirs: Curves, target: float | None) -> tuple[Bounds, float]:
    worse = np.maximum(ours.values[:, -1], theirs.values[:, -1])
    level = worse.clip(RESOLUTION) if target is None else np.full(len(worse), target)

    def labels(curves: Curves) -> Bounds:
        # The policy that sets the target is charged its whole budget. Otherwise one that got
        # somewhere early and then stalled would seem to save labels against a better one.
        sets_it = (curves.values[:, -1] == level) & (target is None)
        return Bounds(*(np.where(sets_it, curves.budgets[-1], x) for x in crossing(curves, level)))

    own, other = labels(ours), labels(theirs)
    with np.errstate(divide="ignore"):
        return Bounds(other.least / own.most, other.most / own.least), float(level[0])


def _mean_curves(regrets: Regrets, problem: str, policy: str, runs: int) -> Curves | None:
    """The mean curve and its resamples, if the policy has every run."""
    found = regrets.get((problem, policy))
    if found is None or len(found.values) < runs:
        return None
    values = statistics.in_blocks(found.values)
    resampled = statistics.resampling_weights(len(values), problem) @ values
    return Curves(found.budgets, np.vstack([values.mean(axis=0), resampled]))
