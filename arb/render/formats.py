"""Frames as CSV, JSON, Markdown and LaTeX."""

import json
import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from arb.render import text


def as_csv(frame: pd.DataFrame) -> str:
    safe = frame.rename(columns=text.for_csv)
    for name in safe.columns:
        if not pd.api.types.is_numeric_dtype(safe[name]):
            safe[name] = safe[name].map(lambda x: text.for_csv(x) if isinstance(x, str) else x)
    return safe.to_csv(index=False, lineterminator="\n")


def as_json(frame: pd.DataFrame) -> str:
    """A list of rows, with every digit: pandas' own writer rounds."""
    rows = (json.dumps({k: _json(v) for k, v in row.items()}) for row in frame.to_dict("records"))
    return "[\n" + ",\n".join(rows) + "\n]\n"


def as_markdown(frame: pd.DataFrame) -> str:
    header, *rows = _cells(frame, text.for_markdown)
    rule = ["---:" if right else "---" for right in _is_numeric(frame)]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *rows])


def as_latex(frame: pd.DataFrame) -> str:
    """A tabular for the booktabs package."""
    header, *rows = (" & ".join(row) + r" \\" for row in _cells(frame, text.for_latex))
    columns = "".join("r" if right else "l" for right in _is_numeric(frame))
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


WRITERS = {"csv": as_csv, "json": as_json, "markdown": as_markdown, "latex": as_latex}


def _json(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _cells(frame: pd.DataFrame, escape: Callable[[str], str]) -> list[list[str]]:
    rows = [list(frame.columns), *(row.values() for row in frame.to_dict("records"))]
    return [[escape(text.cell(value)) for value in row] for row in rows]


def _is_numeric(frame: pd.DataFrame) -> list[bool]:
    return [pd.api.types.is_numeric_dtype(frame[name]) for name in frame.columns]
