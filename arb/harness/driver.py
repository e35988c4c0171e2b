"""Carrying out a plan: reuse what is stored, check the rest, run it, and save each result."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from annotated_types import Interval

from arb.contracts.records import Benchmark, Record
from arb.harness import jobs
from arb.harness.calls import Call, Failure
from arb.harness.dependencies import EDITED, name_of
from arb.harness.executors import Executor, in_process, local_workers
from arb.harness.machine import usable_cores
from arb.harness.plan import Plan, benchmark_key
from arb.harness.preflight import Surveys, preflight
from arb.harness.reuse import Reuse
from arb.simulation.seeds import in_turn
from arb.store.schema import opened
from arb.store.store import RunKey, Store, Uses

_MOST_CAUSES = 5  # named in a note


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
    manifest, reuse = plan.manifest, Reuse(plan)
    # Code in this process may differ from that on disk, so a debugger's results are not kept.
    path: Path | None = None if how.debug else how.store
    members: dict[RunKey, str] = {}
    if path is not None and path.exists():
        with opened(path, write=False) as db:
            members = {} if how.fresh else reuse.find(Store(db))
            if how.dry_run and members:
                return Store(db).gather(manifest, members)
    if how.dry_run:
        return Benchmark(manifest, {}, {})

    todo = [run for run in plan.runs(how.shard) if run not in members]
    if reuse.causes:
        listener.note(f"some stored runs are stale, after a change in {_listed(reuse.causes)}")
    if members:
        listener.note(f"runs reused from {path}: {len(members):,}; to compute: {len(todo):,}")
    with contextlib.ExitStack() as stack:
        surveys: Surveys = {}
        if todo:
            executor, surveys = stack.enter_context(_ready(plan, todo, how, listener))
        store = Store(stack.enter_context(opened(path, write=True)))
        key = store.generation(benchmark_key(manifest), reuse.holds)
        if how.fresh:
            store.retire(key, todo)
        facts = {
            name: one.facts for name, (one, _) in surveys.items() if isinstance(one, jobs.Survey)
        }
        store.begin(key, manifest, members, facts)
        if todo:
            count, edited = 0, set[str]()
            listener.progress(count, len(todo))
            for ended in _runs(plan, todo, surveys, executor, how.timeout):
                if ended:
                    members |= store.save(
                        key, [(run, one, reuse.to_record(run[0], uses)) for run, one, uses in ended]
                    )
                edited |= {name_of(k) for *_, uses in ended for k in uses if uses[k] == EDITED}
                listener.progress(count := count + len(ended), len(todo))
            if edited:
                listener.note(f"{_listed(edited)} changed meanwhile; run the command again")
        # Another command may have added runs, as a shard does, or retired ours, as --fresh does.
        return store.gather(manifest, store.members(key) | members)


@contextlib.contextmanager
def _ready(
    plan: Plan, todo: list[RunKey], how: Execution, listener: Listener
) -> Iterator[tuple[Executor, Surveys]]:
    """The executor for the runs, once every check has passed."""
    local = in_process() if how.debug else local_workers(how.jobs or usable_cores(), how.memory)
    if how.scheduler is None:
        with local as executor:
            yield executor, preflight(plan, todo, executor, how.timeout)
        return

    from arb.harness.cluster import Cluster, connected  # Dask is optional, and slow to import

    with connected(how.scheduler) as client, local as executor:
        cluster = Cluster(client, plan.recipes, listener.note)
        surveys = preflight(plan, todo, executor, how.timeout)
        unbuilt = [r for r in plan.recipes if r.traits.kind != "problem" or r.traits.is_random]
        files = {path for recipe in unbuilt for path in recipe.data_files}
        files |= {path for survey, _ in surveys.values() for path in getattr(survey, "built", [])}
        with cluster.executor(files, how.memory, executor.folder) as remote:
            yield remote, surveys


def _runs(
    plan: Plan, todo: list[RunKey], surveys: Surveys, executor: Executor, timeout: float
) -> Iterator[list[tuple[RunKey, Record, Uses]]]:
    """The runs as they end, in batches. A problem that could not be built fails all its runs."""
    built_once = {
        series: surveys[problem.identity]
        for series, (_, problem) in plan.pairs.items()
        if not problem.traits.is_random and problem.identity in surveys
    }
    doomed = {series: one for series, (one, _) in built_once.items() if isinstance(one, Failure)}
    yield [(run, _record(doomed[run[0]]), {}) for run in todo if run[0] in doomed]

    def call(series: str, run: int) -> Call:
        (policy, problem), built = plan.pairs[series], None
        if series in built_once:
            built = in_turn(built_once[series].result.built, problem.traits, run)
            # Its arguments, which may hold a whole table, need not travel with every run.
            problem = replace(problem, pickled=b"", data_files={})
        job = jobs.Job(policy, problem, plan.metrics, plan.manifest.settings, run, built)
        return job.as_call(jobs.perform)

    inherited = {series: survey.dependencies for series, survey in built_once.items()}
    calls = ((run, call(*run), timeout) for run in todo if run[0] not in doomed)
    for batch in executor.batches(calls):
        yield [(run, _record(end), uses | inherited.get(run[0], {})) for run, (end, uses) in batch]


def _listed(names: set[str]) -> str:
    listed = ", ".join(sorted(names)[:_MOST_CAUSES])
    return listed if len(names) <= _MOST_CAUSES else f"{listed} and others"


def _record(result: Record | Failure) -> Record:
    if isinstance(result, Record):
        return result
    return Record(
        result.status, error=result.message, traceback=result.traceback, machine=result.machine
    )
