"""The truth as classes, and which columns of a run's file hold its predictions and its scores."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from reportgen.common.wording import quoted
from reportgen.errors import InputError, Question
from reportgen.read.columns import guesses, names, search
from reportgen.read.columns.roles import ColumnRoles, wanted_names
from reportgen.read.layout import Layout
from reportgen.read.open import open_table
from reportgen.read.table import Place, Table
from reportgen.read.values.classes import SKIPPED, Classes, ClassLabels, Labels, names_in
from reportgen.read.values.indicators import indicator_columns, one_hot_classes
from reportgen.read.values.numbers import has_fractions, is_number, loose_numbers, rough_numbers
from reportgen.read.values.score_lists import holds_scores, holds_top_entry
from reportgen.read.values.spelling import as_text
from reportgen.sources.job import Job, RunSpec
from reportgen.sources.source import Source
from reportgen.taskkit.per_class.options import PerClassConfig, inherited
from reportgen.taskkit.per_class.score_columns import (
    AnswerColumns,
    zero_shot_scores,
)
from reportgen.tasks.classification.answer_search import find_answers
from reportgen.tasks.classification.extract import ExtractedLabels
from reportgen.tasks.classification.options import ClassificationRun
from reportgen.tasks.other_tasks import refuse_under_the_default_task, task_that_fits

_FEWEST_MEASUREMENTS = 5
"""With fewer classes, fractions between 0 and 1 are more likely probabilities."""


@dataclass(frozen=True)
class ClassTruth(ClassLabels):
    """Reads the truth as classes. It decodes one-hot rows, and refuses what looks like measurements."""

    surely_classes: bool
    may_skip: bool
    """Whether -100 may mark a row without a truth."""
    may_be_sentences: bool

    def read(self, values: pl.Series, role: str, table: Table, place: Place) -> pl.Series:
        if (decoded := one_hot_classes(values)) is not None:
            if values.dtype == pl.Struct:
                table.note("The truth is one-hot.")
            else:
                table.note("The truth is one-hot, so place k stands for class k.")
            values = decoded
        first_rows = values.drop_nulls().head(1000)
        if (
            not self.surely_classes
            and has_fractions(first_rows)
            and first_rows.n_unique() > max(len(first_rows) / 2, 2)
        ):
            raise Question(
                f"{table.name}: the truth {quoted(values.name)} holds measurements such as {quoted(first_rows[0])}, not "
                "classes.\nSet `task: regression`. If they are classes after all, list some under `positive`.",
                "task",
                ["regression"],
            )
        if not self.may_be_sentences and guesses.holds_sentences(first_rows):
            raise guesses.sentences_are_no_classes(f"{table.name}: the truth {quoted(values.name)}")
        return self.labels.read(values, role, table, place, self.may_skip)


class ClassLayout(Layout[AnswerColumns]):
    answer_kind = "class"

    @cached_property
    def truth(self) -> ClassTruth:
        config = self.job.config.of(PerClassConfig)
        orders = (run.entry.of(ClassificationRun).class_order for run in self.job.runs)
        named = {name for names in (config.positive, config.class_order, *orders) for name in names or ()}
        return ClassTruth(Labels(config.labels), bool(config.positive), SKIPPED not in named, self._is_insisted_on)

    @property
    def _is_insisted_on(self) -> bool:
        return bool(self.job.config.given().keys() & {"task", "extract", "positive"})

    def open_file(self, source: Source, run: RunSpec | None) -> Table:
        """The truth's file and the first run's show whether the default task is the wrong one."""
        config = self.job.config
        is_first = run is None or run.name == self.job.runs[0].name
        if not is_first or config.given().keys() & {"task", "extract"}:
            return super().open_file(source, run)
        may_be_sentences = (run is None or self.job.truth is None) and not self._is_insisted_on
        wanted = wanted_names(self.job, run)
        if config.engine == "local":  # which would otherwise read such files as tables
            table = open_table(
                source, wanted, by_line="sentences" if may_be_sentences else None, tagged_text="possible"
            )
        else:
            table = self.opener(source, wanted)
        refuse_under_the_default_task(table)
        return table

    @staticmethod
    def likelier_cause(job: Job) -> InputError | None:
        is_open = "task" not in job.config.given() and job.config.engine == "local"
        return task_that_fits(job) if is_open else None

    def classes(self, truth: pl.Series, where: str) -> Classes:
        return Classes.of(names_in(truth), self.truth.labels, where)

    @staticmethod
    def encode(truth: pl.Series, classes: Classes) -> pl.Series:
        codes = np.array([classes.code(name) for name in names_in(truth)], np.int8 if len(classes) < 128 else np.int16)
        return pl.Series(codes[truth.to_physical().to_numpy()])

    def truth_columns_among(self, table: Table, columns: list[str]) -> list[str]:
        if len(columns) < 2 or indicator_columns(table, columns) != columns:
            return []
        return [] if one_hot_classes(table.peek(columns).to_struct()) is None else columns

    def role_of_answers(self, table: Table, column: str) -> str:
        sample = table.sample(column)
        return "score" if holds_scores(sample) or has_fractions(sample) else "prediction"

    def open_rows(self, run: RunSpec) -> Table:
        table = super().open_rows(run)
        is_settled = self._is_insisted_on or "truth" in self.job.config.given() or "truth" in run.columns
        if not is_settled and run is self.job.runs[0]:
            guesses.refuse_written_answers(table)
            guesses.refuse_marked_text(table)
        return table

    def known_answers(self, run: RunSpec, table: Table) -> dict[str, list[str]]:
        return zero_shot_scores(run, table)

    def run_columns(self, run: RunSpec, roles: ColumnRoles, classes: Classes) -> AnswerColumns:
        named = roles.named
        table = roles.table
        labels = classes.labels.after(run.entry.of(ClassificationRun).labels)
        pattern, _ = inherited(self.job, run, "extract")
        kind = ExtractedLabels(labels, pattern) if pattern else ClassLabels(labels)
        found = AnswerColumns(kind, named.get("prediction"), named.get("score"), scores=named.get("scores") or {})
        if roles.searchable:
            if pattern and "prediction" not in named and (prose := _prose_column(roles)):
                roles = replace(roles, named=named | {"prediction": prose})
                found = replace(found, prediction=prose)
            found = find_answers(roles, found, classes)

        if not pattern and "score_class" not in self.job.config.given() | run.entry.given():
            _refuse_measurements(roles, found, classes)
        main_column = found.score or (None if pattern else found.prediction)
        if main_column and holds_top_entry(table.sample(main_column)):
            return replace(found, prediction=main_column, score=main_column, top_only=True)
        is_list = found.score is not None and holds_scores(table.sample(found.score))
        return replace(found, is_list=is_list, encoded_truth=_encoded_truth(roles, found))


def _refuse_measurements(roles: ColumnRoles, found: AnswerColumns, classes: Classes) -> None:
    """Suggest regression where the truth is many numbers, and the one answer is a number between them."""
    column = found.prediction or found.score
    if column is None or len(classes) <= 2 or (found.prediction and found.numbers):
        return
    if not all(map(is_number, classes.names)) or not has_fractions(sample := roles.table.sample(column)):
        return
    if len(classes) < _FEWEST_MEASUREMENTS and loose_numbers(sample).is_between(0, 1).all():
        return
    answers = as_text(sample).drop_nulls()
    if sum(classes.code_in_file(answer) is None for answer in answers) > len(answers) / 2:
        raise Question(
            f"{roles.table.name}: the truth is numbers, and {quoted(column)} holds others between them, such as "
            f"{quoted(answers[0])}.\nSet `task: regression`.",
            "task",
            ["regression"],
        )


def _prose_column(roles: ColumnRoles) -> str | None:
    """Find the answers for `extract` by their name alone, since prose may look like anything but numbers."""
    table = roles.table
    called_prediction = names.likely(roles.free, "prediction")
    texts = [column for column in called_prediction if rough_numbers(table.sample(column)) is None]
    return search.only(table, "prediction", texts)


def _encoded_truth(roles: ColumnRoles, found: AnswerColumns) -> str | None:
    """Find a copy of the truth in whole numbers, such as `label_id`."""
    for column in roles.free:
        is_answer = column == found.prediction or column in found.numbers
        if is_answer or not names.is_encoded_truth(column, roles.truth or ""):
            continue
        numbers = loose_numbers(roles.table.sample(column))
        if not numbers.has_nulls() and not has_fractions(numbers):
            return column
    return None
