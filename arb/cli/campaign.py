"""``arb campaign``: labelling real rows, a batch at a time."""

import contextlib
import json
import warnings
from collections.abc import Collection, Iterator
from typing import Annotated, Any

import typer

import arb
from arb.advice import with_flags
from arb.cli.options import Plugins, Seed, Style, option, say
from arb.cli.table_options import File, with_table_flags
from arb.reading.options import FileOptions, FurtherOptions, TableOptions
from arb.render.text import printable
from arb.words import counted

app = typer.Typer(rich_markup_mode=None)

_DEFAULT = "arb-campaign.sqlite"
_MOST_LISTED = 20  # corrections or duplicates

Campaign = Annotated[str, typer.Option("--campaign", metavar="PATH", help="The campaign's file.")]
Policy = Annotated[str | None, option("SPEC", "Use this policy instead, this once.", "--policy")]
Negative = Annotated[str | None, option("A+B", "Words that count as negative, from now on.")]
Labeller = Annotated[str | None, option("NAME", "Who labels these rows.", "--labeller")]
Overlap = Annotated[
    str, typer.Option(metavar="SHARE", help="So much is drawn from what others have labelled.")
]
Output = Annotated[
    str, option("FILE", "A .csv or .xlsx file to write; or .ris, to rank references.", "--output")
]


@app.callback(invoke_without_command=True)
def _root(context: typer.Context) -> None:
    """Label real rows, a batch at a time, and rank them all."""
    if not context.invoked_subcommand:
        print(context.get_help())


@app.command()
@with_table_flags(TableOptions)
def start(
    context: typer.Context,
    file: File,
    label: Annotated[str, option("COLUMN", "The column of labels, which may be absent or empty.")],
    id: Annotated[
        str | None, option("COLUMN", "A column that tells rows apart. [default: number them]")
    ] = None,
    negative: Negative = None,
    policy: Annotated[
        str | None, option("SPEC", "How to choose rows. [default: pool-rank; to screen, pool-top]")
    ] = None,
    holdout: Annotated[
        str | None, option("SHARE", "The share reserved to estimate the AUC. [default: 0.2]")
    ] = None,
    recall: Annotated[
        str | None, option("SHARE", "Screen: find this share of the positives, with a proof.")
    ] = None,
    delta: Annotated[
        str | None, option("D", "The chance that the proof may be wrong. [default: 0.05]")
    ] = None,
    keywords: Annotated[
        str | None, option("A+B", "Screen rows with these words first, until labels can tell.")
    ] = None,
    seed: Seed = None,
    campaign: Campaign = _DEFAULT,
    plugins: Plugins = None,
    **options: Any,
) -> None:
    """Start a campaign on a table that has few labels, or none."""
    with _notes(context.params):
        started = arb.Campaign.start(
            file,
            label,
            id=id,
            negative=negative,
            policy=policy,
            holdout=holdout,
            recall=recall,
            delta=delta,
            keywords=keywords or (),
            seed=0 if seed is None else seed,
            campaign=campaign,
            plugins=plugins or (),
            **options,
        )
    with warnings.catch_warnings(action="ignore"):  # of course there is no AUC yet
        status = started.status()
    rows = sum(status[state] for state in ("labelled", "skipped", "unseen"))
    _print(f"started {campaign} with {counted(rows, 'row')}, {status['labelled']:,} labelled")


@app.command("next")
def next_batch(
    output: Output,
    count: Annotated[str, typer.Option(metavar="N", help="How many rows.")] = "200",
    labeller: Labeller = None,
    overlap: Overlap = "0",
    campaign: Campaign = _DEFAULT,
    policy: Policy = None,
    plugins: Plugins = None,
) -> None:
    """Write the rows to label next. Those that are still pending come first."""
    with _notes():
        batch = _opened(campaign, policy, plugins).next(
            count, output, labeller=labeller, overlap=overlap
        )
    if len(batch):
        _print(
            f"wrote {counted(len(batch), 'row')} to {output}; "
            f"fill in its column {batch.columns[-1]!r}, then add it"
        )


