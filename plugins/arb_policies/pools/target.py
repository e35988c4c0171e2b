"""The target method, an earlier stopping rule with a guarantee. docs/pools.md has its proof."""

import numpy as np

import arb
from arb_policies.pools.learners import DEFAULT, Learner
from arb_policies.pools.policies import PoolTop


class PoolTarget(PoolTop):
    """The target method (Cormack and Grossman 2016), which keeps its promise with any ranker.

    It draws rows until enough are positive, and hides those targets from the learner. Then it
    screens from the top, until that reading has come to every target by itself. It needs --recall.

    learner: the model that is fitted to the labels, and ranks the rows.
    """

    stops = True

    def __init__(
        self, task: arb.PoolTask, rng: np.random.Generator, *, learner: Learner = DEFAULT
    ) -> None:
        super().__init__(task, rng, learner=learner)
        self.paid_for = self.labels.copy()  # `labels` has only those that the learner may see
        self.targets: list[int] = []
        self.reached = np.empty(0, int)  # by the ranking, in this batch

    @classmethod
    def supports(cls, task: arb.PoolTask) -> bool:
        return task.recall is not None

    def ask(self, count: int, candidates: arb.Array) -> arb.Array | None:  # type: ignore[override]
        if self._needs_targets():
            return self.rng.choice(candidates, count, replace=False)
        if (self.labels[self.targets] == 1).all():
            return None
        unseen = self.rng.permutation(np.flatnonzero(self.labels < 0))
        ranked = self._highest(self.pool_scores(), unseen, len(unseen))
        self.reached = ranked[:count]
        # A row that is paid for leaves room for the next, whose label waits until it is reached.
        return np.asarray(ranked[np.isin(ranked, candidates)][:count])

    def tell(self, indices: arb.Array, labels: arb.Array) -> None:
        self.paid_for[indices] = labels
        for row in indices[labels == 1]:
            if self._needs_targets():
                self.targets.append(row)
        shown = self.reached if len(self.reached) else np.setdiff1d(indices, self.targets)
        super().tell(shown, self.paid_for[shown])

    def _needs_targets(self) -> bool:
        assert self.task.recall is not None
        return bool(self.task.recall ** len(self.targets) > self.task.delta)
