"""Laying out a figure night by night, for templates/site/parts.html to draw with no script.

Every place is in percent of the chart's width, or of its height from the top.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby
from typing import NamedTuple

from reportgen.common.wording import figure
from reportgen.history.entry import NOT_MEASURED
from reportgen.history.figures import Measured
from reportgen.site.project import Night, Project

_MOST_OTHER_RUNS = 3
_MOST_DOTS = 100
_MOST_BREAKS = 12
_MOST_TICKS = 5
_MARGIN = 0.08


class Tick(NamedTuple):
    at: float
    text: str


class Dot(NamedTuple):
    x: float
    y: float
    night: Night
    value: float

    @property
    def tip(self) -> str:
        night = self.night
        run = f" for “{night.figure.run}”" if night.figure else ""
        return " ".join([f"{night.build.day}: {self.value:.4g}{run}, {night.outcome.words}.", *night.changes[:2]])


@dataclass(frozen=True)
class Trend:
    """Each line and band is the outline of an SVG path."""

    label: str
    line: str
    band: str
    limits: str
    others: dict[str, str]
    """By run."""
    dots: list[Dot]
    """Over many nights, only those that failed or were accepted, and the last."""
    breaks: list[float]
    """Where the test set changed, unless it does so all the time."""
    has_many_breaks: bool
    x_ticks: list[Tick]
    y_ticks: list[Tick]

    @property
    def has_failed(self) -> bool:
        return any(dot.night.outcome.is_failure for dot in self.dots)

    @property
    def has_accepted(self) -> bool:
        return any(dot.night.build.accepts_any and not dot.night.outcome.is_failure for dot in self.dots)


def trends_of(project: Project) -> Iterator[Trend]:
    """Yield the trend of the project's figure, and then that of each other number that a gate watches."""
    focus = project.focus
    for series in dict.fromkeys([focus.series, *focus.summary.limits]):
        if trend := lay_out(project, project.nights, series, with_others=series == focus.series):
            yield trend


def lay_out(project: Project, nights: Sequence[Night], series: str, with_others: bool) -> Trend | None:
    """Lay out one of the history's series, unless fewer than two of the nights have it."""
    main = [night.build.measured(series, night.figure.run) if night.figure else NOT_MEASURED for night in nights]
    if sum(value is not None for value, _, _ in main) < 2:
        return None
    others = {run: _other_values(nights, series, run) for run in _other_runs(project)} if with_others else {}
    limits = [night.build.summary.limits.get(series, []) if night.build.summary else [] for night in nights]
    low, high = _range([number for numbers in (*main, *others.values(), *limits) for number in numbers])
    times = _times(nights)
    xs = [round(100 * (time - times[0]) / (times[-1] - times[0]), 2) for time in times]

    def y_of(value: float) -> float:
        return round(100 * (high - value) / (high - low), 1)

    dots = [
        Dot(x, y_of(value), night, value)
        for x, night, (value, _, _) in zip(xs, nights, main, strict=True)
        if value is not None
    ]
    if len(dots) > _MOST_DOTS:
        dots = [*(dot for dot in dots[:-1] if dot.night.outcome.is_failure or dot.night.build.accepts_any), dots[-1]]
    breaks = [(xs[at - 1] + xs[at]) / 2 for at in range(1, len(nights)) if nights[at].has_new_test_set]
    return Trend(
        label=project.focus.label_of(series),
        line=_line(xs, [value for value, _, _ in main], y_of),
        band=_band(xs, main, y_of),
        limits=_limit_lines(xs, limits, y_of),
        others={run: line for run, values in others.items() if (line := _line(xs, values, y_of))},
        dots=dots,
        breaks=breaks if len(breaks) <= _MOST_BREAKS else [],
        has_many_breaks=len(breaks) > _MOST_BREAKS,
        x_ticks=_day_ticks(times[0], times[-1]),
        y_ticks=[Tick(y_of(value), text) for value, text in _round_values(low, high)],
    )


