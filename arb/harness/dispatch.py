"""Getting runs made: starting the workers, checking the plan, and collecting what ends."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any

from annotated_types import Interval

from arb.contracts.records import Record
from arb.harness import jobs
from arb.harness.calls import Call, Failure
from arb.harness.executors import Executor, in_process, local_workers
from arb.harness.machine import usable_cores
from arb.harness.plan import Plan
from arb.harness.preflight import Surveys, preflight
from arb.simulation.seeds import in_turn
from arb.store.store import Ended, RunKey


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


@dataclass
class Dispatcher:
    """Workers that are ready for the runs of a plan."""

    plan: Plan
    executor: Executor
    surveys: Surveys
    timeout: float
    listener: Listener
    count: int = 0  # of the runs that have ended

    @property
    def facts(self) -> dict[str, dict[str, Any]]:
        """By the problem's identity."""
        found = {identity: reply.result for identity, reply in self.surveys.items()}
        return {key: one.facts for key, one in found.items() if isinstance(one, jobs.Survey)}

    def compute(self, todo: list[RunKey]) -> Iterator[list[Ended]]:
        """The runs as they end, in batches."""
        total = self.count + len(todo)
        for ended in self._batches(todo):
            if ended:
                yield ended
            self.count += len(ended)
            self.listener.progress(self.count, total)

    def _batches(self, todo: list[RunKey]) -> Iterator[list[Ended]]:
        """A problem that could not be built fails all its runs."""
        plan = self.plan
        built_once = {
            series: self.surveys[problem.identity]
            for series, (_, problem) in plan.pairs.items()
            if not problem.traits.is_random and problem.identity in self.surveys
        }
        doomed = {key: one for key, (one, _) in built_once.items() if isinstance(one, Failure)}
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
        calls = ((run, call(*run), self.timeout) for run in todo if run[0] not in doomed)
        for batch in self.executor.batches(calls):
            yield [
                (run, _record(end), uses | inherited.get(run[0], {})) for run, (end, uses) in batch
            ]


@contextlib.contextmanager
def dispatcher_for(
    plan: Plan, todo: list[RunKey], how: Execution, listener: Listener
) -> Iterator[Dispatcher]:
    """Workers for these runs, once every check has passed."""
    local = in_process() if how.debug else local_workers(how.jobs or usable_cores(), how.memory)
    if how.scheduler is None:
        with local as executor:
            surveys = preflight(plan, todo, executor, how.timeout)
            yield Dispatcher(plan, executor, surveys, how.timeout, listener)
        return

    from arb.harness.cluster import Cluster, connected  # Dask is optional, and slow to import

    with connected(how.scheduler) as client, local as executor:
        cluster = Cluster(client, plan.recipes, listener.note)
        surveys = preflight(plan, todo, executor, how.timeout)
        unbuilt = [r for r in plan.recipes if r.traits.kind != "problem" or r.traits.is_random]
        files = {path for recipe in unbuilt for path in recipe.data_files}
        files |= {path for survey, _ in surveys.values() for path in getattr(survey, "built", [])}
        with cluster.executor(files, how.memory, executor.folder) as remote:
            yield Dispatcher(plan, remote, surveys, how.timeout, listener)


def _record(result: Record | Failure) -> Record:
    if isinstance(result, Record):
        return result
    return Record(
        result.status, error=result.message, traceback=result.traceback, machine=result.machine
    )
