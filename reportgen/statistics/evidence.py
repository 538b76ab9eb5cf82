"""Every metric of every run with its interval, and its comparison with the baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.arrays import Array, known
from reportgen.metrics import Metric
from reportgen.result import Comparison, MetricValue, Slice
from reportgen.result.table import Block, LongTable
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

    def keys(self, metric: Metric) -> dict[str, tuple[Any, ...]]:
        """The slice and the class of each of a run's rows."""
        return self._keys[metric.per_class]

    @cached_property
    def _keys(self) -> list[dict[str, tuple[Any, ...]]]:
        return [
            {"slice": tuple(part for part in self.parts for _ in views), "positive": views * len(self.parts)}
            for views in ((None,), tuple(self.positives))
        ]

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

    def difference(self, metric: Metric, a: Estimate, b: Estimate, pair: tuple[int, int | slice]) -> Difference:
        """`pair` holds the runs' places. Outside slices, `b` may hold a range of runs, one in each part."""
        found = difference(metric, a, b, self.tallies.paired)
        for view, positive in enumerate([] if self.sliced or not self.tallies.exact else self.views(metric)):
            if (exact := self.tallies.exact.get((metric.name, positive))) is None:
                continue
            value = found.value[:, view]
            applies, stand_ins = ~np.isnan(exact.p[pair] + value), [(found.p, exact.p[pair])]
            if exact.covariance is not None:
                error = np.sqrt(difference_variance(exact.covariance, *pair))
                stand_ins += [(found.error, error), (found.low, value - Z * error), (found.high, value + Z * error)]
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
) -> tuple[LongTable[MetricValue], LongTable[Comparison]]:
    """Holm's correction runs over the runs compared on one metric; among slices, over the slices too."""
    runs, classes = scope.tallies.runs, scope.classes()
    sample = scope.sample(runs[baseline])
    reference = {metric.name: scope.estimate(metric, sample, classes, baseline) for metric in metrics}
    values = []
    differences: dict[str, list[Difference]] = {metric.name: [] for metric in metrics}
    for index, run in enumerate(runs):
        sample = scope.sample(run)
        for metric in metrics:
            found = reference[metric.name] if index == baseline else scope.estimate(metric, sample, classes, index)
            values.append(_values(scope, run, metric, found))
            if index != baseline and metric.better and scope.intervals:
                pair = (index, baseline)
                differences[metric.name].append(scope.difference(metric, found, reference[metric.name], pair))
    others = [run.name for index, run in enumerate(runs) if index != baseline]
    comparisons = (
        block
        for metric in metrics
        for block in _comparisons(scope, others, runs[baseline].name, metric, differences.pop(metric.name))
    )
    return LongTable(values), LongTable(comparisons)


def measure_alone(scope: Scope, run: RunTally, metrics: Sequence[Metric]) -> list[MetricValue]:
    """The values of a model that is compared with nothing."""
    scope = replace(scope, intervals=False)
    sample, classes = scope.sample(run), scope.classes()
    return [row for m in metrics for row in _values(scope, run, m, scope.estimate(m, sample, classes, None))]


def _values(scope: Scope, run: RunTally, metric: Metric, found: Estimate) -> Block[MetricValue]:
    keys, value, reasons = scope.keys(metric), found.value.ravel(), None
    if (undefined := np.isnan(value)).any():
        why = metric.undefined if metric.needs in run.whole else run.lacks.get(metric.needs, metric.undefined)
        reasons = tuple(
            why.replace("{positive}", f"“{positive}”") if lacking else None
            for positive, lacking in zip(keys["positive"], undefined, strict=True)
        )
    numbers = {"value": value, "low": found.low.ravel(), "high": found.high.ravel()}
    return Block.of(MetricValue, run=run.name, metric=metric.name, reason=reasons, **keys, **numbers)


def _comparisons(
    scope: Scope, runs: list[str], baseline: str, metric: Metric, found: list[Difference]
) -> Iterator[Block[Comparison]]:
    if not found:
        return
    corrected = holm(np.concatenate([one.p for one in found])).reshape(len(runs), -1)
    for run, one, adjusted in zip(runs, found, corrected, strict=True):
        yield Block.of(
            Comparison,
            run=run,
            against=baseline,
            metric=metric.name,
            difference=one.value.ravel(),
            low=one.low.ravel(),
            high=one.high.ravel(),
            p=one.p.ravel(),
            p_adjusted=adjusted,
            verdict=tuple(map(outcome, known(one.gain.ravel()), known(adjusted))),
            **scope.keys(metric),
        )
