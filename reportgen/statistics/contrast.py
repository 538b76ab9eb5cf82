"""Whether two estimates differ, and by how much; and Holm's correction for testing many."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from reportgen.common.arrays import Array, ratio
from reportgen.metrics import Metric
from reportgen.statistics import jackknife
from reportgen.statistics.intervals import Estimate, Z, t_quantile
from reportgen.statistics.jackknife import StandardError
from reportgen.statistics.method import Method

ALPHA = 0.05
_NEGLIGIBLE_ERROR = 1e-9  # as a share of the unpaired error


@dataclass(frozen=True)
class Contrast:
    """Arrays shaped (part, class). `gain` is the difference with better always positive."""

    difference: Array
    low: Array
    high: Array
    p: Array
    gain: Array
    error: Array
    method: Array
    df: Array
    """Of the paired test; NaN where there was none."""
    robust_p: Array
    """The sign-flip test's where that was run, and otherwise `p`."""


class Decisions(NamedTuple):
    p: Array
    adjusted: Array
    overruled: Array
    """Where the sign-flip test's p stands, since it gives another verdict."""


PairedError = Callable[[Sequence[Array] | None], StandardError | None]
"""Gives the error of a difference, with a sign for each side if they have some. None if the sides cannot be paired."""


def by_buckets(run: Estimate, other: Estimate, signs: Sequence[Array] | None) -> StandardError:
    if signs is None:
        return jackknife.error_of_difference(run.influence, other.influence, run)
    return jackknife.error_of_difference(signs[0][:, None] * run.influence, signs[1][:, None] * other.influence, run)


def contrast(metric: Metric, run: Estimate, other: Estimate, paired_error: PairedError) -> Contrast:
    """Compare `run` with `other`: by Student's test on the paired error, or from their intervals where there is none."""
    difference = run.value - other.value
    difference[
        np.abs(difference) <= jackknife.rounding_of(metric, np.maximum(np.abs(run.value), np.abs(other.value)))
    ] = 0.0
    signs = [toward_better(metric, side.value) for side in (run, other)]
    gain = np.where(difference == 0, 0.0, metric.merit(run.value) - metric.merit(other.value))

    # Square-and-add (Newcombe 1998) needs only the two intervals, so it also serves where pairing fails.
    below = np.hypot(run.value - run.low, other.high - other.value)
    above = np.hypot(run.high - run.value, other.value - other.low)
    error = np.where(difference > 0, below, above) / Z
    p = np.where(gain == 0, 1.0, np.nan_to_num(2 * scipy.special.ndtr(-ratio(np.abs(gain), error)), nan=1.0))
    method = np.full(p.shape, Method.SQUARE_AND_ADD, np.uint8)
    df = np.full(p.shape, np.nan)

    if spread := paired_error(None):
        moves = spread.error > _NEGLIGIBLE_ERROR * error
        margin = t_quantile(spread.df) * spread.error
        below = np.where(moves, margin, below)
        above = np.where(moves, margin, above)
        error = np.where(moves, spread.error, error)
        tested = spread
        if metric.best_at is not None:  # the test is then of the distances from it
            tested = paired_error(signs) or spread
        usable = (tested.error > 0) & (moves | (metric.best_at is not None))
        p = np.where(usable, 2 * scipy.special.stdtr(tested.df, -ratio(np.abs(gain), tested.error)), p)
        p = np.maximum(p, least_p(run.occupied))
        method[usable] = Method.JACKKNIFE
        df[usable] = tested.df[usable]

    undefined = np.isnan(difference)
    p[undefined] = np.nan
    method[undefined] = Method.NONE
    reach = metric.bounds[1] - metric.bounds[0]
    low = np.maximum(difference - below, -reach)
    high = np.minimum(difference + above, reach)
    return Contrast(difference, low, high, p, gain, error, method, df, robust_p=p)


def least_p(occupied: Array) -> Array:
    """Even if every bucket favours one run, chance alone does that once in 2^(buckets - 1) times."""
    return np.asarray(0.5 ** np.clip(occupied[:, 0] - 1.0, 0, 1000))


def decide(p: Array, robust_p: Array) -> Decisions:
    """Adjust one family of tests, along the first axis. The verdicts are always those of `robust_p`."""
    adjusted = holm(p)
    robust = holm(robust_p)
    differs = (adjusted < ALPHA) != (robust < ALPHA)
    return Decisions(np.where(differs, robust_p, p), np.where(differs, robust, adjusted), differs & (p != robust_p))


def holm(p: Array) -> Array:
    """Apply Holm's (1979) step-down adjustment along the first axis. NaN takes no part."""
    order = np.argsort(p, axis=0, kind="stable")
    remaining = (~np.isnan(p)).sum(axis=0) - np.arange(len(p)).reshape(-1, *[1] * (p.ndim - 1))
    stepped = np.maximum.accumulate(np.take_along_axis(p, order, 0) * remaining, axis=0)
    adjusted = np.empty_like(p)
    np.put_along_axis(adjusted, order, np.minimum(stepped, 1.0), 0)
    return adjusted


def outcomes(gain: Array, p: Array) -> Array:
    """Call each entry better, worse or unclear."""
    return np.select([(p < ALPHA) & (gain > 0), (p < ALPHA) & (gain < 0)], ["better", "worse"], "unclear")


def toward_better(metric: Metric, value: Array) -> Array:
    """Give 1 where a rise is an improvement, and otherwise -1."""
    if metric.best_at is not None:
        return np.where(value > metric.best_at, -1.0, 1.0)
    return np.full(value.shape, -1.0 if metric.better == "lower" else 1.0)
