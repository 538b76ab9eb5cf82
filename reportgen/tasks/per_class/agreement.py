"""Which rows the runs get right together, from one bit per row and run: fixes, breaks and hard rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from reportgen.arrays import Array
from reportgen.result.analyses import Disagreement, HardRows
from reportgen.tally import Units


class Agreement(NamedTuple):
    """Counts of rows. View 0 is all rows, and the rest are classes. A run without predictions is never right."""

    both_right: Array
    """Shaped (run, run)."""
    changes: Array
    """Shaped (run, view, fixes or breaks), against the baseline."""
    all_wrong: Array
    sizes: Array


def packed(flags: Array) -> Array:
    bits = np.packbits(flags)
    return np.pad(bits, (0, -len(bits) % 8)).view(np.uint64)


def count_agreement(
    has_class: Callable[[pl.Series, int], Array],
    classes: Sequence[int],
    baseline: int,
    batch: tuple[pl.DataFrame, list[Array]],
    units: Units,
) -> Agreement:
    """The batch holds the truth, and for each run the packed flags of the rows that it gets right."""
    rows, right = batch
    views = [packed(np.ones(len(units), bool)), *(packed(has_class(rows["truth"], code)) for code in classes)]
    both = np.zeros((len(right), len(right)), np.int64)
    for a, first in enumerate(right):
        both[a, a:] = both[a:, a] = [_count(first & second) for second in right[a:]]
    base, nobody = right[baseline], ~np.bitwise_or.reduce(right)
    changes = [[(_count(run & ~base & view), _count(base & ~run & view)) for view in views] for run in right]
    all_wrong = [_count(nobody & view) for view in views]
    return Agreement(both, np.array(changes), np.array(all_wrong), np.array([_count(view) for view in views]))


def disagreements(
    agreement: Agreement, predicting: Mapping[str, int], baseline: str, classes: Sequence[str]
) -> Iterator[Disagreement | HardRows]:
    """`predicting` holds the place of each run that has predictions."""
    for view, positive in enumerate([None, *classes] if len(predicting) > 1 else []):
        yield HardRows(positive=positive, count=int(agreement.all_wrong[view]), of=int(agreement.sizes[view]))
        for run, at in predicting.items():
            if run != baseline and baseline in predicting:
                fixes, breaks = agreement.changes[at, view].tolist()
                yield Disagreement(run=run, positive=positive, fixes=fixes, breaks=breaks)


def _count(bits: Array) -> int:
    return int(np.bitwise_count(bits).sum())
