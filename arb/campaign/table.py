"""A campaign's own copy of its rows. Each column is kept apart, as a small Parquet file.

A column has its *cells*, as the source had them, and a feature also has its *values*: the numbers,
dates or categories that the cells were read as. So a later reader cannot change their meaning, and
a later encoding is free to differ.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from arb.campaign.entries import Start
from arb.maths.arrays import Array
from arb.reading.names import holds
from arb.reading.values import as_typed


def free_name(name: str, taken: Collection[str]) -> str:
    """A name for a column of ours. A user's column keeps its own."""
    return free_name(f"arb_{name}", taken) if holds(taken, [name]) else name


def parts_of(
    cells: Mapping[str, pd.Series], values: Mapping[str, pd.Series]
) -> Iterator[tuple[str, bytes]]:
    """Each part's name and content. Values that are the very cells are not kept twice."""
    for name, column in cells.items():
        is_plain = column.dtype.kind in "biufM" or isinstance(column.dtype, pd.StringDtype)
        yield f"cells of {name}", _packed(column if is_plain else as_typed(column))
        if name in values and not (is_plain and values[name].equals(column)):
            yield f"values of {name}", _packed(values[name])


@dataclass(frozen=True)
class Table:
    start: Start
    part: Callable[[str], bytes]

    def ids(self) -> pd.Series:
        return self.text([self.start.id])[self.start.id]

    def features(self) -> pd.DataFrame:
        return pd.DataFrame({name: self._values(name) for name in self.start.features}, copy=False)

    def text(self, names: Iterable[str], rows: Array | slice = slice(None)) -> pd.DataFrame:
        """These columns as they were typed. An empty cell is ``""``."""
        columns = {name: as_typed(self._cells(name).iloc[rows]).fillna("") for name in names}
        return pd.DataFrame(columns, copy=False)

    def frame(self, rows: Array) -> pd.DataFrame:
        """These rows for a program: as they came, but with features' numbers and dates as such."""
        columns = {}
        for name in self.start.columns:
            column = self._cells(name)
            if isinstance(column.dtype, pd.StringDtype) and name in self.start.features:
                values = self._values(name)
                column = values if values.dtype.kind in "iufM" else column
            columns[name] = column.iloc[rows]
        return pd.DataFrame(columns, copy=False)

    def _cells(self, name: str) -> pd.Series:
        return _unpacked(self.part(f"cells of {name}"))

    def _values(self, name: str) -> pd.Series:
        if f"values of {name}" not in self.start.checksums:
            return self._cells(name)
        return _unpacked(self.part(f"values of {name}"))


def _packed(column: pd.Series) -> bytes:
    """Plain Parquet, without the notes that one version of pandas leaves for itself."""
    sink = pa.BufferOutputStream()
    array = pa.array(column, from_pandas=True)
    pyarrow.parquet.write_table(pa.table({"column": array}), sink)
    return bytes(sink.getvalue())


def _unpacked(content: bytes) -> pd.Series:
    array = pyarrow.parquet.ParquetFile(pa.BufferReader(content)).read(use_threads=False)[0]
    kinds = dict.fromkeys([pa.string(), pa.large_string()], pd.StringDtype("pyarrow"))
    if array.null_count:  # or whole numbers would become floats, and long ones lose digits
        kinds |= {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
    column: pd.Series = array.to_pandas(types_mapper=kinds.get)
    return column
