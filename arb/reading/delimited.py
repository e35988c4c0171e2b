"""CSV and its kin: which character separates the cells, and the cells themselves."""

import contextlib
import csv
import io
import itertools
import re
import statistics
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from arb.errors import InputError
from arb.maths.arrays import Array
from arb.reading.cells import LONE_CELL, ROW_NAMES, Cells, from_columns
from arb.reading.layout import TOP_ROWS, Layout, Row, find_layout, is_value
from arb.reading.names import Wanted, holds, place_of
from arb.reading.options import MAX_BYTES, check_shape

_SEPARATORS = "\t;|, "  # where two fit equally, the later is likelier to lie inside cells
_TOP_BYTES, _FEWEST_TOP_LINES = 2**19, 10  # of very long lines, fewer are looked at
_BLOCK_BYTES, _BATCH_CELLS = 2**22, 2**19  # parsed at a time
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def read_delimited(data: bytes, wanted: Wanted, header: bool | None) -> Cells:
    """`data` is UTF-8."""
    lines = _top_lines(data)
    with long_cells():
        tops = {separator: _top_rows(lines, separator) for separator in _SEPARATORS}
        separator = _likeliest(tops, wanted.names)
        layout = find_layout(tops[separator], wanted.names, header)
        first = layout.body[0].number if layout.body else len(lines) + 1
        if _has_row_names(layout, quoted=bool(layout.body) and lines[first - 1].startswith('"')):
            layout = replace(layout, header=[ROW_NAMES, *layout.names()])
        for name in wanted.names:  # a wrong name is the likeliest fault, and the quickest to find
            if not holds(layout.names(), [name]):
                place_of(name, [name for name in layout.names() if name])

        named = max(place for place, name in enumerate(layout.names()) if name) + 1
        width = max(named, layout.pattern.width if layout.body else 0)
        start = len("".join(lines[: first - 1]).encode())
        count = _count_lines(data, start)
        check_shape(count, wanted.count(width))
        lone: list[int] = []
        if columns := _regular_columns(data, start, separator, width, count):
            numbers = np.arange(first, first + count)
        else:
            rows = _rows(data, start, first, separator)
            columns, numbers = in_columns(_checked(rows, layout, separator, width, lone), width)

    for column in columns[len(layout.names()) :]:
        if (position := pc.index(pc.not_equal(column, ""), True).as_py()) >= 0:
            raise wrong_width(numbers[position], width, len(layout.names()))
    cells = from_columns(columns, numbers, layout)
    cells.dropped[LONE_CELL] += lone
    cells.separator = separator
    return cells


