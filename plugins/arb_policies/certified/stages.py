"""A stage of certified-rank: cells and bets fixed in advance, then labels of its own."""

import copy
from typing import NamedTuple

import numpy as np

import arb
from arb_policies.certified.bets import bets_for, costs_of_means
from arb_policies.partitions import DyadicTree

# These decide how soon it stops, and never whether the bound is true.
_ERRORS_PER_GAP = 2.0  # a cell's planned standard error is its gap over this
_OSCILLATION_PER_ERROR = 2.2  # a cell is halved while eta may vary by more standard errors in it
FEWEST_LABELS = 20  # in a cell; with fewer, its bets can win nothing
_INHERITED = 0.1  # the weight of an earlier stage's label in a cell's estimate
_PLANNING_SHRINKAGE = 5  # imagined labels at the earlier estimate, so that plans ignore flukes
LOOSEST_GOAL = 0.5  # a higher bound on regret says almost nothing


class Holder(NamedTuple):
    """The assumption that |eta(x) - eta(y)| <= constant |x - y|^beta, in the sup norm."""

    dim: int
    beta: float
    constant: float

    def oscillation(self, sides: arb.Array) -> arb.Array:
        """How far eta may vary within cells, in the sense of step 2 of the proof."""
        return self.constant * (sides / 2 if self.dim == 1 else sides) ** self.beta


class StagePlan(NamedTuple):
    """For each cell of the last stage: how often to halve it, and the labels for each part."""

    halvings: arb.Array
    counts: arb.Array
    labels: float
    too_coarse: bool  # max_cells did not allow the halvings that it wanted


class Stage:
    def __init__(
        self,
        tree: DyadicTree,
        holder: Holder,
        prior: tuple[arb.Array, arb.Array],
        planned: arb.Array,
        delta: float,
    ) -> None:
        """`prior` is each cell's estimate from earlier stages, and the labels that it is worth."""
        self.tree, self.holder, self.planned, self.allowance = tree, holder, planned, -np.log(delta)
        self.prior_means, self.prior_counts = prior
        self.masses = tree.sides**holder.dim
        self.bets = bets_for(self.prior_means, planned)
        self.positives, self.counts = np.zeros((2, len(planned)), int)

    @classmethod
    def blank(cls, holder: Holder) -> "Stage":
        """The whole cube, with no labels."""
        return cls(DyadicTree(holder.dim), holder, (np.array([0.5]), np.ones(1)), np.ones(1), 1)

    def estimates(self, shrinkage: float = 0) -> arb.Array:
        """Each cell's mean label, shrunk towards its estimate from earlier stages."""
        weight = self.prior_counts + shrinkage
        means = (self.positives + weight * self.prior_means) / (self.counts + weight)
        return np.asarray(means.clip(1e-9, 1 - 1e-9))

    def errors(self) -> arb.Array:
        """The standard error of each cell's mean label."""
        means = self.estimates(_PLANNING_SHRINKAGE)
        return np.asarray(np.sqrt(means * (1 - means) / self.counts))

    def certificate(self, scores: arb.Array, target: float) -> arb.Certificate:
        """The bound on the regret of the cells' scores, or of any within their ranges."""
        means, costs = costs_of_means(self.positives, self.counts, self.bets, self.allowance)
        oscillations = self.holder.oscillation(self.tree.sides)
        return arb.certificate(
            scores, self.masses, oscillations, means, costs, self.allowance, target=target
        )

    def plan(self, goal: float, max_cells: int) -> StagePlan:
        """The cells and labels that a bound near `goal` should take, by the present estimates."""
        means, dim = self.estimates(_PLANNING_SHRINKAGE), self.holder.dim
        # The first pilots have looser goals still, for which the gaps are scaled up.
        gaps = arb.gap(means, min(goal, LOOSEST_GOAL), self.masses) * max(goal / LOOSEST_GOAL, 1)
        errors = gaps / _ERRORS_PER_GAP
        excess = self.holder.oscillation(self.tree.sides) / (_OSCILLATION_PER_ERROR * errors)
        wanted = np.ceil(np.log2(excess.clip(1)) / self.holder.beta)
        halvings = wanted.clip(max=np.log2(max_cells) // dim).astype(int)
        while (2 ** (dim * halvings)).sum() > max_cells:
            halvings = np.minimum(halvings, halvings.max() - 1)
        counts = (means * (1 - means) / errors**2).clip(FEWEST_LABELS)
        labels = float(counts @ 2 ** (dim * halvings))
        return StagePlan(halvings, counts, labels, too_coarse=bool((halvings < wanted).any()))

    def followed_by(self, plan: StagePlan, labels: float, delta: float, evenly: bool) -> "Stage":
        """The next stage, with `labels` in all: shared as in the plan, or evenly over the cube."""
        halvings = plan.halvings
        if evenly:  # a cell with too few labels would look extreme, and so be halved without end
            most_parts = (labels * self.masses / FEWEST_LABELS).clip(1)
            halvings = np.minimum(halvings, np.log2(most_parts) // self.holder.dim).astype(int)
        tree, parent = copy.deepcopy(self.tree), np.arange(len(self.counts))
        for depth in range(halvings.max()):
            parent = parent[tree.split(halvings[parent] > depth)]
        parts = 2 ** (self.holder.dim * halvings)
        inherited_counts = _INHERITED * (self.counts + self.prior_counts) / parts
        prior = self.estimates()[parent], inherited_counts[parent]
        if evenly:
            planned = np.ceil(labels * tree.sides**self.holder.dim)
        else:
            planned = np.ceil(plan.counts[parent] * labels / plan.labels)
        return Stage(tree, self.holder, prior, planned, delta)
