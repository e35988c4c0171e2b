"""The command line. Each command imports the library only when it runs, to keep --help quick."""

import io
import os
import sys

import typer

from arb.cli.commands import app
from arb.cli.options import say
from arb.errors import InputError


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
