"""A bump or a dip on each tile of a grid, with exact box means."""

import numpy as np

import arb

_MAX_TILES = 4096  # the mean over a box takes time in proportion to the tiles that it meets
_PARTS_AT_ONCE = 2048  # pairs of a box and a tile; this bounds the memory of the quadrature
_FEW_EDGES = 32  # up to this many, comparing with each is quicker than a binary search
_THINNEST = 1e-12  # a box of no width is taken as this wide, so that it has a mean

# Gauss-Legendre quadrature, moved from [-1, 1] to [0, 1].
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)
_NODES, _WEIGHTS = (_NODES + 1) / 2, _WEIGHTS / 2


class Tiled(arb.Problem):
    """eta is `level`, plus or minus a scale times (the depth inside the tile)^beta.

    `sides` has a row for each axis, with the tiles' relative sizes along it.
    """

    def __init__(
        self, rng: np.random.Generator, sides: arb.Array, beta: float, level: float, height: float
    ) -> None:
        dim, tiles = sides.shape
        if tiles**dim > _MAX_TILES:
            raise arb.InputError(
                f"{tiles}^{dim} tiles are more than the limit of {_MAX_TILES}; lower tiles or dim"
            )
        self.dim, self.smoothness, self.level = dim, beta, level
        sides = sides / sides.sum(axis=1, keepdims=True)
        self.edges = np.insert(sides.cumsum(axis=1), 0, 0, axis=1)
        # The deepest point of any tile is at `height`.
        scale = height / (sides.max(axis=1).min() / 2) ** beta
        signs = rng.permutation(np.resize([1, -1], tiles**dim))
        self.scales = scale * signs.reshape((tiles,) * dim)
        # Between a bump and the dip beside it, eta changes up to 2^(1 - beta) times as fast.
        self.holder_constant = float(scale * 2 ** (1 - beta))

    def eta(self, points: arb.Array) -> arb.Array:
        tile, depth = np.zeros(len(points), int), np.full(len(points), np.inf)
        for edges, x in zip(self.edges, np.ascontiguousarray(points.T), strict=True):
            place = _interval_of(x, edges)
            tile = tile * len(self.scales) + place
            np.minimum(depth, x - edges.take(place), out=depth)
            np.minimum(depth, edges[1:].take(place) - x, out=depth)
        return np.asarray(self.level + self.scales.take(tile) * depth.clip(0) ** self.smoothness)

    def box_means(self, centres: arb.Array, widths: arb.Array) -> arb.Array:
        half = np.maximum(widths, _THINNEST) / 2
        low, high = centres - half, centres + half
        box, tile = _overlaps(self._tile_of(low), self._tile_of(high))
        means = np.full(len(centres), float(self.level))
        for first in range(0, len(box), _PARTS_AT_ONCE):
            boxes, tiles = (x[first : first + _PARTS_AT_ONCE] for x in (box, tile))
            start, end = self._bounds(tiles)
            parts = _mean_depth(low[boxes], high[boxes], start, end, self.smoothness)
            np.add.at(means, boxes, self.scales[tuple(tiles.T)] * parts)
        return means

    def _tile_of(self, points: arb.Array) -> arb.Array:
        axes = zip(self.edges, points.T, strict=True)
        return np.stack([_interval_of(x, edges) for edges, x in axes], axis=1)

    def _bounds(self, tile: arb.Array) -> tuple[arb.Array, arb.Array]:
        axes = np.arange(self.dim)
        return self.edges[axes, tile], self.edges[axes, tile + 1]


def _interval_of(x: arb.Array, edges: arb.Array) -> arb.Array:
    """Which interval between the edges holds each x. One on an edge goes to the lower interval."""
    if len(edges) > _FEW_EDGES:
        return np.asarray(edges[1:-1].searchsorted(x))
    return np.asarray((x > edges[1:-1, None]).sum(axis=0, dtype=np.uint8), int)


def _overlaps(first: arb.Array, last: arb.Array) -> tuple[arb.Array, arb.Array]:
    """Every (box, tile) pair, given each box's first and last tile along each axis."""
    box, tile = np.arange(len(first)), first
    for axis in range(first.shape[1]):
        spans = (last - first + 1)[box, axis]
        box, tile = box.repeat(spans), tile.repeat(spans, axis=0)
        tile[:, axis] += np.arange(len(box)) - (spans.cumsum() - spans).repeat(spans)
    return box, tile


def _mean_depth(
    low: arb.Array, high: arb.Array, start: arb.Array, end: arb.Array, beta: float
) -> arb.Array:
    """The mean over each box of (depth inside its tile)^beta, which is 0 outside the tile.

    By the layer-cake formula, it is the integral over u of the share of the box that lies deeper
    than u^(1/beta). Between kinks that share is a polynomial in the depth, so Gaussian quadrature
    on each piece is exact to about 1e-9.
    """
    faces = [low - start, high - start, end - low, end - high]
    deepest = np.minimum.reduce([faces[1], faces[2], (end - start) / 2]).min(axis=1).clip(0)
    kinks = np.column_stack([faces[0], faces[3], np.zeros_like(deepest), deepest])
    kinks = np.sort(kinks.clip(0, deepest[:, None]), axis=1) ** beta
    lengths = np.diff(kinks, axis=1)
    row, piece = np.nonzero(lengths)

    # Squaring the nodes crowds them towards 0, where u^(1/beta) is not smooth.
    length = lengths[row, piece]
    depth = (kinks[row, piece, None] + length[:, None] * _NODES**2) ** (1 / beta)
    share = np.ones_like(depth)
    for axis in range(low.shape[1]):
        a, b, left, right = (x[row, axis, None] for x in (low, high, start, end))
        share *= (np.minimum(b, right - depth) - np.maximum(a, left + depth)).clip(0) / (b - a)
    return np.bincount(row, length * (share @ (2 * _NODES * _WEIGHTS)), minlength=len(low))
