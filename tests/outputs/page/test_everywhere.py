"""The page of every task, wherever it is opened and whatever it holds."""

import re
from datetime import date

import numpy as np
import polars as pl
import pytest
from axe_playwright_python.sync_playwright import Axe

import reportgen
from tests.support import binary, config_of

pytestmark = pytest.mark.xdist_group("browser")
EXAMPLES = [
    "tumours",
    "digits",
    "diabetes",
    "search",
    "tags",
    "nightly",
    "networks",
    "sweep",
    "programme",
    "conditions",
    "sums",
    "project",
]
MARKUP = """</script><img class=evil src=x onerror=alert(1)><a href="//x.invalid">%{x}</a>'"&amp;{{7*7}}"""


def unfold_and_draw(page):
    page.wait_for_selector("[aria-busy]", state="detached")
    page.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")
    for chart in page.locator(".chart:visible").all():
        chart.evaluate("(chart) => chart.scrollIntoView()")
        chart.locator(".main-svg").first.wait_for()


def sideways(page):
    return page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth")


@pytest.mark.parametrize("name", EXAMPLES)
def test_on_a_phone_the_verdict_fills_the_first_screen_and_nothing_scrolls_sideways(name, example, visit):
    result, folder = example(name)
    page, verdict = visit(folder, width=375, height=667), result.verdicts[0]
    shown = page.locator("#verdict :is(.headline, .lead)")
    assert shown.all_inner_texts() == [verdict.headline, *verdict.sentences]
    assert shown.last.evaluate("(last) => last.getBoundingClientRect().bottom") < 620
    best_first = result.to_polars("leaderboard")["run"]
    for cell, run in zip(page.locator(".board tbody:not(.trivial) td.primary").all(), best_first, strict=False):
        assert float(cell.get_attribute("data-value")) == result.value(run, result.primary_metric)
    unfold_and_draw(page)
    assert sideways(page) == 0


@pytest.mark.parametrize(
    ("name", "theme"),
    [*((name, "light") for name in EXAMPLES), ("tumours", "dark"), ("nightly", "dark"), ("production", "light")],
)
@pytest.mark.chromium_only
def test_axe_finds_no_serious_fault(name, theme, example, visit):
    page = visit(example(name).folder, color_scheme=theme, bypass_csp=True)
    unfold_and_draw(page)
    faults = Axe().run(page).response["violations"]
    assert [(f["id"], f["nodes"][0]["html"]) for f in faults if f["impact"] in ("serious", "critical")] == []


@pytest.mark.chromium_only
def test_without_scripts_the_verdict_tables_and_intervals_remain(example, visit):
    result, folder = example("tumours")
    page = visit(folder, java_script_enabled=False)
    assert page.inner_text(".headline") == result.verdicts[0].headline
    assert page.locator(".board .span:visible").count() == page.locator(".matrix:visible").count() == 4
    assert page.locator(".chart:visible, #switch:visible, #explorer:visible").count() == 0


@pytest.mark.parametrize(
    ("name", "paper"), [("tumours", "A4"), ("digits", "Letter"), ("diabetes", "A4"), ("diabetes", "Letter")]
)
@pytest.mark.chromium_only
def test_printing_draws_every_chart_and_cuts_nothing(name, paper, example, visit):
    page = visit(example(name).folder, color_scheme="dark")
    page.wait_for_selector("head script", state="attached")
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator(".chart:visible").count() == page.locator(".chart:visible:has(.main-svg)").count() > 3
    edges = "(all) => all.map((one) => one.getBoundingClientRect().right)"
    body, *parts = page.locator("body, table:visible, .main-svg:visible").evaluate_all(edges)
    assert max(parts) <= body + 1
    assert 3 <= len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) <= 12


