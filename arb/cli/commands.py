"""The commands of ``arb``, in the order of its help."""

from typing import Annotated

import typer

import arb
from arb.cli import (
    bench,
    campaign,
    check,
    describe,
    export,
    history,
    leaderboard,
    listing,
    merge,
    new,
    plot,
    report,
    reproduce,
    verify,
    worth,
)

app = typer.Typer(rich_markup_mode=None, add_completion=False, pretty_exceptions_enable=False)
app.command()(bench.bench)
app.command("list")(listing.listing)
app.command()(describe.describe)
app.command()(leaderboard.leaderboard)
app.command()(plot.plot)
app.command()(report.report)
app.command()(history.history)
app.command()(export.export)
app.command()(merge.merge)
app.command()(verify.verify)
app.command()(worth.worth)
app.add_typer(campaign.app, name="campaign")
app.command()(reproduce.reproduce)
app.command()(check.check)
app.command()(new.new)


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Benchmarks for active bipartite ranking. Start with: arb bench --policy smooth-rank"""
    if version or not context.invoked_subcommand:
        print(f"arb {arb.__version__}" if version else context.get_help())
        raise typer.Exit
