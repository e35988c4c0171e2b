"""Opening a file by what it holds, whatever its name says, and taking the columns wanted."""

import codecs
import contextlib
import csv
import gzip
import itertools
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import IO

import pandas as pd

import arb
from arb_problems._tables import rows

MAX_BYTES = 2 * 10**9
MAX_SPREADSHEET_BYTES = 5 * 10**8  # unpacked; a sheet is held in memory whole

_SEPARATORS = ",;\t| "
_BEST_PACKING = 1100
_SAMPLE = 2**18
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


@dataclass(frozen=True)
class Request:
    columns: list[str]
    sheet: str | None = None
    member: str | None = None
    encoding: str | None = None


def read(path: Path, request: Request, packed: bool = False) -> pd.DataFrame:
    """The requested columns, as they are written. The index holds the rows' numbers."""
    with path.open("rb") as file:
        head = file.read(_SAMPLE)
    if not head.strip():
        raise arb.InputError("it is empty")
    try:
        if head.startswith(b"\xd0\xcf\x11\xe0") or _is_zipped_spreadsheet(path, head):
            return _spreadsheet(path, request)
        if head.startswith((b"\x1f\x8b", b"PK\x03\x04")):
            if packed:
                raise arb.InputError("it is an archive inside an archive; unpack it once")
            with tempfile.TemporaryDirectory() as folder, _unpacking(path, head, request) as stream:
                return read(_copy(stream, Path(folder, "unpacked")), request, packed=True)
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError) as error:
        raise arb.InputError(f"the archive cannot be unpacked: {error}") from None
    if request.sheet is not None:
        raise arb.InputError("it is not a spreadsheet, so drop sheet=")
    return _parquet(path, request) if head.startswith(b"PAR1") else _text(path, head, request)


def _text(path: Path, head: bytes, request: Request) -> pd.DataFrame:
    if request.encoding:
        try:
            return _delimited(path, request.encoding, request.columns)
        except (LookupError, UnicodeError) as error:
            raise arb.InputError(f"encoding={request.encoding} does not fit: {error}") from None
    encoding = next((name for mark, name in _MARKS.items() if head.startswith(mark)), "utf-8-sig")
    if encoding == "utf-8-sig" and head.count(0) > len(head) / 4:
        encoding = "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    with contextlib.suppress(UnicodeError):
        return _delimited(path, encoding, request.columns)
    try:
        return _delimited(path, "cp1252", request.columns, errors="surrogateescape")
    except arb.InputError as error:
        raise arb.InputError(f"{error} (read as cp1252; for another, give encoding=)") from None


def _delimited(
    path: Path, encoding: str, columns: list[str], errors: str = "strict"
) -> pd.DataFrame:
    with path.open(encoding=encoding, errors=errors, newline="") as file:
        top = list(itertools.islice(iter(lambda: file.readline(_SAMPLE), ""), rows.HEADER_SEARCH))
        top = top[: max(1, sum(size < _SAMPLE for size in itertools.accumulate(map(len, top))))]
        # Each line is tried as a start, so that a stray quote in a title cannot hide the header.
        readings = {
            (start, separator): next(_split(top[start:], separator), [])
            for start in range(len(top))
            for separator in _SEPARATORS
        }
        start, separator = rows.find_header(readings, columns)
        file.seek(0)
        reader = csv.reader(
            itertools.islice(file, start, None),
            delimiter=separator,
            skipinitialspace=True,
            strict=True,
        )
        try:
            return rows.collect(((start + reader.line_num, row) for row in reader), columns)
        except csv.Error as error:
            raise arb.InputError(
                f"row {start + reader.line_num} is not valid CSV ({error}); look for a stray quote"
            ) from None


