"""Turning a table's columns into finite numbers. The encoding never sees a label.

It depends on neither the order of the rows nor that of the columns.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from arb.errors import InputError
from arb.maths.arrays import Array

MAX_CELLS = 5 * 10**8  # rows times features: 2 GB here, and 4 GB as a policy's task

# A thousand labels say little about rarer levels, and each level costs a column.
_MOST_LEVELS = 64
# With this few different values, a column is taken at its word, however seldom they repeat.
_FEW_VALUES = 20
_ID_NAME = re.compile(r"(^|[\W_])(?i:id|uuid)($|[\W_])|[a-z](Id|ID)$")


class Feature(NamedTuple):
    name: str
    values: Array
    is_categorical: bool


class Encoding(NamedTuple):
    features: Array  # single precision, a row for each row of the table
    feature_names: tuple[str, ...]
    is_categorical: Array
    used: list[int]  # the places of the table's columns that went in
    notes: list[str]


def encode(rows: pd.DataFrame) -> Encoding:
    """Numbers become normal scores, categories indicators, and dates a time and its cycles."""
    features: list[Feature] = []
    used, left_out = [], dict[str, list[str]]()
    for place in sorted(range(rows.shape[1]), key=lambda place: str(rows.columns[place])):
        name, column = str(rows.columns[place]), comparable(rows.iloc[:, place])
        if reason := _reason_to_leave_out(name, column):
            left_out.setdefault(reason, []).append(repr(name))
            continue
        used.append(place)
        features += (one for one in _features(name, column) if np.ptp(one.values) > 0)
        if len(rows) * len(features) > MAX_CELLS:
            raise InputError(
                f"its rows times its encoded features pass the limit of {MAX_CELLS:,}; "
                "use a sample of the rows, or fewer columns"
            )
    notes = [f"left out as {reason}: {', '.join(names)}" for reason, names in left_out.items()]
    if not features:
        raise InputError("; ".join(["it has no column to learn from", *notes]))
    names, columns, flags = zip(*features, strict=True)
    matrix = np.array(columns, np.float32).T
    return Encoding(np.ascontiguousarray(matrix), names, np.array(flags), used, notes)


def comparable(column: pd.Series) -> pd.Series:
    """The column as floats, as times, or as categories whose levels are text."""
    column = column.infer_objects()
    if column.dtype == object:
        kind = pd.api.types.infer_dtype(column)
        if kind in ("date", "datetime"):
            column = pd.to_datetime(column, utc=True)
        elif kind in ("decimal", "integer", "floating", "mixed-integer-float"):
            column = pd.to_numeric(column)
    if column.dtype.kind == "M":
        return column
    if column.dtype.kind == "m":
        return pd.Series(pd.TimedeltaIndex(column).total_seconds())
    if column.dtype.kind in "biuf":
        return pd.Series(column.to_numpy(float, na_value=np.nan))
    if not isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype("string")
    return column.astype("category")


def _reason_to_leave_out(name: str, column: pd.Series) -> str | None:
    # Counting the different values is slow, and the first rows settle most columns of decimals.
    first = column.head(1000).dropna()
    if (
        column.dtype.kind == "f"
        and first.nunique() > _FEW_VALUES
        and (first != first.round()).any()
    ):
        return None
    values = column.dropna()
    distinct = values.nunique()
    if distinct + column.hasnans < 2:
        return "the same in every row"
    if distinct <= _FEW_VALUES or column.dtype.kind == "M":
        return None
    if column.dtype.kind != "f":
        return "an id or free text" if distinct > len(values) / 2 else None
    if not (np.isfinite(values) & (values == values.round())).all():
        return None
    # Row numbers hardly repeat and leave few holes. In a file sorted by label they give it away.
    counts_rows = distinct >= 0.95 * len(values) and values.max() - values.min() < 2 * distinct
    is_named_so = distinct > _MOST_LEVELS and _ID_NAME.search(name)
    return "an id" if counts_rows or is_named_so else None


def _features(name: str, column: pd.Series) -> Iterator[Feature]:
    if column.dtype.kind == "M":
        yield from _dates(name, column)
    elif column.dtype.kind == "f":
        yield _numbers(name, column)
    else:
        yield from _categories(name, column)
    yield Feature(f"{name} is missing", column.isna().to_numpy(np.int8), True)


def _numbers(name: str, column: pd.Series) -> Feature:
    """Van der Waerden's normal scores of the ranks, which no long tail can distort.

    A gap gets 0, the median's score.
    """
    codes, values = pd.factorize(column, sort=True)
    if len(values) == 2:
        return Feature(name, (codes == 1).astype(np.int8), True)
    counts = np.bincount(codes[codes >= 0])
    middle_ranks = counts.cumsum() - (counts - 1) / 2
    scores = np.append(ndtri(middle_ranks / (counts.sum() + 1)), 0)
    return Feature(name, scores.astype(np.float32)[codes], False)


def _categories(name: str, column: pd.Series) -> Iterator[Feature]:
    """An indicator for each common level. If some are left without, each level's frequency too."""
    codes, levels = column.cat.codes.to_numpy(), np.array(column.cat.categories, str)
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    commonest = sorted(np.flatnonzero(counts), key=lambda code: (-counts[code], levels[code]))
    # Of two levels, either one's indicator says it all.
    for code in commonest[1:] if len(commonest) == 2 else commonest[:_MOST_LEVELS]:
        yield Feature(f"{name} = {levels[code]}", (codes == code).astype(np.int8), True)
    if len(commonest) > _MOST_LEVELS:
        yield _numbers(f"{name}: frequency", pd.Series(np.append(counts, np.nan)[codes]))


def _dates(name: str, column: pd.Series) -> Iterator[Feature]:
    """The time itself, and its place in the year, the week and the day, each on a circle."""
    yield _numbers(name, column)
    parts = column.dt
    turns = {"year": (parts.month - 1) / 12, "week": parts.day_of_week / 7, "day": parts.hour / 24}
    for cycle, turn in turns.items():
        if turn.nunique() > 1:
            angle = 2 * np.pi * turn.to_numpy(float, na_value=np.nan)
            for wave in (np.sin, np.cos):
                values = np.nan_to_num(wave(angle)).round(6)
                yield Feature(f"{name}: {wave.__name__} of the {cycle}", values, False)