def test_markup_in_every_text_field_stays_text(tmp_path, visit):
    text = {field: f"{field}{MARKUP}" for field in ("title", "run", "class", "column", "value", "id", "note", "key")}
    frames = [
        f.with_columns(pl.lit(text["value"]).alias(text["column"]), id=text["id"] + pl.col("id").cast(pl.String))
        for f in binary()
    ]
    config = config_of(
        *frames,
        run={"params": {text["key"]: MARKUP}, "notes": text["note"]},
        title=text["title"],
        description=MARKUP,
        labels={1: text["class"]},
        slices=[text["column"]],
        examples=2,
        gates=[{"metric": "f1", "min": 1}],
        history=tmp_path,
    )
    config["runs"][1]["name"] = text["run"]
    for day in (1, 2):
        reportgen.build(config, tmp_path, as_of=date(2026, 3, day))
    page = visit(tmp_path, width=375)
    for place in "10":
        page.select_option("#switch select", value=place)
        unfold_and_draw(page)
        assert page.locator('.evil, a:not(nav a, [href="./index.html"])').count() == 0 and sideways(page) == 0
    assert all(typed in page.inner_text("body") for typed in text.values())
    assert page.title() == text["title"]
    assert page.locator("#leaderboard .ytick text").text_content().startswith("run</")


def test_the_policy_forbids_the_network(example, visit):
    page = visit(example("tumours").folder)
    policy = page.get_attribute('[http-equiv="Content-Security-Policy"]', "content")
    assert policy.startswith("default-src 'none'") and not re.search(r"https?:|\*|unsafe-eval", policy)
    page.locator(".chart").first.scroll_into_view_if_needed()
    page.locator(".main-svg").first.wait_for()
    assert page.locator(".modebar-btn").count() == 0


def test_forty_runs_with_long_names_show_the_leaders_and_the_rest_on_demand(tmp_path, visit):
    config = config_of(*binary(2000, np.linspace(1, 2.5, 40)))
    for at, run in enumerate(config["runs"]):
        run["name"] = f"模型_gradient_boosting_depth{at}_learning_rate_0.05_مع_إيقاف_مبكر"
    reportgen.build(config, tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 5_000_000
    page = visit(tmp_path, width=375)
    rows = page.locator(".board tbody:not(.trivial) tr:visible")
    assert rows.count() == 10 and sideways(page) == 0
    assert page.locator("#errors .legend").text_content().strip().endswith("Charts show 8 of the 40 runs.")
    page.click("#leaderboard .unfold")
    assert rows.count() == 40


def test_each_of_a_thousand_classes_can_be_the_positive_one(tmp_path, visit):
    rng, truth = np.random.default_rng(0), np.arange(30_000) % 1000
    runs = [
        {"truth": truth, "prediction": np.where(rng.random(30_000) < right, truth, rng.permutation(truth))}
        for right in (0.7, 0.8)
    ]
    result, _ = reportgen.build(config_of(*runs), tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 5_000_000
    page = visit(tmp_path, "#positive=777")
    assert "777" in page.inner_text("#brief h2")
    assert page.is_visible(".headline") and all(
        page.is_visible(link.get_attribute("href")) for link in page.locator("nav a").all()
    )
    assert page.locator("#brief td").first.inner_text().startswith(f"{result.value('b', 'f1', '777'):.2f}")


@pytest.mark.parametrize(
    "frame",
    [
        {"truth": ["a", "b", "a"], "prediction": ["a", "a", "a"]},
        {"truth": [1, 1], "score": [0.2, 0.9]},
        {"truth": [0, 1, 1], "score": [-3.0, 8.0, 2.0]},
        {"truth": ["only"], "prediction": ["only"]},
    ],
    ids=["labels", "one class", "raw scores", "one row"],
)
def test_a_lone_run_with_little_to_show_still_makes_a_page(frame, tmp_path, visit):
    result, _ = reportgen.build(config_of(frame), tmp_path)
    page = visit(tmp_path)
    unfold_and_draw(page)
    assert page.inner_text(".headline") == result.verdicts[0].headline
    assert not re.search(r"\b(None|NaN|nan|null)\b", page.inner_text("main"))
