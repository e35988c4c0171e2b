"""One run from its seeds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from arb.contracts.data import PoolTask, Task
from arb.contracts.records import Record, Settings
from arb.maths.arrays import Array
from arb.simulation.blame import Blame
from arb.simulation.building import (
    Blueprint,
    build_metric,
    build_policy_for_a_run,
    global_state_from,
    with_budget,
)
from arb.simulation.judge import Judge
from arb.simulation.loop import Oracle, Run, checkpoints
from arb.simulation.oracle import CubeOracle
from arb.simulation.pool import Pool
from arb.simulation.pool_oracle import PoolOracle
from arb.simulation.promises import audit_facts
from arb.simulation.seeds import instance_keys, stream
from arb.simulation.truth import Truth, evaluation_points


class Arena(NamedTuple):
    """What a policy meets in one run, and the points and targets by which it is judged."""

    task: Task | PoolTask
    oracle: Oracle
    points: Array
    targets: Array  # eta on the cube, and the held-out labels on a pool


def cube_arena(truth: Truth, label_rng: np.random.Generator, **settings: Any) -> Arena:
    oracle, points = CubeOracle(truth, label_rng), evaluation_points(truth.dim)
    return Arena(truth.task(**settings), oracle, points, truth.evaluation_eta)


def pool_arena(pool: Pool, split_rng: np.random.Generator) -> Arena:
    rows, held_out = pool.split(split_rng)
    points, targets = pool.features[held_out].astype(float), pool.labels[held_out].astype(float)
    points.flags.writeable = targets.flags.writeable = False
    return Arena(pool.task(rows), PoolOracle(pool.labels[rows]), points, targets)


def arena_for(
    instance: Truth | Pool, problem: Blueprint, settings: Settings, run: int, policy: str = ""
) -> Arena:
    """A pool's split is the same for every policy. On the cube, each has labels of its own."""
    traits = problem.traits
    if isinstance(instance, Pool):
        return pool_arena(instance, stream("split", *instance_keys(settings.seed, traits, run)))
    rng = stream("labels", *_run_keys(problem, settings, run, policy))
    return cube_arena(instance, rng, epsilon=settings.epsilon, delta=settings.delta)


def simulate(
    policy: Blueprint,
    problem: Blueprint,
    instance: Truth | Pool,
    metrics: Sequence[Blueprint],
    settings: Settings,
    run: int,
    on_request: Callable[[Any], None] = lambda request: None,
) -> tuple[Record, Run | None]:
    """The run's record and, unless the policy does not support the task, the run at its end."""
    name, blame_problem = policy.traits.seed_name, Blame(str(problem.traits))
    keys = _run_keys(problem, settings, run, name)
    with blame_problem:
        task, oracle, points, targets = arena_for(instance, problem, settings, run, name)
        task = with_budget(task, policy, settings.budget)
        judge = Judge(task, points, targets, {m.traits.spec: build_metric(m) for m in metrics})

    with Blame(str(policy.traits)), global_state_from(stream("global", *keys)):
        if not policy.supports(task):
            return Record("unsupported"), None
        started = perf_counter()
        built = build_policy_for_a_run(policy, task, stream("policy", *keys))
        seconds = perf_counter() - started
        exchange = Run(built, oracle, judge, settings.budget, blame_problem, on_request, seconds)
        if isinstance(instance, Pool):
            return exchange.finish(checkpoints(settings.budget)), exchange
        # On the cube, a policy that plans for its budget is judged at that budget alone.
        stops = [settings.budget] if policy.traits.needs_budget else checkpoints(settings.budget)
        record = exchange.finish(stops)
        facts = audit_facts(built, instance, settings.epsilon, record.status == "stopped")
        return replace(record, metrics=record.metrics | facts), exchange


def _run_keys(
    problem: Blueprint, settings: Settings, run: int, policy: str
) -> tuple[str | int | None, ...]:
    return settings.seed, problem.traits.seed_name, problem.traits.instance, run, policy
