"""Two rules about batches of labels that several families of policies share."""

import numpy as np

import arb

_REFIT_GROWTH = 1.05  # so a run of n labels takes about 20 log(n) fits, however small its batches


def refit_is_due(labels: float, fitted_on: float) -> bool:
    """Whether the labels have grown by 5% since the last fit."""
    return labels >= _REFIT_GROWTH * fitted_on


def within(limit: int, batch: arb.Array, rng: np.random.Generator) -> arb.Array:
    """A batch scaled down to at most `limit` labels. The remainder goes to random streams."""
    total = batch.sum()
    if total <= limit:
        return batch
    scaled: arb.Array = (batch * (limit / total)).astype(int)
    short = np.flatnonzero(scaled < batch)
    scaled[rng.permutation(short)[: max(limit - scaled.sum(), 0)]] += 1
    return scaled
