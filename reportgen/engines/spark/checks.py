"""Holding the joined rows to the alignment rules."""

from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl
from pyspark.sql import DataFrame

from reportgen.common.wording import quoted
from reportgen.engines.spark.batches import Packed, reduce_batches
from reportgen.engines.spark.parse import StoredFile
from reportgen.errors import InputError
from reportgen.read.align import rules as alignment_rules
from reportgen.read.align.rules import AlignmentRules, Mismatch, enforce
from reportgen.result import Finding


def usable(wide: DataFrame, files: Sequence[StoredFile]) -> DataFrame:
    """Keep the rows that have a truth, which the first file gives, and an answer from every run."""
    return wide.dropna(subset=required(files))


def check(
    wide: Packed, files: Sequence[StoredFile], rules: AlignmentRules, unit: str
) -> tuple[list[Finding], Sequence[int], int]:
    """Enforce the alignment rules. Return the findings, each file's number of rows, and how many are usable."""
    mismatches, file_rows, kept, labelled = reduce_batches(wide, partial(_check_batch, files, rules))
    findings = enforce(mismatches)
    if not rules.is_over_time:
        findings += alignment_rules.common_rows(kept, labelled, unit)
    return findings, file_rows, kept


def holder(files: Sequence[StoredFile], role: str) -> StoredFile | None:
    """Find the first file that has the role; the others' copies must agree with it."""
    return next((file for file in files if role in file.readers), None)


def required(files: Sequence[StoredFile]) -> list[str]:
    """List the columns that a usable row has."""
    answers = (column for file in files for name in file.answers for column in file.columns(name))
    return [files[0].column("truth"), *answers]


def _check_batch(
    files: Sequence[StoredFile], rules: AlignmentRules, batch: pl.DataFrame
) -> tuple[tuple[Mismatch, ...], tuple[int, ...], int, int]:
    """Return the batch's mismatches, each file's number of rows, and how many rows are usable and labelled."""
    for file in files:
        faults = batch[file.column("fault")].drop_nulls()
        if len(faults):
            raise InputError(faults[0])
    first = files[0]
    kept = batch.drop_nulls(required(files))
    mismatches = [
        *(mismatch for file in files for mismatch in _id_mismatches(file, batch)),
        rules.unlabelled(first.name, _rows_of(first, batch)[first.column("truth")].is_null()),
        *(mismatch for file in files for mismatch in _row_mismatches(files, rules, file, batch)),
    ]
    for role in ("weight", "group"):
        if holding := holder(files, role):
            values = kept[holding.column(role)]
            mismatches.append(alignment_rules.unusable(role, values, partial(_place, holding, kept)))
    giving_truth = [first] if rules.has_truth_file else files
    truths = [file.column("truth") for file in giving_truth if "truth" in file.readers]
    labelled = batch.select(pl.any_horizontal(pl.col(truths).is_not_null()).sum()).item()
    return tuple(mismatches), tuple(int(batch[file.column("count")].sum()) for file in files), kept.height, labelled


def _id_mismatches(file: StoredFile, batch: pl.DataFrame) -> Iterator[Mismatch]:
    rows = _rows_of(file, batch)
    column = file.readers["id"].field.column if "id" in file.readers else ""
    ids = rows["id"]
    repeats = rows[file.column("count")] > 1
    yield alignment_rules.empty_ids(ids, column, lambda _: file.name)
    yield Mismatch.error(
        repeats, lambda row: alignment_rules.repeated_id(file.name, ids[row], column, also=file.if_repeated)
    )


def _row_mismatches(
    files: Sequence[StoredFile], rules: AlignmentRules, file: StoredFile, batch: pl.DataFrame
) -> Iterator[Mismatch]:
    first = files[0]
    in_file = _rows_of(file, batch)
    extra = in_file.filter(pl.col(first.column("count")).is_null())
    yield from rules.extra(file.name, extra["id"], file.restore("truth", extra) if "truth" in file.readers else None)

    for role in ("truth", "weight", "group"):
        original = holder(files, role)
        if role in file.readers and original is not None and original is not file:
            both = _rows_of(original, in_file)
            ours = original.restore(role, both)
            theirs = file.restore(role, both)
            yield rules.conflicts(file.readers[role].field.type, role, ours, theirs, lambda _: file.name, both["id"])

    labelled = batch.drop_nulls(first.column("truth"))
    yield rules.absent(file.name, labelled[file.column("count")].is_null(), labelled["id"].item)
    rows = _rows_of(file, labelled.clear() if file.may_have_gaps else labelled)
    given = pl.DataFrame([file.restore(name, rows) for name in file.answers])
    yield rules.gaps(given, lambda name, _: (file.readers[name].field.column, None), partial(_place, file, rows))


def _rows_of(file: StoredFile, batch: pl.DataFrame) -> pl.DataFrame:
    return batch.drop_nulls(file.column("count"))


def _place(file: StoredFile, rows: pl.DataFrame, row: int) -> str:
    return f"{file.name}, id {quoted(rows['id'][row])}"
