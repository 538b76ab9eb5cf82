"""Which periods are complete and which are recent, and whether rows or labels have stopped."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np

from reportgen.common.arrays import Array
from reportgen.config.time_keys import Time
from reportgen.read.values.slices import Slicing
from reportgen.result import Slice
from reportgen.result.timeline import Halt
from reportgen.tally.periods import Census, Grid

_FAR_SMALLER = 0.75  # times the usual share of labels
_BEYOND_CHANCE = 3  # standard deviations
_SHORT_SILENCE = 2  # periods
_A_WEEK = 7  # periods; no shorter gap is long, since weekends are often silent


@dataclass(frozen=True)
class Window:
    """The periods that are read. They end with the latest that has a row up to the build's date."""

    time: Time
    as_of: date
    first: int
    """The number of the oldest, in the calendar."""
    periods: int

    @classmethod
    def of(cls, time: Time, as_of: date, earliest_tick: int, latest_tick: int) -> "Window":
        earliest, latest = map(time.calendar.period_of, (earliest_tick, latest_tick))
        first = max(earliest, latest - time.span + 1)
        return cls(time, as_of, first, latest - first + 1)

    def places(self, ticks: Array) -> Array:
        """Give the place of each tick's period, and -1 where that is outside the window."""
        calendar = self.time.calendar
        places = calendar.periods_of(ticks) - self.first
        np.putmask(places, (places < 0) | (ticks > calendar.last_tick_on(self.as_of)), -1)
        return np.asarray(places.astype(np.int16))

    @cached_property
    def names(self) -> list[str]:
        return [self.time.calendar.name(self.first + place) for place in range(self.periods)]

    @property
    def running(self) -> int:
        """The place of the period in which the build falls, which may lie beyond the window."""
        calendar = self.time.calendar
        return calendar.period_of(calendar.tick_at(self.as_of)) - self.first

    def named(self, is_taken: Array) -> list[str]:
        return [self.names[place] for place in np.flatnonzero(is_taken)]


@dataclass(frozen=True)
class Schedule:
    """Each array says of every period in the window whether it is one of the kind."""

    window: Window
    census: Census

    @cached_property
    def is_due(self) -> Array:
        """Those that have ended, and whose labels have had their time to come."""
        return np.arange(self.window.periods) < self.window.running - self.window.time.wait

    @cached_property
    def is_complete(self) -> Array:
        """The usual share of labels is that of the older complete periods, so an outage never becomes the norm."""
        labelled = self.census.labelled()
        rows = self.census.rows()
        is_complete = self.is_due & (labelled > 0)
        shares: list[float] = []
        for place in np.flatnonzero(is_complete):
            if shares and has_far_fewer(labelled[place], rows[place], float(np.median(shares))):
                is_complete[place] = False
            else:
                shares.append(labelled[place] / rows[place])
        return np.asarray(is_complete)

    @cached_property
    def is_recent(self) -> Array:
        return self.latest_of(self.is_complete)

    @property
    def grid(self) -> Grid:
        return Grid(self.is_complete & ~self.is_recent, self.is_recent)

    def latest_of(self, is_taken: Array) -> Array:
        """Keep as many of the latest periods as the report is about."""
        return np.asarray(is_taken & (np.cumsum(is_taken[::-1])[::-1] <= self.window.time.recent))

    @cached_property
    def is_awaiting(self) -> Array:
        """The latest periods that lack labels. A running one has only part of its rows, so it counts only if alone."""
        places = np.arange(self.window.periods)
        is_later = places > np.flatnonzero(self.is_complete).max(initial=-1)
        is_awaiting = is_later & (self.census.pending() > 0)
        have_ended = is_awaiting & (places < self.window.running)
        return self.latest_of(have_ended if have_ended.any() else is_awaiting)

    @cached_property
    def halt(self) -> Halt | None:
        window = self.window
        rows = self.census.rows()
        if self.has_stopped(rows):
            return Halt(cause="rows stopped", last=window.named(rows > 0)[-1])
        if not self.is_complete.any():
            return Halt(cause="nothing complete", last=None)
        latest = int(np.flatnonzero(self.is_complete)[-1])
        is_overdue = (self.is_due & (rows > 0))[latest + 1 :]
        if is_overdue.any() and window.running - latest > window.time.wait + window.time.recent:
            go_on = (self.census.labelled()[latest + 1 :][is_overdue] > 0).all()
            return Halt(cause="labels thinned" if go_on else "labels stopped", last=window.names[latest])
        if (before_gap := self._last_before_a_long_gap()) is not None:
            return Halt(cause="long gap", last=window.names[before_gap])
        return None

    def has_stopped(self, rows: Array) -> bool:
        """Say whether rows, counted by period, have been silent for over two periods, and twice as long as ever before.

        One long outage in the past must not excuse any silence, so one that outlasts the recent periods is a stop too.
        """
        places = np.flatnonzero(rows)
        if not len(places):
            return True
        silence = self.window.running - places[-1] - 1
        is_unusual = silence > _SHORT_SILENCE and silence >= 2 * (np.diff(places).max(initial=1) - 1)
        return bool(is_unusual or silence > self._long_gap)

    @property
    def _long_gap(self) -> int:
        return max(self.window.time.wait + self.window.time.recent, _A_WEEK)

    def _last_before_a_long_gap(self) -> int | None:
        """Find a long gap that has most of the recent periods before it. They are then not recent."""
        places = np.flatnonzero(self.is_recent)
        after_long_gaps = np.flatnonzero(np.diff(places) - 1 > self._long_gap) + 1
        return int(places[after_long_gaps[-1] - 1]) if 2 * after_long_gaps.max(initial=0) > len(places) else None


def has_far_fewer(labelled: int, rows: int, usual_share: float) -> bool:
    """Say whether some rows have a far smaller share of their labels than is usual, and not just by chance."""
    expected = rows * usual_share
    chance = _BEYOND_CHANCE * np.sqrt(expected * (1 - usual_share))
    return bool(labelled < _FAR_SMALLER * expected and expected - labelled > chance)


def slices_short_of_labels(slicing: Slicing, counts: Array) -> list[Slice]:
    """Pick, by `count_by_label`, the slices that mostly lack a truth, and have far less of it than the others."""
    labelled = counts[:, 0]
    rows = counts.sum(axis=1)
    usual_share = labelled.sum() / max(rows.sum(), 1)
    short = {value for at, value in enumerate(slicing.values) if has_far_fewer(labelled[at], rows[at], usual_share)}
    return [part for part in slicing.mostly_unlabelled(counts) if part.value in short]
