"""The switch, the tables, the explainers and the explorer."""

import csv
import json

import polars as pl
import pytest
from sklearn import metrics as sk

import reportgen
from reportgen.result import Slice
from tests.support import ROOT, binary, config_of

pytestmark = pytest.mark.xdist_group("browser")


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


def test_the_hierarchy_lights_what_feeds_the_chosen_metric(page):
    def lit():
        return set(page.locator("[data-node].lit").evaluate_all("(all) => all.map((node) => node.dataset.node)"))

    assert lit() == {"f1", "precision", "recall", "tp", "fp", "fn"}
    page.press('[data-node="specificity"]', "Enter")
    assert lit() == {"specificity", "fp", "tn"}


def test_the_guide_gives_the_three_means(page):
    row = page.get_by_label("Three means", exact=True).locator("tbody tr").last
    assert row.locator("td").all_inner_texts() == ["0.505", "0.100", "0.020"]


def test_tables_and_charts_can_be_saved(page):
    with page.expect_download() as saving:
        page.get_by_label("Save CSV: Leaderboard").click()
    rows = list(csv.DictReader(saving.value.path().read_text("utf-8-sig").splitlines()))
    assert (rows[0]["Run"], rows[0]["F1"]) == ("logistic", "0.95")
    with page.expect_download() as saving:
        page.get_by_text("Save image").first.click()
    assert saving.value.path().read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("positive", ["malignant", "benign"])
def test_the_explorer_agrees_with_scikit_learn_and_resets(positive, example, visit):
    page = visit(example("tumours").folder, f"#positive={positive}")
    truth, run = (pl.read_csv(ROOT / "examples" / "tumours" / name) for name in ("truth.csv", "logistic.csv"))
    rows = truth.join(run, on="id")
    hit, form = (rows["label"] == positive).to_numpy(), page.locator("#explorer")
    start = form.locator(".outcome").inner_text()
    for keys, beta, prices, percent in (
        ("ArrowLeft", 1, (1, 10), ""),
        ("PageUp", 2, (5, 2), "3"),
        ("PageDown", 0.5, (0, 1), "60"),
    ):
        for _ in range(2):
            form.locator('[name="threshold"]').press(keys)
        for name, value in {
            "beta": {0.5: -1, 1: 0, 2: 1}[beta],
            "fpCost": prices[0],
            "fnCost": prices[1],
            "prevalence": percent,
        }.items():
            form.locator(f'[name="{name}"]').fill(str(value))
        threshold, *shown = map(float, form.locator(".chosen td").all_inner_texts())
        said = (rows["p_malignant"] >= threshold).to_numpy() == (positive == "malignant")
        share = float(percent) / 100 if percent else hit.mean()
        by = {"sample_weight": hit * share / hit.mean() + ~hit * (1 - share) / (1 - hit.mean())}
        tn, fp, fn, tp = sk.confusion_matrix(hit, said, **by).ravel()
        rates = [
            sk.precision_score(hit, said, **by),
            sk.recall_score(hit, said, **by),
            sk.fbeta_score(hit, said, beta=beta, **by),
        ]
        assert shown[:3] == pytest.approx(rates, abs=5.1e-4)
        assert shown[3] == pytest.approx((prices[0] * fp + prices[1] * fn) / len(hit), rel=5.1e-3)
        counts = map(float, form.locator("[data-count]").all_inner_texts())
        assert list(counts) == pytest.approx([tp, fn, fp, tn], abs=0.51)
        costs = [float(text) for text in form.locator(".outcome td:last-child").all_inner_texts()]
        assert costs == sorted(costs)
    form.get_by_text("Reset").click()
    page.evaluate("() => new Promise((done) => setTimeout(done, 0))")
    assert form.locator(".outcome").inner_text() == start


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
    assert "small" in south.inner_text() and "0 “1”" in south.inner_text()
    page.select_option("[data-chooses]", "accuracy")
    expected = result.lookup.value(result.standings[0].order[0], "accuracy", None, Slice("region", "south"))
    assert float(south.locator("td").nth(1).get_attribute("data-value")) == expected
