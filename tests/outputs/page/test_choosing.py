"""Ticking runs, two runs side by side, the filter, and the address that keeps them."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as sk

import reportgen
from tests.support import ROOT, binary, config_of

pytestmark = pytest.mark.xdist_group("browser")
SWEEP = ROOT / "examples" / "sweep"
PARAMS = {path.parent.name: json.loads(path.read_text("utf-8")) for path in sorted(SWEEP.glob("*/params.json"))}


def answers(trial):
    joined = pl.read_csv(SWEEP / "truth.csv").join(pl.read_csv(SWEEP / trial / "predictions.csv"), on="id")
    return joined["label"] == "odd", joined["p_odd"] >= 0.5


def tick(page, *runs):
    for run in runs:
        page.get_by_label(f"Choose {run}", exact=True).evaluate("(box) => box.click()")  # Its row may be folded.


def traces(page, selector):
    chart = page.locator(selector).first
    chart.scroll_into_view_if_needed()
    chart.locator(".main-svg").first.wait_for()
    return chart.locator(".plot").evaluate("(plot) => plot.data.map(({ name, x, y }) => ({ name, x, y }))")


def listed(page):
    return sorted(page.locator(".board tbody .run:visible").all_inner_texts())


@pytest.fixture
def sweep(example, visit):
    return visit(example("sweep").folder)


def test_any_trial_can_be_put_into_the_learning_curves(sweep):
    chart = "#training .chart"
    usual = {trace["name"] for trace in traces(sweep, chart)}
    left_out = [trial for trial in PARAMS if trial not in usual][:3]
    tick(sweep, *left_out)
    sweep.wait_for_function(
        "([chart, run]) => document.querySelector(`${chart} .plot`).data.some(({ name }) => name === run)",
        arg=[chart, left_out[-1]],
    )
    drawn = traces(sweep, chart)
    assert {trace["name"] for trace in drawn} & set(PARAMS) == set(left_out)
    log = pl.read_csv(SWEEP / left_out[0] / "epochs.csv")
    curve = next(trace["y"] for trace in drawn if trace["name"] == left_out[0])
    assert any(curve == pytest.approx(log[column].to_list(), rel=1e-3) for column in log.columns[1:])
    sweep.get_by_text("Untick all").click()
    sweep.wait_for_function(
        "([chart, run]) => !document.querySelector(`${chart} .plot`).data.some(({ name }) => name === run)",
        arg=[chart, left_out[-1]],
    )
    assert {trace["name"] for trace in traces(sweep, chart)} == usual


def test_ticked_runs_get_their_confusion_matrices(sweep):
    tick(sweep, "trial-07", "trial-19")
    shown = sweep.locator("#errors .matrix:visible").evaluate_all("(all) => all.map((table) => table.dataset.run)")
    assert shown == ["trial-07", "trial-19"]
    tn, fp, fn, tp = sk.confusion_matrix(*answers("trial-07")).ravel()
    assert sweep.locator(".matrix:visible").first.locator(".count").all_inner_texts() == [
        str(count) for count in (tp, fn, fp, tn)
    ]


def test_a_ticked_run_gets_its_matrix_of_all_classes(tmp_path, visit):
    random = np.random.default_rng(3)
    truth = random.choice(list("abc"), 300)
    said = [
        np.where(random.random(300) < skill, truth, random.choice(list("abc"), 300)) for skill in np.arange(12) / 12
    ]
    frames = [pl.DataFrame({"label": truth, "prediction": run}) for run in said]
    result, folder = reportgen.build(config_of(*frames), tmp_path)
    page = visit(folder)
    tick(page, result.runs[3].name)
    counts = page.locator("#chosen-matrices .matrix.full .count").all_inner_texts()
    assert counts == [str(count) for count in sk.confusion_matrix(truth, said[3]).ravel()]


def test_the_charts_of_slices_and_of_gaps_follow_the_ticks(tmp_path, visit):
    frames = binary(skills=np.linspace(1, 2, 11))
    config = config_of(*frames, primary_metric="accuracy", slices=["region"], fairness={"by": "region"})
    page = visit(reportgen.build(config, tmp_path).folder)
    tick(page, "c")

    def accuracy(frame, region):
        part = frame.filter(region=region)
        return sk.accuracy_score(part["truth"], part["score"] >= 0.5)

    expected = [accuracy(frames[2], region) - accuracy(frames[0], region) for region in ("north", "south", "east")]
    drawn = traces(page, "#slices .chart:visible")
    assert sorted(trace["x"][0] for trace in drawn) == pytest.approx(sorted(expected))
    assert {trace["name"] for trace in (*drawn, *traces(page, "#fairness .chart:visible"))} == {"c"}


def test_two_runs_stand_side_by_side(sweep):
    by_accuracy = sorted(PARAMS, key=lambda trial: sk.accuracy_score(*answers(trial)))
    worst, best = by_accuracy[0], by_accuracy[-1]
    tick(sweep, worst, best)
    assert sweep.inner_text("#chosen h3") == f"“{best}” clearly beats “{worst}” on accuracy"
    for label, metric in (("Accuracy", sk.accuracy_score), ("Recall", sk.recall_score)):
        cell = sweep.locator("#chosen tr", has=sweep.locator("th", has_text=label)).first.locator("data")
        assert float(cell.get_attribute("value")) == pytest.approx(metric(*answers(best)) - metric(*answers(worst)))
    differing = [key for key, value in PARAMS[worst].items() if value != PARAMS[best][key]]
    assert sweep.locator("#chosen .prose tbody th").all_inner_texts() == differing
    tick(sweep, worst, by_accuracy[-2])
    assert "too close to call" in sweep.inner_text("#chosen h3")


@pytest.mark.parametrize(
    ("query", "holds"),
    [
        ("width = 8", lambda params: params["width"] == 8),
        ("learning_rate < 0.01", lambda params: params["learning_rate"] < 0.01),
        ("learning_rate>=1e-3 and width != 8", lambda params: params["learning_rate"] >= 1e-3 and params["width"] != 8),
        ("Activation = TANH, width > 32", lambda params: params["activation"] == "tanh" and params["width"] > 32),
    ],
)
def test_the_filter_understands_conditions(query, holds, sweep):
    sweep.fill(".filter", query)
    wanted = [trial for trial, params in PARAMS.items() if holds(params)]
    assert listed(sweep) == wanted
    assert sweep.inner_text(".filtering-box [role=status]") == f"{len(wanted)} of 32 runs"


def test_the_filter_takes_values_as_people_type_them(tmp_path, visit):
    config = config_of(*binary(skills=np.linspace(1, 2, 16)))
    config["runs"][0]["params"] = {"momentum": 0.9, "version": "1.10", "prompt": "be brief", "since": "2026-03-01"}
    config["runs"][1]["params"] = {"momentum": 0.5, "version": "1.1", "since": "2026-01-15"}
    page = visit(reportgen.build(config, tmp_path).folder)
    for query in (
        "version = 1.10",
        "prompt = 'be brief'",
        "prompt = “be brief”",
        "momentum >= 90%",
        "since > 2026-2-1",
    ):
        page.fill(".filter", query)
        assert listed(page) == ["a"], query
    page.fill(".filter", "momentum != 0.9")
    assert listed(page) == list("bcdefghijklmnop")


def test_the_filter_knows_the_metrics(sweep):
    sweep.fill(".filter", "accuracy > 0.95")
    assert listed(sweep) == [trial for trial in PARAMS if sk.accuracy_score(*answers(trial)) > 0.95] != []


def test_the_filter_says_when_nothing_matches(sweep):
    sweep.fill(".filter", "width = 7")
    assert (listed(sweep), sweep.inner_text(".filtering-box [role=status]")) == ([], "No run matches.")
    sweep.fill(".filter", "depth = 8")
    assert "The filter knows no setting or figure called “depth”." in sweep.inner_text(".filtering-box")


def test_a_copied_link_shows_the_same_thing(sweep, example, visit):
    tick(sweep, "trial-07", "trial-02")
    sweep.fill(".filter", "width = 8")
    sweep.click('nav a[href="#training"]')
    copy = visit(example("sweep").folder, "#" + sweep.url.partition("#")[2])
    assert listed(copy) == listed(sweep)
    assert copy.inner_text("#chosen") == sweep.inner_text("#chosen") != ""
    assert abs(copy.locator("#training").bounding_box()["y"]) < 150


def test_ticks_last_through_a_switch_of_class(example, visit):
    page = visit(example("tumours").folder)
    tick(page, "small tree", "naive Bayes")
    page.check('#switch [value="1"]')
    page.wait_for_selector("[aria-busy]", state="detached")
    copy = visit(example("tumours").folder, "#" + page.url.partition("#")[2])
    assert "benign" in copy.inner_text("#chosen h3")
    assert copy.inner_text("#chosen") == page.inner_text("#chosen")
    drawn = {trace["name"] for trace in traces(copy, '[data-chart="roc"]')}
    assert "small tree" in drawn and "logistic" not in drawn


def test_a_link_with_runs_that_are_gone_shows_the_usual_page(example, visit):
    page = visit(example("sweep").folder, "#run=%3Cb%3Egone&section=nowhere")
    assert page.inner_text("#chosen") == ""
    assert page.locator(".matrix:visible").count() > 0


def test_a_sweep_has_one_reference(example, sweep):
    result = example("sweep").result
    leader = max(PARAMS, key=lambda trial: sk.accuracy_score(*answers(trial)))
    assert result.cases_against == leader
    assert "baseline" not in sweep.inner_text("#leaderboard") + sweep.inner_text("#errors")
    truth, led = answers(leader)
    change = next(found for found in result.analyses if found.kind == "disagreement" and found.positive is None)
    said = answers(change.run)[1]
    assert (change.fixes, change.breaks) == (
        ((said == truth) & (led != truth)).sum(),
        ((said != truth) & (led == truth)).sum(),
    )


def test_past_200_runs_the_page_says_what_cannot_be_ticked(tmp_path, visit):
    frames = binary(rows=60, skills=np.linspace(0.1, 3, 210))
    runs = [{"name": f"run {at}", "predictions": frame} for at, frame in enumerate(frames)]
    page = visit(reportgen.build({"runs": runs}, tmp_path).folder)
    assert page.locator('.board [name="run"]').count() == 200
    assert "That works for 200 of the 210" in page.inner_text("#leaderboard")
    assert (tmp_path / "report.html").stat().st_size < 4_000_000
