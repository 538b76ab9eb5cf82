"""Opening a source in Spark. Its first rows go through the same rules as a local file's."""

import os
import posixpath
import re
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Self, cast
from urllib.parse import unquote

import polars as pl
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame, SparkSession, types
from pyspark.sql import functions as sql

from reportgen import limits
from reportgen.engines.spark.listing import as_patterns, find_files
from reportgen.engines.spark.session import persist_if_allowed, unreadable
from reportgen.errors import InputError
from reportgen.read.align.repeats import Shares, in_order, labels_of, share_name, too_many_repeats
from reportgen.read.columns import names
from reportgen.read.formats import delimited, grid, stray_rows, totals
from reportgen.read.table import SAMPLE_ROWS, Table, in_memory, literal_name, no_rows
from reportgen.result import Finding
from reportgen.sources.source import FOLD, Source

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
        if name in self.combined:
            return sql.struct(*(self.column(part).alias(part) for part in self.combined[name]))
        self.refuse_repeated([name])
        return sql.col(f"c{self.columns.index(name)}")

    def drop_copies(self) -> int:
        """Keep one of the rows that are equal in every cell, and return how many were dropped."""
        before = self.frame
        self.frame = before.dropDuplicates()
        return before.count() - self.frame.count()

    def count_distinct(self, columns: Sequence[str]) -> int:
        return self.frame.select(*map(self.column, columns)).distinct().count() if columns else self.frame.count()

    def distinct(self, column: str) -> pl.Series:
        values = self.frame.select(self.column(column).cast("string").alias("value")).distinct()
        return pl.DataFrame(values.limit(limits.DISTINCT_VALUES).toArrow())["value"].alias(column)

    def parsed(self) -> Self:
        return self

    def shared(self, cleanup: ExitStack, names_runs: str | None = None) -> Self:
        return replace(self, frame=persist_if_allowed(self.frame, cleanup))

    def keeping(self, column: str, values: pl.Series) -> Self:
        rows = self.frame.where(self.column(column).cast("string").isin(values.to_list()))
        return cast(Self, _with_frame(self, self.name, rows, self.columns))

    def alike(self, columns: Sequence[str]) -> bool:
        first, *rest = (self.column(name).cast("string") for name in columns)
        return self.frame.where(~reduce(Column.__and__, (first.eqNullSafe(other) for other in rest))).isEmpty()


def split(table: Table, column: str, keep: bool) -> Shares:
    """Make a table for each repeat that the column names."""
    assert isinstance(table, SparkTable)
    written = table.distinct(column)
    labels = labels_of(written, lambda _: table.name)
    kept = [name for name in table.columns if keep or name != column]
    if labels.n_unique() > limits.RUNS:
        raise too_many_repeats(table.name)

    def share(label: str) -> SparkTable:
        rows = table.frame.where(table.column(column).cast("string").isin(written.filter(labels == label).to_list()))
        frame = rows.select(*(sql.col(f"c{table.columns.index(name)}").alias(f"c{at}") for at, name in enumerate(kept)))
        return _with_frame(table, share_name(table.name, label), frame, kept)

    return {label: partial(share, label) for label in in_order(labels.unique())}


def _of_folds(spark: SparkSession, source: Source, wanted: Collection[str]) -> SparkTable:
    tables = {label: open_table(spark, fold, wanted) for label, fold in source.folds.items()}
    first = next(iter(tables.values()))
    for table in tables.values():
        if table.columns != first.columns:
            raise InputError(f"{table.name}: its columns differ from those of {first.name}.\nWrite the folds alike.")
    frames = (table.frame.withColumn(f"c{len(first.columns)}", sql.lit(label)) for label, table in tables.items())
    return _with_frame(first, source.name, reduce(lambda a, b: a.union(b), frames), [*first.columns, FOLD])


def _with_frame(table: SparkTable, name: str, frame: DataFrame, columns: list[str]) -> SparkTable:
    first = pl.DataFrame(frame.limit(SAMPLE_ROWS).toArrow())
    sample = in_memory(name, table.format, first.rename(dict(zip(first.columns, columns, strict=True))))
    return replace(table.copy(), name=name, columns=columns, peek=sample.peek, fetch=sample.fetch, frame=frame)


def open_table(spark: SparkSession, source: Source, wanted: Collection[str]) -> SparkTable:
    if source.opened:
        return cast(SparkTable, source.opened())
    if source.folds:
        return _of_folds(spark, source, wanted)
    try:
        frame, format, head = _opened(spark, source, grid.HeaderHints(source.options, frozenset(wanted)))
        frame, columns = _plain(frame, wanted)
        first = pl.DataFrame(frame.limit(SAMPLE_ROWS).toArrow())
        if not first.height:
            raise no_rows(source.name)
        findings = _refuse_loose_rows(source.name, frame, head.header) if head else []
    except (PySparkException, Py4JJavaError) as error:
        raise unreadable(source.name, error) from error
    columns, repeated = (head.header.names, head.header.repeated) if head else grid.distinct_names(columns)
    columns = list(map(literal_name, columns))
    table = in_memory(source.name, format, first.rename(dict(zip(first.columns, columns, strict=True))))
    text = delimited.table_of(source.name, head, table.fetch) if head else table
    table = replace(
        table, repeated=repeated, marks=text.marks, decimal=source.options.decimal or text.decimal, findings=findings
    )
    return SparkTable(**vars(table), frame=frame)


