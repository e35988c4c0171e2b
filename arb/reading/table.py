"""`arb.read_table`: a whole table, with each column of its kind."""

import warnings
from collections.abc import Hashable, Iterable
from numbers import Real

import numpy as np
import pandas as pd

from arb.errors import InputError
from arb.maths.arrays import Array
from arb.reading.columns import Typist
from arb.reading.labels import Positive, is_unlabelled, one_class, read_labels
from arb.reading.names import Wanted, pick
from arb.reading.options import DateOrder, Mark, Options
from arb.reading.sources import Source, naming, read_cells
from arb.reading.values import as_typed, spelled

Names = str | int | Iterable[str | int]


def read_table(
    path: Source,
    *,
    label: str | int | None = None,
    positive: Positive = None,
    threshold: float | None = None,
    features: Names | None = None,
    ignore: Names = (),
    categories: Names = (),
    text: Names = (),
    complete: bool = False,
    header: bool | None = None,
    missing: Names | float = (),
    decimal: Mark | None = None,
    dates: DateOrder | None = None,
    sheet: int | str | None = None,
    member: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """A file's table, with each column as numbers, categories, dates or text.

    The index holds the rows' numbers in the file. What could mean two things raises `InputError`,
    which names the row and the option that settles it. What was left out or assumed is given as a
    warning, and listed in ``attrs["notes"]``.

    path: CSV or the like, ARFF, a spreadsheet or Parquet, perhaps compressed; or a DataFrame.
    label: a column to read as 0 and 1, and put last. Rows without a label are dropped.
    positive: the label, or the labels, that count as 1. Not needed for 0/1, yes/no and the like.
    threshold: for a real-valued label, the least value that counts as 1.
    features, ignore: the columns to read, or to leave out. Faults in the others do not matter.
    categories: columns to read as categories, even if they look like numbers.
    text: columns to keep exactly as typed, such as ids.
    complete: drop the rows that have a gap in any column.
    header: whether the table has a row of names. Without one, columns go by number from 1.
    missing: further values that stand for a gap, such as -9.
    decimal, dates, encoding: needed only where the file leaves them in doubt.
    sheet, member: which sheet of a spreadsheet, or which file of a zip.
    """
    if label is None and (positive is not None or threshold is not None):
        raise InputError("positive= and threshold= describe the label; name it with label=")
    if not isinstance(threshold, Real | None):
        raise InputError(f"threshold must be a number, not {threshold!r:.40}")
    options = Options(
        header=header,
        missing=as_texts(missing),
        decimal=decimal,
        dates=dates,
        sheet=sheet,
        member=member,
        encoding=encoding,
    )
    label = None if label is None else spelled(label)
    features = None if features is None else as_texts(features)
    ignore, categories, text = as_texts(ignore), as_texts(categories), as_texts(text)
    named = [*(features or ()), *([] if label is None else [label]), *ignore, *categories, *text]

    with naming(path):
        cells = read_cells(path, options, Wanted(tuple(dict.fromkeys(named)), features is not None))
        typist = Typist(cells, options)
        readers = {cells.column(name).name: typist.categories for name in categories}
        readers |= {cells.column(name).name: as_typed for name in text}
        chosen = cells.frame.iloc[:, pick(cells.header, label, features, ignore)]
        target = None if label is None else cells.column(label)

        # Rows are dropped first, so that a fault in a row that is not used does not matter.
        gaps = {name: typist.number_gaps(column) for name, column in chosen.items() if complete}
        if target is not None:
            gaps[target.name] = is_unlabelled(target, typist, positive, threshold)
        kept = ~np.any([np.zeros(len(chosen), bool), *gaps.values()], axis=0)
        dropped = cells.dropped_note(_causes(gaps, chosen.index[~kept], complete))
        if not kept.any():
            raise InputError("; ".join(["it has no usable rows", *dropped]))
        chosen = chosen if kept.all() else chosen[kept]

        columns = {name: readers.get(name, typist.typed)(column) for name, column in chosen.items()}
        facts: dict[Hashable, object] = {}
        if target is not None:
            labels = read_labels(target[kept], typist, positive, threshold)
            if labels.nunique() < 2:
                raise InputError("; ".join([one_class(target[kept], typist, threshold), *dropped]))
            columns[target.name] = labels.astype(np.int64)
            facts["rows without a label"] = int(gaps[target.name].sum())
        if target is not None and threshold is not None:
            # Sorted, so that the order of the rows does not reach even the rounding.
            facts["label spread"] = float(np.sort(typist.numbers(target[kept])).std())

    notes = [*dropped, *cells.notes, *typist.notes]
    if (guess := cells.guessed_encoding) and features is None:
        notes.append(f"it was read as {guess}; if its letters look wrong, give encoding=")
    frame = pd.DataFrame(columns, chosen.index, copy=False)
    facts["rows dropped"] = int((~kept).sum()) + sum(map(len, cells.dropped.values()))
    frame.attrs = {"notes": list(dict.fromkeys(notes)), **facts}
    for note in frame.attrs["notes"]:
        warnings.warn(note, stacklevel=2)
    return frame


def as_texts(given: Names | float) -> tuple[str, ...]:
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    return tuple(map(spelled, [given] if is_one else given))  # type: ignore[arg-type]


def _causes(gaps: dict[Hashable, Array], rows: pd.Index, complete: bool) -> dict[str, int]:
    """Why these rows are dropped, with their count."""
    if rows.empty:
        return {}
    if not complete:
        return {f"for having no label (first at row {rows[0]})": len(rows)}
    where = ", ".join(f"{name}: {gap.sum():,}" for name, gap in gaps.items() if gap.any())
    return {f"for missing values ({where}; first at row {rows[0]})": len(rows)}
