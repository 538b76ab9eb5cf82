"""A run's most confident mistakes, for `examples`."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from reportgen.arrays import Array
from reportgen.result.analyses import Mistake
from reportgen.tasks.classification.predictions import Predictions


def worst_mistakes(
    rows: Predictions, most: int, names: Sequence[str], reverse: bool, row_name: Callable[[int], str]
) -> Iterator[Mistake]:
    """With `reverse`, one score serves both of two classes."""
    if rows.predicted is None:
        return
    wrong = np.flatnonzero(rows.predicted != rows.truth)
    confidence = _confidence(rows[wrong], reverse)
    for place in np.argsort(-np.nan_to_num(confidence, nan=-np.inf), kind="stable")[:most]:
        row = int(wrong[place])
        yield Mistake(
            id=row_name(row),
            truth=names[rows.truth[row]],
            predicted=names[rows.predicted[row]],
            confidence=None if np.isnan(confidence[place]) else float(confidence[place]),
        )


def _confidence(rows: Predictions, reverse: bool) -> Array:
    """Each row's score for the class that it predicts; NaN where there is none."""
    found = np.full(len(rows.truth), np.nan) if rows.confidence is None else rows.confidence
    for code, score in rows.scores.items():
        found = np.where(rows.predicted == code, score, found)
        if reverse:
            found = np.where(rows.predicted == 1 - code, 1 - score if rows.probabilities else -score, found)
    return found
