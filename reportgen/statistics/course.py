"""The course of one run's metric over the periods, on its own rows: where it stands, and whether it has fallen."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reportgen.common.arrays import Array
from reportgen.common.periods import Every
from reportgen.metrics import Metric
from reportgen.statistics.grid_view import GridView
from reportgen.statistics.intervals import Z
from reportgen.statistics.swings import NIGHTLY_ALPHA, Swing
from reportgen.tally.periods import EARLIER, RECENT, Grid

_ONE_SIDED = 2 * NIGHTLY_ALPHA
_FREAK_ALPHA = 1e-4
_FREAK_INTERVALS = 2
"""A freak must also lie this many times its own interval away, since a few rows are far from normal."""
_WHOLE_CYCLE: dict[Every, int] = {"hour": 24, "day": 7, "week": 4, "month": 4}
"""No period is a freak until so many came before. Otherwise the first Sunday would be one."""


class Levels(NamedTuple):
    """Shaped (part, column), as a GridView's arrays are."""

    value: Array
    low: Array
    high: Array


@dataclass(frozen=True)
class Course:
    """Its arrays have an entry for each part of the view. A margin is NaN where there are too few periods to tell."""

    view: GridView
    metric: Metric
    positive: str | None
    grid: Grid
    every: Every

    @cached_property
    def levels(self) -> Levels:
        found = self.view.estimate(self.metric, [self.positive] if self.positive else [])
        return Levels(*(array[self.view.places, 0] for array in (found.value, found.low, found.high)))

    @cached_property
    def drop(self) -> Array:
        """How much worse the recent periods are than the earlier ones."""
        return np.asarray(self._merits[:, EARLIER] - self._merits[:, RECENT])

    @cached_property
    def margin_of_recent(self) -> Array:
        """How far past a limit the recent figure must lie for that to be clear."""
        return self._as_measured.margin_of_recent(_ONE_SIDED)

    @cached_property
    def margin_of_drop(self) -> Array:
        return self.swing.margin_of_change(_ONE_SIDED)

    def margin_of_gap(self, first: int, second: int) -> float:
        """Say how far past a limit the gap between two parts must lie for that to be clear."""
        swing = self._as_measured
        gap = Swing(
            swing.values[:, [first]] - swing.values[:, [second]],
            1 / (1 / np.maximum(swing.rows[:, [first]], 1) + 1 / np.maximum(swing.rows[:, [second]], 1)),
            swing.is_recent,
            swing.variance_per_row[[first, second]].mean(keepdims=True),
        )
        return float(gap.margin_of_recent(_ONE_SIDED).item())

    @cached_property
    def swing(self) -> Swing:
        """Of the values on a scale where more is better."""
        return self._swing_of(self._merits)

    @cached_property
    def freaks(self) -> Array:
        """Give how much worse each recent period is than the earlier ones, if it lies far outside the usual ones, and else 0.

        The result is shaped (part, period).
        """
        earlier = replace(self.swing.earlier_only(), variance_per_row=self._variance_per_row(EARLIER))
        usual = earlier.mean(np.ones(1, bool))
        worst = np.fmin.reduce(earlier.usual_values, axis=0)
        has_a_cycle = (~np.isnan(earlier.values)).sum(axis=0) >= _WHOLE_CYCLE[self.every]
        best_end = np.fmax(*(self.metric.merit(end) for end in self.levels[1:]))
        drops = np.zeros((len(usual), self.grid.periods))
        for period in np.flatnonzero(self.grid.is_recent):
            merit = self._merits[:, period]
            is_outside = (
                has_a_cycle & (merit < worst) & (usual - merit > _FREAK_INTERVALS * (best_end[:, period] - merit))
            )
            if is_outside.any():
                is_outside &= usual - merit > earlier.margin_of_another(self.view.rows[:, period], _FREAK_ALPHA)
            drops[:, period] = np.where(is_outside, np.maximum(self._merits[:, EARLIER] - merit, 0), 0)
        return drops

    @cached_property
    def _merits(self) -> Array:
        return self.metric.merit(self.levels.value)

    @cached_property
    def _as_measured(self) -> Swing:
        return self._swing_of(self.levels.value)

    def _swing_of(self, values: Array) -> Swing:
        periods = np.s_[:, : self.grid.periods]
        rows = self.view.rows
        if self.metric.is_total or self.metric.is_count:
            values = values * rows[:, [RECENT]] / np.maximum(rows, 1)
        complete = np.where(self.grid.is_recent | self.grid.is_earlier, values[periods], np.nan)
        return Swing(complete.T, rows[periods].T, self.grid.is_recent, self._variance_per_row(RECENT))

    def _variance_per_row(self, column: int) -> Array:
        error = (self.levels.high[:, column] - self.levels.low[:, column]) / 2 / Z
        return np.asarray(np.nan_to_num(error**2 * self.view.rows[:, column]))
