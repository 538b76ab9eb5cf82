"""Making a comparison of two runs allow for how their difference swings from period to period."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reportgen.common.arrays import Array, ratio
from reportgen.metrics import Metric
from reportgen.result import Slice
from reportgen.statistics.contrast import Contrast
from reportgen.statistics.grid_view import GridView
from reportgen.statistics.method import Method
from reportgen.statistics.scope import Sides
from reportgen.statistics.swings import Swing


class Pair(NamedTuple):
    """A run and the baseline, on what they share."""

    run: GridView
    baseline: GridView


@dataclass(frozen=True)
class Leads:
    """Any two runs differ as their leads over the baseline do."""

    pairs: Mapping[str, Pair]
    """For every run but the baseline."""
    parts: Mapping[Slice | None, int]
    """The place of the whole and of each slice in the views."""
    is_complete: Array
    is_recent: Array

    def __call__(self, metric: Metric, found: Contrast, sides: Sequence[Sides], positives: Sequence[str]) -> Contrast:
        """Widen a contrast that goes by the rows alone. It is never made surer than it was."""
        swing = self.swing(metric, sides, positives, found.error)
        gain = found.gain.ravel()
        margin = swing.margin_of_recent()
        p = swing.p_of_recent(gain, margin)
        step = swing.step
        is_overtaken = step.is_clear & (step.after * gain < 0) & (step.start > self.is_recent.argmax())
        p = np.where(is_overtaken, 1.0, p).reshape(found.p.shape)
        reach = metric.bounds[1] - metric.bounds[0]
        margin = np.where(np.isnan(margin), np.inf, margin)
        margin = np.where(is_overtaken, np.maximum(margin, np.abs(gain)), margin).reshape(found.p.shape)
        return replace(
            found,
            low=np.maximum(np.minimum(found.low, found.difference - margin), -reach),
            high=np.minimum(np.maximum(found.high, found.difference + margin), reach),
            p=np.maximum(found.p, p),
            robust_p=np.maximum(found.robust_p, p),
            method=np.where(found.method == Method.NONE, Method.NONE, Method.OVER_PERIODS).astype(np.uint8),
        )

    def swing(self, metric: Metric, sides: Sequence[Sides], positives: Sequence[str], rows_error: Array) -> Swing:
        """Give the first run's gain over the second, as a series for each of the `sides` and, within that, each class."""
        is_sliced = any(part for _, _, part in sides)
        runs = {run for first, second, _ in sides for run in (first, second)}
        leads = {run: self._lead(metric, run, positives, is_sliced) for run in runs & self.pairs.keys()}
        no_lead = np.zeros((1, 1)), np.full(1, np.inf)

        def of_side(run: str, part: Slice | None) -> tuple[Array, Array]:
            return (leads[run][0][self.parts[part]], leads[run][1][self.parts[part]]) if run in leads else no_lead

        ends = [(of_side(first, part), of_side(second, part)) for first, second, part in sides]
        gains = np.stack([ours[0] - theirs[0] for ours, theirs in ends], axis=1)
        rows = np.stack([np.minimum(ours[1], theirs[1]) for ours, theirs in ends], axis=1)[..., None]
        is_taken = self.is_complete & (np.cumsum(self.is_recent[::-1])[::-1] > 0)
        gains = np.where(is_taken[:, None, None], gains, np.nan)
        recent_rows = rows[self.is_recent].sum(axis=0)
        if metric.is_total:
            gains = ratio(gains * recent_rows, rows)
        gains, rows = (array.reshape(len(gains), -1) for array in np.broadcast_arrays(gains, rows))
        return Swing(gains, rows, self.is_recent, np.nan_to_num(rows_error**2 * recent_rows).ravel())

    def _lead(self, metric: Metric, run: str, positives: Sequence[str], is_sliced: bool) -> tuple[Array, Array]:
        """Give the run's gain over the baseline, shaped (part, period, class), and the rows behind it."""
        ours, theirs = (view if is_sliced else view.whole for view in self.pairs[run])
        periods = np.s_[:, : len(self.is_recent)]
        gain = metric.merit(ours.values(metric, positives)) - metric.merit(theirs.values(metric, positives))
        return gain[periods], np.minimum(ours.rows, theirs.rows)[periods]
