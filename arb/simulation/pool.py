"""A pool problem with its contract enforced, encoded once for all its runs."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from arb.contracts.data import PoolTask
from arb.contracts.roles import PoolProblem
from arb.errors import ContractError
from arb.maths.arrays import Array
from arb.simulation.split import HELD_OUT_SHARE, Split, check_splittable, split
from arb.simulation.truth import remarks

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, kw_only=True, eq=False)
class Pool:
    """The rows are sorted, so that the order of the file changes nothing and tells nothing."""

    features: Array
    feature_names: tuple[str, ...]
    is_categorical: Array
    labels: Array
    groups: Array  # equal rows have the same number
    columns: int  # of the table, that went into the features
    details: dict[str, Any]
    notes: list[str]

    @classmethod
    def of(cls, problem: PoolProblem) -> "Pool":
        # These need pandas, which is slow to import, and a run needs only the encoded pool.
        from arb.simulation.encoding import encode
        from arb.simulation.leaks import leak_warnings

        rows, labels = _rows_and_labels(problem)
        encoding = encode(rows)
        groups = np.unique(encoding.features, axis=0, return_inverse=True)[1].ravel()
        check_splittable(groups, labels)
        details, notes = remarks(problem)
        notes += encoding.notes + leak_warnings(rows.iloc[:, encoding.used], labels)
        if (distinct := groups.max() + 1) < len(rows) / 2:
            notes.append(
                f"only {distinct:,} of {len(rows):,} rows differ, and equal rows are held out "
                "together, so the AUC is that on kinds of row which were never labelled"
            )
        elif (copies := np.bincount(groups).max()) > max(len(rows) / 10, 10):
            notes.append(
                f"{copies:,} rows are equal and stay on one side of the split, so the share held "
                f"out may be far from {HELD_OUT_SHARE:.0%}"
            )
        order = np.lexsort([labels, groups])
        return cls(
            features=encoding.features[order],
            feature_names=encoding.feature_names,
            is_categorical=encoding.is_categorical,
            labels=labels[order],
            groups=groups[order],
            columns=len(encoding.used),
            details=details,
            notes=notes,
        )

    def split(self, rng: np.random.Generator) -> Split:
        return split(self.groups, self.labels, rng)

    def task(self, rows: Array) -> PoolTask:
        return PoolTask(
            features=self.features[rows],
            feature_names=self.feature_names,
            is_categorical=self.is_categorical,
        )

    def facts(self) -> dict[str, Any]:
        """What reports need to know of the pool."""
        return {
            "rows": len(self.labels),
            "held_out_share": HELD_OUT_SHARE,
            "columns": self.columns,
            "features": len(self.feature_names),
            "positives": int(self.labels.sum()),
            "positive_rate": float(self.labels.mean()),
            "details": self.details,
            "notes": self.notes,
        }


def _rows_and_labels(problem: PoolProblem) -> tuple["pd.DataFrame", Array]:
    import pandas as pd

    rows, labels = getattr(problem, "rows", None), np.asarray(getattr(problem, "labels", ()))
    if not isinstance(rows, pd.DataFrame):
        raise ContractError(f"its rows must be a DataFrame, not a {type(rows).__name__}")
    if labels.shape != (len(rows),):
        raise ContractError(f"its labels must have the shape ({len(rows)},), not {labels.shape}")
    if not pd.Series(labels).isin([0, 1, False, True]).all():
        raise ContractError("each of its labels must be 0 or 1")
    return rows, labels.astype(int)
