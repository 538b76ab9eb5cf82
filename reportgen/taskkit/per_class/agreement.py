"""Which rows the runs get right together, from one bit per row and run: fixes, breaks and hard rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import polars as pl

from reportgen.common.arrays import CHUNK, Array, chunks
from reportgen.result.analyses import Disagreement, HardRows
from reportgen.tally import Units


class Agreement(NamedTuple):
    """Counts of rows. View 0 is all rows, and the rest are classes. A run without predictions is never right."""

    both_right: Array
    """Shaped (run, run); of each run's first repeat."""
    changes: Array
    """Shaped (run, view, fixes or breaks), against the baseline."""
    all_wrong: Array
    sizes: Array


def packed(flags: Array) -> Array:
    """Pack flags into 64-bit words."""
    bits = np.packbits(flags)
    return np.pad(bits, (0, -len(bits) % 8)).view(np.uint64)


def count_agreement(
    has_class: Callable[[pl.Series, int], Array],
    classes: Sequence[int],
    baseline: int,
    repeats: Sequence[int],
    batch: tuple[pl.DataFrame, list[Array]],
    units: Units,
) -> Agreement:
    """Count over a batch that holds the truth and, for each repeat, the packed flags of the rows that it gets right.

    `repeats` says how many each run has. A run's fixes and breaks are the mean over pairs of repeats.
    """
    rows, all_repeats = batch
    runs = [all_repeats[end - count : end] for count, end in zip(repeats, accumulate(repeats), strict=True)]
    all_rows = packed(np.ones(len(units), bool))
    views = [all_rows, *(packed(has_class(rows["truth"], code)) for code in classes)]
    all_wrong = ~np.bitwise_or.reduce(all_repeats)
    return Agreement(
        both_right=_count_both_right(np.array([run[0] for run in runs])),
        changes=np.array([_count_changes(run, runs[baseline], views) for run in runs]),
        all_wrong=np.array([_count(all_wrong & view) for view in views]),
        sizes=np.array([_count(view) for view in views]),
    )


def _count_both_right(right: Array) -> Array:
    """Count, for every two runs, the rows that both get right. A few runs are taken at a time, to bound the memory."""
    both = np.zeros((len(right), len(right)), np.int64)
    for run, bits in enumerate(right):
        for later in chunks(len(right) - run, max(CHUNK // len(bits), 1)):
            both[run, run:][later] = both[run:, run][later] = _count(bits & right[run:][later])
    return both


def _count_changes(repeats: list[Array], baseline_repeats: list[Array], views: Sequence[Array]) -> Array:
    """Pair the repeats in order, and average their fixes and breaks.

    The two lists are laid along one line, and each pair counts by its overlap. So a run's repeats count alike, however
    many the other run has.
    """
    our_step, their_step = len(baseline_repeats), len(repeats)
    length = our_step * their_step
    starts = sorted({*range(0, length, our_step), *range(0, length, their_step)})
    pairs = [(repeats[start // our_step], baseline_repeats[start // their_step]) for start in starts]
    counts = [
        [(_count(ours & ~theirs & view), _count(theirs & ~ours & view)) for view in views] for ours, theirs in pairs
    ]
    return np.asarray(np.average(counts, axis=0, weights=np.diff([*starts, length])))


def disagreements(
    agreement: Agreement, predicting: Mapping[str, int], baseline: str, classes: Sequence[str]
) -> Iterator[Disagreement | HardRows]:
    """Yield the hard rows, and each run's fixes and breaks. `predicting` has the place of each run that predicts."""
    if len(predicting) < 2:
        return
    for view, positive in enumerate([None, *classes]):
        yield HardRows(positive=positive, count=int(agreement.all_wrong[view]), of=int(agreement.sizes[view]))
        for run, at in predicting.items():
            if run != baseline and baseline in predicting:
                fixes, breaks = map(round, agreement.changes[at, view].tolist())
                yield Disagreement(run=run, positive=positive, fixes=fixes, breaks=breaks)


def _count(bits: Array) -> Array:
    """Count the bits that are set, along the last axis."""
    if hasattr(np, "bitwise_count"):  # from NumPy 2.0, and eight times as fast
        return np.asarray(np.bitwise_count(bits).sum(axis=-1, dtype=np.int64))
    return np.asarray(np.unpackbits(bits.view(np.uint8), axis=-1).sum(axis=-1, dtype=np.int64))
