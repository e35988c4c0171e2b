"""Maps between the user's features and the cube."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import arb

_MOST_SLABS = {2: 64, 3: 24, 4: 10}  # by dimension; no thinner than the cells of the fit's grid
_ROWS_PER_SLAB = 30  # enough to estimate the quantiles of the next column
_KNOTS, _KNOTS_IN_A_SLAB = 512, 32  # of a quantile function
_NO_VARIANCE = 1e-10  # of a standardised component; less is rounding noise
_DECIMALS = 9  # of a projection, far above that noise


@dataclass(frozen=True)
class Quantiles:
    """An empirical Rosenblatt transform, under which the rows fill the cube evenly.

    The first column goes to [0, 1] by its quantiles. That axis is cut into slabs, and within each
    slab the remaining columns are treated in the same way.

    The quantile function is the broken line through `shares` and `values`. It is flat over the
    stretch of [0, 1] that a tied value owns.
    """

    shares: arb.Array
    values: arb.Array
    cuts: arb.Array  # between the slabs
    slabs: tuple["Quantiles", ...]

    @classmethod
    def fit(cls, rows: arb.Array, knots: int = _KNOTS, slabs: int = 0) -> "Quantiles":
        count, dim = rows.shape
        distinct, ties = np.unique(rows[:, 0], return_counts=True)
        edges = np.append(0, ties.cumsum()) / count
        kept = np.unique(edges[1:-1].searchsorted(np.linspace(0, 1, knots)))
        shares = np.column_stack([edges[kept], edges[kept + 1]]).ravel()
        first = cls(shares, distinct[kept].repeat(2), np.empty(0), ())
        if dim == 1:
            return first
        if not slabs:
            affordable = (count / _ROWS_PER_SLAB) ** (1 / (dim - 1))
            slabs = int(np.clip(affordable, 2, _MOST_SLABS[dim]))
        # A cut goes at the end of a stretch, so that tied rows stay together. A stretch that is
        # wider than half a slab becomes a slab of its own.
        starts, ends = shares[::2], shares[1::2]
        crossed = ends.searchsorted(np.arange(1, slabs) / slabs)
        wide = ends[crossed] - starts[crossed] > 0.5 / slabs
        cuts = np.setdiff1d(np.append(ends[crossed], starts[crossed][wide]), [0, 1])
        slab = cuts.searchsorted(np.mean(first.stretches(rows[:, :1]), axis=0)[:, 0])
        occupied = np.unique(slab)
        inner = tuple(cls.fit(rows[slab == i, 1:], _KNOTS_IN_A_SLAB, slabs) for i in occupied)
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
        """The inverse: the features at each point of the cube."""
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
        from sklearn.decomposition import PCA  # slow to import

        centre, scale = rows.mean(axis=0), rows.std(axis=0)
        pca = PCA(svd_solver="covariance_eigh").fit((rows - centre) / scale)
        if count > (most := int((pca.explained_variance_ >= _NO_VARIANCE).sum())):
            raise arb.InputError(f"its features vary in only {most} directions; lower components=")
        # Each axis points along its largest loading. Rounded, or noise would choose between equals.
        axes = pca.components_[:count].T
        signs = np.sign(axes[np.abs(axes).round(_DECIMALS).argmax(axis=0), np.arange(count)])
        return cls(centre, scale, axes * signs, pca.explained_variance_ratio_[:count].sum())

    def project(self, rows: arb.Array) -> arb.Array:
        # Rounded, so that equal rows stay equal and a restored row projects to where it was.
        return np.asarray((rows - self.centre) / self.scale @ self.axes).round(_DECIMALS)

    def restore(self, scores: arb.Array) -> arb.Array:
        return np.asarray(scores @ self.axes.T * self.scale + self.centre)
