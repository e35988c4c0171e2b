"""The report: one HTML file with everything inside it."""

import base64
import html
import math
from dataclasses import asdict, dataclass
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from plotly.offline import get_plotlyjs

from arb.analysis.leaderboard import RESOLUTION
from arb.analysis.statistics import FEWEST_TO_STUDENTISE
from arb.contracts.records import Manifest
from arb.render import figures, pictures
from arb.render.formats import as_csv
from arb.render.palette import Look, looks
from arb.render.tables import Table, as_latex
from arb.render.text import cell, counted, interval, number, pieces, wrapped

MOST_RIVALS = 20  # in the table of who beats whom, which grows as their square
_MOST_PICTURES = 60
_MOST_FAILURES = 50


@dataclass(frozen=True, kw_only=True)
class Contents:
    manifest: Manifest
    notes: list[str]
    plan: pd.DataFrame
    overall: Table
    leaderboards: dict[str, list[Table]]  # by metric
    efficiency: list[Table]
    pairwise: pd.DataFrame
    bands: dict[str, pd.DataFrame]  # by metric or diagnostic
    stops: dict[tuple[str, str], float]  # median labels by problem and policy, if it stopped
    facts: dict[str, dict[str, Any]]  # by problem
    failures: pd.DataFrame
    provenance: pd.DataFrame
    references: list[str]
    command: str
    report_command: str


def as_html(contents: Contents) -> str:
    loader = jinja2.PackageLoader("arb.render")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters.update(
        cell=cell, pieces=pieces, counted=counted, plain_name=plain_name, copies=_copies
    )
    manifest = contents.manifest
    palette = looks(entry.name for entry in manifest.policies)
    failures = contents.failures.groupby(["policy", "status", "error"], sort=False)
    chances = {(row["policy"], row["rival"]): row for row in contents.pairwise.to_dict("records")}
    drawn = [] if manifest.on_pools else list(contents.facts.items())[:_MOST_PICTURES]
    is_audit = manifest.settings.regime == "confidence"
    return environment.get_template("report.html").render(
        vars(contents),
        settings=asdict(manifest.settings),
        is_audit=is_audit,
        warnings=_warnings(contents),
        palette=palette,
        rivals=list(contents.pairwise["policy"].unique()),
        chances=chances,
        chart_data={
            "charts": _charts(contents, palette),
            "epsilon": manifest.settings.epsilon if is_audit else None,
        },
        pictures={name: _picture(facts) for name, facts in drawn},
        errors=[runs.to_dict("records") for _, runs in failures][:_MOST_FAILURES],
        error_kinds=failures.ngroups,
        origins=_origins(contents.provenance),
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


def _warnings(contents: Contents) -> list[str]:
    """What a reader must know before trusting any figure."""
    runs, found = contents.manifest.settings.runs, []
    if missing := int(contents.plan["missing"].sum()):
        planned = int(contents.plan["planned"].sum())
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


def _charts(contents: Contents, palette: dict[str, Look]) -> list[dict[str, Any]]:
    """A chart for each metric and problem."""
    charts = []
    for metric, means in contents.bands.items():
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
                line["stop"] = contents.stops.get((str(problem), str(policy)))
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
        if metric == "regret" and mean < RESOLUTION:
            return f"< {RESOLUTION}"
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
