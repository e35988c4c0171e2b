"""The tables that set one policy against another, or against a target."""

from collections.abc import Collection

import pandas as pd

from arb.contracts.records import Manifest
from arb.render.tables import marks
from arb.render.tables.cells import Row, form_of_counts, model_note, reference_name, tabulated
from arb.render.tables.table import Table
from arb.render.tables.text import bounded, decimals, number


def pairwise(frame: pd.DataFrame, manifest: Manifest) -> Table:
    def cells(row: Row) -> dict[str, str]:
        return {
            "policy": row["policy"],
            "rival": row["rival"],
            "probability": decimals(row["probability"], 2),
            "95% interval": marks.interval(manifest, row["low"], row["high"], 2, decimals),
        }

    if manifest.settings.regime == "confidence":
        ahead = "stops with fewer labels, unless it is the one with a worse fault"
        ahead += ", such as missing too often or not stopping"
    else:
        ahead = "ends with the better value"
    legend = (
        f"A policy beats a rival if it {ahead}. They meet on the same instance of a problem "
        "drawn at random, and a tie counts half."
    )
    return tabulated("The probability that a policy beats a rival", frame, cells, legend)


def paired_tests(frame: pd.DataFrame) -> Table:
    def cells(row: Row) -> dict[str, str]:
        names = {name: row[name] for name in ("problem", "policy", "rival")}
        return names | {"difference": number(row["difference"]), "p": number(row["p_value"], 2)}

    legend = "Student's paired test on shared instances, with Holm's correction within a problem."
    metric = frame["metric"].iloc[0] if len(frame) else "policies"
    return tabulated(f"Paired tests of {metric}", frame, cells, legend)


def efficiency(frame: pd.DataFrame, manifest: Manifest, other_models: Collection[str]) -> Table:
    is_averaged = manifest.goal.saving == "mean" and frame["target"].isna().all()
    measure, reference = manifest.goal.shown, reference_name(frame, manifest)

    def cells(row: Row) -> dict[str, str]:
        shown = {"problem": row["problem"], "policy": row["policy"]}
        if not is_averaged:
            shown[f"target {measure}"] = number(row["target"])
        return shown | {
            "saving": bounded(row["saving"], row["bound"]),
            "95% interval": marks.interval(manifest, row["low"], row["high"], digits=2),
            "note": model_note(row, other_models),
        }

    level = "the same AUC, on average from 100 labels on," if is_averaged else "the target"
    legend = (
        f"A saving of 3 reaches {level} with 3 times fewer labels than {reference}; "
        "0.5 needs twice as many. <= and >= mark a count outside the checkpoints."
    )
    if not is_averaged and not manifest.settings.recall:
        legend += (
            f" Unless it was given, the target is the final {measure} of the worse of the two."
        )
    return tabulated(f"Label efficiency against {reference}", frame, cells, legend)


def labels_to_reach(frame: pd.DataFrame, manifest: Manifest) -> Table:
    form = form_of_counts(manifest)

    def cells(row: Row) -> dict[str, str]:
        return {
            "problem": row["problem"],
            "policy": row["policy"],
            "labels": bounded(row["labels"], row["bound"], 1, form),
            "95% interval": marks.interval(manifest, row["low"], row["high"], 1, form),
        }

    title = f"Labels to reach a mean {manifest.goal.shown} of {frame['target'].iloc[0]:g}"
    return tabulated(
        title, frame, cells, ">= marks a target that was not reached within the budget."
    )
