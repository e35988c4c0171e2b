"""Weka's ARFF, in which OpenML and the UCI repository keep many tables."""

import csv
import io
import re
from collections.abc import Iterator

from arb.errors import InputError
from arb.reading.cells import Cells, from_columns
from arb.reading.layout import Layout, Pattern, Row
from arb.reading.names import Wanted
from arb.reading.options import check_shape
from arb.reading.rows import in_columns, long_cells, wrong_width

_START = re.compile(rb"\s*+(?:%[^\r\n]*+\s*+)*+@relation\s", re.IGNORECASE)
_ATTRIBUTE = re.compile(
    r"""@attribute\s+(?:(['"])(?P<quoted>(?:\\.|.)*?)\1|(?P<bare>[^\s{]+))\s*(?P<type>.*)""",
    re.IGNORECASE,
)
_FIRST_QUOTE = re.compile(r"""(?:^|,)\s*(['"])""")
_SPARSE_PLACE = re.compile(r"(^|,)\s*(\d+)\s+")

Lines = Iterator[tuple[int, str]]


def is_arff(data: bytes) -> bool:
    return bool(_START.match(data))


def read_arff(data: bytes, wanted: Wanted) -> Cells:
    """`data` is UTF-8."""
    numbered = enumerate(map(str.strip, io.TextIOWrapper(io.BytesIO(data), "utf-8")), 1)
    lines = ((number, line) for number, line in numbered if line and not line.startswith("%"))
    names, types = _attributes(lines)
    check_shape(data.count(b"\n"), wanted.count(len(names)))
    with long_cells():
        columns, numbers = in_columns(_rows(lines, types), len(names))
    layout = Layout(names, [], Pattern(len(names), len(names), frozenset()))
    cells = from_columns(columns, numbers, layout)
    nominal = [kind.startswith("{") for kind in types]
    cells.categories, cells.separator = set(cells.frame.columns[nominal]), ","
    return cells


def _attributes(lines: Lines) -> tuple[list[str], list[str]]:
    """The columns' names and types. It takes the lines up to ``@data``."""
    names, types = [], []
    for _, line in lines:
        if match := _ATTRIBUTE.match(line):
            names.append(match["bare"] or re.sub(r"\\(.)", r"\1", match["quoted"]))
            types.append(match["type"])
        elif line.lower().startswith("@data") and names:
            return names, types
    raise InputError("it starts as ARFF does, but lacks @attribute lines followed by @data")


def _rows(lines: Lines, types: list[str]) -> Iterator[Row]:
    # What a sparse row leaves out is 0 or, in a category, its first value.
    zeros = [_split(kind.strip("{}"))[0] if kind.startswith("{") else "0" for kind in types]
    for number, line in lines:
        try:
            if line.startswith("{"):
                cells, pairs = list(zeros), _split(_SPARSE_PLACE.sub(r"\1\2,", line[1:-1]))
                for place, cell in zip(pairs[::2], pairs[1::2], strict=False):
                    cells[int(place)] = cell
            else:
                cells = _split(line)
        except (csv.Error, ValueError, IndexError):
            raise InputError(f"row {number} is not valid ARFF; mend or remove it") from None
        if len(cells) == len(types) + 1 and not cells[-1]:  # a comma at the end of the line
            cells.pop()
        if len(cells) != len(types):
            raise wrong_width(number, len(cells), len(types))
        yield Row(number, cells)


def _split(line: str) -> list[str]:
    quote = match[1] if (match := _FIRST_QUOTE.search(line)) else "'"
    return next(csv.reader([line], quotechar=quote, escapechar="\\", skipinitialspace=True)) or [""]
