from arb_policies._passive import Passive, Scorer, interpolated
from arb_policies._smoothing import cross_validated_fit


class PassiveKernel(Passive):
    """Labels at uniform random points, ranked by local linear kernel regression.

    Fits at many bandwidths, which may differ by axis, are averaged with weights from leave-one-out
    cross-validation. This is the baseline to beat. Up to 6 dimensions.
    """

    def fit(self) -> Scorer:
        return interpolated(cross_validated_fit(*self.pooled(self.useful_resolution())))
