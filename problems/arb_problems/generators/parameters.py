"""Parameter types that several problem families share."""

from typing import Annotated

from annotated_types import Interval

import arb

# Regret is ill-conditioned near eta = 1, so generated problems keep away from the ends.
LOWEST, HIGHEST = 0.02, 0.98
ROUNDING = 1e-12  # lets a parameter reach its limit exactly

Dim = Annotated[int, Interval(ge=1, le=6)]
Beta = Annotated[float, Interval(gt=0, le=1)]
Level = Annotated[float, Interval(ge=LOWEST, le=HIGHEST)]
Height = Annotated[float, Interval(gt=0, lt=0.5)]


def room_at(level: float) -> float:
    """How far eta may swing up and down from this level."""
    return min(level - LOWEST, HIGHEST - level)


def check_swing(level: float, height: float) -> None:
    if height > (room := room_at(level)) + ROUNDING:
        raise arb.InputError(
            f"eta must stay within [{LOWEST}, {HIGHEST}], "
            f"so at level={level:g} the height can be at most {room:g}"
        )
