"""The tables of the confidence regime: the labels at the stop, and the audit."""

import pandas as pd

from arb.analysis.audit import are_doubtful, with_earned_ranks
from arb.contracts.records import Manifest
from arb.render.tables import marks
from arb.render.tables.cells import (
    ROUNDS_LEGEND,
    Row,
    form_of_counts,
    lacking,
    shown_rounds,
    standing,
    tabulated,
)
from arb.render.tables.table import Table
from arb.render.tables.text import bounded, interval, number

_KEPT = '"Kept" is evidence on these problems, and no proof.'
_PROVED = '"Proved": arb stops this policy, by a rule that holds for any ranker on any problem.'
FAULT_NOTES = marks.FAULTS | {"doubted": "in doubt after misses", "censored": "did not always stop"}
_TIERS = (
    "However few its labels, a policy that misses too often ranks last{}, and one that does not "
    "always stop ranks below those that do. Where none deserves first place, none is ranked."
)


def stops(board: pd.DataFrame, manifest: Manifest) -> Table:
    promise = manifest.goal.promise
    assert promise
    form, (scale, scale_means) = form_of_counts(manifest), promise.scale
    has_checks = board["check_labels"].notna().any()
    broken = set(board.loc[board["verdict"] == "broken", "policy"])

    def cells(row: Row) -> dict[str, str]:
        bound = "at least" if 2 * row["censored"] >= row["n"] > 0 else ""
        fault = marks.FAULTS.get(row["verdict"])
        if row["verdict"] == "open" and are_doubtful(row["over_epsilon"], manifest):
            fault = FAULT_NOTES["doubted"]
        if not fault and row["policy"] in broken:
            fault = f"{FAULT_NOTES['broken']} elsewhere"
        notes = [fault, row["outside_assumptions"] and marks.OUTSIDE, lacking(row, {})]
        return standing(row, manifest) | {
            "stopped": f"{row['stopped']}/{manifest.settings.runs}",
            "median": bounded(row["labels"], bound, 3, form),
            "95% interval": marks.interval(
                manifest, row["labels_low"], row["labels_high"], form=form
            ),
            **({"checking": form(row["check_labels"], 3)} if has_checks else {}),
            scale: form(row["labels_per_complexity"], 2),
            "note": ", ".join(filter(None, notes)),
        }

    legend = (
        "Rank: 1 + the number of policies that stop significantly sooner. "
        f"{tiers(manifest)} Stopped: the runs whose rule fired. "
        f"{scale[0].upper()}{scale[1:]}: {scale_means}."
    )
    seed = manifest.settings.seed
    title = f"Labels at the stop ({promise.setting} {manifest.promised:g}, seed {seed})"
    if has_checks:
        legend += " Checking: the median of those labels that the spot check took."
    return tabulated(title, with_earned_ranks(board), cells, legend)


def audit(board: pd.DataFrame, manifest: Manifest) -> Table:
    settings, goal, promise = manifest.settings, manifest.goal, manifest.goal.promise
    assert promise

    def cells(row: Row) -> dict[str, str]:
        return {
            "problem": row["problem"],
            "policy": row["policy"],
            goal.shown: number(row["mean"], promise.digits),
            "misses": f"{row['over_epsilon']}/{settings.runs}",
            "95% interval": interval(row["miss_low"], row["miss_high"], digits=2),
            "promise": row["verdict"],
            "rounds": shown_rounds(row),
            "note": marks.OUTSIDE if row["outside_assumptions"] else "",
        }

    legend = (
        f"{goal.shown.capitalize()}: the mean. A miss is a stop with {promise.miss}. "
        "The promise is kept if the "
        "exact interval for its probability lies below delta, and broken if above. Open means that "
        f"these runs cannot tell; those that did not stop widen the interval. {caveats(board)} "
        f"{ROUNDS_LEGEND}"
    )
    title = f"PAC audit ({promise.setting} {manifest.promised:g}, delta {settings.delta:g})"
    return tabulated(title, board, cells, legend)


def tiers(manifest: Manifest) -> str:
    """What a rank at the stop follows before it follows the labels."""
    in_doubt = ", one in doubt after misses next to last"
    return _TIERS.format(in_doubt if are_doubtful(1, manifest) else "")


def caveats(frame: pd.DataFrame) -> str:
    return f"{_KEPT} {_PROVED}" if (frame["verdict"] == "proved").any() else _KEPT
