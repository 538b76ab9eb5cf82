"""The dataset as the tallies need it: in buckets and slices, worked through run by run."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Protocol, TypeVar

import numpy as np

from reportgen.arrays import Array
from reportgen.config import RunSpec
from reportgen.errors import InputError
from reportgen.metrics import Sums
from reportgen.read.dataset import Dataset
from reportgen.read.slices import Slicing
from reportgen.result import ClassInfo, Finding, Input, Slice, SliceInfo, TestSet
from reportgen.result.model import RowsMode
from reportgen.tally.buckets import Units, slice_bucket_count, stacked
from reportgen.wording import counted

SMALL_SLICE = 100
FEW_UNITS = 30
T = TypeVar("T")

Progress = Callable[[int, int], None]
"""Told how many runs are done, and of how many."""


class HasRows(Protocol):
    @property
    def rows(self) -> Array | None: ...


@dataclass(frozen=True)
class Population:
    units: Units
    slicings: list[Slicing]
    slice_buckets: int

    @classmethod
    def of(cls, dataset: Dataset, classes: int = 1) -> "Population":
        units = Units.of(len(dataset), dataset.weights, dataset.groups, classes)
        count = len(dataset) if dataset.groups is None else int(dataset.groups.max()) + 1
        return cls(units, dataset.slicings, slice_bucket_count(units.buckets, count, classes))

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
        return self.described(
            "row", dataset.fingerprint(), dataset.job.config.rows, dataset.describe(), classes
        )

    def described(
        self,
        unit: str,
        fingerprint: str,
        mode: RowsMode,
        truth: Input | None,
        classes: Sequence[ClassInfo] = (),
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


def each_run(runs: Sequence[RunSpec], work: Callable[[RunSpec], T], progress: Progress) -> Iterator[T]:
    """The results in order, a few runs at a time, so that memory does not grow with their number."""
    pool = ThreadPoolExecutor(min((os.cpu_count() or 1) + 1, 4))
    try:
        progress(0, len(runs))
        results = pool.map(work, runs)
        import_module("scipy.special")  # the statistics will need it, and this thread has nothing else to do
        for done, result in enumerate(results, 1):
            progress(done, len(runs))
            yield result
    finally:
        pool.shutdown(cancel_futures=True)


def settled(dataset: Dataset, read: Callable[[Dataset, RunSpec], HasRows], progress: Progress) -> Dataset:
    """Under `rows: common`, the dataset cut to the rows that every run answers."""
    if dataset.job.config.rows != "common":
        return dataset
    shared = np.ones(len(dataset), bool)
    for rows in each_run(dataset.job.runs, lambda run: read(dataset, run).rows, progress):
        if rows is not None:
            shared &= np.bincount(rows, minlength=len(dataset)) > 0
    if not shared.any():
        raise no_common_rows()
    if dropped := int((~shared).sum()):
        dataset.findings.append(only_common_rows(int(shared.sum()), dropped))
    return dataset.narrowed(np.flatnonzero(shared))


def no_common_rows() -> InputError:
    return InputError("No row has an answer from every run.\nCheck the ids, or set `rows: separate`.")


def only_common_rows(kept: int, dropped: int, unit: str = "row") -> Finding:
    message = (
        f"The runs are judged on the {counted(kept, unit)} that all of them have, which leaves out {dropped:,}. "
        "If a run skipped the hard ones, every figure is flattered."
    )
    return Finding(level="warning", code="common-rows", message=message)
