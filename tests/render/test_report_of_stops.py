"""In a real browser: a report of screening on a phone, and what the page keeps and prints."""

import io
import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import pytest

import arb
from arb.api.bench import prepare
from arb.contracts.records import Benchmark
from arb.store import archive

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
NOTE = "these columns are learnt from as text, and this note is as long as such notes are"


@pytest.fixture(scope="module")
def results():
    """The archive's runs of the suite."""
    plan, _ = prepare([], None, {"suite": "screening@2", "baselines": True})
    found = archive.read(plan.archive, plan.manifest)
    records = {series: dict(enumerate(runs)) for series, runs in found.items()}
    rows = arb.Results(Benchmark(plan.manifest, records, {})).runs.groupby("problem")["complexity"]
    known = {"positive_rate": 0.1, "columns": 1, "features": 1, "details": {}, "notes": [NOTE]}
    facts = {name: known | {"rows": int(count)} for name, count in rows.first().items()}
    return arb.Results(Benchmark(plan.manifest, records, facts))


@pytest.fixture(scope="module")
def page(browser, results, tmp_path_factory):
    arb.report(results, path := tmp_path_factory.mktemp("report") / "r.html")
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], **PHONE)
    context.set_default_timeout(180_000)  # for a busy machine
    (page := context.new_page()).goto(path.as_uri())
    return page


def traces(page, role, value):
    return dict(
        page.evaluate(f"chart.data.filter(t => t.meta == '{role}').map(t => [t.name, {value}])")
    )


def point_at(page, rows):
    page.evaluate("chart.scrollIntoView()")
    box = page.locator("#chart").bounding_box()
    x = page.evaluate(f"(axis => axis._offset + axis.d2p({rows}))(chart._fullLayout.xaxis)")
    page.wait_for_timeout(100)  # plotly reads a place only every 50 ms
    return box["x"] + x, box["y"] + 200


@pytest.mark.slow
def test_a_phones_first_screen_says_which_rule_to_trust(page):
    page.evaluate("scrollTo(0, 0)")
    box, text = page.locator("#closing").bounding_box(), page.inner_text("#closing")
    assert box["y"] + box["height"] < 740 and NOTE in page.inner_text("#notes")
    assert text.startswith("pool-top ranks 1 of 6 overall") and "rule is proved" in text
    assert "streak, knee and buscar stop sooner, but rank lower because they miss too often" in text
    first = page.locator(".board tbody tr.leads:visible .policy").all_inner_texts()
    assert first and all("breaks its promise elsewhere" in name for name in first)
    assert "censored" not in page.inner_text("main").lower()
    assert "stops with fewer labels, unless" in page.inner_text("#pairwise")
    assert page.inner_text("#checkpoint-labels").endswith(" rows read")
    page.tap("#overall th >> text=promise")
    verdicts = page.locator("#overall tbody td:last-child").all_inner_texts()
    assert verdicts == ["proved"] * 2 + ["open"] + ["broken"] * 3


@pytest.mark.slow
def test_stars_are_at_the_medians_and_the_download_explains_them(page, results):
    page.select_option("#problem", "clinc-out-of-scope")
    runs = results.runs.query("problem == 'clinc-out-of-scope'")
    assert traces(page, "stop", "t.x[0]") == runs.groupby("policy")["labels"].median().to_dict()
    drawn = arb.plot(results, problem="clinc-out-of-scope").lines
    ends = {line.get_label(): line.get_ydata()[-1] for line in drawn if line.get_gid()}
    assert traces(page, "stop", "t.y[0]") == pytest.approx(ends, abs=1e-4)
    with page.expect_download() as download:
        page.tap("#download")
    texts = {node.text for node in ET.parse(download.value.path()).iter()}
    assert {"rows read (a star is the median stop)", "promised: recall = 0.95"} <= texts


