"""The entries of a campaign's log. They are stored as JSON, so their fields are the file's format.

Rows are numbered from 0, in the order of the source table.
"""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TypeAlias


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(frozen=True, kw_only=True)
class Start:
    """The first entry: all that is settled when a campaign starts."""

    source: str  # a path, or "" for a DataFrame; it is never read again
    source_digest: str
    size: int
    id: str
    label: str
    columns: list[str]  # the id first, and without the label
    features: list[str]
    checksums: dict[str, int]  # of each part of the table, by its name
    positives: list[str]  # the words for each class
    negatives: list[str]
    threshold: float | None
    missing: list[str]
    policy: str
    is_built_in: bool  # then no plugin that is installed later can take the policy's name
    plugins: list[str]
    folder: str  # where relative paths in the policy's spec start
    holdout: float
    seed: int
    reserve: list[int]  # in the order in which they are handed out
    time: str = field(default_factory=_now)


@dataclass(frozen=True, kw_only=True)
class Batch:
    """Rows that were handed out together, in their order."""

    rows: list[int]
    time: str = field(default_factory=_now)


@dataclass(frozen=True, kw_only=True)
class Answers:
    """The labels and skips of one file, less those that a file of its name had given already.

    A skip with nothing written leaves its row without an answer: its word was withdrawn.
    """

    source: str
    digest: str  # of all the file's answers, by which a copy of it is known
    rows: list[int]
    ids: list[str]  # so that the log alone gives the labels back
    labels: list[int]
    written: list[str]  # each label as it was typed
    negatives: list[str]  # words that count as negative from here on, or no longer if they did
    time: str = field(default_factory=_now)


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """The AUC as it stood. It can be computed again, and is kept only to save the time."""

    entries: int  # it rests on so many entries of the log
    learner: str  # a digest of the policy and its version, with the marks that `serves` reads
    auc: float
    low: float
    high: float
    overall: float  # on rows drawn at random from all that began without a label
    time: str = field(default_factory=_now)


LogEntry: TypeAlias = Start | Batch | Answers | Estimate
ENTRY_TYPES: dict[str, type[LogEntry]] = {
    "start": Start,
    "batch": Batch,
    "answers": Answers,
    "estimate": Estimate,
}
