"""Printing results to stdout, and what goes with them to stderr."""

import shlex

import pandas as pd
from rich.console import Group

from arb.api.results import Results
from arb.api.views import View
from arb.cli.options import DEFAULT_STORE, say
from arb.render import tables, terminal, views
from arb.render.formats import WRITERS

_FOR_PEOPLE = {"markdown": tables.as_markdown, "latex": tables.as_latex}


def print_frame(frame: pd.DataFrame, style: str) -> None:
    if style == "table":
        terminal.show(terminal.frame_table(frame))
    elif style in _FOR_PEOPLE:
        print(_FOR_PEOPLE[style](tables.Table.of(frame)), end="")
    else:
        print(WRITERS[style](frame), end="")


def print_view(
    results: Results,
    view: View,
    style: str,
    store: str = DEFAULT_STORE,
    benchmark: int | None = None,
) -> None:
    frame, shown = view.of(results)
    failures = views.failure_lines(results.failures)
    for note in results.notes:
        say(note)
    if style == "table":
        if view.name == "problems" and results.plan["policy"].nunique() > 1:
            shown += (
                View("overall", budget=view.budget, reference=view.reference).of(results).tables
            )
        terminal.show(tables.for_terminal(shown))
        if failures:
            terminal.show(
                Group("", terminal.plain("Failures", "bold red"), *map(terminal.plain, failures))
            )
    else:
        if style in _FOR_PEOPLE:
            print("\n".join(map(_FOR_PEOPLE[style], shown)), end="")
        else:
            print_frame(frame, style)
        for line in failures:
            say(line, "failed")
    if failures:
        command = ["arb", "export", "--table", "failures"]
        if store != DEFAULT_STORE:
            command += ["--store", store]
        if benchmark is not None:
            command += ["--benchmark", str(benchmark)]
        say(f"to debug, add --debug to arb bench; for tracebacks, run: {shlex.join(command)}")
