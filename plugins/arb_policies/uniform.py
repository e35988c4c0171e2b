import numpy as np

import arb
from arb_policies.active_rank import ActiveRank


class Uniform(ActiveRank):
    """Equally many labels in every cell of a fixed grid, ranked by their means.

    It stops when active-rank's rule would drop every cell at once. Up to 18 dimensions.

    cells: the grid's size; in several dimensions, the nearest full grid is used.
    exploration, window, margin, growth: as for smooth-rank.
    """

    def _settled(self) -> arb.Array:
        return np.full(self.streams.cells, super()._settled().all())
