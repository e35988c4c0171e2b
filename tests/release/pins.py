"""What a release promises: a seed's numbers, and the public surface.

After changing a number on purpose, or adding to the surface, run
``python tests/release/pins.py`` and say why in the commit.
"""

import contextlib
import inspect
import json
import re
import tempfile
import warnings
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints, is_typeddict

import numpy as np
import pandas as pd
import typer.main

import arb
import arb.testing
import arb_metrics
import arb_policies
import arb_problems
from arb.cli.commands import app

NUMBERS, SURFACE = (Path(__file__).with_name(f"{name}.json") for name in ("numbers", "surface"))
PRACTICE = "a campaign, and worth"

POLICIES = [
    *("smooth-rank", "continuous-smooth-rank", "certified-rank", "adaptive-rank", "active-rank"),
    *("uniform", "passive-histogram", "passive-kernel", "passive-multiscale", "random"),
    *("active-classification", "naive-rank", "passive-knn", "passive-boosting", "uncertainty"),
    "sklearn:estimator=sklearn.linear_model.LogisticRegression,sampling=uncertainty",
]
STOPPING = [
    *("smooth-rank", "continuous-smooth-rank", "certified-rank"),
    *("active-rank:cells=8", "uniform:cells=8", "naive-rank:cells=8"),
]
PROBLEMS = [
    *("bumps", "bumps:beta=0.5,dim=2", "field", "field:beta=0.5,dim=3", "lower-bound", "piecewise"),
    *("plateau", "ramp", "random-walk", "random-walk:shape=steps,stay=0.9", "rare", "sine"),
    *("real-valued", "credit-default", "credit-default:features=LIMIT_BAL+PAY_AMT1", "power-plant"),
]
TABLES = {
    "kernel": {"features": ["a"]},
    "kernel in two dimensions": {"features": ["a", "b"], "scale": "range"},
    "tree": {"features": ["a"], "model": "tree"},
    "tree in two dimensions": {"features": ["a", "b"], "model": "tree"},
    "components": {"features": ["a", "b", "c"], "components": 2},
    "bootstrap": {"features": ["b"], "bootstrap": 2},
}
POOL_POLICIES = [
    *("pool-uncertainty", "pool-top", "pool-rank"),
]
POOLS = [
    *("bank-marketing", "credit-default", "htru2", "online-shoppers", "polish-bankruptcy"),
    *("spambase", "thyroid", "wilt"),
]
CAMPAIGN_FRAMES = ["next", "status", "history", "rank", "export"]
LIBRARIES = ["python", "arb-bench", "numpy", "scipy", "scikit-learn"]
METRICS = ["auc-gap", "tpr-gap", "discordance"]


def table():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=600), rng.integers(12, size=600)
    label = rng.random(600) < 0.1 + 0.4 * (a > 0.3) + 0.03 * b
    return pd.DataFrame({"a": a, "b": b, "c": a + rng.normal(size=600), "TARGET": label})


