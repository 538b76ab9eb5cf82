"""What classification declares."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from reportgen.arrays import Array
from reportgen.config import Config
from reportgen.result.analyses import AnyAnalysis, Mistake
from reportgen.statistics.classical import ClassicalTest, delong
from reportgen.tally import RunTally, Units
from reportgen.tally.scores.sweep import ScoreColumn
from reportgen.tasks.base import AcrossRuns, AlignedRun
from reportgen.tasks.classification import sums
from reportgen.tasks.classification.interpret import Interpreted, interpret
from reportgen.tasks.classification.layout import ClassLayout
from reportgen.tasks.classification.metrics import WHOLE_RUN
from reportgen.tasks.classification.mistakes import by_answer, confusion, worst_mistakes, wrong_answers
from reportgen.tasks.classification.options import OPTIONS
from reportgen.tasks.classification.predictions import Predictions
from reportgen.tasks.per_class.agreement import packed
from reportgen.tasks.per_class.options import PerClassConfig
from reportgen.tasks.per_class.score_columns import AnswerColumns
from reportgen.tasks.per_class.sweeps import point_criteria, sweep_scores
from reportgen.tasks.per_class.task import COUNTS, NO_SCORES, PerClassSummary, PerClassTask, guessed, unranked

DELONG_ROWS = 100_000
"""Up to here each row's placement is kept for DeLong's method; beyond, the buckets give the same to about 2%."""


class Classification(PerClassTask):
    options = OPTIONS
    layout = ClassLayout
    findings = ("reportgen.tasks.classification.findings", *PerClassTask.findings)
    skill = ("balanced_accuracy", "macro_roc_auc")
    whole_run_metrics = WHOLE_RUN
    exact_match = "accuracy"
    exclusive = True
    threshold_config = "score_class: {}\nthreshold: {!r}"

    @staticmethod
    def local_only(config: Config) -> dict[str, str]:
        return {"examples": "examples"} if config.of(PerClassConfig).examples else {}

    @staticmethod
    def has_class(truth: pl.Series, code: int) -> Array:
        return np.asarray(truth.to_numpy() == code)

    @staticmethod
    def class_sizes(classes: int, rows: pl.DataFrame, units: Units) -> tuple[Array, Array]:
        counts = np.bincount(rows["truth"].to_numpy(), minlength=classes)
        return counts, counts * 1.0 if units.weight is None else np.bincount(rows["truth"], units.weight, classes)

    def summarise(self, run: AlignedRun[AnswerColumns]) -> PerClassSummary:
        found, classes = interpret(self.job, self.truth, run), len(self.classes)
        rows, semantics, names = found.rows, found.semantics, [*self.classes.names, *found.unknown_labels]
        featured = semantics.featured(classes, self.positives.featured)
        tally, (bins, calibration, wrong) = rows.tally_and_total(
            partial(sums.row_sums, classes, len(found.unknown_labels)),
            lambda own, units: (
                *sums.calibration(classes, featured, own, units),
                wrong_answers(len(names), own, units),
            ),
        )
        whole = tally.whole | {name: values[None] for name, values in calibration.items()}
        tally = replace(tally, whole=whole, lacks=sums.lacks(semantics, classes))
        swept = sweep_scores(
            rows,
            tally,
            self._score_columns(found, featured, run.spec.repeat is not None),
            classes,
            semantics.probabilities,
        )

        mistakes: list[Mistake] = []
        if most := self.config.examples:
            mistakes += worst_mistakes(rows.collect()[0], most, names, semantics.reverse(classes), run.row_name)
        return PerClassSummary(
            tally=swept.tally.compact(COUNTS),
            by_role={"prediction": found.prediction_column},
            unreadable=found.unreadable,
            right=[rows.map(_right)] if self.paired else [],
            mistakes=mistakes,
            placements=swept.placements,
            views=swept.views,
            bins=bins,
            wrong=by_answer(wrong, names, classes),
        )

    def analyse(self, run: str, repeats: Sequence[PerClassSummary], tally: RunTally) -> Iterator[AnyAnalysis]:
        if "tp" in tally.whole:
            yield confusion(run, tally, [own.wrong for own in repeats], self.classes.names)
        yield from super().analyse(run, repeats, tally)

    def compare(self, runs: Mapping[str, PerClassSummary]) -> AcrossRuns:
        analyses, tests = self.pairwise(runs)
        predicts, ranks = [run.predicts for run in runs.values()], [run.ranks for run in runs.values()]
        cost = ["cost"] if self.config.costs else []
        if not any(predicts) or (not all(predicts) and all(ranks)):
            primary, leaderboard = "roc_auc", ["average_precision", *(["f1"] if any(predicts) else [])]
        elif len(self.classes) > 2:
            primary, leaderboard = "macro_f1", ["accuracy", "f1", "precision", "recall", *cost]
        else:
            area = ["roc_auc"] if any(ranks) else []
            primary, leaderboard = "f1", ["f1", "precision", "recall", "accuracy", *area, *cost]
        return AcrossRuns(primary, leaderboard, dict(self._trivial_models()), analyses, [*tests, *self._delong(runs)])

    def _score_columns(
        self, found: Interpreted, featured: list[int], repeated: bool
    ) -> dict[int, ScoreColumn[Predictions]]:
        semantics, classes, rows = found.semantics, len(self.classes), len(found.rows)
        classical = self.paired and self.independent and self.config.statistics and not repeated
        placements = classical and rows * (1 if classes == 2 else len(featured)) <= DELONG_ROWS
        columns = {}
        for code, span in {} if semantics.confidence and classes > 2 else found.spans.items():
            column = ScoreColumn(partial(_score_of, code), semantics.reverse(classes))
            if code in featured:
                own = None if semantics.probabilities else span
                criteria = point_criteria(self.config.targets, semantics.threshold, own, rows, repeated)
                column = replace(column, criteria=criteria, placements=placements)
            if code < classes:
                columns[code] = column
        return columns

    def _delong(self, runs: Mapping[str, PerClassSummary]) -> Iterator[ClassicalTest]:
        for code in self.positives.featured if any(run.placements for run in runs.values()) else ():
            positive = self.has_class(self.truth.rows.collect()[0]["truth"], code)
            placements = [run.placements.get(code) for run in runs.values()]
            if test := delong("roc_auc", self.classes.names[code], placements, positive):
                yield test

    def _trivial_models(self) -> Iterator[tuple[str, RunTally]]:
        """Always one class (each of two, else the commonest), and the expected result of guessing at their rates."""
        sizes, actual, names = self.truth.rows.sizes, self.actual, self.classes.names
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


def _right(rows: Predictions) -> Array:
    return packed(np.zeros(len(rows.truth), bool) if rows.predicted is None else rows.truth == rows.predicted)
