import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pyarrow.csv
import pytest

import arb


@pytest.mark.slow
def test_a_plugin_file_joins_the_leaderboard(cli, plugin):
    done = cli(
        f"bench --plugin {plugin()} --policy slabs:slabs=4,8 --problem sine --runs 3 --budget 1e3"
    )
    # A slow machine, as under Wine, also gets a line of progress each minute.
    assert done.status == 0 and all(x.startswith("progress: ") for x in done.err.splitlines())
    assert max(map(len, done.out.splitlines())) <= 80
    in_tables = done.out.partition("Score:")[0].splitlines()
    for row in arb.load().leaderboard().itertuples():
        ranked = (line for line in in_tables if line.strip()[:1].isdigit())
        line, _ = (line for line in ranked if f" {row.policy} " in line)
        shown = [float(word) for word in line.split()[2:-2] if word not in ("to", "?")]
        assert shown == pytest.approx([row.mean, row.low, row.high, 3, row.rounds], rel=0.005)
    assert len(arb.load().leaderboard()) == 13
    assert cli("leaderboard").out == done.out


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--policy smoth-rank", "did you mean 'smooth-rank'?"),
        ("--policy smooth-rank:windw=1", "did you mean 'window'?"),
        ("--policy sine", "use --problem"),
        ("--suite quik", "did you mean 'quick'?"),
        ("--suite absent.toml", "cannot read the suite"),
        ("--metric area", "no metric 'area'"),
        ("--metric auc-gap:as=labels", "as a fixed column is"),
        ("--epsilon 0", "epsilon must be a number, above 0"),
        ("--delta nan", "delta must be"),
        ("--budget -1", "budget must be a whole number, at least 1"),
        ("--runs 1e6", "the limit is 1,000,000"),
        ("--regime fast", "budget or confidence"),
        ("--jobs 0", "jobs must be"),
        ("--shard 0/3", "I from 1 to N"),
        ("--format xml", "--format"),
        ("--budgte 5", "--budget"),
        ("--no-baselines", "no policy to run"),
        ("--policy random --told beta=2", "at most 1"),
        ("--policy uniform:cells=5,6,as=u", "more than one policy is named 'u'"),
        ("--policy uniform:cells=1e9", "at most 262_144"),
        ("--policy smooth-rank:max_cells=2", "max_cells must be 4 or more"),
        ("--problem bumps:beta=2", "beta must be a number, above 0 and at most 1"),
        ("--problem field:dim=40", "at most 6"),
        ("--problem bumps:dim=6,tiles=9", "the limit of 4096"),
        ("--problem piecewise:means=0+0", "no ROC curve"),
        ("--problem table", "label is required"),
        ("--problem table:path=absent.csv,label=y,features=x", "cannot read absent.csv"),
        ("--problem table:path=data.csv,label=z,features=x", "no column 'z'"),
        ("--plugin absent.py", "cannot read the plugin file"),
    ],
)
def test_bad_input_gets_one_sentence_before_anything_runs(cli, arguments, cause):
    Path("data.csv").write_text("x,y\n1,0\n")
    done = cli(f"bench {arguments}")
    assert (done.status, done.out) == (2, "")
    assert cause in done.err and done.err.count("\n") == 1
    assert not Path("arb-results.sqlite").exists()


@pytest.mark.slow
def test_list_and_describe(cli):
    names = {
        kind: cli(f"list {kind} --format csv").frame.iloc[:, 0]
        for kind in ("policies", "problems", "metrics", "suites")
    }
    everything = cli("list").out
    for name in pd.concat(names.values()):
        done = cli(f"describe {name}")
        assert done.status == 0 and done.out.startswith(name) and name in everything
    assert "0.600" in cli("describe ramp").out
    assert "cells" in cli("describe active-rank:cells=7").out
    assert cli("describe smoth-rank").status == cli("list polices").status == 2


@pytest.mark.slow
def test_exports_hold_the_librarys_frames(cli):
    cli(
        "bench --policy uniform:cells=4,8 --problem ramp --no-baselines "
        "--runs 2 --budget 50 --metric auc-gap"
    )
    results = arb.load()
    assert {"policy.cells", "problem.dim", "auc-gap", "seconds"} <= set(results.runs)
    dates_as_text = pyarrow.csv.ConvertOptions(
        column_types={"finished": pyarrow.string()}, strings_can_be_null=True
    )
    for table in ("runs", "curves", "provenance"):
        expected = getattr(results, table).dropna(axis=1)
        for suffix in ("csv", "json", "parquet"):
            assert cli(f"export --table {table} --output out/t.{suffix}").status == 0
        assert cli(f"export --table {table}").out == Path("out/t.csv").read_text()
        for found in (
            pyarrow.csv.read_csv("out/t.csv", convert_options=dates_as_text).to_pandas(),
            pd.DataFrame(json.loads(Path("out/t.json").read_text())),
            pd.read_parquet("out/t.parquet"),
        ):
            pd.testing.assert_frame_equal(
                found.dropna(axis=1), expected, check_dtype=False, check_exact=True
            )
    assert "end its name in" in cli("export --output t.xls").err
    assert set(cli("leaderboard --format csv").frame["metric"]) == {"regret", "auc-gap"}
    assert "the nearest is 25" in cli("leaderboard --budget 26").err


def test_help_does_not_load_the_numerical_libraries():
    code = "import sys, arb.cli; sys.exit('numpy' in sys.modules or 'pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_every_public_name_loads_and_none_hides_a_subpackage():
    subpackages = {path.name for path in Path(arb.__file__).parent.iterdir()}
    assert all(getattr(arb, name) for name in arb.__all__)
    assert not subpackages & set(arb.__all__)
