"""Frames as CSV and JSON, with every digit."""

import json
import math
import re
from typing import Any

import pandas as pd

from arb.render import text

_CELL_OR_LINE_END = re.compile(r'("[^"]*")|\r\n')


def as_csv(frame: pd.DataFrame) -> str:
    safe = frame.rename(columns=text.for_csv)
    for name in safe.columns:
        if not pd.api.types.is_numeric_dtype(safe[name]):
            safe[name] = safe[name].map(lambda x: text.for_csv(x) if isinstance(x, str) else x)
    # A cell is quoted if it holds a character of the line end, and a bare CR needs that too.
    return _CELL_OR_LINE_END.sub(
        lambda match: match[1] or "\n", safe.to_csv(index=False, lineterminator="\r\n")
    )


def as_json(frame: pd.DataFrame) -> str:
    """A list of rows. pandas' own writer would round."""
    rows = (json.dumps({k: _json(v) for k, v in row.items()}) for row in frame.to_dict("records"))
    return "[\n" + ",\n".join(rows) + "\n]\n"


WRITERS = {"csv": as_csv, "json": as_json}


def _json(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value
