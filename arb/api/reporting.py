"""Gathering what goes in a report."""

import os
import shlex
from dataclasses import asdict
from pathlib import Path

from arb.analysis.curves import bands
from arb.api.figures import curve_columns, labelled
from arb.api.results import Results
from arb.api.views import View
from arb.contracts.records import Manifest
from arb.registry.specs import with_alias
from arb.render import files
from arb.render.report import Contents, as_html


def report(
    results: Results, output: str | os.PathLike[str], *, reference: str | None = None
) -> None:
    """Write one HTML file that works offline. Savings are against `reference`."""
    files.kind_of(Path(output), ["html", "htm"])
    overall, (overall_table,) = View("overall", reference=reference).of(results)
    reference = overall["reference"].iloc[0]
    contents = Contents(
        manifest=results._manifest,
        notes=results.notes,
        overall=overall_table,
        leaderboards={
            metric.name: View(metrics=[metric.name]).of(results)[1]
            for metric in results._manifest.metrics
        },
        efficiency=View("efficiency", reference=reference).of(results)[1] if reference else [],
        pairwise=results.pairwise(),
        bands={
            name: labelled(means, results)
            for name in curve_columns(results)
            if len(means := bands(results.curves, name))
        },
        facts=results._benchmark.facts,
        failures=results.failures,
        provenance=results.provenance,
        command=command_that_repeats(results._manifest),
    )
    files.write(Path(output), as_html(contents).encode(errors="backslashreplace"))


def command_that_repeats(manifest: Manifest) -> str:
    """Everything spelt out, so that it does not depend on what a suite holds later."""
    kinds = {"policy": manifest.policies, "problem": manifest.problems, "metric": manifest.metrics}
    paths = [path for entries in kinds.values() for entry in entries for path in entry.plugin_files]
    flags = [("plugin", path) for path in dict.fromkeys(paths)]
    for kind, entries in kinds.items():
        flags += [(kind, with_alias(entry.spec, entry.name)) for entry in entries]
    flags += [(key, str(value)) for key, value in asdict(manifest.settings).items()]
    lines = [f"--{flag} {shlex.quote(value)}" for flag, value in flags]
    return " \\\n  ".join(["arb bench --no-baselines", *lines])
