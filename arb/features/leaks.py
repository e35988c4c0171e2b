"""Finding a column that gives the label away, such as one recorded after the outcome."""

import numpy as np
import pandas as pd

from arb.features.selection import comparable
from arb.maths.arrays import Array
from arb.maths.roc import roc

# The best honest single columns of easy public tables, such as HTRU2's, reach about 0.975.
_SUSPECT_AUC = 0.98
_MOST_BINS = 32
_FEWEST_IN_A_BIN = 10  # smaller bins are pooled, since their rates would fit any labels


def leak_warnings(rows: pd.DataFrame, labels: Array) -> list[str]:
    areas = {str(name): _auc_alone(comparable(column), labels) for name, column in rows.items()}
    return [
        f"the column {name!r} alone ranks the labels with AUC {auc:.3f}, so it may give the label "
        "away; leave it out unless it is known before a row is labelled"
        for name, auc in areas.items()
        if auc >= _SUSPECT_AUC
    ]


def _auc_alone(column: pd.Series, labels: Array) -> float:
    """The AUC of ranking rows by the column, either way up, or by its bins' positive rates."""
    most = min(_MOST_BINS, len(column) // _FEWEST_IN_A_BIN)
    if column.dtype.kind not in "fM" or column.nunique() <= most:
        return _auc_of_levels(column, labels)
    ranks = column.rank(pct=True)
    in_order = roc(labels, ranks.fillna(0.5)).auc
    return max(in_order, 1 - in_order, _auc_of_levels((ranks * most).map(np.ceil), labels))


def _auc_of_levels(column: pd.Series, labels: Array) -> float:
    bins = pd.factorize(column, use_na_sentinel=False)[0]
    bins = np.where(np.bincount(bins)[bins] < _FEWEST_IN_A_BIN, 0, bins + 1)
    sizes = np.bincount(bins)
    rates = np.bincount(bins, labels) / sizes.clip(1)
    return roc(rates, rates, weights=sizes).auc
