"""From a replay of chosen and random rows on one table, to whether choosing pays."""

import math
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from arb.analysis.analysis import Analysis
from arb.analysis.curves import Curves, by_series
from arb.contracts.records import Record

Verdict = Literal["pays", "does not pay", "unclear"]

# A saving that is surely smaller than this would not cover the trouble of labelling in rounds.
NEGLIGIBLE_SAVING = 1.1
SHOWN_LABELS = (100, 300, 1000)
_FEW_OF_A_CLASS = 100
_SIGNAL_IN_ERRORS = 3  # how many standard errors above 1/2 an AUC must be to count as a signal


def findings(analysis: Analysis, all_labels: list[Record], price: float | None) -> dict[str, Any]:
    """`analysis` is of the policies "chosen", "forest" and "random" on one pool."""
    (facts,), (chosen, forest, control) = analysis.facts.values(), analysis.manifest.policies
    best = float(np.mean([fit.metrics["auc"] for fit in all_labels]))
    negatives, positives = facts["distinct"]  # a copy of a row is no further evidence
    signal = has_signal(best, positives, negatives)
    choice = _savings_against(control.name, analysis)[chosen.name]
    saving, low, high = (choice[name] for name in ("saving", "low", "high"))
    spent = int(analysis.runs["labels"].min())
    aucs = {way: curves for (_, way), curves in by_series(analysis.curves, "auc").items()}
    warnings = facts["notes"] + cautions(signal, positives, negatives, facts["rows"])
    if analysis.has_its_own_model(chosen.name, control.name):
        warnings.append(
            "this policy brings its own model, so the saving is not from the choice of rows alone"
        )
    return {
        "verdict": verdict(low, high, signal, min(positives, negatives)),
        **choice,
        "against_forest": _savings_against(forest.name, analysis),
        "signal": signal,
        "auc": expected_aucs(aucs, spent),
        "all_labels": {"labels": all_labels[-1].labels, "auc": best},
        "cost": money(price, spent, saving, low, high) if price and signal else None,
        "rows": facts["rows"],
        "positives": facts["positives"],
        "unlabelled": facts["details"]["rows without a label"],
        "runs": analysis.manifest.settings.runs,
        "warnings": warnings,
    }


def _savings_against(reference: str, analysis: Analysis) -> dict[Any, dict[Any, Any]]:
    """By each other way, its saving with that saving's bound and interval."""
    savings = analysis.efficiency(reference, None, None).set_index("policy")
    return savings[["saving", "low", "high", "bound"]].to_dict("index")


def has_signal(auc: float, positives: int, negatives: int) -> bool:
    """Whether an AUC is clearly above 1/2, by the Mann-Whitney variance for shuffled labels."""
    variance = (positives + negatives + 1) / (12 * positives * negatives)
    return auc > 0.5 + _SIGNAL_IN_ERRORS * math.sqrt(variance)


def verdict(low: float, high: float, signal: bool, smaller_class: int) -> Verdict:
    """`low` and `high` are the ends of the saving's interval, and NaN if there is none."""
    if not signal:  # with few of a class, a real signal may just not show
        return "unclear" if smaller_class < _FEW_OF_A_CLASS else "does not pay"
    if high < NEGLIGIBLE_SAVING:
        return "does not pay"
    return "pays" if low > 1 else "unclear"


def cautions(signal: bool, positives: int, negatives: int, rows: int) -> list[str]:
    found = []
    if not signal and positives + negatives < min(rows / 2, 2 * _FEW_OF_A_CLASS):
        found.append(
            "such a table cannot be judged: so few of its rows differ that those held out are "
            "unlike any that are labelled, and a signal would not show"
        )
    elif not signal:
        found.append("no signal: even with all the labels, the ranking is not clearly above chance")
    for count, name in ((positives, "positive"), (negatives, "negative")):
        if count < _FEW_OF_A_CLASS:
            found.append(
                f"too few {name}s: only {count} different ones, so these figures lean on those "
                "very rows, and may differ on the next"
            )
    return found


def expected_aucs(aucs: Mapping[str, Curves], spent: int) -> list[dict[str, Any]]:
    """Each way's mean AUC at round numbers of labels, and at the `spent` that the runs reached.

    Between checkpoints it is interpolated in the logarithm of the labels.
    """
    rows = []
    for labels in [*(n for n in SHOWN_LABELS if n < spent), spent]:
        row: dict[str, Any] = {"labels": labels}
        for way, (budgets, values) in aucs.items():
            # Checkpoints past the end of a small pool all stand for its last label.
            reached, first = np.unique(budgets.clip(max=spent), return_index=True)
            row[way] = float(np.interp(np.log(labels), np.log(reached), values.mean(axis=0)[first]))
        rows.append(row)
    return rows


def money(price: float, labels: int, saving: float, low: float, high: float) -> dict[str, float]:
    """What `labels` random labels cost, and what choosing rows would take off that."""

    def saved(factor: float) -> float:
        return price * labels * (1 - 1 / factor) if factor > 0 else math.nan

    return {
        "price": price,
        "labels": labels,
        "random": price * labels,
        "saved": saved(saving),
        "low": saved(low),
        "high": saved(high),
    }
