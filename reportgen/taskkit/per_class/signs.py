"""What a run's classes and scores show before any truth has come."""

from collections.abc import Iterator, Sequence

import polars as pl

from reportgen.read.values.classes import Classes
from reportgen.taskkit.per_class.score_columns import AnswerColumns
from reportgen.taskkit.task import Signal

MOST_CLASSES = 3


def score_signs(columns: AnswerColumns, schema: pl.Schema, classes: Classes, wanted: Sequence[str]) -> Iterator[Signal]:
    """Follow the scores of the `wanted` classes; or, where no name says whose a score is, the only or the top one."""
    scores = [pl.col(name) for name in schema if name.startswith("score ")]
    if isinstance(lists := schema.get("score 0"), pl.Struct):
        scores = [pl.col("score 0").struct[place] for place in range(len(lists.fields))]
    names = columns.score_names(schema) or []
    by_class = {classes.code_in_file(name): score for name, score in zip(names, scores, strict=False)}
    named = {name: by_class[code] for name in wanted if (code := classes.code(name)) in by_class}
    for name, score in named.items():
        yield Signal(f"average score for “{name}”", _finite(score))
    if scores and not named:
        label = "average score" if len(scores) == 1 else "average top score"
        yield Signal(label, _finite(pl.max_horizontal(scores)))


def _finite(score: pl.Expr) -> pl.Expr:
    """A log probability of minus infinity would be the whole of any mean."""
    return pl.when(score.abs() < 1e30).then(score)
