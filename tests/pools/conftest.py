import numpy as np
import pandas as pd
import pytest

import arb


class Linear(arb.PoolPolicy):
    """Ranks by the difference of the classes' means, and labels at random or from the top."""

    def __init__(self, task, rng, *, top: bool = False):
        self.features, self.rng, self.top = task.features, rng, top
        self.labels = np.full(len(task.features), -1)

    def ask(self, count, candidates):
        if not self.top:
            return self.rng.permutation(candidates)[:count]
        return candidates[np.argsort(-self.score(self.features[candidates]), kind="stable")[:count]]

    def tell(self, indices, labels):
        self.labels[indices] = labels

    def score(self, features):
        if not ((self.labels == 0).any() and (self.labels == 1).any()):
            return np.zeros(len(features))
        negative, positive = (self.features[self.labels == y].mean(axis=0) for y in (0, 1))
        return features @ (positive - negative)


@pytest.fixture(scope="session")
def linear():
    return Linear


@pytest.fixture(scope="session")
def loans():
    """A made-up table with a long tail, a category, a date and gaps."""

    def make(rows=500, seed=0):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(
            {
                "amount": rng.lognormal(8, 2, rows),
                "age": np.where(rng.random(rows) < 0.1, np.nan, rng.integers(18, 80, rows)),
                "region": rng.choice(["north", "south", "east"], rows),
                "opened": pd.Timestamp("2020-01-01")
                + pd.to_timedelta(rng.integers(900, size=rows), "D"),
            }
        )
        log_odds = 0.8 * (np.log(frame["amount"]) - 9) + (frame["region"] == "east")
        return frame.assign(y=(rng.logistic(size=rows) < log_odds).astype(int))

    return make


@pytest.fixture(scope="session")
def as_pool():
    def make(frame, name="table"):
        return arb.spec("pool", data=frame, label="y", as_=name)

    return make
