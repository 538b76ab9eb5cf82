"""Reading times, and cutting them into periods."""

from collections import Counter
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest

import reportgen
from reportgen.common.periods import Calendar
from reportgen.outputs.page.models import slices
from reportgen.outputs.page.view import View
from reportgen.read.table import in_memory
from reportgen.read.values.times import Times
from tests.support import evaluate, saved
from tests.traffic import TONIGHT, answered, by_period, cases, timed

LATE = datetime(2026, 2, 9, 23, 30, tzinfo=UTC)


def periods(values, every="day", zone="UTC", day_first=None):
    calendar = Calendar(every, zone)
    values = pl.Series("at", values)
    table = in_memory("log.csv", "CSV", values.to_frame())
    ticks = Times(calendar, day_first).read(values, "time", table, lambda row: f"log.csv, line {row + 2}")
    return [calendar.name(period) for period in calendar.periods_of(ticks.to_numpy()).tolist()]


@pytest.mark.parametrize(
    "value",
    [
        "2026-02-09",
        "2026/02/09",
        "20260209",
        20260209,
        " 2026-02-09 23:30 ",
        "2026-02-09T23:30:00",
        "2026-02-09T23:30:00.123456789Z",
        "2026-02-09 23:30:00+00",
        "2026-02-09 23:30:00 UTC",
        "2026-02-10T00:30:00+01:00",
        "2026-02-08T21:30:00-0500",
        "9 February 2026",
        "09-Feb-2026",
        "Feb 9, 2026",
        date(2026, 2, 9),
        LATE,
        LATE.replace(tzinfo=None),
        LATE.astimezone(ZoneInfo("Asia/Tokyo")),
        int(LATE.timestamp()),
        LATE.timestamp() + 0.5,
        int(LATE.timestamp()) * 1000,
        str(int(LATE.timestamp()) * 1000),
        int(LATE.timestamp()) * 10**9,
    ],
)
def test_every_form_gives_the_same_day(value):
    assert periods([value]) == ["2026-02-09"]


def test_forms_can_be_mixed_in_one_column():
    assert periods(["2026-02-09T10:00:00Z", "2026-02-10", "2026-02-11 10:00:00.5", "1770854400"]) == [
        "2026-02-09",
        "2026-02-10",
        "2026-02-11",
        "2026-02-12",
    ]


def test_a_time_with_an_offset_moves_into_the_zone_and_one_without_is_already_there():
    assert periods(["2026-02-09T23:30:00Z", "2026-02-09T23:30:00"], zone="Europe/Paris") == ["2026-02-10", "2026-02-09"]


@pytest.mark.parametrize(
    ("every", "zone", "name"),
    [
        ("hour", "UTC", "2026-02-15T23:00"),
        ("hour", "Asia/Kolkata", "2026-02-16T05:00+05:30"),
        ("week", "UTC", "2026-02-09"),
        ("week", "Europe/Paris", "2026-02-16"),
        ("month", "UTC", "2026-02-01"),
    ],
)
def test_a_period_is_named_by_its_start(every, zone, name):
    assert periods(["2026-02-15T23:45:00Z"], every, zone) == [name]


def test_one_day_over_twelve_settles_the_order_of_all():
    assert periods(["03/02/2026", "13/02/2026 10:00"]) == ["2026-02-03", "2026-02-13"]
    assert periods(["3/2/26 1:05 PM", "3/13/26 1:05 AM"]) == ["2026-03-02", "2026-03-13"]


def test_days_and_months_that_could_be_swapped_are_a_question():
    with pytest.raises(
        reportgen.InputError, match=r'line 3: in "03/02/2026" the day and the month[^$]*day_first: true'
    ):
        periods(["02/02/2026", "03/02/2026"])
    assert periods(["03/02/2026"], day_first=True) == ["2026-02-03"]
    assert periods(["03/02/2026"], day_first=False) == ["2026-03-02"]


@pytest.mark.parametrize("value", ["yesterday", "2026-02-30", "46062", "12:30", "26-02-2026x", "2026-02-09T25:00"])
def test_an_unreadable_time_names_its_line(value):
    with pytest.raises(reportgen.InputError, match=f'log.csv, line 4: the time "{value}" in "at" cannot be read'):
        periods(["2026-02-09", "2026-02-10T10:00", value, "2026-02-11"])


def test_an_empty_time_names_its_line(tmp_path):
    frame = answered(cases(3, 5), 0.8).with_columns(at=pl.when(pl.col("id") != 7).then("at"))
    with pytest.raises(reportgen.InputError, match=r"a\.csv, line 9: the time is missing"):
        reportgen.evaluate(saved(tmp_path, frame, time="at"), as_of=TONIGHT)


@pytest.mark.parametrize("start", [datetime(2026, 3, 28, tzinfo=UTC), datetime(2026, 10, 24, tzinfo=UTC)])
@pytest.mark.parametrize("every", ["hour", "day"])
@pytest.mark.parametrize("form", ["instants", "clock times", "every clock time"])
def test_a_change_to_or_from_summer_time_loses_no_row(start, every, form):
    paris = ZoneInfo("Europe/Paris")
    instants = [start + timedelta(minutes=20 * step) for step in range(200)]
    times = {
        "instants": instants,
        "clock times": [f"{instant.astimezone(paris):%Y-%m-%d %H:%M}" for instant in instants],
        "every clock time": [f"{instant:%Y-%m-%d %H:%M}" for instant in instants],
    }
    frame = answered(cases(1, 200), 0.8).with_columns(at=pl.Series(times[form]))
    result = timed(frame, time={"every": every, "zone": "Europe/Paris"}, as_of=start.date() + timedelta(days=3))
    rows = {period: row.rows for period, row in by_period(result).items()}
    assert sum(rows.values()) == 200
    if form == "instants":
        starts = [instant.astimezone(paris).replace(minute=0) for instant in instants]
        assert rows == Counter(at.isoformat(timespec="minutes") if every == "hour" else str(at.date()) for at in starts)


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%-d %b %Y"])
def test_a_slice_on_a_date_is_in_order_on_the_page(form):
    frame = (
        cases(10, 40)
        .with_columns(when=(pl.col("at") + pl.duration(days=22)).dt.strftime(form))
        .sample(fraction=0.9, seed=0)
    )
    result = evaluate(answered(frame, 0.7), answered(frame, 0.8, seed=2), slices=["when"])
    in_order = frame.sort("at")["when"].unique(maintain_order=True).to_list()
    panel = slices.describe(View.all_of(result)[0], static=True)[0]
    assert [info.slice.value for info in panel.columns[0].slices] == in_order
    assert [point["label"] for point in panel.chart.points] == [f"when: {value}" for value in in_order]
