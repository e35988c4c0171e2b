"""How often ``arb worth`` says "pays" where it cannot be true.

    python benchmarks/scripts/worth.py [TRIALS]

Each trial is a whole call of `arb.worth`, on 1,500 rows drawn anew from a shipped table. In one
half of the trials the labels are shuffled. In the other, the "chosen" rows are random too.
"""

import collections
import sys
import warnings

import numpy as np

import arb
import arb_policies

TABLES = ("wilt", "htru2", "credit-default")
OPTIONS = {"runs": 10, "budget": 158, "jobs": 1}


class RandomAgain(arb_policies.arb_register_policies()["pool-random"]):
    """pool-random under another name, which gives it other random rows."""


def main(trials: int = 40) -> None:
    warnings.simplefilter("ignore")
    pools = [arb.problem(f"pool:name={name}") for name in TABLES]
    verdicts = collections.defaultdict(collections.Counter)
    for trial in range(trials):
        pool = pools[trial % len(pools)]
        table = pool.rows.assign(label=pool.labels).sample(1500, random_state=trial)
        shuffled = table.assign(label=np.random.default_rng(trial).permutation(table["label"]))
        cases = {"shuffled labels": (shuffled, "pool-rank"), "random rows": (table, RandomAgain)}
        for case, (rows, policy) in cases.items():
            found = arb.worth(rows, "label", policy=policy, seed=trial, **OPTIONS)
            verdicts[case][found["verdict"]] += 1
            verdicts[case]["interval above 1"] += (found["low"] or 0) > 1
        print(trial + 1, {case: dict(counts) for case, counts in verdicts.items()}, flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
