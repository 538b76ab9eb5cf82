"""95% intervals of one run's metrics."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache

import numpy as np
import scipy

from reportgen.common.arrays import Array, ratio
from reportgen.metrics import Metric, Share
from reportgen.statistics import jackknife
from reportgen.statistics.jackknife import Sample, StandardError
from reportgen.statistics.method import Method
from reportgen.tally import FEW_UNITS

Z = 1.959963984540054  # the normal distribution's 97.5% point
_LARGEST_LOG_FACTOR = 20


@dataclass(frozen=True)
class Estimate:
    """Arrays shaped (part, class), NaN where undefined; `influence` has the buckets between."""

    value: Array
    low: Array
    high: Array
    influence: Array
    occupied: Array
    grid: Array
    method: Array

    @classmethod
    def stack(cls, runs: Sequence["Estimate"]) -> "Estimate":
        """Join the runs' estimates, with a run in each part."""
        return Estimate(*(np.concatenate([getattr(run, field.name) for run in runs]) for field in fields(Estimate)))

    def only(self, parts: slice | Array) -> "Estimate":
        return Estimate(*(getattr(self, field.name)[parts] for field in fields(Estimate)))


def t_quantile(df: Array) -> Array:
    """Return Student's 97.5% point. The degrees of freedom are rounded, since each distinct one costs a root search."""
    distinct, back = np.unique(np.round(df, 1), return_inverse=True)
    return np.array(list(map(_t_point, distinct.tolist())))[back].reshape(df.shape)


@lru_cache(maxsize=2**14)
def _t_point(df: float) -> float:
    return float(scipy.special.stdtrit(df, 0.975))


def wilson(share: Array, cases: Array, z: Array | float = Z) -> tuple[Array, Array]:
    """Return the ends of Wilson's (1927) score interval."""
    pseudo = ratio(z * z, cases)
    half = np.sqrt(pseudo * np.maximum(share * (1 - share), 0) + pseudo**2 / 4)
    return (share + pseudo / 2 - half) / (1 + pseudo), (share + pseudo / 2 + half) / (1 + pseudo)


def point_estimate(metric: Metric, sample: Sample, classes: Array | slice) -> Array:
    return jackknife.within_bounds(metric, jackknife.evaluate(metric, sample.totals, classes)[:, 0])


def estimate(metric: Metric, sample: Sample, classes: Array | slice, independent: bool) -> Estimate:
    """A share of `independent` rows of equal weight gets Wilson's interval, and anything else the jackknife's."""
    value = point_estimate(metric, sample, classes)
    influence = jackknife.influence_of(metric, sample, value, classes)
    if independent and metric.share and not sample.grid.size:
        with np.errstate(all="ignore"):
            ends = wilson(metric.share.of_value(value), _cases(metric, sample, classes))
            low, high = _within_bounds(metric, value, *map(metric.share.to_value, ends))
        method = Method.WILSON
    else:
        spread = jackknife.standard_error(influence, sample)
        finite_bounds = np.isfinite(metric.bounds).sum()
        if finite_bounds == 2 and not sample.grid.size:
            # Wilson's form already allows for a variance that moves with the share, so half the usual widening does.
            spread = replace(spread, df=spread.df * 2)
        low, high = interval(metric, sample, classes, value, spread)
        method = (Method.JACKKNIFE, Method.JACKKNIFE_LOG, Method.JACKKNIFE_WILSON)[finite_bounds]
    methods = np.full(value.shape, method, np.uint8)
    if metric.is_count or method == Method.JACKKNIFE_WILSON:
        methods[~influence.any(axis=1)] = Method.WILSON  # no bucket moves it, so the cases were counted
    methods[np.isnan(low)] = Method.NONE
    return Estimate(value, low, high, influence, sample.occupied, sample.grid, methods)


def interval(
    metric: Metric, sample: Sample, classes: Array | slice, value: Array, spread: StandardError
) -> tuple[Array, Array]:
    """Turn a standard error into an interval, in the form that the metric's bounds call for."""
    with np.errstate(all="ignore"):
        if np.isfinite(metric.bounds).all():
            low, high = _bounded(metric, sample, classes, value, spread)
        else:
            low, high = _open_ended(metric, value, spread)
            if metric.is_count:
                low, high = _count_floor(value, low, high, sample)
        return _within_bounds(metric, value, low, high)


