"""Gathering what goes in a report."""

import os
import shlex
from dataclasses import asdict
from pathlib import Path

from arb.analysis.analysis import Analysis
from arb.analysis.curves import bands, labelled
from arb.analysis.overall import pairwise
from arb.api.results import Results, analysis_of
from arb.api.stores import protect_inputs
from arb.api.views import View
from arb.registry.specs import with_alias
from arb.render import files
from arb.render.report import MOST_RIVALS, Contents, as_html


def report(
    results: Results, output: str | os.PathLike[str], *, reference: str | None = None
) -> None:
    """Write one HTML file that works offline. Savings are against `reference`."""
    files.kind_of(Path(output), ["html", "htm"])
    analysis = analysis_of(results)
    protect_inputs(Path(output), analysis.manifest)
    overall, (overall_table,) = View("overall", reference=reference).of(results)
    references = list(overall["reference"].dropna().unique())
    contents = Contents(
        manifest=analysis.manifest,
        notes=results.notes,
        plan=results.plan,
        overall=overall_table,
        leaderboards={
            metric.name: View(metrics=[metric.name]).of(results).tables
            for metric in analysis.manifest.metrics
        },
        efficiency=View("efficiency", reference=reference).of(results).tables if references else [],
        pairwise=pairwise(analysis.snapshot(None, None), overall["policy"][:MOST_RIVALS]),
        bands={
            name: labelled(means, results.plan)
            for name in analysis.curve_columns
            if len(means := bands(results.curves, name))
        },
        stops=_median_stops(analysis),
        facts=analysis.facts,
        failures=results.failures,
        provenance=results.provenance,
        references=references,
        command=command_that_repeats(analysis),
        report_command=shlex.join(
            ["arb", "report", "--output", Path(output).name]
            + (["--reference", reference] if reference else [])
        ),
    )
    files.write(Path(output), as_html(contents).encode(errors="backslashreplace"))


def _median_stops(analysis: Analysis) -> dict[tuple[str, str], float]:
    """In the confidence regime, for the policies that stopped in most of their runs."""
    if analysis.manifest.settings.regime != "confidence":
        return {}
    return {
        key: float(runs["labels"].median())
        for key, runs in analysis.snapshot(None, None).series.items()
        if (runs["status"] == "stopped").mean() > 0.5
    }


def command_that_repeats(analysis: Analysis) -> str:
    """Everything spelt out, so that it does not depend on what a suite holds later."""
    manifest = analysis.manifest
    kinds = {"policy": manifest.policies, "problem": manifest.problems, "metric": manifest.metrics}
    paths = [path for entries in kinds.values() for entry in entries for path in entry.plugin_files]
    flags = [("plugin", path) for path in dict.fromkeys(paths)]
    for kind, entries in kinds.items():
        flags += [(kind, with_alias(entry.spec, entry.name)) for entry in entries]
    settings = asdict(manifest.settings)
    if manifest.on_pools:
        del settings["regime"], settings["epsilon"], settings["delta"]
        if analysis.exhausted_pools() and manifest.settings.budget == manifest.kind.budget:
            del settings["budget"]  # one above a pool's size is taken only as the default
    flags += [(key, str(value)) for key, value in settings.items()]
    lines = [f"--{flag} {shlex.quote(value)}" for flag, value in flags]
    return " \\\n  ".join(["arb bench --no-baselines", *lines])