def mixed_table():
    """A column of every type, with gaps, rare levels and equal rows."""
    rng, rows = np.random.default_rng(1), table()
    rows["b"] = rows["b"].mask(rng.random(600) < 0.1)
    rows["flag"] = rng.random(600) < 0.3
    rows["town"] = pd.Series(rng.choice(["Ayr", "Ely", "Rye"], 600)).mask(rng.random(600) < 0.1)
    rows["street"] = [f"s{number}" for number in rng.geometric(0.02, 600)]
    hours = pd.Series(rng.integers(9000, size=600)).mask(rng.random(600) < 0.1)
    rows["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(hours, unit="h")
    return pd.concat([rows, rows[:40]], ignore_index=True).assign(id=range(640))


def home_credit():
    table().to_csv("application_train.csv", index=False)
    return "home-credit:path=application_train.csv,features=a"


def bench(policies, problems, **options):
    return arb.bench(policies, problems, **{"debug": True, "runs": 1, "seed": 3} | options)


def cases():
    """Each case is a function that runs a small benchmark."""
    found = {}
    for policy in POLICIES:
        found[policy] = lambda policy=policy: bench(policy, "random-walk", budget=1000)
        found[f"{policy} in two dimensions"] = lambda policy=policy: bench(
            policy, "field:dim=2", budget=300
        )
    for policy in ("adaptive-rank", "passive-kernel", "passive-histogram"):
        found[f"{policy} with counted queries"] = lambda policy=policy: bench(
            policy, "plateau", budget=150_000
        )
    for policy in STOPPING:
        found[f"{policy} to its stop"] = lambda policy=policy: bench(
            policy, "sine", regime="confidence", epsilon=0.2
        )
    options = {"budget": 100, "runs": 2}
    for problem in PROBLEMS:
        found[problem] = lambda problem=problem: bench("uniform:cells=8", problem, **options)
    for name, given in TABLES.items():
        found[f"table, {name}"] = lambda given=given: bench(
            "uniform:cells=8", arb.spec("table", data=table(), label="TARGET", **given), **options
        )
    found["home-credit"] = lambda: bench("uniform:cells=8", home_credit(), **options)
    for policy in POOL_POLICIES:
        found[policy] = lambda policy=policy: bench(policy, "pool:name=wilt", budget=25)
    for pool in (f"pool:name={name}" for name in POOLS):
        found[pool] = lambda pool=pool: bench("pool-random", pool, budget=16)
    found["pool of every type"] = lambda: bench(
        "pool-rank", arb.spec("pool", data=mixed_table(), label="TARGET"), budget=40
    )
    found["metrics"] = lambda: bench("uniform:cells=8", "bumps", metrics=METRICS, **options)
    return found


def numbers(results):
    """Every numeric column of the curves, up to where the runs ended, and the runs' statuses."""
    curves = results.curves.drop_duplicates(["run", "labels"]).select_dtypes("number")
    columns = curves.drop(columns=["seed", "run", "budget"])
    return {"status": results.runs["status"].tolist()} | {
        name: [float(f"{value:.12g}") for value in columns[name]] for name in columns
    }


def campaign(path):
    """A campaign after two rounds, and what its second `add` gave."""
    rows = mixed_table()
    started = arb.Campaign.start(
        rows.drop(columns="TARGET"), "y", id="id", campaign=path, holdout=0.4, seed=3
    )
    for _ in range(2):
        batch = started.next(60)
        added = started.add(batch.assign(y=rows["TARGET"][batch["id"]].to_numpy()))
    return started, added


def worth():
    return arb.worth(table(), "TARGET", runs=5, budget=16, cost=1, seed=3, jobs=1)


def practice_numbers():
    """What a seed gives outside a benchmark."""
    started, found = campaign("numbers.sqlite")[0], worth()
    ranked = started.rank().sort_values("id")
    return {
        "rows": started.export(log=True)["id"].astype(int).tolist(),
        "scores": ranked["score"][::16].tolist(),
        "estimates": started.history()[["auc", "low", "high", "overall"]]
        .to_numpy()
        .ravel()
        .tolist(),
        "worth": [found["saving"], found["all_labels"]["auc"], *found["auc"][0].values()],
    }


def surface():
    """A flat set of facts, each of which a program may rely on."""
    return sorted({*_names(), *_flags(), *_specs(), *_columns()})


def _names():
    for module in (arb, arb.testing, arb_policies):
        for name in module.__all__:
            path, value = f"{module.__name__}.{name}", getattr(module, name)
            yield path
            if inspect.isfunction(value):
                yield from _arguments(path, value)
            elif inspect.isclass(value) and not issubclass(value, Exception):
                yield from _members(path, value)
    for option in inspect.get_annotations(arb.bench)["options"].__args__[0].__annotations__:
        yield f"arb.bench takes the option {option}"


def _members(path, cls):
    if cls is not arb.Results:  # users do not build one
        yield from _arguments(path, cls)
    for name in {*dir(cls), *inspect.get_annotations(cls)} - set(dir(tuple)):
        if not name.startswith("_"):
            yield f"{path}.{name}"
            if inspect.isroutine(member := getattr(cls, name, None)) and callable(member):
                yield from _arguments(f"{path}.{name}", member)
    yield f"{path} must be given {sorted(getattr(cls, '__abstractmethods__', []))}"


def _arguments(path, function):
    arguments = inspect.signature(function).parameters.values()
    for place, argument in enumerate(arguments):
        if argument.kind <= argument.POSITIONAL_OR_KEYWORD:
            yield f"{path} takes {argument.name} in place {place}"
        elif argument.kind is argument.KEYWORD_ONLY:
            yield f"{path} takes {argument.name} by keyword"
        elif argument.kind is argument.VAR_KEYWORD:
            for keywords in filter(is_typeddict, get_args(argument.annotation)):
                yield from (f"{path} takes {name} by keyword" for name in get_type_hints(keywords))
    named = [a for a in arguments if a.kind not in (a.VAR_POSITIONAL, a.VAR_KEYWORD)]
    yield f"{path} needs {[a.name for a in named if a.default is a.empty]}"


def _flags(command=None, path="arb"):
    command = command or typer.main.get_command(app)
    yield path
    for parameter in command.params:
        for flag in [*parameter.opts, *parameter.secondary_opts]:
            yield f"{path} {flag}"
            listed = re.findall(r"[a-z-]+(?=\|)|(?<=\|)[a-z-]+", parameter.metavar or "")
            for choice in {*_choices(parameter.type_descriptor.annotation), *listed}:
                yield f"{path} {flag} {choice}"
    for name, inner in getattr(command, "commands", {}).items():
        yield from _flags(inner, f"{path} {name}")


def _choices(annotation):
    return get_args(annotation) if get_origin(annotation) is Literal else ()


def _specs():
    for plugin in (arb_policies, arb_problems, arb_metrics):
        for hook in (name for name in dir(plugin) if name.startswith("arb_register_")):
            for name, factory in getattr(plugin, hook)().items():
                yield f"{hook} gives {name}"
                arguments = inspect.signature(factory).parameters if callable(factory) else {}
                for argument in arguments.values():
                    if argument.kind is argument.KEYWORD_ONLY:
                        yield f"{name} takes {argument.name}"
                        if argument.default is not argument.empty:
                            yield f"{name} has {argument.name}={argument.default!r}"


def _columns():
    policies, options = ["smooth-rank", "passive-kernel"], {"runs": 2, "budget": 100, "jobs": 1}
    results = arb.bench(policies, "ramp", store="pinned.sqlite", **options)
    stopped = bench("smooth-rank", "ramp", regime="confidence", epsilon=0.4)
    tables = ("runs", "curves", "failures", "provenance", "plan")
    views = ("leaderboard", "paired_tests", "pairwise", "overall", "efficiency")
    frames = {name: getattr(results, name) for name in tables}
    frames |= {name: getattr(results, name)() for name in views}
    frames |= {
        "labels_to_reach": results.labels_to_reach(0.1),
        "settings": results.settings,
        "leaderboard at the stop": stopped.leaderboard(),
        "overall at the stop": stopped.overall(),
        "history": arb.history("pinned.sqlite"),
        "check": arb.testing.check("regret", debug=True),
    }
    pooled = bench(["pool-top", "pool-random"], "pool:name=wilt", budget=10, runs=2)
    frames |= {f"{name} on pools": getattr(pooled, name) for name in ("runs", "curves")}
    frames |= {f"{name} on pools": getattr(pooled, name)() for name in views}
    (started, added), found = campaign("columns.sqlite"), worth()
    frames |= {f"a campaign's {name}": getattr(started, name)() for name in CAMPAIGN_FRAMES}
    frames |= {
        "a campaign's add": added,
        "a campaign's log": started.export(log=True),
        "worth": found,
        "worth's auc": found["auc"][0],
        "worth's all_labels": found["all_labels"],
        "worth's cost": found["cost"],
        "read_table's attrs": arb.read_table(table(), label="a", threshold=0).attrs,
    }
    for name, frame in frames.items():
        for column in frame:
            # Which other libraries a run imports is up to the libraries.
            if not column.startswith("version.") or column.removeprefix("version.") in LIBRARIES:
                yield f"{name} has the column {column}"


def main():
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        recorded = {name: numbers(case()) for name, case in cases().items()}
        recorded[PRACTICE] = practice_numbers()
        facts = surface()
    lines = (f"{json.dumps(name)}: {json.dumps(values)}" for name, values in recorded.items())
    NUMBERS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    # The surface only ever grows, so recording cannot hide a break.
    earlier = json.loads(SURFACE.read_text()) if SURFACE.exists() else []
    SURFACE.write_text(json.dumps(sorted({*earlier, *facts}), indent=0) + "\n")


if __name__ == "__main__":
    main()
