"""What a user may say about a file, and how large a file may be."""

from dataclasses import dataclass
from typing import Literal, get_args

from arb.errors import InputError

Mark = Literal["point", "comma"]
DateOrder = Literal["day-first", "month-first"]

MAX_BYTES = 2 * 10**9
MAX_SPREADSHEET_BYTES = 5 * 10**8  # unpacked; each cell of a sheet becomes a Python object
MAX_CELLS = 4 * 10**8  # in the columns that are read; as numbers, they take 3.2 GB
MAX_COLUMNS = 20_000  # more than a spreadsheet can hold


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each is needed only where the file leaves it in doubt. `read_table` explains them."""

    header: bool | None = None
    missing: tuple[str, ...] = ()
    decimal: Mark | None = None
    dates: DateOrder | None = None
    sheet: int | str | None = None
    member: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        choices = {"header": (True, False), "decimal": get_args(Mark), "dates": get_args(DateOrder)}
        for name, allowed in choices.items():
            if (value := getattr(self, name)) not in (None, *allowed):
                raise InputError(f"{name} must be {' or '.join(map(str, allowed))}, not {value!r}")


def check_bytes(size: int, *, spreadsheet: bool = False) -> None:
    limit = MAX_SPREADSHEET_BYTES if spreadsheet else MAX_BYTES
    if size > limit:
        raise InputError(
            f"it is over the limit of {limit / 1e9:g} GB unpacked; keep fewer rows or columns"
        )


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"its {columns:,} columns are over the limit of {MAX_COLUMNS:,}; "
            "name some with features="
        )
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{rows:,} rows of {columns:,} columns are over the limit of {MAX_CELLS:,} cells; "
            "use a sample of the rows, or name fewer columns with features="
        )
