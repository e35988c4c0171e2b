import json
from typing import Annotated, Literal

import typer

from arb.cli import table_options as table
from arb.cli.options import Jobs, Plugins, Seed, option, say


def worth(
    context: typer.Context,
    file: table.File,
    label: table.Label,
    positive: table.Positive = None,
    ignore: table.Ignore = None,
    budget: Annotated[str | None, option("N", "The most labels to try. [default: 1000]")] = None,
    runs: Annotated[str | None, option("R", "Replays of each way. [default: 20]")] = None,
    cost: Annotated[str | None, option("PRICE", "The price of one label.")] = None,
    style: Annotated[
        Literal["table", "json"], typer.Option("--format", help="How to print the result.")
    ] = "table",
    policy: Annotated[
        str | None, option("SPEC", "How to choose rows. [default: pool-rank]")
    ] = None,
    plugins: Plugins = None,
    seed: Seed = None,
    jobs: Jobs = None,
    threshold: table.Threshold = None,
    features: table.Features = None,
    categories: table.Categories = None,
    missing: table.Missing = None,
    header: table.Header = None,
    sheet: table.Sheet = None,
    member: table.Member = None,
    decimal: table.Decimal = None,
    dates: table.Dates = None,
    encoding: table.Encoding = None,
) -> None:
    """Say whether choosing which rows to label would pay, on a table that has labels."""
    from arb.api.results import RunsFailed
    from arb.api.worth import assess
    from arb.render import terminal
    from arb.render import worth as screen
    from arb.render.text import printable

    settings = {"budget": budget, "runs": runs, "seed": seed, "jobs": jobs, "plugins": plugins}
    reading = table.table_options(context.params)
    try:
        with table.advising_flags():
            found = assess(file, label, policy, cost, reading, settings, say)
    except RunsFailed as error:
        say(str(error), "failed")
        raise typer.Exit(1) from None
    if style == "json":
        print(json.dumps(found, indent=2, allow_nan=False))
    else:
        found["warnings"] = list(map(table.with_flags, found["warnings"]))
        terminal.show(screen.for_terminal(found))
        if found["next"]:  # printed apart, so that it is never wrapped and can be copied
            print(f"\n    {printable(found['next'])}")
