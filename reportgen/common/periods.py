"""Hours, days, weeks and months: numbering them, naming them, and putting their names into words.

A time is first cut to a tick, which is its hour where periods are hours, and otherwise its day. Ticks and periods are
both counted from the start of 1970.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

import numpy as np

from reportgen.common.arrays import Array

Every = Literal["hour", "day", "week", "month"]

_FIRST_DAY = date(1970, 1, 1)
_DAYS_SINCE_MONDAY = _FIRST_DAY.weekday()
_HOUR = 3600


@dataclass(frozen=True)
class Calendar:
    every: Every
    zone: str

    @property
    def past_the_hour(self) -> int:
        """The seconds by which the zone's hours start before UTC's, as 1,800 in India."""
        offset = datetime(2025, 1, 1, tzinfo=ZoneInfo(self.zone)).utcoffset() or timedelta()
        return int(offset.total_seconds()) % _HOUR

    def tick_at(self, moment: date) -> int:
        """Give the tick of a time with a zone; or of a date, its first."""
        local = self._local(moment)
        if self.every == "hour":
            return (int(local.timestamp()) + self.past_the_hour) // _HOUR
        return (local.date() - _FIRST_DAY).days

    def last_tick_on(self, moment: date) -> int:
        """Give the last tick of that day in the zone."""
        return self.tick_at(self.day_of(moment) + timedelta(days=1)) - 1

    def day_of(self, moment: date) -> date:
        return self._local(moment).date()

    def first_day_of(self, period: int) -> date:
        return datetime.fromisoformat(self.name(period)).date()

    def periods_of(self, ticks: Array) -> Array:
        if self.every == "week":
            return np.asarray((ticks + _DAYS_SINCE_MONDAY) // 7)
        if self.every == "month":
            return ticks.astype("datetime64[D]").astype("datetime64[M]").astype(np.int32)
        return ticks

    def period_of(self, tick: int) -> int:
        return int(self.periods_of(np.array([tick]))[0])

    def name(self, period: int) -> str:
        """Name a period by its start. An hour has the zone's offset, since one comes twice when summer time ends."""
        if self.every == "hour":
            start = datetime.fromtimestamp(period * _HOUR - self.past_the_hour, ZoneInfo(self.zone))
            return start.isoformat(timespec="minutes").removesuffix("+00:00" if self.zone == "UTC" else "")
        if self.every == "month":
            return date(1970 + period // 12, period % 12 + 1, 1).isoformat()
        days = period * 7 - _DAYS_SINCE_MONDAY if self.every == "week" else period
        return (_FIRST_DAY + timedelta(days=days)).isoformat()

    def _local(self, moment: date) -> datetime:
        if isinstance(moment, datetime):
            return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(ZoneInfo(self.zone))
        return datetime.combine(moment, time(), ZoneInfo(self.zone))


def in_words(name: str, every: Every, this_year: int) -> str:
    """Write a period's name as in "9 February" or "the week of 9 February", with its year if that is another."""
    start = datetime.fromisoformat(name)
    if every == "month":
        return f"{start:%B %Y}"
    day = f"{start.day} {start:%B}" if start.year == this_year else f"{start.day} {start:%B %Y}"
    return {"hour": f"{start:%H:%M} on {day}", "week": f"the week of {day}"}.get(every, day)


def are_neighbours(names: Sequence[str], every: Every) -> bool:
    """Say whether some periods, named in order, follow one another without a gap."""
    first, last = map(datetime.fromisoformat, (names[0], names[-1]))
    if every == "month":
        return 12 * (last.year - first.year) + last.month - first.month == len(names) - 1
    return last - first == (len(names) - 1) * timedelta(**{f"{every}s": 1})
