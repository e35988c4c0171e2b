"""Baselines come from the archive only where a run computed here agrees."""

import json
import lzma
from pathlib import Path

import pandas as pd
import pytest

import arb
from arb.api.results import analysis_of
from arb.contracts.records import Benchmark
from arb.store import archive

PROBLEMS = ["ramp", "random-walk"]
SMALL = {"budget": 40, "runs": 4}
COMMAND = "bench --problem ramp --problem random-walk --budget 40 --runs 4 --jobs 1"


def benchmark_of(results):
    analysis = analysis_of(results)
    return Benchmark(analysis.manifest, analysis.records, {})


def with_baselines(policies=(), problems=PROBLEMS, **options):
    return arb.bench(policies, problems, **SMALL | {"baselines": True, "debug": True} | options)


def computed(results):
    """By policy and problem, the runs that were computed here."""
    rows = results.provenance.query("source == 'computed'")
    return rows.groupby(["policy", "problem"])["run"].agg(list).to_dict()


@pytest.fixture(scope="module")
def fresh():
    return with_baselines(fresh=True)


@pytest.fixture(autouse=True)
def small_archive(fresh, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "FOLDER", tmp_path)
    archive.file_of("quick", "budget").write_bytes(archive.packed(benchmark_of(fresh)))
    return archive.file_of("quick", "budget")


def alter(path, policy, problem, run, by):
    content = json.loads(lzma.decompress(path.read_bytes()))
    record = content["runs"][policy][problem][run]
    curve = json.loads(record["curve"])
    curve["regret"][1] += by
    record["curve"] = json.dumps(curve)
    path.write_bytes(lzma.compress(json.dumps(content).encode()))


@pytest.mark.slow
def test_results_from_the_archive_equal_fresh_ones_but_for_times(fresh, same_results):
    results = with_baselines("uniform")
    same_results(results, fresh)
    for view in ("leaderboard", "overall"):
        ours, theirs = (
            getattr(one, view)().drop(columns="seconds", errors="ignore").set_index("policy")
            for one in (results, fresh)
        )
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
    here = computed(results)
    assert [here.pop(("uniform", problem)) for problem in PROBLEMS] == [[0, 1, 2, 3]] * 2
    policies, problems = zip(*here, strict=True)
    assert sorted(policies) == sorted(set(fresh.runs["policy"]) - {"uniform"})  # each once
    assert set(problems) == set(PROBLEMS) and list(here.values()) == [[0]] * len(here)
    is_timed = results.runs["seconds"].notna()
    assert is_timed.equals(results.provenance["source"] == "computed")
    assert set(fresh.provenance["source"]) == {"computed"}


@pytest.mark.slow
def test_a_series_that_disagrees_is_computed_with_a_note(small_archive, cli, fresh, same_results):
    alter(small_archive, "passive-kernel", "ramp", run=0, by=1e-6)
    alter(small_archive, "random", "ramp", run=0, by=1e-12)  # rounding
    done = cli(COMMAND)
    assert "the archive does not agree with passive-kernel here, on ramp" in done.err
    assert "computing 3 more runs" in done.err
    assert "passive-kernel (on 1 of 2 problems)" in " ".join(done.out.split())
    whole = [pair for pair, runs in computed(arb.load()).items() if runs != [0]]
    assert whole == [("passive-kernel", "ramp")]
    same_results(arb.load(), fresh)


@pytest.mark.slow
@pytest.mark.parametrize("part", ["problem", "policy", "policy in two dimensions"])
def test_a_difference_in_any_part_is_noticed_and_none_of_its_runs_is_taken(small_archive, part):
    problems = ["ramp", "rare", "sine", "ramp:dim=2"]
    options = {"problems": problems, "budget": 10, "runs": 2, "suite": "quick"}
    small_archive.write_bytes(archive.packed(benchmark_of(with_baselines(fresh=True, **options))))
    content = json.loads(lzma.decompress(small_archive.read_bytes()))
    differing = {
        "problem": [(policy, "sine") for policy in content["runs"]],
        "policy": [("uniform", problem) for problem in problems],
        "policy in two dimensions": [("uniform", "ramp:dim=2")],
    }[part]
    for policy, problem in differing:
        for record in content["runs"][policy][problem]:
            record["metrics"]["regret"] += 1
    small_archive.write_bytes(lzma.compress(json.dumps(content).encode()))
    results = with_baselines(**options)
    assert results.runs["regret"].max() < 1
    assert list(computed(results).values()).count([0, 1]) == len(differing)


