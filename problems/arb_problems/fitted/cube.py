"""Maps between the user's features and the cube."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import arb

_MOST_SLABS = {1: 1, 2: 64, 3: 24, 4: 10}
_ROWS_PER_SLAB = 30


@dataclass(frozen=True)
class Quantiles:
    """The first column by its quantiles; then, in each slab of those, the others likewise.

    The quantile function is the broken line through `shares` and `values`. It is flat over the
    stretch of [0, 1] that a tied value owns.
    """

    shares: arb.Array
    values: arb.Array
    cuts: arb.Array  # between the slabs
    slabs: tuple["Quantiles", ...]

    @classmethod
    def fit(cls, rows: arb.Array, knots: int = 512, slabs: int = 0) -> "Quantiles":
        count, dim = rows.shape
        distinct, ties = np.unique(rows[:, 0], return_counts=True)
        edges = np.append(0, ties.cumsum()) / count
        kept = np.unique(edges[1:-1].searchsorted(np.linspace(0, 1, knots)))
        shares = np.column_stack([edges[kept], edges[kept + 1]]).ravel()
        first = cls(shares, distinct[kept].repeat(2), np.empty(0), ())
        if dim == 1:
            return first
        slabs = slabs or int(
            np.clip((count / _ROWS_PER_SLAB) ** (1 / (dim - 1)), 2, _MOST_SLABS[dim])
        )
        # A cut goes at an end of a stretch, so that tied rows stay together.
        starts, ends = shares[::2], shares[1::2]
        crossed = ends.searchsorted(np.arange(1, slabs) / slabs)
        wide = ends[crossed] - starts[crossed] > 0.5 / slabs
        cuts = np.setdiff1d(np.append(ends[crossed], starts[crossed][wide]), [0, 1])
        slab = cuts.searchsorted(np.mean(first.stretches(rows[:, :1]), axis=0)[:, 0])
        occupied = np.unique(slab)
        inner = tuple(cls.fit(rows[slab == i, 1:], 32, slabs) for i in occupied)
        return cls(first.shares, first.values, cuts[occupied[:-1]], inner)

    @classmethod
    def ranges(cls, rows: arb.Array) -> "Quantiles":
        """The plain rescaling of each column from its least to its greatest value."""
        inner = (cls.ranges(rows[:, 1:]),) if rows.shape[1] > 1 else ()
        ends = np.array([rows[:, 0].min(), rows[:, 0].max()])
        return cls(np.array([0.0, 0, 1, 1]), ends.repeat(2), np.empty(0), inner)

    def stretches(self, rows: arb.Array) -> tuple[arb.Array, arb.Array]:
        """The low and high corners of the box that each row owns."""
        x, low, high = rows[:, 0], np.empty(rows.shape), np.empty(rows.shape)
        knot = (2 * self.values[::2].searchsorted(x)).clip(max=len(self.values) - 2)
        tied, between = self.values[knot] == x, np.interp(x, self.values, self.shares)
        low[:, 0], high[:, 0] = (np.where(tied, self.shares[knot + i], between) for i in (0, 1))
        for slab, inside in self._slabs_of((low[:, 0] + high[:, 0]) / 2):
            low[inside, 1:], high[inside, 1:] = slab.stretches(rows[inside, 1:])
        return low, high

    def rows(self, points: arb.Array) -> arb.Array:
        rows = np.empty(points.shape)
        rows[:, 0] = np.interp(points[:, 0], self.shares, self.values)
        for slab, inside in self._slabs_of(points[:, 0]):
            rows[inside, 1:] = slab.rows(points[inside, 1:])
        return rows

    def as_plain(self) -> list[Any]:
        lines = [self.shares.round(6), self.values, self.cuts.round(6)]
        return [*(line.tolist() for line in lines), [slab.as_plain() for slab in self.slabs]]

    @classmethod
    def from_plain(cls, plain: list[Any]) -> "Quantiles":
        shares, values, cuts = map(np.array, plain[:3])
        return cls(shares, values, cuts, tuple(map(cls.from_plain, plain[3])))

    def _slabs_of(self, shares: arb.Array) -> list[tuple["Quantiles", arb.Array]]:
        slab = self.cuts.searchsorted(shares)
        return [(self.slabs[i], slab == i) for i in np.unique(slab)] if self.slabs else []


@dataclass(frozen=True)
class Components:
    """The leading principal components of standardised features."""

    centre: arb.Array
    scale: arb.Array
    axes: arb.Array  # (features, components)
    explained: float

    @classmethod
    def fit(cls, rows: arb.Array, count: int) -> "Components":
        variances, axes = np.linalg.eigh(np.atleast_2d(np.corrcoef(rows.T)))
        variances, axes = variances[::-1][:count], axes[:, ::-1][:, :count]
        if len(variances) < count or variances[-1] < 1e-10:
            most = int((variances >= 1e-10).sum())
            raise arb.InputError(f"its features vary in only {most} directions; lower components=")
        signs = np.sign(axes[np.abs(axes).round(9).argmax(axis=0), np.arange(count)])
        return cls(
            rows.mean(axis=0), rows.std(axis=0), axes * signs, variances.sum() / rows.shape[1]
        )

    def project(self, rows: arb.Array) -> arb.Array:
        # Rounded, so that equal rows stay equal and a restored row projects to where it was.
        return np.asarray((rows - self.centre) / self.scale @ self.axes).round(9)

    def restore(self, scores: arb.Array) -> arb.Array:
        return np.asarray(scores @ self.axes.T * self.scale + self.centre)
