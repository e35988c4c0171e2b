"""The shipped archive is whole, and still says what the code gives. If not, run `make archive`."""

import os
import random
import runpy
import shutil
from pathlib import Path

import pytest

import arb
import arb_policies
from arb.api.bench import prepare
from arb.harness.dispatch import Listener, dispatcher_for
from arb.store import archive
from arb.store.agreement import difference

SCRIPT = Path(arb.__file__).parents[1] / "benchmarks" / "scripts" / "archive.py"
LISTS = runpy.run_path(str(SCRIPT))
ARCHIVED = [*((name, {}) for name in LISTS["SUITES"]), *LISTS["FURTHER_SETTINGS"].items()]


@pytest.mark.slow
@pytest.mark.parametrize("suite, settings", ARCHIVED, ids=str)
def test_a_sample_of_every_baseline_and_every_problem_agrees(suite, settings):
    options = {"suite": suite, "baselines": True, "debug": True} | settings
    plan, how = prepare([], None, options)
    manifest = plan.manifest
    archived = archive.read(plan.archive, manifest)
    assert [len(archived[key]) for key in plan.pairs] == [manifest.settings.runs] * len(plan.pairs)

    keys = {(policy, problem): key for policy, problem, key in manifest.series}
    policies, problems = ([one.name for one in x] for x in (manifest.policies, manifest.problems))
    pairs = {
        (policies[turn % len(policies)], problems[turn % len(problems)])
        for turn in range(max(len(policies), len(problems)))
    }
    rng = random.Random(0)
    sample = [(keys[pair], rng.randrange(manifest.settings.runs)) for pair in sorted(pairs)]
    with dispatcher_for(plan, sample, how, Listener(print, lambda *_: None)) as workers:
        found = {run: record for ended in workers.compute(sample) for run, record, _ in ended}
    differences = {
        pair: difference(archived[key][run], found[key, run])
        for pair, (key, run) in zip(sorted(pairs), sample, strict=True)
    }
    assert differences == dict.fromkeys(pairs)


def test_the_archive_is_small():
    assert sum(path.stat().st_size for path in archive.FOLDER.iterdir()) < 5e6


@pytest.mark.slow
def test_an_edit_to_a_baseline_is_noticed(shell):
    shutil.copytree(Path(arb_policies.__file__).parent, "edited/arb_policies")
    source = Path("edited/arb_policies/random_scores.py")
    text = source.read_text()
    source.write_text(
        text
        + "\n_score = RandomScores.score\nRandomScores.score = lambda self, x: -_score(self, x)\n"
    )
    path = os.pathsep.join([str(Path("edited").absolute()), os.environ.get("PYTHONPATH", "")])
    done = shell("bench --problem sine --runs 3", env=os.environ | {"PYTHONPATH": path})
    assert "the archive does not agree with random here, on sine" in done.err
    taken = arb.load().provenance.query("source == 'archive'")
    assert set(arb.load().runs["policy"]) - set(taken["policy"]) == {"random"}
