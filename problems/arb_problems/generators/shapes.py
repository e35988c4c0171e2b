"""Fixed shapes with known answers."""

from typing import Annotated

import numpy as np
from annotated_types import Interval

import arb
from arb_problems.generators.parameters import Dim, Height, Level, check_swing
from arb_problems.grids import Lattice


def ramp(*, dim: Dim = 1, low: Level = 0.2, high: Level = 0.8) -> arb.Problem:
    """A straight rise with the mean of the coordinates: 0.2 + 0.6 x by default.

    low, high: eta at the origin and at the opposite corner.
    """
    return Lattice(low + (high - low) * np.indices((2,) * dim).mean(axis=0))


def sine(
    *,
    level: Level = 0.5,
    height: Height = 0.15,
    periods: Annotated[float, Interval(ge=0.25, le=100)] = 1,
) -> arb.Problem:
    """A smooth wave: level + height sin(2 pi periods x)."""
    check_swing(level, height)
    return _Wave(level, height, frequency=2 * np.pi * periods, drift=0)


def rare() -> arb.Problem:
    """Few positives, as in credit risk: 0.08 + 0.03 sin(9 x) - 0.03 x, whose mean is 0.071."""
    return _Wave(0.08, 0.03, frequency=9, drift=-0.03)


def plateau() -> arb.Problem:
    """An easy slope, then a hard plateau on a fifth of the space, where adaptivity should pay.

    eta climbs from 0.05 to 0.6 at x = 0.7 and 0.85 at x = 0.8, then ripples three times by 0.02.
    """
    # There are 61 nodes, 1/60 apart: 48 on the slope, and 13 on the plateau.
    slope = np.interp(np.arange(48) / 60, [0, 0.7, 0.8], [0.05, 0.6, 0.85])
    ripple = 0.85 + 0.02 * np.resize([0, 1, 0, -1], 13)
    return Lattice(np.concatenate([slope, ripple]))


class _Wave(arb.Problem):
    dim = 1
    smoothness = 1.0

    def __init__(self, level: float, height: float, frequency: float, drift: float) -> None:
        self.level, self.height, self.frequency, self.drift = level, height, frequency, drift
        self.holder_constant = height * frequency + abs(drift)

    def eta(self, points: arb.Array) -> arb.Array:
        return self.box_means(points, np.zeros((1, 1)))

    def box_means(self, centres: arb.Array, widths: arb.Array) -> arb.Array:
        # Averaging a sine over an interval multiplies it by the sinc of the interval's width.
        x = centres[:, 0]
        damping = np.sinc(self.frequency * widths[:, 0] / (2 * np.pi))
        return np.asarray(
            self.level + self.drift * x + self.height * damping * np.sin(self.frequency * x)
        )
