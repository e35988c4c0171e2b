"""The PAC audit: when one policy stopped on one problem, and whether it kept its promise."""

import math
from typing import Any

import numpy as np
import pandas as pd

from arb.analysis import statistics
from arb.contracts.records import Settings

COLUMNS = [
    *("labels_low", "labels_high", "censored", "labels_per_complexity"),
    *("miss_rate", "miss_low", "miss_high", "verdict", "outside_assumptions"),
]
# However soon it stops, a policy ranks below all those of a lower tier.
SOUND, CENSORED, BROKEN = range(3)


def summary(runs: pd.DataFrame, settings: Settings) -> dict[str, Any]:
    """`runs` are those that finished. One that did not stop counts as stopping later than any."""
    stopped, missed = (runs["status"] == "stopped").to_numpy(), misses(runs, settings)
    spent = runs["labels"].to_numpy(float)
    labels = np.where(stopped, spent, np.inf)
    median = np.median(labels) if len(runs) else math.nan
    known = math.isfinite(median)
    per_complexity = labels / np.where(stopped, runs["complexity"].clip(lower=1e-300), 1)

    # Runs that were cut short, or never finished, might have missed or not.
    unknown = settings.runs - stopped.sum()
    low = statistics.binomial_interval(missed, settings.runs)[0]
    high = statistics.binomial_interval(missed + unknown, settings.runs)[1]
    verdict = "kept" if high <= settings.delta else "open"
    if tier(runs, settings) == BROKEN:
        verdict = "broken"
    return {
        "labels": median if known else runs["labels"].median(),
        "labels_low": statistics.median_interval(spent)[0],
        "labels_high": statistics.median_interval(labels)[1],
        "censored": int((~stopped).sum()),
        "labels_per_complexity": np.median(per_complexity) if known else math.nan,
        "miss_rate": missed / settings.runs,
        "miss_low": low,
        "miss_high": high,
        "verdict": verdict,
        "outside_assumptions": int((runs["within_assumptions"] == 0).sum()),
    }


def misses(runs: pd.DataFrame, settings: Settings) -> int:
    """The runs that stopped with regret above epsilon. On a pool none stops."""
    stopped = runs[runs["status"] == "stopped"]
    return int((stopped["regret"] > settings.epsilon).sum()) if len(stopped) else 0


def tier(runs: pd.DataFrame, settings: Settings) -> int:
    if statistics.breaks_promise(misses(runs, settings), settings.runs, settings.delta):
        return BROKEN
    return SOUND if (runs["status"] == "stopped").all() else CENSORED
