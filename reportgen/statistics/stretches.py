"""Series of periods, cut into stretches that each have a level of their own.

Arrays are shaped (period, series), oldest first.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from reportgen.common.arrays import Array, ratio

CARRIES = np.array([0.0, 0.15, 0.3, 0.45, 0.6, 0.7, 0.8, 0.9])
"""The correlations of neighbouring periods that are considered."""
_LEANING = 3
"""Beforehand, a correlation r has the weight exp(-3 r). With no such leaning, a real fall takes over a week to show."""
_STEP_ALPHA = 1e-4
_FEWEST_FOR_A_SLOPE = 10
_BISECTIONS = 10


class Carry(NamedTuple):
    """How well each of CARRIES explains some series. The arrays are shaped (carry, series)."""

    chance: Array
    variance: Array
    """Of one period's deviation, if that carry is the true one."""
    df: Array
    """For each series; NaN if it has no more periods than levels."""

    def margin(self, variance: Array, alpha: float) -> Array:
        """Find the gap that chance passes with probability `alpha`, given its variance under each carry."""
        errors = np.sqrt(np.maximum(variance, 1e-300))
        quantile = scipy.special.stdtrit(self.df, 1 - alpha / 2)
        low = quantile * errors.min(axis=0)
        high = quantile * errors.max(axis=0)
        for _ in range(_BISECTIONS):
            middle = np.sqrt(low) * np.sqrt(high)
            is_too_small = (self.chance * 2 * scipy.special.stdtr(self.df, -middle / errors)).sum(axis=0) > alpha
            low = np.where(is_too_small, middle, low)
            high = np.where(is_too_small, high, middle)
        return np.asarray(high)


class Fit(NamedTuple):
    """A step or a slope in each series."""

    shape: Array
    """The place at which a step starts; or what a slope adds to each period."""
    explained: Array
    """The weighted squares that it accounts for."""
    is_clear: Array


def inflation(periods: Array) -> Array:
    """Say, for each of CARRIES, how many times it widens the variance of a mean of so many periods in a row."""
    carry = CARRIES[:, None]
    return np.asarray((1 + carry) / (1 - carry) - ratio(2 * carry * (1 - carry**periods), periods * (1 - carry) ** 2))


