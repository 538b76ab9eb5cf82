"""Cutting a column of the joined rows into slices."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql

from reportgen.common.arrays import Array
from reportgen.common.wording import quoted
from reportgen.config import SliceColumn, SliceSpec
from reportgen.engines.spark.batches import reduce_batches
from reportgen.engines.spark.parse import ColumnReader
from reportgen.engines.spark.quantiles import quantiles
from reportgen.errors import InputError
from reportgen.read.layout import Field
from reportgen.read.values import slices
from reportgen.read.values.numbers import Numbers
from reportgen.read.values.slices import Slicer, Slicing
from reportgen.sources.job import Job

MOST_SLICE_VALUES = 100_000


class SliceCoder(NamedTuple):
    """Gives any batch's slicing."""

    spec: SliceColumn
    column: str
    numbers: ColumnReader | None
    slicer: Slicer
    sizes: Array | None = None
    lumped: bool = False

    @property
    def columns(self) -> list[str]:
        return [self.column]

    def __call__(self, batch: pl.DataFrame) -> Slicing:
        values = self.numbers(batch[self.column]) if self.numbers else batch[self.column]
        slicing = Slicing(self.spec.column, self.slicer.names, self.slicer.codes(values), self.lumped)
        return slicing if self.sizes is None else slicing.without_empty(self.sizes)


class CrossCoder(NamedTuple):
    coders: Sequence[Sequence[SliceCoder]]
    """For each column, as `slice_coders` gives them."""
    crossing: slices.Crossing

    @classmethod
    def of(
        cls, job: Job, frame: DataFrame, spec: SliceSpec, coders: Sequence[Sequence[SliceCoder]], lumped: bool
    ) -> "CrossCoder":
        frame = frame.select(*dict.fromkeys(column[0].column for column in coders))
        found = reduce_batches(
            frame, lambda batch: np.unique(slices.combinations(_cut(coders, batch), lumped)).tolist()
        )
        first = pl.DataFrame(frame.limit(1).toArrow())
        return cls(coders, slices.Crossing.of(job, spec, _cut(coders, first), np.array(found), lumped))

    @property
    def columns(self) -> list[str]:
        return [column[0].column for column in self.coders]

    def __call__(self, batch: pl.DataFrame) -> Slicing:
        return self.crossing(_cut(self.coders, batch))


class NarrowedCoder(NamedTuple):
    """A coder for some of the rows, which lack some of the slices."""

    coder: SliceCoder | CrossCoder
    has_rows: Array

    @property
    def columns(self) -> list[str]:
        return self.coder.columns

    def __call__(self, batch: pl.DataFrame) -> Slicing:
        return self.coder(batch).with_only(self.has_rows)


Coder = SliceCoder | CrossCoder


def count_by_label(frame: DataFrame, coder: Coder, has_no_truth: Column) -> tuple[Slicing, Array]:
    """Give the slicing of one row, which names the slices, and the count of each one's rows with and without a truth."""
    frame = frame.select(*dict.fromkeys(coder.columns), has_no_truth.alias("unlabelled"))
    counts = reduce_batches(frame, lambda batch: coder(batch).count_by_label(batch["unlabelled"].to_numpy()))
    return coder(pl.DataFrame(frame.limit(1).toArrow())), counts


def _cut(coders: Sequence[Sequence[SliceCoder]], batch: pl.DataFrame) -> slices.Columns:
    return [[coder(batch) for coder in column] for column in coders]


def slice_coders(
    job: Job, frame: DataFrame, column: str, spec: SliceColumn, slicing: str, written: ColumnReader
) -> Iterator[SliceCoder]:
    """Yield the coder of the column's slices, and then of those that only a gate needs.

    `slicing` is the column, or a cross of it.
    """
    frame = frame.select(column)
    counts = pl.DataFrame(frame.groupBy(column).agg(sql.count("*")).limit(MOST_SLICE_VALUES + 1).toArrow())
    distinct = counts.to_series()
    numbers = None
    if spec.bins or slices.wants_bins(distinct, spec):
        field = Field(written.field.column, f"value of {spec.column}", Numbers())
        numbers = ColumnReader.of(field, written.table, distinct)
        slicer: Slicer = slices.Bins(spec.bins or slices.round_edges(_quartiles(frame, column, numbers)))
    elif counts.height > MOST_SLICE_VALUES:
        raise InputError(
            f"{written.table.name}: {quoted(spec.column)} is over the Spark engine's limit of {MOST_SLICE_VALUES:,} "
            "values to slice by.\nSlice by a coarser column."
        )
    else:
        slicer = slices.categories_of(
            written.table, spec, reduce_batches(frame, lambda batch: slices.value_counts(batch[column]))
        )
    coder = SliceCoder(spec, column, numbers, slicer)
    yield coder._replace(
        sizes=reduce_batches(frame, lambda batch: np.bincount(coder(batch).codes, minlength=len(slicer.names)))
    )
    if isinstance(slicer, slices.Categories) and (rare := slicer.unlumped(job, spec.column, slicing)):
        yield SliceCoder(spec, column, None, rare, lumped=True)


def _quartiles(frame: DataFrame, column: str, reader: ColumnReader) -> list[float]:
    found = quantiles(
        lambda count: reduce_batches(frame, lambda batch: count(reader(batch[column]).to_numpy(), None)),
        slices.QUARTILES,
    )
    return list(found.tolist())
