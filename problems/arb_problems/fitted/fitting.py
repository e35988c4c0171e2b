"""Fitting eta to labelled rows, and saying how far the fit can be trusted."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import arb
from arb_problems.fitted import kernel, tree
from arb_problems.fitted.counts import Boxes, Counts
from arb_problems.fitted.cube import Components, Quantiles
from arb_problems.fitted.labelled import Labelled
from arb_problems.fitted.problem import Fitted
from arb_problems.generators.parameters import HIGHEST
from arb_problems.grids import Lattice, Steps

_LEAST_EVIDENCE = 3  # nats of held-out likelihood over a constant, which noise seldom gains
_FEW_OF_A_CLASS = 30  # rows; with fewer, even the overall rate is uncertain by a fifth
_BLUR = 0.03  # of AUC; the fit is called blurred if its best AUC is further below the held-out one


@dataclass(frozen=True, kw_only=True)
class Method:
    components: int | None
    scale: str
    model: str
    bootstrap: int


def fit(data: Labelled, names: tuple[str, ...], threshold: float | None, method: Method) -> Fitted:
    # Sorted, so that the order of the rows reaches neither the folds nor even the rounding.
    order = np.lexsort([data.positive, *data.features.T])
    rows, positive = data.features[order], data.positive[order]
    components = Components.fit(rows, method.components) if method.components else None
    rows = components.project(rows) if components else rows
    quantiles = Quantiles.fit(rows) if method.scale == "quantiles" else Quantiles.ranges(rows)
    boxes = Boxes(*quantiles.stretches(rows), positive)
    folds = boxes.in_folds()

    details: dict[str, Any] = {"rows used": len(rows), "rows dropped": data.dropped}
    details["positive rows"] = f"{positive.sum():,} ({positive.mean():.2%})"
    if components:
        details["variance explained"] = f"{components.explained:.0%}"
    bandwidths, held_out = kernel.cross_validate(folds)
    if method.model == "tree":
        details["leaves"], held_out = tree.cross_validate(folds)
    else:
        details["bandwidth"] = ", ".join(f"{bandwidth:.3g}" for bandwidth in bandwidths)
    loss, constant = folds.log_loss(held_out), folds.log_loss(positive.mean())
    auc = folds.auc(held_out)
    details["held-out AUC"] = f"{auc:.3f}, against 0.5 for a constant"
    details["held-out log-loss"] = f"{loss:.4f}, against {constant:.4f} for a constant"

    def curve(counts: Counts) -> Lattice | Steps:
        smooth = Lattice(kernel.at_nodes(counts, bandwidths))
        if method.model == "kernel":
            return smooth
        return Steps(tree.on_cells(counts, details["leaves"]), smooth.holder_constant)

    whole, notes = curve(folds.total()), list(data.notes)
    fewest = min(positive.sum(), (~positive).sum())
    auc_error = np.sqrt(auc * (1 - auc) / fewest)  # at least its standard error
    if len(rows) * (constant - loss) < _LEAST_EVIDENCE:
        notes.append("no signal: on held-out rows the fit does not clearly beat a constant")
    elif (best := _best_auc(whole, len(folds.total().rows))) < auc - max(_BLUR, 2 * auc_error):
        notes.append(
            f"the fit is blurrier than its data: its best AUC is {best:.3f}, and the held-out rows "
            f"reach {auc:.3f}; use fewer features, or pool instead"
        )
    if fewest < _FEW_OF_A_CLASS:
        notes.append(f"one class has only {fewest} rows, so the fit is very uncertain")
    if whole.values.max() > HIGHEST:
        notes.append(f"eta reaches {whole.values.max():.4f}, and regret is ill-conditioned near 1")
    fitted = Fitted(
        curve=whole,
        quantiles=quantiles,
        components=components,
        feature_names=names,
        threshold=threshold,
        spread=data.spread,
        details=details,
        notes=tuple(notes),
    )
    resamples = (replace(fitted, curve=curve(boxes.resampled(i))) for i in range(method.bootstrap))
    return replace(fitted, instances=tuple(resamples))


def _best_auc(curve: Lattice | Steps, bins: int) -> float:
    """The AUC of ranking by the curve, if the labels came from the curve."""
    centres = (np.indices((bins,) * curve.dim).reshape(curve.dim, -1).T + 0.5) / bins
    eta = curve.eta(centres)
    return arb.roc(eta, eta).auc
