"""The sums of a regression run."""

import numpy as np
import polars as pl

from reportgen.arrays import Array, ratio
from reportgen.tally.buckets import Units
from reportgen.tally.rows import Rows
from reportgen.tally.sums import Axis, Sums


def truth_and_error(rows: pl.DataFrame) -> tuple[Array, Array]:
    truth = rows["truth"].to_numpy()
    return truth, rows["prediction"].to_numpy() - truth


def centres(rows: Rows[pl.DataFrame]) -> Array:
    """The mean truth and the mean error, shaped (part, 2)."""
    tally = rows.tally(lambda own, units: {"both": np.column_stack([units.sum(v) for v in truth_and_error(own)])})
    parts = [part.sums for part in (tally.whole, tally.sliced) if part]
    means = [ratio(sums["both"].sum(Axis.BUCKET), sums["total"].sum(Axis.BUCKET)[:, None]) for sums in parts]
    return np.asarray(np.nan_to_num(np.concatenate(means)))


def row_sums(centres: Array, rows: pl.DataFrame, units: Units) -> Sums:
    """Variances are summed about the part's `centres`, which keeps them exact among huge values."""
    truth, error = truth_and_error(rows)
    size, scale = np.abs(error), np.abs(truth)
    zero = scale == 0
    counted = zero if units.weight is None else zero & (units.weight > 0)
    sums = {
        "error": units.sum(error),
        "absolute": units.sum(size),
        "squared": units.sum(size * size),
        "relative": units.sum(size / np.maximum(scale + zero, 1e-100)),
        "zeros": np.bincount(units.bucket[counted], minlength=units.buckets).astype(np.float64),
    }
    mean_truth, mean_error = centres[units.part]
    for name, centred in (("centred_truth", truth - mean_truth), ("centred_error", error - mean_error)):
        sums |= {name: units.sum(centred), f"{name}_squared": units.sum(centred * centred)}
    return sums
