"""Building everything once before any run starts, so that bad input is refused at once.

Other failures are left to the runs that they concern.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from arb.contracts.data import PoolTask
from arb.errors import InputError
from arb.harness import jobs
from arb.harness.calls import Call, Failure, Reply
from arb.harness.executors import Executor
from arb.harness.plan import Plan
from arb.harness.recipes import Recipe
from arb.simulation.split import HELD_OUT_SHARE
from arb.store.store import RunKey

_CHECK_SECONDS = 20  # a check that takes longer is left to the runs themselves

Surveys = dict[str, Reply]  # by the problem's identity; each result is a Survey or a Failure


def preflight(plan: Plan, todo: list[RunKey], executor: Executor, timeout: float) -> Surveys:
    settings, brief = plan.manifest.settings, min(timeout, _CHECK_SECONDS)
    pairs = {series: plan.pairs[series] for series, _ in todo}
    problems = {problem.identity: problem for _, problem in pairs.values()}

    def checked(calls: list[tuple[str, Call, float]]) -> dict[str, Reply]:
        replies = {}
        for batch in executor.batches(calls):
            for key, reply in batch:
                if isinstance(reply.result, Failure) and reply.result.refusal:
                    raise InputError(reply.result.message)
                replies[key] = reply
        return replies

    def survey(problem: Recipe) -> tuple[str, Call, float]:
        # Always in a fork, which gives back the memory that reading a large table takes.
        call = Call(partial(jobs.survey_problem, problem, settings, executor.folder), [problem])
        return problem.identity, call, brief if problem.traits.is_random else timeout

    def trial(key: str, function: Callable[..., Any], *arguments: Any) -> tuple[str, Call, float]:
        recipe = arguments[0]
        return key, Call(partial(function, *arguments), [recipe], not recipe.is_built_in), brief

    surveys = checked([survey(problem) for problem in problems.values()])
    tasks = {
        key: reply.result.task
        for key, reply in surveys.items()
        if isinstance(reply.result, jobs.Survey)
    }
    if plan.budget_is_given:
        _check_pool_sizes(plan, tasks)
    checked([trial(metric.traits.spec, jobs.try_metric, metric) for metric in plan.metrics])
    supported = checked(
        [
            trial(series, jobs.try_policy, policy, tasks[problem.identity], settings.budget)
            for series, (policy, problem) in pairs.items()
            if problem.identity in tasks
        ]
    )
    if all(series in supported and supported[series].result is False for series in plan.pairs):
        raise InputError(
            "none of the policies supports any of the problems; arb describe gives their limits"
        )
    return surveys


def _check_pool_sizes(plan: Plan, tasks: dict[str, Any]) -> None:
    budget = plan.manifest.settings.budget
    for problem in plan.manifest.problems:
        task = tasks.get(problem.identity)
        if isinstance(task, PoolTask) and budget > (rows := len(task.features)):
            raise InputError(
                f"the budget of {budget:,} is above the {rows:,} rows that {problem.name} has to "
                f"label once {HELD_OUT_SHARE:.0%} are held out; lower --budget"
            )
