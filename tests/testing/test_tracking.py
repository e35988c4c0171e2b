import json
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import gmean

import arb
import arb.testing
from arb.registry.plugins import Catalogue
from arb.testing import _tracking

ROOT = Path(arb.__file__).parents[1]


@pytest.mark.slow
def test_every_family_and_every_policy_is_tracked():
    families = {spec.partition(":")[0] for spec in _tracking.PROBLEMS}
    families |= {spec.partition(":")[0] for spec in _tracking.SCREENED + _tracking.CHECKED}
    assert families == set(Catalogue().names("problem")) - {"table", "home-credit"}
    module = runpy.run_path(str(ROOT / "benchmarks/policies.py"))
    for name in Catalogue().names("policy"):
        tracked = module[name.title().replace("-", "")]
        if name in ("pool-stop", "pool-target"):
            assert tracked.track_rows_at_the_stop.params == ["hidden-positives"]
        elif name.startswith("pool-") or name == "skactiveml":
            assert tracked.track_one_minus_auc.params == list(_tracking.POOLS)
        else:
            assert tracked.track_regret.params == list(_tracking.PROBLEMS)
    assert hasattr(module["SmoothRank"], "track_labels_at_the_stop")
    assert not hasattr(module["PassiveKernel"], "track_labels_at_the_stop")


@pytest.mark.slow
def test_regret_is_seeded_and_tells_policies_apart():
    blind, kernel = (arb.testing.benchmarks(name)() for name in ("random", "passive-histogram"))
    # A constant score has regret 0.3 on the ramp.
    assert blind.track_regret("ramp") == blind.track_regret("ramp") == pytest.approx(0.3, abs=0.02)
    assert kernel.track_regret("ramp") < 0.1


@pytest.mark.slow
def test_a_pool_policy_is_tracked_by_its_auc(monkeypatch):
    monkeypatch.setenv("ARB_ONE_RUN", "1")
    suite, pool = arb.testing.benchmarks("pool-random"), "pool:name=wilt"
    suite.track_one_minus_auc.setup(pool)
    curves = arb.bench("pool-random", pool, budget=398, runs=1, debug=True).curves
    losses = 1 - curves.query("budget >= 100")["auc"]
    assert suite().track_one_minus_auc(pool) == pytest.approx(gmean(losses))
    assert not hasattr(suite, "track_regret")


def test_parameters_are_part_of_a_benchmarks_name():
    specs = ["uniform", "uniform:cells=4", "uniform:cells=64", "absent:x=1", "absent:x=-1"]
    names = [_tracking._class_name(spec) for spec in specs]
    assert len(set(names)) == 5 and all(map(str.isidentifier, names)) and names[0] == "Uniform"
    assert arb.testing.benchmarks(specs[1]).__name__ == names[1]


@pytest.mark.slow
def test_giving_up_counts_as_the_cap(monkeypatch):
    monkeypatch.setenv("ARB_ONE_RUN", "1")
    sound, quitter = (arb.testing.benchmarks(f"certified-rank:max_cells={k}")() for k in (999, 2))
    assert sound.track_labels_at_the_stop("plateau") < 10**5
    assert quitter.track_labels_at_the_stop("plateau") == pytest.approx(1e11)


def test_a_new_random_stream_raises_no_alarm():
    def tracked(stream):
        return _tracking._geometric_mean(
            lambda seed, runs: np.random.default_rng([stream, seed]).normal(0, 0.5, runs)
        )

    values = np.log([tracked(stream) for stream in range(400)])
    assert (np.abs(values[:200] - values[200:]) > np.log(1.5)).sum() <= 1


def test_nan_fails_and_only_absence_skips():
    with pytest.raises(ValueError, match="no number"):
        _tracking._geometric_mean(lambda seed, runs: [np.nan])
    setup = arb.testing.benchmarks("passive-kernel").track_regret.setup
    with pytest.raises(NotImplementedError):
        setup("later-problem")
    with pytest.raises(arb.InputError):
        setup("sine:height=9")


@pytest.mark.slow
def test_a_policy_whose_extra_is_missing_skips_itself(monkeypatch):
    for name in ("skactiveml", "skactiveml.pool"):
        monkeypatch.setitem(sys.modules, name, None)
    module = runpy.run_path(str(ROOT / "benchmarks/policies.py"))
    with pytest.raises(NotImplementedError, match=r"extra \[skactiveml\]"):
        module["Skactiveml"].track_one_minus_auc.setup("pool:name=wilt")
    with pytest.raises(NotImplementedError):
        module["Skactiveml"].time_run.setup()
    module["PoolRank"].time_run.setup()


def test_arb_new_writes_the_set_up(cli):
    assert cli("new my-rank").status == 0
    settings = json.loads(Path("my-rank/asv.conf.json").read_text())
    assert settings["project"] == "my-rank" and settings["matrix"]["req"]["numpy"] == np.__version__
    assert runpy.run_path("my-rank/benchmarks/tracked.py")["MyRank"].__name__ == "MyRank"
