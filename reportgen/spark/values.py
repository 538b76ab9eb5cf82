"""Ids, numbers and classes as Spark expressions, by the rules of `read`."""

from collections.abc import Mapping

import polars as pl
import pyarrow as pa
from pyspark.sql import Column, DataFrame, types
from pyspark.sql import functions as sql

from reportgen import limits
from reportgen.errors import InputError
from reportgen.read.classes import PADDING, WHOLE, Labels, refuse_lists
from reportgen.read.numbers import LARGEST, MISSING, as_numbers
from reportgen.read.table import by_row
from reportgen.spark.files import SparkTable
from reportgen.wording import quoted

MOST_DISTINCT = 3 * limits.CLASSES


def spelled_id(column: Column, kind: types.DataType) -> Column:
    """Text, so that files which store one id in different types still join."""
    if isinstance(kind, types.IntegralType):
        return column.cast("string")
    if isinstance(kind, types.FloatType | types.DoubleType):
        whole = column.try_cast("long")
        return sql.when(whole == column, whole.cast("string")).when(~sql.isnan(column), column.cast("string"))
    text = sql.btrim(column.cast("string"), sql.lit(PADDING))
    return sql.nullif(sql.regexp_replace(text, WHOLE, "$1"), sql.lit(""))


def numbers(table: SparkTable, columns: Mapping[str, Column], role: str) -> list[Column]:
    """Floats in each column's own precision, null where missing, once Spark has checked every cell."""
    kinds = [field.dataType for field in table.frame.select(*columns.values()).schema]
    parsed, faults = [], []
    for (name, column), kind in zip(columns.items(), kinds, strict=True):
        if not isinstance(kind, types.NumericType | types.StringType | types.BooleanType):
            raise InputError(
                f"{table.name}: the column {quoted(name)} holds {kind.simpleString()}, not numbers.\n"
                f"Name the right column for the {role} under `columns`."
            )
        number = column if isinstance(kind, types.FloatType) else column.try_cast("double")
        bad = ~sql.isnan(number) & (sql.abs(number) > LARGEST)
        if isinstance(kind, types.StringType):
            if table.decimal == "either":  # asks, if a point could be marking thousands
                as_numbers(table.sample(name), role, table, by_row(table.name))
            bad |= number.isNull() & ~sql.lower(sql.trim(column)).isin([*MISSING, "none"])
        parsed.append(sql.when(~sql.isnan(number), number))
        faults.append(sql.when(bad, sql.array(sql.lit(name), column.cast("string"))))
    if fault := table.frame.select(sql.coalesce(*faults).alias("fault")).dropna().head():
        name, value = fault[0]
        raise InputError(
            f"{table.name}, column {quoted(name)}: the {role} {quoted(value)} is not a plain, finite number.\n"
            "Correct it, or empty the cell if there is no value."
        )
    return parsed


def number(table: SparkTable, name: str, role: str) -> Column:
    return numbers(table, {name: table.column(name)}, role)[0]


def class_names(table: SparkTable, column: str, role: str, labels: Labels) -> dict[str, str]:
    """The class that each distinct value of the column stands for. Missing values are left out."""
    refuse_lists(table.sample(column), role, table)
    distinct = table.frame.select(table.column(column).cast("string").alias("value")).dropna().distinct()
    written = sorted(row[0] for row in distinct.limit(MOST_DISTINCT + 1).collect())
    if len(written) > MOST_DISTINCT:
        raise InputError(
            f"{table.name}: the {role} {quoted(column)} is over the limit of {limits.CLASSES:,} classes.\n"
            "If it holds measurements, set `task: regression`; otherwise check `columns`."
        )
    read = labels.read(
        pl.Series(column, written, pl.String), role, table, lambda _: f"{table.name}, column {quoted(column)}"
    )
    return {text: name for text, name in zip(written, read, strict=True) if name is not None}


def coded(frame: DataFrame, column: str, codes: Mapping[str, int]) -> DataFrame:
    """The frame with a column of text replaced by codes; null where it has none."""
    pairs = pa.table({column: pa.array(codes, pa.string()), "_code": pa.array(codes.values(), pa.int16())})
    lookup = sql.broadcast(frame.sparkSession.createDataFrame(pairs))
    return frame.join(lookup, column, "left").drop(column).withColumnRenamed("_code", column)
