"""The joined rows in buckets and slices, and a task's passes over them."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

import numpy as np
import polars as pl
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from reportgen.common.arrays import Array
from reportgen.engines.spark.batches import Packed, map_batches, pack, packed_schema, reduce_batches
from reportgen.engines.spark.hashing import hash_as_text
from reportgen.engines.spark.quantiles import quantiles
from reportgen.engines.spark.slices import Coder, NarrowedCoder
from reportgen.engines.spark.sweep import sweep_in_bands
from reportgen.tally import BucketedRows, Part, Rows, RunTally, Sums, T, U, Units, add, part_labels
from reportgen.tally.periods import Grid
from reportgen.tally.scores.sweep import ScoreColumn, ScoreSweep

PERIOD = "period"
BUCKET = "bucket"
ID_HASH = "hash of the id"


class SomeRows(NamedTuple):
    """Some of the joined rows, and the columns that passes over them will read."""

    source: DataFrame | Packed
    partitions: int
    columns: Sequence[str]
    required: Sequence[str]
    """A row of the source that lacks one of these columns is none of them."""


@dataclass(frozen=True)
class Bucketing:
    """All that a worker needs to put a batch into buckets and slices."""

    buckets: int
    slice_buckets: int
    """How many buckets a slice has."""
    weight: str | None
    group: str | None
    coders: Sequence[Coder | NarrowedCoder]
    """Each gives a batch's slice codes for one column, or one crossing of columns."""
    folds: tuple[str, Sequence[str]] | None = None
    """Their column, and their labels."""
    grid: Grid | None = None
    """It cuts the rows by the column PERIOD."""

    @property
    def columns(self) -> list[str]:
        named = filter(None, [self.weight, self.folds and self.folds[0], PERIOD if self.grid else None])
        return [BUCKET, *named, *dict.fromkeys(column for coder in self.coders for column in coder.columns)]

    def __call__(self, batch: pl.DataFrame) -> BucketedRows:
        weight = batch[self.weight].to_numpy() if self.weight else None
        units = Units(batch[BUCKET].to_numpy(), self.buckets, weight)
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
    packed: Packed
    bucketing: Bucketing
    sizes: RunTally

    @classmethod
    def of(cls, rows: SomeRows, bucketing: Bucketing, cleanup: ExitStack) -> "BucketedFrame":
        """A unit's bucket comes from a hash of its id or its group, since Spark keeps no ranks."""
        source, partitions, columns, required = rows
        group = bucketing.group
        kept = list(dict.fromkeys([ID_HASH, *bucketing.columns, *filter(None, [group]), *columns]))

        def deal(batch: pl.DataFrame) -> pl.DataFrame:
            batch = batch.drop_nulls(required) if required else batch
            id_hashes = hash_as_text(batch["id"])
            unit_hashes = hash_as_text(batch[group]) if group else id_hashes
            bucket = (unit_hashes % np.uint64(bucketing.buckets)).astype(np.uint16)
            return pack(batch.with_columns(pl.Series(ID_HASH, id_hashes), pl.Series(BUCKET, bucket)).select(kept))

        needed = [column for column in dict.fromkeys(["id", *kept, *required]) if column not in (ID_HASH, BUCKET)]
        packed = Packed(map_batches(source.select(*needed), deal, packed_schema(kept)), partitions).persisted(cleanup)
        return cls(packed, bucketing, _sizes(packed.select(*bucketing.columns, *filter(None, [group])), bucketing))


def _sizes(packed: Packed, bucketing: Bucketing) -> RunTally:
    def of_batch(batch: pl.DataFrame) -> tuple[list[Part], tuple[Sums, ...]]:
        rows = bucketing(batch)
        return part_labels(rows.slicings), tuple(part.units.sizes() for part in rows.parts())

    parts, sizes = reduce_batches(packed, of_batch, lambda first, second: (first[0], add(first[1], second[1])))
    if group := bucketing.group:
        pairs = map_batches(packed, lambda batch: _groups_by_part(bucketing(batch), batch[group]), _GROUPS)
        sizes = tuple(part | {"groups": np.zeros_like(part["rows"])} for part in sizes)
        for part, bucket, count in pairs.groupBy("part", "bucket").agg(sql.count_distinct("group")).collect():
            sizes[part]["groups"][bucket] = count
    return RunTally.of(parts, sizes)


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
        return reduce_batches(self._packed(), lambda batch: summarise(convert(batch), bucketing(batch)))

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
        return sweep_in_bands(self, columns, self._packed(), lambda batch: (convert(batch), bucketing(batch)))

    def collect(self) -> NoReturn:
        raise NotImplementedError("a task that collects its rows must say so in `local_only`")

    def _packed(self) -> Packed:
        return self.source.packed.select(*self.source.bucketing.columns, *self.columns)
