"""What each series had done before a forecast was made, which gives MASE its scale and the naive model its answer."""

import numpy as np
import polars as pl

from reportgen.extend import Array, ratio


def timeline(*known: pl.DataFrame) -> pl.DataFrame:
    """Merge frames of `series`, `time` and `truth` into a row per step, in order. The first with a truth counts."""
    steps = pl.concat(frame.select("series", "time", "truth") for frame in known)
    code = pl.col("series").to_physical()
    steps = steps.sort(code, "time", pl.col("truth").is_null(), maintain_order=True)
    return steps.filter(code.ne_missing(code.shift()) | pl.col("time").ne_missing(pl.col("time").shift()))


def against_the_past(forecasts: pl.DataFrame, steps: pl.DataFrame, season: int) -> pl.DataFrame:
    """Give each forecast its `horizon`, its `scale` and the `naive` answer. The last two are NaN without a past.

    The past ends at the origin, and before the first time that is forecast from there.
    """
    ends = forecasts.select("series", "time", "origin", first=pl.col("time").min().over("series", "origin"))
    find = _StepFinder(steps, ends["series"])
    target = find.last_up_to(ends["time"])
    before_first = find.last_up_to(ends["first"]) - 1
    at_origin = before_first if ends["origin"].has_nulls() else find.last_up_to(ends["origin"])
    last_seen = np.minimum(at_origin, before_first)
    has_past = last_seen >= find.start
    seen = np.maximum(last_seen, find.start)

    change = (pl.col("truth") - pl.col("truth").shift(season)).abs()
    so_far = steps.select(
        changes=change.fill_null(0).cum_sum().over("series"),
        count=change.is_not_null().cum_sum().over("series"),
        latest=pl.col("truth").forward_fill().over("series"),
    )[seen]
    scale = ratio(so_far["changes"].to_numpy(), so_far["count"].to_numpy())

    a_season_ago = last_seen - season + 1 + (target - last_seen - 1) % season
    seasonal = np.where(a_season_ago >= find.start, steps["truth"].to_numpy()[np.maximum(a_season_ago, 0)], np.nan)
    naive = np.where(np.isnan(seasonal), so_far["latest"].to_numpy(), seasonal)
    return pl.DataFrame(
        {
            "horizon": (target - at_origin).astype(np.float64),
            "scale": np.where(has_past, scale, np.nan),
            "naive": np.where(has_past, naive, np.nan),
        }
    )


class _StepFinder:
    """Finds places in a timeline, for rows of which each is of one series."""

    def __init__(self, steps: pl.DataFrame, series: pl.Series) -> None:
        self._times = steps["time"].unique().sort().to_numpy()
        self._offsets = self._offset(series)
        self._keys = self._offset(steps["series"]) + np.searchsorted(self._times, steps["time"].to_numpy())
        self.start = np.searchsorted(self._keys, self._offsets)
        """The place of each row's series' first step."""

    def last_up_to(self, times: pl.Series) -> Array:
        """Give the place of the series' last step at or before each time; or the one before its start."""
        later = self._offsets + np.searchsorted(self._times, times.to_numpy(), "right")
        return np.asarray(np.searchsorted(self._keys, later) - 1)

    def _offset(self, series: pl.Series) -> Array:
        return series.to_physical().to_numpy().astype(np.int64) * len(self._times)
