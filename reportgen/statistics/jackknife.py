"""The delete-one-bucket jackknife (Quenouille 1956; Tukey 1958): how much a metric moves with its rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from reportgen.common.arrays import CHUNK, Array, chunks, ratio
from reportgen.metrics import Metric
from reportgen.tally import ON_A_GRID, PERIODS, Sums

_ROUNDING = 1e-13
_SHORT_AXIS = 16
FEW_GROUPS = 10
FEW_PERIODS = 6
"""On a grid with fewer groups than the first, and at least this many periods, the groups are taken as given."""


class Sample:
    """One run's sums, shaped (part, bucket, ...), with the totals and the leave-one-out totals."""

    def __init__(self, sums: Sums) -> None:
        self.sums = {name: _buckets_innermost(np.asarray(values, np.float64)) for name, values in sums.items()}
        self.totals = {name: values.sum(axis=1, keepdims=True) for name, values in self.sums.items()}
        self.occupied = (self.sums["total"] > 0).sum(axis=1, keepdims=True)[..., None]

    @cached_property
    def grid(self) -> Array:
        """Each bucket's share of the weight, shaped (part, group, period). It is empty unless the buckets form a grid."""
        weights = self.sums["total"]
        if ON_A_GRID not in self.sums:
            return np.zeros((len(weights), 0, PERIODS))
        return np.nan_to_num(ratio(weights, self.totals["total"])).reshape(len(weights), -1, PERIODS)

    @cached_property
    def left_out(self) -> Sums:
        return {name: self.totals[name] - values for name, values in self.sums.items()}

    @cached_property
    def units(self) -> Array:
        """How many independent units of equal weight the part is worth (Kish 1965), shaped (part, 1)."""
        # The sum called "total" is of the weights, and "squares" is of their squares.
        effective = ratio(self.totals["total"] ** 2, self.totals["squares"])
        return np.asarray(np.fmin(effective, self.totals.get("groups", np.inf)))


@dataclass(frozen=True)
class StandardError:
    """What the buckets' influence says about an estimate. Each array is shaped (part, class)."""

    error: Array
    df: Array
    """Degrees of freedom (Satterthwaite 1946): few when a few buckets carry the variance."""


def _buckets_innermost(values: Array) -> Array:
    """Lay the same array out so that NumPy's inner loops are long."""
    return np.ascontiguousarray(values.swapaxes(1, -1)).swapaxes(1, -1) if values.shape[-1] <= _SHORT_AXIS else values


def evaluate(metric: Metric, sums: Sums, classes: Array | slice) -> Array:
    """Return the metric, shaped (part, bucket, class); a whole-run metric has one class."""
    with np.errstate(all="ignore"):
        values = metric.formula(sums)
    return _buckets_innermost(values[..., classes]) if metric.per_class else values[..., None]


def influence_of(metric: Metric, sample: Sample, value: Array, classes: Array | slice) -> Array:
    """Return how far each bucket pulls the value. It is NaN where the metric is undefined without that bucket."""
    without_bucket = evaluate(metric, sample.left_out, classes)
    if metric.is_total:  # the other rows stand in for those that are left out
        without_bucket = without_bucket * ratio(sample.totals["total"], sample.left_out["total"])[..., None]
    influence: Array = value[:, None] - without_bucket
    influence[np.abs(influence) <= rounding_of(metric, value)[:, None]] = 0.0
    return influence


def rounding_of(metric: Metric, values: Array) -> Array:
    """Say how far rounding alone can move each value. One with a ceiling may be the small difference of two near it."""
    return np.asarray(_ROUNDING * np.maximum(np.abs(values), 1.0 if np.isfinite(metric.bounds[1]) else 0.0))


def within_bounds(metric: Metric, values: Array) -> Array:
    """Give NaN for what is not finite, and the bound itself for what is past one or only rounding away from it."""
    floor, ceiling = metric.bounds
    values = np.where(np.isfinite(values), values, np.nan)
    rounding = rounding_of(metric, values)
    return np.select([values - rounding <= floor, values + rounding >= ceiling], [floor, ceiling], values)


class Buckets(Protocol):
    """How the rows behind a sample or an estimate were dealt."""

    @property
    def occupied(self) -> Array:
        """The number of buckets that hold rows, shaped (part, 1, 1)."""

    @property
    def grid(self) -> Array: ...


def standard_error(influence: Array, buckets: Buckets) -> StandardError:
    if buckets.grid.size:
        return _on_a_grid(influence, buckets.grid)
    return from_moments(*_moments(influence), buckets.occupied[:, 0])