@dataclass(frozen=True)
class Stretches:
    values: Array
    weights: Array
    """A period with a weight of 0 takes no part."""
    numbers: Array
    """Which stretch each period is in, counted from 0."""

    @cached_property
    def counts(self) -> Array:
        return self.weights > 0

    @cached_property
    def deviations(self) -> Array:
        """Each value less the level of its stretch."""
        levels = ratio(self.sum_within(self.values * self.weights), self.sum_within(self.weights))
        return np.where(self.counts, self.values - levels, 0.0)

    @cached_property
    def df(self) -> Array:
        df = self.counts.sum(axis=0) - np.sum([within.any(axis=0) for within in self._members], axis=0)
        return np.where(df > 0, df, np.nan)

    def sum_within(self, values: Array) -> Array:
        """Give each period the sum of the values in its stretch."""
        return np.asarray(np.sum([within * (values * within).sum(axis=0) for within in self._members], axis=0))

    def split_at(self, start: Array, where: Array | bool = True) -> "Stretches":
        """Begin a new stretch at each series' `start`."""
        return replace(self, numbers=self.numbers + ((np.arange(len(self.values))[:, None] >= start) & where))

    def carry(self, deviations: Array) -> Carry:
        """Weigh each of CARRIES by the restricted likelihood of a first-order autoregression, in each stretch apart.

        The `deviations` must be scaled to vary alike.
        """
        carry = CARRIES[:, None]
        squares = np.zeros((len(CARRIES), deviations.shape[1]))
        log_likelihood = np.zeros(squares.shape) - _LEANING * carry
        for within in self._members:
            count = within.sum(axis=0)
            in_a_row = np.take_along_axis(deviations * within, np.argsort(~within, axis=0, kind="stable"), axis=0)
            first = in_a_row[0]
            last = np.take_along_axis(in_a_row, np.maximum(count - 1, 0)[None], axis=0)[0]
            neighbours = (in_a_row[1:] * in_a_row[:-1]).sum(axis=0)
            whitened = (1 + carry**2) * (in_a_row**2).sum(axis=0) - carry**2 * (first**2 + last**2)
            level_weight = (1 - carry) * (count * (1 - carry) + 2 * carry)
            level = (1 - carry) * ((1 - carry) * in_a_row.sum(axis=0) + carry * (first + last))
            squares += np.where(count > 1, whitened - 2 * carry * neighbours - ratio(level**2, level_weight), 0)
            log_likelihood += np.where(count > 1, np.log((1 - carry**2) / np.maximum(level_weight, 1e-9)) / 2, 0)
        squares = np.maximum(squares, 1e-200)
        log_likelihood -= np.nan_to_num(self.df) / 2 * np.log(squares)
        chance = np.exp(log_likelihood - log_likelihood.max(axis=0))
        return Carry(chance / chance.sum(axis=0), squares / self.df / (1 - carry**2), self.df)

    def best_step(self, shortest: int) -> Fit:
        """Find where a new stretch would explain most, and say whether that is far more than swings would."""
        explained, shorter_side = self._explained_by_steps(shortest)
        start = explained.argmax(axis=0)
        most = explained.max(axis=0)
        periods = np.take_along_axis(shorter_side, start[None], axis=0)
        return Fit(start, most, self._is_beyond_swings(self.split_at(start), most, periods))

    def likeliest_start(self) -> Array:
        """Find where a new stretch would explain most, however short it is."""
        return np.asarray(self._explained_by_steps(1)[0].argmax(axis=0))

    def best_slope(self) -> Fit:
        """Fit a steady change over all the periods."""
        time = replace(self, values=np.broadcast_to(np.arange(len(self.values))[:, None], self.values.shape)).deviations
        leverage = (self.weights * time**2).sum(axis=0)
        slope = np.nan_to_num(ratio((self.weights * time * self.deviations).sum(axis=0), leverage))
        explained = slope**2 * leverage
        level = replace(self, values=self.values - slope * time)
        count = self.counts.sum(axis=0)
        return Fit(
            slope * time, explained, self._is_beyond_swings(level, explained, count) & (count >= _FEWEST_FOR_A_SLOPE)
        )

    def _explained_by_steps(self, shortest: int) -> tuple[Array, Array]:
        """Give, for a step at each period, the squares that it explains, and how many periods its shorter side has."""
        weight_before = self._sum_before(self.weights)
        weight_after = self.sum_within(self.weights) - weight_before
        count_before = self._sum_before(self.counts)
        shorter_side = np.minimum(count_before, self.sum_within(self.counts) - count_before)
        scale = np.where(self.counts & (shorter_side >= shortest), ratio(1, weight_before) + ratio(1, weight_after), 0)
        return self._sum_before(self.weights * self.deviations) ** 2 * scale, shorter_side

    def _is_beyond_swings(self, fitted: "Stretches", explained: Array, periods: Array) -> Array:
        """Say whether a fit explains more than the swings that it leaves would, over so many periods."""
        carry = fitted.carry(fitted.deviations * np.sqrt(self.weights))
        least = carry.margin(carry.variance * inflation(periods), _STEP_ALPHA) ** 2
        rounding = 1e-20 * (self.weights * self.values**2).sum(axis=0)
        return np.asarray(explained > np.maximum(least, rounding))

    @cached_property
    def _members(self) -> list[Array]:
        return [(self.numbers == number) & self.counts for number in range(int(self.numbers.max(initial=0)) + 1)]

    def _sum_before(self, values: Array) -> Array:
        """Give each period the sum of the values before it in its stretch."""
        sums = [within * (np.cumsum(values * within, axis=0) - values * within) for within in self._members]
        return np.asarray(np.sum(sums, axis=0))
