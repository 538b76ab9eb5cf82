"""What classification declares."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from reportgen.common.arrays import Array, chunks
from reportgen.common.wording import listed
from reportgen.config import Config, KeyPath
from reportgen.measure.tallied import AbsentClasses, AcrossRuns, LeadingMetrics
from reportgen.metrics import Metric
from reportgen.metrics.own.answers import Answers
from reportgen.read.values.classes import Classes
from reportgen.result.analyses import AnyAnalysis, Mistake
from reportgen.sources.job import RunSpec
from reportgen.statistics.classical import ClassicalTest, delong
from reportgen.tally import RunTally, Sums, Units
from reportgen.tally.aligned import AlignedRun
from reportgen.tally.scores.sweep import ScoreColumn
from reportgen.taskkit.cases import Answered
from reportgen.taskkit.per_class.agreement import packed
from reportgen.taskkit.per_class.analyses.calibration import BinsByClass
from reportgen.taskkit.per_class.score_columns import AnswerColumns
from reportgen.taskkit.per_class.sweeps import point_criteria, sweep_scores
from reportgen.taskkit.per_class.task import COUNTS, PerClassSummary, PerClassTask
from reportgen.taskkit.per_class.trivial_sums import NO_SCORES, guessed, unranked
from reportgen.taskkit.task import Signal
from reportgen.tasks.classification import findings, requested, sums
from reportgen.tasks.classification.interpret import Interpreted, interpret
from reportgen.tasks.classification.layout import ClassLayout
from reportgen.tasks.classification.metrics import WHOLE_RUN
from reportgen.tasks.classification.mistakes import (
    WrongAnswers,
    answered,
    by_answer,
    confusion,
    worst_mistakes,
    wrong_answers,
)
from reportgen.tasks.classification.options import OPTIONS, ClassificationConfig
from reportgen.tasks.classification.predictions import Predictions
from reportgen.tasks.classification.signs import signs_of
from reportgen.tasks.classification.strays import with_every_stray

DELONG_ROWS = 100_000
"""Up to here each row's placement is kept for DeLong's method; beyond, the buckets give the same to about 2%."""


class Classification(PerClassTask):
    options = OPTIONS
    layout = ClassLayout
    checks = (*PerClassTask.checks, *findings.CHECKS)
    skill = ("balanced_accuracy", "macro_roc_auc")
    whole_run_metrics = WHOLE_RUN
    exact_match = "accuracy"
    exclusive = True
    threshold_config = "score_class: {}\nthreshold: {!r}"
    on_request = (*PerClassTask.on_request, *requested.EXAMPLES)

    @classmethod
    def metrics_for(cls, config: Config) -> list[Metric]:
        metrics = super().metrics_for(config)
        if costs := config.of(ClassificationConfig).cost_matrix:
            metrics.append(requested.matrix_cost(costs))
        return metrics

    @classmethod
    def requested(cls, name: str) -> Metric | None:
        return requested.requested(name) or super().requested(name)

    @staticmethod
    def has_class(truth: pl.Series, code: int) -> Array:
        return np.asarray(truth.to_numpy() == code)

    @staticmethod
    def class_sizes(classes: int, rows: pl.DataFrame, units: Units) -> tuple[Array, Array]:
        truth = rows["truth"].to_numpy()
        counts = sum(
            (np.bincount(truth[chunk], minlength=classes) for chunk in chunks(len(truth))), np.zeros(classes, int)
        )
        return counts, counts * 1.0 if units.weight is None else np.bincount(rows["truth"], units.weight, classes)

    def summarise(self, run: AlignedRun[AnswerColumns]) -> PerClassSummary:
        interpreted = interpret(self.job, self.truth, run)
        rows = interpreted.rows
        semantics = interpreted.semantics
        class_count = len(self.classes)
        featured = semantics.featured(class_count, self.positives.featured)

        tally, bins, wrong = self._count(interpreted, featured)
        score_class = None
        if self.users_metrics:
            tally, score_class = self._with_users_metrics(tally, run, interpreted)
        columns = self._score_columns(interpreted, featured, repeated=run.spec.repeat is not None)
        swept = sweep_scores(rows, tally, columns, class_count, semantics.probabilities)

        mistakes: list[Mistake] = []
        answers: list[Answered] = []
        if most := self.config.examples:
            all_rows, _ = rows.collect()
            names = [*self.classes.names, *interpreted.unknown_labels]
            mistakes += worst_mistakes(all_rows, most, names, semantics.reverse(class_count), run.row_name)
            answers += answered(all_rows, names, run.places, run.row_name)
        return PerClassSummary(
            tally=swept.tally.compact(COUNTS),
            by_role={"prediction": interpreted.prediction_column},
            unreadable=interpreted.unreadable,
            right=[rows.map(_right)] if self.paired else [],
            mistakes=mistakes,
            answered=answers,
            placements=swept.placements,
            views=swept.views,
            bins=bins,
            wrong=wrong,
            score_class=score_class,
        )

    def tally(self, run: AlignedRun[AnswerColumns]) -> RunTally:
        interpreted = interpret(self.job, self.truth, run)
        tally, _, _ = self._count(interpreted, featured=None)
        if self.users_metrics:
            tally, _ = self._with_users_metrics(tally, run, interpreted)
        columns = self._score_columns(interpreted, featured=[], repeated=False)
        swept = sweep_scores(interpreted.rows, tally, columns, len(self.classes), interpreted.semantics.probabilities)
        return swept.tally.compact(COUNTS)

    @classmethod
    def signs(
        cls, run: RunSpec, columns: AnswerColumns, schema: pl.Schema, classes: Classes, featured: Sequence[str]
    ) -> list[Signal]:
        return list(signs_of(run, columns, schema, classes, featured))

    def analyse(self, run: str, repeats: Sequence[PerClassSummary], tally: RunTally) -> Iterator[AnyAnalysis]:
        if "tp" in tally.whole:
            yield confusion(run, tally, [repeat.wrong for repeat in repeats], self.classes.names)
        yield from super().analyse(run, repeats, tally)

    def named_classes(self) -> Iterator[tuple[KeyPath, str]]:
        yield from super().named_classes()
        for truth in self.config.of(ClassificationConfig).cost_matrix:
            yield ("cost_matrix", truth), truth

    def absent_classes(self) -> AbsentClasses:
        absent = super().absent_classes()
        for truth, row in self.config.of(ClassificationConfig).cost_matrix.items():
            for answer in row:
                if self.classes.answer(answer) is None:
                    key = ("cost_matrix", truth, answer)
                    absent[key, answer] = self.job.fault(key, self.classes.no_such_answer(answer))
        return absent

    def compare(self, runs: Mapping[str, PerClassSummary]) -> AcrossRuns:
        self._check_one_score_class(runs)
        return super().compare(runs)

    def pair_rows(self, runs: Mapping[str, PerClassSummary]) -> AcrossRuns:
        paired = super().pair_rows(runs)
        return replace(paired, classical_tests=[*paired.classical_tests, *self._delong(runs)])

    def trivial_models(self, runs: Mapping[str, PerClassSummary]) -> dict[str, RunTally]:
        return dict(self._trivial_models())

    def leaderboard(self, runs: Mapping[str, PerClassSummary]) -> LeadingMetrics:
        """Lead with F1, unless only the scores can rank every run."""
        predicts = [run.predicts for run in runs.values()]
        ranks = [run.ranks for run in runs.values()]
        if not any(predicts):
            return LeadingMetrics("roc_auc", ["average_precision"])
        if not all(predicts) and all(ranks):
            return LeadingMetrics("roc_auc", ["average_precision", "f1"])
        costs = [metric.name for metric in self.metrics if metric.name in ("cost", "matrix_cost")]
        if len(self.classes) > 2:
            return LeadingMetrics("macro_f1", ["accuracy", "f1", "precision", "recall", *costs])
        area = ["roc_auc"] if any(ranks) else []
        return LeadingMetrics("f1", ["f1", "precision", "recall", "accuracy", *area, *costs])

    def _count(
        self, interpreted: Interpreted, featured: list[int] | None
    ) -> tuple[RunTally, BinsByClass, WrongAnswers]:
        """Make, in one pass over the rows, everything that needs no sorting. Without `featured`, make only the sums."""
        class_count = len(self.classes)
        unknown_labels = interpreted.unknown_labels
        names = [*self.classes.names, *unknown_labels]
        needed = [metric.needs for metric in self.metrics]
        requested_sums = requested.RequestedSums.of(self.job, self.classes, needed, unknown_labels)

        def in_each_part(rows: Predictions, units: Units) -> Sums:
            return sums.row_sums(class_count, len(unknown_labels), rows, units) | requested_sums(rows, units)

        def in_whole(rows: Predictions, units: Units) -> tuple[BinsByClass, Sums, dict[int, float]]:
            if featured is None:
                return {}, {}, {}
            bins, calibration = sums.calibration(class_count, featured, rows, units)
            return bins, calibration, wrong_answers(len(names), rows, units)

        tally, (bins, calibration, wrong) = interpreted.rows.tally_and_total(in_each_part, in_whole)
        whole = tally.whole | {name: values[None] for name, values in calibration.items()}
        lacks = sums.lacks(interpreted.semantics, class_count) | requested_sums.lacks
        return replace(tally, whole=whole, lacks=lacks), bins, by_answer(wrong, names, class_count)

    def _with_users_metrics(
        self, tally: RunTally, run: AlignedRun[AnswerColumns], interpreted: Interpreted
    ) -> tuple[RunTally, int | None]:
        """Add their sums, and say which class's score they took for `score`, if any did."""
        semantics = interpreted.semantics
        class_count = len(self.classes)
        lacks = {}
        if "tp" not in tally.whole:
            lacks["prediction"] = tally.lacks["tp"]
        if not semantics.scored:
            lacks["score"] = "the run has no scores"

        using_score = [metric for metric in self.users_metrics.metrics if metric.uses_one_score and semantics.scored]
        formulas = [metric for metric in using_score if not metric.entry.function]
        score_class = semantics.scored[0] if len(semantics.scored) == 1 else semantics.threshold_class
        if score_class is None and class_count == 2:
            score_class = self.classes.conventional
            if score_class is None and not formulas:
                score_class = self.positives.featured[0]
        if formulas and score_class not in semantics.scored:
            fix = "Use `positive` too, which makes it that class's score; or name one of the columns instead."
            raise self.users_metrics.refuse(
                formulas[0], f"`score` is unclear, since {run.file.table.name} has one for each class.\n{fix}"
            )

        interpreted = with_every_stray(interpreted, run, class_count)
        is_mirrored = semantics.reverse(class_count) and semantics.probabilities
        answers = interpreted.rows.map(partial(_answers, score_class, is_mirrored))
        tally = self.users_metrics.added(tally, run, answers, lacks, interpreted.unknown_labels, self.own_classes)
        return tally, score_class if using_score and not semantics.is_only_confidence(class_count) else None

    def _check_one_score_class(self, runs: Mapping[str, PerClassSummary]) -> None:
        scored = {run.score_class: name for name, run in runs.items() if run.score_class is not None}
        if len(scored) > 1:
            sides = listed(f"“{name}” scores “{self.classes.names[code]}”" for code, name in scored.items())
            fix = "Use `positive` too, which makes it that class's score."
            metric = next(metric for metric in self.users_metrics.metrics if metric.uses_one_score)
            raise self.users_metrics.refuse(metric, f"`score` is unclear, since {sides}.\n{fix}")

    def _score_columns(
        self, interpreted: Interpreted, featured: list[int], repeated: bool
    ) -> dict[int, ScoreColumn[Predictions]]:
        """Say what to ask of the sweep of each class's score."""
        semantics = interpreted.semantics
        class_count = len(self.classes)
        if semantics.is_only_confidence(class_count):
            return {}
        row_count = len(interpreted.rows)
        can_use_delong = self.paired and self.independent and self.config.statistics and not repeated
        keeps_placements = can_use_delong and row_count * (1 if class_count == 2 else len(featured)) <= DELONG_ROWS
        columns = {}
        for code, span in interpreted.spans.items():
            if code >= class_count:
                continue
            column = ScoreColumn(partial(_score_of, code), semantics.reverse(class_count), goals=self.goals)
            if code in featured:
                raw_span = None if semantics.probabilities else span
                criteria = point_criteria(self.config.targets, semantics.threshold, raw_span, row_count, repeated)
                column = replace(column, criteria=criteria, placements=keeps_placements)
            columns[code] = column
        return columns

    def _delong(self, runs: Mapping[str, PerClassSummary]) -> Iterator[ClassicalTest]:
        if not any(run.placements for run in runs.values()):
            return
        for code in self.positives.featured:
            positive = self.has_class(self.truth.rows.collect()[0]["truth"], code)
            placements = [run.placements.get(code) for run in runs.values()]
            if test := delong("roc_auc", self.classes.names[code], placements, positive):
                yield test

    def _trivial_models(self) -> Iterator[tuple[str, RunTally]]:
        """Yield always answering one class (each of two, else the commonest), and guessing at the classes' rates."""
        sizes = self.truth.rows.sizes
        actual = self.actual
        names = self.classes.names
        total = actual.sum()
        for code in np.argsort(-actual, kind="stable")[: 2 if len(names) == 2 else 1]:
            always = (np.arange(len(names)) == code).astype(np.float64)
            yield f"always {names[code]}", sizes.with_totals(guessed(actual, total, always), NO_SCORES)
        rates = actual / total
        held = rates[rates > 0]
        losses = {
            "log_loss": -total * (held * np.log(held)).sum(),
            "brier": total * (1 - (rates**2).sum()) / (2 if len(names) == 2 else 1),
            "calibration": np.zeros(1),
        }
        yield "random guess", sizes.with_totals(guessed(actual, total, rates) | unranked(actual, rates) | losses)


def _score_of(code: int, rows: Predictions) -> tuple[Array, Array]:
    return rows.scores[code], rows.truth == code


def _answers(score_class: int | None, is_mirrored: bool, rows: Predictions) -> Answers:
    """Give the rows to users' metrics. With `is_mirrored`, one probability serves both of two classes."""
    scores = dict(rows.scores)
    if is_mirrored:
        scores |= {1 - code: 1 - values.astype(np.float64) for code, values in rows.scores.items()}
    if score_class is None or score_class not in rows.scores:
        return Answers(rows.truth, rows.predicted, rows.confidence, scores)
    return Answers(rows.truth, rows.predicted, rows.scores[score_class], scores, score_class)


def _right(rows: Predictions) -> Array:
    return packed(np.zeros(len(rows.truth), bool) if rows.predicted is None else rows.truth == rows.predicted)
