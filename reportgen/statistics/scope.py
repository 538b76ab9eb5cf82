"""Which numbers are being measured, and which method each of them gets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.arrays import Array
from reportgen.result import TestSet
from reportgen.statistics.classical import ClassicalTest, difference_variance
from reportgen.statistics.contrast import Contrast, contrast
from reportgen.statistics.intervals import Estimate, Z, estimate, point_estimate
from reportgen.statistics.jackknife import Sample
from reportgen.tally import Metric, Part, RunTally, Tally


@dataclass
class Scope:
    """Some runs, on the whole test set or its slices, for some positive classes."""

    test_set: TestSet
    runs: Mapping[str, RunTally]
    positives: Sequence[str] = ()
    classical: Sequence[ClassicalTest] = ()
    sliced: bool = False
    intervals: bool = True

    @property
    def parts(self) -> Sequence[Part]:
        return self._tally(next(iter(self.runs))).parts

    @cached_property
    def classes(self) -> Array:
        """The places of the positive classes on the tallies' class axis."""
        codes = {info.name: code for code, info in enumerate(self.test_set.classes)}
        return np.array([codes[name] for name in self.positives], dtype=np.intp)

    def views(self, metric: Metric) -> Sequence[str | None]:
        return self.positives if metric.per_class else [None]

    def sample(self, run: str) -> Sample:
        return Sample(self._tally(run).sums)

    def estimate(self, metric: Metric, sample: Sample, run: int) -> Estimate:
        """`run` is the run's place. A classical interval stands in, unless within five cases of a bound."""
        if metric.needs not in sample.sums or not self.intervals:
            blank = np.full((len(self.parts), len(self.views(metric))), np.nan)
            value = point_estimate(metric, sample, self.classes) if metric.needs in sample.sums else blank
            return Estimate(value, blank, blank, blank[:, None], sample.occupied)
        found = estimate(metric, sample, self.classes, self.test_set.independent)
        low, high = found.low.copy(), found.high.copy()
        for view, test in self._classical_tests(metric).items():
            if metric.cases and test.covariance is not None and test.covariance[run, run] > 0:
                value, margin = found.value[0, view], Z * np.sqrt(test.covariance[run, run])
                if metric.cases(sample.totals)[0, 0, self.classes[view]] * min(value, 1 - value) >= 5:
                    low[0, view], high[0, view] = max(value - margin, 0), min(value + margin, 1)
        return replace(found, low=low, high=high)

    def contrast(self, metric: Metric, a: Estimate, b: Estimate, pair: tuple[int, int | slice]) -> Contrast:
        """`pair` holds the runs' places. Outside slices, `b` may hold a range of runs, one in each part."""
        found = contrast(metric, a, b, self.test_set.paired)
        p, error, low, high = found.p.copy(), found.error.copy(), found.low.copy(), found.high.copy()
        for view, test in self._classical_tests(metric).items():
            difference = found.difference[:, view]
            applies = ~np.isnan(test.p[pair] + difference)
            np.copyto(p[:, view], test.p[pair], where=applies)
            if test.covariance is not None:
                own = np.sqrt(difference_variance(test.covariance, *pair))
                for general, classical in ((error, own), (low, difference - Z * own), (high, difference + Z * own)):
                    np.copyto(general[:, view], classical, where=applies)
        return replace(found, p=p, error=error, low=low, high=high)

    def _tally(self, run: str) -> Tally:
        return (self.sliced and self.runs[run].sliced) or self.runs[run].whole

    def _classical_tests(self, metric: Metric) -> dict[int, ClassicalTest]:
        """By the place of their class among the views."""
        tests = {test.positive: test for test in self.classical if test.metric == metric.name and not self.sliced}
        return {at: tests[view] for at, view in enumerate(self.views(metric) if tests else ()) if view in tests}
