"""Whether two estimates differ, and by how much; and Holm's correction for testing many."""

from dataclasses import dataclass

import numpy as np
import scipy

from reportgen.arrays import Array, ratio
from reportgen.statistics import jackknife
from reportgen.statistics.intervals import Estimate, Z, t_quantile
from reportgen.tally import Metric

ALPHA = 0.05


@dataclass(frozen=True)
class Contrast:
    """Arrays shaped (part, class). `gain` is the difference with better always positive."""

    difference: Array
    low: Array
    high: Array
    p: Array
    gain: Array
    error: Array


def contrast(metric: Metric, run: Estimate, other: Estimate, paired: bool) -> Contrast:
    value = run.value - other.value
    value[np.abs(value) <= 1e-13 * np.maximum(np.abs(run.value), np.abs(other.value))] = 0.0
    signs = [_toward_better(metric, side.value) for side in (run, other)]
    gain = np.where(value == 0, 0.0, signs[0] * run.value - signs[1] * other.value)
    # Square-and-add (Newcombe 1998) needs only the two intervals, so it also serves where pairing fails.
    below = np.hypot(run.value - run.low, other.high - other.value)
    above = np.hypot(run.high - run.value, other.value - other.low)
    error = np.where(value > 0, below, above) / Z
    p = np.where(gain == 0, 1.0, np.nan_to_num(2 * scipy.special.ndtr(-ratio(np.abs(gain), error)), nan=1.0))
    if paired:
        spread = jackknife.standard_error(run.influence - other.influence, run.occupied)
        tested = spread
        if metric.better == "zero":
            tested = jackknife.standard_error(
                signs[0][:, None] * run.influence - signs[1][:, None] * other.influence, run.occupied
            )
        moves = spread.error > 1e-9 * error
        margin = t_quantile(spread.df) * spread.error
        below, above = np.where(moves, margin, below), np.where(moves, margin, above)
        error = np.where(moves, spread.error, error)
        usable = (tested.error > 0) & (moves | (metric.better == "zero"))
        p = np.where(usable, 2 * scipy.special.stdtr(tested.df, -ratio(np.abs(gain), tested.error)), p)
        # Even if every bucket favours one run, chance alone does that once in 2^(buckets - 1) times.
        p = np.maximum(p, 0.5 ** np.clip(run.occupied[:, 0] - 1.0, 0, 1000))
    reach = metric.bounds[1] - metric.bounds[0]
    p = np.where(np.isnan(value), np.nan, p)
    return Contrast(value, np.maximum(value - below, -reach), np.minimum(value + above, reach), p, gain, error)


def holm(p: Array) -> Array:
    """Holm's (1979) step-down adjustment along the first axis. NaN takes no part."""
    order = np.argsort(p, axis=0, kind="stable")
    remaining = (~np.isnan(p)).sum(axis=0) - np.arange(len(p)).reshape(-1, *[1] * (p.ndim - 1))
    stepped = np.maximum.accumulate(np.take_along_axis(p, order, 0) * remaining, axis=0)
    adjusted = np.empty_like(p)
    np.put_along_axis(adjusted, order, np.minimum(stepped, 1.0), 0)
    return adjusted


def outcomes(gain: Array, p: Array) -> Array:
    """Better, worse or unclear, for each entry."""
    return np.select([(p < ALPHA) & (gain > 0), (p < ALPHA) & (gain < 0)], ["better", "worse"], "unclear")


def _toward_better(metric: Metric, value: Array) -> Array:
    if metric.better == "zero":
        return np.where(value > 0, -1.0, 1.0)
    return np.full(value.shape, -1.0 if metric.better == "lower" else 1.0)