def _within_bounds(metric: Metric, value: Array, low: Array, high: Array) -> tuple[Array, Array]:
    low = np.clip(low, metric.bounds[0], value)
    high = np.clip(high, value, metric.bounds[1])
    known = np.isfinite(low) & np.isfinite(high)
    return np.where(known, low, np.nan), np.where(known, high, np.nan)


def _bounded(
    metric: Metric, sample: Sample, classes: Array | slice, value: Array, spread: StandardError
) -> tuple[Array, Array]:
    """Return Wilson's interval at the sample size that gives the jackknife's variance."""
    floor, ceiling = metric.bounds
    span = ceiling - floor
    scale = metric.share or Share(lambda value: (value - floor) / span, lambda share: floor + share * span)
    share = scale.of_value(value)
    slope = (scale.of_value(value + 1e-6) - scale.of_value(value - 1e-6)) / 2e-6
    effective = ratio(share * (1 - share), (spread.error * slope) ** 2)
    units = _independent_cases(metric, sample, classes)
    if metric.cases:  # a handful of cases that all went one way hides variance from the jackknife
        effective = np.where(units < FEW_UNITS, np.minimum(effective, units), effective)
    low, high = wilson(share, effective, t_quantile(np.minimum(spread.df, sample.occupied[:, 0] - 1).clip(1)))
    collapsed = ~(effective > 0)
    counted_low, counted_high = wilson(share, units)
    low = np.where(collapsed, counted_low, low)
    high = np.where(collapsed, counted_high, high)
    # A run with a few errors is never surer to be good than a flawless one would be.
    if metric.better != "lower":
        low = np.fmin(low, units / (units + Z * Z))
    if metric.better != "higher":
        high = np.fmax(high, Z * Z / (units + Z * Z))
    return scale.to_value(low), scale.to_value(high)


def _open_ended(metric: Metric, value: Array, spread: StandardError) -> tuple[Array, Array]:
    """Return Student's interval; with one bound, on the logarithm of the distance from it."""
    margin = t_quantile(spread.df) * spread.error
    floor, ceiling = metric.bounds
    if np.isinf(floor) and np.isinf(ceiling):
        return value - margin, value + margin
    distance = value - floor if np.isfinite(floor) else ceiling - value
    factor = np.exp(np.minimum(np.where(distance > 0, margin / distance, margin), _LARGEST_LOG_FACTOR))
    near = distance / factor
    far = distance * factor
    return (floor + near, floor + far) if np.isfinite(floor) else (ceiling - far, ceiling - near)


def _count_floor(value: Array, low: Array, high: Array, sample: Sample) -> tuple[Array, Array]:
    """A count that no bucket moves may still be above 0 in another sample, and none can pass the number of cases."""
    total = sample.totals["total"]
    counted_low, counted_high = wilson(ratio(value, total), sample.units)
    moves = high > low
    return np.where(moves, low, counted_low * total), np.where(moves, np.minimum(high, total), counted_high * total)


def _cases(metric: Metric, sample: Sample, classes: Array | slice, per_bucket: bool = False) -> Array:
    """Return the weight of the cases that the metric rests on, shaped (part, class) or (part, bucket, class)."""
    sums = sample.sums if per_bucket else sample.totals
    with np.errstate(all="ignore"):
        cases = metric.cases(sums) if metric.cases else sums["total"]
    cases = cases[..., classes] if cases.ndim == 3 else cases[..., None]
    return cases if per_bucket else cases[:, 0]


def _independent_cases(metric: Metric, sample: Sample, classes: Array | slice) -> Array:
    """Count the metric's cases in independent units. With groups, each bucket that holds a case is at least one."""
    scaled = ratio(_cases(metric, sample, classes) * sample.units, sample.totals["total"])
    if "groups" not in sample.sums:
        return scaled
    holding = (_cases(metric, sample, classes, per_bucket=True) > 0).sum(axis=1)
    return np.asarray(np.fmax(scaled, np.minimum(holding, sample.units)))