def _opened(
    spark: SparkSession, source: Source, hints: grid.HeaderHints
) -> tuple[DataFrame, str, delimited.Head | None]:
    """Return the source's frame, the name of its format and, for a CSV file, what its first lines show."""
    if isinstance(source.frame, DataFrame):
        return source.frame, "Spark frame", None
    if source.address is None:
        raise InputError(
            f"{source.name}: this is not a Spark frame.\nPass spark.createDataFrame(frame), or use `engine: local`."
        )
    pattern, every_file = find_files(spark, source)
    listed = [file for file in every_file if file not in source.skipped]
    if not listed:
        raise no_rows(source.name)
    found = [key for key, (_, ending) in _FORMATS.items() if all(re.search(ending, file, re.I) for file in listed)]
    if not found:
        raise InputError(
            f"{source.name}: the Spark engine reads files named .parquet, .orc, .csv, .tsv or .jsonl, of one kind.\n"
            "Convert it, pass a Spark frame from Python, or use `engine: local`."
        )
    format = found[0]
    format_name, _ = _FORMATS[format]
    reader = spark.read.format(format).option("mode", "FAILFAST").option("mergeSchema", True)
    head = None
    if format == "csv":
        head = _csv_head(spark, source, listed, hints)
        encoding = source.options.encoding or "UTF-8"
        reader = reader.options(header=True, escape='"', sep=head.separator, encoding=encoding)
        # Only several files' headers need comparing, which Spark cannot do if a name is empty, as pandas' index's is.
        reader = reader.option("enforceSchema", len(listed) == 1)
        # With pruning, Spark reads only the cells it needs, and so would not notice a row that is cut off.
        reader = reader.option("columnPruning", False)
    if source.skipped:  # the folders below the base still stand for columns
        base = posixpath.dirname(os.path.commonprefix(every_file))  # noqa: RUF071
        return reader.option("basePath", unquote(base)).load(as_patterns(listed)), f"{format_name}, in Spark", head
    return reader.load(pattern), f"{format_name}, in Spark", head


def _csv_head(spark: SparkSession, source: Source, files: list[str], hints: grid.HeaderHints) -> delimited.Head:
    start = "".join(f"{row[0]}\n" for row in spark.read.text(as_patterns(files)).head(200))
    if "\ufffd" in start and not source.options.encoding:
        raise InputError(
            f"{source.name}: this is not UTF-8 text.\nName its encoding, as in `read: {{encoding: ISO-8859-1}}`."
        )
    head = delimited.read_head(source.name, start.removeprefix("\ufeff"), hints)
    if head.header.cells is None or head.header.start > 1 or len(head.header.cells) != len(head.header.names):
        raise _irregular(source.name, "its first line is not a header of every column")
    return head


def _refuse_loose_rows(name: str, frame: DataFrame, header: grid.Header) -> list[Finding]:
    """Refuse comments, repeated headers and totals. The default engine leaves them out, so they must not count here."""
    first = sql.ltrim(sql.col("c0"))
    for row in frame.where(first.rlike(grid.COMMENT_START) | (first == (header.cells or [""])[0])).head(SAMPLE_ROWS):
        if kind := stray_rows.why_not_data([(cell or "").lstrip(" ") for cell in row], header):
            raise _irregular(name, f"it holds a {kind}")
    ends = ([cell or "" for cell in row] for row in (*frame.head(1), *frame.tail(1)))
    suspects = list(filter(totals.says_total, ends))

    def column_sum(at: int, mark: str) -> tuple[float, int]:
        bare = sql.translate(sql.regexp_replace(f"c{at}", totals.ornaments(mark), ""), mark, ".").try_cast("double")
        total, count = frame.agg(sql.sum(bare), sql.count(bare)).collect()[0]
        of_suspects = list(totals.numbers((cells[at] for cells in suspects), mark))
        return (total or 0) - sum(of_suspects), count - len(of_suspects)

    if any(totals.adds_up(cells, column_sum) for cells in suspects):
        raise _irregular(name, "it starts or ends in a row of totals")
    return [stray_rows.total_as_data(name)] if suspects else []


def _irregular(name: str, why: str) -> InputError:
    return InputError(
        f"{name}: the Spark engine reads only regular CSV, and {why}.\nSave the bare table, or use `engine: local`."
    )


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
