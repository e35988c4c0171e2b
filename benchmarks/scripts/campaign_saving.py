"""The saving over random labels that remains after paying for a campaign's reserve.

python benchmarks/scripts/campaign_saving.py [RUNS [TABLE ...]]
"""

import sys

import numpy as np

import arb

TABLES = ["wilt", "htru2", "online-shoppers"]
HOLDOUT = 0.2


class Reserving(arb.PoolPolicy):
    """pool-rank as a campaign runs it: the reserve is paid for, and teaches only the ranking."""

    def __init__(self, task: arb.PoolTask, rng: np.random.Generator) -> None:
        seed, size = int(rng.integers(2**31)), len(task.features)
        self.chooser, self.ranker = (arb.policy("pool-rank", task, seed) for _ in range(2))
        self.reserve, self.asked = rng.permutation(size)[: round(HOLDOUT * size)], 0

    def ask(self, count, candidates):
        first, self.asked = round(HOLDOUT * self.asked), self.asked + count
        reserved = self.reserve[first : round(HOLDOUT * self.asked)]
        others = np.setdiff1d(candidates, self.reserve)
        return np.append(reserved, self.chooser.ask(count - len(reserved), others))

    def tell(self, indices, labels):
        steers = ~np.isin(indices, self.reserve)
        self.chooser.tell(indices[steers], labels[steers])
        self.ranker.tell(indices, labels)

    def score(self, features):
        return self.ranker.score(features)


if __name__ == "__main__":
    results = arb.bench(
        [Reserving, "pool-rank", "pool-random"],
        [f"pool:name={name}" for name in sys.argv[2:] or TABLES],
        runs=int(sys.argv[1]) if sys.argv[1:] else 10,
        jobs=1,
    )
    savings = results.efficiency("pool-random")
    print(savings[["problem", "policy", "saving", "bound", "low", "high"]].round(2).to_string())
