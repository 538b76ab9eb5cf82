"""What a run predicts, given what its scores mean. The positive class plays no part here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from reportgen.common.arrays import Array, take
from reportgen.taskkit.per_class.score_columns import score_arrays
from reportgen.tasks.classification.score_semantics import ScoreSemantics


class WrittenAnswers(NamedTuple):
    """A run's columns as arrays, before their meaning is settled."""

    truth: Array
    predicted: Array | None
    scores: list[Array]

    @classmethod
    def of(cls, codes: Array | None, rows: pl.DataFrame) -> "WrittenAnswers":
        """`codes` has the class of each name in the prediction column."""
        predicted = None if codes is None else codes.take(rows["prediction"].to_physical().to_numpy())
        return cls(rows["truth"].to_numpy(), predicted, score_arrays(rows))


@dataclass(frozen=True)
class Predictions:
    """`predicted` holds class codes; those past the truth's classes are unknown labels."""

    truth: Array
    predicted: Array | None
    scores: Mapping[int, Array] = field(default_factory=dict)
    confidence: Array | None = None
    """The confidence in the predicted class, where that is all that is known of more than two classes."""
    probabilities: bool = False

    @classmethod
    def of(cls, semantics: ScoreSemantics, classes: int, use_column: bool, written: WrittenAnswers) -> "Predictions":
        """The threshold decides, else the prediction column, else the top score, else a probability of one half."""
        truth = written.truth
        predicted = written.predicted if use_column else None
        columns = written.scores
        if not semantics.scored:
            return cls(truth, predicted)
        if semantics.is_only_confidence(classes):
            return cls(truth, predicted, confidence=columns[0], probabilities=True)
        if semantics.confidence:
            columns = [np.where(predicted == semantics.scored[0], columns[0], 1 - columns[0])]
        scores = dict(zip(semantics.scored, columns, strict=True))
        threshold = semantics.threshold
        if threshold is None and predicted is None and semantics.reverse(classes) and semantics.probabilities:
            threshold = 0.5
        if threshold is not None:
            code = semantics.scored[0] if semantics.threshold_class is None else semantics.threshold_class
            predicted = _by_threshold(scores, code, threshold)
        elif predicted is None and len(scores) > 1:
            predicted = top_class(scores)
        return cls(truth, predicted, scores, probabilities=semantics.probabilities)

    def __getitem__(self, rows: Array | slice) -> "Predictions":
        scores = {code: score[rows] for code, score in self.scores.items()}
        return Predictions(
            self.truth[rows], take(self.predicted, rows), scores, take(self.confidence, rows), self.probabilities
        )


def _by_threshold(scores: Mapping[int, Array], code: int, threshold: float) -> Array:
    """Predict the class `code` where its score reaches the threshold, and elsewhere the likeliest other class."""
    rest = {other: score for other, score in scores.items() if other != code}
    with np.errstate(over="ignore"):
        # Compared at the scores' own precision, a float32 score of 0.7 reaches a threshold of 0.7.
        is_flagged = scores[code] >= scores[code].dtype.type(threshold)
    if not rest:  # the classes are 0 and 1
        return np.asarray(is_flagged if code else ~is_flagged).view(np.int8)
    return np.where(is_flagged, np.int16(code), top_class(rest))


def top_class(scores: Mapping[int, Array]) -> Array:
    """Give the class with the highest score, and among equals the first column, as `argmax` does."""
    (first, best), *rest = scores.items()
    codes = np.full(len(best), first, np.int32)
    for code, score in rest:
        codes[score > best] = code
        best = np.maximum(best, score)
    return codes
