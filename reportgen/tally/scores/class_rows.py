"""A sorted chunk of rows, parted into its negatives and its positives."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Array, take
from reportgen.tally.buckets import Units
from reportgen.tally.scores.sort import SortedScores

Counts = Array | slice
"""A number of rows for each row of a side. A slice stands for counting up, which is quicker to look up."""


@dataclass(frozen=True)
class ClassRows:
    """The rows of one class. Each pair counts the rows with a higher score, and those with one at least as high."""

    places: Array
    units: Units
    reached: Array
    """The weight of the class down to each number of its rows, from none, with all that lies above the chunk."""
    own: tuple[Counts, Counts]
    other: tuple[Array, Array]


class SortedChunk:
    """A level is the rows of one score. A cut is a number of rows, from the top, that splits no level."""

    def __init__(self, scores: SortedScores, cell: Array, weight: Array | None, buckets: int, above: Array) -> None:
        """`cell` is twice each row's bucket, plus 1 for a positive.

        `above` is the weight of the negatives and of the positives with higher scores.
        """
        self.scores, self.cell, self.weight, self.buckets = scores, cell, weight, buckets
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
        """The cuts just above and just below the levels of some rows."""
        if self.bounds is None:
            return places, places + 1
        below = np.searchsorted(self.bounds, places, side="right")
        return self.bounds[below - 1], self.bounds[below]

    def corners(self) -> tuple[Array, Array, Array]:
        """The cuts at which positives give way to negatives, and the last; with their false and true positives."""
        negatives, positives = self.sides
        # The cut below each positive's level, and then the last one.
        caught = np.append(np.arange(len(positives.places) + 1)[positives.own[1]], len(positives.places))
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
        counting, weight = np.arange(len(places) + 1), take(self.weight, places)
        reached = (counting if weight is None else np.cumsum(np.append(0, weight))) + float(above)
        units = Units((self.cell.take(places) >> 1).astype(np.intp), self.buckets, weight)
        if self.bounds is None:
            others = places - counting[:-1]
            return ClassRows(places, units, reached, (slice(-1), slice(1, None)), (others, others))
        seen = self._seen[self.bounds]
        own, other = (seen, self.bounds - seen) if side else (self.bounds - seen, seen)
        sizes = np.diff(own)
        first, last, higher, as_high = (np.repeat(n, sizes) for n in (own[:-1], own[1:], other[:-1], other[1:]))
        return ClassRows(places, units, reached, (first, last), (higher, as_high))
