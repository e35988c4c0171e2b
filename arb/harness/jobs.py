"""What a worker does: build things from their recipes, and run them."""

import contextlib
import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from time import perf_counter
from typing import Any, TypeVar

import cloudpickle
import numpy as np

from arb.contracts.data import Task
from arb.contracts.records import Record, Settings
from arb.contracts.roles import Policy, Problem
from arb.errors import ContractError
from arb.harness.machine import machine
from arb.harness.recipes import Recipe
from arb.simulation.blame import Blame
from arb.simulation.judge import Judge
from arb.simulation.loop import Run, checkpoints
from arb.simulation.oracle import Oracle
from arb.simulation.seeds import in_turn, instance_keys, stream
from arb.simulation.truth import Truth, instances_of

J = TypeVar("J", bound=Judge)


@dataclass(frozen=True)
class Survey:
    """A first look at a problem."""

    task: Task
    facts: dict[str, Any]
    built: list[bytes]  # the instances of a deterministic problem, pickled


@dataclass(frozen=True)
class Job:
    policy: Recipe
    problem: Recipe
    metrics: tuple[Recipe, ...]
    settings: Settings
    run: int
    built: bytes | None

    def with_files(self, moved: Mapping[Path, Path]) -> "Job":
        policy, problem, *metrics = (
            replace(recipe, moved_files=moved)
            for recipe in (self.policy, self.problem, *self.metrics)
        )
        return replace(self, policy=policy, problem=problem, metrics=tuple(metrics))


def survey_problem(recipe: Recipe, settings: Settings) -> Survey:
    with Blame(str(recipe)):
        instances = _build_instances(recipe, settings.seed, run=0)
        built = [] if recipe.is_random else list(map(cloudpickle.dumps, instances))
        truth = Truth(in_turn(instances, recipe.instance, run=0))
        return Survey(
            truth.task(epsilon=settings.epsilon, delta=settings.delta), truth.facts(), built
        )


def try_policy(recipe: Recipe, task: Task, budget: int) -> bool:
    """Whether the policy supports the task. Building it lets it refuse its parameters."""
    with Blame(str(recipe)):
        task = _told(task, recipe, budget)
        return recipe.supports(task) and bool(build_policy(recipe, task, stream("trial")))


def try_metric(recipe: Recipe) -> None:
    build_metric(recipe)


def perform(job: Job) -> Record:
    return run_with(job, Judge)[0]


def run_with(job: Job, new_judge: type[J]) -> tuple[Record, J]:
    settings, problem = job.settings, job.problem
    keys = (settings.seed, problem.seed_name, problem.instance, job.run, job.policy.seed_name)
    with Blame(str(problem)):
        if job.built is None:
            instances = _build_instances(problem, settings.seed, job.run)
            truth = Truth(in_turn(instances, problem.instance, job.run))
        else:
            problem.load_code()
            truth = Truth(cloudpickle.loads(job.built))
        task = truth.task(epsilon=settings.epsilon, delta=settings.delta)
        task = _told(task, job.policy, settings.budget)
        judge = new_judge(
            truth, task, {recipe.spec: build_metric(recipe) for recipe in job.metrics}
        )

    with Blame(str(job.policy)), _global_state_from(stream("global", *keys)):
        if not job.policy.supports(task):
            return Record("unsupported", machine=machine()), judge
        policy, seconds = build_policy(job.policy, task, stream("policy", *keys))
        oracle = Oracle(truth, stream("labels", *keys))
        run = Run(policy, oracle, judge, settings.budget, problem.spec)
        run.seconds = seconds
        stops = [settings.budget] if job.policy.needs_budget else checkpoints(settings.budget)
        return replace(run.finish(stops), machine=machine()), judge


def _told(task: Task, policy: Recipe, budget: int) -> Task:
    return replace(task, budget=budget) if policy.needs_budget else task


def _build_instances(recipe: Recipe, seed: int, run: int) -> list[Problem]:
    factory = recipe.open()
    keys = instance_keys(seed, recipe.seed_name, recipe.instance, run)
    with _global_state_from(stream("global", *keys)):
        return [factory(stream("problem", *keys))] if recipe.is_random else instances_of(factory())


def build_policy(recipe: Recipe, task: Task, rng: np.random.Generator) -> tuple[Policy, float]:
    factory, started = recipe.open(), perf_counter()
    policy = factory(task, rng)
    seconds = perf_counter() - started
    _check_trait(policy, recipe, "needs_budget")
    return policy, seconds


def build_metric(recipe: Recipe) -> Any:
    with Blame(str(recipe)):
        metric = recipe.open()()
        _check_trait(metric, recipe, "higher_is_better")
        return metric


def _check_trait(built: object, recipe: Recipe, name: str) -> None:
    if bool(getattr(built, name, False)) != getattr(recipe, name):
        raise ContractError(
            f"{name} is read before it is built; set it on the class, "
            "and give a function that returns that class a return annotation"
        )


@contextlib.contextmanager
def _global_state_from(rng: np.random.Generator) -> Iterator[None]:
    """Seed the global generators, so that even a plugin which uses them is reproducible."""
    before = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(seed := int(rng.integers(2**32)))
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(before[0])
        np.random.set_state(before[1])  # noqa: NPY002
