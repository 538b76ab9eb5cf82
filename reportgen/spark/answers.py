"""What a classification run's columns mean, settled from its first rows and from a summary of them all."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from pyspark.sql import Column, DataFrame, types
from pyspark.sql import functions as sql

from reportgen.arrays import Array
from reportgen.config import Job, RunSpec
from reportgen.errors import InputError, Question
from reportgen.read.classes import Classes
from reportgen.read.lists import holds_scores
from reportgen.spark import values
from reportgen.spark.sheets import File
from reportgen.spark.sums import Batch
from reportgen.tasks.classification import answers as meanings
from reportgen.tasks.classification import reading
from reportgen.tasks.classification.answers import Answers, Meaning, Profile, answers_from
from reportgen.tasks.classification.layout import Layout, class_in, find_layout
from reportgen.tasks.classification.score_order import check_sums, class_order, score_codes
from reportgen.wording import as_yaml, quoted


@dataclass(frozen=True)
class Answering:
    """Where a run's answers stand in the wide frame. It travels to the workers."""

    said: str | None
    scores: list[str]
    meaning: Meaning
    classes: int
    strays: list[str]
    spans: list[tuple[float, float]]

    def answers(self, batch: Batch) -> Answers:
        said = batch[self.said] if self.said else None
        return answers_from(self.meaning, self.classes, said, [batch[name] for name in self.scores])

    def scores_in(self, batch: Batch) -> dict[int, Array]:
        return self.answers(batch).scores

    def column(self, code: int) -> Column:
        """The class's score, as `answers` gives it."""
        score = sql.col(self.scores[self.meaning.scored.index(code)])
        if not self.meaning.confidence:
            return score
        return sql.when(sql.col(self.said or "") == code, score).otherwise(1 - score)

    @property
    def swept(self) -> list[int]:
        unranked = self.meaning.confidence and self.classes > 2
        return [] if unranked else [code for code in self.meaning.scored if code < self.classes]


@dataclass(frozen=True)
class Taken:
    """A run whose columns are known, before the join says which rows count."""

    file: File
    layout: Layout
    said: str | None
    scores: list[str]
    is_list: bool
    strays: list[str]


def take_answers(file: File, at: int, classes: Classes) -> Taken:
    table, layout = file.table, find_layout(file.sheet, classes)
    if layout.either:
        raise Question(
            f"{table.name}: {quoted(layout.either)} could be the prediction or a copy of the truth.\n"
            f"Set `columns: {{prediction: {as_yaml(layout.either)}}}`, or `columns: {{prediction: null}}`."
        )
    said, strays = None, list[str]()
    if layout.prediction:
        said, text = f"said{at}", table.column(layout.prediction).cast("string")
        named = values.class_names(table, layout.prediction, "prediction", classes.labels)
        counts = dict.fromkeys(named.values(), 0)
        for written, count in table.frame.groupBy(text).count().collect():
            if written in named:
                counts[named[written]] += count
        codes, strays = meanings.code_predictions(counts, classes, table) if counts else ({}, [])
        file.taken[said], file.answers[said] = text, layout.prediction
        file.codes[said] = {written: codes[name] for written, name in named.items()}
    is_list = layout.score is not None and holds_scores(table.sample(layout.score))
    columns = _entries(file, layout.score or "") if is_list else {name: table.column(name) for name in layout.numbers}
    scores = [f"score{at}x{place}" for place in range(len(columns))]
    if columns:
        file.taken |= zip(scores, values.numbers(table, columns, "score"), strict=True)
        file.answers |= zip(scores, columns, strict=True)
    return Taken(file, layout, said, scores, is_list and len(scores) > 1, strays)


def settle(job: Job, run: RunSpec, taken: Taken, classes: Classes, frame: DataFrame) -> Answering:
    table, layout, strays = taken.file.table, taken.layout, list(taken.strays)
    stated, meaning, spans = reading.stated_class(job, run, classes), Meaning(), list[tuple[float, float]]()
    if taken.scores:
        ends = [end(name) for name in taken.scores for end in (sql.min, sql.max)]
        found = (
            frame.groupBy(sql.least(sql.col(taken.said), sql.lit(3)) if taken.said else sql.lit(0).alias("all"))
            .agg(*ends)
            .collect()
        )
        summary = np.array([row[1:] for row in found], np.float64).reshape(len(found), -1, 2)
        spans = [(float(own[:, 0].min()), float(own[:, 1].max())) for own in summary.swapaxes(0, 1)]
        lowest, highest = min(low for low, _ in spans), max(high for _, high in spans)
    if taken.scores and layout.score and not taken.is_list:
        ranges = {row[0]: (row[1], row[2]) for row in found if taken.said and row[0] < len(classes)}
        profile = Profile(lowest, highest, {-1: spans[0]} if taken.said and len(classes) > 2 else ranges)
        name = class_in(layout.score, classes)
        in_name = None if name is None else classes.code_in_file(name)
        meaning = meanings.meaning_of_score(run, table, layout.score, classes, stated, in_name, profile)
    elif taken.scores:
        first = pl.DataFrame(frame.select(*filter(None, [taken.said]), *taken.scores).limit(10_000).toArrow())
        columns = [first[name].to_numpy() for name in taken.scores]
        said = first[taken.said].to_numpy() if taken.said else None
        keys = list(layout.scores) or class_order(job, run, table, classes, columns, said)
        scored = score_codes(job, run, keys, classes, strays, table)
        meaning = meanings.meaning_of_scores(run, table, scored, classes, stated, Profile(lowest, highest))
        check_sums(columns, meaning, table)
    reading.check_threshold_has_score(job, run, meaning, table)
    answering = Answering(taken.said, taken.scores, meaning, len(classes), strays, spans)
    one_row = {name: np.zeros(1, np.int16 if name == taken.said else np.float64) for name in frame.columns}
    reading.note_rule(table, meaning, taken.said is not None, answering.answers(one_row).predicted is not None)
    return answering


def _entries(file: File, name: str) -> dict[str, Column]:
    """A column for each place in a list of scores."""
    table, kind = file.table, file.table.kind(name)
    if not isinstance(kind, types.ArrayType) or not isinstance(kind.elementType, types.NumericType):
        raise InputError(
            f"{table.name}: the Spark engine reads lists of scores as arrays or ML vectors, and {quoted(name)} is "
            "neither.\nConvert it, or save a column per class."
        )
    lists = table.column(name)
    widths = sorted(row[0] for row in table.frame.where(lists.isNotNull()).select(sql.size(lists)).distinct().collect())
    if len(widths) != 1:
        raise InputError(
            f"{table.name}: the lists in {quoted(name)} differ in length.\nGive every row one score per class."
        )
    return {f"{name}[{at}]": lists[at] for at in range(widths[0])}
