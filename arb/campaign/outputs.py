"""The tables that a campaign gives out, and writing them over nothing that matters."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from arb.campaign.answers import read_returned
from arb.campaign.entries import NEGATIVE, POSITIVE, SKIPPED
from arb.campaign.ids import STABLE, fragile
from arb.campaign.ledger import Ledger
from arb.campaign.table import Table, as_text, free_name
from arb.campaign.vocabulary import SKIP
from arb.errors import InputError
from arb.maths.arrays import Array
from arb.reading.labels import YES, class_name
from arb.reading.names import plain
from arb.reading.options import Options
from arb.reading.values import TEXT, as_typed
from arb.render import campaign as sheets
from arb.render import files

_PAIRS = [
    set(pair.split()) for pair in ("1 0", "1 -1", "true false", "t f", "yes no", "y n", "+ -")
]


def score_names(ledger: Ledger) -> list[str]:
    taken = [*ledger.start.columns, ledger.start.label]
    return [free_name("score", taken), free_name("rank", taken)]


def notes_on_ranking(ledger: Ledger) -> list[str]:
    notes = [
        f"the table has a column {usual!r} of its own, so the ranking's is {name!r}"
        for usual, name in zip(("score", "rank"), score_names(ledger), strict=True)
        if name != usual
    ]
    if not {NEGATIVE, POSITIVE} <= set(np.unique(ledger.labels)):
        notes.append("the labels do not show both classes yet, so the ranking means little")
    return notes


def spelled_labels(ledger: Ledger) -> Array:
    """Each row's label, or "". Where Yes, y and 1 were mixed, one word stands for all."""
    spelled = np.where(ledger.is_skipped, SKIP, ledger.written)
    if _takes_answers(ledger):
        for label, word in _usual_words(ledger).items():
            spelled[ledger.labels == label] = word
    return spelled


def choices(ledger: Ledger) -> list[str]:
    """What a labeller may pick from, once the words for both classes are known."""
    if not _takes_answers(ledger):
        return [*ledger.start.positives, *ledger.negatives(), SKIP] if ledger.negatives() else []
    usual = list(_usual_words(ledger).values())
    return [*(usual if all(usual) else ["yes", "no"]), SKIP]


def labels_frame(ledger: Ledger) -> pd.DataFrame:
    """The id and the label of each row that has one, or was skipped. It takes only the log."""
    ids = {row: id for one in ledger.answers for row, id in zip(one.rows, one.ids, strict=True)}
    rows = sorted(ids)
    columns = {ledger.start.id: [ids[row] for row in rows]}
    return pd.DataFrame(columns | {ledger.start.label: spelled_labels(ledger)[rows]}, dtype=TEXT)


def log_frame(ledger: Ledger) -> pd.DataFrame:
    """Every answer that was ever accepted, the earliest first."""
    meanings = {POSITIVE: "positive", NEGATIVE: "negative", SKIPPED: SKIP}
    answers = [
        (id, written, meanings[label], one.source, one.time)
        for one in ledger.answers
        for id, written, label in zip(one.ids, one.written, one.labels, strict=True)
    ]
    return pd.DataFrame(answers, columns=["id", "label", "meaning", "file", "time"], dtype=TEXT)


class Excerpt:
    """Some of the table's rows, followed by `more` columns, the first of which is the label."""

    def __init__(self, table: Table, rows: Array, more: Mapping[str, Array]) -> None:
        self.table, self.rows, self.more = table, rows, pd.DataFrame(more)
        self.cells = table.cells(table.start.columns, rows)

    def for_a_file(self) -> pd.DataFrame:
        more = self.more.astype({self.table.start.label: TEXT})
        return pd.concat([as_text(self.cells), more], axis=1)

    def for_a_program(self) -> pd.DataFrame:
        """As they came, except that numbers and dates which came as text are given as such."""
        start, columns = self.table.start, dict(self.cells.items())
        for name, values in self.table.features.items():
            if columns[name].dtype == TEXT and values.dtype.kind in "iufM":
                columns[name] = values.iloc[self.rows].reset_index(drop=True)
        if columns[start.id].dtype == TEXT and self.table.ids.str.fullmatch(STABLE).all():
            columns[start.id] = columns[start.id].astype(np.int64)
        labels = self.more[start.label].astype(object)  # so that numbers or words may be filled in
        more = dict(self.more.items()) | {start.label: labels.where(labels != "", None)}
        return pd.DataFrame(columns | more, copy=False)


