from typing import Annotated

import typer

from arb.cli.options import Benchmark, Jobs, Plugins, Store, say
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
    from arb.api import verify as verifying
    from arb.api.bench import execution
    from arb.render.verification import as_text

    how = execution({} if jobs is None else {"jobs": jobs})
    found = verifying.verify(store, benchmark, plugins or [], how, every_run, say)
    print(as_text(found))
    raise typer.Exit(1 if found.differences else 2 if found.obstacles else 0)
