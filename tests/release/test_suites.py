"""A version of a suite means one thing for ever.

suites.json has what each meant when it was released; version 1 of quick, standard, real and
confidence was recorded by the code of commit 4bb4df9. Add a line for a new version, and edit none.
"""

import json
from pathlib import Path

import pytest

import arb
from arb.api.results import analysis_of
from arb.registry.components import as_plain, resolve
from arb.registry.plugins import Catalogue
from arb.registry.suites import load_suite

RECORDED = json.loads(Path(__file__).with_name("suites.json").read_text())
KINDS = {"problems": "problem", "baselines": "policy", "metrics": "metric"}
KINDS["multipartite_problems"] = "problem"


@pytest.mark.parametrize("name", RECORDED)
def test_a_version_keeps_its_definition(name):
    catalogue, recorded = Catalogue(), RECORDED[name]
    suite = load_suite(name, catalogue)
    assert suite.settings({}).as_dict() == recorded["settings"]
    for key, kind in KINDS.items():
        components = resolve(kind, getattr(suite, key), catalogue)
        assert [one.name for one in components] == list(recorded.get(key, []))
        for one in components:  # a later release may add parameters
            values = {name: as_plain(value) for name, value in one.values.items()}
            then = dict(recorded[key][one.name])
            if "learner=" not in one.traits.spec:  # it asks for the default, which may get better
                then.pop("learner", None)
            assert values.items() >= then.items()


def test_every_version_is_recorded_and_a_bare_name_is_the_latest():
    catalogue = Catalogue()
    assert {name for name in catalogue.names("suite") if "@" in name} == set(RECORDED)
    for name in {name.partition("@")[0] for name in RECORDED}:
        latest = sum(one.startswith(f"{name}@") for one in RECORDED)
        assert load_suite(name, catalogue).name == f"{name}@{latest}"


def manifest(policy="uniform", problems=None, **options):
    return analysis_of(arb.bench(policy, problems, dry_run=True, **options)).manifest


def test_results_name_the_version_and_any_departure_from_it():
    assert manifest().suite_title == "quick@3"
    assert manifest(suite="standard@1", runs=50).suite_title == "standard@1"
    assert manifest(suite="real", runs=3, seed=1).suite_title == "real@3 with runs=3, seed=1"
    assert manifest("pool-random").suite_title == "pools@1"
    assert manifest(problems="ramp").suite_title == ""


def test_the_digest_follows_the_experiment_and_nothing_else(plugin):
    same = [
        manifest(["uniform", "random"]),
        manifest(["random:as=chance", "uniform"], jobs=1, fresh=True, suite="quick@3"),
    ]
    assert len({one.experiment for one in same}) == 1
    different = [
        same[0],
        manifest(),
        manifest(seed=1),
        manifest(runs=19),
        manifest("uniform:cells=7"),
        manifest(problems="ramp"),
        manifest(metrics="auc-gap"),
        manifest("slabs", plugins=plugin()),
        manifest("slabs", plugins=plugin("# edited")),
    ]
    assert len({one.experiment for one in different}) == len(different)


@pytest.mark.slow
def test_the_report_and_latex_carry_the_version_and_the_digest(cli):
    cli("bench --suite real@1 --policy random --no-baselines --runs 2 --budget 10 --jobs 1")
    (digest,) = arb.history()["experiment"]
    cited = f"Suite real@1 with budget=10, runs=2, experiment {digest}."
    latex = cli("leaderboard --view matrix --format latex").out
    assert any(cited in line and not line.startswith("%") for line in latex.splitlines())
    arb.report(arb.load(), "report.html")
    assert f'<p id="origin">{cited}</p>' in Path("report.html").read_text()
