"""Leaderboards for people: in a terminal and in a notebook."""

import html
import math
from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd
from rich.console import Group, RenderableType

from arb.analysis.records import Manifest
from arb.render.terminal import new_table, plain
from arb.render.text import cell, number

Row = Mapping[Hashable, Any]


def for_terminal(board: pd.DataFrame, manifest: Manifest) -> RenderableType:
    parts: list[RenderableType] = [plain(heading(board, manifest), "bold")]
    rows = readable(board, manifest)
    columns = [name for name in rows.columns if name != "problem"]
    # One width for each column throughout, so that the problems' tables line up.
    widths = {name: max(map(len, [name, *rows[name]])) for name in columns}
    for problem, standings in rows.groupby("problem", sort=False):
        table = new_table({name: name not in ("policy", "note") for name in columns})
        for column, name in zip(table.columns, columns, strict=True):
            column.header = plain(name.rjust(widths[name]) if column.no_wrap else name)
        table.columns[1].min_width = min(widths["policy"], 18)
        for row in standings[columns].itertuples(index=False):
            table.add_row(*map(plain, row), style="bold" if row[0] == "1" else None)
        parts += ["", plain(problem, "bold cyan"), table]
    return Group(*parts, "", plain(legend(board, manifest), "dim"))


def for_notebook(board: pd.DataFrame, manifest: Manifest) -> str:
    table = readable(board, manifest).set_index(["problem", "policy"]).to_html()
    title, footer = (html.escape(words(board, manifest)) for words in (heading, legend))
    # The classes keep MathJax from reading dollar signs in names.
    body = f"<p><b>{title}</b></p>{table}<p><small>{footer}</small></p>"
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def heading(board: pd.DataFrame, manifest: Manifest) -> str:
    settings = manifest.settings
    if board.empty:
        return "No policy has runs here"
    if _by_labels(board, manifest):
        promise = f"epsilon {settings.epsilon:g}, delta {settings.delta:g}"
        return f"Labels and {board['metric'].iloc[0]} at the stop ({promise}, seed {settings.seed})"
    metric, budget = board.iloc[0][["metric", "budget"]]
    higher = any(entry.name == metric and entry.higher_is_better for entry in manifest.metrics)
    better = "higher" if higher else "lower"
    return f"Mean {metric} after {budget:,} labels ({better} is better; seed {settings.seed})"


def legend(board: pd.DataFrame, manifest: Manifest) -> str:
    if _by_labels(board, manifest):
        return (
            "Rank: 1 + the number of policies that stop significantly sooner. Labels: the median. "
            "No rank unless every run stopped, and the promise was not shown to be broken."
        )
    text = (
        "Rank: 1 + the number of policies that are significantly better (paired tests, Holm, 5%)."
    )
    if board["rank"].isna().any():
        text += " A policy that lacks runs has no rank, and its mean may flatter it."
    return text


def readable(board: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """The columns that a reader needs, as text."""
    by_labels = _by_labels(board, manifest)
    columns = ["problem", "rank", "policy", "labels", "mean", "95% interval", "n", "note"]
    rows = [
        (
            row["problem"],
            cell(row["rank"]) or "-",
            row["policy"],
            number(row["labels"]),
            number(row["mean"]),
            "" if math.isnan(row["low"]) else f"{number(row['low'])} to {number(row['high'])}",
            str(row["n"]),
            _note(row, by_labels),
        )
        for row in board.to_dict("records")
    ]
    frame = pd.DataFrame(rows, columns=columns)
    unused = ["labels"] * (not by_labels) + ["note"] * (not frame["note"].any())
    return frame.drop(columns=unused)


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


def _by_labels(board: pd.DataFrame, manifest: Manifest) -> bool:
    settings = manifest.settings
    return settings.regime == "confidence" and bool((board["budget"] == settings.budget).all())


def _note(row: Row, by_labels: bool) -> str:
    counts = {"failed": row["failed"], "missing": row["missing"]}
    if by_labels:
        counts |= {"not stopped": row["n"] - row["stopped"], "over epsilon": row["over_epsilon"]}
    else:
        counts["stopped early"] = row["stopped"]
    return ", ".join(f"{count} {what}" for what, count in counts.items() if count)
