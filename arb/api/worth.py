"""Would choosing rows pay? A replay of chosen and of random labels on the user's own table."""

import os
import warnings
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Unpack

import pandas as pd
from annotated_types import Interval

from arb.analysis.analysis import Analysis
from arb.analysis.worth import findings
from arb.api.bench import prepare
from arb.contracts.kinds import DEFAULT_POOL_POLICY, POOL
from arb.harness.dispatch import Listener
from arb.harness.probe import catalogue
from arb.harness.request import Reserved, control_of
from arb.harness.worth import replay_table
from arb.reading.options import TableOptions, check_options
from arb.registry.arguments import PathLike, Plugins, as_list
from arb.registry.components import resolve_one
from arb.registry.parameters import Parameter
from arb.registry.specs import SpecLike, spec
from arb.render.formats import without_nan
from arb.render.terminal import progress_bar
from arb.render.worth import start_command

_PRICE = Parameter("cost", Annotated[float, Interval(gt=0, le=1e12)])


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
    **reading: Unpack[TableOptions],
) -> dict[str, Any]:
    """Whether choosing which rows to label would pay, on a file or DataFrame that has labels.

    It gives the object that ``arb worth --format json`` prints: `verdict`, `saving`, `bound`,
    `low`, `high` and more. `cost` is the price of one label, and `policy` is pool-rank unless told.
    Other keywords, such as `positive` and `ignore`, are those of `arb.read_table`.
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
    check_options(reading)
    file = None if isinstance(source, pd.DataFrame) else os.fspath(source)
    where = {"data": source} if file is None else {"path": file}
    # A problem's name seeds the bootstrap, and the file's name must not move the interval.
    table = spec("pool", **where, label=label, as_="the table", **reading)
    # The names that the user did not type mean the built-in things, whatever else is installed.
    own_policies = [POOL.reference] if policy else [POOL.reference, DEFAULT_POOL_POLICY]
    reserved: Reserved = {"problem": ["pool"], "policy": own_policies}
    known = catalogue(settings["plugins"] or []).reserving(reserved)
    chooser = resolve_one("policy", policy or DEFAULT_POOL_POLICY, known)
    POOL.check(chooser.traits, chooser.name)
    ways = {"chosen": policy or DEFAULT_POOL_POLICY, "random": control_of(chooser, known)}

    policies = [spec(way, as_=name) for name, way in ways.items()]
    plan, how = prepare(policies, [table], {**settings, "metrics": []}, reserved=reserved)
    with progress_bar(enabled=True) as progress:
        benchmark, all_labels = replay_table(plan, how, Listener(note, progress))
    found = findings(Analysis(benchmark), all_labels, price)
    advised = plan.manifest.policies[-1].spec if found["verdict"] == "does not pay" else policy
    command = start_command(file, label, reading, advised, as_list(settings["plugins"] or []))
    return without_nan(found | {"next": command if found["signal"] else None})  # type: ignore[no-any-return]
