"""From what the user typed to the policies, problems, metrics and settings of a benchmark."""

from collections.abc import Iterable, Mapping
from typing import Any

from arb.api.arguments import Specs, as_list, catalogue
from arb.contracts.kinds import CUBE, LEARNER, POOL
from arb.contracts.records import Settings
from arb.errors import InputError
from arb.harness.plan import Request
from arb.registry.components import Component, as_plain, resolve, resolve_one
from arb.registry.plugins import Catalogue, Kind
from arb.registry.specs import spec
from arb.registry.suites import SETTINGS, Suite, load_suite
from arb.store import archive

Reserved = Mapping[Kind, Iterable[str]]  # names that must mean the built-in things


def make_request(
    policy_specs: Specs,
    problem_specs: Specs | None,
    options: Mapping[str, Any],
    command: str,
    reserved: Reserved,
) -> Request:
    """`options` are those of `arb.bench` that were given."""
    found = catalogue(options.get("plugins", [])).reserving(reserved)
    problems = [] if problem_specs is None else resolve("problem", as_list(problem_specs), found)
    suite = _suite(options.get("suite"), policy_specs, problems, found)
    for_suite = found.built_ins() if suite.is_built_in else found
    if problem_specs is None:
        problems = resolve("problem", suite.problems, for_suite, suite.folder)
    if not problems:
        raise InputError("there is no problem to run on; name one, or a suite that has some")
    on_pools = _are_for_pools(problems)
    if on_pools:  # the analysis knows these two by name
        reserved = {"metric": [POOL.primary], "policy": [POOL.reference]}
        found, for_suite = found.reserving(reserved), for_suite.reserving(reserved)
    policies = resolve("policy", as_list(policy_specs), found)
    named = list(dict.fromkeys(policy.name for policy in policies))
    kind = POOL if on_pools else CUBE
    settings = suite.settings({key: options[key] for key in SETTINGS if key in options}, kind)

    if options.get("baselines"):
        _check_kinds(problems, policies, on_pools)  # the user's own mistakes come first
        baselines = resolve("policy", suite.baselines, for_suite, suite.folder)
        controls = _controls(policies, found) if on_pools else []
        policies += _not_yet_named(baselines + controls, policies)
    metrics = resolve("metric", [kind.primary], found)
    if "metrics" in options:
        metrics += resolve("metric", as_list(options["metrics"]), found)
    else:
        metrics += resolve("metric", suite.metrics, for_suite, suite.folder)
    _check_kinds(problems, policies + metrics, on_pools)

    notes = _check_pool_settings(settings, options) if on_pools else []
    if settings.regime == "confidence":
        if endless := dict.fromkeys(p.name for p in policies if not p.declared("stops")):
            notes.append(f"left out, having no stopping rule: {'; '.join(endless)}")
        policies = [policy for policy in policies if policy.declared("stops")]
    if not policies:
        raise InputError(f"there is no policy to run ({notes[-1] if notes else 'name one'})")
    notes += found.warnings()
    archived = archive.file_of(suite.name)
    return Request(
        policies=policies,
        problems=problems,
        metrics=metrics,
        settings=settings,
        budget_is_given="budget" in options,
        named=named,
        suite=suite.name,
        suite_title=suite.title(settings, kind) if problem_specs is None else "",
        archive=archived if suite.is_built_in and archived.exists() else None,
        command=command,
        notes=notes,
    )


def _suite(given: Any, policy_specs: Specs, problems: list[Component], found: Catalogue) -> Suite:
    """The one given, or else the built-in one for the kind of the problems or of the policies."""
    if given is not None:
        return load_suite(given, found)
    deciding = problems or resolve("policy", as_list(policy_specs), found)
    return load_suite((POOL if _are_for_pools(deciding) else CUBE).suite, found.built_ins())


def _are_for_pools(components: list[Component]) -> bool:
    return bool(components) and all(component.traits.on_pools for component in components)


def _check_kinds(problems: list[Component], others: list[Component], on_pools: bool) -> None:
    """A benchmark is all pools or all cubes. A metric that supports pools serves both."""
    for problem in problems:
        if problem.traits.on_pools != on_pools:
            cube = next(other for other in problems if not other.traits.on_pools)
            raise InputError(
                f"{problem.name} is a pool of rows and {cube.name} is a problem on the cube; "
                "a benchmark takes one kind, so run them apart"
            )
    where = problems[0].name
    for other in others:
        if other.traits.kind == "metric":
            if on_pools and not other.traits.on_pools:
                raise InputError(
                    f"the metric {other.name} has no meaning on a pool, where eta is unknown; "
                    "use auc, tpr or average-precision, or set supports_pools on your own"
                )
        elif on_pools and not other.traits.on_pools:
            raise InputError(
                f"the policy {other.name} chooses points of the cube, but {where} is a pool of "
                "rows; use a pool policy, such as pool-rank"
            )
        elif other.traits.on_pools and not on_pools:
            raise InputError(
                f"the policy {other.name} chooses rows of a pool, but {where} is a problem on the "
                "cube; use --suite pools, or a problem such as pool:path=FILE,label=COLUMN"
            )


def _check_pool_settings(settings: Settings, options: Mapping[str, Any]) -> list[str]:
    if settings.regime == "confidence":
        raise InputError(
            "the confidence regime has no meaning on a pool, where regret cannot be measured and "
            "no policy stops; drop --regime"
        )
    return [
        f"{name} has no meaning on a pool, where no policy stops"
        for name in ("epsilon", "delta")
        if name in options
    ]


def _controls(policies: list[Component], found: Catalogue) -> list[Component]:
    """Random rows with each learner that the user gave a built-in policy."""
    reference = resolve_one("policy", POOL.reference, found)
    learners = {
        as_plain(policy.values[LEARNER]): policy.arguments[LEARNER]
        for policy in policies
        if policy.plugin == reference.plugin and LEARNER in policy.arguments
    }
    specs = [spec(POOL.reference, **{LEARNER: learner}) for learner in learners.values()]
    return resolve("policy", specs, found)


def _not_yet_named(baselines: list[Component], named: list[Component]) -> list[Component]:
    """The baselines that the user has not asked for, perhaps under another name."""
    taken = [(policy.plugin, policy.traits.spec) for policy in named]
    return [one for one in baselines if (one.plugin, one.traits.spec) not in taken]
