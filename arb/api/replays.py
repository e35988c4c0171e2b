"""Replaying a stored run from its seed."""

import math
from functools import partial
from pathlib import Path

from arb.api.build import Plugins, catalogue
from arb.api.results import Results
from arb.contracts.records import FINISHED, Entry, Replay
from arb.errors import InputError
from arb.harness import replay as replaying
from arb.harness.driver import Execution
from arb.harness.executors import local_workers
from arb.harness.identity import Packer
from arb.harness.jobs import Job
from arb.harness.recipes import Recipe
from arb.harness.worker import Failure
from arb.registry.components import resolve
from arb.registry.plugins import Catalogue, Kind


def replay(results: Results, policy: str, problem: str, run: int, plugins: Plugins) -> Replay:
    """The run's picture, provided that today's code gives the stored regret again."""
    manifest, what = results._manifest, f"run {run} of {policy} on {problem}"
    series = next(key for *names, key in manifest.series if names == [policy, problem])
    stored = results._benchmark.records.get(series, {}).get(run)
    if stored is None or stored.status not in FINISHED:
        raise InputError(f"there is no finished {what}; runs count from 0")

    found, packer = catalogue(plugins), Packer()
    if results._live_plan:
        recipes = results._live_plan.pairs[series]
    else:
        entries = {("policy", e.name): e for e in manifest.policies}
        entries |= {("problem", e.name): e for e in manifest.problems}
        recipes = (
            _recipe("policy", entries["policy", policy], found, packer, manifest.suite),
            _recipe("problem", entries["problem", problem], found, packer, manifest.suite),
        )
    regret = packer.pack(resolve("metric", ["regret"], found)[0])
    job = Job(*recipes, (regret,), manifest.settings, run, built=None)
    with local_workers(1, None) as executor:
        answer = executor.submit(partial(replaying.replay, job), Execution.timeout).result()
    if isinstance(answer, Failure):
        raise InputError(f"{what} cannot be replayed: {answer.message}")
    record, picture = answer
    if not picture or not math.isclose(
        record.metrics["regret"], stored.metrics["regret"], abs_tol=1e-9
    ):
        raise InputError(
            f"{what} now gives another result, so its code or data changed; run it again"
        )
    assert isinstance(picture, Replay)
    return picture


def _recipe(kind: Kind, entry: Entry, found: Catalogue, packer: Packer, suite: str) -> Recipe:
    for folder in (Path(), Path(suite).parent):  # a suite file's paths start from its own folder
        try:
            return packer.pack(resolve(kind, [entry.spec], found, folder)[0])
        except InputError as error:
            reason = error
    raise InputError(
        f"a replay needs the plugin of {entry.name}, installed or by --plugin: {reason}"
    )