@app.command()
@with_table_flags(FileOptions)
def add(
    context: typer.Context,
    file: File,
    labeller: Annotated[
        str | None, option("NAME", "Whose answers they are. [default: whose batch it is]")
    ] = None,
    campaign: Campaign = _DEFAULT,
    negative: Negative = None,
    withdraw: Annotated[
        str | None, option("A+B", "Take back these words for negative, and their labels.")
    ] = None,
    revert: Annotated[
        bool, typer.Option("--revert", help="Let the file undo earlier corrections.")
    ] = False,
    policy: Policy = None,
    plugins: Plugins = None,
    **options: Any,
) -> None:
    """Take a batch's labels. On any fault, none is taken."""
    with _notes(context.params):
        added = _opened(campaign, policy, plugins).add(
            file, labeller=labeller, negative=negative, withdraw=withdraw, revert=revert, **options
        )
    corrections, by = added["corrections"], f" by {added['labeller']}" * bool(added["labeller"])
    _print(
        f"added {counted(added['labelled'], 'label')}, {counted(added['skipped'], 'skip')} and "
        f"{counted(len(corrections), 'correction')}{by}; {added['unchanged']:,} known already, "
        f"{added['pending']:,} still pending"
        + f", {added['disputed']:,} disputed"
        * bool(added["disputed"])
    )
    for one in corrections[:_MOST_LISTED]:
        _print(f"corrected the id {one['id']!r} from {one['before']!r} to {one['after']!r}")
    if len(corrections) > _MOST_LISTED:
        _print("for the other corrections, see: arb campaign export --log")


@app.command("label")
def label_rows(
    labeller: Labeller = None,
    overlap: Overlap = "0",
    campaign: Campaign = _DEFAULT,
    policy: Policy = None,
    plugins: Plugins = None,
) -> None:
    """Label one row at a time, in the terminal. Each answer is saved at once."""
    with _notes(keeps_stdout=True):
        opened = _opened(campaign, policy, plugins)
        count = opened.label(labeller, overlap=overlap)
    _print(f"saved {counted(count, 'answer')}; arb campaign status says where the work stands")


@app.command()
def release(labeller: Labeller = None, campaign: Campaign = _DEFAULT) -> None:
    """Take back a labeller's pending rows, for whoever asks next."""
    _print(f"released {counted(arb.Campaign(campaign).release(labeller), 'row')}")


@app.command()
def review(
    output: Annotated[str, option("FILE", "A .csv or .xlsx file to write.")],
    count: Annotated[
        str, typer.Option(metavar="N", help="At most so many doubted labels, after the disputes.")
    ] = "30",
    campaign: Campaign = _DEFAULT,
    policy: Policy = None,
    plugins: Plugins = None,
) -> None:
    """Write the disputed rows, and those whose labels the model doubts."""
    with _notes():
        opened = _opened(campaign, policy, plugins)
        rows = opened.review(output, count=count)
    if not len(rows):
        return _print("no label is in doubt, so nothing was written")
    disputed = int(rows.iloc[:, -2].str.startswith("disputed").sum())
    _print(
        f"wrote {disputed:,} disputed and {counted(len(rows) - disputed, 'other row')} to "
        f"{output}; fill in its column {rows.columns[-1]!r}, then add it"
    )


@app.command()
def status(
    style: Style = "table",
    campaign: Campaign = _DEFAULT,
    policy: Policy = None,
    plugins: Plugins = None,
) -> None:
    """Count the rows, and give the ranking's AUC or, in screening, the recall."""
    from arb.render import terminal
    from arb.render.campaign_status import status_view

    with _notes():
        opened = _opened(campaign, policy, plugins)
        found, history = opened.status(), opened.history() if style == "table" else None
    if history is None:
        print(json.dumps(found, indent=2))
    else:
        terminal.show(status_view(found, history))


