"""Joining stores, such as those of a job array's shards."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

from arb.errors import InputError
from arb.store.database import opened, transaction
from arb.store.store import SOUND, Store


def merge(sources: Sequence[Path], output: Path) -> int:
    """Add every source to `output`, all or nothing, and return how many results were new."""
    for source in sources:
        with opened(source, write=False) as db:
            for key in Store(db).keys().values():
                Store(db).read(key)  # refuses a damaged store before anything is written
    existed = output.exists()
    try:
        with opened(output, write=True) as target, transaction(target):
            before = _count(target)
            for source in sources:
                if not source.samefile(output):
                    _add(source, target)
            return _count(target) - before
    except InputError:
        if not existed and output.exists():
            output.unlink()
        raise


def _add(path: Path, target: sqlite3.Connection) -> None:
    with opened(path, write=False) as source, transaction(source, "DEFERRED"):
        if not Store(source).keys():
            return
        _refuse_conflicts(path, source, target)
        tables = {
            name: source.execute(f"SELECT * FROM {name}").fetchall()
            for name in ("benchmarks", "machines", "problems", "results", "members")
        }
    for name, rows in tables.items():
        if rows:
            marks = ", ".join("?" * len(rows[0]))
            target.executemany(f"INSERT OR IGNORE INTO {name} VALUES ({marks})", rows)
    target.executemany(
        "UPDATE benchmarks SET started = max(started, ?) WHERE key = ?",
        ((started, key) for key, started, _ in tables["benchmarks"]),
    )
    # Where one store's attempt at a run failed and another's finished, the finished one stands.
    target.executemany(
        f"""UPDATE members SET digest = :digest
        WHERE benchmark = :benchmark AND series = :series AND run = :run AND digest != :digest
        AND EXISTS (SELECT 1 FROM results
                    WHERE series = :series AND run = :run AND digest = :digest AND {SOUND})""",
        (
            dict(zip(("benchmark", "series", "run", "digest"), row, strict=True))
            for row in tables["members"]
        ),
    )


def _refuse_conflicts(path: Path, source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    for benchmark in Store(source).benchmarks():
        for policy, problem, series in benchmark["manifest"].series:
            theirs, ours = Store(source).latest(series), Store(target).latest(series)
            for run in sorted(theirs.keys() & ours.keys()):
                if theirs[run] != ours[run]:
                    raise InputError(
                        f"{path} has a different result for run {run} of {policy} on {problem}, "
                        "so nothing was merged; a plugin may not be reproducible from its seed"
                    )


def _count(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM results").fetchone()[0])
