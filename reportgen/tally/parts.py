"""Which of a batch's rows belong to each part of the test set, and the passes that sum all parts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import accumulate, islice, pairwise, starmap
from typing import Any, NamedTuple

import numpy as np

from reportgen.common.arrays import Array, chunks
from reportgen.common.cores import on_idle_cores
from reportgen.read.values.slices import Slicing
from reportgen.result import Slice
from reportgen.tally.buckets import SLICE_BUCKETS, Units, slice_bucket_count
from reportgen.tally.sums import Part, RunTally, Sums, add

_MOST_BUCKETS_IN_A_PASS = 2**16


class PartRows(NamedTuple):
    """The rows of the whole test set, of one slice, or of a column's slices side by side."""

    places: Array | slice
    units: Units

    def sum(self, sums: Callable[[Any, Units], Sums], batch: Any) -> list[Sums]:
        """Give the sums of each part that the rows stand for."""

        def sum_chunk(chunk: slice) -> Sums:
            units = self.units[chunk]
            return sums(batch[self._places_of(chunk)], replace(units, bucket=units.bucket.astype(np.intp)))

        rows = len(self.units)
        total = reduce(add, on_idle_cores(sum_chunk, list(chunks(rows)), rows))
        stretches = chunks(self.units.buckets, self.units.buckets // self.units.parts)
        return [{name: by_bucket[stretch] for name, by_bucket in total.items()} for stretch in stretches]

    def _places_of(self, chunk: slice) -> Array | slice:
        if not isinstance(self.places, slice):
            return self.places[chunk]
        start = self.places.start or 0
        return slice(start + chunk.start, start + chunk.stop)


@dataclass(frozen=True)
class BucketedRows:
    """A batch's rows, dealt into buckets. Its parts are the whole, and then each slice."""

    units: Units
    slicings: Sequence[Slicing]
    slice_buckets: int
    sums_whole: bool = True
    """False where only the slices are wanted. The whole's part then has no rows, which saves a pass over them all."""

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
            return cls(units, slicings, min(units.buckets, SLICE_BUCKETS))
        units = Units.of(rows, weight, group, classes)
        count = rows if group is None else int(group.max()) + 1
        return cls(units, slicings, slice_bucket_count(units.buckets, count, classes))

    def only(self, places: Array) -> "BucketedRows":
        slicings = [slicing[places] for slicing in self.slicings]
        return BucketedRows(self.units[places], slicings, self.slice_buckets, self.sums_whole)

    def by_fold(self, folds: Sequence[str], codes: Array) -> "BucketedRows":
        """Add a part for each fold of the whole, and of each slice. `codes` are the rows' folds."""
        whole = Slicing("", [""], np.zeros(len(codes), np.int8))
        crossed = [slicing.by_fold(folds, codes) for slicing in (whole, *self.slicings)]
        return BucketedRows(self.units, [*self.slicings, *crossed], self.slice_buckets)

    def parts(self) -> Iterator[PartRows]:
        """Yield each part's own rows."""
        yield self._whole
        for first_part, slicing in self._numbered_slicings():
            yield from self._one_by_one(first_part, slicing)

    def sum(self, sums: Callable[[Any, Units], Sums], batch: Any) -> tuple[Sums, ...]:
        """Give each part's sums, given how to sum some rows of the batch by bucket."""
        return tuple(of_part for rows in self._passes for of_part in rows.sum(sums, batch))

    def sizes(self) -> RunTally:
        slices = (part.units.sizes() for part in islice(self.parts(), 1, None))
        return RunTally.of(part_labels(self.slicings), [self.units.sizes(), *slices])

    @property
    def _whole(self) -> PartRows:
        return PartRows(slice(None), self.units) if self.sums_whole else PartRows(slice(0, 0), self.units[:0])

    @cached_property
    def _passes(self) -> list[PartRows]:
        """One pass sums all of a column's slices, with no row moved; unless they are very many, or leave rows out."""
        passes = [self._whole]
        for first_part, slicing in self._numbered_slicings():
            slices = len(slicing)
            covers_all_rows = slicing.codes.max(initial=0) < slices
            if covers_all_rows and slices * self.slice_buckets <= _MOST_BUCKETS_IN_A_PASS and not _is_in_order(slicing):
                units = self.units.of_slices(first_part, self.slice_buckets, slicing.codes, slices)
                passes.append(PartRows(slice(None), units))
            else:
                passes += self._one_by_one(first_part, slicing)
        return passes

    def _numbered_slicings(self) -> Iterator[tuple[int, Slicing]]:
        """Pair each with the number of its first part."""
        return zip(accumulate(map(len, self.slicings), initial=1), self.slicings, strict=False)

    def _one_by_one(self, first_part: int, slicing: Slicing) -> Iterator[PartRows]:
        for part, places in enumerate(_places_or_ranges(slicing), first_part):
            yield PartRows(places, self.units[places].of_slice(part, self.slice_buckets))


def part_labels(slicings: Sequence[Slicing]) -> list[Part]:
    parts = [Part()]
    for slicing in slicings:
        for value in slicing.values:
            of_slice = Slice(slicing.column, value) if slicing.column else None
            parts += [Part(of_slice, fold or None, slicing.lumped) for fold in slicing.folds or [""]]
    return parts


def _is_in_order(slicing: Slicing) -> bool:
    return bool((slicing.codes[1:] >= slicing.codes[:-1]).all())


def _places_or_ranges(slicing: Slicing) -> Iterator[Array | slice]:
    """Where each slice's rows stand together, as a log's days do, a range spares sorting and copying them."""
    codes = slicing.codes
    if _is_in_order(slicing):
        ends = codes.searchsorted(np.arange(len(slicing), dtype=codes.dtype), "right")
        return starmap(slice, pairwise([0, *ends.tolist()]))
    if len(slicing) <= 2:
        return (np.flatnonzero(codes == code) for code in range(len(slicing)))
    return iter(slicing.places())
