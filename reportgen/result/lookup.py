"""Finding one row of the long tables."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from reportgen.result.rows import Comparison, MetricValue, Slice
from reportgen.result.table import LongTable

if TYPE_CHECKING:
    from reportgen.result.model import MetricInfo


class Lookup:
    """Rows by run, metric, class and slice. The class is ignored for a whole-run metric."""

    def __init__(
        self, glossary: Iterable["MetricInfo"], metrics: Iterable[MetricValue], comparisons: Iterable[Comparison]
    ) -> None:
        self.info = {info.name: info for info in glossary}
        self._metrics = LongTable.of(metrics)
        self._comparisons = LongTable.of(comparisons)

    def scope(self, metric: str, positive: str | None) -> str | None:
        return positive if metric in self.info and self.info[metric].per_class else None

    def row(self, run: str, metric: str, positive: str | None = None, part: Slice | None = None) -> MetricValue | None:
        return self._metrics.find(run, metric, self.scope(metric, positive), part)

    def value(self, run: str, metric: str, positive: str | None = None, part: Slice | None = None) -> float | None:
        row = self.row(run, metric, positive, part)
        return None if row is None else row.value

    def comparison(
        self, run: str, metric: str, positive: str | None = None, part: Slice | None = None
    ) -> Comparison | None:
        """The run against the baseline."""
        return self._comparisons.find(run, metric, self.scope(metric, positive), part)

    def ranked(self, runs: Iterable[str], metric: str, positive: str | None = None) -> list[str]:
        """The runs for which the metric is defined, best first; equals keep their order."""
        values = {run: value for run in runs if (value := self.value(run, metric, positive)) is not None}
        return sorted(values, key=lambda run: -float(f"{self.info[metric].merit(values[run]):.12g}"))

    def label(self, metric: str, positive: str | None = None, start: bool = False) -> str:
        """`recall for spam`; with a capital if it is to `start` a sentence."""
        label = self.info[metric].label
        if not start and label[1:2].islower() and not label.startswith("Brier"):
            label = label[0].lower() + label[1:]
        scope = self.scope(metric, positive)
        return label if scope is None else f"{label} for “{scope}”"
