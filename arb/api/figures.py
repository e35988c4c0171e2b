"""Figures of results."""

import contextlib
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from arb.analysis.curves import bands, ecdf, labelled
from arb.api.arguments import Plugins, as_list, as_target
from arb.api.replays import replay
from arb.api.results import Results, analysis_of
from arb.contracts.records import FINISHED
from arb.errors import InputError, unknown
from arb.render import figures, pictures
from arb.render.figures import Frame
from arb.render.palette import Look, looks

Kind = Literal["curves", "ecdf", "stops", "roc", "scores", "labels"]
Names = str | Iterable[str] | None
Drawing = Callable[[Axes], None]

_PICTURES = {"roc": pictures.roc, "scores": pictures.scores, "labels": pictures.labels}
_MOST_PANELS = 30
_INCHES = (2, 40)  # the least that holds a panel, and the most that is quick to draw
_REGRET_TARGETS = (0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)
_AUC_TARGETS = (0.6, 0.7, 0.8, 0.9, 0.95, 0.98)


@dataclass(frozen=True, kw_only=True)
class Choices:
    problem: Names = None
    policy: Names = None
    metric: str | None = None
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
    metric: str | None = None,
    targets: Iterable[float] | None = None,
    run: int = 0,
    plugins: Plugins = (),
) -> Axes:
    """Draw one panel on `ax`, or on new axes, and return the axes.

    ``curves`` shows a metric or a diagnostic against labels, ``ecdf`` the share of `targets`
    reached, and ``stops`` the labels at the stop. ``roc``, ``scores`` and ``labels`` replay one
    `run`. `problem` and `policy` choose by name, where there is a choice.
    """
    if kind not in get_args(Kind):
        raise InputError(unknown("kind of plot", kind, get_args(Kind)))
    choices = Choices(
        problem=problem, policy=policy, metric=metric, targets=targets, run=run, plugins=plugins
    )
    draw, *others = _Selection(results, choices).drawings(kind)
    if others:
        raise InputError("one panel shows one problem; choose it with problem=NAME")
    if ax is None:
        from matplotlib import pyplot  # only now, since it chooses a backend

        ax = pyplot.subplots(layout="constrained")[1]
    draw(ax)
    if kind in ("curves", "ecdf"):
        figures.policy_legend(ax, [ax])
    return ax


def figure(results: Results, kind: str, choices: Choices, frame: Frame | None = None) -> Figure:
    """A panel for each problem; or, for the kind ``run``, for each picture of one run."""
    selection = _Selection(results, choices)
    drawings = selection.drawings(kind)
    if len(drawings) > _MOST_PANELS:
        raise InputError(f"a figure holds {_MOST_PANELS} problems at most; choose with --problem")
    made = figures.panels(drawings, kind in ("curves", "ecdf"), frame or Frame())
    if kind in ("run", *_PICTURES) and not selection.analysis.manifest.on_pools:
        title = f"{selection.policies[0]} on {selection.problems[0]}, run {choices.run}"
        made.suptitle(figures.literal(title, 40 * len(drawings)))
    return made


def frame_from(size: str | None, xlim: str | None, ylim: str | None) -> Frame:
    """From the command line's text."""
    frame = Frame(
        _pair("size", size, "6.5x4"),
        _pair("xlim", xlim, "100,1e6"),
        _pair("ylim", ylim, "0.001,0.3"),
    )
    if frame.size and not all(_INCHES[0] <= side <= _INCHES[1] for side in frame.size):
        raise InputError("size is in inches, each from {} to {}, such as 6.5x4".format(*_INCHES))
    for name, limits in (("xlim", frame.x_limits), ("ylim", frame.y_limits)):
        if limits and limits[0] >= limits[1]:
            raise InputError(f"{name} must give the lower limit first")
    return frame


def _pair(name: str, text: str | None, example: str) -> tuple[float, float] | None:
    if text is None:
        return None
    with contextlib.suppress(ValueError):
        first, second = map(float, re.split(r"\s*[x,:]\s*|\s+", text.strip().lower()))
        if math.isfinite(first) and math.isfinite(second):
            return first, second
    raise InputError(f"{name} must be two numbers, such as {example}, not {text!r}")