def error_of_difference(ours: Array, theirs: Array, buckets: Buckets) -> StandardError:
    """Subtract two influences, a few parts at a time: those stay in the processor's cache when a run meets hundreds."""
    if buckets.grid.size:
        return _on_a_grid(ours - theirs, buckets.grid)
    ours, theirs = np.broadcast_arrays(ours, theirs)
    few = chunks(len(ours), max(CHUNK // 4 // max(ours[0].size, 1), 1))
    moments = zip(*(_moments(ours[parts] - theirs[parts]) for parts in few), strict=True)
    size, second, fourth = map(np.concatenate, moments)
    return from_moments(size, second, fourth, buckets.occupied[:, 0])


def ways_that_count(grid: Array) -> tuple[Array, Array]:
    """Say for each part whether its groups are taken as a sample, and whether its periods are."""
    groups = grid.any(axis=2).sum(axis=1)
    periods = grid.any(axis=1).sum(axis=1)
    return (groups > 1) & ((groups >= FEW_GROUPS) | (periods < FEW_PERIODS)), periods > 1


class Way(NamedTuple):
    """A grid's groups, or its periods. The first two arrays keep the grid's shape, with one place on the other axis."""

    pull: Array
    weight: Array
    without_one: Array
    """How far the value moves when one is left out, shaped (part, group or period, class)."""


def pulls_by_way(influence: Array, grid: Array) -> Iterator[Way]:
    """Yield the groups, and then the periods."""
    pulls = _pulls_by_cell(influence, grid)
    for other_axis in (2, 1):
        pull = pulls.sum(other_axis, keepdims=True)
        weight = grid[..., None].sum(other_axis, keepdims=True)
        yield Way(pull, weight, ratio(pull, 1 - weight).squeeze(other_axis))


def _pulls_by_cell(influence: Array, grid: Array) -> Array:
    return np.asarray(influence.reshape(len(influence), *grid.shape[1:], -1) * (1 - grid[..., None]))


def _on_a_grid(influence: Array, grid: Array) -> StandardError:
    """Add the variance by group to that by period, less the part that both hold (Cameron, Gelbach and Miller 2011).

    That part is taken from what the groups' and the periods' pulls leave unexplained, as in an analysis of variance.
    """
    unexplained = _pulls_by_cell(influence, grid)
    ways = []
    counts = []
    for pull, weight, without_one in pulls_by_way(influence, grid):
        unexplained = unexplained - pull * np.nan_to_num(ratio(grid[..., None], weight))
        counts.append((weight > 0).sum(axis=(1, 2)))
        ways.append(from_moments(*_moments(without_one), counts[-1]))
    by_group, by_period = ways
    groups, periods = counts
    in_both = (unexplained**2).sum(axis=(1, 2)) * ratio(groups * periods, (groups - 1) * (periods - 1))
    variances = [by_group.error**2, by_period.error**2]
    # The way with more units shows best what it adds. A floor under the other, which is noisy, would only widen it.
    variance = np.maximum(sum(variances) - in_both, np.where(groups < periods, *variances))
    df = ratio(1, sum(ratio(of_way, variance) ** 2 / way.df for of_way, way in zip(variances, ways, strict=True)))
    df = np.fmax(df, np.minimum(by_group.df, by_period.df))
    has_groups, has_periods = (counts[:, None] for counts in ways_that_count(grid))
    return StandardError(
        np.select([has_groups & has_periods, has_groups], [np.sqrt(variance), by_group.error], by_period.error),
        np.select([has_groups & has_periods, has_groups], [df, by_group.df], by_period.df),
    )


def _moments(influence: Array) -> tuple[Array, Array, Array]:
    """Return the largest size, and the sums of squares and fourth powers in units of it, so that none overflows."""
    powers = np.abs(influence)
    size = powers.max(axis=1)
    powers /= np.where(size > 0, size, 1.0)[:, None]
    second = np.square(powers, out=powers).sum(axis=1)
    return size, second, np.square(powers, out=powers).sum(axis=1)


def from_moments(size: Array, second: Array, fourth: Array, count: Array) -> StandardError:
    error = np.where(count > 1, size * np.sqrt(second * ratio(count - 1, count)), np.nan)
    df = ratio(2 * second**2, np.maximum(fourth - ratio(second**2, count), 0))
    return StandardError(error, np.maximum(np.fmin(df, count - 1), 1))
