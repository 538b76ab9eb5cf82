"""What a build with `time` concludes: its verdict, its gates, why a metric fell, and the signs before labels."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import reportgen
from reportgen.result import Slice
from tests.support import close, codes, command, config_of, saved
from tests.traffic import (
    DAYS,
    ROWS,
    TONIGHT,
    accuracy_of,
    answered,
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

STEADY = answered(cases(), 0.85)
FALLING = answered(cases(), [0.85] * 22 + [0.65] * 6)
IS_LATE = pl.col("day") >= 21


def swinging(level, size, seed):
    return level + size * np.random.default_rng(seed).normal(size=DAYS)


class TestWhoIsAhead:
    def test_the_verdict_is_about_now_and_says_since_when(self):
        result = timed(answered(cases(), 0.8), answered(cases(), [0.65] * 18 + [0.93] * 10, seed=2))
        assert result.verdicts[0].headline == "“b” overtook “a” on 19 February, and is now clearly ahead"
        assert result.verdicts[0].clear

    def test_a_lead_that_changed_in_the_last_days_is_never_clear_for_the_old_leader(self):
        result = timed(answered(cases(rows=2000), 0.75), answered(cases(rows=2000), [0.45] * 25 + [0.8] * 3, seed=2))
        assert result.lookup.comparison("b", "accuracy").verdict == "unclear"
        assert result.verdicts[0].headline == "“b” has been ahead of “a” since 26 February, but it is too early to call"

    def test_a_lead_that_the_rows_alone_would_call_clear_is_not_if_the_days_swing(self):
        runs = [answered(cases(rows=2000), 0.75), answered(cases(rows=2000), swinging(0.77, 0.06, 3), seed=2)]
        by_rows = reportgen.evaluate(config_of(*(days_of(run, 21) for run in runs))).lookup.comparison("b", "accuracy")
        over_days = timed(*runs, slices=["region"])
        assert by_rows.verdict != "unclear"
        assert {row.verdict for row in over_days.comparisons} == {"unclear"}
        found = over_days.lookup.comparison("b", "accuracy")
        assert found.low < 0 < found.high and found.difference == close(by_rows.difference)

    def test_a_gradual_overtaking_is_dated_by_the_crossing(self):
        result = timed(
            answered(cases(rows=4000), 0.75), answered(cases(rows=4000), 0.75 + 0.01 * (np.arange(DAYS) - 19.5), seed=2)
        )
        assert result.timeline.turns[0].since in (day(19), day(20), day(21))

    def test_one_day_settles_nothing(self):
        result = timed(answered(cases(1), 0.6), answered(cases(1), 0.9), as_of=date(2026, 2, 2))
        assert result.lookup.comparison("b", "accuracy").verdict == "unclear"

    def test_swings_that_carry_over_get_a_warning(self):
        slow_wave = 0.75 + 0.1 * np.sin(np.arange(DAYS) / 2.5)
        assert "long-swings" in codes(timed(answered(cases(rows=1000), slow_wave)))
        assert not codes(timed(STEADY)) & {"long-swings", "few-periods"}

    def test_a_winner_after_few_days_gets_a_warning(self):
        result = timed(answered(cases(10), 0.6), answered(cases(10), 0.9), as_of=date(2026, 2, 11))
        assert result.verdicts[0].clear and "few-periods" in codes(result)


class TestAgainstEarlier:
    def test_a_fall_fails_and_a_steady_run_passes(self):
        result = timed(STEADY, FALLING, gates=[earlier_gate()])
        assert states(result) == ["passed", "failed"]
        drop = accuracy_of(days_of(FALLING, 0, 20)) - accuracy_of(days_of(FALLING, 21))
        assert result.gates[1].margin == close(0.02 - drop)
        assert result.verdicts[0].headline.startswith("“b” has got worse since 23 February")

    def test_the_earlier_auc_is_that_of_all_their_rows_together(self):
        frame = scored(cases(), 2).with_columns(score=pl.col("score") ** (1 + pl.col("day") % 3))
        gates = [
            earlier_gate(metric="roc_auc", positive=1),
            earlier_gate(metric="roc_auc", positive=1, slice={"column": "region", "value": "east"}),
        ]
        result = timed(frame, gates=gates, slices=["region"])
        for gate, rows in zip(result.gates, [frame, frame.filter(region="east")], strict=True):
            earlier, recent = (
                metrics.roc_auc_score(*days_of(rows, *span)["truth", "score"]) for span in [(0, 20), (21, 27)]
            )
            assert gate.margin == close(0.02 - (earlier - recent))

    def test_a_drop_within_the_days_swings_is_excused_only_if_the_gate_asks(self):
        frame = answered(
            cases(rows=2000), np.where(np.arange(DAYS) > 20, -0.04, 0) + 0.75 + 0.06 * np.tile([1, -1, 0.5, -0.5], 7)
        )
        assert states(timed(frame, gates=[earlier_gate(), earlier_gate(only_if_clear=False)])) == ["excused", "failed"]

    def test_a_minimum_allows_for_the_swings_too(self):
        frame = answered(cases(rows=2000), 0.75 + 0.08 * np.tile([1, -1, 0.5, -0.5], 7))
        gates = [{"metric": "accuracy", "min": limit, "only_if_clear": True} for limit in (0.77, 0.95)]
        assert states(timed(frame, gates=gates)) == ["excused", "failed"]

    def test_one_wild_day_fails_although_the_week_is_within_the_limit(self):
        result = timed(answered(cases(), [0.85] * 26 + [0.5, 0.85]), gates=[earlier_gate(max_drop=0.1)])
        assert states(result) == ["failed"] and "on 27 February it was" in result.gates[0].message
        assert result.verdicts[0].headline == "“a” did far worse than usual on 27 February"

    def test_a_bad_day_of_three_rows_is_not_wild(self):
        frame = answered(cases(), pl.when(pl.col("day") == 26).then(0.0).otherwise(0.99))
        frame = frame.filter((pl.col("day") != 26) | (pl.col("id") % ROWS < 1))
        assert states(timed(frame, gates=[earlier_gate()])) == ["passed"]

    def test_an_old_outage_does_not_hide_a_new_fall(self):
        frame = answered(cases(rows=1000), [0.85] * 8 + [0.3] + [0.85] * 12 + [0.77] * 7)
        assert states(timed(frame, gates=[earlier_gate()])) == ["failed"]

    def test_a_steady_collapse_is_no_long_swing(self):
        result = timed(answered(cases(rows=1000), np.linspace(0.94, 0.6, DAYS)), gates=[earlier_gate()])
        assert states(result) == ["failed"] and result.verdicts[0].headline == "“a” has got worse"

    def test_an_old_outage_does_not_hide_a_new_one(self):
        assert states(timed(answered(cases(), [0.9] * 8 + [0.2] + [0.9] * 18 + [0.3]), gates=[earlier_gate()])) == [
            "failed"
        ]

    def test_a_fall_of_two_days_is_dated_by_its_first(self):
        headline = timed(answered(cases(rows=1000), [0.9] * 26 + [0.3] * 2)).verdicts[0].headline
        assert "27 February" in headline or "28 February" in headline

    def test_a_slice_that_has_just_gone_is_not_judged(self):
        frame = STEADY.filter((pl.col("day") < 20) | (pl.col("region") != "east"))
        result = timed(frame, slices=["region"], gates=[earlier_gate(slice="region", max_drop=0.1)])
        assert [gate.slice.value for gate in result.gates if not gate.judged] == ["east"]

    def test_a_fall_in_one_slice_fails_that_slice(self):
        frame = answered(cases(rows=600), pl.when(IS_LATE & (pl.col("region") == "east")).then(0.6).otherwise(0.85))
        result = timed(frame, slices=["region"], gates=[earlier_gate(slice="region")])
        assert [gate.slice.value for gate in result.gates if not gate.passed] == ["east"]

    def test_a_slice_that_has_lost_its_labels_is_not_judged(self):
        lost = IS_LATE & (pl.col("region") == "east") & (pl.col("id") % 3 > 0)
        result = timed(
            unlabelled(STEADY, lost & (pl.col("day") > 0)), slices=["region"], gates=[earlier_gate(slice="region")]
        )
        assert "not judged" in states(result)

    def test_without_earlier_days_it_is_not_judged(self):
        assert states(timed(days_of(STEADY, 22), gates=[earlier_gate()])) == ["not judged"]

    def test_a_broken_limit_is_not_excused_while_the_days_are_too_few_to_tell(self):
        gate = {"metric": "accuracy", "min": 0.99, "only_if_clear": True}
        assert states(timed(days_of(STEADY, 27), gates=[gate])) == ["not judged"]


class TestWhenThingsStop:
    gates = ({"metric": "accuracy", "min": 0.5}, {"metric": "f1", "min": 0.99})

    @pytest.mark.parametrize(("silent_days", "has_stopped"), [(2, False), (3, True)])
    def test_rows_have_stopped_after_a_silence_of_over_two_days(self, silent_days, has_stopped):
        result = timed(STEADY, gates=list(self.gates), as_of=TONIGHT + timedelta(days=silent_days))
        assert states(result) == (["not judged"] * 2 if has_stopped else ["passed", "failed"])
        assert (result.verdicts[0].headline == "No rows have come after 28 February") == has_stopped

    def test_days_from_before_a_long_gap_are_not_passed_off_as_recent(self):
        result = timed(unlabelled(STEADY, pl.col("day").is_between(10, 26)), gates=list(self.gates))
        assert states(result) == ["not judged"] * 2 and "In 7 days from 5 February to 28 February" in said(result)

    def test_one_long_outage_does_not_excuse_any_later_silence(self):
        frame = STEADY.filter(~pl.col("day").is_between(2, 18))
        assert timed(frame, as_of=TONIGHT + timedelta(days=8)).timeline.halt.cause == "rows stopped"
        assert "The latest rows are from 28 February" in said(timed(frame, as_of=TONIGHT + timedelta(days=4)))

    def test_labels_that_have_only_thinned_are_said_to_and_the_advice_works(self):
        frame = unlabelled(STEADY, (pl.col("day") >= 18) & (pl.col("id") % 2 == 0))
        assert timed(frame).verdicts[0].headline.startswith("Far fewer labels come than before")
        assert timed(frame, time={"last": 10}).timeline.halt is None

    def test_a_long_weekend_is_no_stop_where_weekends_are_silent(self):
        weekdays = STEADY.filter(pl.col("at").dt.weekday() <= 5)
        assert timed(weekdays, as_of=date(2026, 3, 3), time={"recent": 1}).timeline.halt is None
        assert timed(weekdays, as_of=date(2026, 3, 4)).timeline.halt.cause == "rows stopped"

    @pytest.mark.parametrize(("last_labelled", "has_stopped"), [(21, False), (20, True)])
    def test_labels_have_stopped_once_the_latest_complete_day_is_too_old(self, last_labelled, has_stopped):
        result = timed(unlabelled(STEADY, pl.col("day") > last_labelled), gates=list(self.gates))
        assert (states(result) == ["not judged"] * 2) == has_stopped
        assert ("the latest complete day is 21 February" in result.verdicts[0].headline) == has_stopped

    @pytest.mark.parametrize("labels", ["none", "within the wait"])
    @pytest.mark.parametrize("task", ["classification", "regression"])
    def test_the_first_nights_give_a_report_and_judge_nothing(self, tmp_path, labels, task):
        runs = [days_of(run, 25) for run in (STEADY, FALLING)]
        runs = [unlabelled(run, pl.lit(True)) for run in runs] if labels == "none" else runs
        gate = {"metric": "f1" if task == "classification" else "mae", "max": 0.5}
        keys = {
            "task": task,
            "slices": ["region"],
            "history": "history",
            "outputs": ["email", "slack"],
            "gates": [gate],
        }
        result = reportgen.build(saved(tmp_path, *runs, time={"column": "at", "wait": 5}, **keys), as_of=TONIGHT).result
        assert result.verdicts[0].headline == "No day is complete yet"
        assert set(states(result)) == {"not judged"}
        page = (tmp_path / "report" / "report.html").read_text()
        assert 'data-chart="volume"' in page and "kept no predictions" not in page


class TestWhyItFell:
    def cause(self, frame, **keys):
        result = timed(frame.with_columns(shift=pl.col("id") % 2), slices=["shift", "region"], **keys)
        return result.timeline.falls[0].cause, said(result)

    def test_a_fall_within_one_slice_names_it(self):
        frame = answered(cases(rows=900), pl.when(IS_LATE & (pl.col("region") == "east")).then(0.5).otherwise(0.9))
        cause, words = self.cause(frame)
        (move,) = cause.slices
        east = frame.filter(region="east")
        assert (cause.kind, move.slice) == ("within", Slice("region", "east"))
        assert (move.earlier, move.recent) == close((accuracy_of(days_of(east, 0, 20)), accuracy_of(days_of(east, 21))))
        fall = accuracy_of(days_of(frame, 0, 20)) - accuracy_of(days_of(frame, 21))
        assert cause.share == close(len(days_of(east, 21)) / (7 * 900) * (move.earlier - move.recent) / fall)
        assert "of that is within “region: east”" in words

    def test_a_change_of_the_mix_is_told_from_a_fall(self):
        is_hard = pl.col("id") % 10 < pl.when(IS_LATE).then(6).otherwise(1)
        frame = cases(rows=900).with_columns(region=pl.when(is_hard).then(pl.lit("east")).otherwise(pl.lit("north")))
        cause, words = self.cause(answered(frame, pl.when(is_hard).then(0.6).otherwise(0.9)))
        assert cause.kind == "mix"
        assert "a change in the mix of cases" in words and "“region: east” went from 10% of them to 60%" in words

    def test_a_fall_everywhere_blames_no_slice(self):
        cause, words = self.cause(answered(cases(rows=900), pl.when(IS_LATE).then(0.7).otherwise(0.9)))
        assert cause is None and "No single slice accounts for most of that" in words

    def test_a_rising_error_is_a_fall_too(self):
        frame = cases(rows=300)
        size = frame.select(pl.when(IS_LATE & (pl.col("region") == "south")).then(5).otherwise(1)).to_series()
        frame = frame.with_columns(prediction=pl.col("truth") + size * np.random.default_rng(0).normal(size=len(frame)))
        assert self.cause(frame, task="regression")[0].slices[0].slice == Slice("region", "south")


class TestSigns:
    def test_scores_that_move_before_their_labels_come_are_a_sign_and_no_verdict(self):
        steady = unlabelled(scored(cases(), 2), pl.col("day") >= 26)
        shifted = steady.with_columns(score=pl.when(pl.col("day") >= 26).then(pl.col("score") / 2).otherwise("score"))
        result = timed(steady, shifted, gates=[earlier_gate()])
        moved = {(sign.run, sign.label): sign for sign in result.timeline.signs if sign.moved}
        assert moved.keys() == {("b", "average score"), ("b", "share of scores from 0.5 up")}
        assert moved["b", "average score"].latest == close(days_of(shifted, 26)["score"].mean())
        assert "A sign, and not a verdict" in said(result) and result.passed

    @pytest.mark.parametrize(("last_day", "has_moved"), [(27, True), (25, False)])
    def test_a_small_move_over_the_recent_days_counts_only_while_it_lasts(self, last_day, has_moved):
        is_low = pl.col("day").is_between(19, last_day)
        frame = unlabelled(cases(), pl.col("day") >= 26)
        frame = frame.with_columns(score=0.4 + 0.02 * (pl.col("day") % 3 - 1) - 0.045 * is_low)
        sign = next(sign for sign in timed(frame).timeline.signs if sign.label == "average score")
        assert sign.moved == has_moved

    def test_the_share_of_positive_answers_is_followed(self):
        frame = unlabelled(STEADY, pl.col("day") >= 26).with_columns(
            prediction=pl.when(pl.col("day") < 26).then("prediction").otherwise(0)
        )
        assert "the share of “1” answers of “a” fell from 4" in said(timed(frame))


def test_a_build_is_verified_a_day_later_and_its_history_says_nothing_of_a_changed_test_set(tmp_path):
    config = saved(tmp_path, STEADY, time={"column": "at", "every": "hour", "recent": 24}, history="history")
    reportgen.build(config, as_of=date(2026, 2, 27))
    assert command("build", config, env={"SOURCE_DATE_EPOCH": "1772283600"}).returncode == 0  # 28 February, 13:00
    stored = reportgen.load(tmp_path / "report" / "results.json")
    assert stored.timeline.recent[-1] == "2026-02-28T12:00" and "test-set-changed" not in codes(stored)
    assert command("build", config, "--verify", tmp_path / "report" / "results.json").returncode == 0
