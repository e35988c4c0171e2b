"""A goal is what a benchmark scores. The code asks it, and never tests which one it is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from arb.maths.arrays import Array

if TYPE_CHECKING:
    from arb.contracts.records import Settings

RESOLUTION = 1e-4  # of the evaluation points: regrets below it are tied


@dataclass(frozen=True, kw_only=True)
class Goal:
    metric: str  # which is always computed, and from which the overall score is made
    shown: str
    meaning: str
    digits: int
    resolution: float | None = None
    loss: Callable[[Array], Array]  # from the metric, and back again
    loss_shown: str
    saving: Literal["final", "mean"]  # at the last checkpoint, or over all of them
    targets: tuple[float, ...]  # the usual ones, for the share of targets reached
    settings: tuple[str, ...]  # those that play a part
    # Whether runs that stopped at these values broke their promise, if a policy may stop at all.
    missed: Callable[[Array, "Settings"], Array] | None = None


REGRET = Goal(
    metric="regret",
    shown="regret",
    meaning="Regret is the largest gap between a policy's ROC curve and the optimal one.",
    digits=3,
    resolution=RESOLUTION,
    loss=lambda regret: regret,
    loss_shown="mean regret (at least {floor:g})",
    saving="final",
    targets=(0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001),
    settings=("regime", "budget", "epsilon", "delta", "runs", "seed"),
    missed=lambda regret, settings: regret > settings.epsilon,
)
AUC = Goal(
    metric="auc",
    shown="AUC",
    meaning="A policy chooses which rows of a table to label. "
    "AUC is the chance that it ranks a held-out positive row above a negative one.",
    digits=4,  # good AUCs differ in their third
    loss=lambda auc: 1 - auc,
    loss_shown="1 - mean AUC",
    saving="mean",
    targets=(0.6, 0.7, 0.8, 0.9, 0.95, 0.98),
    settings=("budget", "runs", "seed"),
)
GOALS = {goal.metric: goal for goal in (REGRET, AUC)}


def resolution_of(metric: str) -> float | None:
    return GOALS[metric].resolution if metric in GOALS else None
