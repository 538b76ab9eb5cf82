"""A run's error by horizon and by series, and some of its forecasts beside what happened."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from reportgen.extend import Array, Metric, MomentKind, Sums, TaskAnalysis, Units
from reportgen.tasks.forecast import past
from reportgen.tasks.forecast.columns import QUANTILE_ROLE
from reportgen.tasks.forecast.forecasts import time_names
from reportgen.tasks.forecast.metrics import bands_of, levels_of, loss_sums
from reportgen.tasks.forecast.quantile_names import rounded

_MOST_HORIZONS = 200
_WORST_SERIES = 3
_MOST_DRAWN = 6
_MOST_STEPS_DRAWN = 200
_FEWEST_PAST_STEPS = 14
_USUAL_BAND = 0.8


class ByHorizon(TaskAnalysis):
    kind: str = "forecast.horizons"
    metric: str
    horizons: list[float]
    values: list[float | None]


class BySeries(TaskAnalysis):
    kind: str = "forecast.series"
    metric: str
    record: tuple[int, int, int] | None
    """The numbers of series in which it does better than the baseline, as well, and worse."""
    worst: list[tuple[str, float]]


class Bands(TaskAnalysis):
    """For each band, the share of the truth that it promises to hold, the share that it holds, and its mean width."""

    kind: str = "forecast.bands"
    promised: list[float]
    held: list[float]
    widths: list[float]


class Drawing(TaskAnalysis):
    """One series' forecasts from one origin, with what happened before and then."""

    kind: str = "forecast.drawing"
    series: str
    origin: str | None
    is_dated: bool
    times: list[str]
    truth: list[float | None]
    forecast_times: list[str]
    forecasts: list[float]
    band: float | None
    low: list[float]
    high: list[float]


class Breakdown(NamedTuple):
    """The sums of the losses for each value of a column."""

    keys: pl.Series
    sums: Sums

    @classmethod
    def by(cls, column: str, rows: pl.DataFrame, weight: Array | None) -> "Breakdown":
        keys = rows[column].unique(maintain_order=True)
        codes = rows.select(column).join(keys.to_frame().with_row_index("code"), column, "left", maintain_order="left")
        units = Units(codes["code"].to_numpy(), len(keys), weight)
        return cls(keys.alias("key"), loss_sums(rows, units) | {"total": units.sum()})


def _mean_values(metric: Metric, repeats: Sequence[Breakdown]) -> pl.DataFrame:
    """Give each `key` its `value`, averaged over the repeats, where that is defined."""
    frames = (pl.DataFrame({"key": keys, "value": metric.formula(sums)}) for keys, sums in repeats)
    return pl.concat(frames).drop_nans("value").group_by("key", maintain_order=True).mean()


def by_horizon(run: str, metric: Metric, repeats: Sequence[Breakdown]) -> ByHorizon:
    means = _mean_values(metric, repeats).sort("key")
    means = means.gather_every(means.height // _MOST_HORIZONS + 1)
    return ByHorizon(run=run, metric=metric.name, horizons=means["key"].to_list(), values=means["value"].to_list())


def by_series(metric: Metric, runs: Mapping[str, Sequence[Breakdown]], baseline: str | None) -> Iterator[BySeries]:
    means = {run: _mean_values(metric, repeats).cast({"key": pl.String}) for run, repeats in runs.items()}
    for run, ours in means.items():
        record = None
        if baseline in means and run != baseline:
            both = ours.join(means[baseline], "key", suffix="_of_baseline")
            gain, reference = (both["value_of_baseline"] - both["value"]), both["value_of_baseline"]
            is_tie = gain.abs() <= 1e-12 * reference
            record = (int((~is_tie & (gain > 0)).sum()), int(is_tie.sum()), int((~is_tie & (gain < 0)).sum()))
        worst = ours.sort("value", "key", descending=[True, False]).head(_WORST_SERIES)
        yield BySeries(run=run, metric=metric.name, record=record, worst=worst.rows())


def hardest(runs: Sequence[pl.DataFrame], most: int, is_scaled: bool) -> list[tuple[str, float | None]]:
    """Pick the series that the runs miss most, each with the origin from which they do."""
    size = (pl.col("prediction") - pl.col("truth")).abs()
    loss = pl.when(pl.col("scale") > 0).then(size / pl.col("scale")).fill_nan(None) if is_scaled else size
    losses = pl.concat(rows.select(pl.col("series").cast(pl.String), "origin", loss=loss) for rows in runs)
    means = losses.group_by("series", "origin", maintain_order=True).mean().drop_nulls("loss")
    ordered = means.sort("loss", descending=True, maintain_order=True).unique(
        "series", keep="first", maintain_order=True
    )
    return ordered.head(min(most, _MOST_DRAWN)).select("series", "origin").rows()


def drawing(
    run: str, rows: pl.DataFrame, picked: tuple[str, float | None], happened: pl.DataFrame | None, kind: MomentKind
) -> Drawing | None:
    series, origin = picked
    of_series = rows.filter(series=series)
    forecasts = of_series.filter(pl.col("origin").eq_missing(origin)).sort("time").head(_MOST_STEPS_DRAWN)
    if forecasts.is_empty():
        return None
    steps = past.timeline(*([] if happened is None else [happened.filter(series=series)]), of_series)
    steps = steps.filter(pl.col("time") <= forecasts["time"][-1])
    steps = steps.tail(forecasts.height + max(2 * forecasts.height, _FEWEST_PAST_STEPS))
    band = min(bands_of(levels_of(rows)), key=lambda share: abs(share - _USUAL_BAND), default=None)
    low, high = (
        forecasts[f"{QUANTILE_ROLE}{rounded(0.5 + side * band / 2):g}"].to_list() if band else [] for side in (-1, 1)
    )
    return Drawing(
        run=run,
        series=series,
        origin=time_names(forecasts["origin"], kind)[0],
        is_dated=kind in ("dates", "times with a zone"),
        times=time_names(steps["time"], kind).to_list(),
        truth=steps["truth"].to_list(),
        forecast_times=time_names(forecasts["time"], kind).to_list(),
        forecasts=forecasts["prediction"].to_list(),
        band=band,
        low=low,
        high=high,
    )
