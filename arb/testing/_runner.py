"""Running the checks, each in a worker, so that a hang or a crash is a finding like any other."""

import inspect
import traceback
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

import pandas as pd

import arb
from arb.api.bench import as_list
from arb.api.build import Plugins, catalogue
from arb.api.catalogue import kinds_of
from arb.errors import InputError, summary, unknown
from arb.harness.executors import in_process, local_workers
from arb.harness.identity import Packer
from arb.harness.machine import usable_cores
from arb.harness.recipes import Recipe
from arb.harness.worker import Failure
from arb.registry.components import resolve
from arb.registry.plugins import Catalogue, Kind
from arb.registry.specs import SpecLike
from arb.registry.specs import spec as as_spec
from arb.testing import _metric_checks, _policy_checks, _problem_checks
from arb.testing._verdicts import Skip

Check = Callable[[Recipe], str | None]

_CHECKS: dict[str, tuple[Check, ...]] = {
    "policy": _policy_checks.CHECKS,
    "problem": _problem_checks.CHECKS,
    "metric": _metric_checks.CHECKS,
}


def check(
    spec: SpecLike,
    *,
    plugins: Plugins = (),
    skip: str | Collection[str] = (),
    timeout: float = 120,
    debug: bool = False,
) -> pd.DataFrame:
    """Check a policy, problem or metric, and raise AssertionError if any check fails.

    Returns a row for each check. `skip` names checks to waive, and `timeout` is for each check.
    With `debug` they run in this process, and the first failure's own exception is raised.
    """
    __tracebackhide__ = True
    report = run_checks(spec, catalogue(plugins), as_list(skip), timeout, debug)
    failed = report[report["status"] == "failed"]
    if len(failed):
        lines = (f"{row.spec} fails {row.check}: {row.message}" for row in failed.itertuples())
        raise AssertionError("\n".join(lines))
    return report


def run_checks(
    spec: SpecLike, found: Catalogue, skip: list[str], timeout: float, debug: bool
) -> pd.DataFrame:
    packer, components = (
        Packer(),
        [c for kind in _kinds(spec, found) for c in resolve(kind, [spec], found)],
    )
    planned = {
        (component.name, component.kind, one.__name__.replace("_", "-")): (one, recipe)
        for component in components
        for recipe in [packer.pack(component)]
        for one in _CHECKS[component.kind]
    }
    names = {name for *_, name in planned}
    for name in set(skip) - names:
        raise InputError(unknown("check", name, names))
    verdicts = {key: ("skipped", "as asked") for key in planned if key[-1] in skip}
    calls = [
        (key, partial(_verdict, *planned[key], debug), timeout)
        for key in planned
        if key not in verdicts
    ]
    with in_process() if debug else local_workers(min(usable_cores(), 4), None) as executor:
        for batch in executor.batches(calls):
            for key, result in batch:
                if isinstance(result, Failure) and result.refusal:
                    raise InputError(f"in the {key[1]} {key[0]}, {result.message}")
                verdicts[key] = (
                    ("failed", result.message) if isinstance(result, Failure) else result
                )
    rows = [(*key, *verdicts[key]) for key in planned]
    # What cannot be built fails every check, and only the first gives the cause.
    unbuilt = {key[:2] for key in planned if key[2] == "builds" and verdicts[key][0] == "failed"}
    rows = [
        (*row[:3], "skipped", "") if row[:2] in unbuilt and row[2] != "builds" else row
        for row in rows
    ]
    return pd.DataFrame(rows, columns=["spec", "kind", "check", "status", "message"])


def _kinds(spec: SpecLike, found: Catalogue) -> list[Kind]:
    target = as_spec(spec).target
    if isinstance(target, str):
        kinds: list[Kind] = [kind for kind in kinds_of(target, found) if kind != "suite"]
        if not kinds:
            raise InputError(f"{target} is a suite; to check it, run arb bench --dry-run with it")
        return kinds
    made = getattr(target, "func", target)
    arguments = inspect.signature(target).parameters.values()
    positional = sum(argument.kind <= argument.POSITIONAL_OR_KEYWORD for argument in arguments)
    if hasattr(made, "ask") or positional >= 2:
        return ["policy"]
    returns = inspect.signature(made).return_annotation
    is_problem = hasattr(made, "eta") or hasattr(returns, "eta") or "Problem" in str(returns)
    return ["problem" if is_problem or positional else "metric"]


def _verdict(one: Check, recipe: Recipe, debug: bool) -> tuple[str, str]:
    try:
        return "passed", one(recipe) or ""
    except Skip as reason:
        return "skipped", str(reason)
    except Exception as error:
        if debug or isinstance(error, InputError):
            raise
        return "failed", f"{summary(error)}{_place(error)}. {one.__doc__}"


def _place(error: Exception) -> str:
    """The last line of the plugin's own code that the exception passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not Path(frame.filename).is_relative_to(arb.__path__[0])]
    own = [frame for frame in theirs if frame.filename == theirs[0].filename]
    return f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
