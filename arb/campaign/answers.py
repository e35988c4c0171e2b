"""From a file that has come back to what it changes: new labels, skips and corrections."""

import codecs
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from arb.campaign.entries import SKIPPED, Answers
from arb.campaign.ids import Ids
from arb.campaign.ledger import UNANSWERED, Ledger
from arb.campaign.resemblance import Resemblance
from arb.campaign.table import Table
from arb.campaign.vocabulary import Vocabulary, read_returned_labels
from arb.digests import digest
from arb.errors import InputError
from arb.reading.cells import Cells
from arb.reading.columns import Typist
from arb.reading.labels import Positive
from arb.reading.names import Wanted, holds, listed, made_unique
from arb.reading.options import Options
from arb.reading.sources import Source, read_cells
from arb.reading.values import as_typed
from arb.render.text import for_csv

# LibreOffice, unless it is asked in a dialogue, takes UTF-8's byte order mark for three letters.
_MISREAD_MARK = codecs.BOM_UTF8.decode("latin-1")


class Correction(NamedTuple):
    id: str
    before: str
    after: str


@dataclass(frozen=True)
class Changes:
    """`entry` is None if there are none."""

    entry: Answers | None
    labelled: int
    skipped: int
    unchanged: int
    corrections: list[Correction]
    notes: list[str]


def read_returned(source: Source, ledger: Ledger, options: Options) -> Cells:
    """The names may still have what our CSV put before them: an apostrophe, or a misread mark."""
    start, options = ledger.start, replace(options, header=True)
    names = (start.label,) if for_csv(start.label) == start.label else ()
    cells = read_cells(with_id_column(source, start.id), options, Wanted(names))
    bare = {for_csv(name): name for name in [*start.columns, start.label]}
    cells.header = [bare.get(name.removeprefix(_MISREAD_MARK), name) for name in cells.header]
    cells.frame.columns = pd.Index(made_unique(cells.header))
    return cells


def changes_in(
    source: Source,
    ledger: Ledger,
    table: Table,
    options: Options,
    *,
    negative: Positive,
    revert: bool,
) -> Changes:
    """Any fault refuses the whole file. Call it within `naming`."""
    start, ids = ledger.start, Ids(table.ids, [batch.rows for batch in ledger.batches])
    cells = read_returned(source, ledger, options)
    # Whatever it looks like, and even if it was sorted above the header, it may hold a label.
    cells.take_back(start.id, ids.may_name_a_row)
    typist = Typist(cells, replace(options, missing=tuple(start.missing)))
    known = Vocabulary(frozenset(start.positives), frozenset(ledger.negatives()), start.threshold)
    reading = read_returned_labels(
        cells.column(start.label), typist, known.with_negatives(negative), set(ledger.written)
    )
    notes = [*left_out(cells), *cells.notes, *typist.notes]

    is_answered = reading.labels != UNANSWERED
    typed_ids = as_typed(cells.column(start.id)).fillna("")
    resemblance = Resemblance(cells.frame, table)
    rows = ids.join(typed_ids[is_answered], typed_ids[~is_answered], resemblance.matches)
    resemblance.check(typed_ids[is_answered], rows)

    given = pd.DataFrame(
        {
            "row": rows,
            "id": [ids.texts[row] for row in rows],
            "label": reading.labels[is_answered],
            "written": reading.written[is_answered],
        },
        typed_ids.index[is_answered],
    )
    # Yes after y is no correction, but 36 after 35 is one.
    by_value = start.threshold is not None
    given["answer"] = given["written" if by_value else "label"]
    given = _once_each(given)
    whole = digest(sorted(zip(given["row"].tolist(), given["answer"].tolist(), strict=True)))
    held = (ledger.written if by_value else ledger.labels)[given["row"]]
    is_change = (given["answer"] != held).to_numpy()

    if not revert and len(undone := _undone(given[is_change], ledger, by_value)):
        if any(earlier.digest == whole for earlier in ledger.answers):
            notes.append(
                f"these labels were added before, so nothing changed; {_undoing(undone, ledger)}, "
                "which stands unless you give --revert"
            )
            return Changes(None, 0, 0, len(given), [], notes)
        # A file of nothing but changes is meant as such. Any other may be an old copy.
        if not is_change.all():
            raise InputError(
                f"{_undoing(undone, ledger)}, as an old copy would; mend that cell, "
                "or give --revert if the file is right"
            )

    changed = given[is_change]
    is_new = ~ledger.is_labelled[changed["row"]]
    if unasked := int(ledger.is_unseen[changed["row"]].sum()):
        notes.append(
            f"{unasked:,} of these rows had not been asked for; "
            "such rows teach the ranking, and are no evidence for its AUC"
        )
    if not len(given):
        added = [name for name in cells.header if not holds([*start.columns, start.label], [name])]
        guess = f"if they are in {listed(added)}, move them there" if added else "was it saved?"
        notes.append(f"its column {start.label!r} has no labels; {guess}")
    entry = Answers(
        source=name_of(source),
        digest=whole,
        rows=changed["row"].tolist(),
        ids=changed["id"].tolist(),
        labels=changed["label"].tolist(),
        written=changed["written"].tolist(),
        negatives=sorted(reading.vocabulary.negatives - known.negatives),
    )
    return Changes(
        entry if entry.rows or entry.negatives else None,
        labelled=int((is_new & (changed["label"] != SKIPPED)).sum()),
        skipped=int((is_new & (changed["label"] == SKIPPED)).sum()),
        unchanged=int((~is_change).sum()),
        corrections=[
            Correction(id, ledger.written[row], written)
            for row, id, written in changed.loc[~is_new, ["row", "id", "written"]].to_numpy()
        ],
        notes=notes,
    )


