from pathlib import Path
from typing import Annotated

import arb
from arb.cli.options import Benchmark, Reference, Store, option
from arb.store import DEFAULT_STORE


def report(
    output: Annotated[Path, option("FILE.html", "The file to write.")],
    store: Store = DEFAULT_STORE,
    benchmark: Benchmark = None,
    reference: Reference = None,
) -> None:
    """Write a report: one HTML file that works offline."""
    from arb.api.stores import load_for_output

    arb.report(load_for_output(store, benchmark, output), output, reference=reference)
