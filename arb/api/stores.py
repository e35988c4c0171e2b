"""Opening, listing and joining stores of results."""

import os
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from arb.api.arguments import PathLike, as_list
from arb.api.results import Results
from arb.contracts.records import Manifest
from arb.errors import InputError, as_path
from arb.harness.dependencies import name_of
from arb.render import files
from arb.store import DEFAULT_STORE
from arb.store import merge as merging
from arb.store.schema import opened
from arb.store.store import Store


def load(store: str | os.PathLike[str] = DEFAULT_STORE, benchmark: int | None = None) -> Results:
    """The latest benchmark in a store, or the one with a number from `arb.history`."""
    with opened(as_path(store), write=False) as db:
        return Results(Store(db).read(chosen_key(Store(db), store, benchmark)))


def chosen_key(store: Store, path: PathLike, number: int | None) -> str:
    """The key of the benchmark with this number, or else of the latest."""
    keys = store.keys()
    if not keys:
        raise InputError(f"the store {path} holds no benchmark yet")
    if number is not None and number not in keys:
        raise InputError(f"{path} has no benchmark {number!r}; it has 1 to {max(keys)}")
    return keys[[*keys][-1] if number is None else number]


def load_for_output(store: PathLike, benchmark: int | None, output: Path | None) -> Results:
    """As `load`, but refuse an output that would replace what any stored benchmark has read."""
    results = load(store, benchmark)
    if output is not None and as_path(output).exists():
        with opened(as_path(store), write=False) as db:
            for listed in Store(db).benchmarks():
                protect_inputs(output, listed.manifest)
                uses = [uses for _, uses in Store(db).dependencies_of(listed.key)]
                read = {key for one in uses for key in one if key.startswith("file.")}
                files.refuse_to_replace(output, [Path(name_of(key)) for key in read])
    return results


def protect_inputs(output: Path, manifest: Manifest) -> None:
    """A data file may have been edited since, or moved, so go both by its path and its content."""
    entries = [*manifest.policies, *manifest.problems, *manifest.metrics]
    names = [manifest.suite, *(path for entry in entries for path in entry.plugin_files)]
    for entry in entries:
        texts = [text for text in entry.params.values() if isinstance(text, str)]
        names += [text for text in texts if Path(text).name in entry.code]
    folders = (Path(), Path(manifest.suite).parent)  # a suite's paths start from its own folder
    paths = [folder / os.path.expanduser(name) for name in names for folder in folders]  # noqa: PTH111
    files.refuse_to_replace(output, paths, {x for entry in entries for x in entry.code.values()})


def history(store: str | os.PathLike[str] = DEFAULT_STORE) -> pd.DataFrame:
    """The benchmarks in a store, the latest last."""
    with opened(as_path(store), write=False) as db:
        found = Store(db).benchmarks()
    rows = []
    for benchmark in found:
        manifest = benchmark.manifest
        planned = len({key for *_, key in manifest.series}) * manifest.settings.runs
        rows.append(
            {"benchmark": benchmark.number, "started": benchmark.started}
            | asdict(manifest.settings)
            | {"policies": "; ".join(entry.name for entry in manifest.policies)}
            | {"problems": "; ".join(entry.name for entry in manifest.problems)}
            | {"failed": benchmark.failed, "missing": planned - benchmark.done - benchmark.failed}
            | {"command": manifest.command}
            | {"suite": manifest.suite_title, "experiment": manifest.experiment}
        )
    return pd.DataFrame(rows)


def merge(stores: PathLike | Iterable[PathLike], output: PathLike) -> int:
    """Add the stores to `output`, all or nothing, and return how many runs were new to it."""
    sources = [as_path(store) for store in as_list(stores)]
    if not sources:
        raise InputError("there is no store to merge; name one or more")
    return merging.merge(sources, as_path(output))