class Output:
    """A file to write. It replaces only an earlier one of its own kind that has nothing new."""

    def __init__(self, path: Path, ledger: Ledger, campaign: Path) -> None:
        self.path, self.ledger = path, ledger
        start = ledger.start
        files.refuse_to_replace(path, [campaign, Path(start.source)], [start.source_digest])
        self.kind = files.kind_of(path, sheets.KINDS)

    def check(self, header: list[str], rows: int, *, may_hold_labels: bool) -> None:
        """If the old file `may_hold_labels`, each must be one that the campaign has."""
        sheets.check_fits(self.kind, rows, len(header))
        if not (self.path.is_file() and self.path.stat().st_size):
            return
        try:
            cells = read_returned(self.path, self.ledger, Options())
            cells.take_back(header[0], bool)  # any row with an id may hold a label
            ids, labels = (cells.column(name) for name in (header[0], self.ledger.start.label))
        except InputError:
            raise self._refusal("exists, and is not one of this campaign's") from None
        held = set(zip(*map(_words, (ids, labels)), strict=True))
        held = {(id, label) for id, label in held if label}
        if held and not may_hold_labels:
            raise self._refusal("holds labels")
        if held and not held <= _logged(self.ledger):
            raise self._refusal("holds labels that the campaign lacks")
        if list(map(plain, cells.header)) != list(map(plain, header)):
            raise self._refusal("exists, and has other columns")

    def write(self, frame: pd.DataFrame, offered: list[str] | None = None) -> None:
        is_sheet = self.kind == "xlsx"
        files.write(
            self.path, sheets.as_xlsx(frame, offered or ()) if is_sheet else sheets.as_csv(frame)
        )

    def notes_on(self, ids: pd.Series) -> list[str]:
        if self.kind == "xlsx" or not len(at_risk := fragile(ids)):
            return []
        return [
            f"a spreadsheet that opens {self.path.name} may rewrite ids such as "
            f"{at_risk.iloc[0][:40]!r}; an .xlsx batch keeps them as they are"
        ]

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"{self.path} {cause}, so it was left untouched; name another --output")


def _words(column: pd.Series) -> list[str]:
    return as_typed(column).fillna("").str.removeprefix("'").tolist()


def _logged(ledger: Ledger) -> set[tuple[str, str]]:
    """Each id with every spelling that a file of ours may have given for its answers."""
    spellings: dict[int, set[str]] = {NEGATIVE: set(), POSITIVE: set(), SKIPPED: {SKIP}}
    answers = [
        answer
        for one in ledger.answers
        for answer in zip(one.ids, one.labels, one.written, strict=True)
    ]
    if _takes_answers(ledger):
        for label in (NEGATIVE, POSITIVE):
            spellings[label].add(_as_digit(ledger, label))
        for _, label, written in answers:
            spellings[label].add(written)
    return {
        (id.removeprefix("'"), word)
        for id, label, written in answers
        for word in (written, *spellings[label])
    }


def _takes_answers(ledger: Ledger) -> bool:
    return {*ledger.start.positives, *ledger.start.negatives} >= YES


def _usual_words(ledger: Ledger) -> dict[int, str]:
    """The commonest word for each class, or 1 and 0 if those are no pair, as TRUE and n are not."""
    words = {label: _commonest(ledger, label) for label in (POSITIVE, NEGATIVE)}
    if all(words.values()) and set(map(class_name, words.values())) not in _PAIRS:
        return {label: _as_digit(ledger, label) for label in words}
    return words


def _as_digit(ledger: Ledger, label: int) -> str:
    """1 is yes, which is the negative class if the user said that no is positive."""
    return str(int((label == POSITIVE) == ("1" in ledger.start.positives)))


def _commonest(ledger: Ledger, label: int) -> str:
    counts = Counter(ledger.written[ledger.labels == label])
    return str(max(sorted(counts), key=counts.__getitem__, default=""))
