"""Reading the true numbers and each run's predictions."""

from dataclasses import dataclass

import polars as pl

from reportgen.arrays import Array
from reportgen.config import RunSpec
from reportgen.read import columns, names
from reportgen.read.align import align
from reportgen.read.dataset import Dataset
from reportgen.read.numbers import as_numbers
from reportgen.read.roles import Sheet
from reportgen.read.table import Place, Rows, Table
from reportgen.result import Finding, Input


@dataclass(frozen=True)
class NumberTruth:
    numeric: bool = True

    def read(self, values: pl.Series, table: Table, place: Place) -> pl.Series:
        return _numbers(values, "truth", table, place)

    def differ(self, a: pl.Series, b: pl.Series) -> pl.Series:
        """Files may round one truth differently, but not by enough to show in a metric."""
        slack = 1e-6 * a.abs().clip(upper_bound=a.to_frame().std().item() or 0.0)
        single = (a.cast(pl.Float32).cast(pl.Float64) == b) | (b.cast(pl.Float32).cast(pl.Float64) == a)
        return ~(((a - b).abs() <= slack) | single).fill_null(False)


@dataclass(frozen=True)
class Reading:
    predicted: Array
    rows: Array | None
    input: Input
    findings: list[Finding]


def prediction_column(sheet: Sheet) -> str:
    free = sheet.free
    hinted = [column for column in free if names.hints_at(column, "prediction")]
    found = (
        sheet.named.get("prediction")
        or columns.only(sheet.table, "prediction", names.candidates(free, "prediction") or hinted)
        or sheet.either
        or (free[0] if len(free) == 1 else columns.only(sheet.table, "prediction", names.candidates(free, "score")))
    )
    if not found:
        raise columns.not_found(sheet.table, "prediction")
    return str(found)


def read_run(dataset: Dataset, run: RunSpec) -> Reading:
    sheet = dataset.sheet(run)
    table, column = sheet.table, prediction_column(sheet)

    def parse(rows: Rows) -> pl.DataFrame:
        return _numbers(rows.frame[column], "prediction", table, rows.place).to_frame()

    aligned = align(dataset, run, sheet, [column], [column], parse)
    described = table.describe(aligned.file_rows, sheet.roles | {"prediction": column})
    return Reading(aligned.frame.to_series().to_numpy(), aligned.rows, described, table.findings)


def _numbers(values: pl.Series, role: str, table: Table, place: Place) -> pl.Series:
    if isinstance(values.dtype, pl.List) and (values.list.len() == 1).all():  # a network's one output
        values = values.list.first()
    elif isinstance(values.dtype, pl.Array) and values.dtype.size == 1:
        values = values.arr.first()
    return as_numbers(values, role, table, place).cast(pl.Float64)
