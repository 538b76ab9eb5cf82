"""What a classifier's answers show before any truth has come."""

from collections.abc import Iterator, Sequence

import polars as pl

from reportgen.read.values.classes import Classes
from reportgen.sources.job import RunSpec
from reportgen.taskkit.per_class.options import PerClassRun
from reportgen.taskkit.per_class.score_columns import AnswerColumns
from reportgen.taskkit.per_class.signs import MOST_CLASSES, score_signs
from reportgen.taskkit.task import Signal


def signs_of(
    run: RunSpec, columns: AnswerColumns, schema: pl.Schema, classes: Classes, featured: Sequence[str]
) -> Iterator[Signal]:
    """Follow how often the first classes are predicted, and their scores. Of two classes, one says it all."""
    wanted = featured[: 1 if len(classes) == 2 else MOST_CLASSES]
    threshold = run.entry.of(PerClassRun).threshold
    answers = schema.get("prediction")
    has_one_score = "score 1" not in schema and schema.get("score 0", pl.Null()).is_numeric()
    if has_one_score and (threshold is not None or answers is None):
        cut = 0.5 if threshold is None else threshold
        yield Signal(f"share of scores from {cut:g} up", pl.col("score 0") >= cut, is_share=True)
    elif threshold is None and columns.prediction and isinstance(answers, pl.Enum):
        for name in wanted:
            spellings = [answer for answer in answers.categories if classes.code(answer) == classes.code(name)]
            if spellings:
                yield Signal(f"share of “{name}” answers", pl.col("prediction").is_in(spellings), is_share=True)
    yield from score_signs(columns, schema, classes, wanted)
