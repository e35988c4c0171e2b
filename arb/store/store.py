"""Saving and finding results. A benchmark lists its members, which other benchmarks may share."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

import pydantic

from arb.contracts.records import FAILED, Benchmark, Manifest, Record
from arb.digests import digest
from arb.store.database import Damaged, is_blank, transaction

RunKey = tuple[str, int]  # the series' key and the run

SOUND = f"status NOT IN {FAILED}"

_MANIFEST = pydantic.TypeAdapter(Manifest)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.db = connection

    def reusable(self, series: Iterable[str], runs: int) -> dict[RunKey, str]:
        """The digest of the latest result that did not fail, for each run that has one."""
        if is_blank(self.db):
            return {}
        with transaction(self.db, "DEFERRED"):
            return {
                (key, run): result
                for key in series
                for run, result in self.latest(key).items()
                if run < runs
            }

    def latest(self, series: str) -> dict[int, str]:
        query = f"""SELECT run, digest FROM results
            WHERE series = ? AND {SOUND} AND NOT retired ORDER BY finished"""
        return dict(self.db.execute(query, (series,)))

    def begin(
        self,
        key: str,
        manifest: Manifest,
        reused: Mapping[RunKey, str],
        facts: Mapping[str, dict[str, Any]],
    ) -> None:
        """Make this the latest benchmark. `facts` are by the problem's identity."""
        seed = manifest.settings.seed
        with transaction(self.db):
            self.db.execute(
                "INSERT INTO benchmarks VALUES (?, ?, ?) ON CONFLICT DO UPDATE "
                "SET started = excluded.started, manifest = excluded.manifest",
                (key, now(), json.dumps(asdict(manifest))),
            )
            self.db.executemany(
                "REPLACE INTO members VALUES (?, ?, ?, ?)",
                ((key, *run, result) for run, result in reused.items()),
            )
            self.db.executemany(
                "REPLACE INTO problems VALUES (?, ?, ?)",
                ((identity, seed, json.dumps(found)) for identity, found in facts.items()),
            )

    def retire(self, benchmark: str, runs: list[RunKey]) -> None:
        """Stop using these runs' results, so that an interrupted recomputation mixes nothing.

        Earlier benchmarks keep them.
        """
        with transaction(self.db):
            self.db.executemany("UPDATE results SET retired = 1 WHERE series = ? AND run = ?", runs)
            self.db.executemany(
                "DELETE FROM members WHERE benchmark = ? AND series = ? AND run = ?",
                ((benchmark, *run) for run in runs),
            )

    def save(self, benchmark: str, records: Iterable[tuple[RunKey, Record]]) -> None:
        with transaction(self.db):
            for run, record in records:
                metrics = json.dumps(record.metrics)
                content = (record.status, record.labels, metrics, record.curve, record.error)
                result, machine = digest(content), digest(record.machine)
                self.db.execute(
                    "INSERT OR IGNORE INTO machines VALUES (?, ?)", (machine, record.machine)
                )
                self.db.execute(
                    "REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)",
                    (*run, result, *content, record.traceback, record.seconds, now(), machine),
                )
                self.db.execute(
                    "REPLACE INTO members VALUES (?, ?, ?, ?)", (benchmark, *run, result)
                )

    def benchmarks(self) -> list[dict[str, Any]]:
        """Every benchmark's number, key, start, manifest and counts, the latest last."""
        if is_blank(self.db):
            return []
        rows = self.db.execute(
            f"""SELECT benchmarks.rowid, key, started, manifest, count(status), total({SOUND})
            FROM benchmarks LEFT JOIN members ON benchmark = key
            LEFT JOIN results USING (series, run, digest) GROUP BY key ORDER BY started"""
        )
        return [
            {"benchmark": number, "key": key, "started": started, "manifest": _manifest(text)}
            | {"done": int(sound), "failed": stored - int(sound)}
            for number, key, started, text, stored, sound in rows.fetchall()
        ]

    def keys(self) -> dict[int, str]:
        """The benchmarks' keys by number, the latest last."""
        if is_blank(self.db):
            return {}
        return dict(self.db.execute("SELECT rowid, key FROM benchmarks ORDER BY started"))

    def read(self, key: str) -> Benchmark:
        with transaction(self.db, "DEFERRED"):
            (text,) = self.db.execute(
                "SELECT manifest FROM benchmarks WHERE key = ?", (key,)
            ).fetchone()
            members = self.db.execute(
                "SELECT series, run, digest FROM members WHERE benchmark = ?", (key,)
            )
            return self.gather(_manifest(text), {(s, run): result for s, run, result in members})

    def gather(self, manifest: Manifest, members: Mapping[RunKey, str]) -> Benchmark:
        machines = dict(self.db.execute("SELECT key, machine FROM machines"))
        records: dict[str, dict[int, Record]] = {}
        for (series, run), result in members.items():
            row = self.db.execute(
                "SELECT status, labels, metrics, curve, error, "
                "traceback, seconds, finished, machine "
                "FROM results WHERE series = ? AND run = ? AND digest = ?",
                (series, run, result),
            ).fetchone()
            if row is None or digest(row[:5]) != result or row[-1] not in machines:
                raise Damaged("a result is missing or fails its checksum")
            status, labels, metrics, curve, error, traceback, seconds, finished, machine = row
            records.setdefault(series, {})[run] = Record(
                status,
                labels,
                seconds,
                json.loads(metrics),
                curve,
                error,
                traceback,
                finished,
                machines[machine],
            )
        facts = {
            problem.name: _json(text)
            for problem in manifest.problems
            for (text,) in self.db.execute(
                "SELECT facts FROM problems WHERE identity = ? AND seed = ?",
                (problem.identity, manifest.settings.seed),
            )
        }
        return Benchmark(manifest, records, facts)


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, TypeError):
        raise Damaged("a description is not valid JSON") from None


def _manifest(text: str) -> Manifest:
    try:
        return _MANIFEST.validate_python(_json(text))
    except pydantic.ValidationError:
        raise Damaged("a benchmark's description is incomplete") from None