@contextlib.contextmanager
def long_cells() -> Iterator[None]:
    """Lift the csv module's limit on a cell, which it keeps for the whole process."""
    limit = csv.field_size_limit(MAX_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(limit)


def wrong_width(number: int, cells: int, expected: int) -> InputError:
    mend = "quote any cell that holds the separator" if cells > expected else "add what it lacks"
    return InputError(f"row {number} has {cells} cells, and the table {expected} columns; {mend}")


def in_columns(rows: Iterable[Row], width: int) -> tuple[list[Any], Array]:
    """Rows of equal width as Arrow arrays of stripped text, and the rows' numbers."""
    rows, numbers = iter(rows), []
    chunks: list[list[Any]] = [[] for _ in range(width)]
    while batch := list(itertools.islice(rows, _BATCH_CELLS // width + 1)):
        numbers.append(np.array([row.number for row in batch]))
        flat = pa.array([row.cells for row in batch], pa.list_(pa.large_string())).flatten()
        flat = pc.ascii_trim_whitespace(flat)
        for place, column in enumerate(chunks):
            column.append(flat[place::width])
    columns = [pa.chunked_array(column, pa.large_string()) for column in chunks]
    return columns, np.concatenate([np.empty(0, int), *numbers])


def _top_lines(data: bytes) -> list[str]:
    lines = []
    for line in itertools.islice(_LINE.finditer(data), TOP_ROWS):
        lines.append(line[0].decode())
        if line.end() > _TOP_BYTES and len(lines) >= _FEWEST_TOP_LINES:
            break
    return lines


def _reader(lines: Iterable[str], separator: str) -> Any:
    if separator == " ":  # columns that are aligned by spaces may also end in some
        lines = (line.strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _unwrapped(cells: list[str], separator: str) -> list[str]:
    """A spreadsheet that took a whole line for one cell saves it inside another pair of quotes."""
    if len(cells) == 1 and separator != " ":
        with contextlib.suppress(csv.Error):
            return next(_reader(cells, separator)) or cells
    return cells


def _top_rows(lines: list[str], separator: str) -> list[Row]:
    rows, done = [], 0
    while done < len(lines):
        reader = _reader(lines[done:], separator)
        try:
            cells, taken = _unwrapped(next(reader), separator), reader.line_num
        except csv.Error:  # a stray quote in a title must not hide the header
            cells, taken = [lines[done]], 1
        if any(stripped := [cell.strip() for cell in cells]):
            rows.append(Row(done + 1, stripped))
        done += taken
    return rows


def _likeliest(tops: dict[str, list[Row]], names: Sequence[str]) -> str:
    """The separator that gives the named columns, rows of one width, and whole numbers."""
    steady = {separator: _steadiness(rows) for separator, rows in tops.items()}
    most = max(steady.values())

    def merit(separator: str) -> tuple[bool, bool, int, int]:
        rows = tops[separator]
        # Any text has spaces, so they must do as well as the best.
        is_steady = steady[separator] >= max(1, most if separator == " " else most / 2)
        has_names = any(holds(row.cells, names) for row in rows if len(row.cells) > 1)
        if not (is_steady or (names and has_names)):
            return False, False, 0, separator == ","
        in_values = sum(len(cell) for row in rows for cell in row.cells if is_value(cell))
        by_name = has_names and not all(map(str.isdecimal, names))
        return by_name and (is_steady or len(names) > 1), is_steady, in_values, steady[separator]

    return max(tops, key=merit)


def _steadiness(rows: list[Row]) -> int:
    """How many rows have the commonest width, of two or more, and follow another such."""
    widths = [len(row.cells) for row in rows]
    if sum(width > 1 for width in widths) <= len(widths) / 10:
        return 0
    usual = statistics.mode(width for width in widths if width > 1)
    return sum(a == b == usual for a, b in itertools.pairwise([*widths, widths[-1]]))


def _has_row_names(layout: Layout, quoted: bool) -> bool:
    """R starts each row with its name, and leaves that column out of the header."""
    rows = [row.cells for row in layout.body if len(row.cells) == len(layout.names()) + 1]
    if len(rows) <= len(layout.body) / 2 or not any(cells[-1] for cells in rows):
        return False
    firsts = [cells[0] for cells in rows]
    counted = firsts == [str(number + 1) for number in range(len(rows))]
    return len(set(firsts)) == len(rows) and (quoted or counted or not any(map(is_value, firsts)))


def _count_lines(data: bytes, start: int) -> int:
    ends = data.count(b"\n", start)
    if data.find(b"\r", start) >= 0:
        ends += data.count(b"\r", start) - data.count(b"\r\n", start)
    return ends if start == len(data) or data.endswith((b"\n", b"\r")) else ends + 1


def _regular_columns(data: bytes, start: int, separator: str, width: int, lines: int) -> list[Any]:
    """The columns by Arrow's parser, which is the faster, if each line is one row. Else none."""
    if separator == " " or data.find(f'{separator} "'.encode(), start) >= 0:
        return []  # Arrow would not take a quote after a space for a quote
    names = list(map(str, range(width)))
    try:
        columns = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:]),
            pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=separator, ignore_empty_lines=False, newlines_in_values=True
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
            ),
        ).columns
    except pa.ArrowInvalid:
        return []
    for place in range(width):  # one at a time, so that the table is never held twice
        columns[place] = pc.ascii_trim_whitespace(columns[place])
    return columns if len(columns[0]) == lines else []


def _rows(data: bytes, start: int, first: int, separator: str) -> Iterator[Row]:
    file = io.BytesIO(data)
    file.seek(start)
    reader, number = _reader(io.TextIOWrapper(file, "utf-8", newline=""), separator), first
    try:
        for cells in reader:
            yield Row(number, cells)
            number = first + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"row {number} is not valid CSV ({error}); look for a stray quote"
        ) from None


def _checked(
    rows: Iterable[Row], layout: Layout, separator: str, width: int, lone: list[int]
) -> Iterator[Row]:
    """The rows that have the table's width. The numbers of those with one cell go into `lone`."""
    for row in rows:
        if len(row.cells) == width:
            yield row
            continue
        cells = [cell.strip() for cell in _unwrapped(row.cells, separator)]
        if not any(cells) or cells == layout.header:
            continue
        is_data = '"' in row.cells[0] or layout.pattern.fits(cells) or cells[-1] == ""
        if len(cells) == width and is_data:
            yield Row(row.number, cells)
        elif len(row.cells) < width and sum(bool(cell.strip()) for cell in row.cells) == 1:
            lone.append(row.number)
        else:
            raise wrong_width(row.number, len(row.cells), width)
