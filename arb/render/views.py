"""Each frame of statistics as a table for people."""

import math
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import pandas as pd

from arb.analysis.overall import FLOOR
from arb.analysis.records import Manifest
from arb.maths.arrays import Array
from arb.render.tables import Table
from arb.render.text import cell, number

Row = Mapping[Hashable, Any]

_RANK = "Rank: 1 + the number of policies that are significantly better (paired tests, Holm, 5%)."
_SIGNS = {"": "", "at least": ">= ", "at most": "<= "}


def leaderboard(board: pd.DataFrame, manifest: Manifest) -> Table:
    settings = manifest.settings
    metric, budget = board.iloc[0][["metric", "budget"]] if len(board) else ("regret", 0)
    by_labels = settings.regime == "confidence" and budget == settings.budget

    def cells(row: Row) -> dict[str, str]:
        counts = {"failed": row["failed"], "missing": row["missing"]}
        if by_labels:
            counts |= {
                "not stopped": row["n"] - row["stopped"],
                "over epsilon": row["over_epsilon"],
            }
        else:
            counts["stopped early"] = row["stopped"]
        return (
            {"problem": row["problem"], "rank": cell(row["rank"]) or "-", "policy": row["policy"]}
            | ({"labels": number(row["labels"])} if by_labels else {})
            | {"mean": number(row["mean"]), "95% interval": _interval(row["low"], row["high"])}
            | {"n": str(row["n"]), "time": _duration(row["seconds"]), "note": _counted(counts)}
        )

    if by_labels:
        promise = f"epsilon {settings.epsilon:g}, delta {settings.delta:g}, seed {settings.seed}"
        title = f"Median labels and mean {metric} at the stop ({promise})"
        legend = (
            "Rank: 1 + the number of policies that stop significantly sooner. There is none "
            "unless every run stopped, and the promise was not shown to be broken."
        )
    else:
        higher = any(entry.name == metric and entry.higher_is_better for entry in manifest.metrics)
        better = "higher" if higher else "lower"
        title = f"Mean {metric} after {budget:,} labels ({better} is better; seed {settings.seed})"
        lacking = " A policy that lacks runs has no rank, and its mean may flatter it."
        legend = _RANK + lacking * bool(board["rank"].isna().any())
    return _table(title, board, cells, legend + " Time: the policy's own, per run.")


def overall(frame: pd.DataFrame, manifest: Manifest, budgets: Array | None) -> Table:
    """`budgets` are those scored, or None where the score is of labels at the stop."""
    reference, problems = frame["reference"].iloc[0], len(manifest.problems)

    def cells(row: Row) -> dict[str, str]:
        note = _counted({"failed": row["failed"], "missing": row["missing"]})
        if row["problems"] < problems:
            note = note or f"comparable on {row['problems']} of {problems} problems"
        saving = _bounded(row["saving"], row["saving_bound"])
        interval = _interval(row["saving_low"], row["saving_high"], digits=2)
        if interval and not row["saving_bound"]:
            saving += f" ({interval})"
        return (
            {"rank": cell(row["rank"]) or "-", "policy": row["policy"]}
            | {"score": number(row["score"]), "95% interval": _interval(row["low"], row["high"])}
            | ({"saving": saving} if reference else {})
            | {"note": note}
        )

    if budgets is None:
        legend = "Score: the geometric mean, over problems, of mean labels at the stop."
    else:
        span = " to ".join(dict.fromkeys(f"{end:,.0f}" for end in [*budgets[:1], *budgets[-1:]]))
        legend = (
            f"Score: the geometric mean of mean regret (at least {FLOOR:g}) over the problems, "
            f"at {span or 'any number of'} labels; lower is better."
        )
    if reference:
        legend += f" Saving: how many times fewer labels than {reference} reach the same regret."
    return _table(f"Overall, on {problems} problem{'s' * (problems > 1)}", frame, cells, legend)


def pairwise(frame: pd.DataFrame) -> Table:
    def cells(row: Row) -> dict[str, str]:
        interval = "" if math.isnan(row["low"]) else f"{row['low']:.2f} to {row['high']:.2f}"
        names = {"policy": row["policy"], "rival": row["rival"]}
        return names | {"probability": f"{row['probability']:.2f}", "95% interval": interval}

    legend = "On the same instance of a problem drawn at random. A tie counts half."
    return _table("The probability that a policy beats a rival", frame, cells, legend)


def paired_tests(frame: pd.DataFrame) -> Table:
    def cells(row: Row) -> dict[str, str]:
        names = {name: row[name] for name in ("problem", "policy", "rival")}
        return names | {"difference": number(row["difference"]), "p": number(row["p_value"], 2)}

    legend = "Student's paired test on shared instances, with Holm's correction within a problem."
    metric = frame["metric"].iloc[0] if len(frame) else "policies"
    return _table(f"Paired tests of {metric}", frame, cells, legend)


def efficiency(frame: pd.DataFrame, reference: str) -> Table:
    def cells(row: Row) -> dict[str, str]:
        return {
            "problem": row["problem"],
            "policy": row["policy"],
            "regret": number(row["target"]),
            "saving": _bounded(row["saving"], row["bound"]),
            "95% interval": _interval(row["low"], row["high"], digits=2),
        }

    legend = (
        f"A saving of 3 reaches that regret with 3 times fewer labels than {reference}; "
        "0.5 needs twice as many. <= and >= mark a count outside the checkpoints."
    )
    return _table(f"Label efficiency against {reference}", frame, cells, legend)


def labels_to_reach(frame: pd.DataFrame) -> Table:
    def cells(row: Row) -> dict[str, str]:
        return {
            "problem": row["problem"],
            "policy": row["policy"],
            "labels": _bounded(row["labels"], row["bound"], digits=1),
            "95% interval": _interval(row["low"], row["high"], digits=1),
        }

    legend = ">= marks a target that was not reached within the budget."
    return _table(
        f"Labels to reach a mean regret of {frame['target'].iloc[0]:g}", frame, cells, legend
    )


def failure_lines(failures: pd.DataFrame, most: int = 10) -> list[str]:
    """Each policy's failures, with the first error of each kind."""
    lines = []
    for (policy, status), runs in failures.groupby(["policy", "status"], sort=False):
        first, count = runs.iloc[0], len(runs)
        what = "timed out" if status == "timeout" else "failed"
        lines.append(
            f"{policy}: {count} run{'s' * (count > 1)} {what}, "
            f"first run {first['run']} on {first['problem']}: {first['error']}"
        )
    return lines[:most] + [f"... and {len(lines) - most} more"] * (len(lines) > most)


def _table(
    title: str, frame: pd.DataFrame, cells: Callable[[Row], dict[str, str]], legend: str
) -> Table:
    rows = [cells(row) for row in frame.to_dict("records")]
    if not rows:
        return Table(title, pd.DataFrame(columns=["policy"]), "There is nothing to compare.")
    return Table(title, pd.DataFrame(rows), legend)


def _interval(low: float, high: float, digits: int = 3) -> str:
    if math.isnan(low) or (low == 0 and high == math.inf):
        return ""
    if high == math.inf:
        return f">= {number(low, digits)}"
    return f"{number(low, digits)} to {number(high, digits)}"


def _bounded(value: float, bound: str, digits: int = 2) -> str:
    return _SIGNS[bound] + number(value, digits) if bound in _SIGNS else cell(bound)


def _duration(seconds: float) -> str:
    if math.isnan(seconds):
        return ""
    return f"{seconds * 1000:.0f} ms" if seconds < 0.9995 else f"{number(seconds, 2)} s"


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {what}" for what, count in counts.items() if count)
