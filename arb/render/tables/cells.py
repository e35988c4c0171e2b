"""The cells that several tables share, and a table from the cells of its rows."""

import math
from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Any

import pandas as pd

from arb.contracts.records import Manifest
from arb.render.tables import marks
from arb.render.tables.table import Table
from arb.render.tables.text import Form, cell, number, scientific

Row = Mapping[Hashable, Any]
ROUNDS_LEGEND = "Rounds: the median of the times that a run waited for labels."


def tabulated(
    title: str, frame: pd.DataFrame, cells: Callable[[Row], dict[str, str]], legend: str
) -> Table:
    rows = [cells(row) for row in frame.to_dict("records")]
    if not rows:
        return Table(title, pd.DataFrame(columns=["policy"]), "There is nothing to compare.")
    return Table(title, pd.DataFrame(rows), f"{legend} {marks.explained(rows)}".strip())


def standing(row: Row, manifest: Manifest) -> dict[str, str]:
    return {"problem": row["problem"], "rank": shown_rank(row, manifest), "policy": row["policy"]}


def shown_rank(row: Row, manifest: Manifest) -> str:
    """One run tells no policies apart, and would make them all look first."""
    return "-" if manifest.settings.runs < 2 or pd.isna(row["rank"]) else cell(row["rank"])


def form_of_counts(manifest: Manifest) -> Form:
    """One form for all counts of labels: with an exponent, if the largest would need one."""
    if "e" in number(manifest.settings.budget) and not manifest.goal.reads_everything:
        return lambda value, digits: scientific(value)
    return number


def reference_name(frame: pd.DataFrame, manifest: Manifest) -> str:
    names = frame["reference"].dropna().unique()
    if len(names) > 1:
        return f"{manifest.kind.reference} with the same learner"
    return str(names[0]) if len(names) else "the reference"


def model_note(row: Row, other_models: Collection[str]) -> str:
    has_saving = not math.isnan(row["saving"])
    return marks.OTHER_MODEL if has_saving and row["policy"] in other_models else ""


def shown_rounds(row: Row) -> str:
    if math.isnan(row["rounds"]):
        return "unknown" if row["n"] else ""
    return f"{row['rounds']:,.0f}"


def lacking(row: Row, more: dict[str, int]) -> str:
    counts = {"failed": row["failed"], "missing": row["missing"], "left out": row["left_out"]}
    counts |= more
    return ", ".join(f"{count} {what}" for what, count in counts.items() if count)
