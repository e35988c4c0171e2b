"""Each policy's slope over a grid of epsilons, as a table for people."""

import math
from collections.abc import Iterable

import pandas as pd

from arb.contracts.records import Manifest
from arb.render.tables import marks
from arb.render.tables.cells import Row, tabulated
from arb.render.tables.table import Table
from arb.render.tables.text import bounded, decimals

_LEGEND = (
    "Slope: of log median labels at the stop against log(1 / epsilon), by least squares. A slope "
    "of 2 means four times the labels for half the epsilon. It describes this range, and no limit. "
    "Slope of H: the same for the integral of H, the paper's measure of how hard a problem is. "
    "Where runs that did not stop could raise a slope, it is marked >=; where they could lower it "
    "without limit, it is unknown."
)


def rates(frame: pd.DataFrame, manifest: Manifest, epsilons: Iterable[float]) -> Table:
    def cells(row: Row) -> dict[str, str]:
        notes = [
            marks.FAULTS.get(row["verdict"]),
            row["outside_assumptions"] > 0 and marks.OUTSIDE,
            row["censored"] > 0 and f"{row['censored']:.0f} not stopped",
        ]
        of_h = row["complexity_slope"]
        return {
            "problem": row["problem"],
            "policy": row["policy"],
            "slope": bounded(row["slope"], row["bound"], 2, decimals),
            "95% interval": marks.interval(manifest, row["low"], row["high"], 2, decimals),
            "slope of H": "unknown" if math.isnan(of_h) else decimals(of_h, 2),
            "note": ", ".join(filter(None, notes)),
        }

    title = f"Rates over epsilon {', '.join(f'{epsilon:g}' for epsilon in epsilons)}"
    return tabulated(title, frame, cells, _LEGEND)
