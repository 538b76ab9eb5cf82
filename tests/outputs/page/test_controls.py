"""The switch, the tables, the explainers and the explorer."""

import csv
import json
import re

import polars as pl
import pytest
from sklearn import metrics as sk

import reportgen
from reportgen.result import Slice
from tests.support import ROOT, binary, config_of

pytestmark = pytest.mark.xdist_group("browser")
FILES = {"size only": "size-only", "logistic": "logistic", "small tree": "tree", "naive Bayes": "naive-bayes"}


@pytest.fixture
def page(example, visit):
    return visit(example("tumours").folder)


def ranking(page):
    return page.locator(".board tbody:not(.trivial) .run").all_inner_texts()


def test_flipping_the_class_shows_that_classs_numbers_from_the_results(page, example, visit):
    folder = example("tumours").folder
    stored = json.loads((folder / "results.json").read_text("utf-8"))
    for place, positive in ((1, "benign"), (0, "malignant")):
        page.check(f'#switch [value="{place}"]')
        page.wait_for_selector("[aria-busy]", state="detached")
        assert page.url.endswith(f"#positive={positive}") and f"“{positive}”" in page.inner_text("#verdict")
        rows = [row for row in stored["metrics"] if row["slice"] is None and row["positive"] in (None, positive)]
        expected, runs = {(row["metric"], row["run"]): row["value"] for row in rows}, ranking(page)
        cells = page.locator("tr[data-metric] td").evaluate_all(
            "(all) => all.map((td) => [td.parentNode.dataset.metric, td.cellIndex - 1, td.firstChild.data])"
        )
        assert len(cells) == len(expected)
        for metric, at, text in cells:
            assert text == f"{expected[metric, runs[at]]:,.{len(text.partition('.')[2])}f}"
        matrix = page.locator('.matrix[data-run="logistic"] .count').all_inner_texts()
        assert matrix == [f"{expected[count, 'logistic']:.0f}" for count in ("tp", "fn", "fp", "tn")]
    assert visit(folder, "#positive=benign").is_checked('#switch [value="1"]')


def test_charts_draw_as_they_come_into_view_and_follow_the_switch(page, example):
    chart = page.locator('[data-chart="precisionRecall"]')
    assert chart.get_attribute("data-drawn") is None
    for place, positive in enumerate(["malignant", "benign"]):
        page.check(f'#switch [value="{place}"]')
        page.wait_for_selector("[aria-busy]", state="detached")
        chart.scroll_into_view_if_needed()
        chart.locator(".main-svg").first.wait_for()
        recall = chart.locator(".plot").evaluate("(plot) => plot.data.find((trace) => trace.name === 'logistic').x[0]")
        assert recall == pytest.approx(example("tumours").result.value("logistic", "recall", positive))


def test_a_column_sorts_best_first_and_then_the_other_way(page, example):
    best = sorted(ranking(page), key=lambda run: -example("tumours").result.value(run, "precision"))
    assert best != ranking(page)
    for expected in (best, best[::-1]):
        page.locator(".board").get_by_label("Sort by Precision").click()
        assert ranking(page) == expected


def test_a_metrics_name_opens_its_meaning_by_keyboard(page):
    page.locator(".board .term", has_text="Recall").press("Enter")
    assert "Of the real cases of “malignant”" in page.inner_text(".meaning:visible")
    page.keyboard.press("Escape")
    assert page.locator(".meaning:visible").count() == 0


def test_a_meaning_outlives_the_scroll_that_led_to_it_and_closes_on_the_next(page):
    """A browser reports a scroll a frame late, when the meaning may be open already."""
    term = page.locator(".board .term", has_text="Recall")
    for step, still_open in (("term.scrollIntoView({ block: 'center' }); term.click()", 1), ("scrollBy(0, 50)", 0)):
        term.evaluate(f"(term) => new Promise((done) => {{ addEventListener('scroll', () => done()); {step}; }})")
        assert page.locator(".meaning:visible").count() == still_open


def test_the_hierarchy_lights_what_feeds_the_chosen_metric(page):
    def lit():
        return set(page.locator("[data-node].lit").evaluate_all("(all) => all.map((node) => node.dataset.node)"))

    page.get_by_text("Precision, recall and F1, with this report’s numbers").click()
    assert lit() == {"f1", "precision", "recall", "tp", "fp", "fn"}
    page.press('[data-node="specificity"]', "Enter")
    assert lit() == {"specificity", "fp", "tn"}


