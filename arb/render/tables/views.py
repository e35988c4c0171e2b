"""The leaderboards as tables for people: by problem, and overall."""

import math
from collections.abc import Collection

import pandas as pd

from arb.analysis.audit import with_earned_ranks
from arb.analysis.overall import FLOOR
from arb.contracts.goals import WHOLE_POOL
from arb.contracts.records import Manifest
from arb.maths.arrays import Array
from arb.render.tables import marks
from arb.render.tables.cells import (
    ROUNDS_LEGEND,
    Row,
    form_of_counts,
    lacking,
    model_note,
    reference_name,
    shown_rank,
    shown_rounds,
    standing,
    tabulated,
)
from arb.render.tables.stops import FAULT_NOTES, audit, caveats, stops, tiers
from arb.render.tables.table import Table
from arb.render.tables.text import bounded, cell, number
from arb.support.words import counted

_RANK = (
    "Rank: 1 + the number of policies that are significantly better (paired tests, Holm, 5%), "
    "and never above a policy with a better mean."
)
_SAVING_SPANS = {
    "final": ", at the last checkpoint alone, so a better score may come with a smaller saving",
    "mean": ", on average over those checkpoints",
}


def leaderboard(board: pd.DataFrame, manifest: Manifest) -> Table:
    metric, budget = manifest.goal.metric, manifest.settings.budget
    if len(board):
        metric, budget = board.iloc[0][["metric", "budget"]]
    at_stop = "verdict" in board
    at_end = budget == manifest.settings.budget
    digits = manifest.goal.digits

    def cells(row: Row) -> dict[str, str]:
        counts = {"not stopped": row["censored"]} if at_stop else {"stopped early": row["stopped"]}
        return standing(row, manifest) | {
            "mean": number(row["mean"], digits),
            "95% interval": marks.interval(manifest, row["low"], row["high"], digits),
            "n": str(row["n"]),
            **({"rounds": shown_rounds(row)} if at_end else {}),
            "time": _duration(row["seconds"]),
            "note": lacking(row, counts),
        }

    higher = any(entry.name == metric and entry.higher_is_better for entry in manifest.metrics)
    when = "at the stop" if at_stop else after(budget, manifest)
    better = "higher" if higher else "lower"
    title = f"Mean {metric} {when} ({better} is better; seed {manifest.settings.seed})"
    legend = "Rank: by labels at the stop." if at_stop else _RANK
    if board["rank"].isna().any():
        legend += " A policy that lacks runs has no rank, and its mean may flatter it."
    if at_end:
        legend += f" {ROUNDS_LEGEND}"
    return tabulated(title, board, cells, legend + " Time: the policy's own, per run.")


def after(budget: int, manifest: Manifest) -> str:
    is_whole = manifest.goal.reads_everything and budget == WHOLE_POOL
    return "at the end" if is_whole else f"after {budget:,} labels"


def leaderboards(boards: list[pd.DataFrame], manifest: Manifest) -> list[Table]:
    """A table for each metric. At the stop, the goal's has two: the labels, and the audit."""
    tables = []
    for board in boards:
        if "verdict" in board and (board["metric"] == manifest.goal.metric).all():
            tables += [stops(board, manifest), audit(board, manifest)]
        else:
            tables.append(leaderboard(board, manifest))
    return tables


def overall(
    frame: pd.DataFrame, manifest: Manifest, budgets: Array | None, other_models: Collection[str]
) -> Table:
    """`budgets` are those scored, or None where the score is of labels at the stop."""
    references, problems = frame["reference"].dropna().unique(), len(manifest.problems)
    form = form_of_counts(manifest) if budgets is None else number

    def cells(row: Row) -> dict[str, str]:
        bound = "at least" if row.get("censored") and not math.isnan(row["score"]) else ""
        high = math.inf if bound else row["high"]
        shown = {
            "rank": shown_rank(row, manifest),
            "policy": row["policy"],
            "score": bounded(row["score"], bound, 3, form),
            "95% interval": marks.interval(manifest, row["low"], high, form=form),
        }
        if len(references):
            shown["saving"] = bounded(row["saving"], row["saving_bound"])
            spread = marks.interval(manifest, row["saving_low"], row["saving_high"], digits=2)
            if spread and not row["saving_bound"]:
                shown["saving"] += f" ({spread})"
        if budgets is None:
            shown["promise"] = cell(row["verdict"])
        return shown | {"note": _overall_note(row, problems) or model_note(row, other_models)}

    is_span = budgets is not None and len(budgets) > 1
    if budgets is None:
        legend = (
            "Score: the geometric mean, over problems, of mean labels spent; lower is better. "
            f"{tiers(manifest)} Promise: the worst verdict on any problem; open means that these "
            f"runs cannot tell. {caveats(frame)}"
        )
    elif manifest.goal.reads_everything:
        legend = (
            f"Score: the geometric mean, over problems, of {manifest.goal.loss_shown}; "
            "lower is better."
        )
    else:
        span = " to ".join(dict.fromkeys(f"{end:,.0f}" for end in [*budgets[:1], *budgets[-1:]]))
        when = "and over all checkpoints from" if is_span else "at"
        legend = (
            f"Score: the geometric mean of {manifest.goal.loss_shown.format(floor=FLOOR)} over the "
            f"problems, {when} {span or 'any number of'} labels; lower is better."
        )
    if len(references):
        span = _SAVING_SPANS[manifest.goal.saving] if is_span else ""
        if manifest.settings.recall:
            span = f" of {manifest.settings.recall:g}"
        legend += (
            f" Saving: how many times fewer labels than {reference_name(frame, manifest)} reach "
            f"the same {manifest.goal.shown}{span}."
        )
    title = f"Overall, on {counted(problems, 'problem')}"
    return tabulated(title, with_earned_ranks(frame), cells, legend)


def _overall_note(row: Row, problems: int) -> str:
    notes = [row["left_out"] and f"left out of {row['left_out']} of {problems}"]
    notes.append(lacking(row, {"left out": 0}))
    if row.get("stopped") == 0 and row["problems"]:
        notes.append("never stopped")
    elif fault := next((fault for fault in FAULT_NOTES if row.get(fault)), None):
        notes.append(f"{FAULT_NOTES[fault]} on {row[fault]} of {problems}")
    if outside := row.get("outside_assumptions"):
        notes.append(f"{marks.OUTSIDE} on {outside} of {problems}")
    if row["problems"] < problems and not any(notes):
        notes.append(f"comparable on {row['problems']} of {problems} problems")
    return ", ".join(filter(None, notes))


def failure_lines(failures: pd.DataFrame, most: int = 10) -> list[str]:
    """Each policy's failures, with the first error of each kind."""
    lines = []
    for (policy, status), runs in failures.groupby(["policy", "status"], sort=False):
        first, count = runs.iloc[0], len(runs)
        what = "timed out" if status == "timeout" else "failed"
        lines.append(
            f"{policy}: {counted(count, 'run')} {what}, "
            f"first run {first['run']} on {first['problem']}: {first['error']}"
        )
    if len(lines) > most:
        lines[most:] = [f"... and {len(lines) - most} more"]
    return lines


def _duration(seconds: float) -> str:
    if math.isnan(seconds):
        return ""
    return f"{seconds * 1000:.0f} ms" if seconds < 0.9995 else f"{number(seconds, 2)} s"
