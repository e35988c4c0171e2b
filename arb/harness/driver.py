"""Carrying out a plan: reuse what is stored, check the rest, run it, and save each result."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from annotated_types import Interval

from arb.contracts.data import PoolTask
from arb.contracts.records import Benchmark, Record
from arb.errors import InputError
from arb.harness import jobs
from arb.harness.executors import Call, Executor, in_process, local_workers
from arb.harness.machine import usable_cores
from arb.harness.plan import Plan, benchmark_key
from arb.harness.worker import Failure
from arb.simulation.seeds import in_turn
from arb.simulation.split import HELD_OUT_SHARE
from arb.store.database import opened
from arb.store.store import RunKey, Store

_CHECK_SECONDS = 20  # a check that takes longer is left to the runs themselves

Surveys = dict[str, jobs.Survey | Failure]  # by the problem's identity


@dataclass(frozen=True, kw_only=True)
class Execution:
    """How to run a plan. Nothing here changes a result."""

    store: Any = None
    jobs: Annotated[int, Interval(ge=1, le=1024)] | None = None
    timeout: Annotated[float, Interval(gt=0, le=1e9)] = 3600
    memory: Annotated[float, Interval(ge=0.5, le=1e6)] | None = None
    scheduler: Any = None
    shard: Any = (1, 1)
    fresh: bool = False
    dry_run: bool = False
    debug: bool = False


@dataclass(frozen=True)
class Listener:
    note: Callable[[str], None]
    progress: Callable[[int, int], None]  # runs ended, and runs to do in all


def carry_out(plan: Plan, how: Execution, listener: Listener) -> Benchmark:
    manifest, key = plan.manifest, benchmark_key(plan.manifest)
    # Code in this process may differ from that on disk, so a debugger's results are not kept.
    path: Path | None = None if how.debug else how.store
    reused: dict[RunKey, str] = {}
    if path is not None and path.exists():
        with opened(path, write=False) as db:
            found = Store(db).reusable(plan.pairs, manifest.settings.runs)
            reused = {} if how.fresh else found
            if how.dry_run and reused:
                return Store(db).gather(manifest, reused)
    if how.dry_run:
        return Benchmark(manifest, {}, {})

    todo = [run for run in plan.runs(how.shard) if run not in reused]
    if reused:
        listener.note(f"runs reused from {path}: {len(reused):,}; to compute: {len(todo):,}")
    with contextlib.ExitStack() as stack:
        surveys: Surveys = {}
        if todo:
            executor, surveys = stack.enter_context(_ready(plan, todo, how, listener))
        store = Store(stack.enter_context(opened(path, write=True)))
        facts = {name: s.facts for name, s in surveys.items() if isinstance(s, jobs.Survey)}
        if how.fresh:
            store.retire(key, todo)
        store.begin(key, manifest, reused, facts)
        if todo:
            ended = 0
            listener.progress(ended, len(todo))
            for records in _records(plan, todo, surveys, executor, how.timeout):
                store.save(key, records)
                listener.progress(ended := ended + len(records), len(todo))
        return store.read(key)


@contextlib.contextmanager
def _ready(
    plan: Plan, todo: list[RunKey], how: Execution, listener: Listener
) -> Iterator[tuple[Executor, Surveys]]:
    """The executor for the runs, once every check has passed."""
    local = in_process() if how.debug else local_workers(how.jobs or usable_cores(), how.memory)
    if how.scheduler is None:
        with local as executor:
            yield executor, _preflight(plan, todo, executor, how.timeout)
        return

    from arb.harness import cluster  # Dask is optional, and slow to import

    with cluster.connected(how.scheduler) as client:
        threads = cluster.check_workers(client, plan.recipes)
        if not threads:
            listener.note("the Dask scheduler has no workers yet; waiting for them")
        with local as executor:
            surveys = _preflight(plan, todo, executor, how.timeout)
        unbuilt = [r for r in plan.recipes if r.traits.kind != "problem" or r.traits.is_random]
        files = {path for recipe in unbuilt for path in recipe.data_files}
        built = [one for survey in surveys.values() for one in getattr(survey, "built", [])]
        with cluster.cluster_workers(client, threads, files, built, how.memory) as executor:
            yield executor, surveys


def _preflight(plan: Plan, todo: list[RunKey], executor: Executor, timeout: float) -> Surveys:
    """Build everything once, so that bad input is refused before any run starts.

    Other failures are left to the runs that they concern.
    """
    settings, brief = plan.manifest.settings, min(timeout, _CHECK_SECONDS)
    pairs = {series: plan.pairs[series] for series, _ in todo}
    problems = {problem.identity: problem for _, problem in pairs.values()}

    def checked(calls: list[tuple[str, Call, float]]) -> dict[str, Any]:
        results = {}
        for batch in executor.batches(calls):
            for key, result in batch:
                if isinstance(result, Failure) and result.refusal:
                    raise InputError(result.message)
                results[key] = result
        return results

    surveys: Surveys = checked(
        [
            (
                key,
                partial(jobs.survey_problem, problem, settings),
                brief if problem.traits.is_random else timeout,
            )
            for key, problem in problems.items()
        ]
    )
    if plan.budget_is_given:
        _check_pool_sizes(plan, surveys)
    checked(
        [(metric.traits.spec, partial(jobs.try_metric, metric), brief) for metric in plan.metrics]
    )
    supported = checked(
        [
            (series, partial(jobs.try_policy, policy, survey.task, settings.budget), brief)
            for series, (policy, problem) in pairs.items()
            if isinstance(survey := surveys[problem.identity], jobs.Survey)
        ]
    )
    if all(supported.get(series) is False for series in plan.pairs):
        raise InputError(
            "none of the policies supports any of the problems; arb describe gives their limits"
        )
    return surveys


def _check_pool_sizes(plan: Plan, surveys: Surveys) -> None:
    budget = plan.manifest.settings.budget
    for problem in plan.manifest.problems:
        task = getattr(surveys.get(problem.identity), "task", None)
        if isinstance(task, PoolTask) and budget > (rows := len(task.features)):
            raise InputError(
                f"the budget of {budget:,} is above the {rows:,} rows that {problem.name} has to "
                f"label once {HELD_OUT_SHARE:.0%} are held out; lower --budget"
            )


def _records(
    plan: Plan, todo: list[RunKey], surveys: Surveys, executor: Executor, timeout: float
) -> Iterator[list[tuple[RunKey, Record]]]:
    unbuilt = {
        series: survey
        for series, (_, problem) in plan.pairs.items()
        if not problem.traits.is_random
        and isinstance(survey := surveys.get(problem.identity), Failure)
    }
    if doomed := [(run, _record(unbuilt[run[0]])) for run in todo if run[0] in unbuilt]:
        yield doomed

    def call(series: str, run: int) -> Call:
        policy, problem = plan.pairs[series]
        built = None
        if instances := getattr(surveys[problem.identity], "built", None):
            # Its arguments, which may hold a whole table, need not travel with every run.
            built, problem = (
                in_turn(instances, problem.traits, run),
                replace(problem, pickled=b""),
            )
        job = jobs.Job(policy, problem, plan.metrics, plan.manifest.settings, run, built)
        return partial(jobs.perform, job)

    calls = ((run, call(*run), timeout) for run in todo if run[0] not in unbuilt)
    for batch in executor.batches(calls):
        yield [(run, _record(result)) for run, result in batch]


def _record(result: Record | Failure) -> Record:
    if isinstance(result, Record):
        return result
    return Record(
        result.status, error=result.message, traceback=result.traceback, machine=result.machine
    )
