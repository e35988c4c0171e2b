"""From replays of screening on one table, to how much reading it saves."""

from typing import Any

from arb.analysis.analysis import Analysis
from arb.analysis.statistics import clipped_mean_interval
from arb.analysis.worth import verdict
from arb.maths.recall import FIRST_SHARE_OF_DELTA, too_many
from arb.support.words import counted

_COSTLY_PROOF = 0.4  # the share of the unread rows to draw, from which the user is told why


def findings(to_the_stop: Analysis, to_the_end: Analysis, price: float | None) -> dict[str, Any]:
    """Of one policy on one pool, in the confidence regime and in the budget regime."""
    (facts,) = to_the_stop.facts.values()
    settings = to_the_stop.manifest.settings
    assert settings.recall is not None
    rows = facts["rows"]
    positives = facts["positives"]
    shares = to_the_stop.runs["labels"].to_numpy(float) / rows
    read = float(shares.mean())
    low, high = map(float, clipped_mean_interval(shares))
    cost = None
    if price:
        cost = {"price": price, "all": price * rows, "saved": price * rows * (1 - read)}
    # Screening holds no rows out, so notes on the split do not apply.
    notes = [note for note in facts["notes"] if note not in facts["notes_on_the_split"]]
    return {
        "verdict": verdict(1 / high, 1 / max(low, 1 / rows), True, positives),
        "recall": settings.recall,
        "delta": settings.delta,
        "read": read,
        "low": low,
        "high": high,
        "hindsight": float(to_the_end.runs["hindsight"].mean()),
        "recall_at_the_stop": float(to_the_stop.runs["recall"].mean()),
        "cost": cost,
        "rows": rows,
        "positives": positives,
        "unlabelled": facts["details"]["rows without a label"],
        "runs": settings.runs,
        "warnings": notes + _few_positives_warning(positives, settings.recall, settings.delta),
    }


def _few_positives_warning(positives: int, recall: float, delta: float) -> list[str]:
    spare = too_many(positives, recall) - positives
    share = 1 - (FIRST_SHARE_OF_DELTA * delta) ** (1 / spare)
    if share < _COSTLY_PROOF:
        return []
    return [
        f"with so few positives a proof saves little, however good the ranking: {spare} more, "
        f"beside the {counted(positives, 'positive')} here, would break the promise, and to rule "
        f"that out a proof must read about {share:.0%} of the rows that remain. "
        "A lower recall costs less"
    ]
