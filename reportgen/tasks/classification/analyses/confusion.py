"""The confusion matrix, and the pairs of classes that are most often confused."""

from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Array
from reportgen.metrics import Sums
from reportgen.result.analyses import ConfusedPair, Confusion

MOST_CLASSES = 30
MOST_PAIRS = 20


def analyse(
    run: str, whole: Sums, wrong: tuple[Array, Array], classes: Sequence[str], strays: Sequence[str]
) -> Confusion:
    """Past MOST_CLASSES there is no matrix, only the pairs."""
    names, count = [*classes, *strays], len(classes)
    (truth, said), weights = np.divmod(wrong[0], len(names)), wrong[1]
    right = whole["tp"][0].sum(axis=0)
    actual = right + whole["fn"][0].sum(axis=0)
    pairs = [
        ConfusedPair(
            truth=names[truth[at]], predicted=names[said[at]], count=weights[at], share=weights[at] / actual[truth[at]]
        )
        for at in np.argsort(-weights, kind="stable")[:MOST_PAIRS]
        if weights[at]
    ]
    if count > MOST_CLASSES:
        return Confusion(run=run, classes=[], cells=[], pairs=pairs)
    cells = np.pad(np.diag(right), ((0, 0), (0, int((said >= count).any()))))
    np.add.at(cells, (truth, np.minimum(said, count)), weights)
    return Confusion(run=run, classes=list(classes), cells=cells.tolist(), pairs=pairs)
