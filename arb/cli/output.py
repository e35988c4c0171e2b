"""Printing results to stdout, and what goes with them to stderr."""

import pandas as pd
from rich.console import Group

from arb.api.results import Results
from arb.cli.options import say
from arb.render import leaderboards, terminal
from arb.render.formats import WRITERS


def print_frame(frame: pd.DataFrame, style: str) -> None:
    if style == "table":
        terminal.show(terminal.frame_table(frame))
    else:
        print(WRITERS[style](frame), end="")


def print_leaderboards(
    results: Results, style: str, metrics: list[str] | None = None, budget: str | None = None
) -> None:
    manifest = results._manifest
    names = metrics or [metric.name for metric in manifest.metrics]
    boards = [results.leaderboard(name, budget) for name in names]  # type: ignore[arg-type]
    failures = leaderboards.failure_lines(results.failures)
    for note in results.notes:
        say(note)
    if style == "table":
        parts = [
            part for board in boards for part in ("", leaderboards.for_terminal(board, manifest))
        ]
        if failures:
            parts += ["", terminal.plain("Failures", "bold red"), *map(terminal.plain, failures)]
        terminal.show(Group(*parts[1:]))
    else:
        print_frame(pd.concat(boards), style)
        for line in failures:
            say(line, "error")
    if failures:
        say("for tracebacks, run: arb export --table failures; to debug, add --debug to arb bench")
