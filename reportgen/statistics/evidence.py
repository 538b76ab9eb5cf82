"""Every metric of every run with its interval, and its comparison with the baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from reportgen.arrays import Array, known
from reportgen.metrics import Metric
from reportgen.result import Comparison, MetricValue, Slice
from reportgen.statistics.differences import Difference, difference, holm, outcome
from reportgen.statistics.exact import difference_variance
from reportgen.statistics.intervals import Estimate, Z, estimate, point
from reportgen.statistics.jackknife import Sample
from reportgen.tally import RunTally, Tallies


@dataclass(frozen=True)
class Scope:
    """The whole test set or its slices, for some positive classes."""

    tallies: Tallies
    positives: Sequence[str]
    sliced: bool = False
    intervals: bool = True

    @property
    def parts(self) -> Sequence[Slice | None]:
        return [info.slice for info in self.tallies.test_set.slices] if self.sliced else [None]

    def views(self, metric: Metric) -> Sequence[str | None]:
        return self.positives if metric.per_class else [None]

    def sample(self, run: RunTally) -> Sample:
        return Sample(run.sliced if self.sliced and run.sliced else run.whole)

    def classes(self) -> Array:
        codes = {name: code for code, name in enumerate(self.tallies.classes)}
        return np.array([codes[name] for name in self.positives], dtype=np.intp)

    def estimate(self, metric: Metric, sample: Sample, classes: Array, run: int | None) -> Estimate:
        """`run` is the run's place among the real ones."""
        if metric.needs in sample.sums and self.intervals:
            return self._with_exact_interval(
                metric, estimate(metric, sample, classes, self.tallies.independent), sample, classes, run
            )
        blank = np.full((len(self.parts), len(self.views(metric))), np.nan)
        value = point(metric, sample, classes) if metric.needs in sample.sums else blank
        return Estimate(value, blank, blank, blank[:, None], sample.occupied)

    def difference(
        self, metric: Metric, a: Estimate, b: Estimate, pair: tuple[int, int | slice]
    ) -> Difference:
        """`pair` holds the runs' places. Outside slices, `b` may hold a range of runs, one in each part."""
        found = difference(metric, a, b, self.tallies.paired)
        for view, positive in enumerate([] if self.sliced or not self.tallies.exact else self.views(metric)):
            if (exact := self.tallies.exact.get((metric.name, positive))) is None:
                continue
            value = found.value[:, view]
            applies, stand_ins = ~np.isnan(exact.p[pair] + value), [(found.p, exact.p[pair])]
            if exact.covariance is not None:
                error = np.sqrt(difference_variance(exact.covariance)[pair])
                stand_ins += [
                    (found.error, error),
                    (found.low, value - Z * error),
                    (found.high, value + Z * error),
                ]
            for general, classical in stand_ins:
                np.copyto(general[:, view], classical, where=applies)
        return found

    def _with_exact_interval(
        self, metric: Metric, found: Estimate, sample: Sample, classes: Array, run: int | None
    ) -> Estimate:
        """The classical normal interval, unless the value is within five cases of a bound."""
        if run is None or self.sliced or not self.tallies.exact or not metric.cases or not metric.per_class:
            return found
        for view, positive in enumerate(self.positives):
            exact = self.tallies.exact.get((metric.name, positive))
            if exact is not None and exact.covariance is not None and exact.covariance[run, run] > 0:
                value, margin = found.value[0, view], Z * np.sqrt(exact.covariance[run, run])
                if metric.cases(sample.totals)[0, 0, classes[view]] * min(value, 1 - value) >= 5:
                    found.low[0, view], found.high[0, view] = max(value - margin, 0), min(value + margin, 1)
        return found


def measure(
    scope: Scope, metrics: Sequence[Metric], baseline: int
) -> tuple[list[MetricValue], list[Comparison]]:
    """Holm's correction runs over the runs compared on one metric; among slices, over the slices too."""
    runs, classes = scope.tallies.runs, scope.classes()
    sample = scope.sample(runs[baseline])
    reference = {metric.name: scope.estimate(metric, sample, classes, baseline) for metric in metrics}
    values: list[MetricValue] = []
    differences: dict[str, list[Difference]] = {metric.name: [] for metric in metrics}
    for index, run in enumerate(runs):
        sample = scope.sample(run)
        for metric in metrics:
            found = (
                reference[metric.name]
                if index == baseline
                else scope.estimate(metric, sample, classes, index)
            )
            values += _value_rows(scope, run, metric, found)
            if index != baseline and metric.better and scope.intervals:
                pair = (index, baseline)
                differences[metric.name].append(scope.difference(metric, found, reference[metric.name], pair))
    others = [run.name for index, run in enumerate(runs) if index != baseline]
    comparisons = [
        row
        for metric in metrics
        for row in _comparison_rows(scope, others, runs[baseline].name, metric, differences[metric.name])
    ]
    return values, comparisons


def measure_alone(scope: Scope, run: RunTally, metrics: Sequence[Metric]) -> list[MetricValue]:
    """The values of a model that is compared with nothing."""
    scope = replace(scope, intervals=False)
    sample, classes = scope.sample(run), scope.classes()
    return [
        row for m in metrics for row in _value_rows(scope, run, m, scope.estimate(m, sample, classes, None))
    ]


def _value_rows(scope: Scope, run: RunTally, metric: Metric, found: Estimate) -> Iterator[MetricValue]:
    reason = metric.undefined if metric.needs in run.whole else run.lacks.get(metric.needs, metric.undefined)
    columns = [known(array.ravel()) for array in (found.value, found.low, found.high)]
    for (part, positive), value, low, high in zip(
        product(scope.parts, scope.views(metric)), *columns, strict=True
    ):
        why = reason.replace("{positive}", f"“{positive}”") if value is None else None
        yield MetricValue(run.name, positive, part, metric.name, value, low, high, why)


def _comparison_rows(
    scope: Scope, runs: list[str], baseline: str, metric: Metric, found: list[Difference]
) -> Iterator[Comparison]:
    if not found:
        return
    value, low, high, p, gain = (
        np.concatenate([getattr(one, name) for one in found])
        for name in ("value", "low", "high", "p", "gain")
    )
    columns = [known(array.ravel()) for array in (value, low, high, p, holm(p), gain)]
    keys = product(runs, scope.parts, scope.views(metric))
    for (run, part, positive), delta, least, most, raw, adjusted, toward in zip(keys, *columns, strict=True):
        verdict = outcome(toward, adjusted)
        yield Comparison(
            run, baseline, positive, part, metric.name, delta, least, most, raw, adjusted, verdict
        )
