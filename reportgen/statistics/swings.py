"""How much a number swings from period to period, and what that leaves of a lead or a fall. See docs/methods/statistics.md."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from reportgen.common.arrays import Array, ratio
from reportgen.statistics.stretches import CARRIES, Carry, Fit, Stretches, inflation

MORNINGS = 25
"""A report that is read every morning for a quarter is fooled about as often as this many separate ones."""
NIGHTLY_ALPHA = 0.05 / MORNINGS

_SHORTEST_STRETCH = 3  # periods on either side of a step
_FREAK_DEVIATIONS = 5
_MOST_FREAKS = 0.1  # of the earlier periods
_NORMAL_MEDIAN_SIZE = 0.6745


class Step(NamedTuple):
    """The likeliest period at which each series moved to another level."""

    start: Array
    """The place of the first period on the new level."""
    before: Array
    after: Array
    is_clear: Array
    is_gradual: Array


@dataclass(frozen=True)
class Swing:
    """Series with a value for each complete period. A margin is NaN where there are too few periods to tell."""

    values: Array
    """Shaped (period, series), oldest first; NaN where a period has no value."""
    rows: Array
    """Shaped alike."""
    is_recent: Array
    """For each period."""
    variance_per_row: Array
    """For each series: what the rows alone give a figure's variance, times the number of those rows."""

    def margin_of_recent(self, alpha: float = NIGHTLY_ALPHA) -> Array:
        """Say how far the recent periods' figure must lie from a given one for that to be clear."""
        return self._carry.margin(self._variance_of_mean(self._recent), alpha)

    def margin_of_change(self, alpha: float = NIGHTLY_ALPHA) -> Array:
        """Say how far the recent periods' figure must lie from the earlier ones' for that to be clear."""
        return self._carry.margin(self._variance_of_mean(self._recent) + self._variance_of_mean(~self._recent), alpha)

    def margin_of_another(self, rows: Array, alpha: float) -> Array:
        """Say how far one more period, of so many rows, must lie from the figure of all those here."""
        by_rows = ratio(self.variance_per_row, rows)
        own = np.maximum((self._own_variance + by_rows) * self._carry.variance, by_rows)
        return self._carry.margin(own + self._variance_of_mean(True), alpha)

    def p_of_recent(self, gap: Array, margin: Array) -> Array:
        """Turn a gap into a p-value that allows for nightly reading, and so is 0.05 at `margin_of_recent`."""
        df = self._carry.df
        size = np.abs(gap) / np.maximum(margin, 1e-300) * scipy.special.stdtrit(df, 1 - NIGHTLY_ALPHA / 2)
        return np.asarray(np.nan_to_num(np.minimum(2 * scipy.special.stdtr(df, -size) * MORNINGS, 1), nan=1.0))

    def earlier_only(self) -> "Swing":
        """Leave the recent periods out, so that a wild one among them does not excuse itself."""
        return replace(self, values=np.where(self._recent, np.nan, self.values))

    @property
    def carry(self) -> Array:
        """The expected correlation of neighbouring periods."""
        return np.asarray(CARRIES @ self._carry.chance)

    @cached_property
    def step(self) -> Step:
        """Find where each series moved to another level; or if it moved steadily, where it crossed 0."""
        is_gradual = self._slope.is_clear
        is_positive = self.mean(np.ones(1, bool)) + self._slope.shape > 0
        first = np.take_along_axis(is_positive, self._whole.counts.argmax(axis=0)[None], axis=0)
        crossing = ((is_positive != first) & self._whole.counts).argmax(axis=0)
        start = np.where(is_gradual, crossing, self._whole.likeliest_start())
        is_after = np.arange(len(self.values))[:, None] >= start
        return Step(start, self.mean(~is_after), self.mean(is_after), self._step.is_clear | is_gradual, is_gradual)

    @property
    def usual_values(self) -> Array:
        """The values, without the rare freaks among the earlier periods."""
        return np.where(self._stretches.counts, self.values, np.nan)

    def mean(self, is_taken: Array) -> Array:
        sizes = self._sizes * is_taken
        return ratio((np.nan_to_num(self.values) * sizes).sum(axis=0), sizes.sum(axis=0))

    @cached_property
    def _sizes(self) -> Array:
        return np.where(np.isnan(self.values), 0.0, self.rows)

    @property
    def _recent(self) -> Array:
        return self.is_recent[:, None]

    @cached_property
    def _whole(self) -> Stretches:
        return Stretches(np.nan_to_num(self.values), self._sizes, np.zeros(self.values.shape, np.intp))

    @cached_property
    def _step(self) -> Fit:
        return self._whole.best_step(_SHORTEST_STRETCH)

    @cached_property
    def _slope(self) -> Fit:
        """It counts only where it explains more than a step does."""
        slope = self._whole.best_slope()
        return slope._replace(is_clear=slope.is_clear & (slope.explained > self._step.explained))

    @cached_property
    def _stretches(self) -> Stretches:
        """The earlier and the recent periods each have a level, and so has either side of up to two clear steps.

        A clear slope is taken out first, or a steady collapse would pass for one long swing.
        A rare freak among the earlier periods is left out. Otherwise one outage would hide every fall for a quarter.
        """
        numbers = np.broadcast_to(self._recent.astype(np.intp), self.values.shape)
        stretches = Stretches(self._whole.values - self._slope.shape * self._slope.is_clear, self._sizes, numbers)
        stretches = stretches.split_at(self._step.shape, self._step.is_clear & ~self._slope.is_clear)
        second = stretches.best_step(_SHORTEST_STRETCH)
        stretches = stretches.split_at(second.shape, second.is_clear)

        distance = np.abs(stretches.deviations)
        in_order = np.sort(np.where(stretches.counts, distance, np.inf), axis=0)
        median = np.take_along_axis(in_order, stretches.counts.sum(axis=0, keepdims=True) // 2, axis=0)
        usual = np.fmax(median / _NORMAL_MEDIAN_SIZE, np.sqrt(ratio(self.variance_per_row, self._sizes)))
        is_earlier = ~self._recent & stretches.counts
        is_freak = is_earlier & (distance > _FREAK_DEVIATIONS * usual)
        are_rare = is_freak.sum(axis=0) <= _MOST_FREAKS * is_earlier.sum(axis=0)
        return replace(stretches, weights=np.where(is_freak & are_rare, 0.0, self._sizes))

    @cached_property
    def _own_variance(self) -> Array:
        """What the periods vary by beyond their rows, by the moments of DerSimonian and Laird (1986)."""
        stretches = self._stretches
        sizes = stretches.weights
        free_share = np.where(stretches.counts, 1 - ratio(sizes, stretches.sum_within(sizes)), 0)
        observed = (sizes * stretches.deviations**2).sum(axis=0)
        by_rows = self.variance_per_row * free_share.sum(axis=0)
        return np.asarray(np.maximum(ratio(observed - by_rows, (sizes * free_share).sum(axis=0)), 0))

    @cached_property
    def _carry(self) -> Carry:
        stretches = self._stretches
        expected = np.sqrt(self._own_variance + ratio(self.variance_per_row, stretches.weights))
        return stretches.carry(np.nan_to_num(ratio(stretches.deviations, expected)))

    def _variance_of_mean(self, is_taken: Array | bool) -> Array:
        """Give it under each carry. It is never less than the rows alone make it."""
        sizes = self._sizes * is_taken
        total = sizes.sum(axis=0)
        by_rows = ratio(self.variance_per_row, total)
        if_independent = self._own_variance * ratio((sizes**2).sum(axis=0), total**2) + by_rows
        widened = if_independent * self._carry.variance * inflation((sizes > 0).sum(axis=0))
        return np.asarray(np.maximum(widened, by_rows))
