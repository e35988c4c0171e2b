"""The page that ``arb describe`` prints."""

import re
from dataclasses import dataclass
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table

from arb.render.terminal import new_table, plain


@dataclass(frozen=True)
class Description:
    title: str
    doc: str
    parameters: list[tuple[str, str, str]]  # the name, the value, and what is allowed
    facts: dict[str, Any]


def for_terminal(description: Description) -> RenderableType:
    parts: list[RenderableType] = [plain(description.title, "bold")]
    if description.doc:
        # Docstrings are wrapped for an editor; a line that explains a parameter stays its own.
        parts += ["", plain(re.sub(r"(?<!\n)\n(?![\n ]|[\w, ]+: )", " ", description.doc))]
    if description.parameters:
        table = new_table(dict.fromkeys(["parameter", "value", "allowed"], False))
        for row in description.parameters:
            table.add_row(*map(plain, row))
        parts += ["", table]
    if description.facts:
        facts = Table.grid(padding=(0, 2))
        facts.add_column(style="bold")
        facts.add_column(overflow="fold")
        for name, value in description.facts.items():
            facts.add_row(plain(name), plain(value))
        parts += ["", facts]
    return Group(*parts)
