"""The dataset as the tallies need it: in buckets and slices."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Array
from reportgen.metrics import Sums
from reportgen.read.dataset import Dataset
from reportgen.read.slices import Slicing
from reportgen.result import ClassInfo, Input, Slice, SliceInfo, TestSet
from reportgen.result.model import RowsMode
from reportgen.tally.buckets import Units, slice_bucket_count, stacked

SMALL_SLICE = 100
FEW_UNITS = 30


@dataclass(frozen=True)
class Population:
    units: Units
    slicings: list[Slicing]
    slice_buckets: int

    @classmethod
    def of(cls, dataset: Dataset, classes: int = 1) -> "Population":
        return cls.dealt(len(dataset), dataset.weights, dataset.groups, dataset.slicings, classes)

    @classmethod
    def dealt(
        cls, rows: int, weight: Array | None, group: Array | None, slicings: list[Slicing], classes: int = 1
    ) -> "Population":
        units, count = Units.of(rows, weight, group, classes), rows if group is None else int(group.max()) + 1
        return cls(units, slicings, slice_bucket_count(units.buckets, count, classes))

    def only(self, rows: Array | None) -> "Population":
        if rows is None:
            return self
        slicings = [Slicing(s.column, s.values, s.codes[rows]) for s in self.slicings]
        return Population(self.units[rows], slicings, self.slice_buckets)

    @cached_property
    def sizes(self) -> Sums:
        return self.units.sizes()

    @cached_property
    def slices(self) -> list[tuple[Array, Units, Sums]]:
        """The rows, units and sizes of each slice."""
        parts = [(rows, self.units[rows].folded(self.slice_buckets)) for rows in self.slice_rows()]
        return [(rows, units, units.sizes()) for rows, units in parts]

    def slice_rows(self, order: Array | None = None) -> Iterator[Array]:
        """The rows of each slice; given an order of all rows, their places in that order."""
        for slicing in self.slicings:
            codes = slicing.codes if order is None else slicing.codes[order]
            ends = np.cumsum(np.bincount(codes, minlength=len(slicing.values)))
            yield from np.split(np.argsort(codes, kind="stable"), ends[:-1])

    def tally(self, part: Callable[[Array | slice, Units], Sums]) -> tuple[Sums, Sums | None]:
        """The sums of the whole and of the slices, given how to sum some rows."""
        whole = stacked([self.sizes | part(slice(None), self.units)])
        sliced = [sizes | part(rows, units) for rows, units, sizes in self.slices]
        return whole, stacked(sliced) if sliced else None

    def test_set(self, dataset: Dataset, classes: Sequence[ClassInfo] = ()) -> TestSet:
        return self.described("row", dataset.fingerprint(), dataset.job.config.rows, dataset.describe(), classes)

    def described(
        self, unit: str, fingerprint: str, mode: RowsMode, truth: Input | None, classes: Sequence[ClassInfo] = ()
    ) -> TestSet:
        names = [Slice(slicing.column, value) for slicing in self.slicings for value in slicing.values]
        return TestSet(
            rows=len(self.units),
            unit=unit,
            fingerprint=fingerprint,
            mode=mode,
            weighted=self.units.weight is not None,
            groups=int(self.sizes["groups"].sum()) if "groups" in self.sizes else None,
            input=truth,
            classes=list(classes),
            slices=[slice_info(name, sizes) for name, (_, _, sizes) in zip(names, self.slices, strict=True)],
        )


def slice_info(name: Slice, sizes: Sums) -> SliceInfo:
    rows = int(sizes["rows"].sum())
    few_groups = "groups" in sizes and sizes["groups"].sum() < FEW_UNITS
    return SliceInfo(slice=name, rows=rows, small=rows < SMALL_SLICE or bool(few_groups))
