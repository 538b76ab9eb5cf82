"""Dealing units (rows, groups or queries) into buckets, and summing in them."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.common.arrays import Array, chunks, take
from reportgen.common.cores import on_idle_cores
from reportgen.tally.sums import ON_A_GRID, Sums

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
    z ^= z >> np.uint64(30)
    z *= np.uint64(0xBF58476D1CE4E5B9)
    z ^= z >> np.uint64(27)
    z *= np.uint64(0x94D049BB133111EB)
    z ^= z >> np.uint64(31)
    return np.asarray(z)


def deal(units: int, buckets: int) -> tuple[Array, int]:
    """Return the bucket of each unit by its rank, and the number of buckets. Few units get one each."""
    if units <= buckets:
        return np.argsort(np.argsort(mix(np.arange(units)))).astype(np.uint16), units

    def deal_chunk(ranks: slice) -> Array:
        return mix(np.arange(ranks.start, ranks.stop)).astype(np.uint16) & np.uint16(buckets - 1)

    return np.concatenate(list(on_idle_cores(deal_chunk, list(chunks(units)), units))), buckets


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
    parts: int = 1
    """How many parts, from that one on, are summed side by side. Each has an equal stretch of the buckets."""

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
        group = take(self.group, rows)
        return Units(self.bucket[rows], self.buckets, weight, group, self.part, self.on_a_grid, self.parts)

    @property
    def part_of_each_row(self) -> Array | int:
        return self.part if self.parts == 1 else self.part + self.bucket // (self.buckets // self.parts)

    def of_slice(self, part: int, buckets: int) -> "Units":
        return replace(self, bucket=self.bucket % np.uint16(buckets), buckets=buckets, part=part)

    def of_slices(self, first_part: int, buckets: int, codes: Array, slices: int) -> "Units":
        """Give each slice so many buckets of its own, so that one pass sums them all. `codes` are the rows' slices."""
        bucket = codes.astype(np.uint16) * np.uint16(buckets) + self.bucket % np.uint16(buckets)
        return replace(self, bucket=bucket, buckets=slices * buckets, part=first_part, parts=slices)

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
        counts = (np.bincount(self.bucket[chunk], minlength=self.buckets) for chunk in chunks(len(self)))
        rows = sum(counts, np.zeros(self.buckets))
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
