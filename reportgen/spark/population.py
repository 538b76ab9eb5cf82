"""The joined rows in buckets and slices, and each batch of them as a local Population."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from pyspark.sql import DataFrame, types
from pyspark.sql import functions as sql

from reportgen.arrays import Array
from reportgen.config import Job, SliceSpec
from reportgen.errors import InputError
from reportgen.metrics import Sums
from reportgen.read import slices
from reportgen.read.numbers import MISSING
from reportgen.read.slices import Slicing
from reportgen.result import ClassInfo, Slice, TestSet
from reportgen.spark import values
from reportgen.spark.sheets import Files, context_file
from reportgen.spark.sums import Batch, quantiles
from reportgen.tally.buckets import Units, bucket_count, slice_bucket_count
from reportgen.tally.population import Population, slice_info
from reportgen.wording import quoted

MOST_SLICE_VALUES = 100_000


@dataclass(frozen=True)
class Dealing:
    """All that a worker needs to know of the buckets and slices."""

    buckets: int
    slice_buckets: int
    slicings: list[tuple[str, list[str]]]

    def population(self, batch: Batch) -> Population:
        cut = [Slicing(column, names, batch[f"slice{at}"]) for at, (column, names) in enumerate(self.slicings)]
        return Population(
            Units(batch["bucket"].astype(np.uint16), self.buckets, batch.get("weight")), cut, self.slice_buckets
        )

    @property
    def slices(self) -> list[Slice]:
        return [Slice(column, name) for column, names in self.slicings for name in names]


@dataclass(frozen=True)
class Dealt:
    frame: DataFrame
    """`bucket`, `truth`, `weight`, each slicing's codes, and the runs' answers."""
    dealing: Dealing
    rows: int
    fingerprint: str
    groups: tuple[Sums, Sums]
    """The sum that no partition can know alone, for the whole and for the slices."""

    @classmethod
    def of(cls, job: Job, files: Files, frame: DataFrame, classes: int = 1) -> "Dealt":
        weighted, grouped = "weight" in frame.columns, "group" in frame.columns
        marks = sql.xxhash64("id", "truth", *["weight"] * weighted)
        rows, mark, total = frame.agg(
            sql.count("*"), sql.bit_xor(marks), sql.sum("weight" if weighted else sql.lit(1))
        ).collect()[0]
        if not total:
            raise job.fault(("columns", "weight"), "every row has the weight 0.\nName another column.")
        slicings = []
        for at, spec in enumerate(job.config.slices):
            frame, names = _sliced(frame, f"slice{at}", spec, files)
            slicings.append((spec.column, names))
        buckets = bucket_count(classes)
        dealing = Dealing(buckets, slice_bucket_count(buckets, rows, classes), slicings)
        frame = frame.withColumn("bucket", sql.pmod(sql.xxhash64("group" if grouped else "id"), buckets).cast("short"))
        groups = _groups(frame, dealing) if grouped else ({}, {})
        return cls(
            frame.drop("id", "group"), dealing, rows, hashlib.sha256(f"{rows} {mark}".encode()).hexdigest()[:16], groups
        )

    def completed(self, whole: Sums, sliced: Sums | None) -> tuple[Sums, Sums | None]:
        return whole | self.groups[0], sliced and sliced | self.groups[1]

    def test_set(self, job: Job, files: Files, sliced: Sums | None, classes: Sequence[ClassInfo] = ()) -> TestSet:
        """`sliced` is any run's completed sums."""
        parts = [{name: sums[at] for name, sums in (sliced or {}).items()} for at in range(len(self.dealing.slices))]
        return TestSet(
            rows=self.rows,
            unit="row",
            fingerprint=self.fingerprint,
            mode=job.config.rows,
            weighted="weight" in self.frame.columns,
            groups=int(self.groups[0]["groups"].sum()) if self.groups[0] else None,
            input=files.truth.describe({}) if job.truth else None,
            classes=list(classes),
            slices=[slice_info(name, sizes) for name, sizes in zip(self.dealing.slices, parts, strict=True)],
        )


def parts(population: Population) -> Iterator[tuple[Array | slice, Units]]:
    """The rows and units of the whole, and then of each slice."""
    yield slice(None), population.units
    yield from ((rows, units) for rows, units, _ in population.slices)


def _groups(frame: DataFrame, dealing: Dealing) -> tuple[Sums, Sums]:
    def counted(part: str, size: int, buckets: int) -> Array:
        counts = np.zeros((size, buckets))
        for code, bucket, count in (
            frame.groupBy(sql.expr(part), sql.col("bucket") % buckets).agg(sql.count_distinct("group")).collect()
        ):
            counts[code, bucket] = count
        return counts

    cut = [counted(f"slice{at}", len(names), dealing.slice_buckets) for at, (_, names) in enumerate(dealing.slicings)]
    whole = {"groups": counted("bucket * 0", 1, dealing.buckets)}
    return whole, {"groups": np.concatenate(cut)} if cut else {}


def _sliced(frame: DataFrame, column: str, spec: SliceSpec, files: Files) -> tuple[DataFrame, list[str]]:
    """The frame with the column as codes, and the slices' names."""
    file = context_file(files, f"slice: {spec.column}")
    assert file is not None
    text = sql.coalesce(sql.col(column).cast("string"), sql.lit(""))
    counts = [] if spec.bins else frame.groupBy(text).count().limit(MOST_SLICE_VALUES + 1).collect()
    distinct = pl.Series([None if value.lower() in MISSING else value for value, _ in counts], dtype=pl.String)
    if spec.bins or slices.wants_bins(distinct, spec):
        values.number(file.table, file.sheet.context[f"slice: {spec.column}"], f"value of {spec.column}")
        single = isinstance(frame.schema[column].dataType, types.FloatType)
        number = sql.nanvl(sql.col(column).try_cast("double"), sql.lit(None))
        edges = spec.bins or slices.round_edges(quantiles(frame, [(number, slices.QUARTILES)], None)[0].tolist())
        passed = sum(
            ((number >= (float(np.float32(edge)) if single else edge)).cast("int") for edge in edges), sql.lit(0)
        )
        names = [*slices.bin_names(edges), slices.EMPTY]
        frame = frame.withColumn(column, sql.coalesce(passed, sql.lit(len(names) - 1)).cast("string"))
        places = {row[0]: int(row[0]) for row in frame.select(column).distinct().collect()}
    elif len(counts) > MOST_SLICE_VALUES:
        raise InputError(
            f"{file.table.name}: {quoted(spec.column)} is over the Spark engine's limit of {MOST_SLICE_VALUES:,} "
            "values to slice by.\nSlice by a coarser column."
        )
    else:
        names, places = slices.fold(((value, count) for value, count in counts), spec.top)
        frame = frame.withColumn(column, text)
    used = sorted(set(places.values()))
    codes = {value: used.index(at) for value, at in places.items()}
    return values.coded(frame, column, codes), [names[at] for at in used]
