"""The part of a task that classification and multi-label declare alike."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import zip_longest
from typing import ClassVar

import numpy as np
import polars as pl

from reportgen.common.arrays import Array
from reportgen.config import Config, KeyPath
from reportgen.measure.evaluation import Evaluation
from reportgen.measure.tallied import AcrossRuns
from reportgen.metrics import Metric
from reportgen.metrics.per_class import metrics, requested
from reportgen.result.analyses import AnyAnalysis, Mistake, Mistakes, Reliability
from reportgen.sources.job import Job
from reportgen.statistics.classical import mcnemar
from reportgen.tally import Rows, RunTally
from reportgen.tally.aligned import TruthRows
from reportgen.tally.scores.goals import Goal
from reportgen.tally.scores.shared_points import shared_points
from reportgen.taskkit.class_task import ClassTask
from reportgen.taskkit.per_class import findings
from reportgen.taskkit.per_class.agreement import count_agreement, disagreements
from reportgen.taskkit.per_class.analyses import calibration, costs, curves, thresholds
from reportgen.taskkit.per_class.in_cases import in_cases
from reportgen.taskkit.per_class.options import PerClassConfig
from reportgen.taskkit.per_class.score_columns import AnswerColumns
from reportgen.taskkit.per_class.sweeps import ScoreView
from reportgen.taskkit.task import DataCheck, RunSummary

COUNTS = ("tp", "fp", "fn")
_FEW_CURVES = 20
"""A report with more curves than this keeps fewer points of each."""


@dataclass(frozen=True)
class PerClassSummary(RunSummary):
    right: Sequence[Rows[Array]] = ()
    """For each repeat, a packed bit per row; none where the runs have their own rows."""
    mistakes: Sequence[Mistake] = ()
    placements: Mapping[int, Array] = field(default_factory=dict)
    views: Mapping[int, ScoreView] = field(default_factory=dict)
    bins: calibration.BinsByClass = field(default_factory=dict)
    wrong: Mapping[tuple[int, int | str], float] = field(default_factory=dict)
    """The weight of each truth and wrong answer, which is a class or else an unknown label."""
    score_class: int | None = None
    """The class whose score is `score` in users' metrics."""

    @property
    def predicts(self) -> bool:
        return "tp" in self.tally.whole

    @property
    def ranks(self) -> bool:
        return "auc_positives" in self.tally.whole