def test_the_guide_gives_the_three_means(page):
    page.click("#guide summary >> nth=0")
    row = page.get_by_label("Three means", exact=True).locator("tbody tr").last
    assert row.locator("td").all_inner_texts() == ["0.505", "0.100", "0.020"]


def saved_table(page, name):
    with page.expect_download() as saving:
        page.get_by_label(f"Save CSV: {name}").first.click()
    return list(csv.DictReader(saving.value.path().read_text("utf-8-sig").splitlines()))


def test_a_saved_table_holds_the_data_with_its_intervals_differences_verdicts_and_class(example, visit):
    result, folder = example("tumours")
    page = visit(folder, "#positive=benign", width=375)
    rows = {row["Run"]: row for row in saved_table(page, "Leaderboard")}
    row, found = rows["logistic"], result.lookup.comparison("logistic", "f1", "benign")
    assert (float(row["F1"]), float(row["Recall"])) == tuple(
        result.value("logistic", own, "benign") for own in ("f1", "recall")
    )
    numbers = [float(row[name]) for name in ("F1 low", "F1 high", "vs baseline", "vs baseline low", "vs baseline high")]
    assert numbers == pytest.approx(
        [*result.interval("logistic", "f1", "benign"), found.difference, found.low, found.high], rel=1e-5
    )
    assert (row["vs baseline verdict"], row["Positive class"]) == ("better", "benign") and "baseline" in rows[
        "size only"
    ]["Run note"]
    assert saved_table(page, "By radius")[0]["Metric"] == "f1"


def test_a_chart_can_be_saved(page):
    with page.expect_download() as saving:
        page.get_by_text("Save image").first.click()
    assert saving.value.path().read_bytes().startswith(b"\x89PNG")


def open_explorer(page):
    if not page.is_visible("#explorer"):
        page.click("#explorer-title")


def type_in(page, **values):
    open_explorer(page)
    for name, value in values.items():
        page.fill(f'#explorer [name="{name}"]', str(value))


def tumours(file):
    truth, run = (pl.read_csv(ROOT / "examples" / "tumours" / f"{name}.csv") for name in ("truth", file))
    return truth.join(run, on="id").select("label", "p_malignant")


@pytest.mark.parametrize(
    ("positive", "prices", "percent"),
    [("malignant", (1, 10), ""), ("malignant", (1, 400), "2"), ("benign", (5, 2), "40")],
)
def test_the_explorer_finds_the_cheapest_of_all_runs_and_thresholds(positive, prices, percent, example, visit):
    page, cheapest = visit(example("tumours").folder, f"#positive={positive}"), {}
    for run, file in FILES.items():
        label, score = tumours(file)
        alarms, recall, _ = sk.roc_curve(label == positive, score if positive == "malignant" else -score)
        share = float(percent) / 100 if percent else (label == positive).mean()
        cheapest[run] = ((1 - share) * alarms * prices[0] + share * (1 - recall) * prices[1]).min()
    type_in(page, fpCost=prices[0], fnCost=prices[1], prevalence=percent)
    rows = saved_table(page, "Each run at its best threshold")
    assert {row["Run"]: float(row["Cost per case"]) for row in rows} == pytest.approx(cheapest)
    assert page.inner_text("#explorer .best").startswith(f"Cheapest: “{min(cheapest, key=cheapest.get)}”")


@pytest.mark.parametrize("positive", ["malignant", "benign"])
def test_the_explorers_lines_paste_into_the_config_and_give_its_counts(positive, example, visit, tmp_path):
    page = visit(example("tumours").folder, f"#positive={positive}")
    type_in(page, fpCost=3, fnCost=7)
    page.select_option('#explorer [name="run"]', "naive Bayes")
    page.press('#explorer [name="threshold"]', "ArrowLeft")
    costs, entry = page.locator("#explorer [data-line]").all_inner_texts()
    text = (ROOT / "configs/tumours.yaml").read_text("utf-8").replace("runs:\n", f"runs:\n  {entry}\n")
    text = re.sub("costs: .*", costs, text).replace("../examples", str(ROOT / "examples"))
    (tmp_path / "config.yaml").write_text(text, "utf-8")
    result, counts = reportgen.evaluate(tmp_path / "config.yaml"), page.locator("[data-count]").all_inner_texts()
    assert list(map(float, counts)) == [
        result.value("naive Bayes, tuned", own, positive) for own in ("tp", "fn", "fp", "tn")
    ]
    shown = float(page.inner_text('[name="costText"]'))
    assert shown == pytest.approx(result.value("naive Bayes, tuned", "cost", positive), rel=5.1e-3)


