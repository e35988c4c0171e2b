"""How often the 95% intervals of a mean and of the overall score cover, and how far they reach.

python benchmarks/scripts/intervals.py

To judge another commit's intervals, put its checkout on PYTHONPATH.
"""

import numpy as np
import pandas as pd

from arb.analysis.overall import geometric_mean
from arb.analysis.statistics import mean_interval

MEANS, SCORES = 10_000, 2000  # simulated benchmarks
PROBLEMS = 3
ODD = 10  # times a usual run


def usual(rng, shape):
    return rng.normal(1, 0.1, shape)


def one_odd(rng, shape):
    values = usual(rng, shape)
    values[0] *= ODD
    return values


def odd_by_chance(chance, seen=0):
    def draw(rng, shape):
        runs, trials = shape
        is_odd = rng.random((runs, 5 * trials)) < chance
        is_odd = is_odd[:, is_odd.sum(axis=0) >= seen][:, :trials]
        return usual(rng, shape) * np.where(is_odd, ODD, 1)

    return draw, 1 + (ODD - 1) * chance


def lognormal(sigma):
    return lambda rng, shape: rng.lognormal(0, sigma, shape), np.exp(sigma**2 / 2)


def laws(runs):
    """By name: how runs are drawn, and their true mean."""
    return {
        "normal": (usual, 1),
        "exponential (skewness 2)": (lambda rng, shape: rng.exponential(size=shape), 1),
        "lognormal (skewness 2)": lognormal(0.55),
        "lognormal (skewness 6)": lognormal(1),
        "one odd run, which counts": (one_odd, 1 + (ODD - 1) / runs),
        "one odd run, a fluke": (one_odd, 1),
        "odd with chance 0.25": odd_by_chance(0.25),
        "odd with chance 0.1": odd_by_chance(0.1),
        "odd with chance 0.05": odd_by_chance(0.05),
        "chance 0.1, and one is seen": odd_by_chance(0.1, seen=1),
        "chance 0.05, and one is seen": odd_by_chance(0.05, seen=1),
    }


def judged(low, high, truth, least, most):
    """The coverage, and the farthest reach outside the runs' range, in lengths of that range."""
    outside = np.maximum(least - low, high - most).clip(0) / (most - least)
    return np.mean((low <= truth) & (truth <= high)), outside.max()


def of_means(rng, runs, draw, truth):
    values = draw(rng, (runs, MEANS))
    low, high = np.hstack([mean_interval(part) for part in np.hsplit(values, 10)])
    return judged(low, high, truth, values.min(axis=0), values.max(axis=0))


def of_scores(rng, runs, draw, truth):
    """The law holds on one problem and the others are usual, so nothing averages its skew away."""
    shape = runs, SCORES
    values = np.array([draw(rng, shape), *(usual(rng, shape) for _ in range(PROBLEMS - 1))])
    benchmarks = (dict(zip("abc", values[..., [i]], strict=True)) for i in range(SCORES))
    low, high = np.transpose([geometric_mean(tables)[1:3] for tables in benchmarks])
    least, most = (ends.prod(axis=0) ** (1 / PROBLEMS) for ends in (values.min(1), values.max(1)))
    return judged(low, high, truth ** (1 / PROBLEMS), least, most)


def main():
    rng = np.random.default_rng(0)
    for title, measure in (("The mean", of_means), ("The overall score", of_scores)):
        columns = {}
        for runs in (10, 20):
            found = {name: measure(rng, runs, *law) for name, law in laws(runs).items()}
            columns[f"{runs} runs"] = pd.DataFrame(found, ["covers", "outside"]).T
        table = pd.concat(columns, axis=1).to_string(float_format="{:.3f}".format)
        print(title, table, sep="\n")


if __name__ == "__main__":
    main()
