"""The first screen, and the table and figures for a paper."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import arb
from arb.api.bench import prepare
from arb.api.figures import figure
from arb.api.results import analysis_of
from arb.cli.plot import frame_from
from arb.render import tables, terminal
from arb.render.choosing import View, first_screen
from arb.render.plots import Choices

STANDARD = prepare([], None, {"suite": "standard", "baselines": True})[0].manifest
POLICIES = [policy.name for policy in STANDARD.policies]


@pytest.fixture(scope="module")
def results(invented):
    """Each policy has 1.3 times the regret of the one before, but the first two are the same."""
    rng, budgets = np.random.default_rng(0), np.array([100, 1000, 10_000])
    regrets = {}
    for problem in STANDARD.problems:
        luck = rng.uniform(0.9, 1.1, (20, 1))
        for place, policy in enumerate(POLICIES):
            regrets[problem.name, policy] = luck * 0.1 * 1.3 ** max(place, 1) / np.sqrt(budgets)
    return invented(regrets, budgets.tolist())


def test_the_first_screen_marks_the_named_policy_and_says_how_it_did(results):
    text = terminal.as_text(first_screen(analysis_of(results), ["uniform"], "arb leaderboard"))
    lines, rank = text.splitlines(), POLICIES.index("uniform") + 1
    assert len(lines) <= 45 and max(map(len, lines)) <= 80
    overall_row, by_problem = (line for line in lines if "> " in line)
    assert overall_row.split()[:3] == [str(rank), ">", "uniform"]
    assert by_problem.split() == [">", "uniform", *[str(rank)] * 13]
    saving = 1.3 ** (2 * (POLICIES.index("passive-kernel") - POLICIES.index("uniform")))
    prose = " ".join(text.split())
    assert f"uniform ranks {rank} of {len(POLICIES)} overall" in prose and "none of 13" in prose
    assert f"It needs {saving:.1f} times fewer labels than passive-kernel" in prose
    assert lines[-2].endswith("arb leaderboard") and lines[-1].startswith("Experiment")


def test_a_named_policy_shows_however_many_beat_it(invented):
    regrets = {(f"p{k}", f"policy {n}"): [n / 99, n / 98] for n in range(1, 31) for k in range(25)}
    text = terminal.as_text(first_screen(invented(regrets), ["policy 30"], "more"))
    assert text.count("> policy 30") == 2 and "policy 20" not in text
    assert "17 more policies" in " ".join(text.split()) and max(map(len, text.splitlines())) <= 80


def test_the_matrix_has_every_mean_with_the_best_and_its_ties_in_bold(results):
    frame, blocks = View("matrix").of(analysis_of(results))
    cells = {}
    for block in blocks:
        rows = [re.split(r" *\| *", line)[1:-1] for line in tables.as_markdown(block).splitlines()]
        heading, _, *body = filter(None, rows)
        cells |= {(row[0], p): x for row in body for p, x in zip(heading[1:], row[1:], strict=True)}
    assert len(cells) == len(frame) == 13 * len(POLICIES)
    for row in frame.itertuples():
        assert float(cells[row.problem, row.policy].strip("*")) == pytest.approx(
            row.mean, rel=0.005
        )
    assert {policy for (_, policy), text in cells.items() if "**" in text} == set(POLICIES[:2])
    assert max(map(len, terminal.as_text(tables.for_terminal(blocks)).splitlines())) <= 80


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_matrix_fits_one_page_of_latex(results):
    body = "\n".join(map(tables.as_latex, View("matrix").of(analysis_of(results)).tables))
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    Path("paper.tex").write_text(f"{start}\n{body}\n\\end{{document}}")
    log = subprocess.run(["pdflatex", "-halt-on-error", "paper"], capture_output=True, text=True)
    assert log.returncode == 0 and "(1 page" in log.stdout and "Overfull" not in log.stdout
    assert body.count(r"\textbf") == 2 * 13


def test_a_figure_takes_a_size_and_limits(results):
    frame = frame_from("3.3x3.5", "200, 5e3", "0.002,0.1")
    made = figure(results, "curves", Choices(problem="sine", policy=POLICIES[:9]), frame)
    made.draw_without_rendering()
    (ax,), (legend,) = made.axes, made.legends
    assert tuple(made.get_size_inches()) == (3.3, 3.5) and len(legend.texts) == 9
    assert (*ax.get_xlim(), *ax.get_ylim()) == pytest.approx((200, 5000, 0.002, 0.1))
    box = legend.get_window_extent()
    assert box.x0 >= 0 and box.x1 <= made.bbox.x1 and box.y1 <= ax.get_tightbbox().y0


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (("7", None, None), "two numbers"),
        (("800x600", None, None), "in inches"),
        ((None, "9,1", None), "lower limit first"),
        ((None, None, "0,1"), "logarithmic"),
    ],
)
def test_a_wrong_size_or_limit(results, texts, cause):
    with pytest.raises(arb.InputError, match=cause):
        figure(results, "curves", Choices(problem="sine"), frame_from(*texts))