def test_a_typed_share_is_worked_into_the_costs_for_the_config(page):
    share = (tumours("logistic")["label"] == "malignant").mean()
    type_in(page, fpCost=3, fnCost=7, prevalence=5)
    costs = re.findall(r"f[pn]: ([\d.]+)", page.inner_text('#explorer [data-line="costs"]'))
    assert list(map(float, costs)) == pytest.approx([3 * 0.95 / (1 - share), 7 * 0.05 / share], rel=1e-5)


def test_the_explorer_finds_the_best_f_beta_and_resets(page):
    open_explorer(page)
    start, (label, score) = page.inner_text("#explorer .outcome"), tumours("logistic")
    type_in(page, beta=1)
    precision, recall, _ = sk.precision_recall_curve(label == "malignant", score)
    assert page.inner_text("#explorer .best").endswith(
        f"with {(5 * precision * recall / (4 * precision + recall)).max():.3f}."
    )
    page.click("#explorer [type=reset]")
    page.wait_for_function("() => document.querySelector('#explorer .best').textContent.startsWith('Cheapest')")
    assert page.inner_text("#explorer .outcome") == start


@pytest.mark.parametrize(
    ("typed", "why"),
    [
        ({"fnCost": "1,000"}, "no comma"),
        ({"fnCost": -1}, "0 or more"),
        ({"prevalence": 100}, "below 100"),
        ({"fpCost": 0, "fnCost": 0}, "above 0"),
    ],
)
def test_bad_input_says_why_and_shows_no_stale_answer(typed, why, page):
    type_in(page, **typed)
    assert why in page.inner_text("#explorer .fault") and not page.is_visible("#explorer .best")


def test_settings_and_sorting_survive_a_switch_and_a_reload(page):
    def typed():
        return [page.input_value(f'[name="{name}"]') for name in ("fpCost", "fnCost", "prevalence")]

    type_in(page, fpCost=2, fnCost=30, prevalence=5)
    page.locator(".board").get_by_label("Sort by Run").click()
    page.check('#switch [value="1"]')
    page.wait_for_selector("[aria-busy]", state="detached")
    assert typed() == ["30", "2", "95"] and ranking(page) == sorted(FILES)
    page.check('#switch [value="0"]')
    page.reload()
    page.wait_for_selector("html[data-ready]")
    assert typed() == ["2", "30", "5"] and ranking(page) == sorted(FILES)


def test_a_phone_has_section_links_the_cost_beside_the_slider_and_a_cue_where_a_table_scrolls(example, visit):
    page = visit(example("tumours").folder, width=375, height=667)
    page.locator("nav a:visible", has_text="Slices").click()
    assert 0 <= page.locator("#slices h2").bounding_box()["y"] < 200
    page.wait_for_selector("#slices .table.scrolls")
    assert page.locator("#leaderboard .table.scrolls:visible").count() == 0
    open_explorer(page)
    cost, slider = (page.locator(f'[name="{name}"]').bounding_box()["y"] for name in ("costText", "threshold"))
    assert 0 < slider - cost < 60


def test_a_sweep_opens_on_what_to_ship_and_then_on_what_mattered(example, visit):
    result, folder = example("sweep")
    page = visit(folder, height=900)
    assert result.recommended in page.inner_text(".headline")
    title = page.locator("#effects figcaption b").first
    assert "“learning_rate” matters" in title.inner_text() and title.bounding_box()["y"] < 2 * 900


def test_the_leaderboard_is_filtered_by_a_setting(example, visit):
    result, folder = example("sweep")
    page = visit(folder)
    page.fill(".filter", "tanh batch_size=32")
    wanted = [run.name for run in result.runs if (run.params["activation"], run.params["batch_size"]) == ("tanh", 32)]
    assert sorted(page.locator(".board tbody .run:visible").all_inner_texts()) == wanted != []


def test_the_reader_chooses_the_slices_metric_and_an_empty_slice_says_so(tmp_path, visit):
    frames = [
        frame.with_columns(region=pl.when(pl.col("truth") == 0).then("region").otherwise(pl.lit("north")))
        for frame in binary()
    ]
    result = reportgen.build(config_of(*frames, slices=["region"]), tmp_path).result
    page = visit(tmp_path)
    south = page.locator("#slices tr:visible", has_text="south")
    assert south.locator("td").all_inner_texts()[1:] == ["none to find"] * 2
    assert "few cases" in south.inner_text() and "0 “1”" in south.inner_text()
    page.select_option("[data-chooses]", "accuracy")
    expected = result.lookup.value(result.standings[0].order[0], "accuracy", None, Slice("region", "south"))
    assert float(south.locator("td").nth(1).get_attribute("data-value")) == expected
