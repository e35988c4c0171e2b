"""A stage of certified-rank: cells and bets fixed in advance, then labels of its own."""

import copy
from typing import NamedTuple

import numpy as np

import arb
from arb_policies._evidence import bets_for, costs_of_means
from arb_policies._partitions import DyadicTree

# These decide how soon it stops, and never whether the bound is true.
_ERRORS_PER_GAP = 2.0
_OSCILLATION_PER_ERROR = 2.2
FEWEST_LABELS = 20
_INHERITED = 0.1  # the weight of an earlier stage's label in a cell's estimate
_CAUTION = 5  # more labels at the earlier estimate, when planning


class Holder(NamedTuple):
    dim: int
    beta: float
    constant: float

    def oscillation(self, sides: arb.Array) -> arb.Array:
        return self.constant * (sides / 2 if self.dim == 1 else sides) ** self.beta


class Plan(NamedTuple):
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

    def estimates(self, caution: float = 0) -> arb.Array:
        weight = self.prior_counts + caution
        means = (self.positives + weight * self.prior_means) / (self.counts + weight)
        return np.asarray(means.clip(1e-9, 1 - 1e-9))

    def certificate(self, target: float) -> arb.Certificate:
        """Of the ranking by `estimates`."""
        means, costs = costs_of_means(self.positives, self.counts, self.bets, self.allowance)
        oscillations = self.holder.oscillation(self.tree.sides)
        return arb.certificate(
            self.estimates(), self.masses, oscillations, means, costs, self.allowance, target=target
        )

    def plan(self, goal: float, max_cells: int) -> Plan:
        """What a bound near `goal` should take: errors and oscillations in step with the gaps."""
        means, dim = self.estimates(_CAUTION), self.holder.dim
        # Past 1/2 a bound says little, but a first look still needs a plan.
        gaps = arb.gap(means, min(goal, 0.5), self.masses) * max(goal / 0.5, 1)
        errors = gaps / _ERRORS_PER_GAP
        excess = self.holder.oscillation(self.tree.sides) / (_OSCILLATION_PER_ERROR * errors)
        wanted = np.ceil(np.log2(excess.clip(1)) / self.holder.beta)
        halvings = wanted.clip(max=np.log2(max_cells) // dim).astype(int)
        while (2 ** (dim * halvings)).sum() > max_cells:
            halvings = np.minimum(halvings, halvings.max() - 1)
        counts = (means * (1 - means) / errors**2).clip(FEWEST_LABELS)
        labels = float(counts @ 2 ** (dim * halvings))
        return Plan(halvings, counts, labels, too_coarse=bool((halvings < wanted).any()))

    def followed_by(self, plan: Plan, labels: float, delta: float) -> "Stage":
        """The next stage, with the plan's counts scaled to `labels` in all."""
        tree, parent = copy.deepcopy(self.tree), np.arange(len(self.counts))
        for depth in range(plan.halvings.max()):
            parent = parent[tree.split(plan.halvings[parent] > depth)]
        worth = (
            _INHERITED * (self.counts + self.prior_counts) / 2 ** (self.holder.dim * plan.halvings)
        )
        prior = self.estimates()[parent], worth[parent]
        planned = np.ceil(plan.counts[parent] * labels / plan.labels)
        return Stage(tree, self.holder, prior, planned, delta)
