"""The page of a build with `time`, in a browser."""

from datetime import date

import polars as pl
import pytest
from sklearn.metrics import f1_score, recall_score

import reportgen
from tests.outputs.page.test_everywhere import MARKUP, sideways, unfold_and_draw
from tests.support import ROOT, config_of
from tests.traffic import TONIGHT, answered, cases, days_of

pytestmark = pytest.mark.xdist_group("browser")
LOG = pl.read_parquet(ROOT / "examples/payments/log.parquet").join(
    pl.read_parquet(ROOT / "examples/payments/labels.parquet"), "id"
)
DRAWN = """(figure, run) => figure.querySelector('.plot').data.find((trace) => trace.name === run).y"""


def on_20_february(metric, **where):
    rows = LOG.filter(pl.col("scored_at").dt.date() == date(2026, 2, 20), model="champion", **where)
    return pytest.approx(metric(rows["label"] == "fraud", rows["p_fraud"] >= 0.5), abs=1e-3)


def test_a_phones_first_screen_says_what_happened_when_and_what_to_do(example, visit):
    page = visit(example("production").folder, width=375, height=667)
    in_view = (
        "(all) => all.filter((each) => each.getBoundingClientRect().bottom < innerHeight).map((each) => each.innerText)"
    )
    text = " ".join(page.locator("#verdict :is(.headline, .lead)").evaluate_all(in_view))
    for words in ("“champion” has got worse since 16 February", "within “channel: app”", "consider using “challenger”"):
        assert words in text
    unfold_and_draw(page)
    assert sideways(page) == 0


def test_the_reader_chooses_the_metric_and_the_slice(example, visit):
    page = visit(example("production").folder)
    assert page.locator("#leaderboard + section").get_attribute("id") == "trend"
    figure = page.locator('[data-chart="trend"]').first
    figure.scroll_into_view_if_needed()
    figure.locator(".main-svg").first.wait_for()
    place = (date(2026, 2, 20) - date(2026, 1, 4)).days
    assert figure.evaluate(DRAWN, "champion")[place] == on_20_february(f1_score)
    assert figure.evaluate(DRAWN, "champion")[-3:] == [None] * 3  # incomplete days are hollow dots, off the line
    page.select_option('[name="trend-metric"]', "recall")
    page.select_option('[name="trend-slice"]', "channel: app")
    assert figure.evaluate(DRAWN, "champion")[place] == on_20_february(recall_score, channel="app")
    assert figure.locator("figcaption b").inner_text() == "Recall for “fraud” in “channel: app”, day by day"


def test_the_choice_outlasts_a_change_of_class_and_users_text_stays_text(tmp_path, visit):
    rows = cases(rows=30).with_columns(pl.col("region").replace("east", MARKUP))
    config = config_of(answered(rows, 0.7), days_of(answered(rows, 0.9), 0, 9), time="at", slices=["region"])
    config["runs"][1]["name"] = MARKUP
    page = visit(reportgen.build(config, tmp_path, as_of=TONIGHT).folder)
    page.select_option('[name="trend-slice"]', f"region: {MARKUP}")
    page.locator('[name="positive"]').last.check(force=True)
    unfold_and_draw(page)
    assert page.locator("#trend figcaption b").first.inner_text() == f"F1 for “0” in “region: {MARKUP}”, day by day"
    assert page.locator(".evil").count() == 0
