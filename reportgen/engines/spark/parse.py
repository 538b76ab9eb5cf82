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
from reportgen.engines.spark.batches import reduce_batches
from reportgen.engines.spark.tables import SparkTable
from reportgen.errors import InputError
from reportgen.read.layout import Field
from reportgen.read.table import Table, in_memory
from reportgen.read.values.spelling import as_text

_FEW_VALUES = 200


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

    @property
    def schema(self) -> pl.Schema:
        """The types of the `id`, the fields' columns and the `count`."""
        return self.no_rows().drop(self.column("fault")).schema

    def no_rows(self) -> pl.DataFrame:
        empty = {name: pl.Series(dtype=reader.dtype) for name, reader in self.readers.items()}
        return self.stored(empty, pl.Series(dtype=pl.Int64))

    def stored(self, fields: Mapping[str, pl.Series], row_numbers: pl.Series) -> pl.DataFrame:
        """Lay out rows that have been read. Their numbers serve if the fields have no id."""
        columns = (column for name, values in fields.items() if name != "id" for column in self._plain(name, values))
        rows = pl.DataFrame([fields.get("id", row_numbers).alias("id"), *columns])
        return rows.with_columns(
            pl.lit(1, pl.Int64).alias(self.column("count")), pl.lit(None).alias(self.column("fault"))
        )

    def restore(self, name: str, batch: pl.DataFrame) -> pl.Series:
        dtype = self.readers[name].dtype
        stored = batch[self.columns(name)]
        if isinstance(dtype, pl.Struct):
            return stored.to_struct(name).struct.rename_fields(list(dtype.to_schema()))
        values = stored.to_series()
        return (dtype.categories.cast(dtype).gather(values) if isinstance(dtype, pl.Enum) else values).alias(name)

    def _plain(self, name: str, values: pl.Series) -> list[pl.Series]:
        parts = values.struct.unnest() if values.dtype == pl.Struct else [values]
        plain = (part.to_physical().cast(pl.Int32) if part.dtype == pl.Enum else part for part in parts)
        return [part.alias(column) for part, column in zip(plain, self.columns(name), strict=True)]


def survey(table: Table, fields: Mapping[str, Field]) -> dict[str, ColumnReader]:
    """Make a reader for each field, from the first rows and, where its type asks, from one pass over them all."""
    assert isinstance(table, SparkTable)
    asking = {
        name: field for name, field in fields.items() if field.type.exemplars(table.sample(field.column)) is not None
    }
    found = _exemplars_of_all_rows(table, asking) if asking else {}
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


def written_columns(table: SparkTable, file: StoredFile) -> DataFrame:
    """Select what `parse` takes. The rows of a file without ids are numbered."""
    columns = [table.column(reader.field.column).alias(name) for name, reader in file.readers.items()]
    numbers = [] if "id" in file.readers else [sql.monotonically_increasing_id().alias("id")]
    return table.frame.select(*numbers, *columns)


def parse(file: StoredFile, batch: pl.DataFrame) -> pl.DataFrame:
    """Read a batch into the file's stored columns; or else give one row, whose `fault` says why it cannot be read."""
    try:
        return file.stored({name: reader(batch[name]) for name, reader in file.readers.items()}, batch["id"])
    except InputError as error:
        return file.no_rows().clear(1).with_columns(pl.lit(str(error)).alias(file.column("fault")))


def _exemplars_of_all_rows(table: SparkTable, fields: Mapping[str, Field]) -> dict[str, pl.Series]:
    """Where the first rows repeat a few values, Spark can list them all without Python."""
    frame = table.frame.select(*(table.column(field.column).alias(name) for name, field in fields.items()))
    samples = pl.DataFrame({name: table.sample(field.column) for name, field in fields.items()})
    if not any(dtype.is_nested() for dtype in samples.dtypes) and samples.n_unique() <= _FEW_VALUES:
        distinct = pl.DataFrame(frame.distinct().limit(limits.DISTINCT_VALUES).toArrow())
        if distinct.height < limits.DISTINCT_VALUES:
            return _exemplars(fields, distinct.sort(pl.all()))
    return reduce_batches(frame, partial(_exemplars, fields), partial(_joined_exemplars, fields))


def _exemplars(fields: Mapping[str, Field], batch: Mapping[str, pl.Series] | pl.DataFrame) -> dict[str, pl.Series]:
    return {name: found for name, field in fields.items() if (found := field.type.exemplars(batch[name])) is not None}


def _joined_exemplars(
    fields: Mapping[str, Field], a: dict[str, pl.Series], b: dict[str, pl.Series]
) -> dict[str, pl.Series]:
    return _exemplars(fields, {name: pl.concat([a[name], b[name]]) for name in fields})