class _Selection:
    """The chosen policies and problems of some results, and each kind of drawing of them."""

    def __init__(self, results: Results, choices: Choices) -> None:
        self.results, self.choices, self.analysis = results, choices, analysis_of(results)
        policies = as_list(choices.policy or results.plan["policy"].unique())
        problems = as_list(choices.problem or results.plan["problem"].unique())
        self.policies = [self.analysis.policy(name).name for name in policies]
        self.problems = [self.analysis.problem(name).name for name in problems]
        self.looks: dict[str, Look] = looks(results.plan["policy"])

    def drawings(self, kind: str) -> list[Drawing]:
        if self.analysis.manifest.on_pools:
            if kind in ("stops", "scores", "labels"):
                raise InputError(
                    f"a plot of {kind} has no meaning on a pool, which has no eta and no stop; "
                    "draw curves, ecdf or roc"
                )
            if kind in ("run", "roc"):
                return self._held_out_roc()
        if kind in ("run", *_PICTURES):
            return self._pictures(list(_PICTURES) if kind == "run" else [kind])
        if self._rows(self.analysis.curves).empty:
            raise InputError("there is no finished run to draw")
        return {"curves": self._curves, "ecdf": self._ecdf, "stops": self._stops}[kind]()

    def _rows(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame[frame["policy"].isin(self.policies) & frame["problem"].isin(self.problems)]

    def _curves(self) -> list[Drawing]:
        known = self.analysis.curve_columns
        wanted = self.choices.metric or known[0]
        metric = next((name for name in (wanted, f"diag.{wanted}") if name in known), None)
        if metric is None:
            raise InputError(unknown("metric or diagnostic", wanted, known))
        means = labelled(bands(self._rows(self.analysis.curves), metric), self.analysis.plan)
        if means.empty:
            raise InputError(f"none of these policies records {metric}")
        return [
            partial(figures.curves, bands=own, looks=self.looks, problem=str(name), metric=metric)
            for name, own in means.groupby("problem", sort=False)
        ]

    def _ecdf(self) -> list[Drawing]:
        analysis, given = self.analysis, self.choices.targets
        usual = _AUC_TARGETS if analysis.manifest.on_pools else _REGRET_TARGETS
        targets = list(map(as_target, as_list(usual if given is None else given)))
        metric, count = analysis.metric(None), len(self.problems)
        where = self.problems[0] if count == 1 else f"{count} problems"
        title = f"{where}; {metric.name} targets {', '.join(f'{x:g}' for x in targets)}"
        shares = ecdf(self._rows(analysis.curves), self._rows(analysis.plan), metric, targets)
        return [partial(figures.ecdf, shares=shares, looks=self.looks, title=title)]

    def _stops(self) -> list[Drawing]:
        runs = self._rows(self.analysis.runs)
        finished = labelled(runs[runs["status"].isin(FINISHED)], self.analysis.plan)
        return [
            partial(figures.stops, runs=own, looks=self.looks, problem=str(problem))
            for problem, own in finished.groupby("problem", sort=False)
        ]

    def _pictures(self, kinds: list[str]) -> list[Drawing]:
        if len(self.policies) > 1 or len(self.problems) > 1:
            raise InputError("a picture of a run is of one policy on one problem; name both")
        (policy,), (problem,) = self.policies, self.problems
        (run,) = replay(self.results, [policy], problem, self.choices.run, self.choices.plugins)
        return [partial(_PICTURES[k], run=run, colour=self.looks[policy].colour) for k in kinds]

    def _held_out_roc(self) -> list[Drawing]:
        if len(self.problems) > 1:
            raise InputError("held-out ROC curves are drawn for one problem; name it")
        (problem,), run = self.problems, self.choices.run
        found = replay(self.results, self.policies, problem, run, self.choices.plugins)
        curves, title = dict(zip(self.policies, found, strict=True)), f"{problem}, run {run}"
        return [partial(pictures.held_out_roc, curves=curves, looks=self.looks, title=title)]
