"""The report: one HTML file with everything inside it."""

import base64
import html
import math
import shlex
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from plotly.offline import get_plotlyjs

from arb.analysis.analysis import Analysis
from arb.analysis.curves import bands, labelled
from arb.analysis.overall import pairwise
from arb.analysis.statistics import FEWEST_TO_STUDENTISE
from arb.contracts.goals import resolution_of
from arb.render import figures, pictures
from arb.render.choosing import View
from arb.render.formats import as_csv
from arb.render.origin import command_that_repeats
from arb.render.palette import Look, looks
from arb.render.tables import Table, as_latex
from arb.render.text import cell, interval, number, pieces, wrapped
from arb.words import counted

MOST_RIVALS = 20  # in the table of who beats whom, which grows as their square
_MOST_PICTURES = 60
_MOST_FAILURES = 50


def as_html(analysis: Analysis, reference: str | None, name: str) -> str:
    """`name` is that of its file."""
    loader = jinja2.PackageLoader("arb.render")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters.update(
        cell=cell, pieces=pieces, counted=counted, plain_name=plain_name, copies=_copies
    )
    manifest, goal = analysis.manifest, analysis.manifest.goal
    palette = looks(entry.name for entry in manifest.policies)
    overall, (overall_table,) = View("overall", reference=reference).of(analysis)
    references = list(overall["reference"].dropna().unique())
    chances = pairwise(analysis.snapshot(None, None), overall["policy"][:MOST_RIVALS])
    failures = analysis.failures.groupby(["policy", "status", "error"], sort=False)
    drawn = list(analysis.facts.items())[:_MOST_PICTURES]
    charts, is_audit = _charts(analysis, palette), manifest.settings.regime == "confidence"
    again = ["arb", "report", "--output", name, *(["--reference", reference] if reference else [])]
    return environment.get_template("report.html").render(
        analysis=analysis,
        manifest=manifest,
        goal=goal,
        settings=manifest.settings.of(goal),
        is_audit=is_audit,
        warnings=_warnings(analysis),
        palette=palette,
        overall=overall_table,
        leaderboards={x.name: View(metrics=[x.name]).of(analysis).tables for x in manifest.metrics},
        references=references,
        efficiency=references and View("efficiency", reference=reference).of(analysis).tables,
        rivals=list(chances["policy"].unique()),
        chances={(row["policy"], row["rival"]): row for row in chances.to_dict("records")},
        chart_data={
            "charts": charts,
            "promise": {goal.metric: manifest.settings.epsilon} if is_audit else {},
        },
        pictures={name: _picture(facts) for name, facts in drawn if "sketch" in facts},
        errors=[runs.to_dict("records") for _, runs in failures][:_MOST_FAILURES],
        error_kinds=failures.ngroups,
        origins=_origins(analysis.provenance),
        command=command_that_repeats(analysis),
        report_command=shlex.join(again),
        style=loader.get_source(environment, "report.css")[0],
        scripts=[get_plotlyjs()]
        + [
            loader.get_source(environment, f"{name}.js")[0]
            for name in ("chart", "tables", "report")
        ],
    )


def plain_name(column: str) -> str:
    if not column.startswith("diag."):
        return column
    return column.removeprefix("diag.").replace("_", " ") + " (a diagnostic)"


def _warnings(analysis: Analysis) -> list[str]:
    """What a reader must know before trusting any figure."""
    runs, found = analysis.manifest.settings.runs, []
    if missing := int(analysis.plan["missing"].sum()):
        planned = int(analysis.plan["planned"].sum())
        found.append(
            f"This benchmark is incomplete: it lacks {missing:,} of its {planned:,} runs. "
            "A policy that lacks runs has no rank."
        )
    if runs == 1:
        found.append("With one run there are no intervals and no ranks.")
    elif runs < FEWEST_TO_STUDENTISE:
        found.append(f"With only {runs} runs, the intervals are not to be trusted.")
    return found


def _copies(table: Table) -> dict[str, str]:
    return {"CSV": as_csv(table.shown), "LaTeX": as_latex(table)}


def _charts(analysis: Analysis, palette: dict[str, Look]) -> list[dict[str, Any]]:
    """A chart for each metric and problem."""
    charts, stops = [], analysis.median_stops()
    for metric in analysis.curve_columns:
        means = labelled(bands(analysis.curves, metric), analysis.plan)
        for problem, own in means.groupby("problem", sort=False):
            drawable, logarithmic = figures.drawable(own, metric)
            lines = []
            for policy, rows in own.groupby("policy", sort=False).indices.items():
                band, drawn = own.iloc[rows], drawable.iloc[rows]
                line: dict[str, Any] = {"policy": policy, "label": band["label"].iloc[0]}
                line["name"] = _for_plotly(band["label"].iloc[0])
                look = palette[str(policy)]
                line |= look._asdict() | {
                    "on_dark": look.on_dark,
                    "budget": band["budget"].tolist(),
                }
                line |= {column: _rounded(drawn[column]) for column in ("mean", "low", "high")}
                line["text"] = _readings(band, metric)
                line["stop"] = stops.get((str(problem), str(policy)))
                lines.append(line)
            axis = plain_name(metric)
            names = {"title": _for_plotly(f"{axis} on {problem}", 40), "axis": _for_plotly(axis)}
            chart = {"metric": metric, "problem": problem, "logarithmic": logarithmic}
            chart["opacity"] = figures.band_opacity(len(lines))
            charts.append(chart | names | {"lines": lines})
    return charts


def _readings(band: pd.DataFrame, metric: str) -> list[str]:
    """Each point's value as text, which unlike the drawing is not cut to fit the axis."""

    def reading(mean: float, low: float, high: float) -> str:
        if (resolution := resolution_of(metric)) and mean < resolution:
            return f"< {resolution}"
        spread = interval(low, high)
        return f"{number(mean)} ({spread})" if spread else number(mean)

    return list(map(reading, band["mean"], band["low"], band["high"]))


def _for_plotly(text: str, width: int = 30) -> str:
    """Plotly reads tags in names."""
    return "<br>".join(html.escape(line, quote=False) for line in wrapped(text, width))


def _rounded(values: pd.Series) -> list[float | None]:
    return [None if math.isnan(value) else float(f"{value:.4g}") for value in values]


def _picture(facts: dict[str, Any]) -> str:
    figure = Figure((3.6, 2.5), layout="constrained")
    pictures.problem(
        figure.add_subplot(), np.array(facts["sketch"]), facts["dim"], facts.get("axes", [])
    )
    return (
        "data:image/png;base64," + base64.b64encode(figures.as_bytes(figure, "png", 150)).decode()
    )


def _origins(provenance: pd.DataFrame) -> dict[str, str]:
    """Of the runs that were computed, since the archive's were only found to agree."""
    provenance = provenance[provenance["source"] == "computed"] if len(provenance) else provenance
    if provenance.empty:
        return {}
    first, last = (
        time[:19].replace("T", " ") for time in provenance["finished"].agg(["min", "max"])
    )
    names = [name for name in provenance.columns if "." in name or name in ("host", "platform")]
    values = {
        name.replace("code.", "digest.", 1).replace(".", " of ", 1): provenance[name]
        .dropna()
        .unique()
        for name in names
    }
    return {"computed": f"{first} to {last} UTC"} | {
        k: ", ".join(v[:20]) for k, v in values.items()
    }
