"""Sorting scores exactly, and parting a sorted chunk into its negatives and its positives."""

import time
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import polars as pl

from reportgen.common.arrays import CHUNK, Array, chunks, take
from reportgen.common.cores import on_idle_cores
from reportgen.tally.buckets import Units, mix

_ALL_BUT_SIGN = np.int64(2**63 - 1)


@dataclass(frozen=True)
class SortedScores:
    """Rows from the highest score to the lowest. Few of the scores are ever needed, so they stay where they are."""

    scores: Array
    order: Array
    tied: Array
    """Whether each place has the score of the one before; then a last False."""

    def __len__(self) -> int:
        return len(self.order)

    def at(self, places: Array | slice) -> Array:
        return self.scores.take(self.order[places])

    def in_order(self, values: Array) -> Array:
        """Put a value of each row in the order of the scores."""
        pieces = on_idle_cores(values.take, [self.order[places] for places in chunks(len(self))], len(self))
        return np.concatenate(list(pieces))

    def reaching(self, threshold: np.floating) -> int:
        """Count the scores at or above the threshold."""
        return bisect_right(self.order, -threshold, key=lambda row: -self.scores[row])

    def only(self, places: Array) -> "SortedScores":
        tied = np.zeros(len(places) + 1, bool)
        if self._levels is not None:
            levels = self._levels[places]
            tied[1:-1] = levels[1:] == levels[:-1]
        return SortedScores(self.scores, self.order[places], tied)

    def chunks(self) -> Iterator[tuple[slice, "SortedScores"]]:
        """Yield chunks of about the usual size that split no tie."""
        start = 0
        while start < len(self):
            end = min(start + CHUNK, len(self))
            end += int(self.tied[end:].argmin())
            yield slice(start, end), SortedScores(self.scores, self.order[start:end], self.tied[start : end + 1])
            start = end

    @cached_property
    def _levels(self) -> Array | None:
        return np.cumsum(~self.tied[:-1]) if self.tied.any() else None


def descending(scores: Array) -> SortedScores:
    """Sorting plain integers is far faster than finding an order.

    So each row's number replaces the last bits of its score, the integers are sorted, and the few scores that
    differed only there are put right.
    """
    count = len(scores)
    row_bits = np.int64((1 << max(count - 1, 1).bit_length()) - 1)
    keys = np.empty(count, np.int64)
    tied = np.zeros(count + 1, bool)
    for rows in chunks(count):
        bits = np.subtract(0.0, scores[rows], out=keys[rows].view(np.float64)).view(np.int64)
        bits ^= (bits >> 63) & _ALL_BUT_SIGN  # now they compare as the floats do
        bits &= ~row_bits
        bits |= np.arange(rows.start, rows.stop)
    sort = _fastest_sort() if count > CHUNK else np.ndarray.sort
    sort(keys)
    start = 0
    while start < count:
        rest = keys[start:]
        end = start + int(rest.searchsorted(rest[:CHUNK][-1] | row_bits, "right"))
        _mend(scores, keys[start:end], tied[start:end], row_bits)
        start = end
    return SortedScores(scores, keys, tied)


def _sort_with_polars(keys: Array) -> None:
    keys[:] = pl.Series(keys).sort(multithreaded=False).to_numpy()


@cache
def _fastest_sort() -> Callable[[Array], None]:
    """Time two in-place sorts of integers. NumPy's has twice Polars' speed on some processors, and a third on others."""

    def seconds(sort: Callable[[Array], None]) -> float:
        keys = mix(np.arange(CHUNK)).view(np.int64)
        start = time.perf_counter()
        sort(keys)
        return time.perf_counter() - start

    tries: list[Callable[[Array], None]] = [np.ndarray.sort, _sort_with_polars] * 3
    return min(tries, key=seconds)


def _mend(scores: Array, keys: Array, tied: Array, row_bits: np.int64) -> None:
    """Turn sorted keys into row numbers, in place, and settle the order and the ties of those that look alike."""
    close = np.zeros(len(keys) + 1, bool)
    close[1:-1] = (keys[1:] ^ keys[:-1]).view(np.uint64) <= np.uint64(row_bits)
    keys &= row_bits
    unsure = np.flatnonzero(close[1:] | close[:-1])
    rows = keys.take(unsure)
    exact = scores.take(rows)
    if (exact[1:] > exact[:-1]).any():
        mended = np.argsort(-exact, kind="stable")
        keys[unsure] = rows[mended]
        exact = exact[mended]
    tied[unsure[1:]] = exact[1:] == exact[:-1]


