"""Each policy's standing on each problem."""

from typing import Any

import numpy as np
import pandas as pd

from arb.analysis import statistics
from arb.analysis.records import Entry, Settings
from arb.maths.arrays import Array

COLUMNS = [
    *("problem", "policy", "metric", "budget", "rank", "mean", "low", "high", "n"),
    *("failed", "missing", "labels", "stopped", "over_epsilon", "seconds"),
]


def leaderboard(
    runs: pd.DataFrame, plan: pd.DataFrame, metric: Entry, settings: Settings, budget: int
) -> pd.DataFrame:
    """One row per problem and policy, from the finished `runs` as they stood at `budget`.

    Only a policy with every planned run is ranked, so failing on hard instances cannot pay.
    """
    by_labels = settings.regime == "confidence" and budget == settings.budget
    sign = -1 if metric.higher_is_better else 1
    groups = dict(iter(runs.groupby(["problem", "policy"], sort=False)))
    rows = []
    for problem, planned in plan.groupby("problem", sort=False):
        standings, losses = {}, {}
        for counts in planned.to_dict("records"):
            policy = counts["policy"]
            own = groups.get((problem, policy), runs.iloc[:0])
            if counts["unsupported"] == settings.runs or len(own) < counts["finished"]:
                continue  # it takes no part here, or is compared at the full budget only
            row = {"problem": problem, "policy": policy, "metric": metric.name, "budget": budget}
            row |= {
                "failed": counts["failed"],
                "missing": counts["missing"] + counts["unsupported"],
            }
            standings[policy] = row | _summary(own, metric, settings)
            if by_labels and _kept_promise(standings[policy], settings):
                losses[policy] = np.log1p(own["labels"].to_numpy(float))
            elif not by_labels and len(own) == settings.runs:
                losses[policy] = sign * own[metric.name].to_numpy(float)
        rows += _ranked(standings, losses)
    return pd.DataFrame(rows, columns=COLUMNS).astype({"rank": "Int64"})


def _summary(runs: pd.DataFrame, metric: Entry, settings: Settings) -> dict[str, Any]:
    stopped = runs["status"] == "stopped"
    low, high = statistics.mean_interval(runs[metric.name].to_numpy(float))
    if metric.spec == "regret":
        low, high = np.clip([low, high], 0, 1)
    return {
        "mean": runs[metric.name].mean(),
        "low": low,
        "high": high,
        "n": len(runs),
        "labels": runs["labels"].median(),
        "stopped": int(stopped.sum()),
        "over_epsilon": int((runs["regret"][stopped] > settings.epsilon).sum()),
        "seconds": runs["seconds"].mean(),
    }


def _kept_promise(standing: dict[str, Any], settings: Settings) -> bool:
    broken = statistics.breaks_promise(standing["over_epsilon"], settings.runs, settings.delta)
    return standing["stopped"] == settings.runs and not broken


def _ranked(standings: dict[str, dict[str, Any]], losses: dict[str, Array]) -> list[dict[str, Any]]:
    if losses:
        for policy, rank in zip(
            losses, statistics.ranks(np.stack([*losses.values()])), strict=True
        ):
            standings[policy]["rank"] = rank
    order = sorted(losses, key=lambda policy: losses[policy].mean())
    return [standings[policy] for policy in order + [p for p in standings if p not in losses]]
