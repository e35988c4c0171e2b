"""The flags that say how to read a user's table. They are the parameters of the problem `pool`."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

import typer

from arb.cli.options import option
from arb.errors import InputError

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
# The user's own text, which is in quotes, or else an option as a spec has it.
_QUOTED_OR_OPTION = re.compile(
    rf"""(?<!\w)(['"]).*?\1(?!\w)|(?<= )(?P<name>{"|".join(_LISTS + _OTHERS)})=(?P<value>[\w"]?)"""
)


def table_options(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a command's flags that are given and are about the table, with lists split at +."""
    lists = {name: flags[name].split("+") for name in _LISTS if flags.get(name)}
    return {name: flags[name] for name in _OTHERS if flags.get(name) is not None} | lists


def with_flags(message: str) -> str:
    """The reader advises `positive=yes`, where these commands take `--positive yes`."""

    def as_flag(found: re.Match[str]) -> str:
        return f"--{found['name']} {found['value']}".rstrip() if found["name"] else found[0]

    return _QUOTED_OR_OPTION.sub(as_flag, message).replace("--header true", "--header")


@contextlib.contextmanager
def advising_flags() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(with_flags(str(error))) from None