def test_the_tooltip_and_the_list_agree_on_a_curve_that_has_stopped(page, results):
    page.select_option("#problem", "polish-bankruptcy")
    page.touchscreen.tap(*point_at(page, 2512))
    page.wait_for_selector('.hoverlayer .legendtitletext:text-is("2,512")')
    tips = dict(x.split(" : ") for x in page.locator(".hoverlayer .legendtext").all_text_contents())
    assert tips == {name: page.inner_text(f'[data-policy="{name}"] .value') for name in tips}
    there = results.curves.query("problem == 'polish-bankruptcy' and budget == 2512")
    means = {name: float(text.split()[0]) for name, text in tips.items()}
    assert means == pytest.approx(there.groupby("policy")["recall"].mean().to_dict(), abs=6e-4)
    assert tips["streak"].endswith(", stopped")


def test_no_line_runs_through_the_promise(page):
    words = page.locator("#chart .annotation-text").bounding_box()
    line = page.locator("#chart .shapelayer path").first.bounding_box()
    assert words["y"] + words["height"] <= line["y"]


@pytest.mark.parametrize("section", ["#ranks", "#pairwise"])
def test_the_matrices_sort_and_copy_and_keep_their_names_in_view(page, results, section):
    page.click(f"{section} th >> text=policy")
    page.locator(f"{section} thead th").nth(2).click()
    page.click(f"{section} >> text=Copy as CSV")
    rows = pd.read_csv(io.StringIO(page.evaluate("navigator.clipboard.readText()")), index_col=0)
    name, values = rows.columns[1], rows.iloc[:, 1].dropna().astype(str)
    values = values.str.split().str[0].astype(float)
    if section == "#ranks":
        expected = results.leaderboard().set_index(["problem", "policy"])["rank"][name]
    else:
        expected = results.pairwise().set_index(["rival", "policy"])["probability"][name]
    assert values.is_monotonic_increasing
    assert values.to_dict() == pytest.approx(expected.to_dict(), abs=0.006)
    page.locator(f"{section} .scroll").evaluate("box => box.scrollLeft = 1000")
    assert page.locator(f"{section} tbody th").first.bounding_box()["x"] >= 0


@pytest.mark.slow
def test_choices_are_kept_or_cleared_whole_and_few_bands_are_darker(page):
    page.locator(".board >> text=Copy as CSV").first.click()
    page.wait_for_selector("text=Copied.")
    page.select_option("#problem", "wilt")
    assert not page.get_by_text("Copied.", exact=True).count()

    page.mouse.click(*point_at(page, 1000))
    page.mouse.move(*point_at(page, 3162), steps=3)
    page.wait_for_selector('.hoverlayer .legendtitletext:text-is("3,162")')
    assert page.inner_text("#checkpoint-labels") == "1,000 rows read"

    for name in ("knee", "streak", "pool-random", "pool-target"):
        page.uncheck(f'[data-policy="{name}"] input')
    fills = page.evaluate("chart.data.filter(t => t.fill).map(t => t.fillcolor.slice(-2))")
    assert [int(alpha, 16) / 255 for alpha in fills] == pytest.approx([0.15] * 2, abs=0.005)
    page.check("#all")
    page.click("#overall th >> text=score")
    before = page.inner_text("main")
    page.reload()
    page.wait_for_function("() => chart.layout?.title.text == 'recall on wilt'")
    assert page.inner_text("main") == before and page.is_checked("#all")


def test_no_small_table_is_split_over_pages(page, on_paper):
    page.uncheck("#all")
    sheets = on_paper(page)
    for heading, end in [
        ("Overall, on 7", "Score: the geometric"),
        ("Final rank on each", "A banking-fraud"),
        ("Labels at the stop (", "Stopped: the runs"),
        ("PAC audit", "Rounds: the median"),
        ("Who beats whom", "take no part"),
    ]:
        assert any(heading in sheet and end in sheet for sheet in sheets), heading


@pytest.mark.slow
def test_without_a_finished_run_there_is_no_chart(visit, invented):
    page = visit(invented({("p", "a"): [np.nan] * 2}))
    page.wait_for_selector("#no-chart")
    assert not any(map(page.is_visible, ["#chart", "#checkpoint", "#download"]))
