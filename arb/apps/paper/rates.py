"""Theorem 1 and Lemma 3: how the stopping time grows as epsilon falls."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from arb.analysis.rates import slope
from arb.api.results import analysis_of
from arb.apps.paper.experiment import Claim, Findings, Setup, is_below
from arb.contracts.records import Settings
from arb.render.figures.charts import tidy
from arb.render.figures.palette import looks
from arb.render.tables.text import bounded, decimals, interval

_EPSILONS = [round(0.4 / 2 ** (step / 2), 4) for step in range(11)]  # from 0.4 down to 0.0125
_TOLERANCE = 0.2  # of the predicted slope. Cells halve, so labels rise in steps.
_OF_THE_FIT = ("slope", "bound", "low", "high", "complexity_slope")


class Case(NamedTuple):
    problem: str
    epsilons: list[float]
    policy: str = "smooth-rank"


# Cells multiply as (C / gap)^(d / beta), which limits how far epsilon can fall.
_CASES = {
    "d = 1, beta = 1, ramp": Case("ramp", _EPSILONS[2::2]),
    "d = 1, beta = 1, constant": Case("piecewise:means=0.5", _EPSILONS[2::2]),
    "d = 1, beta = 0.5": Case("lower-bound:beta=0.5,tiles=2,instance=0", _EPSILONS[2:9:2]),
    "d = 2, beta = 1": Case("ramp:dim=2", _EPSILONS[2:9:2]),
    "d = 2, beta = 0.5": Case(
        "lower-bound:dim=2,beta=0.5,tiles=2,epsilon=0.05,instance=0", _EPSILONS[:3]
    ),
    "continuous-smooth-rank": Case(
        "real-valued:instance=0", _EPSILONS[2::2], "continuous-smooth-rank"
    ),
    "certified-rank, constant": Case("piecewise:means=0.5", _EPSILONS[2::2], "certified-rank"),
}


def rates(setup: Setup) -> Findings:
    numbers = pd.concat([_measure(setup, name, case) for name, case in _CASES.items()])
    fits = {str(case): rows.iloc[0] for case, rows in numbers.groupby("case", sort=False)}

    def of(policy: str) -> dict[str, pd.Series]:
        return {case: fit for case, fit in fits.items() if _CASES[case].policy == policy}

    def upper_bound(statement: str, policy: str) -> Claim:
        tests = [
            is_below(fit["low"], fit["high"], (1 + _TOLERANCE) * fit["predicted_slope"])
            for fit in of(policy).values()
        ]
        evidence = {case: _against(fit, "predicted_slope") for case, fit in of(policy).items()}
        return Claim(statement, tests, evidence)

    claims = [
        upper_bound(
            "Over this range, smooth-rank's labels grow no faster than Theorem 1's bound.",
            "smooth-rank",
        ),
        upper_bound(
            "Those of continuous-smooth-rank grow no faster than Lemma 3's bound.",
            "continuous-smooth-rank",
        ),
        Claim(
            "no runs can test Theorem 2, a lower bound on every policy. They show only how one "
            "policy's labels grow, here against I itself.",
            [],
            {case: _against(fit, "complexity_slope") for case, fit in of("certified-rank").items()},
        ),
    ]
    setting = (
        "Slopes of log median labels in log(1/epsilon), with 95% intervals. The upper bounds are "
        f"I log(I/delta), with I the integral of H, and a slope may be {_TOLERANCE:.0%} steeper."
    )
    return Findings(_draw(numbers), numbers, setting, claims)


def _measure(setup: Setup, name: str, case: Case) -> pd.DataFrame:
    """A row for each epsilon, each with the case's slopes."""
    results = setup.bench(case.policy, case.problem, epsilon=case.epsilons, budget=10**15)
    slopes, points = analysis_of(results).rates
    inverse, integral = 1 / points["epsilon"].to_numpy(), points["complexity"].to_numpy()
    return points.assign(
        case=name,
        **{column: slopes[column].item() for column in _OF_THE_FIT},
        predicted_slope=slope(inverse, integral * np.log(integral / Settings.delta)),
        slope_in_h=slope(integral, points["labels"].to_numpy()),
    )


def _slope(fit: pd.Series) -> str:
    return bounded(fit["slope"], fit["bound"], 2, decimals)


def _against(fit: pd.Series, theory: str) -> str:
    spread = interval(fit["low"], fit["high"], 2, decimals)
    return f"{_slope(fit)} ({spread}) against {fit[theory]:.2f}"


def _draw(numbers: pd.DataFrame) -> Figure:
    figure = Figure((9.5, 5), layout="constrained")
    by_epsilon, by_complexity = figure.subplots(1, 2, sharey=True)
    styles = looks(_CASES)
    for case, rows in numbers.groupby("case", sort=False):
        fit, look = rows.iloc[0], styles[str(case)]
        label = f"{case}: slope {_slope(fit)}, H {fit['complexity_slope']:.2f}"
        for ax, column in ((by_epsilon, "epsilon"), (by_complexity, "complexity")):
            ax.loglog(
                rows[column],
                rows["labels"],
                color=look.colour,
                marker=look.marker,
                ls=look.dash,
                ms=4,
                label=label if ax is by_epsilon else "",
            )
    span = numbers["complexity"].agg(["min", "max"])
    by_complexity.plot(span, 1000 * span, color="0.6", lw=0.8, label="1000 times the integral")
    by_epsilon.set_xticks(_EPSILONS[::2], map(str, _EPSILONS[::2]))
    by_epsilon.xaxis.set_minor_formatter(NullFormatter())
    by_epsilon.invert_xaxis()
    tidy(by_epsilon, "", "ε", "median labels at the stop")
    tidy(by_complexity, "", "the integral of H", "")
    figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize="small")
    return figure
