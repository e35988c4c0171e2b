"""From a file that has come back to what it changes: new labels, skips and corrections."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from arb.campaign.entries import Answers
from arb.campaign.ledger import Ledger
from arb.campaign.returned import Returned
from arb.digests import digest
from arb.errors import InputError
from arb.reading.vocabulary import SKIPPED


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
    entry = Answers(
        source=returned.source,
        digest=whole,
        rows=changed["row"].tolist(),
        ids=changed["id"].tolist(),
        labels=changed["label"].tolist(),
        written=changed["written"].tolist(),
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
