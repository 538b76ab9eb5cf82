"""Each run's metrics period by period: exact for the results, and rounded, with slices, for the page to draw."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from reportgen.common.arrays import Array
from reportgen.measure.over_time import OverTime
from reportgen.metrics import Metric
from reportgen.result import Slice
from reportgen.result.timeline import Band, Figures, PeriodValue, Series
from reportgen.statistics.contrast import by_buckets, contrast
from reportgen.statistics.grid_view import GridView
from reportgen.statistics.intervals import Estimate
from reportgen.statistics.jackknife import StandardError

_MOST_POINTS = 60_000
"""Of all the series of slices together. Each takes some 15 bytes of the page."""
_DIGITS = 4


def period_values(
    over_time: OverTime, runs: Sequence[str], positives: Sequence[str], intervals: bool
) -> Iterator[PeriodValue]:
    schedule = over_time.schedule
    names = schedule.window.names
    for run in runs:
        rows = schedule.census.labelled(run).tolist()
        pending = schedule.census.pending(run).tolist()
        places = [place for place in range(len(names))[-schedule.window.time.last :] if rows[place] or pending[place]]
        for metric in over_time.definitions.values():
            views: Sequence[str | None] = positives if metric.per_class else [None]
            levels = np.full((3, len(names), len(views)), np.nan)
            if run in over_time.own:
                view = over_time.own[run].whole
                levels = _levels(view, view.estimate(metric, positives), intervals)[:, 0]
            for at, positive in enumerate(views):
                value, low, high = map(_with_none, levels[..., at])
                for place in places:
                    counts = (rows[place], pending[place], bool(schedule.is_complete[place]))
                    yield PeriodValue(
                        run, names[place], positive, metric.name, value[place], low[place], high[place], *counts
                    )


def drawn_series(
    over_time: OverTime, runs: Sequence[str], metrics: Sequence[Metric], positives: Sequence[str], intervals: bool
) -> Iterator[Series]:
    """Yield the whole's series for each of the metrics, and the slices' for the first of them while there is room."""
    slices = [part for slicing in over_time.tallied.slicings if not slicing.lumped for part in slicing.slices]
    periods = min(over_time.schedule.window.periods, over_time.schedule.window.time.last)
    room = _MOST_POINTS
    for metric in metrics:
        points_per_slice = periods * len(runs) * (len(positives) if metric.per_class else 1)
        kept = slices[: room // max(points_per_slice, 1)]
        kept = kept if len(kept) == len(slices) or metric is metrics[0] else []
        room -= points_per_slice * len(kept)
        for run in (run for run in runs if run in over_time.own):
            yield from _series_of(over_time, run, metric, positives, kept, intervals)


def rounded(values: Array) -> Figures:
    """Keep the digits that show how the values differ."""
    known = values[np.isfinite(values)]
    scale = (np.ptp(known) or np.abs(known).max()) if len(known) else 0
    return _with_none(np.round(values, _DIGITS - 1 - int(np.floor(np.log10(scale or 1)))))


def _series_of(
    over_time: OverTime, run: str, metric: Metric, positives: Sequence[str], slices: Sequence[Slice], intervals: bool
) -> Iterator[Series]:
    window = over_time.schedule.window
    shown = slice(max(window.periods - window.time.last, 0), window.periods)
    view = over_time.own[run] if slices else over_time.own[run].whole
    levels = _levels(view, view.estimate(metric, positives), intervals)
    differences = _differences(over_time, run, metric, positives, bool(slices), intervals)
    views: Sequence[str | None] = positives if metric.per_class else [None]
    for part in (None, *slices):
        for at, positive in enumerate(views):
            cells = (slice(None), over_time.parts[part], shown, at)
            difference = None if differences is None else _band(differences[cells])
            yield Series(
                run=run,
                metric=metric.name,
                positive=positive,
                slice=part,
                level=_band(levels[cells]),
                difference=difference,
            )


def _differences(
    over_time: OverTime, run: str, metric: Metric, positives: Sequence[str], is_sliced: bool, intervals: bool
) -> Array | None:
    """Give the run less the baseline, as `_levels` does."""
    pairing = next((each for each in over_time.pairings if each.run == run), None)
    if pairing is None:
        return None
    views = [view if is_sliced else view.whole for view in over_time.pairs[run]]
    ours, theirs = (view.estimate(metric, positives) for view in views)

    def paired_error(signs: Sequence[Array] | None) -> StandardError | None:
        return by_buckets(ours, theirs, signs) if pairing.is_paired else None

    found = contrast(metric, ours, theirs, paired_error)
    return _levels(views[0], replace(ours, value=found.difference, low=found.low, high=found.high), intervals)


def _levels(view: GridView, found: Estimate, intervals: bool) -> Array:
    """Stack the values and both ends of their intervals, each shaped (part, column, class). No rows give no value."""
    ends = [end if intervals else np.full(end.shape, np.nan) for end in (found.low, found.high)]
    return np.where(view.rows[..., None] > 0, np.stack([found.value, *ends])[:, view.places], np.nan)


def _band(levels: Array) -> Band:
    figures = rounded(levels.ravel())
    length = levels.shape[1]
    return Band(value=figures[:length], low=figures[length:-length], high=figures[-length:])


def _with_none(values: Array) -> Figures:
    return list(np.where(np.isfinite(values), values, None).tolist())  # type: ignore[call-overload]
