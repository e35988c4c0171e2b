"""Two ways to cut the cube into half-open boxes."""

from functools import cached_property

import numpy as np

import arb


class Grid:
    """`per_axis` equal cells along each axis, numbered with the last axis fastest."""

    def __init__(self, dim: int, per_axis: int) -> None:
        self.dim, self.per_axis = dim, per_axis
        self.shape = (per_axis,) * dim
        self.size: int = per_axis**dim
        self.side = 1 / per_axis

    @classmethod
    def nearest(cls, dim: int, cells: int) -> "Grid":
        """The full grid whose size is nearest to `cells`, with every axis cut unless that is 1."""
        root = int(cells ** (1 / dim))
        per_axis = min(root, root + 1, key=lambda k: abs(k**dim - cells))
        return cls(dim, max(per_axis, min(cells, 2)))

    @cached_property
    def centres(self) -> arb.Array:
        return (np.indices(self.shape).reshape(self.dim, -1).T + 0.5) * self.side

    def locate(self, points: arb.Array) -> arb.Array:
        cell = np.clip(points * self.per_axis, 0, self.per_axis - 1).astype(int)
        return np.asarray(np.ravel_multi_index(tuple(cell.T), self.shape))


class DyadicTree:
    """Boxes made by halving. The active ones are leaves, and all have the same side."""

    def __init__(self, dim: int) -> None:
        self.halves = Grid(dim, 2)
        self.first_child = np.array([-1])
        self.active: arb.Array = np.array([0])
        self.centres: arb.Array = np.full((1, dim), 0.5)
        self.side = 1.0

    def split(self) -> None:
        """Replace each active box by its children, which are numbered after all older boxes."""
        offsets = (self.halves.centres - 0.5) * self.side
        self.centres = (self.centres[:, None] + offsets).reshape(-1, self.halves.dim)
        children = len(self.first_child) + np.arange(len(self.centres))
        self.first_child[self.active] = children[:: self.halves.size]
        self.first_child = np.append(self.first_child, np.full(len(children), -1))
        self.active, self.side = children, self.side / 2

    def keep(self, kept: arb.Array) -> None:
        self.active, self.centres = self.active[kept], self.centres[kept]

    def locate(self, points: arb.Array) -> arb.Array:
        """The number of the leaf that holds each point."""
        node = np.zeros(len(points), int)
        place_values = 2 ** np.arange(self.halves.dim)[::-1]
        while (inner := self.first_child[node] >= 0).any():
            upper = points >= 0.5
            node = np.where(inner, self.first_child[node] + upper @ place_values, node)
            points = 2 * points - upper
        return node
