"""The figures in docs/measurements.md that the archive does not hold, from stored benchmarks.

python benchmarks/scripts/savings.py stops STORE...      # of the suite confidence
python benchmarks/scripts/savings.py counts STORE        # of a passive policy on its hard problems
"""

import sys

import numpy as np

import arb


def geometric_mean(frame):
    return np.exp(np.log(frame).mean())


def stops(*stores):
    """certified-rank's median labels, and each other policy's over those."""
    for results in map(arb.load, stores):
        board = results.leaderboard()
        labels = board.pivot(index="problem", columns="policy", values="labels")
        own = labels.pop("certified-rank")
        table = labels.div(own, axis=0).assign(**{"certified-rank's labels": own})
        table.loc["geometric mean"] = geometric_mean(table)
        table.loc["misses"] = board.groupby("policy")["over_epsilon"].sum()
        table.loc["censored"] = board.groupby("policy")["censored"].sum()
        print(f"epsilon {results.settings['epsilon']}", table.round(1).to_string(), sep="\n")


def counts(store):
    """The share of runs in which a stop at each fixed count would have missed a regret of 0.1."""
    curves = arb.load(store).curves.query("budget >= 1000")
    missed = (curves["regret"] > 0.1).groupby([curves["budget"], curves["problem"]]).mean()
    print(missed.unstack().round(2).to_string())


if __name__ == "__main__":
    {"stops": stops, "counts": counts}[sys.argv[1]](*sys.argv[2:])
