import numpy as np

import arb

_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio


class RandomScores(arb.Policy):
    """Scores that ignore the labels: the floor that any policy should beat."""

    def __init__(self, task: arb.Task, rng: np.random.Generator) -> None:
        self.dim = task.dim
        self.salts = rng.integers(2**63, size=task.dim, dtype=np.uint64)

    def ask(self, limit: int) -> arb.Query:
        return arb.Query(np.full((1, self.dim), 0.5), limit)

    def tell(self, query: arb.Query, labels: arb.Labels) -> None:
        pass

    def score(self, points: arb.Array) -> arb.Array:
        # A hash of the coordinates' bits: noise, yet a point always gets the same score.
        mixed = np.zeros(len(points), np.uint64)
        for bits, salt in zip(np.array(points, float).view(np.uint64).T, self.salts, strict=True):
            mixed ^= bits + salt
            for _ in range(3):  # rounds of xor-shift and multiply, as in SplitMix64
                mixed = (mixed ^ (mixed >> np.uint64(32))) * _ODD_MULTIPLIER
        return mixed / 2.0**64
