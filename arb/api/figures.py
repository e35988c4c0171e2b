"""Figures of results."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from arb.analysis.curves import TARGETS, bands, ecdf
from arb.api.bench import as_list
from arb.api.build import Plugins
from arb.api.replays import replay
from arb.api.results import TARGET, Results
from arb.contracts.records import FINISHED
from arb.errors import InputError, unknown
from arb.render import figures, pictures
from arb.render.palette import looks

Kind = Literal["curves", "ecdf", "stops", "roc", "scores", "labels"]
Names = str | Iterable[str] | None

_PICTURES = {"roc": pictures.roc, "scores": pictures.scores, "labels": pictures.labels}
_MOST_PANELS = 30


@dataclass(frozen=True, kw_only=True)
class Choices:
    problem: Names = None
    policy: Names = None
    metric: str = "regret"
    targets: Iterable[float | str] | None = None
    run: int = 0
    plugins: Plugins = ()


def plot(
    results: Results,
    kind: Kind = "curves",
    *,
    ax: Axes | None = None,
    problem: Names = None,
    policy: Names = None,
    metric: str = "regret",
    targets: Iterable[float] | None = None,
    run: int = 0,
    plugins: Plugins = (),
) -> Axes:
    """Draw one panel on `ax`, or on new axes, and return the axes.

    ``curves`` shows a metric or a diagnostic against labels, ``ecdf`` the share of regret
    `targets` reached, and ``stops`` the labels at the stop. ``roc``, ``scores`` and ``labels``
    replay one `run`. `problem` and `policy` choose by name, where there is a choice.
    """
    if kind not in get_args(Kind):
        raise InputError(unknown("kind of plot", kind, get_args(Kind)))
    choices = Choices(
        problem=problem, policy=policy, metric=metric, targets=targets, run=run, plugins=plugins
    )
    draw, *others = _drawings(results, kind, choices)
    if others:
        raise InputError("one panel shows one problem; choose it with problem=NAME")
    if ax is None:
        from matplotlib import pyplot  # only now, since it chooses a backend

        ax = pyplot.subplots(layout="constrained")[1]
    draw(ax)
    if kind in ("curves", "ecdf"):
        figures.policy_legend(ax, [ax])
    return ax


def figure(results: Results, kind: str, choices: Choices) -> Figure:
    """A panel for each problem; or, for the kind ``run``, for each picture of one run."""
    drawings = _drawings(results, kind, choices)
    if len(drawings) > _MOST_PANELS:
        raise InputError(f"a figure holds {_MOST_PANELS} problems at most; choose with --problem")
    made = figures.panels(drawings, legend=kind in ("curves", "ecdf"))
    if kind == "run" or kind in _PICTURES:
        (policy,), (problem,) = _chosen(results, choices)
        made.suptitle(
            figures.literal(f"{policy} on {problem}, run {choices.run}", 40 * len(drawings))
        )
    return made


def curve_columns(results: Results) -> list[str]:
    diagnostics = [name for name in results.curves.columns if name.startswith("diag.")]
    return [*(metric.name for metric in results._manifest.metrics), *diagnostics]


def labelled(frame: pd.DataFrame, results: Results) -> pd.DataFrame:
    """The frame with a `label` for each policy, which says so if it lacks runs."""
    plan = results.plan[results.plan["problem"].isin(frame["problem"])]
    partly = plan[(plan["finished"] > 0) & (plan["finished"] < plan["planned"])]
    lacking = frame["policy"].isin(partly["policy"])
    return frame.assign(label=frame["policy"].where(~lacking, frame["policy"] + " (lacks runs)"))


def _chosen(results: Results, choices: Choices) -> tuple[list[str], list[str]]:
    policies = as_list(choices.policy or results.plan["policy"].unique())
    problems = as_list(choices.problem or results.plan["problem"].unique())
    return list(map(results._policy, policies)), list(map(results._problem, problems))


def _drawings(results: Results, kind: str, choices: Choices) -> list[Callable[[Axes], None]]:
    policies, problems = _chosen(results, choices)
    palette = looks(results.plan["policy"])

    def chosen(frame: pd.DataFrame) -> pd.DataFrame:
        return frame[frame["policy"].isin(policies) & frame["problem"].isin(problems)]

    if kind == "run" or kind in _PICTURES:
        if len(policies) > 1 or len(problems) > 1:
            raise InputError("a picture of a run is of one policy on one problem; name both")
        run = replay(results, policies[0], problems[0], choices.run, choices.plugins)
        kinds = list(_PICTURES) if kind == "run" else [kind]
        return [partial(_PICTURES[k], run=run, colour=palette[policies[0]].colour) for k in kinds]

    curves = chosen(results.curves)
    if curves.empty:
        raise InputError("there is no finished run to draw")
    if kind == "ecdf":
        targets = [
            TARGET.convert(x)
            for x in as_list(TARGETS if choices.targets is None else choices.targets)
        ]
        where = problems[0] if len(problems) == 1 else f"{len(problems)} problems"
        title = f"{where}; regret targets {', '.join(f'{target:g}' for target in targets)}"
        shares = ecdf(curves, chosen(results.plan), targets)
        return [partial(figures.ecdf, shares=shares, looks=palette, title=title)]
    if kind == "stops":
        runs = labelled(chosen(results.runs[results.runs["status"].isin(FINISHED)]), results)
        return [
            partial(figures.stops, runs=own, looks=palette, problem=str(problem))
            for problem, own in runs.groupby("problem", sort=False)
        ]

    columns = {name.removeprefix("diag."): name for name in reversed(curve_columns(results))}
    metric = choices.metric if choices.metric in columns.values() else columns.get(choices.metric)
    if metric is None:
        raise InputError(unknown("metric or diagnostic", choices.metric, curve_columns(results)))
    means = bands(curves, metric)
    if means.empty:
        raise InputError(f"none of these policies records {metric}")
    return [
        partial(figures.curves, bands=own, looks=palette, problem=str(problem), metric=metric)
        for problem, own in labelled(means, results).groupby("problem", sort=False)
    ]
