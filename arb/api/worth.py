"""Would choosing rows pay? A replay of chosen and of random labels on the user's own table."""

import math
import os
import shlex
import warnings
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import numpy as np
import pandas as pd
from annotated_types import Interval

from arb.analysis import worth as judging
from arb.analysis.curves import by_series
from arb.api.arguments import PathLike, Plugins, as_list, catalogue
from arb.api.bench import execute, prepare
from arb.api.build import build_problem
from arb.api.request import Reserved
from arb.api.results import demand_success
from arb.contracts.kinds import DEFAULT_POOL_POLICY, LEARNER, POOL
from arb.contracts.records import Settings
from arb.errors import InputError
from arb.maths.roc import roc
from arb.registry.components import Component, resolve_one
from arb.registry.parameters import Parameter
from arb.registry.specs import SpecLike, spec
from arb.simulation.building import build_policy
from arb.simulation.pool import Pool
from arb.simulation.run import arena_for
from arb.simulation.seeds import stream

_PRICE = Parameter("cost", Annotated[float, Interval(gt=0, le=1e12)])
_FEWEST_RUNS = 5  # fewer give an interval that covers too seldom to spend money on
_MOST_LABELS = 50_000  # for the fit to all the labels; more would take long and add little
_ROWS_IN_ALL_FITS, _FEWEST_FITS = 60_000, 3  # a large table's AUC varies little between splits


def worth(
    path: "PathLike | pd.DataFrame",
    label: str,
    *,
    budget: float | None = None,
    runs: int | None = None,
    cost: float | None = None,
    policy: SpecLike | None = None,
    plugins: Plugins = (),
    seed: int | None = None,
    jobs: int | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """Whether choosing which rows to label would pay, on a file or DataFrame that has labels.

    It gives the object that ``arb worth --format json`` prints: `verdict`, `saving`, `bound`,
    `low`, `high` and more. `cost` is the price of one label, and `policy` is pool-rank unless told.
    Other keywords, such as `positive` and `ignore`, are those of the problem ``pool``.
    """
    settings = {"budget": budget, "runs": runs, "seed": seed, "jobs": jobs, "plugins": plugins}
    found = assess(path, label, policy, cost, reading, settings, note=lambda text: None)
    for warning in found["warnings"]:
        warnings.warn(warning, stacklevel=2)
    return found


def assess(
    source: "PathLike | pd.DataFrame",
    label: str,
    policy: SpecLike | None,
    cost: object,
    reading: Mapping[str, Any],
    settings: Mapping[str, Any],
    note: Callable[[str], None],
) -> dict[str, Any]:
    price = None if cost is None else _PRICE.convert(cost)
    file = None if isinstance(source, pd.DataFrame) else os.fspath(source)
    where = {"data": source} if file is None else {"path": file}
    # A problem's name seeds the bootstrap, and the file's name must not move the interval.
    table = spec("pool", **where, label=label, as_="the table", **reading)
    # The names that the user did not type mean the built-in things, whatever else is installed.
    own_policies = [POOL.reference] if policy else [POOL.reference, DEFAULT_POOL_POLICY]
    reserved: Reserved = {"problem": ["pool"], "policy": own_policies}
    found = catalogue(settings["plugins"] or []).reserving(reserved)
    chosen = spec(policy or DEFAULT_POOL_POLICY, as_="chosen")
    control = _control(chooser := resolve_one("policy", chosen, found))
    plan, how = prepare([chosen, control], [table], {**settings, "metrics": []}, reserved=reserved)
    if (runs := plan.manifest.settings.runs) < _FEWEST_RUNS:
        raise InputError(f"a verdict needs at least {_FEWEST_RUNS} runs, not {runs}")

    problem = resolve_one("problem", table, found)
    pool = Pool.of(build_problem(problem, plan.manifest.settings.seed))
    note(f"replaying {runs} runs with chosen rows and {runs} with random ones")
    results = demand_success(execute(plan, how, note))
    if results.plan["unsupported"].any():
        raise InputError("the policy does not support this table; choose another")
    learner = resolve_one("policy", control, found)
    ceiling = _auc_from_all_labels(learner, problem, pool, plan.manifest.settings)

    # A copy of a row is no further evidence.
    positives, negatives = (len(np.unique(pool.groups[pool.labels == y])) for y in (1, 0))
    signal = judging.has_signal(ceiling["auc"], positives, negatives)
    row = results.efficiency("random").iloc[0]
    saving, low, high = (float(row[name]) for name in ("saving", "low", "high"))
    verdict = judging.verdict(low, high, signal, min(positives, negatives))
    spent = int(results.runs["labels"].min())
    aucs = {way: curves for (_, way), curves in by_series(results.curves, "auc").items()}
    cautions = pool.notes + judging.cautions(signal, positives, negatives)
    if LEARNER not in chooser.values:
        cautions.append(
            "this policy brings its own model, so the saving is not from the choice of rows alone"
        )
    advised = learner.traits.spec if verdict == "does not pay" else policy
    command = _next_command(file, label, reading, advised, settings["plugins"])
    return _without_nan(  # type: ignore[no-any-return]
        {
            "verdict": verdict,
            "saving": saving,
            "bound": row["bound"],
            "low": low,
            "high": high,
            "signal": signal,
            "auc": judging.expected_aucs(aucs, spent),
            "all_labels": ceiling,
            "cost": judging.money(price, spent, saving, low, high) if price and signal else None,
            "rows": len(pool.labels),
            "positives": int(pool.labels.sum()),
            "unlabelled": pool.details["rows without a label"],
            "runs": runs,
            "warnings": cautions,
            "next": command if signal else None,
        }
    )


def _control(chosen: Component) -> SpecLike:
    """Random rows with the chosen policy's learner, so that only the choice of rows differs."""
    if not chosen.traits.on_pools:
        raise InputError(f"{chosen.traits.spec} does not choose rows; name a pool policy")
    same = {LEARNER: chosen.values[LEARNER]} if LEARNER in chosen.values else {}
    return spec(POOL.reference, as_="random", **same)


def _auc_from_all_labels(
    learner: Component, problem: Component, pool: Pool, settings: Settings
) -> dict[str, Any]:
    """The mean AUC with the whole pool labelled, on the first of the runs' own splits."""
    fits = min(max(_ROWS_IN_ALL_FITS // len(pool.labels), _FEWEST_FITS), settings.runs)
    areas = []
    for run in range(fits):
        task, oracle, held_out, labels = arena_for(pool, problem, settings, run)
        rows = np.arange(min(len(task.features), _MOST_LABELS))  # type: ignore[union-attr]
        model = build_policy(learner, task, stream("all labels", settings.seed, run))
        model.tell(rows, oracle.answer(rows))
        areas.append(roc(labels, model.score(held_out.copy())).auc)
    return {"labels": len(rows), "auc": float(np.mean(areas))}


def _next_command(
    file: str | None,
    label: str,
    reading: Mapping[str, Any],
    policy: SpecLike | None,
    plugins: Any,
) -> str:
    words = ["arb", "campaign", "start", file or "FILE", "--label", str(label)]
    for name, value in reading.items():
        if value is None:
            continue
        if name == "header":
            words.append("--header" if value else "--no-header")
        else:
            words += [f"--{name}", "+".join(map(str, as_list(value)))]
    if isinstance(policy, str) and policy != DEFAULT_POOL_POLICY:
        words += ["--policy", policy]
        words += [word for path in as_list(plugins or []) for word in ("--plugin", str(path))]
    return shlex.join(words)


def _without_nan(value: Any) -> Any:
    """JSON has no NaN or infinity, so a number that is not known or not bounded is None."""
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value
