"""Building one problem or policy, outside a benchmark."""

import warnings
from collections.abc import Iterable
from functools import partial

from arb.api.bench import PathLike, as_list
from arb.contracts.data import Task
from arb.contracts.roles import Policy, Problem
from arb.errors import ContractError, InputError
from arb.registry.components import Component, resolve_one
from arb.registry.plugins import Catalogue
from arb.registry.specs import SpecLike
from arb.registry.suites import SETTINGS
from arb.simulation.seeds import in_turn, instance_keys, stream
from arb.simulation.truth import Truth, instances_of

Plugins = PathLike | Iterable[PathLike]


def problem(spec: SpecLike, seed: int = 0, *, plugins: Plugins = ()) -> Problem:
    """The instance that run 0 of a benchmark with this seed meets; ``instance=7`` gives run 7's."""
    built = build_problem(resolve_one("problem", spec, catalogue(plugins)), seed)
    for note in getattr(built, "notes", ()):
        warnings.warn(note, stacklevel=2)
    return built


def policy(spec: SpecLike, task: Task, seed: int = 0, *, plugins: Plugins = ()) -> Policy:
    """A policy to drive by `ask` and `tell`, with labels of your own."""
    return build_policy(resolve_one("policy", spec, catalogue(plugins)), task, seed)


def complexity(problem: Problem | str, epsilon: float) -> float:
    """The integral of the paper's H: a scale for the labels that a regret of `epsilon` takes."""
    if isinstance(problem, str):
        problem = build_problem(resolve_one("problem", problem, catalogue(())), seed=0)
    try:
        return Truth(problem).complexity(epsilon).adaptive
    except ContractError as error:
        raise InputError(f"complexity needs a problem, as from arb.problem, but {error}") from None


def catalogue(plugins: Plugins) -> Catalogue:
    return Catalogue(as_list(plugins)).demand_files()


def build_problem(component: Component, seed: int) -> Problem:
    keys = instance_keys(SETTINGS["seed"].convert(seed), component.seed_name, component.instance, 0)
    factory = partial(component.factory, **component.arguments)
    made = [factory(stream("problem", *keys))] if component.is_random else instances_of(factory())
    built: Problem = in_turn(made, component.instance, run=0)
    return built


def build_policy(component: Component, task: Task, seed: int) -> Policy:
    if not isinstance(task, Task):
        raise InputError(f"a policy needs an arb.Task, such as arb.Task(dim=1), not {task!r:.40}")
    if not component.trait("supports", lambda task: True)(task):
        raise InputError(f"the policy {component.name} does not support {task}")
    if component.trait("needs_budget") and task.budget is None:
        raise InputError(f"the policy {component.name} needs a budget; give the task one")
    rng = stream("policy", SETTINGS["seed"].convert(seed), component.seed_name)
    built: Policy = component.factory(task, rng, **component.arguments)
    return built
