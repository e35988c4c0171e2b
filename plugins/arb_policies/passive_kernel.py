import numpy as np
from scipy import ndimage

from arb_policies._passive import Passive, Scorer
from arb_policies._smoothing import cross_validated_fit


class PassiveKernel(Passive):
    """Labels at uniform random points, ranked by local linear kernel regression.

    Fits at many bandwidths, which may differ by axis, are averaged with weights from leave-one-out
    cross-validation. This is the baseline to beat. Up to 6 dimensions.
    """

    def fit(self) -> Scorer:
        # Cells with only a label or two would cost time and resolve nothing.
        most_cells = max(self.counts.sum() / 3, min(4 ** (self.task.dim + 3), 4096))
        per_axis = self.bins.per_axis
        while per_axis**self.task.dim > most_cells:
            per_axis //= 2
        fit = cross_validated_fit(*self.pooled(per_axis))
        extended = np.pad(fit, 1, mode="reflect", reflect_type="odd")
        return lambda at: ndimage.map_coordinates(extended, at.T * per_axis + 0.5, order=1)
