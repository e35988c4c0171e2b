"""A table's encoder: fitted once, without labels, and then applied to any rows with its columns.

The fit depends on neither the order of the rows nor that of the columns.
"""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd

from arb.errors import InputError
from arb.features.columns import Feature, fit_features
from arb.features.encoding import Encoding
from arb.features.selection import comparable, reason_to_leave_out

MAX_CELLS = 5 * 10**8  # rows times features: 2 GB here, and 4 GB as a policy's task


@dataclass(frozen=True)
class Encoder:
    features: dict[int, list[Feature]]  # by the place of each column that is used
    notes: list[str]

    @classmethod
    def fit(cls, rows: pd.DataFrame) -> "Encoder":
        sys.audit("arb.uses", "arb.features")  # only a run on a pool depends on this folder
        features, left_out = {}, dict[str, list[str]]()
        for place in sorted(range(rows.shape[1]), key=lambda place: str(rows.columns[place])):
            name, column = str(rows.columns[place]), comparable(rows.iloc[:, place])
            if reason := reason_to_leave_out(name, column):
                left_out.setdefault(reason, []).append(repr(name))
            else:
                features[place] = list(fit_features(name, column))
        notes = [f"left out as {reason}: {', '.join(names)}" for reason, names in left_out.items()]
        if not features:
            raise InputError("; ".join(["it has no column to learn from", *notes]))
        return cls(features, notes)

    def transform(self, rows: pd.DataFrame) -> Encoding:
        """`rows` has the columns of the fit, in the same order."""
        every = [feature for own in self.features.values() for feature in own]
        if len(rows) * len(every) > MAX_CELLS:
            raise InputError(
                f"its rows times its encoded features pass the limit of {MAX_CELLS:,}; "
                "use a sample of the rows, or fewer columns"
            )
        values = []
        for place, own in self.features.items():
            column = comparable(rows.iloc[:, place])
            values += [feature.of(column).astype(np.float32) for feature in own]
        names, _, flags = zip(*every, strict=True)
        return Encoding(np.ascontiguousarray(np.array(values).T), names, np.array(flags))
