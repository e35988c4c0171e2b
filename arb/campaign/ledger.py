"""Where a campaign stands. It is replayed from the log, and never stored."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arb.campaign.entries import Answers, Batch, Estimate, LogEntry, Start
from arb.maths.arrays import Array
from arb.reading.vocabulary import NEGATIVE, POSITIVE, SKIPPED, UNANSWERED, Vocabulary


class Answer(NamedTuple):
    row: int
    id: str
    label: int
    written: str
    entry: Answers


class Ledger:
    """Each row is labelled, skipped, pending or unseen. The arrays have a place for each row."""

    def __init__(self, entries: Sequence[LogEntry]) -> None:
        assert isinstance(entries[0], Start)
        self.entries, self.start = entries, entries[0]
        self.batches = [entry for entry in entries if isinstance(entry, Batch)]
        self.answers = [entry for entry in entries if isinstance(entry, Answers)]
        self.estimates = [entry for entry in entries if isinstance(entry, Estimate)]

        self.labels = np.full(self.start.size, UNANSWERED)
        self.written = np.full(self.start.size, "", object)
        for answers in self.answers:
            self.labels[answers.rows], self.written[answers.rows] = answers.labels, answers.written
        self.labels[(self.labels == SKIPPED) & (self.written == "")] = UNANSWERED
        self.is_labelled = np.isin(self.labels, (NEGATIVE, POSITIVE))
        self.is_skipped = self.labels == SKIPPED
        self.is_unanswered = self.labels == UNANSWERED

        self.was_asked = self._marked([row for batch in self.batches for row in batch.rows])
        self.is_reserved = self._marked(self.start.reserve)
        self.is_pending = self.is_unanswered & self.was_asked
        self.is_unseen = self.is_unanswered & ~self.was_asked

    def counts(self) -> dict[str, int]:
        return {
            "labelled": int(self.is_labelled.sum()),
            "pending": int(self.is_pending.sum()),
            "skipped": int(self.is_skipped.sum()),
            "unseen": int(self.is_unseen.sum()),
        }

    def pending(self) -> Array:
        """The pending rows, in the order in which they were first handed out."""
        asked = dict.fromkeys(row for batch in self.batches for row in batch.rows)
        return np.array([row for row in asked if self.is_pending[row]], int)

    def reserve(self, among: Array) -> Array:
        """The reserved rows among those marked, in the reserve's random order."""
        reserve = np.array(self.start.reserve, int)
        return np.asarray(reserve[among[reserve]])

    def evidence(self) -> Array:
        """The rows that an estimate may rest on. One that was labelled unasked is not random."""
        return self.reserve(self.is_labelled & self.was_asked)

    def evidence_by_class(self) -> tuple[int, int]:
        """How many of those rows are negative, and how many positive."""
        labels = self.labels[self.evidence()]
        return int((labels == NEGATIVE).sum()), int((labels == POSITIVE).sum())

    def skipped_reserve(self) -> Array:
        """The rows that would be evidence, had they not been skipped."""
        return self.reserve(self.is_skipped & self.was_asked)

    def every_answer(self) -> list[Answer]:
        """The earliest first, with those that were replaced."""
        return [
            Answer(row, id, UNANSWERED if label == SKIPPED and not written else label, written, one)
            for one in self.answers
            for row, id, label, written in zip(
                one.rows, one.ids, one.labels, one.written, strict=True
            )
        ]

    def vocabulary(self) -> Vocabulary:
        start, negatives = self.start, frozenset(self.start.negatives)
        ever = negatives.union(*(one.negatives for one in self.answers))
        for one in self.answers:
            negatives ^= {*one.negatives}
        return Vocabulary(frozenset(start.positives), negatives, start.threshold, ever - negatives)

    def stage_ends(self) -> list[int]:
        """After each batch, how long the log was at the last answers that did more than agree."""
        ends, batches, held = {}, 0, np.full(self.start.size, None)
        for count, entry in enumerate(self.entries, 1):
            if isinstance(entry, Batch):
                batches += 1
            elif isinstance(entry, Answers):
                given = entry.labels if self.start.threshold is None else entry.written
                if batches and (entry.negatives or held[entry.rows].tolist() != given):
                    ends[batches] = count
                held[entry.rows] = given
        return list(ends.values())

    def stage(self, end: int) -> "Ledger":
        """The campaign as it stood when its log was so long."""
        return Ledger(self.entries[:end])

    def _marked(self, rows: list[int]) -> Array:
        marks = np.zeros(self.start.size, bool)
        marks[rows] = True
        return marks