def _split(lines: list[str], separator: str) -> Iterator[list[str]]:
    with contextlib.suppress(csv.Error):
        yield from csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _spreadsheet(path: Path, request: Request) -> pd.DataFrame:
    _need("python_calamine", "a spreadsheet")
    from python_calamine import CalamineError, CalamineWorkbook

    _check_size(path.stat().st_size, MAX_SPREADSHEET_BYTES)
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        names = book.sheet_names
        if request.sheet is not None:
            known = {str(number): name for number, name in enumerate(names, 1)}
            known |= {rows.plain(name): name for name in names}
            if rows.plain(request.sheet) not in known:
                raise arb.InputError(f"it has no sheet {request.sheet!r}, only {', '.join(names)}")
            names = [known[rows.plain(request.sheet)]]
        sheets = {
            name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in names
        }
    except CalamineError as error:
        raise arb.InputError(f"the spreadsheet cannot be read: {error}") from None

    tops = {
        (name, number): row
        for name, sheet in sheets.items()
        for number, row in enumerate(sheet[: rows.HEADER_SEARCH])
    }
    name, start = rows.find_header(tops, request.columns)
    fitting = dict.fromkeys(key[0] for key, row in tops.items() if rows.has(row, request.columns))
    if len(fitting) > 1:
        raise arb.InputError(f"the sheets {', '.join(fitting)} all fit; choose one with sheet=NAME")
    return rows.collect(enumerate(sheets[name][start:], start + 1), request.columns)


def _parquet(path: Path, request: Request) -> pd.DataFrame:
    _need("pyarrow", "Parquet")
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            rows.check_count(file.metadata.num_rows, len(request.columns))
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            _check_size(sum(group.total_byte_size for group in groups), MAX_BYTES)
            names = file.schema_arrow.names
            chosen = [names[place] for place in rows.places(names, request.columns)]
            return rows.from_frame(
                file.read(chosen).to_pandas(ignore_metadata=True), request.columns
            )
    except (pyarrow.ArrowException, OSError) as error:
        raise arb.InputError(f"the Parquet file cannot be read: {error}") from None


def _is_zipped_spreadsheet(path: Path, head: bytes) -> bool:
    if not head.startswith(b"PK\x03\x04"):
        return False
    with zipfile.ZipFile(path) as archive:
        if not {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
            return False
        _check_size(sum(member.file_size for member in archive.infolist()), MAX_SPREADSHEET_BYTES)
    return True


@contextlib.contextmanager
def _unpacking(path: Path, head: bytes, request: Request) -> Iterator[IO[bytes] | gzip.GzipFile]:
    if head.startswith(b"\x1f\x8b"):
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - 4, 0))
            declared = int.from_bytes(file.read(4), "little")
        # The trailer of a file that was cut short is noise, which no packing could have reached.
        if declared < _BEST_PACKING * path.stat().st_size:
            _check_size(declared, MAX_BYTES)
        with gzip.open(path) as unpacked:
            yield unpacked
        return
    with zipfile.ZipFile(path) as archive:
        members = [
            member
            for member in archive.infolist()
            if not (member.is_dir() or Path(member.filename).name.startswith("."))
        ]
        named = [m for m in members if request.member in (m.filename, Path(m.filename).name)]
        if len(members) > 1 and len(named) != 1:
            listed = ", ".join(member.filename for member in members[:10])
            raise arb.InputError(f"it holds {listed}; choose one with member=NAME")
        if not members:
            raise arb.InputError("the archive holds no file")
        (member,) = named or members
        _check_size(member.file_size, MAX_BYTES)
        with archive.open(member) as stream:
            yield stream


def _copy(stream: IO[bytes] | gzip.GzipFile, path: Path) -> Path:
    """A gzip file's stated size wraps round at 4 GB, so the limit is checked as it goes."""
    with path.open("wb") as file:
        while chunk := stream.read(2**24):
            _check_size(file.tell() + len(chunk), MAX_BYTES)
            file.write(chunk)
    return path


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise arb.InputError(
            f"it is over the limit of {limit / 1e9:g} GB unpacked; keep fewer columns"
        )


def _need(module: str, feature: str) -> None:
    if not find_spec(module):
        raise arb.InputError(
            f"{feature} needs the extra [data]; in arb's folder, run: pip install '.[data]'"
        )
