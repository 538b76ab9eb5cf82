"""The truth as sets of labels, and which columns of a run's file hold its sets and its scores."""

from functools import partial

import polars as pl

from reportgen.common.wording import listed, quoted
from reportgen.errors import InputError
from reportgen.read.columns import names, search
from reportgen.read.columns.roles import ColumnRoles
from reportgen.read.layout import Layout
from reportgen.read.open import open_table
from reportgen.read.table import Table
from reportgen.read.values.classes import Classes, Labels
from reportgen.read.values.indicators import indicator_columns
from reportgen.read.values.numbers import has_fractions
from reportgen.read.values.score_lists import holds_scores
from reportgen.sources.job import Job, RunSpec
from reportgen.taskkit.per_class.options import PerClassConfig, inherited
from reportgen.taskkit.per_class.score_columns import AnswerColumns, class_columns, zero_shot_scores
from reportgen.tasks.multilabel.label_sets import LabelSets, as_codes, label_counts


class LabelLayout(Layout[AnswerColumns]):
    answer_kind = "class"

    def __init__(self, job: Job) -> None:
        super().__init__(job, partial(open_table, holds_sets=True))

    @property
    def truth(self) -> LabelSets:
        config = self.job.config.of(PerClassConfig)
        return LabelSets(Labels(config.labels), config.class_order, bool(config.time))

    @staticmethod
    def is_blank(truth: pl.Series) -> pl.Series:
        return truth.fill_null("") == ""

    def classes(self, truth: pl.Series, where: str) -> Classes:
        if not (labels := label_counts(truth)):
            raise InputError(f"{where}: the truth holds no label.\nName the right column with `columns: {{truth: …}}`.")
        return Classes.of(labels, self.truth.labels, where, complete=False)

    @staticmethod
    def encode(truth: pl.Series, classes: Classes) -> pl.Series:
        return as_codes(truth, {name: code for code, name in enumerate(classes.names)})

    def truth_columns_among(self, table: Table, columns: list[str]) -> list[str]:
        """Find the columns of 0s and 1s that hold the truth between them, a label each."""
        found = indicator_columns(table, [column for column in columns if not names.is_fold_or_model(column)])
        have_plain_names = len(found) > 1 and names.classes_named_by(found) == found
        if have_plain_names and not names.candidates(table.columns, "truth"):
            text = (
                f"{listed(map(quoted, found), 12)} hold 0s and 1s, and were taken as the labels. If one is no label, "
                "list the others: `columns: {truth: […]}`."
            )
            table.warn("labels-from-columns", text, "note")
        return found

    def known_answers(self, run: RunSpec, table: Table) -> dict[str, list[str]]:
        """Claim a zero-shot pipeline's `labels` and `scores` first, so that `labels` is not taken for the truth."""
        return zero_shot_scores(run, table)

    def run_columns(self, run: RunSpec, roles: ColumnRoles, classes: Classes) -> AnswerColumns:
        """Find the predicted sets and the scores. Each may take a column per label, or one column of lists."""
        table = roles.table
        named = roles.named
        free = roles.free if roles.searchable else []
        prediction = named.get("prediction")
        score_list = named.get("score")
        score_by_label = named.get("scores") or {}

        # First look for a column per label: of scores, and of 0s and 1s.
        if not named.keys() & {"score", "scores"}:
            score_by_label = class_columns(table, free, classes)
        free = [column for column in free if column not in score_by_label.values()]
        flags = indicator_columns(table, [column for column in free if names.hints_at(column, "prediction")])
        if "prediction" not in named and _are_labels_with_an_affix(flags):
            prediction = table.combine(flags)
            free = [column for column in free if column not in flags]

        # Then look for single columns: of lists of scores, and of sets.
        candidates = names.likely(free, "prediction")
        if not candidates and roles.truth_or_prediction:
            candidates = [roles.truth_or_prediction]
        if not candidates and len(free) == 1 and not (prediction or score_list or score_by_label):
            candidates = free
        maybe_scores = dict.fromkeys([*names.candidates(free, "score"), *candidates])
        score_lists = [column for column in maybe_scores if _holds_scores(table, column)]
        if not score_by_label and "score" not in named:
            score_list = search.only(table, "score", score_lists)
        is_likely_the_truth = bool(score_list or score_by_label) and candidates == [roles.truth_or_prediction]
        if not prediction and "prediction" not in named and not is_likely_the_truth:
            prediction = search.only(
                table, "prediction", [column for column in candidates if column not in score_lists]
            )

        if not (prediction or score_list or score_by_label):
            raise _no_answers(table, free, classes)
        if score_list and not holds_scores(table.sample(score_list)):
            raise InputError(
                f"{table.name}: {quoted(score_list)} is not a list of scores.\n"
                f"Name a column per label with `columns: {{scores: …}}`."
            )
        sets = LabelSets(classes.labels, inherited(self.job, run, "class_order")[0])
        return AnswerColumns(sets, prediction, score_list, is_list=bool(score_list), scores=score_by_label)


def _are_labels_with_an_affix(columns: list[str]) -> bool:
    """Say whether there are several columns, named as `pred_cat` and `pred_dog` are."""
    return len(columns) > 1 and set(names.classes_named_by(columns)) != set(columns)


def _no_answers(table: Table, free: list[str], classes: Classes) -> InputError:
    """Make the error for a file without answers. If it has columns for some labels, name those that it lacks."""
    also = " or `columns: {scores: …}`"
    lacking = [name for name in classes.names if name not in free]
    if 0 < len(lacking) < len(classes):
        also += (
            f". It has no column {listed(map(quoted, lacking[:5]), last='or')}; if that is no label, list the truth's "
            "columns with `columns: {truth: […]}`"
        )
    return search.not_found(table, "prediction or the scores", "prediction", also)


def _holds_scores(table: Table, column: str) -> bool:
    """Tell lists of scores from lists of whole numbers, which are sets of labels."""
    sample = table.sample(column)
    if not holds_scores(sample):
        return False
    if sample.dtype == pl.String:
        return bool(sample.str.contains(r"\.\d*[1-9]|\de-").any())
    return (
        not isinstance(sample.dtype, pl.List | pl.Array)
        or sample.dtype.inner == pl.Struct
        or has_fractions(sample.explode(empty_as_null=True))
    )
