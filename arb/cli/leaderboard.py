from typing import Annotated

from arb.cli.options import DEFAULT_STORE, Benchmark, Format, Store, option


def leaderboard(
    store: Store = DEFAULT_STORE,
    benchmark: Benchmark = None,
    metrics: Annotated[list[str] | None, option("NAME", "[default: all]", "--metric")] = None,
    budget: Annotated[str | None, option("N", "An earlier checkpoint.")] = None,
    style: Format = "table",
) -> None:
    """Print the leaderboard of a stored benchmark."""
    from arb.api.results import load
    from arb.cli.output import print_leaderboards

    print_leaderboards(load(store, benchmark), style, metrics, budget)
