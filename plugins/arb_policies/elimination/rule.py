"""The paper's rule (8), for when a cell's place in the ranking is known well enough."""

from dataclasses import dataclass

import numpy as np

import arb
from arb_policies.elimination.streams import Streams


@dataclass(frozen=True)
class EliminationRule:
    epsilon: float
    window: float
    margin: float

    def settled(self, streams: Streams, cell_volume: float) -> arb.Array:
        """Which active cells need no more labels, judged from one snapshot."""
        means, p, width = streams.means[:-1], streams.means[-1], streams.widest
        if width > p / 4 or streams.p_lags:
            return np.zeros(streams.cells, bool)
        # A cell's rivals are those whose means are so near that they might swap places with it.
        ordered, reach = np.sort(means), self.window * width
        rivals = ordered.searchsorted(means + reach, "right") - ordered.searchsorted(means - reach)
        tolerance = np.minimum(self.epsilon * p / (rivals * cell_volume), 1) * (1 - means)
        return np.asarray(self.margin * width <= tolerance)
