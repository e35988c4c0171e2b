from typing import Annotated

import typer

import arb
from arb.cli.options import Benchmark, Jobs, Plugins, Store
from arb.store import DEFAULT_STORE


def verify(
    store: Store = DEFAULT_STORE,
    benchmark: Benchmark = None,
    plugins: Plugins = None,
    every_run: Annotated[
        bool, typer.Option("--all", help="Every run, and not one of each policy on each problem.")
    ] = False,
    jobs: Jobs = None,
) -> None:
    """Compute stored runs again, and say whether they agree."""
    found = arb.verify(store, benchmark, plugins=plugins or [], every_run=every_run, jobs=jobs)  # type: ignore[arg-type]
    print(found)
    raise typer.Exit(1 if found.differences else 2 if found.unchecked else 0)
