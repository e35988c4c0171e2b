"""From a file that has come back to what it changes: new labels, skips and corrections."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from arb.campaign.entries import Answers
from arb.campaign.ledger import Answer, Ledger
from arb.campaign.returned import Returned
from arb.digests import digest
from arb.errors import InputError
from arb.maths.arrays import Array
from arb.reading.options import Classes
from arb.reading.vocabulary import NEGATIVE, NO, SKIPPED, UNANSWERED, YES, class_name, named_classes
from arb.words import counted, quoted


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


def changes_in(returned: Returned, ledger: Ledger, revert: bool) -> Changes:
    """Any fault refuses the whole file."""
    given, notes, by_value = returned.given, returned.notes, ledger.start.threshold is not None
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
    # An answer that agrees is a second opinion, unless a file of this name gave it before.
    said = [one for one in ledger.every_answer() if one.entry.source == returned.source]
    kept = given[is_change | ~_are_among(given, said, by_value)]
    entry = Answers(
        source=returned.source,
        digest=whole,
        rows=kept["row"].tolist(),
        ids=kept["id"].tolist(),
        labels=kept["label"].tolist(),
        written=kept["written"].tolist(),
        negatives=returned.negatives,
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


def withdrawal(words: Classes, ledger: Ledger, source: str) -> tuple[Answers | None, list[str]]:
    """The entry that takes back some words for negative, and a note on it.

    A row whose label is such a word gets its last other answer back, or has none.
    """
    known = ledger.vocabulary()
    own = known.negatives - (YES | NO if known.is_yes_no else frozenset())
    named = named_classes(words, sorted(own | known.withdrawn))
    if strange := sorted(named - own - known.withdrawn):
        has = f"only {quoted(sorted(own))}" if own else "nor any other"
        raise InputError(f"{strange[0]!r} was never made a word for negative, {has}")
    if not (named := named & own):
        return None, []
    wrong = set(map(class_name, named | known.withdrawn))
    is_given = np.zeros(ledger.start.size, bool)
    ids, earlier = {}, {}
    for one in ledger.every_answer():
        is_given[one.row] = one.label == NEGATIVE and class_name(one.written) in wrong
        ids[one.row] = one.id
        if one.written and not is_given[one.row]:
            earlier[one.row] = one
    rows = np.flatnonzero(is_given).tolist()
    entry = Answers(
        source=source,
        digest="",
        rows=rows,
        ids=[ids[row] for row in rows],
        labels=[earlier[row].label if row in earlier else SKIPPED for row in rows],
        written=[earlier[row].written if row in earlier else "" for row in rows],
        negatives=sorted(named),
    )
    return entry, [f"took back {quoted(sorted(named))}, and {counted(len(rows), 'label')} so given"]


def _undone(changed: pd.DataFrame, ledger: Ledger, by_value: bool) -> pd.DataFrame:
    """The changes that would bring back an answer which has since been replaced."""
    is_replaced: Array = ledger.labels[changed["row"]] != UNANSWERED
    return changed.loc[is_replaced & _are_among(changed, ledger.every_answer(), by_value)]


def _are_among(given: pd.DataFrame, answers: list[Answer], by_value: bool) -> Array:
    past = {(one.row, one.written if by_value else one.label) for one in answers}
    pairs = zip(given["row"], given["answer"], strict=True)
    return np.array([pair in past for pair in pairs], bool)


def _undoing(undone: pd.DataFrame, ledger: Ledger) -> str:
    row, id, written = undone[["row", "id", "written"]].iloc[0]
    more = f" (and {len(undone) - 1:,} more)" if len(undone) > 1 else ""
    return (
        f"row {undone.index[0]}{more} gives the id {id!r} its old label {written!r}, "
        f"against the later correction to {ledger.written[row]!r}"
    )
