"""The tables of savings in docs/measurements.md, from stored benchmarks.

python benchmarks/scripts/savings.py budget STORE        # of the suite standard
python benchmarks/scripts/savings.py stops STORE...      # of the suite confidence
python benchmarks/scripts/savings.py counts STORE        # of a passive policy on its hard problems
"""

import sys

import numpy as np
import pandas as pd

import arb

RESOLVED = 5e-4  # ratios of smaller regrets say nothing


def geometric_mean(frame):
    return np.exp(np.log(frame).mean())


def budget(store):
    """Each saving is a geometric mean over the checkpoints from 1,000 labels."""
    results = arb.load(store)
    budgets = [n for n in results.curves["budget"].unique() if n >= 1000]

    def saving(policy, reference, at=budgets):
        frames = pd.concat(results.efficiency(reference, budget=n) for n in at)
        return frames.query("policy == @policy").groupby("problem")["saving"].agg(geometric_mean)

    means = results.curves.groupby(["policy", "problem", "budget"])["regret"].mean().clip(RESOLVED)
    ratios = (means["adaptive-rank"] / means["passive-kernel"]).unstack()[budgets]
    table = pd.DataFrame(
        {
            "over passive-kernel": saving("adaptive-rank", "passive-kernel"),
            "at the end": saving("adaptive-rank", "passive-kernel", budgets[-1:]),
            "estimator": saving("passive-multiscale", "passive-kernel"),
            "sampling": saving("adaptive-rank", "passive-multiscale"),
            "over smooth-rank": saving("adaptive-rank", "smooth-rank"),
            "regret ratio": geometric_mean(ratios.T),
            "worst ratio": ratios.max(axis=1),
        }
    )
    table.loc["geometric mean"] = geometric_mean(table)
    print(table.round(2).to_string())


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
    {"budget": budget, "stops": stops, "counts": counts}[sys.argv[1]](*sys.argv[2:])
