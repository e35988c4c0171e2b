"""A campaign's status and its history.

An estimate takes several fits, so `add` puts it in the log, and asking for the status is quick and
writes nothing. One that is missing, or is another policy's, is computed on the spot.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from arb.campaign.assessment import cautions, estimate, has_evidence
from arb.campaign.entries import Estimate
from arb.campaign.file import CampaignFile, opened
from arb.campaign.ledger import Ledger
from arb.campaign.policy import PolicyOf
from arb.errors import InputError

_COUNTS = ["batch", "labelled", "reserved", "positives"]
_AREAS = ["auc", "low", "high", "overall"]


class Progress(NamedTuple):
    status: dict[str, Any]
    history: pd.DataFrame
    notes: list[str]


def progress(path: Path, policy_of: PolicyOf, whole_history: bool) -> Progress:
    with opened(path) as file:
        ledger = file.ledger
        stages = ledger.stages() if whole_history else ledger.stages()[-1:]
        fresh, trouble = _lacking(file, stages, policy_of)
    known = {one.entries: one for one in [*ledger.estimates, *fresh]}
    estimates = [known.get(len(stage.entries)) for stage in stages]
    latest = estimates[-1] if estimates else None
    status = ledger.counts() | {
        name: getattr(latest, name, None) for name in ("auc", "low", "high")
    }
    rows = [
        [*_counts(stage), *(getattr(one, name, np.nan) for name in _AREAS)]
        for stage, one in zip(stages, estimates, strict=True)
    ]
    history = pd.DataFrame(rows, columns=[*_COUNTS, *_AREAS])
    return Progress(status, history, [*trouble, *cautions(ledger)])


def store_estimates(path: Path, policy_of: PolicyOf) -> list[str]:
    """Put in the log the estimates that it lacks. It gives a note if the policy cannot."""
    with opened(path, check=False) as file:
        fresh, trouble = _lacking(file, file.ledger.stages(), policy_of, renew=False)
    if fresh:
        with opened(path, write=True, check=False) as file:
            for one in fresh:
                file.append(one)
    return trouble


def _lacking(
    file: CampaignFile, stages: list[Ledger], policy_of: PolicyOf, renew: bool = True
) -> tuple[list[Estimate], list[str]]:
    """The estimates that the log lacks. With `renew`, the last must be the present policy's."""
    stored = {one.entries: one for one in file.ledger.estimates}
    due = [stage for stage in stages if has_evidence(stage)]
    if not due:
        return [], []
    try:
        policy = policy_of(file.table)
        last = stored.get(len(due[-1].entries))
        if renew and last and last.learner != policy.identity:
            del stored[last.entries]
        return [estimate(stage, policy) for stage in due if len(stage.entries) not in stored], []
    except InputError as error:
        return [], [f"the AUC was not brought up to date, since {error}"]


def _counts(stage: Ledger) -> list[int]:
    negatives, positives = stage.evidence_by_class()
    return [len(stage.batches), stage.counts()["labelled"], negatives + positives, positives]
