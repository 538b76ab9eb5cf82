"""Dealing units (rows, groups or queries) into buckets, for the whole test set and each slice, and summing in them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from reportgen.common.arrays import Array, chunks, take
from reportgen.read.values.slices import Slicing
from reportgen.result import Slice
from reportgen.tally.sums import ON_A_GRID, Part, RunTally, Sums

BUCKETS = 1024
SLICE_BUCKETS = 256
FEW_UNITS = 30  # below this many independent units, intervals are rough
PERIODS = 16
"""Where rows depend on each other in two ways, buckets form a grid with so many columns. Its rows hold the groups."""

# With many classes there are fewer buckets, so that the sums stay small.
_FEWEST_BUCKETS = 64
_MOST_CELLS = 2**16  # buckets times classes
_FEW_CLASSES = 16
_SLICE_BUCKETS_OF_MANY_CLASSES = 32
_SPARSE_GROUPS = 16  # to a row


def bucket_count(classes: int = 1) -> int:
    """Return a power of two; fewer than usual where buckets times classes would grow large."""
    count = BUCKETS
    while count > _FEWEST_BUCKETS and count * classes > _MOST_CELLS:
        count //= 2
    return count


def slice_bucket_count(buckets: int, units: int, classes: int = 1) -> int:
    """Slices fold the buckets, unless each unit has its own."""
    if classes > _FEW_CLASSES:
        return min(buckets, _SLICE_BUCKETS_OF_MANY_CLASSES)
    return buckets if units <= buckets else min(buckets, SLICE_BUCKETS)


def mix(ranks: Array) -> Array:
    """Apply SplitMix64's finaliser (Steele, Lea and Flood 2014), which is fixed for ever and blind to patterns."""
    z = ranks.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(z ^ (z >> np.uint64(31)))


def deal(units: int, buckets: int) -> tuple[Array, int]:
    """Return the bucket of each unit by its rank, and the number of buckets. Few units get one each."""
    if units <= buckets:
        return np.argsort(np.argsort(mix(np.arange(units)))).astype(np.uint16), units
    dealt = np.empty(units, np.uint16)
    for rows in chunks(units):
        dealt[rows] = mix(np.arange(rows.start, rows.stop)) & np.uint64(buckets - 1)
    return dealt, buckets


