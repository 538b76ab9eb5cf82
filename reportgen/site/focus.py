"""The one figure that a project's pages follow: the primary metric of its latest build."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median_high

from reportgen.common.plugins import BUILT_IN_TASKS
from reportgen.common.wording import decimals, places_to_show, with_unit
from reportgen.history import HistoryEntry
from reportgen.history.entry import Summary, series_name
from reportgen.result import Key, MetricInfo, MetricValue
from reportgen.result.rows import LOGGED

_USUAL_PRIMARIES = ("f1", "macro_f1", "mae", "ndcg@10", "mean", "roc_auc")


@dataclass(frozen=True)
class Focus:
    latest: HistoryEntry
    summary: Summary

    @classmethod
    def of(cls, latest: HistoryEntry) -> "Focus":
        return cls(latest, latest.summary or _guess_summary(latest))

    @property
    def metric(self) -> MetricInfo:
        return self.summary.metric

    @cached_property
    def series(self) -> str:
        return self.summary.series

    @property
    def label(self) -> str:
        return self.label_of(self.series)

    def label_of(self, series: str) -> str:
        return self.summary.labels[series] + (", averaged over the test sets" if self.latest.sets else "")

    @property
    def test_set(self) -> str:
        return "these test sets" if self.latest.sets else "this test set"

    @property
    def term(self) -> str:
        """The label within a sentence."""
        return self.metric.term_in_a_sentence + self.label.removeprefix(self.metric.label)

    @property
    def meaning(self) -> str:
        return self.metric.meaning.replace("{positive}", f"“{self.summary.positive}”")

    @cached_property
    def places(self) -> int | None:
        return self.places_of(self.series)

    def places_of(self, series: str) -> int | None:
        """Count the decimals that the last build's numbers support. A logged number keeps its own."""
        known = [(value, low, high) for value, low, high in self.latest.metrics.get(series, ()) if value is not None]
        if not known or series.startswith(LOGGED):
            return None
        return median_high(max(decimals(*measured), decimals(measured[0])) for measured in known)

    def written(self, value: float | None, signed: bool = False) -> str:
        if value is None:
            return "–"
        return with_unit(value, self.metric.unit, self.places and places_to_show(value, self.places), signed)

    def is_measured_by(self, build: HistoryEntry) -> bool:
        """Say whether a build has the metric, defined as it is now. Version 1 did not record a definition."""
        if self.series not in build.metrics:
            return False
        return build.settings is None or build.definition(self.metric.name, self.summary.defined_by) == self._definition

    def rows_of(self, build: HistoryEntry) -> list[MetricValue]:
        """List the runs for which a build has the figure."""
        if not self.is_measured_by(build):
            return []
        return [
            MetricValue(run.name, self.summary.positive, None, self.metric.name, *measured)
            for run, measured in zip(build.runs, build.metrics[self.series], strict=True)
            if measured[0] is not None
        ]

    def best_of(self, rows: Sequence[MetricValue]) -> MetricValue | None:
        return max(rows, key=self.merit, default=None)

    def merit(self, row: MetricValue) -> float:
        return self.metric.merit_for_ranking(row.value or 0.0)

    def figure_of(self, build: HistoryEntry) -> MetricValue | None:
        """Give the figure that stands for a build. Of an old one with many runs, that is today's run, or its best."""
        rows = self.rows_of(build)
        run = build.summary.run if build.summary else _sole_rival(build) or self.summary.run
        on_its_test_set = [row for row in rows if build.run(row.run).test_set is None]
        return next((row for row in rows if row.run == run), None) or self.best_of(on_its_test_set)

    def is_in_doubt(self, build: HistoryEntry, run: str) -> bool:
        return self.metric.name in build.run(run).doubted

    @cached_property
    def _definition(self) -> object:
        return self.latest.definition(self.metric.name, self.summary.defined_by)


def _guess_summary(build: HistoryEntry) -> Summary:
    """Versions 1 and 2 did not record which metric ranked the runs, unless the config named it."""
    whole = [name.partition("\t") for name in build.metrics if name.count("\t") < 2]
    first_class = {metric: positive or None for metric, _, positive in reversed(whole)}
    usual = ["macro_f1"] if len(build.class_rows) > 2 else []
    wanted = [(build.settings or {}).get("primary_metric"), *usual, *_USUAL_PRIMARIES, *reversed(first_class)]
    name = next((name for name in wanted if name in first_class), "figure")
    positive = first_class.get(name)
    info, defined_by = _built_in(name)
    label = info.label if positive is None else f"{info.label} for “{positive}”"
    return Summary(
        metric=info,
        positive=positive,
        defined_by=defined_by,
        unit="row",
        run=_sole_rival(build),
        labels={series_name(Key("", name, positive)): label},
        limits={},
    )


def _sole_rival(build: HistoryEntry) -> str | None:
    rivals = [run for run in build.places if run != (build.baseline or build.runs[0].name)]
    return rivals[0] if len(rivals) == 1 else None


def _built_in(name: str) -> tuple[MetricInfo, list[str]]:
    """Describe a metric, and name the keys that define it. Of any other than ours, not even the better side is known."""
    from reportgen.tasks.metric_list import metrics_of  # which imports every task

    for task in BUILT_IN_TASKS:
        for metric in metrics_of(task):
            if metric.name == name:
                return metric.info(), list(metric.settings)
    return MetricInfo(name=name, label=name, meaning="", better=None, per_class=False), []
