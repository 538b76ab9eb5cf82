"""The confusion matrix, and the pairs of classes that are most often confused."""

from collections.abc import Mapping, Sequence

import numpy as np

from reportgen.arrays import take
from reportgen.result.analyses import ConfusedPair, Confusion
from reportgen.tally.buckets import Units
from reportgen.tally.sums import Tally
from reportgen.tasks.classification.predictions import Predictions

MOST_CLASSES = 30
MOST_PAIRS = 20


def wrong_answers(width: int, rows: Predictions, units: Units) -> dict[int, float]:
    """The weight of each distinct truth * width + prediction among them."""
    assert rows.predicted is not None
    wrong = np.flatnonzero(rows.truth != rows.predicted)
    pairs, weight = rows.truth[wrong].astype(np.int64) * width + rows.predicted[wrong], take(units.weight, wrong)
    distinct, places = np.unique(pairs, return_inverse=True) if width > 2**11 else (np.arange(width**2), pairs)
    sums = np.bincount(places, weight, len(distinct))
    return dict(zip(distinct[sums > 0].tolist(), sums[sums > 0].tolist(), strict=True))


def analyse(run: str, whole: Tally, wrong: Mapping[int, float], names: Sequence[str], count: int) -> Confusion:
    """`names` holds the `count` classes, and then the unknown labels. Past MOST_CLASSES there are only the pairs."""
    pairs, weights = np.array(sorted(wrong.items())).reshape(-1, 2).T
    truth, predicted = np.divmod(pairs.astype(np.intp), len(names))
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
