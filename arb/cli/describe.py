from typing import Annotated

import typer

from arb.cli.options import Plugins


def describe(spec: Annotated[str, typer.Argument(metavar="SPEC")], plugins: Plugins = None) -> None:
    """Explain a policy, problem, metric or suite."""
    from arb.api.build import catalogue
    from arb.api.catalogue import description, kinds_of
    from arb.render import descriptions, terminal

    found = catalogue(plugins or [])
    for kind in kinds_of(spec, found):
        terminal.show(descriptions.for_terminal(description(kind, spec, found)))
