"""Columns of times: dates, text with or without an offset, timestamps, and numbers since 1970."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import ClassVar

import polars as pl

from reportgen.common.periods import Calendar
from reportgen.common.wording import quoted
from reportgen.errors import InputError, Question
from reportgen.read.table import Place, Table, first_true
from reportgen.read.values import ValueType
from reportgen.read.values.spelling import as_text

_PLAIN_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d %B %Y", "%d-%b-%Y", "%B %d, %Y", "%Y-%m")
_DAY_FIRST = [f"%d{mark}%m{mark}{year}" for year in ("%y", "%Y") for mark in "/.-"]
_MONTH_FIRST = [f"%m{mark}%d{mark}{year}" for year in ("%y", "%Y") for mark in "/.-"]
# Polars reads a form of fixed length several times as fast, so those come first.
_CLOCKS = ("%H:%M:%S", "%H:%M:%S%.3f", "%H:%M:%S%.6f", "%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p")
_UTC_MARKS = ("Z", " UTC")
_ENDINGS = ["", *map("".join, product("T ", _CLOCKS, ("", *_UTC_MARKS, "%#z", " %#z")))]
_SWAPPABLE = r"^\s*\d\d?[/.-]\d\d?[/.-]\d\d"
_OVER_TWELVE = r"(1[3-9]|[23]\d)"
_NUMBER = r"^\d{9,}(\.\d*)?$|^\d\.\d+[eE]\+?\d+$"

_EPOCH_SECONDS = (6.3e8, 7.3e9)  # from 1990 to 2200, which tells seconds from milliseconds
_PER_SECOND = (1, 10**3, 10**6, 10**9)
_HOUR_MS = 3_600_000


@dataclass(frozen=True)
class Times(ValueType):
    """Reads each time as its tick in the calendar. A time that states no zone is in the calendar's."""

    calendar: Calendar
    day_first: bool | None = None
    tick_type: ClassVar[pl.DataType] = pl.Int32()

    def read(self, values: pl.Series, role: str, table: Table, place: Place) -> pl.Series:
        if values.dtype == pl.Date or values.dtype == pl.Datetime:
            return self._ticks(values)
        if values.dtype.is_numeric() and (ticks := self._of_numbers(values)).null_count() == values.null_count():
            return ticks
        text = as_text(values.cast(pl.Int64, strict=False) if values.dtype.is_numeric() else values).str.strip_chars()
        readings = [self.of_text(text, day_first) for day_first in self._orders(text)]
        ticks = min(readings, key=pl.Series.null_count)
        is_unread = ticks.is_null() & (text != "").fill_null(False) if ticks.has_nulls() else None
        if is_unread is not None and is_unread.any():
            row = first_true(is_unread)
            raise InputError(
                f"{place(row)}: the time {quoted(values[row])} in {quoted(values.name)} cannot be read.\n"
                "Write it as 2026-02-09, as 2026-02-09T13:30:00Z, or as seconds since 1970."
            )
        if readings[0].null_count() == readings[-1].null_count() and not readings[0].equals(readings[-1]):
            row = first_true(readings[0] != readings[-1])
            raise Question(
                f"{place(row)}: in {quoted(values[row])} the day and the month could be swapped, and no other date in "
                f"{quoted(values.name)} settles it.\nUnder `time`, set `day_first: true` or `day_first: false`.",
                "time.day_first",
                ["true", "false"],
            )
        return ticks.alias(values.name)

    def exemplars(self, values: pl.Series) -> pl.Series | None:
        """A date with a day over 12 shows the order of all."""
        if values.dtype != pl.String or not values.str.contains(_SWAPPABLE).any():
            return None
        patterns = (rf"^\s*{_OVER_TWELVE}[/.-]", rf"^\s*\d\d?[/.-]{_OVER_TWELVE}[/.-]", _SWAPPABLE)
        return pl.concat([values.filter(values.str.contains(pattern)).head(1) for pattern in patterns])

    def of_text(self, text: pl.Series, day_first: bool) -> pl.Series:
        """Read the text in the form of its first cell, then what is left in the form of the first of those, and so on.

        It stops at a cell that has no known form, and gives null for all that is then unread.
        """
        ticks = pl.repeat(None, len(text), dtype=self.tick_type, eager=True)
        places = (text != "").arg_true()
        while len(places):
            unread = text if len(places) == len(text) else text.gather(places)
            if unread.head(1).str.contains(_NUMBER).item():
                found = self._of_numbers(unread.cast(pl.Float64, strict=False))
            elif form := _form_of(unread.head(1), day_first):
                found = self._ticks(_parsed(unread, form))
            else:
                break
            if found[0] is None:
                break
            ticks = found if len(places) == len(text) else ticks.scatter(places, found)
            places = places.filter(found.is_null())
        return ticks

    def _orders(self, text: pl.Series) -> list[bool]:
        """List the readings to try, each as whether the day comes first."""
        if self.day_first is not None:
            return [self.day_first]
        return [True, False] if text.str.contains(_SWAPPABLE).any() else [True]

    def _of_numbers(self, numbers: pl.Series) -> pl.Series:
        number = pl.first()
        earliest, latest = _EPOCH_SECONDS
        in_each_unit = (
            pl.when(number.is_between(earliest * unit, latest * unit)).then(
                (number // unit).cast(pl.Int64, strict=False)
            )
            for unit in _PER_SECOND
        )
        seconds = numbers.to_frame().select(pl.coalesce(in_each_unit)).to_series()
        return self._ticks((seconds * 1000).cast(pl.Datetime("ms", "UTC")))

    def _ticks(self, times: pl.Series) -> pl.Series:
        calendar = self.calendar
        has_zone = isinstance(times.dtype, pl.Datetime) and times.dtype.time_zone is not None
        if calendar.every != "hour":
            if has_zone and times.dtype.time_zone != calendar.zone:  # type: ignore[attr-defined]
                times = times.dt.convert_time_zone(calendar.zone)
            return times.dt.date().to_physical()
        instants = times.dt.epoch("ms") if has_zone else _in_zone(times.cast(pl.Datetime("ms")), calendar.zone)
        return ((instants + 1000 * calendar.past_the_hour) // _HOUR_MS).cast(pl.Int32)


def as_dates(values: Sequence[str]) -> list[str] | None:
    """Give the start of the hour that each value names, as ISO text; or None unless all are plainly dates or times."""
    text = pl.Series(values, dtype=pl.String)
    if not values or text.str.contains(r"^\d{9,}$|^\D*$|^\d{1,7}$").any():
        return None
    hours = Times(Calendar("hour", "UTC"))
    readings = [ticks for day_first in (True, False) if not (ticks := hours.of_text(text, day_first)).has_nulls()]
    if not readings or not readings[0].arg_sort().equals(readings[-1].arg_sort()):
        return None
    return list(map(hours.calendar.name, readings[0]))


def _in_zone(clock_times: pl.Series, zone: str) -> pl.Series:
    """Give milliseconds since 1970. An hour that comes twice is its first, and one that is skipped is the next."""

    def instants(times: pl.Series) -> pl.Series:
        return times.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null").dt.epoch("ms")

    found = instants(clock_times)
    return found.fill_null(instants(clock_times.dt.offset_by("1h"))) if found.has_nulls() else found


def _form_of(cell: pl.Series, day_first: bool) -> str | None:
    is_swappable = cell.str.contains(_SWAPPABLE).item()
    dates = (_DAY_FIRST if day_first else _MONTH_FIRST) if is_swappable else _PLAIN_DATES
    forms = map("".join, product(dates, _ENDINGS if ":" in cell.item() else [""]))
    return next(
        (form for form in forms if not form.startswith(("%Y-%mT", "%Y-%m ")) and _parsed(cell, form).item()), None
    )


def _parsed(text: pl.Series, form: str) -> pl.Series:
    """A year of under four digits is no year, although a parser takes it for one."""
    has_clock = ":" in form
    times = pl.first().str.strptime(
        pl.Datetime("ms") if has_clock else pl.Date, form, strict=False, cache=not has_clock
    )
    if form.endswith(_UTC_MARKS):
        times = times.dt.replace_time_zone("UTC")
    parsed = text.to_frame().lazy().select(times).select(pl.when(pl.first().dt.year() >= 1000).then(pl.first()))
    return parsed.collect(engine="streaming").to_series()
