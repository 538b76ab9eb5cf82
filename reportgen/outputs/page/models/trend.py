"""The trend: each run's metric by period, its difference from the baseline, the volume, and the signs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from reportgen.common.wording import (
    capitalised,
    counted,
    decimals,
    named,
    percent,
    places_to_tell_apart,
    with_unit,
)
from reportgen.outputs.page.models.charts import Chart
from reportgen.outputs.page.view import View
from reportgen.result import Result, Slice
from reportgen.result.timeline import Overlap, Series, Sign, Timeline

_MOST_SIGNS = 2
_MOST_TABLED = 120
_TICKS = {"hour": "{0.day} {0:%b %H:%M}", "day": "{0.day} {0:%b}", "week": "{0.day} {0:%b}", "month": "{0:%b %Y}"}


class Option(NamedTuple):
    value: str
    label: str


class PeriodRow(NamedTuple):
    name: str
    is_complete: bool
    rows: int
    labelled: str
    cells: list[tuple[float | None, str]]


class OverlapRow(NamedTuple):
    overlap: Overlap
    basis: str
    value: str
    baseline_value: str


@dataclass(frozen=True)
class Section:
    view: View
    timeline: Timeline

    @cached_property
    def _series(self) -> list[Series]:
        return [series for series in self.timeline.series if series.positive in (None, self.view.positive)]

    @cached_property
    def _first(self) -> list[Series]:
        """Those that are drawn until the reader chooses others."""
        return [series for series in self._series if series.metric == self._series[0].metric and series.slice is None]

    @property
    def runs(self) -> list[str]:
        return [series.run for series in self._first]

    @property
    def metrics(self) -> list[Option]:
        names = dict.fromkeys(series.metric for series in self._series)
        return [Option(name, self.view.result.lookup.label(name, self.view.positive, start=True)) for name in names]

    @property
    def slices(self) -> list[Option]:
        parts = dict.fromkeys(series.slice for series in self._series if series.slice)
        return [Option(_name_of(part), str(part)) for part in parts]

    @property
    def level(self) -> Chart | None:
        if not self._first:
            return None
        note = f"Each band is the 95% interval of one {self.timeline.every}’s rows. The recent {self.timeline.every}s are shaded."
        if not all(is_complete for is_complete, rows in zip(self.timeline.complete, self._rows, strict=True) if rows):
            note += f" A hollow dot is an incomplete {self.timeline.every}, which does not count yet."
        return Chart(
            "trend",
            self._level_title(),
            note,
            self._points("level"),
            f"{self.metrics[0].label}, {self.timeline.every} by {self.timeline.every}",
        )

    @property
    def beneath(self) -> list[Chart]:
        """The smaller charts."""
        return [*filter(None, [self._difference(), self._volume()]), *map(self._sign_chart, self._signs())]

    @property
    def rows(self) -> list[PeriodRow]:
        """The latest first."""
        timeline = self.timeline
        places = self._places_of_the_first()
        unit = self.view.result.lookup.info[self._first[0].metric].unit if self._first else None
        rows = []
        for at in reversed([at for at, count in enumerate(self._rows) if count][-_MOST_TABLED:]):
            values = (series.level.value[at] for series in self._first)
            cells = [(value, "" if value is None else with_unit(value, unit, places)) for value in values]
            labelled = percent(self._labelled[at] / self._rows[at])
            name = capitalised(timeline.when(timeline.periods[at]))
            rows.append(PeriodRow(name, timeline.complete[at], self._rows[at], labelled, cells))
        return rows

    @property
    def untabled(self) -> int:
        return max(sum(map(bool, self._rows)) - _MOST_TABLED, 0)

    @property
    def overlaps(self) -> list[OverlapRow]:
        result = self.view.result
        unit = result.lookup.info[result.primary_metric].unit
        rows = []
        for overlap in (each for each in self.timeline.overlaps if each.positive in (None, self.view.positive)):
            ends = (overlap.value, overlap.baseline_value)
            places = places_to_tell_apart(ends[0] or 0, ends[1] or 0, self._places_of_the_first())
            ours, theirs = ("undefined" if end is None else with_unit(end, unit, places) for end in ends)
            shared = (
                counted(overlap.rows, f"shared {result.test_set.unit}") if overlap.paired else "Each one’s own rows"
            )
            rows.append(OverlapRow(overlap, f"{shared} {self.timeline.during(overlap.periods)}", ours, theirs))
        return rows

    @cached_property
    def _rows(self) -> list[int]:
        return self.timeline.traffic.total

    @cached_property
    def _labelled(self) -> list[int]:
        return self.timeline.traffic.rows

    def _places_of_the_first(self) -> int:
        bands = (zip(series.level.value, series.level.low, series.level.high, strict=True) for series in self._first)
        digits = sorted(decimals(value, low, high) for band in bands for value, low, high in band if value is not None)
        return digits[len(digits) // 2] if digits else 0

    def _axis(self) -> dict[str, Any]:
        timeline = self.timeline
        return {
            "ticks": [_TICKS[timeline.every].format(datetime.fromisoformat(name)) for name in timeline.periods],
            "complete": timeline.complete,
            "recent": [at for at, name in enumerate(timeline.periods) if name in timeline.recent],
            "every": timeline.every,
        }

    def _points(self, kind: str) -> dict[str, Any]:
        lines = [line for series in self._first for line in _lines_of(series) if line["kind"] == kind]
        return self._axis() | {"kind": kind, "lines": lines}

    def _level_title(self) -> str:
        metric = self._first[0].metric
        label = self.view.result.lookup.label(metric, self.view.positive)
        falls = [
            fall
            for fall in self.timeline.falls
            if fall.metric == metric and fall.positive in (None, self.view.positive)
        ]
        steps = [fall for fall in falls if fall.since and fall.since == falls[0].since]
        if steps and steps[0].since:
            return f"{named(fall.run for fall in steps)} got worse on {label} from {self.timeline.when(steps[0].since)}"
        return f"{capitalised(label)}, {self.timeline.every} by {self.timeline.every}"

    def _difference(self) -> Chart | None:
        points = self._points("difference")
        if not points["lines"]:
            return None
        result = self.view.result
        title = f"Difference from “{result.baseline}”"
        note = f"Each run less the baseline, on the rows or the {self.timeline.every}s that both have."
        return Chart("trend", title, note, points)

    def _volume(self) -> Chart:
        timeline = self.timeline
        unit = self.view.result.test_set.unit
        counts = sorted(count for count in self._rows if count)
        title = f"A usual {timeline.every} has {counted(counts[len(counts) // 2], unit)}" if counts else "No rows"
        awaiting = [at for at, name in enumerate(timeline.periods) if name in timeline.awaiting]
        if awaiting:
            share = sum(self._labelled[at] for at in awaiting) / sum(self._rows[at] for at in awaiting)
            title += f"; {timeline.during(timeline.awaiting)}, {percent(share)} have a truth so far"
        note = (
            "The dark part of a bar has its truth, and the light part is pending."
            if any(timeline.traffic.pending)
            else ""
        )
        return Chart(
            "volume", title, note, self._axis() | {"rows": self._labelled, "pending": timeline.traffic.pending}
        )

    def _signs(self) -> list[list[Sign]]:
        """Group the runs' signs by what they measure, and put those that have moved first."""
        by_label: dict[str, list[Sign]] = {}
        for sign in sorted(self.timeline.signs, key=lambda sign: not sign.moved):
            by_label.setdefault(sign.label, []).append(sign)
        return list(by_label.values())[:_MOST_SIGNS]

    def _sign_chart(self, signs: Sequence[Sign]) -> Chart:
        first = signs[0]
        during = self.timeline.during(self.timeline.awaiting)
        title = f"The {first.label} has not clearly moved {during}"
        if first.moved:
            title = f"The {first.label} of “{first.run}” {first.movement} {during}"
        lines = [{"run": sign.run, "value": sign.values} for sign in signs if sign.run in self.view.colours]
        points = self._axis() | {"kind": "share" if first.is_share else "sign", "lines": lines}
        return Chart("trend", title, "This needs no labels. It is a sign, and not a verdict.", points)


def describe(view: View) -> Section | None:
    return Section(view, view.result.timeline) if view.result.timeline else None


def every_line(result: Result) -> Iterator[dict[str, Any]]:
    """Yield all that the reader can choose to see."""
    for series in result.timeline.series if result.timeline else ():
        yield from _lines_of(series)


def _lines_of(series: Series) -> Iterator[dict[str, Any]]:
    about = {"run": series.run, "metric": series.metric, "positive": series.positive, "slice": _name_of(series.slice)}
    for kind, band in (("level", series.level), ("difference", series.difference)):
        if band:
            yield about | {"kind": kind} | dict(band)


def _name_of(part: Slice | None) -> str:
    return "" if part is None else str(part)