class PerClassTask(ClassTask[AnswerColumns, PerClassSummary]):
    """A task in which each class is judged against the rest. A subclass says how its rows hold classes."""

    sections = ("errors", "classes", "thresholds", "calibration")
    checks: ClassVar[Sequence[DataCheck]] = findings.CHECKS
    hint = staticmethod(metrics.hint)
    class_weights = staticmethod(metrics.actual)
    on_request: ClassVar[Sequence[str]] = requested.EXAMPLES
    lists_worst = False
    group_metrics = ("base_rate", "selection_rate", "recall", "fpr", "precision")

    whole_run_metrics: ClassVar[Sequence[Metric]]
    exact_match: ClassVar[str]
    """The metric that is the share of rows which a run gets wholly right."""
    threshold_config: ClassVar[str]
    """The lines of config that adopt a threshold, with gaps for the scored class and the number."""

    def __init__(self, job: Job, truth: TruthRows) -> None:
        super().__init__(job, truth)
        self.config = job.config.of(PerClassConfig)
        priced = {
            metric.name: metric
            for metric in metrics.per_class(self.config.betas, bool(self.config.costs), *self.positives.costs)
        }
        self.metrics = [priced.get(metric.name, metric) for metric in self.metrics]
        self.goals = [goal for metric in self.metrics if (goal := Goal.named(metric.needs))]
        self.own_classes = [
            self.classes.names.index(name) for name in dict.fromkeys([*self.views.featured, *self.views.sliced])
        ]
        """The classes for which users' metrics of one class are worked out."""
        self.paired = self.config.rows != "separate"
        self.independent = not truth.weighted and "groups" not in truth.rows.sizes.whole

    @classmethod
    def metrics_for(cls, config: Config) -> list[Metric]:
        keys = config.of(PerClassConfig)
        return [*metrics.per_class(keys.betas, bool(keys.costs), np.zeros(1), np.zeros(1)), *cls.whole_run_metrics]

    @classmethod
    def requested(cls, name: str) -> Metric | None:
        return requested.requested(name)

    def adds_up(self, metric: Metric) -> bool:
        return metric.needs in ("tp", "log_loss", "brier")

    @staticmethod
    def has_class(truth: pl.Series, code: int) -> Array:
        """Flag the rows that are of the class."""
        raise NotImplementedError

    @classmethod
    def in_cases(cls, evaluation: Evaluation, run: str, other: str | None, positive: str | None) -> str | None:
        return in_cases(cls.exact_match, evaluation, run, other, positive)

    def combine(self, name: str, repeats: Sequence[PerClassSummary], tally: RunTally) -> PerClassSummary:
        """Make the analyses, and let go of what they were made from."""
        return replace(
            super().combine(name, repeats, tally),
            analyses=list(self.analyse(name, repeats, tally)),
            right=[rows for repeat in repeats for rows in repeat.right],
            mistakes=_surest_mistakes(repeats, self.config.examples),
            placements=repeats[0].placements if tally.trainings == 1 else {},
            views={},
            bins={},
            wrong={},
        )

    def analyse(self, run: str, repeats: Sequence[PerClassSummary], tally: RunTally) -> Iterator[AnyAnalysis]:
        """Yield the thresholds, curves and calibration of each featured class that every repeat scores alike."""
        names = self.classes.names
        featured = self.positives.featured
        curve_count = len(featured) * (len(self.job.names) - len(self.job.missing))
        most_points = 240 if curve_count <= _FEW_CURVES else 60

        reliability = {
            column: calibration.reliability([repeat.bins[column] for repeat in repeats], tally.whole)
            for column in repeats[0].bins
            if all(column in repeat.bins for repeat in repeats)
        }
        for code in featured:
            views = [repeat.views[code] for repeat in repeats if code in repeat.views]
            if len(views) < len(repeats) or len({view.column for view in views}) > 1:
                continue
            points = shared_points([view.points for view in views], tally.fold_count)
            view = ScoreView(points, views[0].column, all(view.probabilities for view in views))
            prices = (self.positives.costs.fp[code], self.positives.costs.fn[code])
            tuned, cuts = thresholds.analyse(run, code, view, names, self.config.betas, prices, self.threshold_config)
            yield tuned
            yield curves.curve(run, code, view, names, cuts, most_points)
            yield curves.distribution(run, code, view, names)
            if (bins := reliability.get(view.column)) is not None:
                class_bins = bins if view.column == code else calibration.mirrored(bins)
                yield Reliability(run=run, positive=names[code], bins=class_bins)
        if len(names) > 2 and None in reliability:
            yield Reliability(run=run, bins=reliability[None])

    def named_classes(self) -> Iterator[tuple[KeyPath, str]]:
        yield from super().named_classes()
        for name in self.config.costs:
            yield ("costs", name), name

    def compare(self, runs: Mapping[str, PerClassSummary]) -> AcrossRuns:
        """Work out which run is cheapest at which costs, and list each one's surest mistakes."""
        of_runs = [analysis for run in runs.values() for analysis in run.analyses]
        tallies = {name: run.tally.whole for name, run in runs.items()}
        analyses: list[AnyAnalysis] = [
            costs.analyse(code, self.classes.names[code], self.positives.costs, tallies, of_runs)
            for code in self.positives.featured
        ]
        if self.config.examples:
            analyses += [Mistakes(run=name, rows=list(run.mistakes)) for name, run in runs.items()]
        return AcrossRuns(analyses)

    def pair_rows(self, runs: Mapping[str, PerClassSummary]) -> AcrossRuns:
        """Count the rows that the runs get right together."""
        rows = self.truth.rows.beside([right for run in runs.values() for right in run.right])
        baseline = list(runs).index(self.reference)
        repeats = [len(run.right) for run in runs.values()]
        agreement = rows.total(partial(count_agreement, self.has_class, self.positives.featured, baseline, repeats))
        predicting = {name: at for at, (name, run) in enumerate(runs.items()) if run.predicts}
        return AcrossRuns(
            analyses=list(disagreements(agreement, predicting, self.reference, self.views.featured)),
            classical_tests=[mcnemar(self.exact_match, agreement.both_right)] if self.independent else [],
        )


def _surest_mistakes(repeats: Sequence[PerClassSummary], most: int) -> Sequence[Mistake]:
    """Merge the repeats' lists, with each row once. Among equally sure mistakes, the repeats take turns."""
    if len(repeats) == 1:
        return repeats[0].mistakes
    turns = zip_longest(*(repeat.mistakes for repeat in repeats))
    mistakes = [mistake for turn in turns for mistake in turn if mistake]
    by_id: dict[str, Mistake] = {}
    for mistake in sorted(mistakes, key=lambda mistake: -(mistake.confidence or 0)):
        by_id.setdefault(mistake.id, mistake)
    return list(by_id.values())[:most]
