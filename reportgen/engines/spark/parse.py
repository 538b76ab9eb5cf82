"""Reading a file's columns on the workers, by the value types that the default engine uses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import polars as pl
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from reportgen import limits
from reportgen.common.wording import quoted
from reportgen.engines.spark.batches import map_batches, reduce_batches
from reportgen.engines.spark.tables import SparkTable
from reportgen.errors import InputError
from reportgen.read.layout import Field
from reportgen.read.table import Table, in_memory
from reportgen.read.values.spelling import as_text


@dataclass(frozen=True)
class ColumnReader:
    """Reads any batch of a column as the whole column would be read."""

    field: Field
    table: Table
    exemplars: pl.Series
    dtype: pl.DataType

    @classmethod
    def of(cls, field: Field, table: Table, exemplars: pl.Series) -> "ColumnReader":
        """Whatever is wrong or doubtful about the exemplars is said here, on the driver."""
        reader = cls(field, table, exemplars.alias(field.column), pl.Null())
        light = replace(in_memory(table.name, table.format, pl.DataFrame()), decimal=table.decimal, marks=table.marks)
        return replace(reader, table=light, dtype=reader.read(reader.exemplars).dtype)

    def read(self, values: pl.Series) -> pl.Series:
        column, role, kind = self.field
        return kind.read(values, role, self.table, lambda _: f"{self.table.name}, column {quoted(column)}")

    def __call__(self, batch: pl.Series) -> pl.Series:
        values = self.read(pl.concat([self.exemplars, batch]))[len(self.exemplars) :]
        return as_text(values) if self.dtype == pl.String else values.cast(self.dtype)


class StoredFile(NamedTuple):
    """Where a file's fields stand in a Spark frame, which holds only plain columns."""

    name: str
    prefix: str
    readers: Mapping[str, ColumnReader]
    answers: list[str]
    """The fields that may not be empty."""
    if_repeated: str = ""
    """Advice, should an id stand twice."""
    operands: Sequence[str] = ()
    """The fields that formulas name."""
    may_have_gaps: bool = False
    """Whether an empty answer is a row that the run never saw."""

    def column(self, name: str) -> str:
        """Name the frame's column for a field, for `fault`, or for `count`: how often the id stands in the file."""
        suffix = list(self.readers).index(name) if name in self.readers else name
        return f"{self.prefix}{suffix}"

    def columns(self, name: str) -> list[str]:
        """Name all the columns for a field. A struct has one for each of its parts."""
        dtype = self.readers[name].dtype
        if isinstance(dtype, pl.Struct):
            return [f"{self.column(name)}_{at}" for at in range(len(dtype.fields))]
        return [self.column(name)]

    def store(self, name: str, values: pl.Series) -> list[pl.Series]:
        parts = values.struct.unnest() if values.dtype == pl.Struct else [values]
        plain = (part.to_physical().cast(pl.Int32) if part.dtype == pl.Enum else part for part in parts)
        return [part.alias(column) for part, column in zip(plain, self.columns(name), strict=True)]

    def restore(self, name: str, batch: pl.DataFrame) -> pl.Series:
        dtype = self.readers[name].dtype
        stored = batch[self.columns(name)]
        if isinstance(dtype, pl.Struct):
            return stored.to_struct(name).struct.rename_fields(list(dtype.to_schema()))
        values = stored.to_series()
        return (dtype.categories.cast(dtype).gather(values) if isinstance(dtype, pl.Enum) else values).alias(name)


def survey(table: Table, fields: Mapping[str, Field]) -> dict[str, ColumnReader]:
    """Make a reader for each field, from the first rows and, where its type asks, from one pass over them all."""
    assert isinstance(table, SparkTable)
    asking = {
        name: field for name, field in fields.items() if field.type.exemplars(table.sample(field.column)) is not None
    }
    frame = table.frame.select(*(table.column(field.column).alias(name) for name, field in asking.items()))
    found = reduce_batches(frame, partial(_exemplars, asking), partial(_joined_exemplars, asking)) if asking else {}
    readers = {}
    for name, field in fields.items():
        sample = table.sample(field.column)
        later = found.get(name, sample.clear())
        if len(later):
            later = later.filter(~later.is_in(sample.implode()))  # the sample keeps its make-up
        readers[name] = ColumnReader.of(field, table, pl.concat([sample, later]))
        if len(found.get(name, ())) > limits.DISTINCT_VALUES:
            raise InputError(
                f"{table.name}: the {field.role} {quoted(field.column)} is over the limit of {limits.CLASSES:,} "
                "classes.\nIf it holds measurements, set `task: regression`; if prose, give `extract` a pattern."
            )
    return readers


def parse(table: Table, file: StoredFile) -> DataFrame:
    """Give a frame with `id`, the stored fields, and `fault`: the message about a batch that could not be read."""
    assert isinstance(table, SparkTable)
    columns = [table.column(reader.field.column).alias(name) for name, reader in file.readers.items()]
    rows = [] if "id" in file.readers else [sql.monotonically_increasing_id().alias("id")]
    empty = {name: pl.Series(dtype=reader.dtype) for name, reader in file.readers.items()}
    schema = _stored(file, {"id": pl.Series(dtype=pl.Int64)} | empty).schema
    return map_batches(table.frame.select(*rows, *columns), partial(_parse_batch, file, schema), schema)


def _parse_batch(file: StoredFile, schema: pl.Schema, batch: pl.DataFrame) -> pl.DataFrame:
    try:
        values = {
            column.name: file.readers[column.name](column) if column.name in file.readers else column
            for column in batch
        }
        return _stored(file, values)
    except InputError as error:
        return schema.to_frame().clear(1).with_columns(fault=pl.lit(str(error)))


def _stored(file: StoredFile, values: Mapping[str, pl.Series]) -> pl.DataFrame:
    fields = (column for name, field in values.items() if name != "id" for column in file.store(name, field))
    return pl.DataFrame([values["id"].alias("id"), *fields]).with_columns(fault=pl.lit(None, pl.String))


def _exemplars(fields: Mapping[str, Field], batch: Mapping[str, pl.Series] | pl.DataFrame) -> dict[str, pl.Series]:
    return {name: found for name, field in fields.items() if (found := field.type.exemplars(batch[name])) is not None}


def _joined_exemplars(
    fields: Mapping[str, Field], a: dict[str, pl.Series], b: dict[str, pl.Series]
) -> dict[str, pl.Series]:
    return _exemplars(fields, {name: pl.concat([a[name], b[name]]) for name in fields})
