"""Gathering what goes in a report."""

import os
import shlex
from dataclasses import asdict
from pathlib import Path

from arb.analysis.analysis import Analysis
from arb.analysis.curves import bands, labelled
from arb.api.results import Results, analysis_of
from arb.api.views import View
from arb.registry.specs import with_alias
from arb.render import files
from arb.render.report import Contents, as_html


def report(
    results: Results, output: str | os.PathLike[str], *, reference: str | None = None
) -> None:
    """Write one HTML file that works offline. Savings are against `reference`."""
    files.kind_of(Path(output), ["html", "htm"])
    analysis = analysis_of(results)
    overall, (overall_table,) = View("overall", reference=reference).of(results)
    has_savings = overall["reference"].notna().any()
    contents = Contents(
        manifest=analysis.manifest,
        notes=results.notes,
        overall=overall_table,
        leaderboards={
            metric.name: View(metrics=[metric.name]).of(results).tables
            for metric in analysis.manifest.metrics
        },
        efficiency=View("efficiency", reference=reference).of(results).tables
        if has_savings
        else [],
        pairwise=results.pairwise(),
        bands={
            name: labelled(means, results.plan)
            for name in analysis.curve_columns
            if len(means := bands(results.curves, name))
        },
        facts=analysis.facts,
        failures=results.failures,
        provenance=results.provenance,
        command=command_that_repeats(analysis),
    )
    files.write(Path(output), as_html(contents).encode(errors="backslashreplace"))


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
