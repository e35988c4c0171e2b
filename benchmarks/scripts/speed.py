"""Each piece of work beside its baseline, as a ratio within one run.

Run it as ``python benchmarks/scripts/speed.py`` on an idle machine. It takes about four minutes;
arguments such as ``kl`` or ``budgets`` choose rows.
"""

import os

for pool in ("OMP", "OPENBLAS"):  # as in a worker
    os.environ[f"{pool}_NUM_THREADS"] = "1"

import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_curve

import arb
import arb_policies


def best_times(*calls, repeats=7):
    """The calls take turns, so that a busy moment falls on all alike."""
    times = np.empty((repeats, len(calls)))
    for repeat, place in np.ndindex(times.shape):
        started = time.perf_counter()
        calls[place]()
        times[repeat, place] = time.perf_counter() - started
    return times.min(axis=0)


def show(work, ours, theirs):
    print(f"{work}: {1000 * ours:.4g} ms against {1000 * theirs:.4g} ms; ratio {ours / theirs:.3g}")


def run(policy, problem="sine", **settings):
    return arb.bench(policy, problem, runs=1, debug=True, **settings).runs.iloc[0]


def kl():
    rng = np.random.default_rng(0)
    mean, level = rng.random(10**6), 10 ** rng.uniform(-6, 0, 10**6)
    times = best_times(lambda: arb.kl_interval(mean, level), lambda: rng.binomial(100, mean))
    show("kl_interval, against binomial", *times)


def regret():
    rng = np.random.default_rng(0)
    eta = arb.problem("field:dim=2").eta(rng.random((2**16, 2)))
    scores, optimal = eta + rng.normal(0, 0.05, len(eta)), arb.roc(eta, eta)
    labels, doubled = np.repeat([1, 0], len(eta)), np.tile(scores, 2)
    weights = np.concatenate([eta, 1 - eta])
    times = best_times(
        lambda: roc_curve(labels, doubled, sample_weight=weights),
        lambda: arb.regret(eta, scores),
        lambda: arb.roc(eta, scores).gap_to(optimal),
        repeats=30,
    )
    show("roc_curve, against arb.regret", *times[:2])
    show("roc_curve, against regret with the optimal curve at hand", *times[::2])


def batches():
    def to_the_stop(epsilon):
        return run("smooth-rank", regime="confidence", epsilon=epsilon)

    prefix = 20_000
    coarse, fine, single = best_times(
        lambda: to_the_stop(0.05),
        lambda: to_the_stop(0.005),
        lambda: run("smooth-rank:growth=0", epsilon=0.05, budget=prefix),
        repeats=3,
    )
    labels = to_the_stop(0.05)["labels"]
    print(
        f"smooth-rank's labels a second, over growth=0: {labels / coarse / (prefix / single):.0f}"
    )
    show(f"epsilon 0.005 ({to_the_stop(0.005)['labels']:.2g} labels), against 0.05", fine, coarse)
    program = (
        "import arb, pathlib; "
        "arb.bench('smooth-rank', 'sine', regime='confidence', epsilon=0.005, runs=1, debug=True); "
        "print(pathlib.Path('/proc/self/status').read_text().split('VmHWM:')[1].split()[0])"
    )
    kilobytes = int(subprocess.check_output([sys.executable, "-c", program]))
    print(f"  its process peaks at {kilobytes / 1e3:.0f} MB")


class OneAtATime(arb.Policy):
    def __init__(self, task, rng):
        self.rng, self.positives, self.counts = rng, np.zeros(16), np.zeros(16)

    def ask(self, limit):
        return arb.Query(self.rng.random((1, 1)))

    def tell(self, query, labels):
        slab = int(16 * query.points[0, 0])
        self.positives[slab] += labels.positives[0]
        self.counts[slab] += 1

    def score(self, points):
        return (self.positives / (self.counts + 1))[(16 * points[:, 0]).astype(int)]


def harness():
    labels, problem, rng = 30_000, arb.problem("sine"), np.random.default_rng(0)

    def bare():
        policy = OneAtATime(None, rng)
        for _ in range(labels):
            query = policy.ask(1)
            policy.tell(query, arb.Labels(rng.binomial(query.counts, problem.eta(query.points))))

    times = best_times(lambda: run(OneAtATime, budget=labels), bare, repeats=3)
    show("the harness, against a bare loop", *times)


def start():
    commands = (
        [Path(sys.executable).with_name("arb"), "--help"],
        [sys.executable, "-c", "import numpy"],
    )
    calls = [lambda command=command: subprocess.check_output(command) for command in commands]
    show("arb --help, against importing numpy", *best_times(*calls, repeats=20))


def budgets():
    for name, factory in arb_policies.arb_register_policies().items():
        if issubclass(factory, arb.PoolPolicy):
            continue
        spec = (
            f"{name}:estimator=sklearn.tree.DecisionTreeClassifier" if name == "sklearn" else name
        )
        run(spec, budget=1000)  # imports and caches
        seconds, peaks = [], []
        for budget in (10**5, 10**6, 10**7):
            seconds += [*best_times(lambda: run(spec, budget=budget), repeats=1)]  # noqa: B023
            tracemalloc.start()
            run(spec, budget=budget)
            peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
            tracemalloc.stop()
        times, sizes = " ".join(f"{x:5.2f}" for x in seconds), " ".join(f"{x:4.0f}" for x in peaks)
        worst = max(np.divide(seconds[1:], seconds[:-1]))
        print(f"{name:23} at 1e5, 1e6, 1e7 labels: {times} s, {sizes} MB; worst ratio {worst:.1f}")


if __name__ == "__main__":
    for row in (kl, regret, batches, harness, start, budgets):
        if row.__name__ in sys.argv or len(sys.argv) == 1:
            row()