def quantiles(values: Array, weight: Array | None, shares: Sequence[float]) -> Array:
    """For each share, find the smallest value with at least that share of the weight at or below it."""
    if weight is None:
        places = np.ceil(np.array(shares) * len(values) * (1 - 1e-12)).astype(np.intp) - 1
        return np.asarray(np.sort(values)[places.clip(0)])
    rising = descending(-values[weight > 0])
    reached = np.cumsum(weight[weight > 0][rising.order])
    return 0.0 - rising.at(np.searchsorted(reached, np.array(shares) * reached[-1] * (1 - 1e-12)))


Counts = Array | slice
"""A number of rows for each row of a side. A slice stands for counting up, which is quicker to look up."""


@dataclass(frozen=True)
class ClassRows:
    """The rows of one class. Each pair counts the rows with a higher score, and those with one at least as high."""

    places: Array
    units: Units
    reached: Array
    """The weight of the class down to each number of its rows, from none, with all that lies above the chunk."""
    same: tuple[Counts, Counts]
    """The counts among rows of this class."""
    other: tuple[Array, Array]
    """The counts among rows of the other class."""


class SortedChunk:
    """A level is the rows of one score. A cut is a number of rows, from the top, that splits no level."""

    def __init__(self, scores: SortedScores, cell: Array, weight: Array | None, buckets: int, above: Array) -> None:
        """`cell` is twice each row's bucket, plus 1 for a positive.

        `above` is the weight of the negatives and of the positives with higher scores.
        """
        self.scores = scores
        self.cell = cell
        self.weight = weight
        self.buckets = buckets
        self.hit = (cell & 1).astype(bool)
        self.bounds: Array | None = None
        if scores.tied.any():
            self.bounds = np.flatnonzero(~scores.tied)  # every cut, from 0
            self._seen = np.cumsum(np.append(False, self.hit))  # the number of positives above each place
        self.sides = (
            self._side(0, np.flatnonzero(~self.hit), above[0]),
            self._side(1, np.flatnonzero(self.hit), above[1]),
        )

    def cuts_around(self, places: Array) -> tuple[Array, Array]:
        """Return the cuts just above and just below the levels of some rows."""
        if self.bounds is None:
            return places, places + 1
        below = np.searchsorted(self.bounds, places, side="right")
        return self.bounds[below - 1], self.bounds[below]

    def corners(self) -> tuple[Array, Array, Array]:
        """Return the cuts at which positives give way to negatives, and the last; with their false and true positives."""
        negatives, positives = self.sides
        # The cut below each positive's level, and then the last one.
        caught = np.append(np.arange(len(positives.places) + 1)[positives.same[1]], len(positives.places))
        alarms = np.append(positives.other[1], len(negatives.places))
        cuts = caught + alarms
        if self.bounds is None:
            turns = ~self.hit.take(cuts[:-1], mode="clip")
        else:
            following = self.bounds.take(self.bounds.searchsorted(cuts[:-1], "right"), mode="clip")
            turns = following - self._seen[following] > alarms[:-1]
        kept = np.flatnonzero(np.append(turns & (cuts[1:] > cuts[:-1]), True))
        return cuts[kept], negatives.reached[alarms[kept]], positives.reached[caught[kept]]

    def _side(self, side: int, places: Array, above: float) -> ClassRows:
        counting = np.arange(len(places) + 1)
        weight = take(self.weight, places)
        reached = (counting if weight is None else np.cumsum(np.append(0, weight))) + float(above)
        units = Units((self.cell.take(places) >> 1).astype(np.intp), self.buckets, weight)
        if self.bounds is None:
            others = places - counting[:-1]
            return ClassRows(places, units, reached, (slice(-1), slice(1, None)), (others, others))
        seen = self._seen[self.bounds]
        same, other = (seen, self.bounds - seen) if side else (self.bounds - seen, seen)
        sizes = np.diff(same)
        first, last, higher, as_high = (
            np.repeat(counts, sizes) for counts in (same[:-1], same[1:], other[:-1], other[1:])
        )
        return ClassRows(places, units, reached, (first, last), (higher, as_high))
