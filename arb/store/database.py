"""The SQLite file behind a store: its format, and opening it safely."""

import contextlib
import sqlite3
import struct
from collections.abc import Iterator
from pathlib import Path

from arb.errors import InputError

FORMAT_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"arb!")
_BUSY_SECONDS = 120

# Every key is a digest of content, so that stores merge without renumbering.
_TABLES = (
    "benchmarks (key TEXT PRIMARY KEY, started TEXT NOT NULL, manifest TEXT NOT NULL)",
    "machines (key TEXT PRIMARY KEY, machine TEXT NOT NULL)",
    "problems (identity TEXT, seed INTEGER, facts TEXT NOT NULL, PRIMARY KEY (identity, seed))",
    """results (
        series TEXT, run INTEGER, digest TEXT,
        status TEXT NOT NULL, labels INTEGER, metrics TEXT NOT NULL, curve TEXT NOT NULL,
        error TEXT, traceback TEXT, seconds REAL, finished TEXT NOT NULL, machine TEXT NOT NULL,
        retired INTEGER NOT NULL,
        PRIMARY KEY (series, run, digest))""",
    """members (
        benchmark TEXT, series TEXT, run INTEGER, digest TEXT NOT NULL,
        PRIMARY KEY (benchmark, series, run)) WITHOUT ROWID""",
)


class Damaged(Exception):
    """A store's content contradicts itself."""


@contextlib.contextmanager
def opened(path: Path | None, *, write: bool) -> Iterator[sqlite3.Connection]:
    """A connection to a store, or to one in memory. Errors in its use become one sentence."""
    try:
        address = ":memory:" if path is None else _address(path, write)
        # The default rollback journal, unlike WAL, works on network disks and read-only folders.
        connection = sqlite3.connect(address, _BUSY_SECONDS, isolation_level=None, uri=True)
        with contextlib.closing(connection):
            if write:
                _prepare(connection)
            yield connection
    except (sqlite3.Error, Damaged) as error:
        raise InputError(_explanation(path, error)) from None


@contextlib.contextmanager
def transaction(connection: sqlite3.Connection, mode: str = "IMMEDIATE") -> Iterator[None]:
    connection.execute(f"BEGIN {mode}")
    with connection:
        yield


def is_blank(connection: sqlite3.Connection) -> bool:
    return not connection.execute("PRAGMA application_id").fetchone()[0]


def _address(path: Path, write: bool) -> str:
    """Where SQLite may open the file, once its header shows that it is ours to touch."""
    header = b""
    try:
        if write and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
        elif path.exists() and not path.is_file():
            raise InputError(f"the store {path} is not a regular file")
        else:
            with path.open("rb") as file:
                header = file.read(100)
    except FileNotFoundError:
        raise InputError(f"there is no store {path}; run a benchmark, or name another") from None
    except OSError as error:
        raise InputError(f"cannot open the store {path}: {error.strerror}") from None
    if header:
        version, application = struct.unpack(">i4xi", header.ljust(100, b"\0")[60:72])
        if not header.startswith(b"SQLite format 3\0") or application != _APPLICATION_ID:
            raise InputError(f"{path} is not an arb store, and was left untouched; name another")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{path} has format {version}, and this arb reads up to {FORMAT_VERSION}; "
                "upgrade arb"
            )
    return f"{path.absolute().as_uri()}?mode={'rwc' if write else 'rw'}"


def _prepare(connection: sqlite3.Connection) -> None:
    with transaction(connection):
        if is_blank(connection):
            connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            for table in _TABLES:
                connection.execute(f"CREATE TABLE {table}")
        elif connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise Damaged("it fails SQLite's integrity check")
        else:
            _migrate(connection)


def _migrate(connection: sqlite3.Connection) -> None:
    """Bring an older store up to this format. Only writing does so; reading never changes a file.

    Format 2 adds benchmarks on pools, whose descriptions a reader of format 1 would call damaged.
    """
    if connection.execute("PRAGMA user_version").fetchone()[0] < FORMAT_VERSION:
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _explanation(path: Path | None, error: Exception) -> str:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return (
            f"the disk of the store {path} is full or failing ({error}); "
            "what was stored is safe, so free some space and run the command again"
        )
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
        return f"cannot write the store {path}: it or its folder is read-only; name another"
    if code == sqlite3.SQLITE_BUSY:
        return f"the store {path} has been locked by another program for {_BUSY_SECONDS} seconds"
    return f"the store {path} is damaged ({error}); restore it from a copy, or name another"
