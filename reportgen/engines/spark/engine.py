"""Spark reads and joins every file at once, and a run's rows are then some columns of the joined frame."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import polars as pl
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from reportgen.config import Job, RunSpec
from reportgen.engines.spark import join
from reportgen.engines.spark.parse import ColumnReader, StoredFile, parse, survey
from reportgen.engines.spark.rows import BucketedFrame, Bucketing, SparkRows
from reportgen.engines.spark.session import Session
from reportgen.engines.spark.slices import slice_coder
from reportgen.engines.spark.tables import SparkTable, open_table
from reportgen.errors import InputError
from reportgen.read.alignment_rules import bad_weight, empty_truth
from reportgen.read.columns import roles as column_roles
from reportgen.read.columns.roles import ColumnRoles
from reportgen.read.layout import Field, Layout, RunColumns
from reportgen.read.values.classes import Classes
from reportgen.read.values.spelling import Ids
from reportgen.tally.buckets import bucket_count, slice_bucket_count
from reportgen.tasks.base import AlignedRun, RunFile, TruthRows


class _File(NamedTuple):
    roles: ColumnRoles
    columns: RunColumns | None = None

    @property
    def table(self) -> SparkTable:
        assert isinstance(self.roles.table, SparkTable)
        return self.roles.table


class SparkEngine:
    workers = 1

    def __init__(self, job: Job, layout_type: type[Layout[Any]], session: Session) -> None:
        self._layout = layout = layout_type(job, partial(open_table, session.spark))
        tables = {run: layout.open(run) for run in job.runs}
        anchor, roles = layout.open_truth(lambda run: layout.run_roles(run, tables[run], None))
        first = _File(roles)
        truth, self._classes = self._read_truth(first)
        self._files = {anchor: first}
        for run, table in tables.items():
            roles = first.roles if run is anchor else layout.run_roles(run, table, first.roles)
            self._files[run] = _File(roles, layout.run_columns(run, roles, self._classes))
        self._joined = dict(zip(self._files, self._plan(truth), strict=True))
        joined = list(self._joined.values())
        frames = [parse(file.table, own.stored) for file, own in zip(self._files.values(), joined, strict=True)]
        wide = session.cached(join.join([own.stored for own in joined], frames))
        findings, file_rows = join.check(wide, joined, layout.rules(first.table.name), layout.unit)
        self._file_rows = dict(zip(self._files, file_rows, strict=True))
        self._source, fingerprint = self._bucketed(join.usable(wide, joined), joined)
        self.truth = TruthRows(
            rows=self._rows(None),
            name=first.table.name,
            classes=self._classes,
            fingerprint=fingerprint,
            weighted=self._source.bucketing.weight is not None,
            input=first.table.describe(file_rows[0], first.roles.by_role) if job.truth else None,
            findings=[*findings, *first.table.findings],
        )

    def align(self, run: RunSpec) -> AlignedRun[Any]:
        (roles, columns), joined = self._files[run], self._joined[run]
        assert columns is not None
        schema = pl.Schema({name: joined.stored.readers[name].dtype for name in joined.answers})
        return AlignedRun(
            run, RunFile(roles.table, self._file_rows[run], roles.by_role, columns), self._rows(joined), schema
        )

    def _read_truth(self, file: _File) -> tuple[ColumnReader, Classes]:
        """Classes are stored by their codes, which the fingerprint hashes."""
        reader = survey(file.table, {"truth": Field(file.roles.truth or "", "truth", self._layout.truth)})["truth"]
        if reader.dtype == pl.Enum([]):
            raise empty_truth(file.table.name, file.roles.truth)
        classes = self._layout.classes(reader.read(reader.exemplars), file.table.name)
        return replace(reader, dtype=pl.Enum(classes.names)) if len(classes) else reader, classes

    def _plan(self, truth: ColumnReader) -> list[join.JoinedFile]:
        """What is taken from each file, the truth's first."""
        job, files, planned = self._layout.job, list(self._files.values()), list[join.JoinedFile]()
        wanted = column_roles.all_context_names(job)
        for role in (role for role in wanted if not any(role in file.roles.context for file in files)):
            seen = (column for file in files for column in file.table.columns)
            raise column_roles.no_context_column(job, role, wanted[role], seen)
        for file in (file for file in files if file.roles.id is None and len(files) > 1):
            raise InputError(
                f"{file.table.name}: it has no id, and Spark keeps no order of rows to match them by.\n"
                "Add an id column, or name it with `columns: {id: …}`."
            )
        whole = all(file.roles.id and file.table.sample(file.roles.id).dtype.is_integer() for file in files)
        for at, file in enumerate(files):
            table, answers = file.table, file.columns.fields if file.columns else {}
            fields = {
                role: Field(column, role, Ids() if role == "id" else self._layout.type_of(role))
                for role, column in file.roles.by_role.items()
                if (role != "truth" or at) and not (role.startswith("slice") and join.holder(planned, role))
            }
            readers = ({} if at else {"truth": truth}) | survey(table, {**fields, **answers})
            stored = {name: replace(own, dtype=_stored_type(name, own.dtype, whole)) for name, own in readers.items()}
            planned.append(join.JoinedFile(StoredFile(table.name, f"f{at}_", stored), list(answers)))
        return planned

    def _bucketed(self, frame: DataFrame, files: Sequence[join.JoinedFile]) -> tuple[BucketedFrame, str]:
        """With the test set's fingerprint."""
        holders = {role: join.holder(files, role) for role in ("truth", "weight", "group")}
        truth, weight, group = (file and file.column(role) for role, file in holders.items())
        marks = sql.xxhash64(sql.col("id").cast("string"), *filter(None, [truth, weight]))
        rows, mark, total = frame.agg(sql.count("*"), sql.bit_xor(marks), sql.sum(weight or sql.lit(1))).collect()[0]
        if not total:
            raise InputError(bad_weight((join.holder(files, "weight") or files[0].stored).name, 0))
        coders = []
        for spec in self._layout.job.config.slices:
            if file := join.holder(files, role := column_roles.slice_role(spec)):
                coders.append(slice_coder(frame, file.column(role), spec, file.readers[role]))
        buckets = bucket_count(len(self._classes) or 1)
        bucketing = Bucketing(buckets, slice_bucket_count(buckets, rows, len(self._classes) or 1), weight, coders)
        return BucketedFrame.of(frame, bucketing, group), hashlib.sha256(f"{rows} {mark}".encode()).hexdigest()[:16]

    def _rows(self, run: join.JoinedFile | None) -> SparkRows[pl.DataFrame]:
        first, encode, classes = next(iter(self._joined.values())).stored, self._layout.encode, self._classes
        file, answers = run or (first, [])

        def convert(batch: pl.DataFrame) -> pl.DataFrame:
            truth = encode(first.restore("truth", batch), classes).alias("truth")
            return pl.DataFrame([*(file.restore(name, batch) for name in answers), truth])

        columns = [*first.columns("truth"), *(column for name in answers for column in file.columns(name))]
        return SparkRows(self._source, columns, convert)


def _stored_type(name: str, dtype: pl.DataType, integer_ids: bool) -> pl.DataType:
    """Ids are text, so that files which store one id in different types still join; but integers join faster."""
    if name in ("id", "group"):
        return pl.Int64() if name == "id" and integer_ids else pl.String()
    if name.startswith("slice") and not dtype.is_float():
        return pl.Int64() if dtype.is_integer() else pl.String()
    return dtype
