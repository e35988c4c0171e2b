"""How a benchmark came out, in brief: the first screen, and the top of the report."""

import textwrap
from collections.abc import Collection, Iterable
from dataclasses import replace
from string import ascii_uppercase
from typing import NamedTuple

import pandas as pd
from rich.console import Group, RenderableType

from arb.analysis.analysis import Analysis
from arb.analysis.audit import with_earned_ranks
from arb.render.tables import table as tables
from arb.render.tables.sentences import closing
from arb.render.tables.table import Table
from arb.render.tables.terminal import plain
from arb.render.tables.text import cell, printable

_WIDTH = 80
_MOST_POLICIES = 14  # a suite's baselines and one more; past them, only the named ones are shown
_MOST_ROWS = 22  # in the table and the grid together, so that both fit on a screen
_MOST_PROBLEMS = 17  # three characters each, beside a policy's name
_NAME_WIDTH = 26
_MARK = "> "


class Grid(NamedTuple):
    """Policies by problems, with the problems lettered."""

    problems: dict[str, str]  # by letter
    left_out: int  # problems
    ranks: dict[str, list[str]]  # by policy


def for_terminal(
    analysis: Analysis,
    overall: pd.DataFrame,
    overall_table: Table,
    named: Collection[str],
    more: str,
) -> RenderableType:
    """`more` is the command that shows every table."""
    runs, board = analysis.manifest.settings.runs, analysis.board
    is_shown = (overall.index < _MOST_POLICIES) | overall["policy"].isin(named)
    shown = overall[is_shown]
    # Marking every policy would mark none.
    marked = set(named) if len(named) < len(overall) else set()
    indent = "  " if marked else ""
    labels = {name: (_MARK if name in marked else indent) + name for name in shown["policy"]}
    cells = overall_table.cells[is_shown].assign(policy=list(labels.values()))
    table = replace(overall_table, cells=cells, citation="", sources="")  # they come last

    parts = [tables.for_terminal([table])]
    if runs > 1:
        found = grid(board, _named_and_best(list(shown["policy"]), marked, _MOST_ROWS - len(shown)))
        parts += ["", _grid_for_terminal(found, [labels[name] for name in found.ranks])]
    sentences = closing(analysis, overall, named)
    if hidden := int((~is_shown).sum()):
        sentences.append(f"{hidden} more {'policy' if hidden == 1 else 'policies'} ranked lower.")
    paragraph = textwrap.fill(printable(" ".join(sentences)), _WIDTH, break_on_hyphens=False)
    parts += ["", plain(paragraph), plain(f"For every table: {more}", "dim")]
    origin = textwrap.fill(printable(overall_table.origin), _WIDTH, break_on_hyphens=False)
    return Group(*parts, plain(origin, "dim"))


def grid(board: pd.DataFrame, policies: list[str]) -> Grid:
    """`board` is the primary metric's leaderboard."""
    problems = list(board["problem"].unique())
    lettered = dict(zip(ascii_uppercase[:_MOST_PROBLEMS], problems, strict=False))
    ranked = with_earned_ranks(board).dropna(subset="rank")
    ranks = ranked.set_index(["policy", "problem"])["rank"].to_dict()
    rows = {
        policy: [cell(ranks.get((policy, problem), "-")) for problem in lettered.values()]
        for policy in policies
    }
    return Grid(lettered, len(problems) - len(lettered), rows)


def _named_and_best(policies: list[str], named: Collection[str], count: int) -> list[str]:
    """In their order. All the named ones stay, even if they are more than `count`."""
    others = [name for name in policies if name not in named]
    best = others[: max(count - len(named), 0)]
    return [name for name in policies if name in named or name in best]


def _grid_for_terminal(found: Grid, names: list[str]) -> RenderableType:
    def line(name: str, cells: Iterable[str]) -> str:
        name = printable(name)
        if len(name) > _NAME_WIDTH:  # the settings of a grid differ at the end of their names
            name = f"{name[:10]}..{name[12 - _NAME_WIDTH :]}"
        return name.ljust(_NAME_WIDTH) + "".join(text.rjust(3) for text in cells)

    lines = [plain(line("Final rank on each problem", found.problems), "bold")]
    lines += map(plain, map(line, names, found.ranks.values()))
    # A no-break space keeps each letter with its name while the key is wrapped.
    key = [f"{letter}\xa0{name}" for letter, name in found.problems.items()]
    if found.left_out:
        key.append(f"and {found.left_out} more")
    wrapped = textwrap.fill(printable("; ".join(key)), _WIDTH, break_on_hyphens=False)
    return Group(*lines, plain(wrapped.replace("\xa0", " "), "dim"))
