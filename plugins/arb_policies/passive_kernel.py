import numpy as np
from scipy import ndimage

import arb
from arb_policies._passive import Passive
from arb_policies._smoothing import cross_validated_fit

_MIN_CELLS = 4096


class PassiveKernel(Passive):
    """Labels at uniform random points, ranked by local linear kernel regression.

    Fits at many bandwidths, which may differ by axis, are averaged with weights from leave-one-out
    cross-validation. This is the baseline to beat. Up to 6 dimensions.
    """

    def score(self, points: arb.Array) -> arb.Array:
        # Far more cells than labels would cost time and resolve nothing.
        per_axis = self.bins.per_axis
        while per_axis**self.task.dim > max(self.counts.sum(), _MIN_CELLS):
            per_axis //= 2
        fit = cross_validated_fit(*self.pooled(per_axis))
        extended = np.pad(fit, 1, mode="reflect", reflect_type="odd")
        return np.asarray(ndimage.map_coordinates(extended, points.T * per_axis + 0.5, order=1))
