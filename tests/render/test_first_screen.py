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
from arb.render.figures.plots import Choices
from arb.render.tables import table as tables
from arb.render.tables import terminal
from arb.render.tables.choosing import View, first_screen
from arb.render.tables.latex import as_latex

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
    assert set(POLICIES) <= set(text.partition("Score:")[0].split())
    overall_row, by_problem = (line for line in lines if "> " in line)
    assert overall_row.split()[:3] == [str(rank), ">", "uniform"]
    assert by_problem.split() == [">", "uniform", *[str(rank)] * 13]
    saving = 1.3 ** (2 * (POLICIES.index("passive-kernel") - POLICIES.index("uniform")))
    prose = " ".join(text.split())
    assert f"uniform ranks {rank} of {len(POLICIES)} overall" in prose and "none of 13" in prose
    assert f"It needs {saving:.1f} times fewer labels than passive-kernel" in prose
    assert lines[-2].endswith("arb leaderboard") and lines[-1].startswith("Experiment")


def test_the_caption_says_why_score_and_saving_may_disagree(invented):
    curves = {"passive-kernel": [0.3, 0.1, 0.03], "early": [0.1, 0.06, 0.05]}
    curves["late"] = [0.4, 0.2, 0.01]
    regrets = {(p, policy): [curve] * 2 for p in "pq" for policy, curve in curves.items()}
    results = invented(regrets, (100, 1000, 10_000))
    early, late = (results.overall().set_index("policy").loc[name] for name in ("early", "late"))
    assert early.score < late.score and early.saving < late.saving
    prose = " ".join(terminal.as_text(first_screen(analysis_of(results), [], "")).split())
    assert "over all checkpoints from 100 to 10,000 labels" in prose
    assert "the same regret, at the last checkpoint alone" in prose


def test_the_screen_says_when_the_models_differ(invented):
    curves = {"pool-random:learner=a": [0.7, 0.8], "chooser:learner=a": [0.8, 0.9]}
    curves |= {"pool-random": [0.7, 0.8], "own": [0.6, 0.75]}
    aucs = {(p, policy): [curve] * 2 for p in "pq" for policy, curve in curves.items()}
    analysis = analysis_of(invented(aucs, (100, 1000), on_pools=True))

    def prose(named):
        return " ".join(terminal.as_text(first_screen(analysis, [named], "")).split())

    assert re.search(
        r"as many labels as pool-random \(.*?\), but their models differ", prose("own")
    )
    assert re.search(
        r"fewer labels than pool-random:learner=a \([^)]*\)\. ", prose("chooser:learner=a")
    )
    for view, marked in [
        (View("overall"), {"own"}),
        (View("efficiency"), {"own"}),
        (View("overall", reference="own"), set(curves) - {"own"}),
    ]:
        (table,) = view.of(analysis).tables
        assert set(table.cells.query("note == 'another model'")["policy"]) == marked
        assert "Another model: the policy's model differs" in table.legend


def test_counts_of_labels_have_one_form_and_the_stops_are_counted(audited):
    results = audited({("p", "soon"): (23_879, 0), ("p", "late"): (8_690_000, 0)}, runs=11)
    views = [View(), View("overall"), View("labels", target=0.1)]
    shown = [table for view in views for table in view.of(analysis_of(results)).tables]
    text = terminal.as_text(tables.for_terminal(shown))
    assert re.search(r"soon +11/11 +2\.39e4 +2\.39e4 to 2\.39e4 +2\.39e2", text)
    assert "8.69e6" in text and not re.search(r"\d{4}", text.partition("Experiment")[0])


@pytest.mark.slow
def test_a_named_policy_shows_however_many_beat_it(invented):
    regrets = {(f"p{k}", f"policy {n}"): [n / 99, n / 98] for n in range(1, 31) for k in range(25)}
    text = terminal.as_text(first_screen(analysis_of(invented(regrets)), ["policy 30"], "more"))
    assert text.count("> policy 30") == 2 and "policy 20" not in text
    assert "15 more policies" in " ".join(text.split()) and max(map(len, text.splitlines())) <= 80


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


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_matrix_fits_one_page_of_latex(results):
    body = "\n".join(map(as_latex, View("matrix").of(analysis_of(results)).tables))
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    Path("paper.tex").write_text(f"{start}\n{body}\n\\end{{document}}")
    log = subprocess.run(["pdflatex", "-halt-on-error", "paper"], capture_output=True, text=True)
    assert log.returncode == 0 and "(1 page" in log.stdout and "Overfull" not in log.stdout
    assert body.count(r"\textbf") == 2 * 13


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_every_other_table_fits_the_page_of_latex_too(results, invented, audited):
    long = "smooth-rank:exploration=0.1,holder_constant=2"
    regrets = {("p", f"policy {n}"): np.outer([1, 1.2, 1.4], [0.3, n / 300]) for n in range(1, 60)}
    regrets["p", "passive-kernel"] = [[0.1, 0.05]] * 3
    regrets["p", long] = [[0.0001234, 0.0001234]] * 2 + [[np.nan] * 2]
    stops = {("p", long): (10**10, 30), ("p", "continuous-smooth-rank"): (50, 2)}
    chosen = [
        (results, ["overall", "efficiency"]),
        (invented(regrets, (100, 1000)), ["problems", "overall", "efficiency"]),
        (audited(stops), ["problems", "overall", "pairwise", "tests"]),
    ]
    shown = [View(name).of(analysis_of(one)).tables for one, names in chosen for name in names]
    body = "\n".join(as_latex(table) for found in shown for table in found)
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    Path("paper.tex").write_text(f"{start}\n{body}\n\\end{{document}}")
    log = subprocess.run(["pdflatex", "-halt-on-error", "paper"], capture_output=True, text=True)
    assert log.returncode == 0 and not re.findall("Overfull.*", log.stdout)
    typeset = re.sub("^%.*", "", body, flags=re.M)
    assert r"\ensuremath{\leq} 0." in typeset and "textless" not in typeset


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
