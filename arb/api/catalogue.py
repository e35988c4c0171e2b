"""What is installed, as plain data for ``arb list`` and ``arb describe``."""

import contextlib
import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from arb.api.build import build_problem
from arb.api.columns import columns_description
from arb.errors import InputError, summary, unknown
from arb.registry.components import Component, resolve, resolve_one
from arb.registry.parameters import REQUIRED, describe, parameters_of
from arb.registry.plugins import PLURALS, Catalogue, Kind, prints_to_stderr
from arb.registry.specs import as_text
from arb.registry.suites import load_suite
from arb.render.descriptions import Description
from arb.render.text import cell, number
from arb.simulation.pool import Pool
from arb.simulation.truth import Truth


def listing(plural: str, catalogue: Catalogue) -> pd.DataFrame:
    if plural == "plugins":
        rows = [
            (p.name, p.distribution, p.version, _provided(p.provides), p.error or "")
            for p in catalogue.plugins
        ]
        return pd.DataFrame(
            rows, columns=["plugin", "distribution", "version", "provides", "error"]
        )
    kinds = {name: kind for kind, name in PLURALS.items()}
    if plural not in kinds:
        raise InputError(unknown("list", plural, [*kinds, "plugins"]))
    kind = kinds[plural]
    names = catalogue.names(kind)
    if kind == "suite":  # its versions go in its summary
        names = [name for name in names if "@" not in name or name.partition("@")[0] not in names]
    summaries = [(name, _summary(kind, name, catalogue)) for name in names]
    return pd.DataFrame(summaries, columns=[kind, "summary"])


def kinds_of(spec: str, catalogue: Catalogue) -> list[Kind]:
    """Which kinds of thing have the name that `spec` starts with."""
    name = spec.partition(":")[0].strip()
    kinds = [kind for kind in PLURALS if name in catalogue.names(kind)]
    if not kinds and spec.lower().endswith(".toml"):
        return ["suite"]
    if not kinds:
        known = [name for kind in PLURALS for name in catalogue.names(kind)]
        raise InputError(catalogue.absence("policy, problem, metric or suite", name, known))
    return kinds


def description(kind: Kind, spec: str, catalogue: Catalogue, epsilon: float) -> Description:
    if kind == "suite":
        suite = load_suite(spec, catalogue)
        lists = {"problems": suite.problems, "baselines": suite.baselines}
        lists["metrics"] = [_primary_metric(suite.problems, catalogue), *suite.metrics]
        facts = {key: "\n".join(specs) for key, specs in lists.items()} | vars(suite.settings({}))
        if lists["metrics"][0] == "auc":  # on pools nothing is promised, so these play no part
            facts = {key: facts[key] for key in facts if key not in ("regime", "epsilon", "delta")}
        return Description(f"{suite.name} (suite)", suite.description, [], facts)

    name, _, arguments = (part.strip() for part in spec.partition(":"))
    factory, plugin = catalogue.find(kind, name)
    parameters = parameters_of(factory).values()
    reads_tables = kind == "problem" and name in ("table", "pool")
    if reads_tables and (columns := columns_description(spec, factory)):
        return columns
    component = None
    needs_arguments = reads_tables or any(one.default is REQUIRED for one in parameters)
    if arguments or not needs_arguments:
        component = resolve_one(kind, spec, catalogue)
    rows = []
    for parameter in parameters:
        value = parameter.default
        if component and parameter.name in component.arguments:
            value = component.values[parameter.name]
        text = "required" if value is REQUIRED else as_text(value)
        text = repr(value) if text is None else text or "none"  # an object; an empty list
        rows.append((parameter.name, text, describe(parameter.annotation)))
    shown = component.traits.spec if component else name
    title = f"{shown} ({kind}, from {plugin.distribution or plugin})"
    facts = _facts(component, epsilon) if component else {}
    # Whoever has named a table has read the help, and wants to know what became of the table.
    is_about_data = bool(arguments) and (reads_tables or "path" in parameters_of(factory))
    return Description(title, _doc(factory), rows, facts, facts_first=is_about_data)


def _primary_metric(problems: Sequence[str], catalogue: Catalogue) -> str:
    with contextlib.suppress(InputError):  # a suite is described even if it cannot be run here
        if any(one.traits.on_pools for one in resolve("problem", problems[:1], catalogue)):
            return "auc"
    return "regret"


def _facts(component: Component, epsilon: float) -> dict[str, Any]:
    traits = component.traits
    if traits.kind == "policy":
        labels: dict[str, Any] = (
            {"labels": "the rows of a pool"}
            if traits.on_pools
            else {"has a stopping rule": component.declared("stops")}
        )
        return labels | {"needs its budget": component.declared("needs_budget")}
    if traits.kind == "metric":
        return {
            "better": "higher" if component.declared("higher_is_better") else "lower",
            "works on pools": component.declared("supports_pools"),
        }
    try:
        with prints_to_stderr():
            problem = build_problem(component, seed=0)
            facts = (
                _pool_facts(Pool.of(problem))
                if traits.on_pools
                else _cube_facts(Truth(problem), epsilon)
            )
    except Exception as error:
        raise InputError(f"in the problem {component.name}, {summary(error)}") from None
    instance = f"instance {traits.instance or 0} at seed 0" if traits.is_random else None
    shown = {"shown for": instance, **facts}
    return {name: value for name, value in shown.items() if value is not None}


def _pool_facts(pool: Pool) -> dict[str, Any]:
    facts = pool.facts()
    return {
        "rows": f"{facts['rows']:,}, of which each run holds out {facts['held_out_share']:.0%}",
        "positive rows": f"{facts['positives']:,} ({facts['positive_rate']:.2%})",
        "columns": f"{facts['columns']:,}, encoded as {facts['features']:,} features",
        **facts["details"],
        "warning": "\n".join(facts["notes"]) or None,
    }


def _cube_facts(truth: Truth, epsilon: float) -> dict[str, Any]:
    facts, cost = truth.facts(), truth.complexity(epsilon)
    return {
        "dimension": facts["dim"],
        "smoothness (beta)": facts["smoothness"],
        "Hölder constant (C)": facts["holder_constant"],
        "beta and C are": "a true bound" if facts["is_holder"] else "only advice to policies",
        "positive rate": facts["positive_rate"],
        "best AUC": facts["best_auc"],
        "threshold": facts["threshold"],
        "smallest gap": f"{number(cost.smallest_gap)}, at epsilon {epsilon:g}",
        "complexity": f"{number(cost.adaptive)}, the integral of H",
        "on a fixed grid": f"{number(cost.fixed_grid)}, in {cell(np.ceil(cost.grid_cells))} cells",
        **facts["details"],
        "warning": "\n".join(facts["notes"]) or None,
    }


def _doc(factory: Any) -> str:
    return inspect.cleandoc(getattr(factory, "func", factory).__doc__ or "")


def _summary(kind: Kind, name: str, catalogue: Catalogue) -> str:
    try:
        if kind == "suite":
            versions = [one for one in catalogue.names(kind) if one.startswith(f"{name}@")]
            text = load_suite(name, catalogue).description
            return f"{text} ({', '.join(versions)})" if versions else text
        return " ".join(_doc(catalogue.find(kind, name)[0]).partition("\n\n")[0].split())
    except InputError as error:
        return f"Unusable: {error}"


def _provided(provides: Any) -> str:
    return "; ".join(f"{PLURALS[kind]}: {', '.join(names)}" for kind, names in provides.items())
