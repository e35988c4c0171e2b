from pathlib import Path
from typing import Annotated, Literal

import typer

from arb.cli.options import Benchmark, Plugins, Store, option
from arb.store import DEFAULT_STORE

Kinds = Literal["curves", "ecdf", "stops", "run", "roc", "scores", "labels"]
Names = list[str] | None


def plot(
    output: Annotated[Path, option("FILE", "A .png, .pdf or .svg file.")],
    kind: Annotated[Kinds, typer.Argument()] = "curves",
    problems: Annotated[Names, option("NAME", "Only this. May be repeated.", "--problem")] = None,
    policies: Annotated[Names, option("NAME", "Only this. May be repeated.", "--policy")] = None,
    metric: Annotated[
        str | None, option("NAME", "Or a diagnostic. [default: regret, or auc]", "--metric")
    ] = None,
    targets: Annotated[Names, option("VALUE", "For ecdf. May be repeated.", "--target")] = None,
    run: Annotated[int, typer.Option(metavar="N", help="Which run to replay.")] = 0,
    size: Annotated[str | None, option("WxH", "In inches, such as 6.5x4.")] = None,
    xlim: Annotated[str | None, option("LOW,HIGH", "The limits of the horizontal axis.")] = None,
    ylim: Annotated[str | None, option("LOW,HIGH", "The limits of the vertical axis.")] = None,
    plugins: Plugins = None,
    store: Store = DEFAULT_STORE,
    benchmark: Benchmark = None,
) -> None:
    """Draw a figure of a stored benchmark.

    curves: a metric against labels. ecdf: the share of targets reached. stops: labels at
    the stop. run: one run, replayed; roc, scores and labels are its three panels. On pools, roc
    draws the policies' curves on the held-out rows.
    """
    from arb.api.figures import Choices, figure, frame_from
    from arb.api.stores import load_for_output
    from arb.render import figures, files

    file_kind = files.kind_of(output, ["png", "pdf", "svg"])
    choices = Choices(
        problem=problems,
        policy=policies,
        metric=metric,
        targets=targets,
        run=run,
        plugins=plugins or [],
    )
    frame = frame_from(size, xlim, ylim)
    made = figure(load_for_output(store, benchmark, output), kind, choices, frame)
    files.write(output, figures.as_bytes(made, file_kind, exact=size is not None))
