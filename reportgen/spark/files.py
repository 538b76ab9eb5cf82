"""Opening a source in Spark. Its first rows go through the same column finding as a local file's."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import reduce

import polars as pl
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame, SparkSession, types
from pyspark.sql import functions as sql

from reportgen.config import Source
from reportgen.errors import InputError
from reportgen.read import names
from reportgen.read.numbers import settle_marks
from reportgen.read.table import SAMPLE_ROWS, Rows, Table, by_row, check_width, no_rows
from reportgen.spark.session import unreadable

_FORMATS = {
    "parquet": ("Parquet", r"\.(parquet|pq)$"),
    "orc": ("ORC", r"\.orc$"),
    "json": ("JSON Lines", r"\.(jsonl?|ndjson)(\.(gz|bz2|zstd?))?$"),
    "csv": ("CSV", r"\.(csv|tsv|txt)(\.(gz|bz2|zstd?))?$"),
}


@dataclass(kw_only=True)
class SparkTable(Table):
    """As a Table it holds the first rows only; `frame` has them all, in columns named by position."""

    frame: DataFrame

    def column(self, name: str) -> Column:
        self.refuse_repeated([name])
        return sql.col(f"c{self.columns.index(name)}")

    def kind(self, name: str) -> types.DataType:
        return self.frame.schema[self.columns.index(name)].dataType

    def alike(self, columns: Sequence[str]) -> bool:
        first, *rest = (self.column(name).cast("string") for name in columns)
        return self.frame.where(~reduce(Column.__and__, (first.eqNullSafe(other) for other in rest))).isEmpty()


def open_table(spark: SparkSession, source: Source, wanted: Collection[str]) -> SparkTable:
    try:
        frame, format = _opened(spark, source)
        check_width(source.name, len(frame.columns))
        frame, columns = _plain(frame, wanted)
        first = pl.DataFrame(frame.limit(SAMPLE_ROWS).toArrow())
    except (PySparkException, Py4JJavaError) as error:
        raise unreadable(source.name, error) from error
    if not first.height:
        raise no_rows(source.name)

    def peek(chosen: Sequence[str]) -> pl.DataFrame:
        return pl.DataFrame([first.to_series(columns.index(name)).alias(name) for name in chosen])

    table = SparkTable(
        source.name,
        format,
        columns,
        peek,
        lambda chosen, _: Rows(peek(chosen), by_row(source.name)),
        repeated=frozenset(name for at, name in enumerate(columns) if columns.index(name) != at),
        frame=frame,
    )
    if format.startswith("CSV"):
        settle_marks(table, first.fill_null("").cast(pl.String).rows())
    table.decimal = source.options.decimal or table.decimal
    return table


def _opened(spark: SparkSession, source: Source) -> tuple[DataFrame, str]:
    if isinstance(source.frame, DataFrame):
        return source.frame, "Spark frame"
    if source.address is None:
        raise InputError(
            f"{source.name}: this is not a Spark frame.\nPass spark.createDataFrame(frame), or use `engine: local`."
        )
    listed = spark.read.format("binaryFile").option("recursiveFileLookup", True).load(source.address).inputFiles()
    if not listed:
        raise no_rows(source.name)
    found = [key for key, (_, ending) in _FORMATS.items() if all(re.search(ending, file, re.I) for file in listed)]
    if not found:
        raise InputError(
            f"{source.name}: the Spark engine reads files named .parquet, .orc, .csv, .tsv or .jsonl, of "
            "one kind.\n"
            "Convert it, pass a Spark frame from Python, or use `engine: local`."
        )
    reader = spark.read.format(found[0]).option("mode", "FAILFAST").option("mergeSchema", True)
    if found[0] == "csv":
        header = spark.read.text(listed[0]).head()
        reader = reader.options(
            header=True,
            enforceSchema=False,
            escape='"',
            sep=source.options.separator or max(",;\t|", key=(header[0] if header else "").count),
            encoding=source.options.encoding or "UTF-8",
        )
    return reader.load(source.address), f"{_FORMATS[found[0]][0]}, in Spark"


def _plain(frame: DataFrame, wanted: Collection[str]) -> tuple[DataFrame, list[str]]:
    """Spark ML's vectors of scores become lists. Other vectors are features, which can be huge, and are dropped."""
    kept: list[tuple[str, Column]] = []
    for at, field in enumerate(frame.schema):
        column = sql.col(f"_{at}")
        if not isinstance(field.dataType, types.UserDefinedType):
            kept.append((field.name.strip(), column))
        elif field.name in wanted or names.is_usual(field.name):
            from pyspark.ml.functions import vector_to_array

            kept.append((field.name, vector_to_array(column)))
    numbered = frame.toDF(*(f"_{at}" for at in range(len(frame.columns))))
    chosen = numbered.select(*(column.alias(f"c{at}") for at, (_, column) in enumerate(kept)))
    return chosen, [name for name, _ in kept]
