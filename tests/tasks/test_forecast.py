"""The task forecast: its figures against utilsforecast and hand arithmetic, its files, and its intervals."""

import json
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy
import yaml
from utilsforecast import losses

import reportgen
from reportgen.result import Slice
from tests.support import close, codes, command, config_of, evaluate, refusal, saved

LEVELS = [0.1, 0.5, 0.9]
PAST = {"unique_id": ["a"] * 6 + ["b"] * 6, "ds": [*range(1, 7)] * 2, "y": [1.0, 3, 2, 6, 5, 9, 10, 30, 20, 60, 50, 90]}
"""Up to step 4, a moves by 7/3 a step, and b by 70/3."""
AHEAD = {"unique_id": [*"aabb"], "ds": [5, 6, 5, 6], "yhat": [6.0, 7, 50, 80]}
MAE = (1 + 2 + 0 + 10) / 4
MASE = (1 / (7 / 3) + 2 / (7 / 3) + 0 + 10 / (70 / 3)) / 4
BAND = {"yhat-lo-80": [5.0, 6, 40, 70], "yhat-hi-80": [7.0, 8, 60, 85]}


def forecast(*runs, truth=PAST, **keys):
    return evaluate(*runs, task="forecast", **({"truth": pl.DataFrame(truth)} if truth is not None else {}), **keys)


def refused(*runs, **keys):
    with pytest.raises(reportgen.InputError) as caught:
        forecast(*runs, **keys)
    return str(caught.value)


def analyses(result, kind):
    return {analysis.run: analysis for analysis in result.analyses if analysis.kind == f"forecast.{kind}"}


def trivial(result, name, metric):
    (model,) = (model for model in result.trivial if model.name == name)
    return next(row.value for row in model.metrics if row.metric == metric)


def backtest(seed, series=5, origins=3, horizon=4):
    """Series of uneven length and size, with each one's last windows forecast."""
    random = np.random.default_rng(seed)
    actual, windows = [], []
    for name in range(series):
        length = origins * horizon + int(random.integers(9, 30))
        days = [date(2026, 6, 1) - timedelta(length - step) for step in range(length)]
        values = (random.normal(size=length).cumsum() * 10.0 ** random.integers(-2, 4)).round(4)
        actual.append(pl.DataFrame({"unique_id": f"s{name}", "ds": days, "y": values}))
        for start in range(length - origins * horizon, length, horizon):
            point = values[start - 1] + random.normal(size=horizon)
            spread = np.abs(random.normal(size=horizon)) * values.std()
            columns = {"cutoff": days[start - 1], "M": point, "M-lo-80": point - spread, "M-hi-80": point + spread}
            windows.append(actual[-1][start : start + horizon].with_columns(**columns))
    return pl.concat(actual), pl.concat(windows)


@pytest.mark.parametrize("seed", range(12))
def test_a_backtest_equals_utilsforecast(seed):
    season = 1 + seed % 7
    actual, windows = backtest(seed, origins=1 + seed % 3, horizon=1 + seed % 5)
    shuffled = [frame.sample(fraction=1, shuffle=True, seed=seed) for frame in (actual, windows)]
    result = forecast(shuffled[1], truth=shuffled[0], season=season, metrics=["pinball@0.9", "smape"])
    by_window = {
        "mae": losses.mae(windows, ["M"]),
        "mase": losses.mase(windows, ["M"], season, actual),
        "coverage@80": losses.coverage(windows, ["M"], 80),
        "pinball@0.9": losses.quantile_loss(windows, {"M": "M-hi-80"}, 0.9),
    }
    expected = {metric: table["M"].mean() for metric, table in by_window.items()}
    expected["wis"] = 2 * losses.mqloss(windows, {"M": ["M-lo-80", "M-hi-80"]}, np.array([0.1, 0.9]))["M"].mean()
    expected["smape"] = 2 * losses.smape(windows, ["M"])["M"].mean()
    assert {metric: result.value("a", metric) for metric in expected} == close(expected)


@pytest.mark.parametrize("season", [1, 3, 7])
def test_the_trivial_model_repeats_the_last_season_that_it_has_seen(season):
    actual, windows = backtest(0, horizon=5)
    errors = []
    for (name, cutoff), window in windows.group_by("unique_id", "cutoff"):
        seen = actual.filter(pl.col("unique_id") == name, pl.col("ds") <= cutoff)["y"].to_numpy()
        errors += [*np.abs(np.resize(seen[-season:], 5) - window["y"].to_numpy())]
    result = forecast(windows, truth=actual, season=season)
    assert trivial(result, result.trivial[0].name, "mae") == close(np.mean(errors))


