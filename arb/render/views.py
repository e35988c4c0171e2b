"""Each frame of statistics as a table for people."""

import math
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import pandas as pd

from arb.analysis.overall import FLOOR
from arb.contracts.records import Manifest
from arb.maths.arrays import Array
from arb.render.tables import Table
from arb.render.text import cell, number

Row = Mapping[Hashable, Any]

_RANK = "Rank: 1 + the number of policies that are significantly better (paired tests, Holm, 5%)."
_SIGNS = {"": "", "at least": ">= ", "at most": "<= "}


def leaderboard(board: pd.DataFrame, manifest: Manifest) -> Table:
    metric, budget = board.iloc[0][["metric", "budget"]] if len(board) else ("regret", 0)
    settings, at_stop = manifest.settings, "verdict" in board

    def cells(row: Row) -> dict[str, str]:
        counts = {"not stopped": row["censored"]} if at_stop else {"stopped early": row["stopped"]}
        return (
            _standing(row)
            | {"mean": number(row["mean"]), "95% interval": _interval(row["low"], row["high"])}
            | {"n": str(row["n"]), "time": _duration(row["seconds"]), "note": _lacks(row, counts)}
        )

    higher = any(entry.name == metric and entry.higher_is_better for entry in manifest.metrics)
    when = "at the stop" if at_stop else f"after {budget:,} labels"
    better = "higher" if higher else "lower"
    title = f"Mean {metric} {when} ({better} is better; seed {settings.seed})"
    lacking = " A policy that lacks runs has no rank, and its mean may flatter it."
    legend = "Rank: by labels at the stop." if at_stop else _RANK
    legend += lacking * bool(board["rank"].isna().any())
    return _table(title, board, cells, legend + " Time: the policy's own, per run.")


def stops(board: pd.DataFrame, manifest: Manifest) -> Table:
    def cells(row: Row) -> dict[str, str]:
        at_least = 2 * row["censored"] >= row["n"] > 0
        note = _lacks(row, {"censored": row["censored"]})
        return _standing(row) | {
            "median": _bounded(row["labels"], "at least" * at_least, digits=3),
            "95% interval": _interval(row["labels_low"], row["labels_high"]),
            "per H": number(row["labels_per_complexity"], 2),
            "note": ", ".join(
                filter(None, ["breaks its promise" * (row["verdict"] == "broken"), note])
            ),
        }

    legend = (
        "Rank: 1 + the number of policies that stop significantly sooner. Below those that always "
        "stop come those with censored runs, which did not, and then those that break their "
        "promise. Per H: labels over the paper's complexity."
    )
    settings = manifest.settings
    title = f"Labels at the stop (epsilon {settings.epsilon:g}, seed {settings.seed})"
    return _table(title, board, cells, legend)


def audit(board: pd.DataFrame, manifest: Manifest) -> Table:
    settings = manifest.settings

    def cells(row: Row) -> dict[str, str]:
        return {
            "problem": row["problem"],
            "policy": row["policy"],
            "regret": number(row["mean"], 2),
            "misses": f"{row['over_epsilon']}/{settings.runs}",
            "95% interval": _interval(row["miss_low"], row["miss_high"], digits=2),
            "promise": row["verdict"],
            "note": "outside its assumptions" * bool(row["outside_assumptions"]),
        }

    legend = (
        "Regret: the mean. A miss is a stop with regret above epsilon. The promise is kept if the "
        "exact interval for its probability lies below delta, broken if above, and otherwise open. "
        "Runs that did not stop widen the interval."
    )
    title = f"PAC audit (epsilon {settings.epsilon:g}, delta {settings.delta:g})"
    return _table(title, board, cells, legend)


def leaderboards(boards: list[pd.DataFrame], manifest: Manifest) -> list[Table]:
    """A table for each metric. At the stop, regret has two: the labels, and the audit."""
    tables = []
    for board in boards:
        if "verdict" in board and (board["metric"] == "regret").all():
            tables += [stops(board, manifest), audit(board, manifest)]
        else:
            tables.append(leaderboard(board, manifest))
    return tables


def overall(frame: pd.DataFrame, manifest: Manifest, budgets: Array | None) -> Table:
    """`budgets` are those scored, or None where the score is of labels at the stop."""
    reference, problems = frame["reference"].iloc[0], len(manifest.problems)

    def cells(row: Row) -> dict[str, str]:
        note = _lacks(row, {})
        for fault, what in (("broken", "breaks its promise"), ("censored", "censored")):
            if row.get(fault):
                note = note or f"{what} on {row[fault]} of {problems}"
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
        legend = "Score: the geometric mean, over problems, of mean labels spent."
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


def _standing(row: Row) -> dict[str, str]:
    return {"problem": row["problem"], "rank": cell(row["rank"]) or "-", "policy": row["policy"]}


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


def _lacks(row: Row, more: dict[str, int]) -> str:
    counts = {"failed": row["failed"], "missing": row["missing"]} | more
    return ", ".join(f"{count} {what}" for what, count in counts.items() if count)
