"""Under `time`: how many rows each period has, which of them to take, and cutting those by period and slice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from reportgen.common.arrays import Array
from reportgen.read.values.slices import Slicing
from reportgen.result import Slice
from reportgen.tally.sums import RunTally

EARLIER = -2
RECENT = -1
"""The places of the two pooled stretches, which follow the periods in a Grid."""


@dataclass(frozen=True)
class Census:
    """The rows, counted in cells whose rows are alike in their period, in having a truth, and in which runs have them."""

    periods: int
    runs: Sequence[str]
    period: Array
    """For each cell, the place of its period; the oldest is 0."""
    is_labelled: Array
    has: Array
    """Shaped (cell, run)."""
    count: Array

    def labelled(self, *runs: str) -> Array:
        """Count by period the rows with a truth that all of these runs have; or that any run has, if none is named."""
        return self._by_period(self.is_labelled, runs)

    def pending(self, *runs: str) -> Array:
        return self._by_period(~self.is_labelled, runs)

    def rows(self, *runs: str) -> Array:
        return np.asarray(self.labelled(*runs) + self.pending(*runs))

    def _by_period(self, is_wanted: Array, runs: Sequence[str]) -> Array:
        is_had = self.has[:, [self.runs.index(run) for run in runs]].all(axis=1) & self.has.any(axis=1)
        return np.bincount(self.period, self.count * (is_wanted & is_had), self.periods).astype(np.int64)


@dataclass(frozen=True)
class Grid:
    """Cuts the whole and each slice into every period, and into the earlier and the recent periods together."""

    is_earlier: Array
    is_recent: Array
    pooled: Literal["nothing", "whole", "slices too"] = "nothing"
    """Where the earlier rows are tallied together, which costs a pass. Elsewhere their periods' sums are added up."""

    @property
    def periods(self) -> int:
        return len(self.is_recent)

    def slicings(self, period: Array, slicings: Sequence[Slicing]) -> list[Slicing]:
        """`period` has the place of each row's."""
        whole = Slicing("", [""], np.zeros(len(period), np.int8))
        crossed = []
        for slicing in (whole, *slicings):
            is_pooled = self.pooled == "slices too" or (self.pooled == "whole" and slicing is whole)
            stretch = np.select([self.is_earlier & is_pooled, self.is_recent], [0, 1], 2).astype(np.int8)
            crossed += [_crossed(slicing, period, self.periods), _crossed(slicing, stretch.take(period), 2)]
        return crossed

    def completed(self, tally: RunTally, sizes: Sequence[int]) -> RunTally:
        """Fill in the sums of the earlier periods together, where they were not tallied."""
        assert tally.sliced is not None
        places = self.places(sizes)[{"nothing": 0, "whole": 1}.get(self.pooled, 1 + sum(sizes)) :]
        sums = {name: array.astype(np.float64) for name, array in tally.sliced.sums.items()}
        for array in sums.values():
            array[places[:, EARLIER]] = array[places[:, :EARLIER][:, self.is_earlier]].sum(axis=1)
        return replace(tally, sliced=tally.sliced | sums)

    def places(self, sizes: Sequence[int]) -> Array:
        """Say where each part stands in a tally, given how many slices each slicing has.

        The result has a row for the whole and for each slice, and a column for each period, for EARLIER and for RECENT.
        """
        blocks = []
        start = 0
        for size in (1, *sizes):
            by_period = start + np.arange(size * self.periods).reshape(size, self.periods)
            by_stretch = start + by_period.size + np.arange(size * 2).reshape(size, 2)
            blocks.append(np.hstack([by_period, by_stretch]))
            start += blocks[-1].size
        return np.vstack(blocks)


class Selection(NamedTuple):
    """Some of the rows that have a truth."""

    runs: Sequence[str]
    periods: Array
    """Whether each is taken."""
    is_shared: bool = True
    """Whether a row must be one that all the runs have, and not just any of them."""
    grid: Grid | None = None


class SliceList(NamedTuple):
    """The slices of one slicing, without its rows."""

    slices: Sequence[Slice]
    lumped: bool

    @classmethod
    def of(cls, slicing: Slicing) -> "SliceList":
        return cls([Slice(slicing.column, value) for value in slicing.values], slicing.lumped)


def grid_buckets(buckets: int, parts: int) -> int:
    """Say how many buckets each part of a grid gets. They are few, since the parts are many."""
    return min(buckets, 64 if parts <= 2000 else 16)


def _crossed(slicing: Slicing, codes: Array, width: int) -> Slicing:
    """A row whose code is `width` is in no part."""
    parts = len(slicing) * width
    crossed = slicing.codes.astype(np.min_scalar_type(-(parts + 2 * width)))
    crossed *= width
    crossed += codes.astype(crossed.dtype, copy=False)
    np.putmask(crossed, (codes == width) | (crossed > parts), parts)
    return Slicing("period", list(map(str, range(parts))), crossed)
