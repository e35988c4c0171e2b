"""The tables of savings in docs/measurements.md, from stored benchmarks.

python benchmarks/scripts/savings.py budget STORE        # of the suite standard
python benchmarks/scripts/savings.py stops STORE...      # of the suite confidence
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
    savings = {}
    for results in map(arb.load, stores):
        labels = results.leaderboard().pivot(index="problem", columns="policy", values="labels")
        epsilon = results.settings["epsilon"]
        savings[f"labels at {epsilon}"] = labels["certified-rank"]
        savings[f"saving at {epsilon}"] = labels["smooth-rank"] / labels["certified-rank"]
    table = pd.DataFrame(savings)
    table.loc["geometric mean"] = geometric_mean(table)
    print(table.round().to_string())


if __name__ == "__main__":
    {"budget": budget, "stops": stops}[sys.argv[1]](*sys.argv[2:])
