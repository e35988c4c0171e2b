"""The report as a reader uses it: menus, keyboard, pointer, phone, paper and clipboard."""

import io
import re
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import arb
from arb.analysis import overall
from arb.render import report

BUDGETS = (10, 100, 1000)
PATIENCE = 180_000  # milliseconds, for a busy machine
NO_SCRIPTS = {"java_script_enabled": False}
GRID = [f"grid:cells={cells}" for cells in (10, 16, 2, 20, 4, 64, 8, 32, 128)]


@pytest.fixture(scope="module")
def results(invented):
    rng = np.random.default_rng(0)
    scales = {"easy": [0.3, 0.01, 1e-6], "hard": [0.3, 0.2, 0.1]}
    regrets = {
        (problem, policy): rng.uniform(0.5, 1 + place / 9, (12, 3)) * scale
        for problem, scale in scales.items()
        for place, policy in enumerate(GRID)
    }
    return invented(regrets, BUDGETS)


@pytest.fixture(scope="module")
def address(results, tmp_path_factory):
    arb.report(results, path := tmp_path_factory.mktemp("report") / "r.html", reference=GRID[0])
    return path.as_uri()


@pytest.fixture
def visit(browser, address):
    contexts = []

    def open_page(results=None, **options):
        if results:
            arb.report(results, "report.html")
        contexts.append(browser.new_context(**options))
        contexts[-1].set_default_timeout(PATIENCE)
        page = contexts[-1].new_page()
        page.goto(Path("report.html").absolute().as_uri() if results else address)
        return page

    yield open_page
    for context in contexts:
        context.close()


@pytest.fixture(scope="module")
def loaded(browser, address):
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    context.set_default_timeout(PATIENCE)
    (page := context.new_page()).goto(address)
    return page


@pytest.fixture
def page(loaded):
    """One page for most tests, since loading takes seconds. Its choices start afresh."""
    loaded.emulate_media(media="screen", color_scheme="light")
    loaded.evaluate("""() => {
        for (const box of document.querySelectorAll("#curves-legend input")) box.checked = true;
        for (const menu of document.querySelectorAll("select")) menu.selectedIndex = 0;
        choose();
    }""")
    return loaded


def drawn(page):
    return page.evaluate("chart.data.filter(t => t.marker).map(t => t.name)")


def column(page, table, number):
    cells = page.locator(f"{table} tbody tr:visible td:nth-child({number})").all_inner_texts()
    return [text.strip() for text in cells]


def test_menus_chart_and_tables_agree_also_after_going_back(page, results):
    page.select_option("#problem", "hard")
    for policy in GRID[:6]:
        page.uncheck(f'[data-policy="{policy}"] input')
    page.select_option("#problem", "easy")
    assert drawn(page) == GRID[6:]
    page.select_option("#problem", "hard")
    Path("other.html").write_text("elsewhere")
    page.goto(Path("other.html").absolute().as_uri())
    page.go_back()
    page.wait_for_function("() => chart.layout?.title.text == 'regret on hard'")
    assert page.input_value("#problem") == "hard" and drawn(page) == GRID[6:]
    headings = page.locator("#by-problem h3:visible").all_inner_texts()
    assert len(headings) == 2 and all(text.endswith(", on hard") for text in headings)
    expected = results.leaderboard().query("problem == 'hard'")["mean"].tolist()
    means = column(page, ".board", 4)[:9]
    assert list(map(float, means)) == pytest.approx(expected, rel=0.005)

    page.select_option("#metric", label="active cells (a diagnostic)")
    assert page.evaluate("chart.layout.yaxis.title.text") == "active cells (a diagnostic)"
    assert not page.locator(".board:visible").count()


def test_hovering_gives_every_visible_policy_with_its_interval(page):
    page.uncheck(f'[data-policy="{GRID[0]}"] input')

    def hover(checkpoint):
        point = page.locator("#chart .point").nth(checkpoint)
        point.scroll_into_view_if_needed()
        box = point.bounding_box()
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)
        page.wait_for_selector(f'.hoverlayer .legendtitletext:text-is("{BUDGETS[checkpoint]:,}")')
        return page.locator(".hoverlayer .legendtext").all_text_contents()

    overlapping = hover(0)
    assert sorted(text.split(" : ")[0] for text in overlapping) == sorted(GRID[1:])
    assert all(re.search(r"0\.\d+ \(0\.\d+ to 0\.\d+\)$", text) for text in overlapping)
    assert {text.split(" : ")[1] for text in hover(2)} == {"< 0.0001"}


def test_the_keyboard_alone_reads_a_value_and_hides_a_curve(page, results):
    page.fill("#checkpoint", "2")
    page.focus("#all")
    for key in ("Tab", "ArrowLeft", "Tab", "Space"):
        page.keyboard.press(key)
    first, second = results.overall()["policy"][:2]
    assert first not in drawn(page) and page.inner_text("#checkpoint-labels") == "100 labels"
    row = results.leaderboard(budget=100).query("problem == 'easy' and policy == @second").iloc[0]
    shown = re.findall(r"[\d.]+", page.inner_text(f'[data-policy="{second}"] .value'))
    assert list(map(float, shown)) == pytest.approx(
        row[["mean", "low", "high"]].tolist(), rel=0.005
    )


