"""Finding a column or a word that gives the label away, such as one recorded after the outcome."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from arb.features.encoder import Encoder
from arb.features.encoding import Encoding
from arb.features.selection import comparable
from arb.maths.arrays import Array
from arb.maths.roc import roc

# The best honest single columns of easy public tables, such as HTRU2's, reach about 0.975.
_SUSPECT_AUC = 0.98
_MOST_BINS = 32
_FEWEST_IN_A_BIN = 10  # smaller bins are pooled, since their rates would fit any labels


def leak_warnings(
    rows: pd.DataFrame, labels: Array, encoder: Encoder, encoding: Encoding
) -> list[str]:
    """`encoding` is of these rows. A copy of a row is no further evidence, so it is left out."""
    pairs = 2 * encoding.duplicate_groups + labels
    distinct = np.unique(pairs, return_index=True)[1]
    labels, columns = labels[distinct], rows.iloc[distinct, list(encoder.features)]
    areas = {
        f"the column {str(name)!r}": _auc_alone(comparable(column), labels)
        for name, column in columns.items()
    }
    if encoder.text and encoding.words is not None:
        term, auc = _most_telling(encoding.words[distinct], labels)
        areas[f"the word {encoder.text.terms[term]!r}"] = auc
    return [
        f"{what} alone ranks the labels with AUC {auc:.3f}, so it may give the label "
        "away; leave it out unless it is known before a row is labelled"
        for what, auc in areas.items()
        if auc >= _SUSPECT_AUC
    ]


def _most_telling(words: csr_array, labels: Array) -> tuple[int, float]:
    """The term whose presence ranks the labels best, either way up, and its AUC."""
    negative, positive = (
        np.bincount(words[labels == label].indices, minlength=words.shape[1])
        / (labels == label).sum()
        for label in (0, 1)
    )
    areas = (1 + np.abs(positive - negative)) / 2
    return int(areas.argmax()), float(areas.max())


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
