from arb_policies._multiscale import Estimate, estimate
from arb_policies._passive import Passive, Scorer, interpolated

_MOST_PER_AXIS = {1: 2048, 2: 128, 3: 32, 4: 16, 5: 8, 6: 4}


class PassiveMultiscale(Passive):
    """Labels at uniform random points, ranked by kernel regression with local bandwidths.

    This is adaptive-rank's estimator without its choice of labels. Up to 6 dimensions.
    """

    def estimate(self) -> Estimate:
        return estimate(*self.pooled(min(self.useful_resolution(), _MOST_PER_AXIS[self.task.dim])))

    def fit(self) -> Scorer:
        return interpolated(self.estimate().eta)
