"""Parameter types and limits that several policies share."""

from typing import Annotated

from annotated_types import Interval

MAX_DIM = 18  # one split of the cube already makes 2^18 cells, which is all that a policy keeps
MAX_CELLS = 2**MAX_DIM

Beta = Annotated[float, Interval(gt=0, le=1)]
Cells = Annotated[int, Interval(ge=1, le=MAX_CELLS)]
Constant = Annotated[float, Interval(gt=0, le=1e6)]
Growth = Annotated[float, Interval(ge=0, le=1)]
