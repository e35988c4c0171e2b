import warnings

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def quiet():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        yield


@pytest.fixture(scope="session")
def tickets():
    """Made-up texts. A positive one has more words of one topic, and a larger amount."""

    def make(rows=600, seed=0, topical=0.2, shift=0.0, alphabet="abcdefghijklmnop", space=" "):
        rng = np.random.default_rng(seed)
        terms = np.array(["".join(rng.choice(list(alphabet), 4)) for _ in range(500)])
        y = (rng.random(rows) < 0.3).astype(int)
        common = 30 + (rng.zipf(1.2, (rows, 12)) - 1) % 470
        is_topical = rng.random((rows, 12)) < topical * y[:, None] + 0.02
        words = terms[np.where(is_topical, rng.integers(30, size=(rows, 12)), common)]
        amounts = (rng.normal(size=rows) + shift * y).round(4)
        return pd.DataFrame({"text": list(map(space.join, words)), "amount": amounts, "y": y})

    return make
