"""Finding one row of the long tables, and naming its metric."""

import copy
from collections.abc import Iterable

from reportgen.result.long_table import LongTable
from reportgen.result.rows import Comparison, Key, MetricInfo, MetricValue, Slice


class Lookup:
    """Rows by run, metric, class, slice and test set. The class is ignored for a whole-run metric."""

    def __init__(
        self,
        glossary: Iterable[MetricInfo],
        metrics: Iterable[MetricValue],
        comparisons: Iterable[Comparison],
        trivial: Iterable[MetricValue] = (),
    ) -> None:
        self.info = {info.name: info for info in glossary}
        self._metrics = LongTable.of(MetricValue, metrics)
        self._comparisons = LongTable.of(Comparison, comparisons)
        self._trivial = {row.key: row for row in trivial}

    def with_comparisons(self, comparisons: LongTable[Comparison]) -> "Lookup":
        changed = copy.copy(self)
        changed._comparisons = comparisons
        return changed

    def scope(self, metric: str, positive: str | None) -> str | None:
        """Give the class that a metric is stored under, which is None for a metric of the whole run."""
        return positive if metric in self.info and self.info[metric].per_class else None

    def key(
        self, run: str, metric: str, positive: str | None = None, part: Slice | None = None, test_set: str | None = None
    ) -> Key:
        return Key(run, metric, self.scope(metric, positive), part, test_set)

    def row(
        self, run: str, metric: str, positive: str | None = None, part: Slice | None = None, test_set: str | None = None
    ) -> MetricValue | None:
        key = self.key(run, metric, positive, part, test_set)
        return self._metrics.find(key) or self._trivial.get(key)

    def value(
        self, run: str, metric: str, positive: str | None = None, part: Slice | None = None, test_set: str | None = None
    ) -> float | None:
        row = self.row(run, metric, positive, part, test_set)
        return None if row is None else row.value

    def comparison(
        self, run: str, metric: str, positive: str | None = None, part: Slice | None = None, test_set: str | None = None
    ) -> Comparison | None:
        """Find the run against the baseline."""
        return self._comparisons.find(self.key(run, metric, positive, part, test_set))

    def ranked(
        self, runs: Iterable[str], metric: str, positive: str | None = None, test_set: str | None = None
    ) -> list[str]:
        """List the runs for which the metric is defined, best first. Equals keep their order."""
        values = {
            run: value for run in runs if (value := self.value(run, metric, positive, None, test_set)) is not None
        }
        return sorted(values, key=lambda run: -self.info[metric].merit_for_ranking(values[run]))

    def label(self, metric: str, positive: str | None = None, start: bool = False) -> str:
        """Name a metric as in `recall for “spam”`, with a capital if it is to `start` a sentence."""
        label = self.info[metric].label if start else self.info[metric].term_in_a_sentence
        scope = self.scope(metric, positive)
        return label if scope is None else f"{label} for “{scope}”"
