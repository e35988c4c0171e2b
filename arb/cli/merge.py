import glob
import os
from pathlib import Path
from typing import Annotated

import typer

from arb.cli.options import option, say


def merge(
    stores: Annotated[list[Path], typer.Argument(metavar="STORE...")],
    output: Annotated[Path, option("STORE", "The store to make, or to add to.")],
) -> None:
    """Join stores, such as those of shards. Merging twice changes nothing."""
    from arb.api.stores import history, merge

    # The shells of Windows leave part-*.sqlite to the program.
    stores = [one for given in stores for one in _matches(given)]
    say(f"{merge(stores, output):,} runs added to {output}")
    if len(benchmarks := history(output)) > 1:
        say(f"it holds {len(benchmarks)} benchmarks, of other settings or code; see arb history")
    if len(benchmarks) and (missing := benchmarks["missing"].iloc[-1]):
        say(f"the latest benchmark still lacks {missing:,} runs")


def _matches(given: Path) -> list[Path]:
    found = [] if os.path.lexists(given) else glob.glob(str(given))  # noqa: PTH207
    return sorted(map(Path, found)) or [given]
