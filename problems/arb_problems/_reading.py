"""Reading one feature and the labels from a CSV file, refusing whatever is in doubt."""

import csv
import difflib
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import arb

_MAX_BYTES = 10**9
_MIN_ROWS = 20
_SEPARATORS = ",;\t|"
_LABEL_PAIRS = [("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes")]
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null"}


def read_labelled(
    path: Path, feature: str, label: str, positive: str | None
) -> tuple[arb.Array, arb.Array]:
    """The feature as floats, and whether each row is positive."""
    if path.stat().st_size > _MAX_BYTES:
        raise arb.InputError(f"{path.name} is over the limit of 1 GB; keep only the columns needed")
    if feature == label:
        raise arb.InputError(f"{label!r} cannot be both the label and the feature")
    numbers, labels = [], []
    for line, (number, answer) in _cells(path, [feature, label]):
        numbers.append(_number(number, f"{feature!r} on line {line}"))
        labels.append(answer)
    if len(numbers) < _MIN_ROWS:
        raise arb.InputError(f"{path.name} has {len(numbers)} rows, and a fit needs {_MIN_ROWS}")
    if min(numbers) == max(numbers):
        raise arb.InputError(f"{feature!r} is the same in every row; choose a feature that varies")
    return np.array(numbers), _is_positive(labels, label, positive)


def _cells(path: Path, columns: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and its cells in `columns`."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            first = next((line for line in file if line.strip()), None)
            if first is None:
                raise arb.InputError(f"{path.name} is empty")
            file.seek(0)
            separator = max(_SEPARATORS, key=lambda s: len(next(csv.reader([first], delimiter=s))))
            reader = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=True)
            rows = (row for row in reader if any(cell.strip() for cell in row))
            header = [name.strip() for name in next(rows, [])]
            places = [_place(name, header, path) for name in columns]
            for row in rows:
                if len(row) < len(header) or any(row[len(header) :]):
                    raise arb.InputError(
                        f"line {reader.line_num} of {path.name} has {len(row)} cells, "
                        f"but the header has {len(header)}"
                    )
                cells = [row[place].strip() for place in places]
                for name, cell in zip(columns, cells, strict=True):
                    if cell.casefold() in _MISSING:
                        raise arb.InputError(
                            f"{name!r} is missing on line {reader.line_num}; fill or drop that row"
                        )
                yield reader.line_num, cells
    except UnicodeDecodeError:
        raise arb.InputError(f"{path.name} is not UTF-8 text; save it as CSV in UTF-8") from None
    except csv.Error as error:
        raise arb.InputError(f"{path.name} is not valid CSV: {error}") from None


def _place(name: str, header: list[str], path: Path) -> int:
    folded = [column.casefold() for column in header]
    names, wanted = (header, name) if name in header else (folded, name.casefold())
    if names.count(wanted) > 1:
        raise arb.InputError(f"{path.name} has more than one column {name!r}; rename the others")
    if wanted in names:
        return names.index(wanted)
    if nearest := difflib.get_close_matches(wanted, folded, n=1):
        mend = f"did you mean {header[folded.index(nearest[0])]!r}?"
    else:
        mend = f"its first row, which must be the header, starts {', '.join(header[:8])[:200]!r}"
    raise arb.InputError(f"{path.name} has no column {name!r}; {mend}")


def _number(text: str, where: str) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise arb.InputError(f"{where} is {text[:40]!r}; a feature must be a number such as 1234.5")


def _is_positive(cells: list[str], column: str, positive: str | None) -> arb.Array:
    plain = {cell: _plain_label(cell) for cell in set(cells)}
    seen = tuple(sorted(set(plain.values())))
    listed = ", ".join(repr(value[:40]) for value in seen[:5]) + ", ..." * (len(seen) > 5)
    if len(seen) != 2:
        raise arb.InputError(f"the label {column!r} must have two values, but it has {listed}")
    if positive is None and seen not in _LABEL_PAIRS:
        raise arb.InputError(f"the label {column!r} has {listed}; choose one with positive=VALUE")
    chosen = seen[1] if positive is None else _plain_label(positive)
    if chosen not in seen:
        raise arb.InputError(f"the label {column!r} has {listed}, but never {positive!r}")
    return np.array([plain[cell] == chosen for cell in cells])


def _plain_label(text: str) -> str:
    try:
        return repr(float(text) + 0.0).removesuffix(".0")
    except ValueError:
        return text.casefold()
