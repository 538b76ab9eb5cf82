"""Which rows a build with `time` is about, and what each period's figures are."""

from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn import metrics

import reportgen
from reportgen.outputs.page.render import render
from tests.support import close, codes, evaluate, saved, values
from tests.traffic import (
    FIRST_DAY,
    ROWS,
    TONIGHT,
    accuracy_of,
    answered,
    by_period,
    cases,
    day,
    days_of,
    earlier_gate,
    said,
    scored,
    states,
    timed,
    unlabelled,
)


def regression(frame, seed):
    truth = 50 + 10 * np.sin(frame["id"].to_numpy()) + frame["day"].to_numpy()
    return frame.with_columns(truth=truth, prediction=truth + np.random.default_rng(seed).normal(0, 3, len(frame)))


def three_classes(frame, seed):
    truth = np.where(frame["day"] == 2, frame["id"] % 2, frame["id"] % 3)  # one day lacks a class
    is_right = np.random.default_rng(seed).random(len(frame)) < 0.7
    names = np.array(["cat", "dog", "fox"])
    return frame.with_columns(truth=names[truth], prediction=names[np.where(is_right, truth, (truth + 1) % 2)])


def label_sets(frame, seed):
    def sets(flags):
        return pl.Series([[name for name, flag in zip("xyz", row, strict=True) if flag] for row in flags])

    truth = np.random.default_rng(0).random((len(frame), 3)) < 0.4
    return frame.with_columns(
        truth=sets(truth), prediction=sets(truth ^ (np.random.default_rng(seed).random(truth.shape) < 0.1))
    )


def marks(frame, seed):
    return frame.drop("truth").with_columns(score=np.random.default_rng(seed).random(len(frame)).round(1))


def weighted(frame, seed):
    return scored(frame, 2, seed).with_columns(sample_weight=1 + pl.col("id") % 4, user_id=pl.col("id") % 30)


