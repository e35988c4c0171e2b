"""The whole of a benchmark as data, before anything runs."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from arb.analysis.frames import FIXED_COLUMNS, FIXED_PREFIXES
from arb.contracts.records import Entry, Manifest, Settings
from arb.digests import digest
from arb.errors import InputError
from arb.harness.identity import Packer
from arb.harness.recipes import HARNESS, Recipe
from arb.registry.components import Component, as_plain
from arb.store.store import RunKey

MAX_RUNS = 10**6


@dataclass(frozen=True)
class Plan:
    manifest: Manifest
    pairs: dict[str, tuple[Recipe, Recipe]]  # the policy and the problem, by series key
    metrics: tuple[Recipe, ...]

    def runs(self, shard: tuple[int, int] = (1, 1)) -> Iterator[RunKey]:
        """Run by run, so that an interrupted benchmark has something for every pair.

        Shards deal out the runs in an order that the order of flags cannot change.
        """
        index, count = shard
        total, keys = self.manifest.settings.runs, sorted(self.pairs)
        for run in range(total):
            for place, series in enumerate(keys):
                if (place * total + run) % count == index - 1:
                    yield series, run

    @property
    def recipes(self) -> list[Recipe]:
        paired = {recipe.identity: recipe for pair in self.pairs.values() for recipe in pair}
        return [*paired.values(), *self.metrics]


def make_plan(
    components: Sequence[Component], settings: Settings, suite: str, command: str
) -> Plan:
    packer, notes = Packer(), []
    chosen: dict[str, dict[str, tuple[Entry, Recipe]]] = {"policy": {}, "problem": {}, "metric": {}}
    for component in components:
        kind, name = component.kind, component.name
        if kind == "policy" and settings.regime == "confidence" and not component.trait("stops"):
            notes.append(name)
            continue
        recipe = packer.pack(component)
        known = chosen[kind].setdefault(name, (_entry(component, recipe), recipe))[1]
        if known.identity != recipe.identity and known.pickled != recipe.pickled:
            raise InputError(f"more than one {kind} is named {name!r}; give each its own as=NAME")
    policies, problems, metrics = (list(chosen[kind].values()) for kind in chosen)
    notes = (
        [f"left out, having no stopping rule: {'; '.join(dict.fromkeys(notes))}"] if notes else []
    )
    _check(policies, problems, metrics, settings, notes)

    # The regime and the number of runs are absent, since they change no run.
    shared = [settings.budget, settings.epsilon, settings.delta, settings.seed, packer.harness]
    shared += sorted(f"{recipe.spec} {recipe.identity}" for _, recipe in metrics)
    series, pairs = [], {}
    for problem_entry, problem in problems:
        for policy_entry, policy in policies:
            key = digest([policy.identity, problem.identity, shared])
            series.append((policy_entry.name, problem_entry.name, key))
            pairs[key] = policy, problem
    manifest = Manifest(
        settings=settings,
        policies=[entry for entry, _ in policies],
        problems=[entry for entry, _ in problems],
        metrics=[entry for entry, _ in metrics],
        series=series,
        notes=notes,
        suite=suite,
        harness=packer.harness,
        command=command,
    )
    ordered = sorted((recipe for _, recipe in metrics), key=lambda recipe: recipe.spec)
    return Plan(manifest, pairs, tuple(ordered))


def benchmark_key(manifest: Manifest) -> str:
    """The same for the same command, in any order of flags and in every shard."""
    metrics = sorted((metric.name, metric.spec) for metric in manifest.metrics)
    return digest([asdict(manifest.settings), sorted(manifest.series), metrics])


def _entry(component: Component, recipe: Recipe) -> Entry:
    plugin = component.plugin
    code = {name: value for name, value in recipe.packages.items() if name != HARNESS}
    code |= {Path(file.path).name: digest(file.source) for file in recipe.plugin_files}
    code |= {path.name: value for path, value in recipe.data_files.items()}
    return Entry(
        name=component.name,
        spec=component.spec,
        params={key: as_plain(value) for key, value in component.values.items()},
        code=code,
        versions={plugin.distribution: plugin.version} if plugin and plugin.distribution else {},
        identity=recipe.identity,
        plugin_files=[file.path for file in recipe.plugin_files],
        higher_is_better=recipe.higher_is_better,
    )


def _check(
    policies: list[tuple[Entry, Recipe]],
    problems: list[tuple[Entry, Recipe]],
    metrics: list[tuple[Entry, Recipe]],
    settings: Settings,
    notes: list[str],
) -> None:
    if not policies:
        raise InputError(f"there is no policy to run ({notes[0] if notes else 'name one'})")
    if not problems:
        raise InputError("there is no problem to run on; name one, or a suite that has some")
    if (total := len(policies) * len(problems) * settings.runs) > MAX_RUNS:
        raise InputError(f"the plan has {total:,} runs, and the limit is {MAX_RUNS:,}; split it")
    identities: dict[str, str] = {}
    for metric, recipe in metrics:
        for name in (metric.name, metric.spec):
            if name in FIXED_COLUMNS or name.startswith(FIXED_PREFIXES):
                raise InputError(f"a metric cannot be named {name!r}, as a fixed column is")
        if metric.spec in identities:
            raise InputError(f"the metric {metric.spec} is given twice, under different names")
        identities[metric.spec] = recipe.identity