def wide(*names):
    return {"unique_id": [*"aabb"], "ds": [5, 6, 5, 6]} | dict(
        zip(names, [[5.0, 6, 40, 70], AHEAD["yhat"], [7.0, 8, 60, 85]], strict=True)
    )


def long(levels=LEVELS, **more):
    frame = pl.DataFrame(wide(*map(str, levels))).unpivot(index=["unique_id", "ds"], variable_name="quantile")
    return frame.with_columns(**more)


HUB = pl.concat(
    [
        long(output_type=pl.lit("quantile")),
        pl.DataFrame({"unique_id": "a", "ds": 5, "quantile": ["low", "high"], "value": 0.5, "output_type": "pmf"}),
    ],
    how="vertical_relaxed",
).rename({"unique_id": "location", "quantile": "output_type_id"})
LAYOUTS = {
    "statsforecast": wide("ETS-lo-80", "ETS", "ETS-hi-80") | {"ETS-q-50": AHEAD["yhat"]},
    "neuralforecast": wide("NHITS-lo-80.0", "NHITS-median", "NHITS-hi-80.0") | {"NHITS-q-50": AHEAD["yhat"]},
    "AutoGluon": wide("0.1", "0.5", "0.9") | {"mean": AHEAD["yhat"]},
    "q10": wide("q10", "q50", "q90") | {"price": [1.5, 2, 3, 4]},
    "P10": wide("P10", "P50", "P90"),
    "percent": wide("10%", "50%", "90%"),
    "Darts": wide("sales_q0.10", "sales_q0.50", "sales_q0.90"),
    "a row per quantile": long(),
    "a row per percentile": long([10, 50, 90]).sample(fraction=1, shuffle=True, seed=0),
    "a hub": HUB,
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_figures(name):
    result = forecast(LAYOUTS[name])
    pinball = [0.1 * (0 + 3 + 10 + 20), 0.5 * (1 + 2 + 0 + 10), 0.1 * (2 + 10) + 0.9 * (1 + 5)]
    expected = {"mae": MAE, "mase": MASE, "coverage@80": 0.5, "wis": 2 * np.mean(pinball) / 4}
    assert {metric: result.value("a", metric) for metric in expected} == close(expected)


def test_a_hubs_own_point_forecast_goes_before_its_median():
    means = pl.DataFrame(AHEAD).select("unique_id", "ds", quantile=None, value=pl.col("yhat") + 1, type=pl.lit("mean"))
    both = pl.concat([long(type=pl.lit("quantile")), means], how="vertical_relaxed")
    assert forecast(both).value("a", "mae") == close((2 + 1 + 1 + 9) / 4)


TIMES = {
    "dates": lambda step: date(2026, 1, 10 + step),
    "text": lambda step: f"2026-01-{10 + step} 00:00:00",
    "days first": lambda step: f"{10 + step}/01/2026",
}


@pytest.mark.parametrize("spelling", TIMES)
def test_times_match_however_they_are_written(spelling):
    truth = PAST | {"ds": list(map(TIMES["dates"], PAST["ds"]))}
    assert forecast(AHEAD | {"ds": list(map(TIMES[spelling], AHEAD["ds"]))}, truth=truth).value("a", "mase") == close(
        MASE
    )


@pytest.mark.parametrize(
    "time",
    [
        lambda step: datetime(2026, 1, 1) + timedelta(minutes=15 * step),
        lambda step: f"{2025 + (step - 1) // 4}Q{(step - 1) % 4 + 1}",
        lambda step: f"2026-W{step + 6}",
        lambda step: f"2026-{step:02}",
        lambda step: str(step + 6),
        lambda step: f"2026-03-29T0{step}:00:00+01:00",
    ],
)
def test_any_kind_of_step_is_put_in_order(time):
    truth, run = (columns | {"ds": list(map(time, columns["ds"]))} for columns in (PAST, AHEAD))
    assert forecast(run, truth=pl.DataFrame(truth).reverse()).value("a", "mase") == close(MASE)


def test_the_past_ends_at_the_origin_and_before_the_first_forecast():
    assert forecast(AHEAD | {"cutoff": [3] * 4}).value("a", "mase") == close((3 / 1.5 + 10 / 15) / 4)
    assert forecast(AHEAD | {"cutoff": [5] * 4}).value("a", "mase") == close(MASE)


def test_a_truth_file_may_hold_only_the_past():
    train = pl.DataFrame(PAST).filter(pl.col("ds") < 5)
    assert forecast(AHEAD | {"y": [5.0, 9, 50, 90]}, truth=train).value("a", "mase") == close(MASE)
    assert "none of its forecasts has a truth" in refused(AHEAD, truth=train)


def test_series_without_a_past_or_with_a_constant_one_are_counted_aloud():
    others = {"unique_id": [*"cccc", "d"], "ds": [3, 4, 5, 6, 5], "y": [2.0] * 5}
    more = {"unique_id": [*"ccd"], "ds": [5, 6, 5], "yhat": [3.0] * 3}
    truth, run = (pl.concat(map(pl.DataFrame, both)) for both in ((PAST, others), (AHEAD, more)))
    result = forecast(run, truth=truth)
    assert (result.value("a", "mase"), result.value("a", "mae")) == close((MASE, 16 / 7))
    (said,) = (finding.message for finding in result.findings if finding.code == "no-scale")
    assert "3 of the 7 forecasts" in said
    assert "1 series with a past of under 2 steps and 1 series with a past that never changes" in said
    assert result.primary_metric == "mae"
    assert trivial(result, "the last value again", "mae") is None
    assert trivial(result, "the last value again", "mase") == close((1 + 3) / (7 / 3) / 2)


def test_a_forecast_whose_truth_has_not_come_is_left_out_aloud():
    later = pl.concat(map(pl.DataFrame, [AHEAD, {"unique_id": ["a"], "ds": [7], "yhat": [0.0]}]))
    result = forecast(later)
    assert result.value("a", "mae") == close(MAE)
    assert "unlabelled-rows" in codes(result)


def test_a_run_that_lacks_forecasts_is_refused_in_either_order():
    fewer = pl.DataFrame(AHEAD).head(3)
    assert '"b, 6"' in refused(AHEAD, fewer)
    assert '"b, 6"' in refused(fewer, AHEAD)
    assert forecast(fewer, AHEAD, rows="common").value("b", "mae") == close(1.0)


def test_crossed_quantiles_get_a_warning():
    assert "crossed-quantiles" not in codes(forecast(AHEAD | BAND))
    assert "crossed-quantiles" in codes(forecast(AHEAD | BAND | {"yhat-hi-80": [4.0, 8, 60, 85]}))


def test_wis_takes_the_levels_that_all_runs_have_and_a_pinball_loss_only_its_own():
    result = forecast(AHEAD | BAND, wide("q10", "q50", "q90"), AHEAD, metrics=["pinball@0.5"])
    assert [result.value(run, "wis") for run in "abc"] == close([(3.3 + 6.6) / 4, (3.3 + 6.6) / 4, None])
    assert [result.value(run, "pinball@0.5") for run in "abc"] == close([None, MAE / 2, None])
    assert "different-quantiles" in codes(result)


def test_another_runs_levels_cannot_make_a_gate_on_wis_pass():
    runs = [wide("q10", "q50", "q90"), wide("q25", "q50", "q75")]
    gates = [{"metric": "wis", "max": 3.3, "run": "a"}]
    assert forecast(*runs).lookup.info.get("wis") is None
    assert "`quantiles: [0.1, 0.5, 0.9]`" in refused(*runs, gates=gates)
    result = forecast(*runs, gates=gates, quantiles=LEVELS)
    assert [result.value(run, "wis") for run in "ab"] == close([(3.3 + 6.5 + 6.6) / 6, None])


def test_a_run_that_skips_a_series_passes_no_gate_unless_the_config_allows_it():
    only_a = pl.DataFrame(AHEAD).head(2)
    gates = [{"metric": "mae", "max": 2}]
    assert "absent-series" in codes(forecast(only_a))
    assert "`rows: common`" in refused(only_a, gates=gates)
    assert forecast(only_a, gates=gates, rows="common").gates[0].passed


def test_a_time_that_is_not_after_the_cutoff_gets_a_warning():
    assert "seen-in-training" in codes(forecast(AHEAD | {"cutoff": AHEAD["ds"]}))
    assert "seen-in-training" not in codes(forecast(AHEAD | {"reference_date": [5] * 4}))


def test_origins_in_only_one_file_can_be_ignored():
    runs = [AHEAD | {"cutoff": [4] * 4}, AHEAD]
    assert "`columns: {origin: null}`" in refused(*runs)
    assert forecast(*runs, columns={"origin": None}).value("b", "mae") == close(MAE)


@pytest.mark.parametrize("name", ["AutoGluon", "a hub", "statsforecast"])
def test_the_default_task_names_this_one_whatever_stopped_it(name):
    run = pl.DataFrame(LAYOUTS[name]).with_columns(pl.selectors.float() + 0.5)
    run = run.rename({"unique_id": "item_id", "ds": "timestamp"}, strict=False)
    truth = pl.DataFrame(PAST).rename({"unique_id": "item_id", "ds": "timestamp", "y": "target"})
    assert "`task: forecast`" in refusal(run, truth=truth)


def holding(share, rows=4000):
    """Independent forecasts whose 80% band holds that share of the truth."""
    steps = np.arange(rows)
    truth = np.random.default_rng(0).permutation(steps) / rows
    return {"cutoff": steps, "ds": steps + 1, "y": truth, "yhat": 0.5, "q10": -1.0, "q90": share - 0.5 / rows}


def test_coverage_is_best_at_its_target():
    result = forecast(holding(0.88), holding(0.79), truth=None, primary_metric="coverage@80")
    assert result.standings[0].order == ["b", "a"]
    assert result.lookup.comparison("b", "coverage@80").verdict == "better"
    assert "nearer 0.8 is better" in " ".join(result.verdicts[0].sentences)


@pytest.mark.parametrize(("share", "passes"), [(0.95, False), (0.65, False), (0.81, True)])
def test_a_gate_on_coverage_fails_on_either_side(share, passes):
    gates = [{"metric": "coverage@80", "max_drop": 0.02}]
    assert forecast(holding(0.8), holding(share), truth=None, gates=gates).gates[0].passed == passes


def test_a_score_over_other_quantiles_is_not_set_against_last_nights(tmp_path):
    keys = {
        "task": "forecast",
        "history": "history",
        "gates": [{"metric": "wis", "max_drop": 0.5, "against": "previous"}],
    }
    first = pl.DataFrame(holding(0.8, 400)).with_columns(q50=0.5)
    reportgen.build(saved(tmp_path, first, **keys), as_of=date(2026, 1, 1), accept=True)
    (same,) = reportgen.build(saved(tmp_path, first, **keys), as_of=date(2026, 1, 2)).result.gates
    (other,) = reportgen.build(saved(tmp_path, first.drop("q50"), **keys), as_of=date(2026, 1, 3)).result.gates
    assert same.state == "passed", same.message
    assert other.state != "passed"
    assert "the quantiles 0.1, 0.5 and 0.9" in other.message


def panel(series, origins, seed=0):
    """One step ahead, with a shock for each series and each time. The truth is 0."""
    random = np.random.default_rng(seed)
    errors = random.normal(size=(series, 1)) + random.normal(size=origins) + random.normal(size=(series, origins))
    names, times = np.indices(errors.shape).reshape(2, -1)
    return errors, {"unique_id": names, "cutoff": times, "ds": times + 1, "y": 0.0, "yhat": errors.ravel()}


def test_the_interval_of_a_panel_is_that_of_an_analysis_of_variance():
    errors, run = panel(40, 6)
    by_series, by_time = (errors.mean(axis).var(ddof=1) / errors.shape[1 - axis] for axis in (1, 0))
    residuals = errors - errors.mean(0) - errors.mean(1, keepdims=True) + errors.mean()
    variance = by_series + by_time - (residuals**2).sum() / (39 * 5) / errors.size
    df = variance**2 / (by_series**2 / 39 + by_time**2 / 5)
    row = forecast(run, truth=None).lookup.row("a", "bias")
    assert row.margin_of_error == pytest.approx(scipy.stats.t.ppf(0.975, df) * np.sqrt(variance), rel=0.01)


def test_one_series_gets_the_interval_of_batch_means():
    errors, run = panel(1, 100)
    batches = errors.reshape(10, 10).mean(axis=1)
    low, high = scipy.stats.ttest_1samp(batches, 0).confidence_interval()
    result = forecast(run, truth=None)
    row = result.lookup.row("a", "bias")
    assert (row.low, row.high) == pytest.approx((low, high), abs=0.03 * (high - low))
    assert "few-origins" not in codes(result)


@pytest.mark.parametrize(("series", "origins"), [(40, 1), (40, 3), (1, 8), (12, 100)])
def test_a_short_backtest_gets_a_warning(series, origins):
    assert "few-origins" in codes(forecast(panel(series, origins)[1], truth=None))


def test_one_wild_forecast_does_not_hide_that_a_run_is_worse():
    errors, run = panel(40, 40)
    worse = 1.5 * errors.ravel()
    worse[0] = 1e9
    result = forecast(run, run | {"yhat": worse}, truth=None, gates=[{"metric": "mae", "max_drop": 0}])
    assert result.lookup.comparison("b", "mae").verdict == "worse"
    assert not result.gates[0].passed


def test_the_error_by_horizon_and_by_series():
    result = forecast(AHEAD, AHEAD | {"yhat": [5.0, 9, 40, 60]}, primary_metric="mae", slices=["horizon"])
    assert (analyses(result, "horizons")["a"].horizons, analyses(result, "horizons")["a"].values) == ([1, 2], [0.5, 6])
    assert result.lookup.row("a", "mae", None, Slice("horizon", "2")).value == 6
    assert analyses(result, "series")["b"].record == (1, 0, 1)
    assert analyses(result, "series")["b"].worst == [("b", 20), ("a", 0)]


def test_slices_and_weights_may_stand_in_the_truth_file():
    truth = PAST | {"region": ["north"] * 6 + ["south"] * 6, "price": [3] * 6 + [1] * 6}
    result = forecast(long(), truth=truth, slices=["region"], columns={"weight": "price"})
    assert result.value("a", "mae") == close((3 * 3 + 10) / 8)
    assert result.lookup.row("a", "mae", None, Slice("region", "south")).value == close(5.0)


def test_seeds_in_one_file_are_repeats_and_formulas_work():
    stacked = pl.concat([pl.DataFrame(AHEAD).with_columns(pl.col("yhat") + seed, seed=seed) for seed in (0, 1)])
    result = forecast(stacked, metrics=[{"name": "over", "mean": "prediction > truth", "better": "lower"}])
    assert (result.value("a", "mae"), result.value("a", "over")) == close(((13 + 13) / 8, (1 + 2) / 8))


def test_test_sets_have_a_mean(tmp_path):
    for name, factor in (("small", 1), ("large", 3)):
        pl.DataFrame(AHEAD | {"y": [5.0, 9, 50, 90]}).with_columns(pl.col("y", "yhat") * factor).write_csv(
            tmp_path / f"{name}.csv"
        )
    config = {
        "task": "forecast",
        "test_sets": ["small", "large"],
        "runs": [{"name": "a", "predictions": f"{tmp_path}/${{test_set}}.csv"}],
    }
    assert reportgen.build(config, tmp_path / "out").result.value("a", "mae") == close(2 * MAE)


def test_values_stay_off_the_page_without_examples():
    secret = AHEAD | {"yhat": [6.0, 7, 50, 81.23456]}
    assert "81.23456" not in forecast(secret).model_dump_json()
    drawn = next(iter(analyses(forecast(secret, examples=1, primary_metric="mae"), "drawing").values()))
    assert (drawn.series, drawn.truth, drawn.forecasts) == ("b", PAST["y"][6:], [50, 81.23456])


BAD = {
    "a missing time": (AHEAD | {"ds": [5, None, 5, 6]}, 'row 2: the time in "ds" is missing'),
    "a missing forecast": (AHEAD | {"yhat": [6.0, None, 50, 80]}, 'row 2: the column "yhat" is empty'),
    "a missing quantile": (long().head(11), 'the column "value at 0.9" is empty'),
    "no median": (long().filter(pl.col("quantile") != "0.5"), "neither a median nor a point forecast"),
    "a level that is none": (long([0.1, 0.5, "high"]), 'row 9: the quantile’s level is "high"'),
    "other times": (AHEAD | {"ds": ["2026-01-05", "2026-01-06"] * 2}, "its times are dates, and those of"),
    "a doubtful date": (AHEAD | {"ds": ["01/05/2026", "01/06/2026"] * 2}, "as in 2026-02-09"),
    "another truth": (AHEAD | {"y": [5.0, 9, 50, 91]}, "row 4: the truth is 91 here, but 90 in"),
    "no series": ({"ds": [5, 6], "yhat": [1.0, 2]}, "no column names the series"),
    "a forecast twice": (
        AHEAD | {"ds": [5, 5, 5, 6]},
        "row 2: this forecast is for the same series and time as that on row 1",
    ),
    "swapped times": (AHEAD | {"cutoff": [9] * 4}, "mostly later than the time"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_refused_with_its_place(name):
    assert BAD[name][1] in refused(BAD[name][0])


def renamed(columns, **names):
    return pl.DataFrame(columns).rename(names)


TWO_TARGETS = pl.concat([pl.DataFrame(AHEAD).with_columns(measure=pl.lit(name)) for name in ("cases", "deaths")])
ADVICE = {
    "columns: {series: shop}": (renamed(AHEAD | {"y": [5.0, 9, 50, 90]}, unique_id="shop"), None),
    "where: {measure: cases}": (TWO_TARGETS, PAST),
    "columns: {truth: null}": (AHEAD | {"y": [0.0] * 4}, PAST),
    "columns: {prediction: ETS}": (renamed(AHEAD | {"Naive": [0.0] * 4}, yhat="ETS"), PAST),
    "columns: {origin: …}": (pl.concat([pl.DataFrame(AHEAD).with_columns(made=made) for made in (3, 4)]), PAST),
    "columns: {time: …, origin: …}": (
        AHEAD | {"ds": [4] * 4, "cutoff": AHEAD["ds"], "y": [5.0, 9, 50, 90], "unique_id": [*"abcd"]},
        None,
    ),
    "columns: {prediction: …}": (
        renamed(AHEAD | {"q10": BAND["yhat-lo-80"], "q90": BAND["yhat-hi-80"]}, yhat="best"),
        PAST,
    ),
    "columns: {series: …}": (renamed(AHEAD | {"ds": [5, 6, 5, 6], "cutoff": [4, 4, 3, 3]}, unique_id="shop"), PAST),
}
FILLED = {
    "time: …, origin: …": "time: cutoff, origin: ds",
    "origin: …": "origin: made",
    "prediction: …": "prediction: best",
    "series: …": "series: shop",
}


@pytest.mark.parametrize("line", ADVICE)
def test_the_suggested_line_gives_the_right_figure(line):
    run, truth = ADVICE[line]
    assert f"`{line}`" in refused(run, truth=truth)
    for gap, filled in FILLED.items():
        line = line.replace(gap, filled)
    assert forecast(run, truth=truth, run=yaml.safe_load(line)).value("a", "mae") == close(MAE)


def test_a_row_per_quantile_is_refused_under_other_tasks_unless_they_insist():
    run = long([0.1, 0.5, 0.9], y=pl.lit(1.5)).sort("unique_id", "ds").rename({"value": "prediction"})
    assert "`task: forecast`" in refusal(run)
    assert "`columns: {quantile: null}`" in refusal(run, task="regression")
    insisted = evaluate(run, task="regression", columns={"quantile": None, "id": None})
    assert insisted.value("a", "mae") == close(run["prediction"].mean() - 1.5)
    one_level = evaluate(run, task="regression", where={"quantile": 0.5}, columns={"id": None})
    assert one_level.value("a", "mae") == close(np.mean(AHEAD["yhat"]) - 1.5)


def test_a_pattern_of_columns_takes_no_band_for_a_model():
    both = renamed(AHEAD, yhat="AutoETS").with_columns(**{"AutoETS-lo-80": 0, "AutoETS-hi-80": 99, "AutoARIMA": 1})
    config = config_of(both, run={"run_per_column": "*"}, task="forecast", truth=pl.DataFrame(PAST))
    result = reportgen.evaluate(config)
    assert [result.value(run.name, "coverage@80") for run in result.runs] == [1, None]


@pytest.mark.slow
@pytest.mark.parametrize("how", ["init", "compare"])
def test_init_and_compare_choose_the_task_and_a_run_for_each_model(tmp_path, how):
    _, windows = backtest(0)
    pd.DataFrame(windows.drop("^M-.*$").with_columns(Zero=0.0).to_dict()).to_csv(tmp_path / "cv.csv")
    done = command(how, "cv.csv", cwd=tmp_path)
    done = command("build", cwd=tmp_path) if how == "init" else done
    assert done.returncode == 0, done.stderr
    stored = json.loads((tmp_path / "report/results.json").read_text())
    assert (stored["task"], [run["name"] for run in stored["runs"]]) == ("forecast", ["M", "Zero"])
