"""The command line. Each command imports the library only when it runs, to keep --help quick."""

import io
import os
import sys
from typing import Annotated

import typer

import arb
from arb.cli import (
    bench,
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
)
from arb.cli.options import say
from arb.errors import InputError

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


def main() -> None:
    """Exit with 0 if all is well, 1 if a run or check failed, 2 on bad input, 130 on Ctrl-C."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = app(prog_name="arb", standalone_mode=False)
        sys.stdout.flush()
    except InputError as error:
        say(str(error), "error")
        status = 2
    except (KeyboardInterrupt, typer.Abort):
        status = 130
    except typer.TyperException as error:
        say(getattr(error, "format_message", error.__str__)(), "error")
        status = 2
    except BrokenPipeError:  # such as from `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        status = 0
    sys.exit(status)
