"""Which rows go out next."""

import numpy as np
import pandas as pd

from arb.campaign.learner import Learner
from arb.campaign.ledger import Ledger
from arb.maths.arrays import Array
from arb.render.text import counted
from arb.simulation.seeds import stream


def new_rows(ledger: Ledger, learner: Learner, count: int) -> Array:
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
        candidates = without_copies(others, waiting, learner.kinds(), wanted)
        known = np.flatnonzero(ledger.is_labelled & ~ledger.is_reserved)
        rows = np.append(rows, learner.ask(wanted, candidates, known, ledger.labels, number))
    return rng.permutation(rows)


def without_copies(rows: Array, waiting: Array, kinds: Array, count: int) -> Array:
    """One row of each kind that is not already `waiting`; or two, and so on, to reach `count`."""
    in_turn = pd.Series(kinds[np.append(waiting, rows)])
    copies = in_turn.groupby(in_turn).cumcount().to_numpy()[len(waiting) :]
    return np.asarray(rows[copies <= np.sort(copies)[count - 1]])


def notes_on(count: int, waiting: int, new: int) -> list[str]:
    """On a batch that was to have `count` rows."""
    if not waiting + new:
        return ["every row is labelled or skipped, so there is no batch; it is time to rank"]
    notes = []
    if waiting:
        notes.append(f"the batch starts with {counted(waiting, 'row')} still pending from before")
    if waiting + new < count:
        notes.append(f"this is the last batch, with only {counted(waiting + new, 'row')}")
    return notes
