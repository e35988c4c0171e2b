"""Reading cells as numbers and labels. What could mean two things is refused."""

import math
import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

import arb
from arb_problems._tables.rows import plain

Mark = Literal["point", "comma"]

MIN_ROWS = 20

_MISSING = {"", "na", "n/a", "n.a.", "nan", "null", "?", "-", "–", "—", "."}  # noqa: RUF001
_MISSING |= {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
_PAIRS = [{"0", "1"}, {"-1", "1"}, {"false", "true"}, {"no", "yes"}, {"n", "y"}]
_UNITS = "$€£¥₹% "


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{2,3}})*[{thousands} '’]\d{{3}}"  # noqa: RUF001
    return re.compile(
        rf"[+-]?(?:(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?"
    )


_PATTERNS = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}
_TO_PYTHON = {
    "point": str.maketrans("", "", ", '’"),  # noqa: RUF001
    "comma": str.maketrans(",", ".", ". '’"),  # noqa: RUF001
}


@dataclass(frozen=True)
class Labelled:
    features: arb.Array  # (rows, features)
    positive: arb.Array
    spread: float  # the standard deviation of a real-valued label
    dropped: int
    notes: list[str]


def labelled(
    cells: pd.DataFrame, positive: object, threshold: float | None, decimal: Mark | None
) -> Labelled:
    """The rows that have every value. The label is the last column."""
    *features, label = cells.columns
    missing = pd.DataFrame({name: _is_missing(cells[name], {"none"}) for name in features})
    missing[label] = _is_missing(cells[label], set(), unless=positive)
    gaps, notes = missing.any(axis=1).to_numpy(), []
    if dropped := int(gaps.sum()):
        where = ", ".join(f"{name}: {count:,}" for name, count in missing.sum().items() if count)
        notes.append(
            f"{dropped:,} of {len(cells):,} rows were dropped for missing values "
            f"({where}; first at row {cells.index[gaps][0]})"
        )
    cells = cells[~gaps]
    if len(cells) < MIN_ROWS:
        raise arb.InputError(
            "; ".join([f"it has {len(cells)} usable rows, and a fit needs {MIN_ROWS}", *notes])
        )

    columns = [_numbers(cells[name], decimal, scale_matters=False) for name in features]
    for name, column in zip(features, columns, strict=True):
        if column.min() == column.max():
            raise arb.InputError(f"{name!r} is the same in every row; choose a feature that varies")
    spread = 0.0
    if threshold is None:
        is_positive = _classes(cells[label], positive, notes)
    else:
        values = _numbers(cells[label], decimal, scale_matters=True)
        is_positive, spread = values >= threshold, float(np.sort(values).std())
        if not values.min() < threshold <= values.max():
            raise arb.InputError(
                f"{label!r} runs from {values.min():g} to {values.max():g}, "
                f"so threshold={threshold:g} leaves one class"
            )
    return Labelled(np.column_stack(columns), is_positive, spread, dropped, notes)


def _distinct(column: pd.Series) -> tuple[arb.Array, list[Any]]:
    """Each cell's number among the distinct values, or -1 if it is empty, and those values."""
    try:
        codes, values = pd.factorize(column)
    except TypeError:
        raise arb.InputError(
            f"{column.name!r} holds lists or the like, not single values"
        ) from None
    return codes, values.tolist()


def _is_missing(column: pd.Series, also: set[str], unless: object = None) -> arb.Array:
    codes, values = _distinct(column)
    words = (_MISSING | also) - {plain(unless) if unless is not None else None}
    flags = [isinstance(value, str) and value.strip().casefold() in words for value in values]
    return np.asarray(np.array([*flags, True])[codes])


def _numbers(column: pd.Series, decimal: Mark | None, scale_matters: bool) -> arb.Array:
    codes, values = _distinct(column)

    def at(place: int) -> str:
        return f"{str(values[place])[:40]!r} at row {column.index[(codes == place).argmax()]}"

    cleaned = [_cleaned(value) for value in values]
    readings, misfits = {}, {}
    for mark in [decimal] if decimal else _PATTERNS:
        reading = []
        for place, value in enumerate(cleaned):
            if not math.isfinite(number := _number(value, mark)):
                misfits[mark] = place
                break
            reading.append(number)
        else:
            readings[mark] = np.array(reading)
    if not readings:
        first, last = min(misfits.values()), max(misfits.values())
        if first != last and any(math.isfinite(_number(cleaned[last], mark)) for mark in _PATTERNS):
            raise arb.InputError(f"{column.name!r} mixes decimal marks: {at(first)} and {at(last)}")
        mend = (
            f" with decimal={decimal}"
            if decimal
            else "; mend or empty that cell, or use a numeric column"
        )
        raise arb.InputError(f"{column.name!r} has {at(last)}, which is not a number{mend}")

    numbers, *others = readings.values()
    for other in others:
        # Where every value would be scaled alike, the fit is the same either way.
        factors = () if scale_matters else (1e3, 1e-3)
        if not any(
            np.allclose(other, factor * numbers, rtol=1e-12, atol=0) for factor in (1, *factors)
        ):
            place = int((other != numbers).argmax())
            raise arb.InputError(
                f"{column.name!r} has {at(place)}, which is {numbers[place]:g} with decimal=point "
                f"and {other[place]:g} with decimal=comma; give one of them"
            )
    return np.asarray(numbers[codes])


def _cleaned(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if not value.isascii():
        value = (
            unicodedata.normalize("NFKC", value) if "²" not in value and "³" not in value else value
        )
    return value.strip().replace("−", "-").strip(_UNITS)  # noqa: RUF001


def _number(value: Any, mark: str) -> float:
    if isinstance(value, str):
        return (
            float(value.translate(_TO_PYTHON[mark]))
            if _PATTERNS[mark].fullmatch(value)
            else math.nan
        )
    return float(value) if isinstance(value, Real | Decimal) else math.nan


def _classes(column: pd.Series, positive: object, notes: list[str]) -> arb.Array:
    codes, values = _distinct(column)
    names = np.array([_class_name(value) for value in values], object)[codes]
    counts = pd.Series(names).value_counts()
    seen, label = set(counts.index), column.name
    listed = ", ".join(repr(name[:40]) for name in counts.index[:6]) + ", ..." * (len(seen) > 6)
    if len(seen) == 1:
        raise arb.InputError(f"the label {label!r} has one class, {listed}; a ranking needs two")
    if positive is None:
        if seen not in _PAIRS:
            rarest = counts.index[-1]
            odd = f" ({rarest[:40]!r} is at row {column.index[names == rarest][0]})"
            raise arb.InputError(
                f"the label {label!r} has {listed}{odd * (len(seen) > 2)}; say which is positive "
                "with positive=VALUE, or give threshold=NUMBER"
            )
        return np.asarray(names == max(seen))
    chosen = _class_name(positive)
    if seen in _PAIRS and chosen in map(max, _PAIRS):  # such as positive=True for yes and no
        chosen = max(seen)
    if chosen not in seen:
        raise arb.InputError(f"the label {label!r} has {listed}, but never {positive!r}")
    if len(seen) > 2:
        notes.append(f"the label has {listed}; all but {chosen!r} count as negative")
    return np.asarray(names == chosen)


def _class_name(value: object) -> str:
    """One spelling for 1, 1.0, "+1" and "1,0"; and for True and "TRUE"."""
    text = plain(value).replace("−", "-")  # noqa: RUF001
    whole = re.fullmatch(r"([+-]?\d+)(?:[.,]0{1,2}|\.0*(?:e\+00)?)?", text)
    return str(int(whole[1])) if whole else text
