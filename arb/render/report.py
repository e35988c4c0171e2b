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

from arb.contracts.records import Manifest
from arb.render import figures, pictures
from arb.render.palette import looks
from arb.render.tables import Table
from arb.render.text import cell, pieces, wrapped

_MOST_PICTURES = 60
_MOST_FAILURES = 50


@dataclass(frozen=True, kw_only=True)
class Contents:
    manifest: Manifest
    notes: list[str]
    overall: Table
    leaderboards: dict[str, list[Table]]  # by metric
    efficiency: list[Table]
    pairwise: pd.DataFrame
    bands: dict[str, pd.DataFrame]  # by metric or diagnostic
    facts: dict[str, dict[str, Any]]  # by problem
    failures: pd.DataFrame
    provenance: pd.DataFrame
    command: str


def as_html(contents: Contents) -> str:
    loader = jinja2.PackageLoader("arb.render")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters.update(cell=cell, pieces=pieces)
    manifest = contents.manifest
    palette = looks(entry.name for entry in manifest.policies)
    failures = contents.failures.groupby(["policy", "status", "error"], sort=False)
    chances = {(row["policy"], row["rival"]): row for row in contents.pairwise.to_dict("records")}
    drawn = [] if manifest.on_pools else list(contents.facts.items())[:_MOST_PICTURES]
    return environment.get_template("report.html").render(
        vars(contents),
        settings=asdict(manifest.settings),
        palette=palette,
        rivals=[
            policy
            for policy in contents.overall.cells["policy"]
            if policy in set(contents.pairwise["policy"])
        ],
        chances=chances,
        curves=_curves(contents.bands, palette),
        pictures={name: _picture(facts) for name, facts in drawn},
        errors=[runs.to_dict("records") for _, runs in failures][:_MOST_FAILURES],
        error_kinds=failures.ngroups,
        origins=_origins(contents.provenance),
        style=loader.get_source(environment, "report.css")[0],
        scripts=[get_plotlyjs(), loader.get_source(environment, "report.js")[0]],
    )


def _curves(bands: dict[str, pd.DataFrame], palette: dict[str, Any]) -> list[dict[str, Any]]:
    """A chart for each metric and problem."""
    charts = []
    for metric, means in bands.items():
        for problem, own in means.groupby("problem", sort=False):
            own, logarithmic = figures.drawable(own, metric)
            lines = [
                {"name": _for_plotly(band["label"].iloc[0])}
                | palette[str(policy)]._asdict()
                | {"budget": band["budget"].tolist()}
                | {column: _rounded(band[column]) for column in ("mean", "low", "high")}
                for policy, band in own.groupby("policy", sort=False)
            ]
            chart = {"metric": metric, "problem": problem, "axis": _for_plotly(metric)}
            charts.append(chart | {"logarithmic": logarithmic, "lines": lines})
    return charts


def _for_plotly(text: str) -> str:
    """Plotly reads tags in names."""
    return "<br>".join(html.escape(line, quote=False) for line in wrapped(text, 30))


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
