"""A table for people, and its forms in a terminal, a notebook, Markdown and LaTeX."""

import html
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd
from rich.console import Group, RenderableType

from arb.render.terminal import new_table, plain
from arb.render.text import cell, for_latex, for_markdown, wrapped

_WORDS = ("problem", "policy", "rival", "note")
_NAME_WIDTH = 28
_LATEX_ROWS = 40  # as many as fit a page


@dataclass(frozen=True)
class Table:
    """Cells as text. Rows are grouped by the column `problem`, and `note` is a remark on a row."""

    title: str
    cells: pd.DataFrame
    legend: str
    words: tuple[str, ...] = _WORDS  # the columns that do not hold numbers

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Table":
        words = tuple(str(name) for name in frame if not pd.api.types.is_numeric_dtype(frame[name]))
        return cls("", frame.map(cell), "", words)

    @property
    def shown(self) -> pd.DataFrame:
        unused = "note" in self.cells and not self.cells["note"].any()
        return self.cells.drop(columns="note") if unused else self.cells

    @property
    def grouped(self) -> bool:
        return {"problem", "policy"} <= set(self.cells)

    def groups(self) -> Iterator[tuple[str, list[dict[str, str]]]]:
        rows = self.shown
        parts = rows.groupby("problem", sort=False) if self.grouped else [("", rows)]
        for problem, part in parts:
            records = (part.drop(columns="problem") if self.grouped else part).to_dict("records")
            yield str(problem), [{str(k): v for k, v in row.items()} for row in records]


def for_terminal(tables: list[Table]) -> RenderableType:
    parts: list[RenderableType] = []
    for table in tables:
        parts += ["", plain(table.title, "bold")]
        names = [name for name in table.cells.columns if name not in ("problem", "note")]
        # One width for each column throughout, so that the problems' tables line up.
        widths = {name: max(map(len, [name, *table.cells[name]])) for name in names}
        for problem, rows in table.groups():
            grid = new_table({name: name not in table.words for name in names})
            for column, name in zip(grid.columns, names, strict=True):
                if name not in table.words:
                    column.header = plain(name.rjust(widths[name]))
            for row in rows:
                for name in {"policy", "rival"} & set(row):
                    row[name] = "\n ".join(wrapped(row[name], _NAME_WIDTH))
                if row.get("note"):
                    row["policy"] += f"\n ({row['note']})"
                grid.add_row(*(plain(row[n]) for n in names), style="bold" if _leads(row) else None)
            heading = plain("\n ".join(wrapped(problem, 78)), "bold cyan")
            parts += ["", heading, grid] if problem else ["", grid]
        if table.legend:
            parts += ["", plain(table.legend, "dim")]
    return Group(*parts[1:])


def for_notebook(tables: list[Table]) -> str:
    body = "".join(
        f"<p><b>{html.escape(table.title)}</b></p>{table.shown.to_html(index=False)}"
        f"<p><small>{html.escape(table.legend)}</small></p>"
        for table in tables
    )
    # The classes keep MathJax from reading dollar signs in names.
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def as_markdown(table: Table) -> str:
    names = list(table.shown.columns)
    rule = ["---" if name in table.words else "---:" for name in names]
    rows = [map(for_markdown, row) for row in table.shown.itertuples(index=False)]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in [map(for_markdown, names), rule, *rows])
    parts = [table.title and f"**{for_markdown(table.title)}**", grid, for_markdown(table.legend)]
    return "\n\n".join(filter(None, parts)) + "\n"


def as_latex(table: Table) -> str:
    """Tabulars for the booktabs package, a page long at most, with a caption as a comment."""
    names = [name for name in table.shown.columns if name != "problem" or not table.grouped]
    pages: list[list[str]] = [[]]
    for problem, rows in table.groups():
        if pages[-1] and len(pages[-1]) + len(rows) > _LATEX_ROWS:
            pages.append([])
        pages[-1].append(r"\midrule")
        if problem:
            heading = rf"\emph{{{_latex_lines(problem, 80)}}}"
            pages[-1].append(rf"\multicolumn{{{len(names)}}}{{l}}{{{heading}}} \\")
        for row in rows:
            cells = (_latex_lines(row[name], _NAME_WIDTH) for name in names)
            bold = (rf"\textbf{{{text}}}" if text and _leads(row) else text for text in cells)
            pages[-1].append(" & ".join(bold) + r" \\")
    aligned = "".join("l" if name in table.words else "r" for name in names)
    top = [
        rf"\begin{{tabular}}{{{aligned}}}",
        r"\toprule",
        " & ".join(map(for_latex, names)) + r" \\",
    ]
    lines = [f"% {for_latex(table.title)}. {for_latex(table.legend)}"] if table.title else []
    for page in pages:
        lines += [*top, *page, r"\bottomrule", r"\end{tabular}", ""]
    return "\n".join(lines)


def _latex_lines(text: str, width: int) -> str:
    if len(text) <= width:
        return for_latex(text)
    lines = r"\\".join(map(for_latex, wrapped(text, width)))
    return rf"\begin{{tabular}}[t]{{@{{}}l@{{}}}}{lines}\end{{tabular}}"


def _leads(row: dict[str, str]) -> bool:
    return row.get("rank") == "1"