@dataclass(frozen=True)
class Units:
    """Each row's bucket, weight and group."""

    bucket: Array
    buckets: int
    weight: Array | None = None
    group: Array | None = None
    part: int = 0
    """Which part the rows are being summed for: 0 is the whole, and the slices follow."""
    on_a_grid: bool = False

    @classmethod
    def of_grid(cls, weight: Array | None, group: Array, period: Array) -> "Units":
        """Deal the groups evenly to the grid's rows. A slice, which has fewer buckets, folds those and keeps the columns."""
        groups = int(group.max()) + 1
        grid_rows = min(groups, BUCKETS // PERIODS)
        row_of_group = np.argsort(np.argsort(mix(np.arange(groups)))) % grid_rows
        bucket = (row_of_group[group] * PERIODS + period).astype(np.uint16)
        return cls(bucket, grid_rows * PERIODS, weight, on_a_grid=True)

    @classmethod
    def of(cls, rows: int, weight: Array | None, group: Array | None, classes: int = 1) -> "Units":
        bucket, buckets = deal(rows if group is None else int(group.max()) + 1, bucket_count(classes))
        return cls(bucket if group is None else bucket[group], buckets, weight, group)

    def __len__(self) -> int:
        return len(self.bucket)

    def __getitem__(self, rows: Array | slice) -> "Units":
        weight = take(self.weight, rows)
        return Units(self.bucket[rows], self.buckets, weight, take(self.group, rows), self.part, self.on_a_grid)

    def of_slice(self, part: int, buckets: int) -> "Units":
        return Units(self.bucket % np.uint16(buckets), buckets, self.weight, self.group, part, self.on_a_grid)

    def sum(self, values: Array | None = None, column: Array | None = None, width: int = 1) -> Array:
        """Sum `values` (or ones) by weight. The result is shaped (bucket,), or (bucket, width) by each row's `column`."""
        cell = self.bucket.astype(np.intp, copy=column is not None)
        if column is not None:
            cell *= width
            cell += column
        weights = values
        if self.weight is not None:
            weights = self.weight if values is None else values * self.weight
        sums = np.bincount(cell, weights, self.buckets * width).astype(np.float64, copy=False)
        return sums if column is None else sums.reshape(self.buckets, width)

    def sizes(self) -> Sums:
        """Return the sums that every task supplies."""
        rows = np.bincount(self.bucket, minlength=self.buckets).astype(np.float64)
        sums = {"rows": rows, "total": rows, "squares": rows}
        if self.weight is not None:
            sums |= {"total": self.sum(), "squares": self.sum(self.weight)}
        if self.group is not None:
            sums["groups"] = self._count_groups(self.group)
        if self.on_a_grid:
            sums[ON_A_GRID] = rows
        return sums

    def _count_groups(self, group: Array) -> Array:
        groups = int(group.max(initial=0)) + 1
        if groups > _SPARSE_GROUPS * len(group):  # a small part must not pay for all the groups of the whole
            home = self.bucket[np.unique(group, return_index=True)[1]]
        else:
            home = np.full(groups, self.buckets, np.uint16)
            home[group] = self.bucket
        return np.bincount(home, minlength=self.buckets + 1)[:-1].astype(np.float64)


class PartRows(NamedTuple):
    """The rows of the whole test set or of one slice."""

    places: Array | slice
    units: Units

    def chunks(self) -> Iterator["PartRows"]:
        for chunk in chunks(len(self.units)):
            if isinstance(self.places, slice):
                start = self.places.start or 0
                yield PartRows(slice(start + chunk.start, start + chunk.stop), self.units[chunk])
            else:
                yield PartRows(self.places[chunk], self.units[chunk])


@dataclass(frozen=True)
class BucketedRows:
    """A batch's rows, dealt into buckets. `parts` has the whole, and then each slice."""

    units: Units
    slicings: Sequence[Slicing]
    slice_buckets: int
    parts: Sequence[PartRows]
    sums_whole: bool = True
    """False where only the slices are wanted. The whole's part then has no rows, which saves a pass over them all."""

    @classmethod
    def of(
        cls, units: Units, slicings: Sequence[Slicing], slice_buckets: int, sums_whole: bool = True
    ) -> "BucketedRows":
        slices = enumerate((places for slicing in slicings for places in _places_or_ranges(slicing)), 1)
        parts = [PartRows(places, units[places].of_slice(part, slice_buckets)) for part, places in slices]
        whole = PartRows(slice(None), units) if sums_whole else PartRows(slice(0, 0), units[:0])
        return cls(units, slicings, slice_buckets, [whole, *parts], sums_whole)

    @classmethod
    def deal(
        cls,
        rows: int,
        weight: Array | None,
        group: Array | None,
        slicings: Sequence[Slicing] = (),
        classes: int = 1,
        period: Array | None = None,
    ) -> "BucketedRows":
        """Deal by each row's rank, or that of its group; and by its period too, if the rows of one share their luck."""
        if group is not None and period is not None:
            units = Units.of_grid(weight, group, period)
            return cls.of(units, slicings, min(units.buckets, SLICE_BUCKETS))
        units = Units.of(rows, weight, group, classes)
        count = rows if group is None else int(group.max()) + 1
        return cls.of(units, slicings, slice_bucket_count(units.buckets, count, classes))

    def only(self, places: Array) -> "BucketedRows":
        slicings = [slicing[places] for slicing in self.slicings]
        return BucketedRows.of(self.units[places], slicings, self.slice_buckets, self.sums_whole)

    def by_fold(self, folds: Sequence[str], codes: Array) -> "BucketedRows":
        """Add a part for each fold of the whole, and of each slice. `codes` are the rows' folds."""
        whole = Slicing("", [""], np.zeros(len(codes), np.int8))
        crossed = [slicing.by_fold(folds, codes) for slicing in (whole, *self.slicings)]
        return BucketedRows.of(self.units, [*self.slicings, *crossed], self.slice_buckets)

    def slice_places(self, order: Array) -> Iterator[Array]:
        """Given an order of all rows, yield the places of each slice's rows in that order."""
        return _slice_places([slicing[order] for slicing in self.slicings])

    def sizes(self) -> RunTally:
        return RunTally.of(
            part_labels(self.slicings), [self.units.sizes(), *(part.units.sizes() for part in self.parts[1:])]
        )


def part_labels(slicings: Sequence[Slicing]) -> list[Part]:
    parts = [Part()]
    for slicing in slicings:
        for value in slicing.values:
            of_slice = Slice(slicing.column, value) if slicing.column else None
            parts += [Part(of_slice, fold or None, slicing.lumped) for fold in slicing.folds or [""]]
    return parts


def _places_or_ranges(slicing: Slicing) -> Iterator[Array | slice]:
    """Where each slice's rows stand together, as a log's days do, a range spares sorting and copying them."""
    codes = slicing.codes
    if (codes[1:] >= codes[:-1]).all():
        ends = codes.searchsorted(np.arange(len(slicing), dtype=codes.dtype), "right")
        return starmap(slice, pairwise([0, *ends.tolist()]))
    if len(slicing) <= 2:
        return (np.flatnonzero(codes == code) for code in range(len(slicing)))
    return _slice_places([slicing])


def _slice_places(slicings: Sequence[Slicing]) -> Iterator[Array]:
    for slicing in slicings:
        ends = np.cumsum(np.bincount(slicing.codes, minlength=len(slicing)))[: len(slicing)]
        yield from np.split(np.argsort(slicing.codes, kind="stable"), ends)[:-1]