def test_on_a_phone_a_swipe_scrolls_and_the_plot_fits(visit):
    page = visit(viewport={"width": 740, "height": 360}, has_touch=True, is_mobile=True)
    page.set_viewport_size({"width": 360, "height": 740})
    page.wait_for_function("() => chart._fullLayout.width <= 360")
    assert page.evaluate("chart._fullLayout._size.w") > 230
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    page.evaluate("chart.scrollIntoView()")
    top, axis = page.evaluate("[scrollY, chart._fullLayout.xaxis.range]")
    touch = page.context.new_cdp_session(page)
    for kind, heights in (("Start", [300]), ("Move", range(290, 100, -10)), ("End", [None])):
        for y in heights:
            points = [{"x": 180, "y": y}] if y else []
            touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    page.wait_for_function(f"() => scrollY > {top} + 100")
    assert page.evaluate("chart._fullLayout.xaxis.range") == axis


def test_dark_mode_and_print_have_their_styles(page):
    def style(selector, name):
        return page.locator(selector).first.evaluate(f"node => getComputedStyle(node).{name}")

    page.emulate_media(color_scheme="dark")
    page.wait_for_function("() => chart.layout.paper_bgcolor == '#16181c'")
    assert style("body", "backgroundColor") == "rgb(22, 24, 28)"
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert style("body", "backgroundColor") == "rgb(255, 255, 255)"
    assert page.evaluate("chart.layout.paper_bgcolor") == "#fff"
    assert style(".chart", "breakInside") == style("tr", "breakInside") == "avoid"
    assert style("h3", "breakAfter") == "avoid" and not page.locator("#download").is_visible()


def test_a_figure_is_downloaded_and_a_table_copied(page, results):
    page.uncheck(f'[data-policy="{GRID[0]}"] input')
    with page.expect_download() as download:
        page.click("#download")
    assert download.value.suggested_filename == "arb-regret-easy.svg"
    texts = {node.text for node in ET.parse(download.value.path()).iter()}
    assert texts & set(GRID) == set(GRID[1:]) and "regret on easy" in texts

    def copied(style):
        page.click(f"#overall >> text=Copy as {style}")
        return page.evaluate("navigator.clipboard.readText()")

    scores = pd.read_csv(io.StringIO(copied("CSV")))["score"].tolist()
    assert scores == pytest.approx(results.overall()["score"].tolist(), rel=0.005)
    assert copied("LaTeX").count("grid:cells=") >= 9 and r"\toprule" in copied("LaTeX")


def test_names_sort_by_their_numbers_and_have_their_own_colours(page):
    page.click("#overall th >> text=policy")
    assert [int(name[11:]) for name in column(page, "#overall", 2)] == [
        2,
        4,
        8,
        10,
        16,
        20,
        32,
        64,
        128,
    ]
    assert len(set(page.evaluate("chart.data.filter(t => t.marker).map(t => t.line.color)"))) == 9
    provenance = page.text_content("#provenance")
    assert f"--reference {GRID[0]}" in provenance and "defaults included" in provenance


def test_an_audit_leads_with_the_stops_and_the_promise(visit, audited):
    stops = {"hasty": (50, 30), "lucky": (500, 2), "sound": (5000, 0)}
    page = visit(audited({("p", policy): stop for policy, stop in stops.items()}))
    assert "ε = 0.1" in page.inner_text("#promise")
    top = page.locator("h3", has_text="Labels at the stop").bounding_box()["y"]
    assert top < page.locator("#chart").bounding_box()["y"]
    ends = page.evaluate(
        "chart.data.filter(t => t.marker).map(t => [t.x.at(-1), t.marker.symbol.at(-1)])"
    )
    assert ends == [[100, "star"], [1000, "star"], [10_000, "star"]]
    assert page.evaluate("chart.layout.shapes[0].y0") == 0.1
    assert "Open means" in page.inner_text("main") and "Per H: the labels" in page.inner_text(
        "main"
    )
    for expected in (["kept", "open", "broken"], ["broken", "open", "kept"]):
        page.click("#overall th >> text=promise")
        assert column(page, "#overall", 5) == expected


def test_missing_runs_and_single_runs_are_warned_of_and_not_ranked(visit, invented):
    page = visit(
        invented({("p", "a"): [0.1, 0.2, 0.3, np.nan], ("p", "b"): [0.2, 0.1]}), **NO_SCRIPTS
    )
    assert "lacks 2 of its 8 runs" in page.inner_text("header")
    assert "1 run failed" in page.inner_text("header")
    page = visit(invented({("p", "random"): [0.3], ("p", "b"): [0.01]}), **NO_SCRIPTS)
    assert "no ranks" in page.inner_text("header") and not page.locator(".leads").count()
    assert column(page, "#overall", 1) == ["-", "-"]


def test_who_beats_whom_stays_small_with_many_policies(visit, invented, monkeypatch):
    rng, compared, pairwise = np.random.default_rng(0), [], overall.pairwise
    monkeypatch.setattr(
        "arb.api.reporting.pairwise",
        lambda *given: compared.append(pairwise(*given)) or compared[0],
    )
    page = visit(invented({("p", f"policy {n}"): rng.random(3) for n in range(30)}), **NO_SCRIPTS)
    assert len(compared[0]) == report.MOST_RIVALS * (report.MOST_RIVALS - 1)
    assert "all but the best 20" in page.inner_text("#pairwise")
    assert len(column(page, "#overall", 2)) == 30
