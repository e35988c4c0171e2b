"""Opening one of arb's SQLite files safely, and saying in one sentence what went wrong."""

import contextlib
import errno
import os
import sqlite3
import struct
import sys
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import IO, NamedTuple
from urllib.parse import quote

from arb.errors import InputError

_BUSY_SECONDS = 120
_HEADER = struct.Struct(">16s44xi4xi")  # SQLite's mark, the user version and the application id
_LOCKING_FAILED = (
    sqlite3.SQLITE_IOERR_LOCK,
    sqlite3.SQLITE_IOERR_RDLOCK,
    sqlite3.SQLITE_IOERR_UNLOCK,
    sqlite3.SQLITE_IOERR_CHECKRESERVEDLOCK,
)


class Format(NamedTuple):
    """A kind of file."""

    noun: str
    application_id: bytes  # four of them
    version: int  # the latest
    when_absent: str  # what the user can do if there is no such file


class Damaged(Exception):
    """A file's content contradicts itself."""


@contextlib.contextmanager
def opened_as(
    kind: Format, path: Path | None, *, create: bool = False
) -> Iterator[sqlite3.Connection]:
    """A connection to a sound file of this kind, or to memory. Errors in its use become a sentence.

    A new file is blank until it is given to `stamp`.
    """
    try:
        address = ":memory:" if path is None else _address(kind, path, create)
        # The default rollback journal, unlike WAL, works on network disks and read-only folders.
        db = sqlite3.connect(address, timeout=_BUSY_SECONDS, isolation_level=None, uri=True)
        with contextlib.closing(db):
            if path is not None:
                _check_structure(db, path)
            yield db
    except (sqlite3.Error, Damaged) as error:
        raise InputError(_explanation(f"the {kind.noun} {path}", error)) from None


@contextlib.contextmanager
def transaction(db: sqlite3.Connection, mode: str = "IMMEDIATE") -> Iterator[None]:
    db.execute(f"BEGIN {mode}")
    with db:
        yield


def version_of(db: sqlite3.Connection) -> int:
    """0 for a blank file."""
    return _pragma(db, "user_version")


def stamp(db: sqlite3.Connection, kind: Format) -> None:
    db.execute(f"PRAGMA application_id = {int.from_bytes(kind.application_id)}")
    db.execute(f"PRAGMA user_version = {kind.version}")


def as_uri(path: PurePath) -> str:
    """SQLite takes no host in an address, so a Windows network path becomes ////host/share."""
    text = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{text}" if text.startswith("/") else f"file:///{text}"


def _address(kind: Format, path: Path, create: bool) -> str:
    """Where SQLite may open the file, once its header shows that it is ours to touch."""
    name = f"the {kind.noun} {path}"
    try:
        if create and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        elif path.exists() and not path.is_file():
            raise InputError(f"{name} is not a regular file")
        with path.open("rb") as file:
            header = file.read(_HEADER.size)
            if not _has_locks(file):
                raise InputError(_without_locks(name))
    except FileNotFoundError:
        raise InputError(f"there is no {kind.noun} {path}; {kind.when_absent}") from None
    except OSError as error:
        raise InputError(f"cannot open {name}: {error.strerror}") from None
    if header:
        mark, version, application = _HEADER.unpack(header.ljust(_HEADER.size, b"\0"))
        if mark != b"SQLite format 3\0" or application != int.from_bytes(kind.application_id):
            raise InputError(
                f"{path} is not an arb {kind.noun}, and was left untouched; name another"
            )
        if version < 1:
            raise Damaged("it has no format")
        if version > kind.version:
            raise InputError(
                f"{path} has format {version}, and this arb reads up to {kind.version}; upgrade arb"
            )
    return f"{as_uri(path.absolute())}?mode=rw"


def _has_locks(file: IO[bytes]) -> bool:
    """SQLite takes some disks that lack locks for busy ones, and waits for minutes."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB, 1)  # a byte that SQLite never locks
        except OSError as error:
            return error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)
    return True


def _check_structure(db: sqlite3.Connection, path: Path) -> None:
    with transaction(db, "DEFERRED"):
        try:
            (verdict,) = db.execute("PRAGMA integrity_check(1)").fetchone()
        except (sqlite3.Error, UnicodeError) as error:
            # The statement is sound, so a complaint about its SQL, or about text, is the file's.
            if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) != sqlite3.SQLITE_ERROR:
                raise
            raise Damaged("its tables cannot be read") from None
        size = _pragma(db, "page_count") * _pragma(db, "page_size")
        if verdict != "ok" or path.stat().st_size > size:
            raise Damaged("it fails SQLite's integrity check")


def _pragma(db: sqlite3.Connection, name: str) -> int:
    return int(db.execute(f"PRAGMA {name}").fetchone()[0])


def _without_locks(name: str) -> str:
    return (
        f"{name} is on a disk without file locks, as some network disks are; "
        "keep it on a local disk while in use, and copy it afterwards"
    )


def _explanation(name: str, error: Exception) -> str:
    exact = getattr(error, "sqlite_errorcode", 0)
    code = exact & 0xFF  # the rest refines it
    if isinstance(error, Damaged) or code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return (
            f"{name} is damaged ({error}); restore it from a copy, with its -journal file if it "
            "had one, or name another"
        )
    if exact in _LOCKING_FAILED:
        return _without_locks(name)
    if exact == sqlite3.SQLITE_READONLY_DBMOVED:
        return f"{name} was moved or deleted while in use; put it back, and run the command again"
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return (
            f"the disk of {name} is full or failing ({error}); "
            "what was stored is safe, so free some space and run the command again"
        )
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
        return f"cannot write {name}: it or its folder is read-only; name another"
    if code == sqlite3.SQLITE_BUSY:
        return f"{name} has been locked by another program for {_BUSY_SECONDS} seconds"
    return f"SQLite {sqlite3.sqlite_version} cannot use {name} ({error}); arb needs 3.26 or later"
