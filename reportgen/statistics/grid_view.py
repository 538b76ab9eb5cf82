"""A run's tally that is cut by period and slice, and the values that it gives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.common.arrays import Array
from reportgen.metrics import Metric
from reportgen.result import TestSet
from reportgen.statistics.intervals import Estimate
from reportgen.statistics.jackknife import Sample
from reportgen.statistics.scope import Scope
from reportgen.tally import Axis, RunTally, Sums


@dataclass(frozen=True)
class GridView:
    """Its arrays are shaped (part, column, ...). The parts are the whole and each slice, and the columns a Grid's."""

    test_set: TestSet
    tally: RunTally
    places: Array
    """Of each part and column among the tally's slices."""

    @cached_property
    def whole(self) -> "GridView":
        """This view without its slices, which is far less work."""
        return self.only(np.s_[:1])

    def only(self, cells: slice | tuple[slice, slice]) -> "GridView":
        places = self.places[cells]
        tally = self.tally.only_slices(places.ravel().tolist())
        return GridView(self.test_set, tally, np.arange(places.size).reshape(places.shape))

    @cached_property
    def totals(self) -> Sums:
        assert self.tally.sliced is not None
        return {name: sums.sum(Axis.BUCKET, np.float64)[self.places] for name, sums in self.tally.sliced.sums.items()}

    @property
    def rows(self) -> Array:
        return self.totals["rows"]

    def values(self, metric: Metric, positives: Sequence[str]) -> Array:
        """Give the metric alone, with the classes on the last axis."""
        scope = replace(self.scope(positives), intervals=False)
        return np.asarray(scope.estimate(metric, self._sample, 0).value[self.places])

    def estimate(self, metric: Metric, positives: Sequence[str]) -> Estimate:
        """Estimate the metric with its intervals. `places` puts the result's parts in this view's shape."""
        return self.scope(positives).estimate(metric, self._sample, 0)

    def as_whole(self, column: int) -> RunTally:
        """Give one column of the whole as a tally of its own."""
        place = int(self.places[0, column])
        return self.tally.each(
            lambda run: RunTally((run.sliced or run.whole).only([place]).as_whole(), None, run.lacks)
        )

    def scope(self, positives: Sequence[str]) -> Scope:
        return Scope(self.test_set, {"": self.tally}, positives, sliced=True)

    @cached_property
    def _sample(self) -> Sample:
        return self.scope(()).sample("")