@pytest.mark.slow
def test_a_named_policy_does_not_come_from_the_archive_by_way_of_the_store(cli):
    cli(COMMAND)
    done = cli(COMMAND, "--policy", "random:as=mine")
    assert "to compute: 7" in done.err
    assert computed(arb.load())["mine", "ramp"] == [0, 1, 2, 3]
    assert computed(arb.load(benchmark=1))["random", "ramp"] == [0]

    cli(COMMAND, "--policy", "uniform")  # the same names as the first command's
    assert computed(arb.load())["uniform", "ramp"] == [0, 1, 2, 3]
    cli(COMMAND, "--fresh")
    assert set(arb.load().provenance["source"]) == {"computed"}


@pytest.mark.slow
def test_stored_runs_are_witnesses_and_all_must_agree(small_archive, cli):
    alter(small_archive, "uniform", "ramp", run=1, by=0.1)
    cli(COMMAND.replace("runs 4", "runs 2"), "--fresh")
    cli(COMMAND.replace("runs 4", "runs 5"))
    runs = computed(arb.load())
    assert runs.pop(("uniform", "ramp")) == [0, 1, 2, 3, 4]
    assert set(map(tuple, runs.values())) == {(0, 1, 4)}


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"seed": 1},
        {"budget": 25},
        {"delta": 0.1},
        {"metrics": "auc-gap"},
        {"problems": "ramp:low=0.3"},
    ],
)
def test_other_conditions_are_computed(options):
    results = with_baselines(**{"problems": "ramp", "runs": 2} | options)
    assert set(results.provenance["source"]) == {"computed"}


@pytest.mark.slow
def test_shards_take_from_the_archive_and_merge(cli, fresh, same_results):
    for shard in (1, 2):
        cli(COMMAND, "--shard", f"{shard}/2", "--store", f"{shard}.sqlite")
    arb.merge(["1.sqlite", "2.sqlite"], "all.sqlite")
    same_results(merged := arb.load("all.sqlite"), fresh)
    assert set(map(tuple, computed(merged).values())) == {(0, 1)}


@pytest.mark.slow
def test_every_output_says_what_came_from_the_archive(cli):
    assert (
        "the archive holds 80 of the missing runs"
        in cli(COMMAND, "--policy=uniform", "--dry-run").err
    )
    said = "From the archive, checked by a sample of runs here: all but uniform."
    assert said in " ".join(cli(COMMAND, "--policy", "uniform").out.split())
    for style in ("table", "markdown", "latex"):
        shown = cli("leaderboard --format", style).out
        assert said in " ".join(shown.split())
        rows = [line for line in shown.splitlines() if " to " in line and "ms" in line]
        assert len(rows) == 2 and all("uniform" in row for row in rows)
    assert said in cli("leaderboard --format csv").err
    arb.report(arb.load(), "report.html")
    assert said in Path("report.html").read_text()


def test_a_damaged_archive_is_named(small_archive):
    small_archive.write_bytes(small_archive.read_bytes()[:-20])
    with pytest.raises(arb.InputError, match=r"the archive .* cannot be read .* use --fresh"):
        with_baselines()


@pytest.mark.slow
def test_only_whole_computed_benchmarks_are_archived():
    for options in ({}, {"fresh": True, "shard": "1/2"}):
        with pytest.raises(arb.InputError, match="lacks computed runs"):
            archive.packed(benchmark_of(with_baselines(problems="ramp", **options)))
