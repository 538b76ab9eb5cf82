"""What a run gets wrong: its confusion matrix, the commonest pairs in it, and its most confident mistakes."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from reportgen.arrays import Array, take
from reportgen.result.analyses import ConfusedPair, Confusion, Mistake
from reportgen.tally import Tally, Units
from reportgen.tasks.classification.predictions import Predictions

MOST_CLASSES = 30
MOST_PAIRS = 20


def wrong_answers(width: int, rows: Predictions, units: Units) -> dict[int, float]:
    """The weight of each distinct truth * width + prediction among them."""
    if rows.predicted is None:
        return {}
    wrong = np.flatnonzero(rows.truth != rows.predicted)
    pairs, weight = rows.truth[wrong].astype(np.int64) * width + rows.predicted[wrong], take(units.weight, wrong)
    distinct, places = np.unique(pairs, return_inverse=True) if width > 2**11 else (np.arange(width**2), pairs)
    sums = np.bincount(places, weight, len(distinct))
    return dict(zip(distinct[sums > 0].tolist(), sums[sums > 0].tolist(), strict=True))


def confusion(run: str, whole: Tally, wrong: Mapping[int, float], names: Sequence[str], count: int) -> Confusion:
    """`names` holds the `count` classes, and then the unknown labels. Past MOST_CLASSES there are only the pairs."""
    pairs, weights = np.array(sorted(wrong.items())).reshape(-1, 2).T
    truth, predicted = np.divmod(pairs.astype(np.intp), len(names))
    # Unknown labels that may not be shown share a name, and so a pair.
    firsts = np.array([*range(count), *(names.index(name, count) for name in names[count:])])
    pairs, places = np.unique(truth * len(names) + firsts[predicted], return_inverse=True)
    (truth, predicted), weights = np.divmod(pairs, len(names)), np.bincount(places, weights)
    right = whole.total("tp").astype(np.float64)
    shares = weights / (right + whole.total("fn"))[truth]
    commonest = [
        ConfusedPair(truth=names[truth[at]], predicted=names[predicted[at]], count=weights[at], share=shares[at])
        for at in np.argsort(-weights, kind="stable")[:MOST_PAIRS]
    ]
    if count > MOST_CLASSES:
        return Confusion(run=run, classes=[], cells=[], pairs=commonest)
    cells = np.pad(np.diag(right), ((0, 0), (0, int((predicted >= count).any()))))
    np.add.at(cells, (truth, np.minimum(predicted, count)), weights)
    return Confusion(run=run, classes=list(names[:count]), cells=cells.tolist(), pairs=commonest)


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
