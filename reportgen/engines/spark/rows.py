"""The joined rows in buckets and slices, and a task's passes over them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NoReturn

import numpy as np
import polars as pl
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from reportgen.common.arrays import Array
from reportgen.engines.spark.batches import map_batches, reduce_batches
from reportgen.engines.spark.quantiles import quantiles
from reportgen.engines.spark.slices import Coder, NarrowedCoder
from reportgen.engines.spark.sweep import sweep_in_bands
from reportgen.tally import BucketedRows, Rows, RunTally, T, U, Units, part_labels
from reportgen.tally.periods import Grid
from reportgen.tally.scores.sweep import ScoreColumn, ScoreSweep

PERIOD = "period"


@dataclass(frozen=True)
class Bucketing:
    """All that a worker needs to put a batch into buckets and slices."""

    buckets: int
    slice_buckets: int
    """How many buckets a slice has."""
    weight: str | None
    coders: Sequence[Coder | NarrowedCoder]
    """Each gives a batch's slice codes for one column, or one crossing of columns."""
    folds: tuple[str, Sequence[str]] | None = None
    """Their column, and their labels."""
    grid: Grid | None = None
    """It cuts the rows by the column PERIOD."""

    @property
    def columns(self) -> list[str]:
        named = filter(None, [self.weight, self.folds and self.folds[0], PERIOD if self.grid else None])
        return ["bucket", *named, *dict.fromkeys(column for coder in self.coders for column in coder.columns)]

    def __call__(self, batch: pl.DataFrame) -> BucketedRows:
        weight = batch[self.weight].to_numpy() if self.weight else None
        units = Units(batch["bucket"].to_numpy().astype(np.uint16), self.buckets, weight)
        slicings = [coder(batch) for coder in self.coders]
        if self.grid:
            slicings = self.grid.slicings(batch[PERIOD].to_numpy(), slicings)
        rows = BucketedRows(units, slicings, self.slice_buckets)
        if self.folds is None:
            return rows
        column, labels = self.folds
        return rows.by_fold(labels, batch[column].cast(pl.Enum(labels)).to_physical().to_numpy())


@dataclass(frozen=True)
class BucketedFrame:
    frame: DataFrame
    bucketing: Bucketing
    sizes: RunTally

    @classmethod
    def of(cls, frame: DataFrame, bucketing: Bucketing, group: str | None) -> "BucketedFrame":
        """A unit's bucket comes from a hash of its id, since Spark keeps no ranks."""
        unit = sql.col(group or "id").cast("string")
        frame = frame.withColumn("bucket", sql.pmod(sql.xxhash64(unit), bucketing.buckets).cast("int"))
        needed = frame.select(*bucketing.columns, *filter(None, [group]))
        sizes = list(
            reduce_batches(needed, lambda batch: tuple(part.units.sizes() for part in bucketing(batch).parts()))
        )
        if group:
            pairs = map_batches(needed, lambda batch: _groups_by_part(bucketing(batch), batch[group]), _GROUPS)
            counts = pairs.groupBy("part", "bucket").agg(sql.count_distinct("group")).collect()
            sizes = [part | {"groups": np.zeros_like(part["rows"])} for part in sizes]
            for part, bucket, count in counts:
                sizes[part]["groups"][bucket] = count
        first = pl.DataFrame(needed.limit(1).toArrow())
        return cls(frame, bucketing, RunTally.of(part_labels(bucketing(first).slicings), sizes))


_GROUPS = pl.Schema({"bucket": pl.Int32(), "group": pl.String(), "part": pl.Int32()})


def _groups_by_part(rows: BucketedRows, groups: pl.Series) -> pl.DataFrame:
    """No partition can count the groups alone, since one may span several."""
    parts = (
        pl.DataFrame({"bucket": units.bucket, "group": groups[places]}).unique().with_columns(part=units.part)
        for places, units in rows.parts()
    )
    return pl.concat(parts)


class SparkRows(Rows[T]):
    """Nothing is converted until a pass needs it. `columns` are those that `convert` takes.

    The lambdas here are sent to the workers, so they refer to local names and never to `self`.
    """

    def __init__(self, source: BucketedFrame, columns: Sequence[str], convert: Callable[[pl.DataFrame], T]) -> None:
        self.source = source
        self.columns = columns
        self.convert = convert
        self.sizes = source.sizes

    def reduce(self, summarise: Callable[[T, BucketedRows], U]) -> U:
        convert = self.convert
        bucketing = self.source.bucketing
        return reduce_batches(self._frame(), lambda batch: summarise(convert(batch), bucketing(batch)))

    def map(self, convert: Callable[[T], U]) -> "SparkRows[U]":
        before = self.convert
        return SparkRows(self.source, self.columns, lambda batch: convert(before(batch)))

    def beside(self, others: Sequence[Rows[U]]) -> Rows[tuple[T, list[U]]]:
        rest = [other for other in others if isinstance(other, SparkRows)]
        columns = [name for rows in (self, *rest) for name in rows.columns]
        convert_first = self.convert
        convert_rest = [rows.convert for rows in rest]
        return SparkRows(
            self.source, columns, lambda batch: (convert_first(batch), [convert(batch) for convert in convert_rest])
        )

    def quantiles(self, values: Callable[[T], Array], shares: Sequence[float]) -> Array:
        return quantiles(lambda count: self.total(lambda batch, units: count(values(batch), units.weight)), shares)

    def sweep(self, columns: Sequence[ScoreColumn[T]]) -> list[list[ScoreSweep]]:
        convert = self.convert
        bucketing = self.source.bucketing
        return sweep_in_bands(self, columns, self._frame(), lambda batch: (convert(batch), bucketing(batch)))

    def collect(self) -> NoReturn:
        raise NotImplementedError("a task that collects its rows must say so in `local_only`")

    def _frame(self) -> DataFrame:
        return self.source.frame.select(*dict.fromkeys([*self.source.bucketing.columns, *self.columns]))
