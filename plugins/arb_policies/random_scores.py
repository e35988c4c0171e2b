import numpy as np

import arb


class RandomScores(arb.Policy):
    """Scores that ignore the labels: the floor that any policy should beat."""

    def __init__(self, task: arb.Task, rng: np.random.Generator) -> None:
        self.dim = task.dim
        # A wave this fast is noise at any resolution, yet a point always gets the same score.
        self.frequencies = rng.uniform(1e9, 2e9, task.dim)

    def ask(self, limit: int) -> arb.Query:
        return arb.Query(np.full((1, self.dim), 0.5), limit)

    def tell(self, query: arb.Query, labels: arb.Labels) -> None:
        pass

    def score(self, points: arb.Array) -> arb.Array:
        return np.asarray(np.sin((points * self.frequencies).sum(axis=1)) * 1e4 % 1)
