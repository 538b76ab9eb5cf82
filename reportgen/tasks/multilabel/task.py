"""What multi-label classification declares."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from reportgen.common.arrays import Array
from reportgen.config import Config, KeyPath
from reportgen.measure.tallied import LeadingMetrics
from reportgen.metrics.own.answers import Answers
from reportgen.metrics.per_class.metrics import NO_PREDICTIONS
from reportgen.read.values.classes import Classes
from reportgen.result.analyses import Mistake
from reportgen.sources.job import RunSpec
from reportgen.tally import RunTally, Units
from reportgen.tally.aligned import AlignedRun
from reportgen.tally.scores.sweep import ScoreColumn
from reportgen.taskkit.cases import Answered
from reportgen.taskkit.per_class.agreement import packed
from reportgen.taskkit.per_class.analyses.calibration import BinsByClass, CalibrationBins
from reportgen.taskkit.per_class.score_columns import AnswerColumns
from reportgen.taskkit.per_class.signs import MOST_CLASSES, score_signs
from reportgen.taskkit.per_class.sweeps import ScoreRange, point_criteria, sweep_scores
from reportgen.taskkit.per_class.task import COUNTS, PerClassSummary, PerClassTask
from reportgen.taskkit.per_class.trivial_sums import NO_SCORES, guessed, unranked
from reportgen.taskkit.task import Signal
from reportgen.tasks.multilabel.interpret import LabelAnswers, interpret
from reportgen.tasks.multilabel.label_sets import as_matrix, holds, unmeasured_matrix
from reportgen.tasks.multilabel.layout import LabelLayout
from reportgen.tasks.multilabel.metrics import WHOLE_RUN, row_sums, wrong_labels
from reportgen.tasks.multilabel.options import OPTIONS, MultilabelRun


class Multilabel(PerClassTask):
    options = OPTIONS
    layout = LabelLayout
    skill = ("micro_f1", "macro_roc_auc")
    whole_run_metrics = WHOLE_RUN
    exact_match = "subset_accuracy"
    exclusive = False
    threshold_config = "thresholds: {{{}: {!r}}}"

    @staticmethod
    def local_only(config: Config) -> dict[str, str]:
        return {"task": "task: multilabel"}

    @staticmethod
    def has_class(truth: pl.Series, code: int) -> Array:
        return truth.list.contains(code).to_numpy()

    @staticmethod
    def class_sizes(classes: int, rows: pl.DataFrame, units: Units) -> tuple[Array, Array]:
        truth = as_matrix(rows["truth"], classes)
        return truth.sum(axis=0), truth.sum(axis=0) if units.weight is None else truth.T @ units.weight

    def measured_weight(self) -> Array:
        frame, units = self.truth.rows.collect()
        total = super().measured_weight()
        unmeasured = unmeasured_matrix(frame["truth"], len(self.classes))
        if unmeasured is None:
            return np.full(len(self.classes), total)
        weight = np.ones(len(units)) if units.weight is None else units.weight
        return np.asarray(total - unmeasured.T @ weight)

    def summarise(self, run: AlignedRun[AnswerColumns]) -> PerClassSummary:
        answers = interpret(self.job, self.classes, run)
        lacks = NO_PREDICTIONS | {"auc_positives": "the run has no scores"}
        tally = replace(answers.rows.tally(row_sums), lacks=lacks)
        if self.users_metrics:
            tally = self._with_users_metrics(tally, run, answers)
        columns = {code: self._score_column(answers, code, run.spec.repeat is not None) for code in answers.scores}
        swept = sweep_scores(run.rows, tally, columns, len(self.classes), answers.probabilities)
        mistakes, answered = self._examples(answers, run)
        return PerClassSummary(
            tally=swept.tally.compact(COUNTS),
            views=swept.views,
            bins=self._calibration_bins(answers, run) if answers.probabilities else {},
            unreadable=answers.unreadable,
            right=[answers.rows.map(lambda rows: packed(wrong_labels(rows) == 0))] if self.paired else [],
            mistakes=mistakes,
            answered=answered,
        )

    @classmethod
    def signs(
        cls, run: RunSpec, columns: AnswerColumns, schema: pl.Schema, classes: Classes, featured: Sequence[str]
    ) -> list[Signal]:
        wanted = featured[:MOST_CLASSES]
        given = [Signal(f"share of answers with “{name}”", holds(pl.col("prediction"), name), True) for name in wanted]
        return [*(given if "prediction" in schema else ()), *score_signs(columns, schema, classes, wanted)]

    def named_classes(self) -> Iterator[tuple[KeyPath, str]]:
        yield from super().named_classes()
        for run in self.job.runs:
            for name in run.entry.of(MultilabelRun).thresholds:
                yield (*run.key, "thresholds", name), name

    def trivial_models(self, runs: Mapping[str, PerClassSummary]) -> dict[str, RunTally]:
        return dict(self._trivial_models())

    def leaderboard(self, runs: Mapping[str, PerClassSummary]) -> LeadingMetrics:
        if not any(run.predicts for run in runs.values()):
            return LeadingMetrics("roc_auc", ["macro_roc_auc", "average_precision"])
        return LeadingMetrics("macro_f1", ["micro_f1", "subset_accuracy", "f1", "precision", "recall"])

    def _score_column(self, answers: LabelAnswers, code: int, repeated: bool) -> ScoreColumn[pl.DataFrame]:
        """Say what to ask of the sweep of one label's score."""
        score = answers.scores[code]
        matrices, _ = answers.rows.collect()
        column = ScoreColumn(partial(_score_of, score, code), counted=matrices.measured_rows(code), goals=self.goals)
        if code not in self.positives.featured:
            return column
        span = None if answers.probabilities else ScoreRange.of(score)
        criteria = point_criteria(self.config.targets, answers.thresholds.get(code), span, len(score), repeated)
        return replace(column, criteria=criteria)

    def _calibration_bins(self, answers: LabelAnswers, run: AlignedRun[AnswerColumns]) -> BinsByClass:
        frame, units = run.rows.collect()
        matrices, _ = answers.rows.collect()
        bins: BinsByClass = {}
        for code, score in answers.scores.items():
            if code in self.positives.featured:
                measured = matrices.measured_rows(code)
                rows = slice(None) if measured is None else measured
                bins[code] = CalibrationBins.of(self.has_class(frame["truth"], code)[rows], score[rows], units[rows])
        return bins

    def _with_users_metrics(self, tally: RunTally, run: AlignedRun[AnswerColumns], answers: LabelAnswers) -> RunTally:
        matrices, _ = answers.rows.collect()
        refuse = self.users_metrics.refuse
        for metric in self.users_metrics.metrics:
            uses = {use for expression in metric.expressions.values() for use in expression.answers}
            if matrices.unmeasured is not None:
                raise refuse(metric, "the gaps in the truth would count as 0.\nRemove it, or leave those rows out.")
            if any(name in ("truth", "prediction") and kind != "class" for name, kind in uses):
                fix = "Write `truth = 'spam'` for whether it has a label, or `truth = prediction`."
                raise refuse(metric, f"the truth and the prediction are sets of labels.\n{fix}")
            if metric.uses_one_score:
                raise refuse(metric, "`score` is unclear, since each label has one.\nUse `positive` too, in a formula.")
        lacks = {}
        if not answers.scores:
            lacks["score"] = "the run has no scores"
        if matrices.predicted is None:
            lacks["prediction"] = NO_PREDICTIONS["tp"]
        rows = answers.rows.map(lambda batch: Answers(batch.truth, batch.predicted, scores=answers.scores))
        return self.users_metrics.added(tally, run, rows, lacks, answers.unknown_labels, self.own_classes)

    def _examples(self, answers: LabelAnswers, run: AlignedRun[AnswerColumns]) -> tuple[list[Mistake], list[Answered]]:
        """Give the rows with the most labels wrong, and say of every row whether it is wholly right."""
        matrices, _ = answers.rows.collect()
        truth = matrices.truth
        predicted = matrices.predicted
        row_name = run.row_name
        if predicted is None or not self.config.examples:
            return [], []
        names = [*self.classes.names, *answers.unknown_labels]
        wrong = wrong_labels(matrices)

        def told(row: int) -> tuple[str, str, str]:
            return row_name(row), _labels_of(truth, row, names), _labels_of(predicted, row, names)

        worst = np.argsort(-wrong, kind="stable")[: min(self.config.examples, np.count_nonzero(wrong))].tolist()
        mistakes = [
            Mistake(id=name, truth=real, predicted=said, confidence=None) for name, real, said in map(told, worst)
        ]
        return mistakes, [Answered(run.places, wrong == 0, told)]

    def _trivial_models(self) -> Iterator[tuple[str, RunTally]]:
        """Yield giving no label at all, and the expected result of giving each label at its own rate."""
        frame, units = self.truth.rows.collect()
        actual = self.actual
        total = self.measured_weight()
        truth = as_matrix(frame["truth"], len(actual))
        unmeasured = unmeasured_matrix(frame["truth"], len(actual))
        for name, rates in (("never any label", np.zeros(len(actual))), ("random guess", actual / total)):
            clipped = rates.clip(1e-300, 1 - 1e-15)
            log_given = np.log(clipped)
            log_withheld = np.log1p(-clipped)
            chance_all_right = np.exp(log_withheld.sum() + truth @ (log_given - log_withheld))
            if unmeasured is not None:
                chance_all_right /= np.exp(unmeasured @ log_withheld)
            sums = guessed(actual, total, rates) | {"exact": units.sum(chance_all_right).sum(), "measured": total}
            if rates.any():
                sums |= unranked(actual, rates)
            yield name, self.truth.rows.sizes.with_totals(sums, NO_SCORES)


def _labels_of(matrix: csr_array, row: int, names: Sequence[str]) -> str:
    return ", ".join(names[code] for code in sorted(matrix[[row]].indices)) or "(none)"


def _score_of(score: Array, code: int, rows: pl.DataFrame) -> tuple[Array, Array]:
    return score, Multilabel.has_class(rows["truth"], code)
