"""Rows in memory, in their buckets and parts: the whole test set, and then each slice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Array, chunks
from reportgen.read.values.slices import Slicing
from reportgen.result import Slice
from reportgen.tally.buckets import Units, slice_bucket_count
from reportgen.tally.sums import Part, RunTally


class PartRows(NamedTuple):
    places: Array | slice
    units: Units

    def chunks(self) -> Iterator["PartRows"]:
        for chunk in chunks(len(self.units)):
            yield PartRows(chunk if isinstance(self.places, slice) else self.places[chunk], self.units[chunk])


@dataclass(frozen=True)
class BucketedRows:
    units: Units
    slicings: Sequence[Slicing]
    slice_buckets: int
    parts: Sequence[PartRows]

    @classmethod
    def of(cls, units: Units, slicings: Sequence[Slicing], slice_buckets: int) -> "BucketedRows":
        slices = enumerate(_slice_places(slicings), 1)
        parts = [PartRows(places, units[places].of_slice(part, slice_buckets)) for part, places in slices]
        return cls(units, slicings, slice_buckets, [PartRows(slice(None), units), *parts])

    @classmethod
    def deal(
        cls, rows: int, weight: Array | None, group: Array | None, slicings: Sequence[Slicing] = (), classes: int = 1
    ) -> "BucketedRows":
        """By each row's rank, or that of its group."""
        units, count = Units.of(rows, weight, group, classes), rows if group is None else int(group.max()) + 1
        return cls.of(units, slicings, slice_bucket_count(units.buckets, count, classes))

    def only(self, places: Array) -> "BucketedRows":
        return BucketedRows.of(self.units[places], [own[places] for own in self.slicings], self.slice_buckets)

    def slice_places(self, order: Array) -> Iterator[Array]:
        """Given an order of all rows, the places of each slice's rows in that order."""
        return _slice_places([own[order] for own in self.slicings])

    def sizes(self) -> RunTally:
        return RunTally.of(part_labels(self.slicings), [part.units.sizes() for part in self.parts])


def part_labels(slicings: Sequence[Slicing]) -> list[Part]:
    return [Part(), *(Part(Slice(own.column, value)) for own in slicings for value in own.values)]


def _slice_places(slicings: Sequence[Slicing]) -> Iterator[Array]:
    for slicing in slicings:
        ends = np.cumsum(np.bincount(slicing.codes, minlength=len(slicing.values)))
        yield from np.split(np.argsort(slicing.codes, kind="stable"), ends[:-1])
