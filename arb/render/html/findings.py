"""Tables that only the report has, such as where choosing pays."""

from typing import NamedTuple

import pandas as pd

from arb.analysis.analysis import Analysis
from arb.analysis.overall import pairwise
from arb.analysis.worth import NEGLIGIBLE_SAVING, verdict
from arb.render.tables import comparisons, marks
from arb.render.tables.origin import signed
from arb.render.tables.summary import Grid
from arb.render.tables.table import Table
from arb.render.tables.text import bounded
from arb.support.words import counted, listed

_ENDINGS = {"budget": "reached the cap", "capped": "gave up"}
_MOST_RUNS = 20  # named in one row
_MOST_RIVALS = 20  # in the table of who beats whom, which grows as their square


class Pays(NamedTuple):
    sentence: str
    table: Table


def where_choosing_pays(analysis: Analysis, best_first: list[str]) -> Pays | None:
    """If policies have a control that differs from them in nothing but its choice of labels.

    One policy is judged on every problem, since the best on each would be flattered by its luck.
    """
    manifest, references = analysis.manifest, analysis.references(None)
    others = analysis.with_other_models(None)
    if not manifest.kind.shared_with_control or references.keys() <= set(references.values()):
        return None
    savings = analysis.efficiency(None, None, None).dropna(subset="saving")
    savings = savings[~savings["policy"].isin(others)]
    if savings.empty:
        return None
    savings["verdict"] = [verdict(x.low, x.high, True, 0) for _, x in savings.iterrows()]
    policy = min(savings["policy"].unique(), key=best_first.index)
    own = savings[savings["policy"] == policy].sort_values("saving", ascending=False)
    paying = (savings["verdict"] == "pays").groupby(savings["problem"]).agg(["sum", "size"])
    rows = [
        {
            "table": row["problem"],
            "choosing": row["verdict"],
            "saving": bounded(row["saving"], row["bound"]),
            "95% interval": marks.interval(manifest, row["low"], row["high"], digits=2),
            "policies that pay": "{} of {}".format(*paying.loc[row["problem"]]),
        }
        for row in own.to_dict("records")
    ]
    pays = list(own.loc[own["verdict"] == "pays", "problem"])
    sentence = (
        f"With {policy}, choosing which rows to label clearly pays on {len(pays) or 'none'} of "
        f"{counted(len(manifest.problems), 'table')}{': ' if pays else ''}{listed(pays, 10)}."
    )
    legend = (
        f"Saving: how many times fewer labels than {references[policy]}, which has the same model, "
        f"{policy} needs for the same {manifest.goal.shown}. Of the policies that have such a "
        "control, it is the best overall. Choosing pays if the interval lies above 1, and does "
        f"not if it lies below {NEGLIGIBLE_SAVING:g}. {marks.explained(rows)}"
    )
    table = Table("Where choosing pays", pd.DataFrame(rows), legend.strip(), ("table", "choosing"))
    return Pays(sentence, signed(table, [analysis]))


def not_stopped(analysis: Analysis) -> Table | None:
    runs, rows = analysis.runs, []
    censored = runs[runs["status"].isin(_ENDINGS)]
    for (problem, policy, status), own in censored.groupby(
        ["problem", "policy", "status"], sort=False
    ):
        which = ", ".join(map(str, own["run"][:_MOST_RUNS]))
        if len(own) == analysis.manifest.settings.runs:
            which = "all"
        elif len(own) > _MOST_RUNS:
            which += f" and {len(own) - _MOST_RUNS} more"
        ending = _ENDINGS[str(status)]
        rows.append({"problem": problem, "policy": policy, "ending": ending, "runs": which})
    if not rows:
        return None
    legend = (
        f"Every other run that finished stopped by its rule. The cap is "
        f"{analysis.manifest.settings.budget:,} labels. Runs are numbered from 0."
    )
    table = Table("Runs that did not stop", pd.DataFrame(rows), legend, tuple(rows[0]))
    return signed(table, [analysis])


def final_ranks(analysis: Analysis, grid: Grid) -> Table:
    rows = [[policy, *ranks] for policy, ranks in grid.ranks.items()]
    bold = {
        (row, column)
        for row, ranks in enumerate(grid.ranks.values())
        for column, rank in enumerate(ranks, 1)
        if rank == "1"
    }
    key = [f"{letter}\xa0{name}" for letter, name in grid.problems.items()]
    if grid.left_out:
        key.append(f"and {grid.left_out} more")
    cells = pd.DataFrame(rows, columns=["", *grid.problems.values()])
    table = Table("Final rank on each problem", cells, "; ".join(key) + ".", ("",), bold)
    return signed(table, [analysis])


def who_beats_whom(analysis: Analysis, best_first: list[str]) -> Table | None:
    chances = pairwise(analysis.snapshot(None, None), best_first[:_MOST_RIVALS])
    if chances.empty:
        return None
    listing, rivals = (
        comparisons.pairwise(chances, analysis.manifest),
        list(chances["policy"].unique()),
    )
    texts = {
        (policy, rival): f"{probability} ({spread})" if spread else probability
        for policy, rival, probability, spread in listing.cells.to_numpy()
    }
    rows = [[name, *(texts.get((name, rival), "") for rival in rivals)] for name in rivals]
    legend = (
        "The probability that the row's policy beats the column's, with a 95% interval. "
        f"{listing.legend} Policies without an overall score take no part"
    )
    legend += f", nor do all but the best {_MOST_RIVALS}." if best_first[_MOST_RIVALS:] else "."
    table = Table("Who beats whom", pd.DataFrame(rows, columns=["", *rivals]), legend, ("",), set())
    return signed(table, [analysis])
