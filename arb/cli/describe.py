from typing import Annotated

import typer

from arb.cli.options import Plugins


def describe(
    spec: Annotated[str, typer.Argument(metavar="SPEC")],
    epsilon: Annotated[str, typer.Option(metavar="E", help="For a problem's complexity.")] = "0.1",
    plugins: Plugins = None,
) -> None:
    """Explain a policy, problem, metric or suite; or list a file's columns, as pool:path=FILE."""
    from arb.api.arguments import catalogue
    from arb.api.catalogue import description, kinds_of
    from arb.registry.suites import SETTINGS
    from arb.render import descriptions, terminal
    from arb.render.text import printable

    found, tolerance = catalogue(plugins or []), SETTINGS["epsilon"].convert(epsilon)
    for kind in kinds_of(spec, found):
        page = description(kind, spec, found, tolerance)
        terminal.show(descriptions.for_terminal(page))
        if page.command:  # on one line, however long, so that it can be copied
            print(f"\nTo go on, check the label in:\n{printable(page.command)}")