def _other_runs(project: Project) -> list[str]:
    """Name the latest build's other runs that get a line: the baseline, and then the best."""
    latest = project.nights[-1]
    rows = sorted(project.focus.rows_of(latest.build), key=project.focus.merit, reverse=True)
    runs = [row.run for row in rows if latest.figure and row.run != latest.figure.run]
    return sorted(runs, key=lambda run: run != latest.build.baseline)[:_MOST_OTHER_RUNS]


def _other_values(nights: Sequence[Night], series: str, run: str) -> list[float | None]:
    return [night.build.measured(series, run)[0] if night.figure else None for night in nights]


def _times(nights: Sequence[Night]) -> list[float]:
    """Count in days, and spread the builds of one day over it."""
    times = []
    for day, builds in groupby(night.build.day for night in nights):
        count = len(list(builds))
        times += [day.toordinal() + place / count for place in range(count)]
    return times


def _range(numbers: Sequence[float | None]) -> tuple[float, float]:
    known = [number for number in numbers if number is not None]
    low = min(known)
    high = max(known)
    margin = max(_MARGIN * (high - low), 1e-3 * abs(high)) or 1.0
    return low - margin, high + margin


def _stretches(is_known: Sequence[bool]) -> Iterator[list[int]]:
    """Yield the places of each run of two or more known values."""
    for known, places in groupby(range(len(is_known)), is_known.__getitem__):
        if known and len(stretch := list(places)) > 1:
            yield stretch


def _line(xs: Sequence[float], values: Sequence[float | None], y_of: Callable[[float], float]) -> str:
    return "".join(
        "M" + " ".join(f"{xs[at]:g},{y_of(values[at] or 0.0):g}" for at in stretch)
        for stretch in _stretches([value is not None for value in values])
    )


def _band(xs: Sequence[float], figures: Sequence[Measured], y_of: Callable[[float], float]) -> str:
    outlines = []
    for stretch in _stretches([None not in measured for measured in figures]):
        lows = [(xs[at], figures[at][1]) for at in stretch]
        highs = [(xs[at], figures[at][2]) for at in reversed(stretch)]
        outlines.append("M" + " ".join(f"{x:g},{y_of(end or 0.0):g}" for x, end in (*lows, *highs)) + "Z")
    return "".join(outlines)


def _limit_lines(xs: Sequence[float], limits: Sequence[Sequence[float]], y_of: Callable[[float], float]) -> str:
    """Draw each night's limits half the way to its neighbours, and join those that stay level."""
    edges = [xs[0], *(round((xs[at - 1] + xs[at]) / 2, 2) for at in range(1, len(xs))), xs[-1]]
    nights_by_height: dict[float, list[int]] = {}
    for at, values in enumerate(limits):
        for height in dict.fromkeys(map(y_of, values)):
            nights_by_height.setdefault(height, []).append(at)
    lines = []
    for height, places in nights_by_height.items():
        for _, pairs in groupby(enumerate(places), lambda pair: pair[1] - pair[0]):  # neighbours have one offset
            level = [at for _, at in pairs]
            lines.append(f"M{edges[level[0]]:g},{height:g}H{edges[level[-1] + 1]:g}")
    return "".join(lines)


def _day_ticks(start: float, end: float) -> list[Tick]:
    first = date.fromordinal(int(start))
    days = int(end) - int(start)
    step = max(math.ceil(days / (_MOST_TICKS - 2)), 1)
    ticks = []
    for offset in range(days % step, days + 1, step):
        day = first + timedelta(offset)
        text = f"{day:%b %Y}" if days > 365 else f"{day.day} {day:%b}"
        ticks.append(Tick(round(100 * offset / (end - start), 2), text))
    return ticks


def _round_values(low: float, high: float) -> Iterator[tuple[float, str]]:
    """Yield a few values in the range that are multiples of 1, 2 or 5 times a power of ten."""
    least = (high - low) / _MOST_TICKS
    power = 10.0 ** math.floor(math.log10(least))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
    places = max(-math.floor(math.log10(step) + 1e-9), 0)
    for multiple in range(math.ceil(low / step), math.floor(high / step) + 1):
        yield multiple * step, figure(multiple * step, places)
