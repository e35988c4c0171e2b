"""Is pool-rank ever clearly behind pool-random? On generated pools, or on a suite's archive.

    python benchmarks/scripts/rare_positives.py [RUNS]
    python benchmarks/scripts/rare_positives.py pools

It prints pool-rank's mean AUC less pool-random's, with * where a paired t-test has p < 0.05.
"""

import sys

import numpy as np
import pandas as pd
from scipy import optimize, special, stats

import arb

ROWS, NUMBERS, FLAGS, RATE = 5000, 12, 10, 0.02
CENTRES = 1.1 * np.random.default_rng(0).normal(size=(4, 1, 4))
LOG_ODDS = {
    "unusual": lambda x: 2 * (np.abs(x[:, :3]) ** 1.5).sum(axis=1),
    "typical": lambda x: -2 * (x[:, :3] ** 2).sum(axis=1),
    "clusters": lambda x: -2.5 * ((x[:, :4] - CENTRES) ** 2).sum(axis=2).min(axis=0),
}


def generated(kind):
    """Correlated numbers, a few of which decide the label, and rare flags that tell nothing."""
    rng = np.random.default_rng(2)
    mixing = np.eye(NUMBERS) + 0.25 * rng.normal(size=(NUMBERS, NUMBERS))
    numbers = stats.zscore(rng.normal(size=(ROWS, NUMBERS)) @ mixing)
    flags = rng.random((ROWS, FLAGS)) < rng.choice([0.01, 0.03, 0.1, 0.3], FLAGS)
    scores = LOG_ODDS[kind](numbers)
    shift = optimize.brentq(lambda shift: special.expit(scores + shift).mean() - RATE, -80, 80)
    labels = rng.random(ROWS) < special.expit(scores + shift)
    rows = pd.DataFrame(np.hstack([numbers, flags])).add_prefix("x").assign(y=labels)
    return arb.spec("pool", data=rows, label="y", as_=kind)


def lead(differences):
    is_clear = stats.ttest_1samp(differences, 0).pvalue < 0.05
    return f"{differences.mean():+.3f}{'*' if is_clear else ' '}"


def main(argument="20"):
    if argument.isdigit():
        pools = [generated(kind) for kind in LOG_ODDS]
        results = arb.bench(["pool-rank", "pool-random"], pools, runs=int(argument), budget=251)
    else:
        results = arb.bench([], suite=argument, baselines=True)
    aucs = results.curves.pivot(index=["problem", "budget", "run"], columns="policy", values="auc")
    leads = (aucs["pool-rank"] - aucs["pool-random"]).groupby(["problem", "budget"]).agg(lead)
    print(leads.unstack().to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
