from typing import Annotated

import numpy as np
from annotated_types import Interval

import arb


class ThompsonRank(arb.Policy):
    """Label the cells of a grid in proportion to what their misplacement may cost.

    Draws from each cell's posterior give plausible truths. In each, a cell that belongs elsewhere
    in the ranking costs the number of cells that it should pass, times its error. The ROC curve
    is steeper where eta is high, so the cost is divided by 1 - eta.

    cells: about how many there are.
    draws: how many plausible truths are averaged for each batch.
    """

    @classmethod
    def supports(cls, task: arb.Task) -> bool:
        return task.dim <= 4

    def __init__(
        self,
        task: arb.Task,
        rng: np.random.Generator,
        *,
        cells: Annotated[int, Interval(ge=16, le=10**5)] = 100,
        draws: Annotated[int, Interval(ge=1, le=1000)] = 32,
    ) -> None:
        self.rng, self.draws = rng, draws
        self.per_axis = round(cells ** (1 / task.dim))
        self.shape = (self.per_axis,) * task.dim
        self.centres = (np.indices(self.shape).reshape(task.dim, -1).T + 0.5) / self.per_axis
        # Each cell's Beta posterior starts from one imagined label of each class.
        self.positives, self.counts = np.ones(len(self.centres)), np.full(len(self.centres), 2.0)

    def ask(self, limit: int) -> arb.Query:
        truths = self.rng.beta(
            self.positives, self.counts - self.positives, (self.draws, len(self.counts))
        )
        passed = np.abs(places(truths) - places(self.means))
        # Passing one cell is always possible, so no cell is ever given up.
        cost = ((passed + 1) * np.abs(truths - self.means)).mean(axis=0) / (1 - self.means)
        # Batches that grow with the labels spent keep the time logarithmic in the budget.
        size = min(limit, int(0.1 * self.counts.sum()))
        counts = self.rng.multinomial(size, cost / cost.sum())
        return arb.Query(self.centres, counts, widths=1 / self.per_axis)

    def tell(self, query: arb.Query, labels: arb.Labels) -> None:
        self.positives += labels.positives
        self.counts += query.counts

    def score(self, points: arb.Array) -> arb.Array:
        cell = np.minimum(points * self.per_axis, self.per_axis - 1).astype(int)
        return np.asarray(self.means.reshape(self.shape)[tuple(cell.T)])

    def diagnostics(self) -> dict[str, float]:
        return {"busiest_over_mean": self.counts.max() / self.counts.mean()}

    @property
    def means(self) -> arb.Array:
        return np.asarray(self.positives / self.counts)


def places(values: arb.Array) -> arb.Array:
    """Each value's place in its row, from 0 for the lowest."""
    return values.argsort(axis=-1).argsort(axis=-1)


@arb.hookimpl
def arb_register_policies() -> dict[str, type]:
    return {"thompson-rank": ThompsonRank}
