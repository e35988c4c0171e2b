"""A column of labels, as 1 for positive, 0 for negative and NaN for none."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from arb.errors import InputError
from arb.maths.arrays import Array
from arb.reading.columns import Typist
from arb.reading.names import listed, plain
from arb.reading.values import DASHES, Values

Label = bool | int | float | str
Positive = Label | Iterable[Label] | None

YES = frozenset({"1", "true", "yes", "y", "t", "+"})
NO = frozenset({"0", "-1", "false", "no", "n", "f", "-"})
_WHOLE = re.compile(r"([+-]?\d{1,30})(?:[.,]0{1,2}|\.0*(?:e\+00)?)?")
_JOINING_PLUS = re.compile(r"(?<=.)\+(?=[^+])")  # in A++B, the first plus is part of a label


def read_labels(
    column: pd.Series, typist: Typist, positive: Positive = None, threshold: float | None = None
) -> pd.Series:
    """The column may be empty, partly filled, or all of one class. Notes go to the typist."""
    if positive is not None and threshold is not None:
        raise InputError("give positive= for classes or threshold= for numbers, not both")
    if threshold is not None:
        numbers = typist.numbers(column, scale_matters=True)
        return (numbers >= threshold).astype(float).mask(numbers.isna())

    values = Values.of(column)
    names, counts = _classes(values, typist, positive)
    seen = list(counts.index)
    chosen = positive_classes(positive, seen)
    if are_answers(seen) and (chosen <= YES or chosen <= NO):
        chosen = set(YES if chosen <= YES else NO)
    elif positive is None:
        rarest = f" ({seen[-1][:40]!r} is at row {values.rows[names[values.codes] == seen[-1]][0]})"
        raise InputError(
            f"the label {values.name!r} has {listed(seen)}{rarest if len(seen) > 2 else ''}; "
            "say which is positive with positive=VALUE, or give threshold=NUMBER"
        )
    elif len(seen) > 1 and (absent := sorted(chosen - set(seen))):
        raise InputError(
            f"the label {values.name!r} has {listed(seen)}, but never {absent[0]!r}; "
            "give one of them as positive="
        )
    elif len(set(seen) - chosen) > 1:
        typist.notes.append(
            f"the label has {listed(seen)}; all but {listed(sorted(chosen))} count as negative"
        )
    is_positive = np.array([name in chosen for name in names], float)
    return values.by_row(np.where(names == "", np.nan, is_positive))


def is_unlabelled(
    column: pd.Series, typist: Typist, positive: Positive, threshold: float | None
) -> Array:
    """Which rows have no label. It refuses nothing, so that it can come before other checks."""
    if threshold is not None:
        return typist.number_gaps(column)
    values = Values.of(column)
    return np.asarray((_classes(values, typist, positive)[0] == "")[values.codes])


def one_class(column: pd.Series, typist: Typist, threshold: float | None) -> str:
    """The complaint about a column of labels that are all positive, or all negative."""
    if threshold is not None:
        numbers = typist.numbers(column)
        return (
            f"{column.name!r} runs from {numbers.min():g} to {numbers.max():g}, "
            f"so threshold={threshold:g} leaves one class"
        )
    seen = listed(Values.of(column).text.tolist())
    return f"the label {column.name!r} has one class, made of {seen}; a ranking needs two"


def _classes(values: Values, typist: Typist, positive: Positive) -> tuple[Array, pd.Series]:
    """Each value's class, which is "" for a gap; and the rows of each class, most first."""
    names = np.array([class_name(text) for text in values.text], object)
    kept = positive_classes(positive, [])  # even NA, or a dash, if the user calls it positive
    names[typist.gaps(values) & np.array([name not in kept for name in names], bool)] = ""
    counts = pd.Series(values.counts).groupby(names).sum().drop("", errors="ignore")
    return names, counts.sort_values(ascending=False, kind="stable")


def class_name(label: object) -> str:
    """One spelling for 1, 1.0, "+1" and "1,0"; and for True and "TRUE"."""
    text = plain(label).replace("\N{MINUS SIGN}", "-")
    if whole := _WHOLE.fullmatch(text):
        return str(int(whole[1]))
    return "-" if text in DASHES else text


def are_answers(seen: list[str]) -> bool:
    """Whether the classes are all ways to say yes and no."""
    # -1, 0 and 1 are three classes; and beside y or n, t and f stand for something else.
    clash = {"-1", "0"} <= set(seen) or ({"t", "f"} & set(seen) and {"y", "n"} & set(seen))
    return set(seen) <= YES | NO and not clash


def positive_classes(positive: Positive, seen: list[str]) -> set[str]:
    if positive is None:
        return set()
    if not isinstance(positive, str) and isinstance(positive, Iterable):
        return {name for label in positive for name in positive_classes(label, seen)}
    name = class_name(positive)
    if name in seen:
        return {name}
    # The text as typed comes first, so 1.10 is not 1.1 where the column has both.
    if equal := {other for other in seen if _as_number(other) == _as_number(name)}:
        return equal
    if len(parts := _JOINING_PLUS.split(name)) > 1:
        return positive_classes(parts, seen)
    return {name}


def _as_number(name: str) -> float:
    try:
        return float(name.replace(",", "."))
    except ValueError:
        return np.nan
