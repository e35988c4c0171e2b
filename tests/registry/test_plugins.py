import sys
from pathlib import Path

import pytest

import arb
from arb.registry.plugins import Catalogue

OFFER = "import arb\n{decorator}\ndef {hook}({arguments}):\n    return {offer}\n"


def source(
    offer="{'mine': print}", hook="arb_register_policies", decorator="@arb.hookimpl", arguments=""
):
    return OFFER.format(**locals())


@pytest.fixture
def install(monkeypatch):
    """Lay out a distribution as pip would. All of them use one entry-point name."""
    Path("site").mkdir()
    monkeypatch.syspath_prepend(Path("site").absolute())
    modules = []

    def add(name, code):
        info = Path("site", f"{name}-1.2.dist-info")
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.2\n")
        (info / "entry_points.txt").write_text(f"[arb]\nplugin = {name}\n")
        Path("site", f"{name}.py").write_text(code)
        modules.append(name)

    yield add
    for name in modules:
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import absent_library", "No module named 'absent_library' (faulty.py, line 1)"),
        ("def oops(:", "SyntaxError"),
        ("raise SystemExit(4)", "SystemExit: 4"),
        ("", "it provides nothing"),
        (source(hook="arb_register_policy"), "did you mean 'arb_register_policies'?"),
        (source(decorator=""), "lacks the decorator @arb.hookimpl"),
        (source(arguments="task"), "'task'"),
        (source("[print]"), "must return a dict"),
        (source("{'mine': 3}"), "a class or a function"),
        (source("{'a:b': print}"), "without a colon"),
        (source("1 / 0"), "ZeroDivisionError"),
    ],
)
def test_a_broken_plugin_harms_only_itself(cli, install, code, cause):
    install("faulty", code)
    install("sound", source("{'other': print}") + "print('noise')")
    done = cli("list plugins --format csv")
    plugins = done.frame.set_index("distribution")
    assert done.status == 0 and cause in plugins.loc["faulty", "error"]
    assert plugins.loc["sound", ["version", "provides"]].tolist() == ["1.2", "policies: other"]
    assert {"other", "smooth-rank"} <= set(Catalogue().names("policy"))
    assert cause in cli("bench --policy mine").err


def test_a_benchmark_goes_on_past_a_broken_plugin(bench, install):
    install("faulty", "import absent_library")
    results = bench("random")
    assert len(results.runs) == 1 and "absent_library" in results.notes[0]


def test_a_contested_name_is_never_settled_by_order(cli, install):
    install("one", source())
    install("two", source("{'mine': len, 'other': len}"))
    assert "claimed by plugin (from one) and plugin (from two)" in cli("list plugins").err
    assert cli("bench --policy mine").status == 2
    assert Catalogue().find("policy", "other")[0] is len


def test_a_broken_plugin_file_is_bad_input(bench):
    Path("plugin.py").write_text("import arb\nundefined\n")
    with pytest.raises(arb.InputError, match=r"NameError.*plugin\.py, line 2"):
        bench("random", plugins="plugin.py")
