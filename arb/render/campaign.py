"""A campaign's rows as a file that a spreadsheet opens, and its status for a terminal."""

import io
import math
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Group, RenderableType

from arb import files
from arb.errors import InputError, missing_extra
from arb.render import terminal
from arb.render.formats import as_csv_for_excel

# A spreadsheet shows such a number as it was typed: with no zero before it, and every digit.
_KEPT_NUMBER = r"-?(0|[1-9]\d{0,10})(\.\d+)?"
_SHEET_ROWS, _SHEET_COLUMNS = 2**20 - 1, 2**14
_CHOICES_LENGTH = 255  # Excel's limit on a list to choose from
_WIDTHS = 10, 40  # of a column, in characters


def check_fits(path: Path, rows: int, columns: int) -> None:
    if files.format_of(path, ["csv", "xlsx"]) == "csv":
        return
    if not (find_spec("xlsxwriter") and find_spec("python_calamine")):
        raise missing_extra("a spreadsheet", "data")
    if rows > _SHEET_ROWS or columns > _SHEET_COLUMNS:
        raise InputError(f"{rows:,} rows of {columns:,} columns do not fit a sheet; write a .csv")


def write_rows(path: Path, rows: pd.DataFrame, choices: Sequence[str] = ()) -> None:
    is_sheet = path.suffix.lower() == ".xlsx"
    files.write(path, _as_xlsx(rows, choices) if is_sheet else as_csv_for_excel(rows))


def _as_xlsx(rows: pd.DataFrame, choices: Sequence[str]) -> bytes:
    """The first column holds ids, which stay text. The last offers the `choices` in a list."""
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        as_text = book.add_format({"num_format": "@"})
        for place, (name, column) in enumerate(rows.items()):
            cells = column.astype("string")
            longest = max([len(str(name)), *cells.head(100).str.len()])
            width = min(max(longest + 2, _WIDTHS[0]), _WIDTHS[1])
            sheet.set_column(place, place, width, as_text if place == 0 else None)
            sheet.write_string(0, place, str(name), bold)
            are_numbers = cells.str.fullmatch(_KEPT_NUMBER) | (column.dtype.kind == "f")
            for row, (cell, is_number) in enumerate(zip(cells, are_numbers, strict=True), 1):
                if is_number and place > 0:
                    sheet.write_number(row, place, float(cell))
                elif cell:
                    sheet.write_string(row, place, cell)
        sheet.freeze_panes(1, 1)
        if choices and len(",".join(choices)) <= _CHOICES_LENGTH and "," not in "".join(choices):
            last = rows.shape[1] - 1
            offer = {"validate": "list", "source": list(choices), "show_error": False}
            sheet.data_validation(1, last, len(rows), last, offer)
    return content.getvalue()


def status_view(status: Mapping[str, Any], history: pd.DataFrame) -> RenderableType:
    counts = {name: status[name] for name in ("labelled", "pending", "skipped", "unseen")}
    parts = ", ".join(f"{count:,} {name}" for name, count in counts.items())
    lines = [f"{sum(counts.values()):,} rows: {parts}", estimate_line(status)]
    if not len(history):
        return Group(*map(terminal.plain, lines))
    names = ["batch", "labelled", "reserved", "positive", "AUC", "95% interval", "on all rows"]
    table = terminal.new_table(dict.fromkeys(names, True))
    for stage in history.to_dict("records"):
        cells = [f"{stage[name]:,}" for name in ("batch", "labelled", "reserved", "positives")]
        if not math.isnan(stage["auc"]):
            cells += [f"{stage['auc']:.3f}", f"{stage['low']:.3f} to {stage['high']:.3f}"]
            cells += [f"{stage['overall']:.3f}"]
        table.add_row(*map(terminal.plain, cells))
    return Group(*map(terminal.plain, lines), "", table)


def estimate_line(status: Mapping[str, Any]) -> str:
    if status["auc"] is None:
        return "AUC: not known yet"
    return (
        f"AUC on the rows without a label: {status['auc']:.3f} "
        f"(95% interval {status['low']:.3f} to {status['high']:.3f})"
    )
