"""Two ways to cut the cube into half-open boxes."""

from functools import cached_property

import numpy as np

import arb

_TABLE_CELLS_PER_POINT = 4  # filling a cell of a table costs far less than a point's descent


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
        cells = np.zeros(len(points), int)
        for coordinates in points.T:
            cells *= self.per_axis
            cells += (coordinates * self.per_axis).clip(0, self.per_axis - 1).astype(int)
        return cells


class DyadicTree:
    """Boxes made by halving. The active ones are leaves."""

    def __init__(self, dim: int) -> None:
        self.halves = Grid(dim, 2)
        self.first_child = np.array([-1])  # by box, active or not; -1 for a leaf
        self.active: arb.Array = np.array([0])  # box numbers, in the order of centres and sides
        self.centres: arb.Array = np.full((1, dim), 0.5)
        self.sides: arb.Array = np.ones(1)
        self.side = 1.0  # the smallest so far

    def split(self, chosen: arb.Array | None = None) -> arb.Array:
        """Replace active boxes by their children, which are numbered after all older boxes.

        It returns, for each box that is now active, its own or its parent's former place.
        """
        chosen = np.ones(len(self.active), bool) if chosen is None else chosen
        parents = np.flatnonzero(chosen).repeat(self.halves.size)
        children = len(self.first_child) + np.arange(len(parents))
        self.first_child[self.active[chosen]] = children[:: self.halves.size]
        self.first_child = np.append(self.first_child, np.full(len(children), -1))

        offsets = np.tile(self.halves.centres - 0.5, (chosen.sum(), 1)) * self.sides[parents, None]
        self.active = np.append(self.active[~chosen], children)
        self.centres = np.vstack([self.centres[~chosen], self.centres[parents] + offsets])
        self.sides = np.append(self.sides[~chosen], self.sides[parents] / 2)
        self.side = float(self.sides.min(initial=self.side))
        return np.append(np.flatnonzero(~chosen), parents)

    def keep(self, kept: arb.Array) -> None:
        self.active, self.centres = self.active[kept], self.centres[kept]
        self.sides = self.sides[kept]

    def locate(self, points: arb.Array) -> arb.Array:
        """The number of the leaf that holds each point."""
        # A table takes the points down the first levels at once. Few have further to go.
        table = self._boxes_on_a_grid(most_cells=_TABLE_CELLS_PER_POINT * len(points))
        per_axis = len(table)
        nodes: arb.Array = table.take(Grid(self.halves.dim, per_axis).locate(points))
        if per_axis * self.side >= 1:
            return nodes
        rows = np.flatnonzero(self.first_child[nodes] >= 0)
        within = points[rows] * per_axis  # becomes each point's place within its box
        within -= np.floor(within.clip(0, per_axis - 1))
        place_values = 2 ** np.arange(self.halves.dim)[::-1]
        while len(rows):
            upper = within >= 0.5
            nodes[rows] = self.first_child[nodes[rows]] + upper @ place_values
            inner = self.first_child[nodes[rows]] >= 0
            rows, within = rows[inner], (2 * within - upper).compress(inner, axis=0)
        return nodes

    def places(self, points: arb.Array) -> arb.Array:
        """Each point's place among the active boxes, which must cover the cube."""
        places = np.zeros(len(self.first_child), int)
        places[self.active] = np.arange(len(self.active))
        return np.asarray(places[self.locate(points)])

    def _boxes_on_a_grid(self, most_cells: int) -> arb.Array:
        """For each cell of the finest dyadic grid allowed, the smallest box that holds it."""
        dim, table = self.halves.dim, np.zeros((1,) * self.halves.dim, int)
        while len(table) * self.side < 1 and table.size * self.halves.size <= most_cells:
            first = self.first_child[table]
            is_split = first >= 0
            first = np.where(is_split, first, table)
            table = np.empty((2 * len(table),) * dim, int)
            for child, corner in enumerate(np.ndindex(self.halves.shape)):
                table[tuple(slice(half, None, 2) for half in corner)] = first + child * is_split
        return table
