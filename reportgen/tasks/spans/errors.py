"""In what ways a run's entities are wrong: in all, for each type, and in single sentences."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
import polars as pl

from reportgen.extend import Array, Edit, TaskAnalysis, shortened
from reportgen.tasks.spans.matching import Matched

_LONGEST_ENTITY = 60
_LONGEST_SENTENCE = 400
_MOST_ENTITIES = 30
_COUNTS = ("right", "wrong_type", "wrong_boundary", "missed", "spurious")


class SpanErrors(TaskAnalysis):
    """The first four add up to the true entities. With `positive`, they are those of that type."""

    kind: str = "spans.errors"
    right: float
    wrong_type: float
    wrong_boundary: float
    missed: float
    spurious: float


def span_errors(run: str, matched: Matched, weight: Array | None, types: Sequence[str]) -> Iterator[SpanErrors]:
    entities = pl.concat([matched.true, matched.predicted.filter(outcome="spurious")])
    weights = np.ones(entities.height) if weight is None else weight[entities["row"].to_numpy()]
    entities = entities.with_columns(weight=weights)
    for positive in (None, *types):
        of_type = entities if positive is None else entities.filter(type=positive)
        counts = [of_type.filter(outcome=name.removeprefix("wrong_"))["weight"].sum() for name in _COUNTS]
        yield SpanErrors.model_validate({"run": run, "positive": positive, **dict(zip(_COUNTS, counts, strict=True))})


def mean_errors(repeats: Sequence[Sequence[Any]]) -> Iterator[SpanErrors]:
    for alike in zip(*repeats, strict=True):
        yield alike[0].model_copy(update={name: fmean(getattr(errors, name) for errors in alike) for name in _COUNTS})


def sentence_of(row: Mapping[str, Any]) -> str | None:
    text = " ".join(row["tokens"]) if row["tokens"] else row["text"]
    return text and shortened(text, _LONGEST_SENTENCE)


def differences(row: Mapping[str, Any]) -> list[Edit]:
    """List a sentence's entities in order. Of very many, only the first that are wrong."""
    true, predicted = (
        {(each["start"], each["end"], each["type"]) for each in row[role]} for role in ("truth", "prediction")
    )
    shown = sorted(true | predicted)
    if len(shown) > _MOST_ENTITIES:
        shown = sorted(true ^ predicted)[:_MOST_ENTITIES]
    names = {entity: _entity_name(row, *entity) for entity in shown}
    return [
        Edit(wanted=name if entity in true else "", given=name if entity in predicted else "")
        for entity, name in names.items()
    ]


def _entity_name(row: Mapping[str, Any], start: int, end: int, kind: str) -> str:
    if row["tokens"]:
        words = " ".join(row["tokens"][start:end])
    elif row["text"]:
        words = row["text"][start:end]
    elif row["length"] is None:
        words = f"{start} to {end}"
    else:
        words = f"token {end}" if end == start + 1 else f"tokens {start + 1} to {end}"
    return f"[{shortened(words, _LONGEST_ENTITY)}: {kind}]"
