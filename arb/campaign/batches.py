"""Which rows go out next."""

import numpy as np
import pandas as pd

from arb.campaign.entries import Batch
from arb.campaign.file import CampaignFile
from arb.campaign.ledger import Ledger
from arb.campaign.policy import CampaignPolicy, PolicyOf
from arb.maths.arrays import Array
from arb.simulation.seeds import stream
from arb.words import counted


def hand_out(file: CampaignFile, count: int, policy_of: PolicyOf) -> tuple[Array, list[str]]:
    """The pending rows and then new ones, which are put in the log; and notes on the batch."""
    rows = waiting = file.ledger.pending()[:count]
    if more := min(count - len(waiting), int(file.ledger.is_unseen.sum())):
        rows = np.append(waiting, new_rows(file.ledger, policy_of(file.table), more))
        file.append(Batch(rows=rows.tolist()))
    return rows, _notes_on(count, len(waiting), more)


def new_rows(ledger: Ledger, policy: CampaignPolicy, count: int) -> Array:
    """`count` unseen rows, some reserved and some chosen, in an order that does not tell which."""
    number = len(ledger.batches) + 1
    rng = stream("campaign batch", ledger.start.seed, number)
    reserved = ledger.reserve(ledger.is_unseen)
    others = rng.permutation(np.flatnonzero(ledger.is_unseen & ~ledger.is_reserved))

    # The share is kept over all batches, so that even batches of one row draw on the reserve.
    due = round(ledger.start.holdout * (ledger.was_asked.sum() + count))
    due -= (ledger.was_asked & ledger.is_reserved).sum()
    # When either kind of row runs out, the other fills the batch.
    rows = reserved[: np.clip(due, max(count - len(others), 0), count)]

    if wanted := count - len(rows):
        waiting = np.flatnonzero(ledger.is_pending & ~ledger.is_reserved)
        candidates = without_copies(others, waiting, policy.encoding.duplicate_groups, wanted)
        known = np.flatnonzero(ledger.is_labelled & ~ledger.is_reserved)
        rows = np.append(rows, policy.ask(wanted, candidates, known, ledger.labels, number))
    return rng.permutation(rows)


def without_copies(rows: Array, waiting: Array, groups: Array, count: int) -> Array:
    """One row of each group that has none `waiting`; or two, and so on, to reach `count`."""
    in_turn = pd.Series(groups[np.append(waiting, rows)])
    copies = in_turn.groupby(in_turn).cumcount().to_numpy()[len(waiting) :]
    return np.asarray(rows[copies <= np.sort(copies)[count - 1]])


def _notes_on(count: int, waiting: int, new: int) -> list[str]:
    """On a batch that was to have `count` rows."""
    if not waiting + new:
        return ["every row is labelled or skipped, so there is no batch; it is time to rank"]
    notes = []
    if waiting:
        notes.append(f"the batch starts with {counted(waiting, 'row')} still pending from before")
    if waiting + new < count:
        notes.append(f"this is the last batch, with only {counted(waiting + new, 'row')}")
    return notes
