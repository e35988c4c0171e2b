"""Running a benchmark."""

import os
import re
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from arb.api.results import Results
from arb.errors import InputError, unknown
from arb.harness.driver import Execution, Listener, carry_out
from arb.harness.plan import Plan, make_plan
from arb.registry.components import Component, resolve
from arb.registry.parameters import convert_all, parameters_of
from arb.registry.plugins import Catalogue
from arb.registry.specs import SpecLike
from arb.registry.suites import SETTINGS, load_suite
from arb.render.terminal import progress_bar

Specs = SpecLike | Iterable[SpecLike]
PathLike = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """The options of ``arb bench``. None means the default."""

    metrics: Specs | None
    suite: PathLike | None
    baselines: bool
    plugins: PathLike | Iterable[PathLike] | None
    regime: Literal["budget", "confidence"] | None
    budget: float | None
    epsilon: float | None
    delta: float | None
    runs: int | None
    seed: int | None
    store: PathLike | None
    fresh: bool
    dry_run: bool
    jobs: int | None
    timeout: float | None
    memory: float | None
    scheduler: Any
    shard: str | tuple[int, int] | None
    debug: bool


def bench(policies: Specs, problems: Specs | None = None, **options: Unpack[Options]) -> Results:
    """Run `policies` on `problems`, with the options of ``arb bench`` as keywords.

    Whatever is not given comes from the suite (``quick`` unless told), but its baselines run only
    with ``baselines=True``. Nothing is written to disk without ``store=``. A run that fails is
    recorded, and warned of; bad input raises `InputError` before any run starts.
    """
    plan, how = prepare(policies, problems, options)
    with progress_bar(enabled=not how.debug) as progress:
        results = Results(carry_out(plan, how, Listener(lambda note: None, progress)), plan)
    for note in results._problem_notes:
        warnings.warn(note, stacklevel=2)
    if len(failures := results.failures):
        first = failures["error"].iloc[0]
        warnings.warn(f"{len(failures)} runs failed; see .failures. First: {first}", stacklevel=2)
    return results


def prepare(
    policies: Specs, problems: Specs | None, options: Mapping[str, Any], command: str = ""
) -> tuple[Plan, Execution]:
    for key in options.keys() - Options.__annotations__.keys():
        raise InputError(unknown("option", key, Options.__annotations__))
    given = {key: value for key, value in options.items() if value is not None}
    catalogue = Catalogue(as_list(given.get("plugins", []))).demand_files()
    suite = load_suite(given.get("suite", "quick"), catalogue)
    settings = suite.settings({key: given[key] for key in SETTINGS if key in given})
    how = _execution(given)

    components = resolve("policy", as_list(policies), catalogue)
    if given.get("baselines"):
        baselines = resolve("policy", suite.baselines, catalogue, suite.folder)
        components += _others(baselines, components)
    if problems is None:
        components += resolve("problem", suite.problems, catalogue, suite.folder)
    else:
        components += resolve("problem", as_list(problems), catalogue)
    components += resolve("metric", ["regret"], catalogue)
    if "metrics" in given:
        components += resolve("metric", as_list(given["metrics"]), catalogue)
    else:
        components += resolve("metric", suite.metrics, catalogue, suite.folder)

    plan = make_plan(components, settings, suite.name, command)
    plan.manifest.notes.extend(catalogue.warnings())
    if how.shard[1] > 1 and (loose := [r for r in plan.recipes if not r.reusable]):
        raise InputError(
            f"shards cannot share the {loose[0]}; define it in a file, with plain values"
        )
    return plan, how


def as_list(given: Any) -> list[Any]:
    is_many = isinstance(given, Iterable) and not isinstance(given, str) and not callable(given)
    return list(given) if is_many else [given]


def _others(baselines: list[Component], named: list[Component]) -> list[Component]:
    """The baselines that the user has not asked for under another name."""
    renamed = {policy.spec for policy in named if policy.plugin}
    return [baseline for baseline in baselines if baseline.spec not in renamed]


def _execution(given: Mapping[str, Any]) -> Execution:
    parameters = parameters_of(Execution)
    chosen = convert_all(parameters, {key: given[key] for key in parameters if key in given})
    if "store" in chosen:
        chosen["store"] = Path(chosen["store"]).expanduser()
    if "shard" in chosen:
        chosen["shard"] = _shard(chosen["shard"])
    if chosen.get("debug") and "scheduler" in chosen:
        raise InputError("debug runs in this process, so it cannot use a scheduler; drop one")
    return Execution(**chosen)


def _shard(given: Any) -> tuple[int, int]:
    text = "/".join(map(str, given)) if isinstance(given, tuple | list) else str(given)
    match = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"shard must be I/N with I from 1 to N, such as 1/3, not {text!r}")
    return int(match[1]), int(match[2])
