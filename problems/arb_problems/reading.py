"""What `table` and `pool` share in reading a user's table."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import arb

if TYPE_CHECKING:
    import pandas as pd

Frame = Annotated[Any, "a DataFrame"]
Names = tuple[str, ...]
# A fraction arrives as text, since the labels 1.10 and 1.1 may be two classes.
Positive = Annotated[
    int | bool | str | tuple[int | str, ...] | None, "a label, or several joined by +"
]
Decimal = Literal["point", "comma"] | None


def read(path: Path | None, data: Any, **options: Any) -> "pd.DataFrame":
    """`arb.read_table` without its warnings, since a problem hands them on as its notes."""
    import pandas as pd  # slow to import

    if (path is None) == (data is None) or not (path or isinstance(data, pd.DataFrame)):
        raise arb.InputError("give path=FILE or, in the library, a DataFrame as data=")
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return arb.read_table(path or data, **options)


def unusable(path: Path | None, cause: object) -> arb.InputError:
    return arb.InputError(f"{path.name if path else 'the DataFrame'} cannot be used: {cause}")