KINDS = {
    "scores of two classes": ("classification", lambda frame, seed: scored(frame, 2, seed)),
    "weights and groups": ("classification", weighted),
    "three classes": ("classification", three_classes),
    "regression": ("regression", regression),
    "multilabel": ("multilabel", label_sets),
    "scores": ("scores", marks),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_period_and_the_recent_ones_have_the_figures_of_a_build_on_their_rows_alone(kind):
    task, answer = KINDS[kind]
    runs = [answer(cases(5, 90), seed).sample(fraction=1, shuffle=True, seed=seed) for seed in (1, 2)]
    result = timed(*runs, task=task, time={"recent": 2}, as_of=date(2026, 2, 6), slices=["region"])
    for number in range(5):
        alone = values(evaluate(*(days_of(run, number, number) for run in runs), task=task, statistics=False))
        found = {
            (row.run, row.metric, row.positive, None): row.value for row in result.periods if row.period == day(number)
        }
        assert {key: found[key] for key in alone} == close(alone)
    recent = evaluate(*(days_of(run, 3, 4) for run in runs), task=task, slices=["region"])
    assert values(result) == close(values(recent))
    assert result.test_set.fingerprint == recent.test_set.fingerprint
    assert 'data-chart="trend"' in render(result)


def test_a_periods_figures_are_those_of_scikit_learn_and_its_interval_is_wilsons():
    frame = scored(cases(), 2)
    result = timed(frame, positive=1)
    rows = days_of(frame, 4, 4)
    assert by_period(result, metric="roc_auc", positive="1")[day(4)].value == close(
        metrics.roc_auc_score(rows["truth"], rows["score"])
    )
    right = int(((rows["score"] >= 0.5) == rows["truth"]).sum())
    found = by_period(result)[day(4)]
    assert (found.low, found.high) == close(tuple(stats.binomtest(right, ROWS).proportion_ci(method="wilson")))


def test_repeats_are_averaged_in_each_period():
    trainings = [answered(cases(10, 50), 0.8, seed).with_columns(seed=seed) for seed in (1, 2, 3)]
    other = [answered(cases(10, 50), 0.6, seed).with_columns(seed=seed) for seed in (4, 5, 6)]
    result = timed(pl.concat(trainings), pl.concat(other), as_of=date(2026, 2, 11))
    assert by_period(result)[day(3)].value == close(np.mean([accuracy_of(days_of(each, 3, 3)) for each in trainings]))
    assert result.lookup.comparison("b", "accuracy").verdict == "worse"


def test_a_users_metrics_are_followed_too():
    frame = regression(cases(9, 40), 1)
    own = [
        {"name": "miss", "mean": "abs(truth - prediction) > 3", "better": "lower"},
        {"name": "median", "function": metrics.median_absolute_error, "better": "lower"},
    ]
    result = timed(frame, task="regression", metrics=own, as_of=date(2026, 2, 10))
    errors = days_of(frame, 1, 1).select(abs(pl.col("truth") - pl.col("prediction"))).to_series()
    assert by_period(result, metric="miss")[day(1)].value == close((errors > 3).mean())
    assert by_period(result, metric="median")[day(1)].value == close(errors.median())


def test_days_without_rows_are_gaps_and_the_recent_days_skip_them():
    frame = answered(cases(), 0.8).filter(~pl.col("day").is_in([5, 24, 25]))
    result = timed(frame)
    assert day(24) not in by_period(result)
    assert result.timeline.series[0].level.value[24] is None
    assert result.timeline.recent == [day(number) for number in (19, 20, 21, 22, 23, 26, 27)]


def test_rows_after_the_builds_date_are_left_out_and_its_own_day_is_still_running():
    frame = answered(cases(), 0.8)
    result = timed(frame, as_of=date(2026, 2, 21))
    assert list(by_period(result))[-1] == day(20) and not by_period(result)[day(20)].complete
    assert result.lookup.value("a", "accuracy") == close(accuracy_of(days_of(frame, 13, 19)))


def test_a_day_ends_in_the_configs_zone():
    frame = answered(cases(), 0.8)
    two_at_night = datetime(2026, 3, 1, 2, tzinfo=UTC)
    assert timed(frame, as_of=two_at_night).timeline.recent[-1] == day(27)
    assert timed(frame, as_of=two_at_night, time={"zone": "America/New_York"}).timeline.recent[-1] == day(26)
    assert timed(frame, time={"zone": "America/New_York"}).timeline.recent[-1] == day(27)


def test_last_limits_the_trend_and_not_the_recent_periods():
    frame = answered(cases(), 0.8)
    result = timed(frame, time={"last": 5})
    assert list(by_period(result)) == result.timeline.periods == [day(number) for number in range(23, 28)]
    assert result.test_set.rows == 7 * ROWS


def test_a_day_with_far_fewer_labels_than_usual_is_incomplete():
    frame = answered(cases(), 0.8)
    late = unlabelled(frame, (pl.col("day") >= 26) & (pl.col("truth") == 0) | (pl.col("id") % 50 == 0))
    result = timed(late)
    assert result.timeline.recent == [day(number) for number in range(19, 26)]
    assert by_period(result)[day(27)].pending == days_of(late, 27)["truth"].null_count()
    assert not codes(result) & {"unlabelled-rows", "common-rows"}


def test_a_steady_sample_of_labels_is_complete_and_is_judged():
    frame = answered(cases(rows=400), 0.8)
    labels = frame.select("id", "truth").sample(fraction=0.1, seed=0)
    result = timed(frame.drop("truth"), truth=labels, gates=[{"metric": "accuracy", "min": 0.6}])
    assert all(result.timeline.complete) and states(result) == ["passed"]
    assert result.lookup.value("a", "accuracy") == close(accuracy_of(days_of(frame, 21).join(labels, "id")))


def test_a_label_that_only_a_later_file_has_counts_for_both_runs():
    first, second = answered(cases(), 0.8), answered(cases(), 0.7, seed=2)
    result = timed(unlabelled(first, pl.col("day") > 24), second)
    assert result.lookup.value("a", "accuracy") == close(accuracy_of(days_of(first, 21)))


def test_the_time_and_the_slices_may_stand_in_the_truths_file():
    frame = answered(cases(), 0.8)
    result = timed(frame.select("id", "prediction"), truth=frame.drop("prediction").reverse(), slices=["region"])
    assert values(result) == close(values(timed(frame, slices=["region"])))


def test_the_time_of_a_prediction_goes_before_that_of_its_label():
    frame = answered(cases(), 0.8)
    labels = frame.select("id", "truth", pl.col("at") + pl.duration(days=3))
    assert timed(frame.drop("truth"), truth=labels).timeline.recent[-1] == day(27)


def test_a_class_that_only_rows_outside_the_window_have_is_no_class():
    frame = answered(cases(), 0.8).with_columns(truth=pl.when(pl.col("day") < 3).then(2).otherwise("truth"))
    assert [info.name for info in timed(frame, time={"last": 20}).test_set.classes] == ["0", "1"]


@pytest.mark.parametrize("blank", [None, ""])
def test_the_last_days_without_any_label_are_pending_in_multilabel_too(blank):
    frame = label_sets(cases(10, 60), 1).with_columns(pl.col("truth", "prediction").list.join(";"))
    frame = frame.with_columns(truth=pl.when(~pl.col("day").is_in([3, 8, 9])).then("truth").otherwise(pl.lit(blank)))
    result = timed(frame, task="multilabel", as_of=date(2026, 2, 11))
    assert result.timeline.recent[-1] == day(7) and result.timeline.traffic.pending == [0, 0, 0, 60, 0, 0, 0, 0, 60, 60]


def test_an_example_is_pending_until_some_run_has_a_score_and_then_a_missing_one_is_a_doubt():
    runs = [marks(cases(), seed).with_columns(score=pl.when(pl.col("day") < 27).then("score")) for seed in (1, 2)]
    gates = [{"metric": "mean", "min": 0.45}]
    result = timed(*runs, task="scores", gates=gates)
    assert result.timeline.recent[-1] == day(26) and states(result) == ["passed", "passed"]
    assert "unmarked-examples" not in codes(result)
    skipping = runs[1].with_columns(score=pl.when(pl.col("score") > 0.2).then("score"))
    assert states(timed(runs[0], skipping, task="scores", gates=[{"metric": "mean", "min": 0.55}]))[1] == "not judged"


class TestRunsThatSawOtherRows:
    champion = answered(cases(), 0.7)
    challenger = answered(cases(), 0.85, seed=2)

    def test_a_run_that_starts_late_is_compared_on_the_days_that_both_have(self):
        result = timed(self.champion, days_of(self.challenger, 24))
        expected = accuracy_of(days_of(self.challenger, 24)) - accuracy_of(days_of(self.champion, 24))
        assert result.lookup.comparison("b", "accuracy").difference == close(expected)
        assert "Of the 7 recent days, the runs have 4 in common" in said(result)
        assert by_period(result)[day(22)].value == close(accuracy_of(days_of(self.champion, 22, 22)))

    def test_a_sample_is_compared_on_the_shared_rows_in_every_period(self):
        easy = pl.col("region") == "north"
        champion = answered(cases(), pl.when(easy).then(0.9).otherwise(0.5))
        sample = self.challenger.filter(easy)
        result = timed(champion, sample)
        shared = champion.filter(easy)
        assert result.test_set.mode == "common"
        expected = accuracy_of(days_of(sample, 21)) - accuracy_of(days_of(shared, 21))
        assert result.lookup.comparison("b", "accuracy").difference == close(expected)
        drawn = next(series for series in result.timeline.series if series.run == "b").difference.value
        assert drawn[3] == close(accuracy_of(days_of(sample, 3, 3)) - accuracy_of(days_of(shared, 3, 3)), 1e-3)

    def test_a_limit_holds_for_all_of_a_runs_rows_and_not_just_the_shared_ones(self):
        easy = pl.col("region") == "north"
        champion = answered(cases(), pl.when(easy).then(0.9).otherwise(0.5))
        gates = [
            {"metric": "accuracy", "min": 0.8, "run": "a"},
            {"metric": "accuracy", "min": 0.8, "run": "a", "slice": "region"},
        ]
        result = timed(champion, self.challenger.filter(easy), gates=gates, slices=["region"])
        assert result.gates[0].value == close(accuracy_of(days_of(champion, 21)))
        assert sorted(states(result)) == ["failed", "failed", "failed", "passed"]

    @pytest.mark.parametrize("columns", [[], ["id"]])
    def test_the_arms_of_an_experiment_are_compared_unpaired(self, columns):
        arms = [
            run.filter(pl.col("id") % 2 == arm).drop(columns)
            for arm, run in enumerate([self.champion, self.challenger])
        ]
        result = timed(*arms)
        comparison = result.lookup.comparison("b", "accuracy")
        assert comparison.difference == close(accuracy_of(days_of(arms[1], 21)) - accuracy_of(days_of(arms[0], 21)))
        assert (result.test_set.mode, comparison.verdict) == ("separate", "better")

    def test_a_run_that_scored_the_same_rows_later_in_one_batch_moves_none(self):
        backfilled = self.challenger.with_columns(at=pl.col("at").max())
        for runs in ([backfilled, self.champion], [self.champion, backfilled]):
            assert timed(*runs).test_set.rows == 7 * ROWS

    def test_the_report_is_about_the_version_that_has_replaced_another(self):
        result = timed(days_of(self.champion, 0, 25), days_of(self.challenger, 26))
        assert result.verdicts[0].headline.startswith("“b” scores") and "in common." not in said(result)

    def test_ids_that_repeat_from_day_to_day_get_advice_that_works(self):
        log = self.champion.with_columns(id=pl.col("id") % ROWS, model=pl.lit("m")).drop("day")
        config = {"runs": [{"predictions": log, "run_per_value": "model"}], "time": "at"}
        with pytest.raises(reportgen.InputError, match=r"`columns: {id: \[id, at\]}`"):
            reportgen.evaluate(config, as_of=TONIGHT)
        assert reportgen.evaluate(config | {"columns": {"id": ["id", "at"]}}, as_of=TONIGHT).test_set.rows == 7 * ROWS

    def test_files_without_ids_are_paired_if_their_times_and_truths_agree(self):
        assert timed(self.champion.drop("id"), self.challenger.drop("id")).test_set.mode == "same"

    def test_a_third_run_that_starts_late_takes_no_days_from_the_other_two(self):
        newest = days_of(answered(cases(), 0.6, seed=3), 26)
        result = timed(self.champion, self.challenger, newest, gates=[{"metric": "accuracy", "max_drop": 0.01}])
        assert result.test_set.rows == 7 * ROWS and result.timeline.apart == ["c"]
        expected = accuracy_of(newest) - accuracy_of(days_of(self.champion, 26))
        assert result.lookup.comparison("c", "accuracy").difference == close(expected)
        assert states(result) == ["passed", "failed"]
        assert "“c” is compared with “a” alone, on 400 shared rows in the 2 days to 28 February" in said(result)

    def test_a_run_that_has_stopped_is_named_compared_on_its_last_days_and_not_judged(self):
        result = timed(self.champion, days_of(self.challenger, 0, 15), gates=[{"metric": "accuracy", "min": 0.5}])
        assert states(result) == ["passed", "not judged"]
        assert "No rows have come for “b” after 16 February" in said(result)
        (overlap,) = result.timeline.overlaps
        assert (overlap.value, overlap.verdict) == (close(accuracy_of(days_of(self.challenger, 9, 15))), "better")
        assert "Runs that are not ranked" in render(result)

    def test_a_baseline_that_has_stopped_leaves_its_gate_unjudged(self):
        result = timed(
            days_of(self.champion, 0, 15), self.challenger, baseline="a", gates=[{"metric": "accuracy", "max_drop": 0}]
        )
        assert states(result) == ["not judged"] and "stand-in-baseline" in codes(result)

    def test_a_version_in_a_long_table_that_is_older_than_the_trend_is_forgotten(self):
        log = self.champion.with_columns(model=pl.when(pl.col("day") < 5).then(pl.lit("v1")).otherwise(pl.lit("v2")))
        config = {"runs": [{"predictions": log, "run_per_value": "model"}], "time": {"column": "at", "last": 20}}
        result = reportgen.evaluate(config | {"gates": [{"metric": "accuracy", "min": 0.5}]}, as_of=TONIGHT)
        assert [run.name for run in result.runs] == ["v2"] and result.passed

    def test_an_empty_cell_of_a_wide_table_is_a_row_that_the_run_never_saw(self):
        wide = self.champion.rename({"prediction": "old"}).with_columns(
            new=pl.when(pl.col("day") >= 24).then(self.challenger["prediction"])
        )
        config = {"runs": [{"predictions": wide, "run_per_column": ["old", "new"]}], "time": "at"}
        result = reportgen.evaluate(config, as_of=TONIGHT)
        assert result.lookup.value("new", "accuracy") == close(accuracy_of(days_of(self.challenger, 24)))

    def test_an_empty_prediction_elsewhere_stops_the_build_unless_rows_are_common(self):
        skipping = self.challenger.with_columns(prediction=pl.when(pl.col("id") % 10 > 0).then("prediction"))
        with pytest.raises(reportgen.InputError, match="is empty"):
            timed(self.champion, skipping)
        assert "common-rows" in codes(timed(self.champion, skipping, rows="common"))

    def test_an_arm_that_has_lost_its_labels_is_not_judged(self):
        small = unlabelled(
            self.challenger.filter(pl.col("id") % 10 == 0), (pl.col("day") > 20) & (pl.col("id") % 50 > 0)
        )
        result = timed(self.champion.filter(pl.col("id") % 10 > 0), small, gates=[{"metric": "accuracy", "min": 0.1}])
        assert states(result) == ["passed", "not judged"]


class TestPartitions:
    frame = answered(cases(rows=20), 0.8)

    def written(self, folder, name, drop=()):
        for (number,), rows in self.frame.group_by("day"):
            path = folder / "log" / name.format(FIRST_DAY + timedelta(days=number))
            path.parent.mkdir(parents=True, exist_ok=True)
            rows.drop(drop).write_parquet(path)
        return sorted((folder / "log").rglob("*.parquet"))

    @pytest.mark.parametrize(
        ("name", "column"),
        [
            ("date={:%Y-%m-%d}/part-0.parquet", "date"),
            ("dt={:%Y-%m-%d}/part-0.parquet", "at"),
            ("year={0:%Y}/month={0:%m}/day={0:%d}/part-0.parquet", "at"),
            ("scored_{:%Y%m%d}.parquet", "at"),
        ],
    )
    def test_those_before_the_trend_are_not_read(self, tmp_path, name, column):
        self.written(tmp_path, name, drop=["day"])[10].write_bytes(b"PAR1 and then nothing")
        result = timed(str(tmp_path / "log"), time={"column": column, "last": 10})
        assert result.timeline.periods == [day(number) for number in range(18, 28)]
        assert by_period(result)[day(18)].value == close(accuracy_of(days_of(self.frame, 18, 18)))

    def test_a_date_in_a_path_that_the_rows_do_not_bear_out_skips_nothing(self, tmp_path):
        for cohort in range(5):
            path = tmp_path / f"cohort=2026-0{1 + cohort // 3}-{10 + 4 * cohort}" / "part-0.parquet"
            path.parent.mkdir()
            self.frame.filter(pl.col("id") % 5 == cohort).write_parquet(path)
        assert timed(str(tmp_path), time={"last": 10}).test_set.rows == 7 * 20


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"time": {"column": "when"}}, 'no file has a column "when"'),
        ({"time": {"zone": "Paris"}}, "not a known time zone"),
        ({"time": {"every": "year"}}, "every"),
        ({"test_sets": ["x", "y"]}, "does not go with `test_sets`"),
        ({"task": "ranking"}, "cannot be followed over time"),
        ({"columns": {"fold": "region"}}, "take the place of folds"),
        ({"as_of": date(2026, 1, 1)}, "every row is from after the build’s date, 2026-01-01"),
        ({"gates": [earlier_gate(metric="logged.loss")]}, "a logged number has no periods"),
        (
            {
                "metrics": [{"name": "hits", "sum": "truth = prediction", "better": "higher"}],
                "gates": [earlier_gate(metric="hits")],
            },
            "grows with the traffic",
        ),
    ],
)
def test_what_cannot_work_is_refused(keys, message):
    with pytest.raises(reportgen.InputError, match=message):
        timed(answered(cases(3, 10), 0.8), **keys)


