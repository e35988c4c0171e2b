import numpy as np
from scipy.special import wrightomega

import arb
from arb_policies.smooth_rank import SmoothRank


class ContinuousSmoothRank(SmoothRank):
    """The paper's Algorithm 2: smooth-rank in rounds, with one DKW interval for all cells.

    It is made for real-valued labels, and ranks by the share that reach the threshold. It runs on
    binary labels too. Up to 18 dimensions.

    exploration, window, margin, max_cells, smoothness, holder_constant: as for smooth-rank.
    growth: a batch adds this share to the rounds; 0 plays them one by one.
    """

    def _batch(self) -> arb.Array:
        return self.streams.batch_for_round(self.growth)

    def _bound(self) -> None:
        rounds = int(self.streams.counts.max())
        width = 2 * radius(rounds, self.task.dim / self.beta, self.task.delta, self.exploration)
        # A new child has no interval until it has caught up with the round.
        self.streams.widths = np.where(self.streams.counts == rounds, min(width, 1), 1.0)


def radius(rounds: int, exponent: float, delta: float, exploration: float) -> float:
    """The r in (0, 1] with r^2 = c log(t^2 r^(-exponent) / delta) / t, or 1 if there is none."""
    scale = exploration * exponent / (2 * rounds)
    square = scale * wrightomega(2 * np.log(rounds**2 / delta) / exponent - np.log(scale))
    return min(float(np.sqrt(square)), 1)
