"""A problem whose eta was fitted to data."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import ndtri

import arb
from arb_problems.fitted.cube import Components, Quantiles
from arb_problems.grids import Lattice, Steps


@dataclass(kw_only=True)
class Fitted(arb.Problem):
    """`curve` is eta on the cube. `components`, if any, and then `quantiles` take rows there."""

    curve: Lattice | Steps
    quantiles: Quantiles
    components: Components | None = None
    feature_names: tuple[str, ...]
    threshold: float | None = None
    spread: float = 0
    details: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    instances: tuple["Fitted", ...] = ()

    def __post_init__(self) -> None:
        self.dim, self.smoothness = self.curve.dim, self.curve.smoothness
        self.holder_constant, self.is_holder = self.curve.holder_constant, self.curve.is_holder

    def eta(self, points: arb.Array) -> arb.Array:
        return self.curve.eta(points)

    def box_means(self, centres: arb.Array, widths: arb.Array) -> arb.Array:
        return self.curve.box_means(centres, widths)

    def sample_values(self, points: arb.Array, rng: np.random.Generator) -> arb.Array:
        """Gaussian values, placed so that they reach the threshold with probability eta."""
        standard = ndtri(self.eta(points)) + rng.normal(size=len(points))
        return np.asarray((self.threshold or 0) + self.spread * standard)

    def to_features(self, points: arb.Array) -> arb.Array:
        rows = self.quantiles.rows(np.asarray(points, float))
        return self.components.restore(rows) if self.components else rows

    def from_features(self, rows: arb.Array) -> arb.Array:
        """The middle of the box that each row owns."""
        rows = np.asarray(rows, float)
        if rows.ndim != 2 or rows.shape[1] != len(self.feature_names) or np.isnan(rows).any():
            raise arb.InputError(f"each row needs a number for {', '.join(self.feature_names)}")
        rows = self.components.project(rows) if self.components else rows
        return np.asarray(np.mean(self.quantiles.stretches(rows), axis=0))