def test_against_earlier_needs_time():
    with pytest.raises(reportgen.InputError, match="needs periods"):
        evaluate(answered(cases(3, 10), 0.8), gates=[earlier_gate()])


@pytest.mark.xdist_group("spark")
@pytest.mark.parametrize("shape", ["a sample with late labels", "two arms of a regression"])
def test_spark_gives_the_default_engines_figures(spark, tmp_path, shape):
    rows = cases(12, 60)
    keys = {"time": {"column": "at", "recent": 3, "last": 9}, "slices": ["region"]}
    if shape == "two arms of a regression":
        runs = [regression(rows, arm).filter(pl.col("id") % 2 == arm) for arm in (0, 1)]
        config = saved(tmp_path, *runs, task="regression", gates=[earlier_gate(metric="mae")], **keys)
    else:
        log = pl.concat(
            [scored(rows, 2).with_columns(model=pl.lit("a")), scored(rows, 3, 2)[::2].with_columns(model=pl.lit("b"))]
        )
        for (number,), part in log.drop("truth").group_by("day"):
            (tmp_path / "log" / f"dt={day(number)}").mkdir(parents=True)
            part.write_parquet(tmp_path / "log" / f"dt={day(number)}" / "part-0.parquet")
        (tmp_path / "log" / f"dt={day(0)}" / "part-0.parquet").write_bytes(b"PAR1 and then nothing")
        rows.select("id", "truth").head(650).write_parquet(tmp_path / "labels.parquet")
        runs = [{"predictions": str(tmp_path / "log"), "run_per_value": "model"}]
        config = {
            "runs": runs,
            "truth": str(tmp_path / "labels.parquet"),
            "gates": [earlier_gate(metric="roc_auc", positive=1)],
            **keys,
        }
    local, on_spark = (
        reportgen.evaluate(config, settings=[f"engine={name}"], as_of=date(2026, 2, 13)) for name in ("local", "spark")
    )

    def periods(result):
        return {
            (row.run, row.metric, row.positive, row.period): (row.value, row.rows, row.pending)
            for row in result.periods
        }

    assert periods(on_spark) == close(periods(local)) and len(local.periods) > 100
    assert values(on_spark) == close(values(local))
    assert [gate.margin for gate in on_spark.gates] == close([gate.margin for gate in local.gates])
    assert [sign.latest for sign in on_spark.timeline.signs] == close([sign.latest for sign in local.timeline.signs])
