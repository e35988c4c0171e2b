"""When to read by rank and when to draw, and guesses at what is left.

Nothing here can make the bound of `recall.py` false: it only decides how soon that is reached.
"""

import math
from bisect import bisect_left

import numpy as np

from arb.maths.recall import Reading, may_stop, too_many

_LEAST_BATCH = 5
_GROWTH = 0.05  # a batch, as a share of the rows read


def batch_size(reading: Reading) -> int:
    """Small enough to learn while reading, and large enough for a run to need few fits."""
    return min(max(_LEAST_BATCH, int(_GROWTH * len(reading.labels))), reading.unread)


def draws_in_batch(
    reading: Reading, recall: float, delta: float, count: int, guided: bool = False
) -> int:
    """How many of the next `count` rows are draws. They are handed out after the ranked ones.

    `guided` says that the rows have an order even before a positive is found, as from keywords.
    """
    if not reading.found:
        return count // 2 if guided else count
    spare = too_many(reading.found, recall) - reading.found
    window = math.ceil(0.3 * reading.unread * (1 - delta ** (1 / spare)))
    ranked = reading.labels[reading.since :][~reading.is_draw[reading.since :]]
    is_dry = len(ranked) >= window and np.sum(ranked[len(ranked) - window :] == 1) <= 0.04 * spare
    return count if is_dry else 0


def recall_estimate(reading: Reading) -> float:
    """A best guess, with no guarantee. NaN if nothing has been found."""
    return reading.found / (reading.found + _positives_left(reading)) if reading.found else math.nan


def rows_to_go(reading: Reading, recall: float, delta: float) -> int:
    """A forecast of the rows to label before one may stop, with no guarantee."""
    if may_stop(reading, recall, delta):
        return 0
    left = _positives_left(reading)
    hits = np.diff(np.round(np.linspace(0, left, reading.unread + 1))) > 0

    def is_enough(more: int) -> bool:
        future = Reading(
            size=reading.size,
            is_draw=np.append(reading.is_draw, np.ones(more, bool)),
            labels=np.append(reading.labels == 1, hits[:more]),
            since=reading.since,
        )
        return may_stop(future, recall, delta)

    waiting = reading.unlabelled - reading.unread
    return waiting + bisect_left(range(reading.unread), True, key=is_enough)


def _positives_left(reading: Reading) -> float:
    """Among the unread rows: about as many as the latter half of the reading held."""
    latest = reading.labels[len(reading.labels) // 2 :]
    return float(min(np.sum(latest == 1), reading.unread))
