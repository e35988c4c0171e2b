"""The figures of docs/measurements.md that the archive does not hold.

python benchmarks/scripts/screening.py validity RECALL RUNS           how often the bound is false
python benchmarks/scripts/screening.py buscar RECALL RUNS [FILE...]   rows read, against buscar's
"""

import sys

import numpy as np
from scipy.stats import gmean

import arb
from arb.analysis.statistics import binomial_interval
from arb.maths.recall import Reading, may_stop, most_positives
from arb.maths.screening import batch_size, draws_in_batch
from arb.registry.plugins import Catalogue
from arb.registry.suites import load_suite

SIZE, POSITIVES, DELTA = 1000, 100, 0.05


def ranked_labels(case, recall, rng):
    """The pool's labels in the order of a ranker that does not learn."""
    labels = np.arange(SIZE) < POSITIVES
    if case == "a useless ranker":
        return rng.permutation(labels)
    if case == "every positive last":
        return labels[::-1]
    labels = np.roll(labels, -(int((1 - recall) * POSITIVES + 1e-9) + 1))
    return labels  # just enough are last to break the promise, which is the worst case


def one_run(case, recall, rng):
    """Whether the bound was ever false after a batch, and whether the stop missed."""
    truth, is_out = ranked_labels(case, recall, rng), np.zeros(SIZE, bool)
    # Skips fall on positives thrice as often. A skipped row gets its label five batches later.
    skips = (rng.random(SIZE) < np.where(truth, 0.3, 0.1)) & ("skips" in case)
    order, is_draw, batches = np.empty(0, int), np.empty(0, bool), np.empty(0, int)
    was_false, batch = False, 0
    while True:
        is_waiting = skips[order] & (batches > batch - 5)
        reading = Reading(size=SIZE, is_draw=is_draw, labels=np.where(is_waiting, -1, truth[order]))
        was_false |= most_positives(reading, recall, DELTA) < POSITIVES
        if may_stop(reading, recall, DELTA):
            return was_false, reading.found < recall * POSITIVES - 1e-9
        count, batch = batch_size(reading), batch + 1
        draws = draws_in_batch(reading, recall, DELTA, count) if count else 0
        is_out[ranked := np.flatnonzero(~is_out)[: count - draws]] = True
        is_out[drawn := rng.choice(np.flatnonzero(~is_out), draws, replace=False)] = True
        order = np.concatenate([order, ranked, drawn])
        is_draw = np.append(is_draw, np.arange(count) >= count - draws)
        batches = np.append(batches, np.full(count, batch))


def validity(recall, runs):
    cases = "a useless ranker", "every positive last", "hidden positives", "hidden, with skips"
    for case in cases:
        rng = np.random.default_rng(0)
        false, missed = np.sum([one_run(case, float(recall), rng) for _ in range(int(runs))], 0)
        low, high = binomial_interval(missed, int(runs))
        print(
            f"recall {recall}, {case}: ever false in {false} of {runs} runs, "
            f"missed in {missed} ({low:.1%} to {high:.1%})",
            flush=True,
        )


def buscar(recall, runs, *files):
    """On the real pools of the suite, or on files whose column `label` holds the labels."""
    problems = [arb.spec("pool", path=file, label="label", as_=file) for file in files]
    problems = problems or load_suite("screening", Catalogue()).problems[:-1]
    policies = ["pool-top", "pool-stop:rule=buscar,as=buscar"]
    found = arb.bench(policies, problems, recall=recall, runs=runs).runs
    found["missed"] = found["recall"] < float(recall)
    table = found.pivot_table(["labels", "recall", "missed"], "problem", "policy")
    table["ratio", ""] = table["labels", "pool-top"] / table["labels", "buscar"]
    print(table.round(3).to_string())
    rows = found.groupby(["policy", "problem"])["labels"]
    error = np.sqrt(((rows.sem() / rows.mean()) ** 2).sum()) / len(table)  # of the logarithm
    ratio, low, high = gmean(table["ratio"]) * np.exp(np.array([0, -1.96, 1.96]) * error)
    print(f"rows read, over buscar's: {ratio:.3f} (95% interval {low:.3f} to {high:.3f})")


if __name__ == "__main__":
    {"validity": validity, "buscar": buscar}[sys.argv[1]](*sys.argv[2:])
