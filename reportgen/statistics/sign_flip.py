"""Fisher's sign-flip test on the buckets, for comparisons in which a few of them carry the variance.

One wild row inflates a t-test's variance until a clearly worse run is unclear. This test asks only how often a random
set of buckets would, taken together, fail to favour the better run. Making the other run worse can only lower that.
"""

from functools import cache

import numpy as np
import scipy

from reportgen.common.arrays import Array, ratio
from reportgen.metrics import Metric
from reportgen.statistics import jackknife
from reportgen.tally import Axis, Sums

_ENUMERATED = (4, 8, 12)  # how many of the largest effects get every sign, in rounds
_LARGE_EFFECT = 0.3  # as a share of their spread: while the rest hold one, they are far from normal
_WORTH_REFINING = 0.2  # a larger p needs no further round
_WILD_BUCKETS = 1.5  # the effects' squares add up to less than so many of the largest


def swap_effects(metric: Metric, run: Sums, other: Sums, classes: Array | slice) -> Array:
    """Return how much worse `run` would be with the other's answers in one bucket, shaped (part, class, bucket)."""
    ours = {name: np.asarray(run[name], np.float64) for name in run if _fits(run, other, name)}
    totals = {name: sums.sum(Axis.BUCKET, keepdims=True) for name, sums in run.items()}
    swapped = {name: totals[name] + (other[name] - sums) for name, sums in ours.items()}
    kept = {name: np.broadcast_to(totals[name], sums.shape) for name, sums in run.items()}
    change = jackknife.evaluate(metric, kept | swapped, classes) - jackknife.evaluate(metric, totals, classes)
    return np.asarray(change if metric.better == "lower" else -change).swapaxes(1, 2)


def sign_flip_p(effects: Array, gap: Array) -> Array:
    """Return the two-sided mid-p of each row's sum. The largest effects get every sign; the rest are taken as normal.

    NaN where the effects miss most of the runs' `gap`, as when a metric jumps once a class is no longer predicted.
    """
    effects = np.take_along_axis(effects, np.argsort(-np.abs(effects), axis=1), axis=1)
    p = np.ones(len(effects))
    open_rows = np.flatnonzero(effects.any(axis=1))
    for count in _ENUMERATED:
        largest = effects[open_rows, :count]
        rest = effects[open_rows, count:]
        smallest = np.abs(largest).min(axis=1, where=largest != 0, initial=np.inf)
        spread = np.maximum(np.linalg.norm(rest, axis=1), 1e-9 * smallest)  # so that rounding breaks no tie
        shortfall = rest.sum(axis=1)[:, None] + 2 * largest @ _subsets(largest.shape[1])
        p[open_rows] = 2 * scipy.special.ndtr(-shortfall / spread[:, None]).mean(axis=1)
        far_from_normal = np.abs(rest).max(axis=1, initial=0) > _LARGE_EFFECT * spread
        open_rows = open_rows[far_from_normal & (p[open_rows] < _WORTH_REFINING)]
    return np.where(effects.sum(axis=1) > gap / 2, np.minimum(p, 1.0), np.nan)


def sign_flip_p_on_grid(effects: Array, gap: Array, grid: Array) -> Array:
    """Flip whole groups, and whole periods, and take the larger p. NaN unless a few buckets carry the effects' spread.

    Too few periods to show anything by their signs are left out, if the groups can.
    """
    by_groups, by_periods = jackknife.ways_that_count(grid)
    by_periods &= ~by_groups | (grid.any(axis=1).sum(axis=1) >= jackknife.FEW_PERIODS)
    cells = effects.reshape(grid.shape)
    p = np.fmax(
        np.where(by_groups, sign_flip_p(cells.sum(axis=2), gap), np.nan),
        np.where(by_periods, sign_flip_p(cells.sum(axis=1), gap), np.nan),
    )
    sizes = ratio(effects, np.abs(effects).max(axis=1, keepdims=True)) ** 2
    return np.where(sizes.sum(axis=1) < _WILD_BUCKETS, p, np.nan)


def _fits(run: Sums, other: Sums, name: str) -> bool:
    return name in other and other[name].shape == run[name].shape


@cache
def _subsets(count: int) -> Array:
    """Return a column of 0s and 1s for each subset, shaped (count, subset)."""
    return np.asarray((np.arange(2**count) >> np.arange(count)[:, None]) & 1, np.float64)
