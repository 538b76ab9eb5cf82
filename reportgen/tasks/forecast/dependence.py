"""Which forecasts share their luck: those of one series, and those that were made at about the same time."""

import math

import numpy as np
import polars as pl

from reportgen.extend import FEW_GROUPS, FEW_PERIODS, PERIODS, Array, Dependence, Table, counted

_FEW_UNITS = 30  # times or series
_FEW_WINDOWS = 10
_FEW_WINDOWS_OF_FEW_SERIES = 60
_LONG_FOR_ONE_ORIGIN = 60  # steps
_OVERLAPS_IN_A_PERIOD = 5
"""A period is so many times as long as forecasts reach into each other, so that few reach into the next."""


def dependence(rows: pl.DataFrame, groups: Array | None, table: Table) -> Dependence:
    """Cut the origins into stretches of time. The config's groups, if it has some, take the series' place."""
    if groups is None:
        groups = rows["series"].cast(pl.String).rank("dense").to_numpy().astype(np.int64) - 1
    series = int(groups.max()) + 1
    times = rows["time"].n_unique()
    has_origins = not rows["origin"].has_nulls()
    origins = rows["origin"]
    if not has_origins and (series < FEW_GROUPS or rows.height >= _LONG_FOR_ONE_ORIGIN * rows["series"].n_unique()):
        origins = rows["time"]
    reach = rows.group_by(origins.alias("made")).agg(first=pl.min("time"), last=pl.max("time")).sort("made")
    overlap = _overlap(reach)
    periods = _count_periods(reach.height, overlap, fewest=2 if series < FEW_GROUPS else 1)
    if doubt := _doubt(series, periods, times, reach.height // (overlap + 1), has_origins):
        table.warn("few-origins", doubt)
    if periods == 1:
        return Dependence(groups)
    place = np.searchsorted(reach["made"].to_numpy(), origins.to_numpy())
    return Dependence(groups, place * periods // reach.height)


def _overlap(reach: pl.DataFrame) -> int:
    """Count the later origins that usually forecast some of the same times. `reach` has each one's first and last."""
    started = np.searchsorted(np.sort(reach["first"].to_numpy()), reach["last"].to_numpy(), "right")
    return max(int(np.median(started - np.arange(1, reach.height + 1))), 0)


def _count_periods(origins: int, overlap: int, fewest: int) -> int:
    """Errors also linger beyond any overlap, so periods grow longer as well as more numerous with the data."""
    apart = origins // max(_OVERLAPS_IN_A_PERIOD * overlap, 1)
    lingering = max(FEW_PERIODS, round(math.sqrt(origins)))
    return min(max(min(apart, lingering, PERIODS), fewest), origins)


def _doubt(series: int, periods: int, times: int, windows: int, has_origins: bool) -> str | None:
    """`windows` counts the origins whose forecasts do not overlap."""
    more = "Backtest from more origins, further apart."
    if not has_origins and periods > 1:
        return (
            "no column says when each forecast was made. If several steps were forecast at once, their errors are tied, "
            "and the intervals are too narrow. Name that column: `columns: {origin: …}`."
        )
    if periods == 1:
        return f"its forecasts are of one stretch of time, so the intervals leave out luck that all series had then. {more}"
    if periods < FEW_PERIODS:
        return f"its forecasts amount to only {periods} separate stretches of time, so the intervals are rough. {more}"
    if times < _FEW_UNITS:
        return f"its forecasts are for only {counted(times, 'time')}, so the intervals are rough. {more}"
    if windows < (_FEW_WINDOWS_OF_FEW_SERIES if series < FEW_GROUPS else _FEW_WINDOWS):
        return (
            f"it has only {windows} separate windows of {counted(series, 'series')}, so the intervals are rough. {more}"
        )
    if FEW_GROUPS <= series < _FEW_UNITS:
        return f"it has only {series} series, so the intervals are rough."
    return None
