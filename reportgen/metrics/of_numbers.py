"""Every metric of a predicted number, and the sums that it is a function of."""

import math
import re
from collections.abc import Collection
from functools import partial

import numpy as np
import polars as pl

from reportgen.common.arrays import Array, ratio
from reportgen.metrics.metric import FROM_ZERO, UNBOUNDED, Metric, described, mean_of
from reportgen.tally import Axis, Rows, Sums, Units


def truth_and_error(rows: pl.DataFrame) -> tuple[Array, Array]:
    truth = rows["truth"].to_numpy()
    return truth, rows["prediction"].to_numpy() - truth


def centres(rows: Rows[pl.DataFrame]) -> Array:
    """Give the mean truth and the mean error in the whole test set and in each slice, shaped (part, 2)."""

    def sum_both(batch: pl.DataFrame, units: Units) -> Sums:
        truth, error = truth_and_error(batch)
        return {"both": np.column_stack([units.sum(truth), units.sum(error)])}

    tally = rows.tally(sum_both)
    parts = [part.sums for part in (tally.whole, tally.sliced) if part]
    means = [ratio(sums["both"].sum(Axis.BUCKET), sums["total"].sum(Axis.BUCKET)[:, None]) for sums in parts]
    return np.asarray(np.nan_to_num(np.concatenate(means)))


def row_sums(centres: Array, needed: Collection[str], rows: pl.DataFrame, units: Units) -> Sums:
    """Variances are summed about the part's `centres`, which keeps them exact among huge values."""
    truth, error = truth_and_error(rows)
    error_size = np.abs(error)
    truth_size = np.abs(truth)
    is_zero = truth_size == 0
    is_counted_zero = is_zero if units.weight is None else is_zero & (units.weight > 0)
    sums = {
        "error": units.sum(error),
        "absolute": units.sum(error_size),
        "squared": units.sum(error_size * error_size),
        "relative": units.sum(error_size / np.maximum(truth_size + is_zero, 1e-100)),
        "zeros": np.bincount(units.bucket[is_counted_zero], minlength=units.buckets).astype(np.float64),
    }
    if "truth_size" in needed:
        sums["truth_size"] = units.sum(truth_size)
    if "symmetric" in needed:
        sums["symmetric"] = units.sum(
            np.nan_to_num(ratio(2 * error_size, truth_size + np.abs(rows["prediction"].to_numpy())))
        )
    mean_truth, mean_error = centres[units.part_of_each_row].T
    for name, centred in (("centred_truth", truth - mean_truth), ("centred_error", error - mean_error)):
        sums |= {name: units.sum(centred), f"{name}_squared": units.sum(centred * centred)}
    return sums


def spread(s: Sums, name: str) -> Array:
    """Give the sum of squares about the mean. The sums are taken about a value near it, so nothing cancels."""
    squares = s[f"{name}_squared"] - ratio(s[name] ** 2, s["total"])
    return np.where(squares > 1e-12 * s[f"{name}_squared"], squares, 0.0)


def r2(s: Sums) -> Array:
    return 1 - ratio(s["squared"], spread(s, "centred_truth"))


def explained_variance(s: Sums) -> Array:
    return 1 - ratio(spread(s, "centred_error"), spread(s, "centred_truth"))


def mape(s: Sums) -> Array:
    return np.where(s["zeros"] > 0, np.nan, ratio(s["relative"], s["total"]))


def pinball(quantile: float, s: Sums) -> Array:
    """Too low a prediction costs the quantile, and too high a one the rest."""
    return ratio(s["absolute"] / 2 + (0.5 - quantile) * s["error"], s["total"])


_WORDS = {
    "mae": ("Mean absolute error", "How far a prediction is from the truth, on average."),
    "rmse": ("RMSE", "The typical size of an error, with large errors counting for more."),
    "mse": ("Mean squared error", "The average of the squared errors."),
    "r2": ("R²", "The share of the truth's variation that the run explains: 1 is perfect, and 0 is guessing the mean."),
    "explained_variance": ("Explained variance", "Like R², but forgiving an offset that is the same for every row."),
    "mape": ("MAPE", "The average error as a share of the truth: 0.1 means 10% off."),
    "wape": ("WAPE", "All errors together, as a share of all truth together: 0.1 means 10% off."),
    "smape": ("Symmetric MAPE", "The average error as a share of the mean of truth and prediction, from 0 to 2."),
    "bias": ("Bias", "The average of prediction minus truth: above 0, the run guesses too high."),
}
_loss = partial(described, _WORDS, better="lower", bounds=FROM_ZERO)
_skill = partial(described, _WORDS, undefined="the truth never varies", bounds=(-math.inf, 1.0))

METRICS = [
    _loss("mae", mean_of("absolute")),
    _loss("rmse", lambda s: np.sqrt(mean_of("squared")(s))),
    _loss("mse", mean_of("squared")),
    _skill("r2", r2),
    _skill("explained_variance", explained_variance),
    _loss("mape", mape, "some truth is 0"),
    described(_WORDS, "bias", mean_of("error"), better="zero", bounds=UNBOUNDED),
]


def requested(name: str) -> Metric | None:
    if name == "wape":
        return _loss(name, lambda s: ratio(s["absolute"], s["truth_size"]), "every truth is 0", needs="truth_size")
    if name == "smape":
        return _loss(name, mean_of("symmetric"), needs="symmetric")
    if (match := re.fullmatch(r"pinball@(0?\.\d+)", name)) and (quantile := float(match[1])):
        meaning = f"The error of a forecast that the truth should stay under {100 * quantile:g}% of the time."
        return Metric(
            name, f"Pinball loss at {quantile:g}", meaning, partial(pinball, quantile), better="lower", bounds=FROM_ZERO
        )
    return None
