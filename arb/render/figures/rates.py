"""Labels at the stop against epsilon, on logarithmic axes."""

import math

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from arb.analysis.rates import Rates
from arb.render.figures.charts import Looks, line, tidy
from arb.render.figures.palette import Look
from arb.render.tables.text import bounded, decimals

_THEORY = Look("#777777", "", "dotted")


def rates(ax: Axes, found: Rates, looks: Looks, problem: str) -> None:
    """Each line ends with its slope. An open arrow is a median that is only a lower bound."""
    slopes, points = (frame[frame["problem"] == problem] for frame in found)
    slopes = slopes.set_index("policy")
    ends = []
    for policy, own in points.groupby("policy", sort=False):
        look, row = looks[str(policy)], slopes.loc[[policy]].iloc[0]
        labels = own["labels"].clip(lower=1)
        is_bound = 2 * own["censored"] >= own["n"]
        line(ax, own["epsilon"], labels, str(policy), look, markevery=list(~is_bound))
        ax.vlines(own["epsilon"], own["labels_low"], own["labels_high"], color=look.colour, lw=1)
        bounds = own.loc[is_bound, "epsilon"], labels[is_bound]
        ax.scatter(*bounds, 40, "white", marker="^", edgecolors=look.colour, zorder=3)
        ends.append((labels.iloc[-1], bounded(row["slope"], row["bound"], 2, decimals), look))
    theory = points.drop_duplicates("epsilon")
    if not math.isnan(of_h := slopes["complexity_slope"].iloc[0]):
        line(ax, theory["epsilon"], theory["complexity"], "the integral of H", _THEORY)
        ends.append((theory["complexity"].iloc[-1], decimals(of_h, 2), _THEORY))

    ax.set(xscale="log", yscale="log")
    ax.set_xticks(theory["epsilon"], [f"{epsilon:.3g}" for epsilon in theory["epsilon"]])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.invert_xaxis()
    _write_slopes(ax, pd.DataFrame(ends, columns=["labels", "slope", "look"]))
    arrows = "; arrows did not stop" if (2 * points["censored"] >= points["n"]).any() else ""
    tidy(ax, problem, f"ε (slopes at the right{arrows})", "median labels at the stop")


def _write_slopes(ax: Axes, ends: pd.DataFrame) -> None:
    """Beside the lines' ends, each moved up as far as it takes to clear the one below."""
    bottom, top = ax.get_ylim()
    height = -math.inf
    for labels, text, look in ends.sort_values("labels").to_numpy():
        height = max(math.log(labels / bottom) / math.log(top / bottom), height + 0.055)
        ax.text(1, height, text, color=look.colour, transform=ax.transAxes, va="center", size=8)
