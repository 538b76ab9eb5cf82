"""The page of the task forecast, in a browser."""

import polars as pl
import pytest

import reportgen
from tests.outputs.page.test_everywhere import MARKUP, sideways, unfold_and_draw
from tests.support import ROOT, config_of

pytestmark = pytest.mark.xdist_group("browser")


def line(page, chart, name):
    plot = page.locator(f'[data-chart="{chart}"] .plot').first
    return plot.evaluate("(plot, wanted) => plot.data.find(({ name }) => name === wanted)", name)


def banded(share):
    """A hundred forecasts of 0, whose 80% band holds that share of the truth, and whose 50% band holds half."""
    steps = pl.int_range(100, eager=True)
    ends = {"q10": -1, "q25": -1, "q75": 49.5, "q90": 100 * share - 0.5}
    return pl.DataFrame({"series": MARKUP, "cutoff": steps, "ds": steps + 1, "y": steps, "yhat": 0} | ends)


def test_the_example_draws_forecasts_over_what_happened_and_fits_a_phone(example, visit):
    page = visit(example("bakeries").folder, width=375, height=667)
    unfold_and_draw(page)
    shop = page.locator('[data-chart="forecastsOfSeries"] figcaption b').first.text_content().strip("“”")
    sales = dict(pl.read_csv(ROOT / "examples/bakeries/sales.csv").filter(unique_id=shop)["ds", "y"].rows())
    forecasts = pl.read_csv(ROOT / "examples/bakeries/backtest.csv").filter(unique_id=shop)
    happened, said = (line(page, "forecastsOfSeries", name) for name in ("What happened", "weekday_model"))
    assert happened["y"] == [sales[day] for day in happened["x"]]
    assert said["y"] == forecasts.filter(pl.col("ds").is_in(said["x"]))["weekday_model"].to_list()
    assert line(page, "errorByHorizon", "weekday_model")["x"] == [1, 2, 3, 4, 5, 6, 7]
    assert sideways(page) == 0


def test_coverage_is_drawn_against_its_promise_and_sorted_by_its_distance_from_it(tmp_path, visit):
    reportgen.build(config_of(banded(0.6), banded(0.88), banded(0.79), task="forecast", examples=1), tmp_path)
    page = visit(tmp_path)
    unfold_and_draw(page)
    drawn = line(page, "coverage", "b")
    assert (drawn["x"], drawn["y"]) == ([0.5, 0.8], [0.5, 0.88])
    page.get_by_label("Sort by Coverage of the 80% band").first.click()
    assert page.locator("#leaderboard tbody").first.locator("th bdi").all_text_contents()[:3] == ["c", "b", "a"]
    assert MARKUP[:20] in page.locator('[data-chart="forecastsOfSeries"] figcaption b').text_content()


def test_only_a_band_that_clearly_falls_short_of_its_promise_is_warned_of():
    result = reportgen.evaluate(config_of(banded(0.8), banded(0.1), task="forecast"))
    assert [finding.run for finding in result.findings if finding.code == "narrow-bands"] == ["b"]
