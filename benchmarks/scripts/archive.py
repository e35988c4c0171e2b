"""Compute the archive. Run it as `make archive`, which takes up where it was interrupted.

python benchmarks/scripts/archive.py [SUITE...]
"""

import sys
import time

import arb
from arb.api.results import analysis_of
from arb.contracts.records import Benchmark
from arb.registry.plugins import Catalogue
from arb.registry.suites import load_suite
from arb.store import archive
from arb.support import files

SUITES = [
    "quick",
    "standard",
    "real",
    "confidence",
    "pools",
    "text",
    "screening",
    "rough",
    "priors",
    "graded",
]
# A suite is archived with its own settings, and then with any that stand here.
FURTHER_SETTINGS = {"rough": {"regime": "budget"}, "graded": {"goal": "multipartite"}}


def write(name, regime=None, goal=None):
    started = time.monotonic()
    suite = load_suite(name, Catalogue().built_ins())
    # The baselines are named, and so none of them can come from the archive itself.
    results = arb.bench(
        suite.baselines, suite=name, regime=regime, goal=goal, store=f"archive-{name}.sqlite"
    )
    analysis, path = analysis_of(results), archive.file_of(name, results.settings["regime"], goal)
    files.write(path, archive.packed(Benchmark(analysis.manifest, analysis.records, {})))
    size, minutes = path.stat().st_size / 1e6, (time.monotonic() - started) / 60
    print(f"{suite.name}: {len(results.runs):,} runs in {size:.2f} MB, after {minutes:.1f} minutes")


if __name__ == "__main__":
    for name in sys.argv[1:] or SUITES:
        write(name)
        if name in FURTHER_SETTINGS:
            write(name, **FURTHER_SETTINGS[name])