@app.command()
@with_table_flags(FurtherOptions)
def extend(
    context: typer.Context,
    file: File,
    campaign: Campaign = _DEFAULT,
    negative: Negative = None,
    policy: Policy = None,
    plugins: Plugins = None,
    **options: Any,
) -> None:
    """Add new rows, labelled or not. Duplicates are left out."""
    with _notes(context.params):
        opened = _opened(campaign, policy, plugins)
        added = opened.extend(file, negative=negative, **options)
    copies = added["duplicates"]
    _print(
        f"added {counted(added['rows'], 'row')} and {counted(added['labelled'], 'label')}; "
        f"left out {counted(len(copies), 'duplicate')}"
    )
    for one in copies[:_MOST_LISTED]:
        _print(f"row {one['row']} repeats the id {one['id']!r}")
    if len(copies) > _MOST_LISTED:
        _print(f"and {len(copies) - _MOST_LISTED:,} more")


@app.command()
@with_table_flags(FurtherOptions)
def rank(
    context: typer.Context,
    output: Output,
    file: Annotated[
        str | None, typer.Argument(metavar="[FILE]", help="Rank its rows instead.")
    ] = None,
    recall: Annotated[
        str | None, option("SHARE", "Flag enough rows to catch this share of the positives.")
    ] = None,
    campaign: Campaign = _DEFAULT,
    policy: Policy = None,
    plugins: Plugins = None,
    **options: Any,
) -> None:
    """Write every row with its score and rank: the campaign's, or those of a new file."""
    from arb.render.campaign_status import cutoff_lines

    with _notes(context.params):
        opened = _opened(campaign, policy, plugins)
        ranked = opened.rank(output, source=file, recall=recall, **options)
    _print(f"wrote {counted(len(ranked), 'row')} to {output}")
    for line in cutoff_lines(ranked.attrs["cutoff"]) if recall else []:
        _print(line)
    if file:
        _print("the scores put the rows in order; do not read them as probabilities")


@app.command()
def report(
    output: Annotated[str, option("FILE.html", "The page to write.")],
    campaign: Campaign = _DEFAULT,
    policy: Policy = None,
    plugins: Plugins = None,
) -> None:
    """Write one page on the campaign, for someone who has never seen arb."""
    with _notes():
        _opened(campaign, policy, plugins).report(output)
    _print(f"wrote {output}")


@app.command()
def export(
    output: Annotated[
        str | None, option("FILE", "A new .csv, .xlsx or .ris file. [default: CSV to stdout]")
    ] = None,
    log: Annotated[
        bool, typer.Option("--log", help="Every answer ever added, with its file and time.")
    ] = False,
    campaign: Campaign = _DEFAULT,
) -> None:
    """Write the ids and labels. This needs neither the policy nor the source file."""
    from arb.campaign.references import is_ris
    from arb.render.formats import as_csv

    labels = arb.Campaign(campaign).export(output, log=log)
    if output is None:
        print(as_csv(labels), end="")
    else:
        written = "every record" if is_ris(output) else counted(len(labels), "row")
        _print(f"wrote {written} to {output}")


@contextlib.contextmanager
def _notes(flags: Collection[str] = (), keeps_stdout: bool = False) -> Iterator[None]:
    """The library's warnings become notes, and what a policy prints stays off stdout."""
    from arb.registry.plugins import prints_to_stderr

    printing = contextlib.nullcontext() if keeps_stdout else prints_to_stderr()
    with warnings.catch_warnings(record=True) as caught, printing:
        warnings.simplefilter("always", UserWarning)
        yield
    for note in dict.fromkeys(str(warning.message) for warning in caught):
        say(with_flags(note, flags))


def _opened(path: str, policy: str | None, plugins: list[str] | None) -> "arb.Campaign":
    return arb.Campaign(path, policy=policy, plugins=plugins or ())


def _print(line: str) -> None:
    print(printable(line))