def name_of(source: Source) -> str:
    return "" if isinstance(source, pd.DataFrame) else Path(source).name


def with_id_column(source: Source, name: str | None) -> Source:
    """A DataFrame may have its ids as its index."""
    if not isinstance(source, pd.DataFrame) or name in (None, *source.columns):
        return source
    return source.reset_index() if source.index.name == name else source


def left_out(cells: Cells) -> list[str]:
    return [
        f"row {min(rows)}{f' and {len(rows) - 1:,} more' if rows[1:] else ''}: left out {reason}"
        for reason, rows in cells.dropped.items()
        if rows
    ]


def _once_each(given: pd.DataFrame) -> pd.DataFrame:
    """A row may come twice, as when two people's files are joined, but only with one answer."""
    given = given.drop_duplicates(["row", "answer"])
    if (repeats := given["row"].duplicated()).any():
        rivals = given[given["row"] == given["row"][repeats].iloc[0]]
        raise InputError(
            f"the id {rivals['id'].iloc[0]!r} has the label {rivals['written'].iloc[0]!r} at row "
            f"{rivals.index[0]}, but {rivals['written'].iloc[1]!r} at row {rivals.index[1]}; "
            "keep one of them"
        )
    return given


def _undone(changed: pd.DataFrame, ledger: Ledger, by_value: bool) -> pd.DataFrame:
    """The changes that would bring back an answer which has since been replaced."""
    past = {
        pair
        for one in ledger.answers
        for pair in zip(one.rows, one.written if by_value else one.labels, strict=True)
    }
    pairs = zip(changed["row"], changed["answer"], strict=True)
    return changed[np.array([pair in past for pair in pairs], bool)]


def _undoing(undone: pd.DataFrame, ledger: Ledger) -> str:
    row, id, written = undone[["row", "id", "written"]].iloc[0]
    more = f" (and {len(undone) - 1:,} more)" if len(undone) > 1 else ""
    return (
        f"row {undone.index[0]}{more} gives the id {id!r} its old label {written!r}, "
        f"against the later correction to {ledger.written[row]!r}"
    )
