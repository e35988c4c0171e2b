"""Problems given by values on a regular grid: constant on cells, or linear between nodes."""

import itertools
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy import ndimage

import arb

if TYPE_CHECKING:
    from scipy.interpolate import NdBSpline

_DECIMALS = 14  # of eta; beyond them lies the noise of interpolation


class _Spline(arb.Problem):
    """A tensor spline of degree 0 or 1, with equally many values along each axis."""

    def __init__(self, values: arb.Array, degree: int) -> None:
        self.values, self.degree = values, degree
        self.dim, self.cells = values.ndim, len(values) - degree

    def box_means(self, centres: arb.Array, widths: arb.Array) -> arb.Array:
        """Exact means, by inclusion and exclusion over the corners of each box.

        Along one axis, the mean over an interval is the difference of the antiderivative at its
        ends, over its width. If the interval is thinner than a cell, that difference loses its
        digits. Such an interval crosses at most one grid line, and eta is linear on either side,
        so the midpoint rule on the two parts is exact. Either way an axis gives two places and two
        weights, and a box takes their products.
        """
        low, high = centres - widths / 2, centres + widths / 2
        thin = widths * self.cells <= 1
        cut = np.clip(np.ceil(low * self.cells) / self.cells, low, high)
        span = np.maximum(high - low, np.finfo(float).tiny)
        share = (cut - low) / span
        places = np.where(thin, [(low + cut) / 2, (cut + high) / 2], [low, high]).clip(0, 1)
        weights = np.where(thin, [share, 1 - share], [-1 / span, 1 / span])

        axes, means = np.arange(self.dim), np.zeros(len(centres))
        patterns = thin @ 2**axes  # boxes that are thin along the same axes are done together
        for pattern in np.unique(patterns):
            rows = np.flatnonzero(patterns == pattern)[:, None]
            derivatives = thin[rows[0, 0]].astype(int)
            for corner in itertools.product((0, 1), repeat=self.dim):
                readings = self._antiderivative(places[corner, rows, axes], nu=derivatives)
                means[rows[:, 0]] += weights[corner, rows, axes].prod(axis=1) * readings
        return means.clip(self.values.min(), self.values.max())

    @cached_property
    def _antiderivative(self) -> "NdBSpline":
        """Along every axis: a spline of one more degree, whose coefficients are running sums."""
        from scipy.interpolate import NdBSpline  # slow to import, and only box queries need it

        order = self.degree + 1
        knots = np.pad(np.linspace(0, 1, self.cells + 1), order, mode="edge")
        areas = (knots[order + 1 : -1] - knots[1 : -order - 1]) / order
        sums = self.values
        for _ in range(self.dim):
            sums = np.insert(np.cumsum(sums * areas, axis=-1), 0, 0, axis=-1)
            sums = np.moveaxis(sums, -1, 0)
        return NdBSpline((knots,) * self.dim, np.ascontiguousarray(sums), order)


class Steps(_Spline):
    """Constant on each cell. Its Hölder constant is only advice."""

    smoothness = 1.0

    def __init__(self, values: arb.Array, holder_constant: float) -> None:
        super().__init__(values, degree=0)
        self.holder_constant = holder_constant
        self.is_holder = bool(np.ptp(values) == 0)

    def eta(self, points: arb.Array) -> arb.Array:
        cell = np.minimum(points * self.cells, self.cells - 1).astype(int)
        return np.asarray(self.values[tuple(cell.T)])


class Lattice(_Spline):
    """Multilinear between nodes. Its Hölder constant is computed from them."""

    def __init__(self, values: arb.Array, smoothness: float = 1.0) -> None:
        super().__init__(values, degree=1)
        self.smoothness = smoothness
        self.holder_constant = holder_bound(values, smoothness)

    def eta(self, points: arb.Array) -> arb.Array:
        eta = ndimage.map_coordinates(self.values, points.T * self.cells, order=1, mode="nearest")
        # Rounding noise would give an order to points on a flat stretch.
        return np.asarray(eta).round(_DECIMALS)


def holder_bound(nodes: arb.Array, beta: float) -> float:
    """A close upper bound on the Hölder constant of the multilinear function through `nodes`.

    A constant function gets 1, the paper's convention: any positive value is true of it.
    """
    cells = len(nodes) - 1
    slope = _steepest_rise(nodes) * cells
    if slope == 0 or beta == 1:
        return slope or 1.0
    # Points at most k cells apart differ by no more than the widest range of nodes that are
    # k apart, and by no more than slope times their distance. In each band of distances, the
    # ratio to distance^beta is greatest where those two bounds meet.
    reaches = np.unique(np.geomspace(1, cells, 2 * cells.bit_length()).round().astype(int))
    rises = np.array([_widest_range(nodes, reach) for reach in reaches])
    meeting = np.clip(rises / slope, np.append(0, reaches[:-1]) / cells, reaches / cells)
    return float((np.minimum(rises, slope * meeting) / meeting**beta).max())


def _steepest_rise(nodes: arb.Array) -> float:
    """The largest 1-norm of the gradient, per cell width. It is reached at a cell's corner."""
    total = np.zeros(nodes.shape)
    for axis in range(nodes.ndim):
        ahead = np.abs(np.diff(nodes, axis=axis, append=nodes.take([-1], axis)))
        total += np.maximum(ahead, np.roll(ahead, 1, axis))
    return float(total.max())


def _widest_range(nodes: arb.Array, reach: int) -> float:
    """The largest difference between two nodes that are at most `reach` cells apart."""
    return float((ndimage.maximum_filter(nodes, 2 * reach + 1, mode="nearest") - nodes).max())
