"""The flags that say how to read a user's table. They are the parameters of the problem `pool`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import typer

from arb.cli.options import option

File = Annotated[str, typer.Argument(metavar="FILE")]
Label = Annotated[str, option("COLUMN", "The column of labels.", "--label")]
Positive = Annotated[str | None, option("VALUE", "The label that counts as positive.")]
Threshold = Annotated[float | None, option("T", "For numbers: the least that is positive.")]
Ignore = Annotated[str | None, option("A+B", "Columns to leave out.")]
Features = Annotated[str | None, option("A+B", "Columns to use. [default: all]")]
Categories = Annotated[str | None, option("A+B", "Columns whose numbers are only codes.")]
Missing = Annotated[str | None, option("A+B", "Further values that stand for a gap.")]
Header = Annotated[
    bool | None,
    typer.Option("--header/--no-header", help="Whether it has a row of names.", show_default=False),
]
Sheet = Annotated[str | None, option("NAME", "Which sheet of a spreadsheet.")]
Member = Annotated[str | None, option("NAME", "Which file of a zip.")]
Decimal = Annotated[
    Literal["point", "comma"] | None, typer.Option(help="The decimal mark, if in doubt.")
]
Dates = Annotated[
    Literal["day-first", "month-first"] | None, typer.Option(help="Their order, if in doubt.")
]
Encoding = Annotated[str | None, option("NAME", "The text's encoding, if in doubt.")]

_LISTS = ("ignore", "features", "categories", "missing")
_OTHERS = ("positive", "threshold", "header", "sheet", "member", "decimal", "dates", "encoding")


def table_options(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a command's flags that are given and are about the table, with lists split at +."""
    lists = {name: flags[name].split("+") for name in _LISTS if flags.get(name)}
    return {name: flags[name] for name in _OTHERS if flags.get(name) is not None} | lists
