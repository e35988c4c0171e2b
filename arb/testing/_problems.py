"""Small problems with exact box means, on which policies and metrics are checked."""

import numpy as np

from arb.contracts.roles import Problem
from arb.maths.arrays import Array


class Wave(Problem):
    """level + slope (x - 1/2) + height sin(frequency x + phase), in the first coordinate."""

    smoothness = holder_constant = 1.0

    def __init__(
        self,
        dim: int,
        level: float = 0.5,
        slope: float = 0,
        height: float = 0,
        frequency: float = 0,
        phase: float = 0,
    ) -> None:
        self.dim, self.level, self.slope = dim, level, slope
        self.height, self.frequency, self.phase = height, frequency, phase

    def eta(self, points: Array) -> Array:
        return self.box_means(points, np.zeros_like(points))

    def box_means(self, centres: Array, widths: Array) -> Array:
        x, damping = centres[:, 0], np.sinc(self.frequency * widths[:, 0] / (2 * np.pi))
        wave = self.height * damping * np.sin(self.frequency * x + self.phase)
        return np.asarray(self.level + self.slope * (x - 0.5) + wave)


class Stepped(Problem):
    """A wave made constant on the cells of a grid."""

    smoothness = holder_constant = 1.0
    is_holder = False

    def __init__(self, wave: Wave, per_axis: int) -> None:
        self.dim, self.edges = wave.dim, np.linspace(0, 1, per_axis + 1)
        self.values = wave.eta((self.edges[:-1, None] + self.edges[1:, None]) / 2)
        self.areas = np.append(0, self.values.cumsum()) / per_axis

    def eta(self, points: Array) -> Array:
        return np.asarray(self.values[self.edges[1:-1].searchsorted(points[:, 0], "right")])

    def box_means(self, centres: Array, widths: Array) -> Array:
        x, width = centres[:, 0], widths[:, 0]
        low, high = (np.interp(x + side * width / 2, self.edges, self.areas) for side in (-1, 1))
        return np.where(width > 1e-9, (high - low) / np.maximum(width, 1e-9), self.eta(centres))
