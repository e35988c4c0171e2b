"""Finding the header among a file's rows, and collecting the cells below it."""

import difflib
import operator
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import pandas as pd

import arb

K = TypeVar("K")
Row = Sequence[Any]

HEADER_SEARCH = 100  # rows
MAX_CELLS = 2 * 10**7  # of the columns that are used

_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|totale?|totaal):?")


def plain(text: object) -> str:
    """A name or a label without its case, padding and typography."""
    if isinstance(text, float) and text.is_integer():
        text = int(text)
    return " ".join(
        unicodedata.normalize("NFKC", str(text)).replace("\ufeff", "").split()
    ).casefold()


def has(row: Row, columns: list[str]) -> bool:
    return set(map(plain, columns)) <= set(map(plain, row))


def find_header(candidates: Mapping[K, Row], columns: list[str]) -> K:
    """The key of the first candidate row that has all the columns."""
    wanted = set(map(plain, columns))
    matches = {key: len(wanted & set(map(plain, row))) for key, row in candidates.items()}
    if not matches:
        raise arb.InputError("it is empty")

    def likelihood(key: K) -> tuple[int, int]:
        # Among rows that lack some, the widest gives the most helpful message.
        return matches[key], 0 if matches[key] == len(wanted) else sum(map(bool, candidates[key]))

    best = max(matches, key=likelihood)
    places(candidates[best], columns)
    return best


def places(header: Row, columns: list[str]) -> list[int]:
    written, folded = [str(name).strip() for name in header], [plain(name) for name in header]
    found = []
    for column in columns:
        names, name = (written, column) if column in written else (folded, plain(column))
        if names.count(name) > 1:
            raise arb.InputError(f"it has more than one column {column!r}; rename the others")
        if name not in names:
            nearest = difflib.get_close_matches(name, folded, n=1)
            listed = ", ".join(written[:10])[:200] + ", ..." * (len(written) > 10)
            mend = (
                f"did you mean {written[folded.index(nearest[0])]!r}?"
                if nearest
                else f"it has {listed!r}"
            )
            raise arb.InputError(f"it has no column {column!r}; {mend}")
        found.append(names.index(name))
    if len(set(found)) < len(found):
        raise arb.InputError("a column is named twice among the label and the features")
    return found


def collect(numbered: Iterable[tuple[int, Row]], columns: list[str]) -> pd.DataFrame:
    """The columns' cells from rows that start with the header.

    Blank rows and repeats of the header are skipped. A footnote and a final row of totals are
    kept as rows of missing values, so that they are counted when dropped.
    """
    rows = iter(numbered)
    _, header = next(rows)
    pick, blank = operator.itemgetter(*places(header, columns)), ("",) * len(columns)
    named = max(place for place, name in enumerate(header) if plain(name)) + 1
    numbers, cells, width, last = [], [], 0, header
    for number, row in rows:
        if not any(str(cell).strip() for cell in row) or row == header:
            continue
        numbers.append(number)
        if len(row) < named and sum(map(bool, row)) == 1:
            cells.append(blank)
            continue
        width, last = width or max(len(row), named), row
        if len(row) != width or any(row[len(header) :]):
            raise arb.InputError(
                f"row {number} has {len(row)} cells, and the header {len(header)}; "
                "quote any cell that holds the separator"
            )
        cells.append(pick(row))
        if not len(cells) % 10_000:
            check_count(len(cells), len(columns))
    if any(_TOTAL.fullmatch(plain(cell)) for cell in last[:2]) and last is not header:
        cells[next(i for i in reversed(range(len(cells))) if cells[i] is not blank)] = blank
    return pd.DataFrame(cells, numbers, columns, dtype=object)


def from_frame(frame: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    check_count(len(frame), len(columns))
    chosen = frame.iloc[:, places(list(frame.columns), columns)]
    return chosen.set_axis(columns, axis=1).set_axis(range(1, len(frame) + 1))


def check_count(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise arb.InputError(
            f"the columns named have over {MAX_CELLS:,} cells; use a sample of rows"
        )
