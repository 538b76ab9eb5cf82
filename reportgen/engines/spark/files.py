"""Spark reads and joins every file at once, and a run's rows are then some columns of the joined frame."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial, reduce
from typing import Any, cast

import numpy as np
import polars as pl
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from reportgen.common.arrays import Array
from reportgen.config import SliceSpec
from reportgen.engines.spark import checks, join
from reportgen.engines.spark.batches import Packed, reduce_batches
from reportgen.engines.spark.hashing import hash_further
from reportgen.engines.spark.parse import ColumnReader, StoredFile, survey
from reportgen.engines.spark.rows import ID_HASH, BucketedFrame, Bucketing, SomeRows, SparkRows
from reportgen.engines.spark.session import persist_if_allowed
from reportgen.engines.spark.slices import Coder, CrossCoder, slice_coders
from reportgen.engines.spark.tables import SparkTable, open_table, split
from reportgen.errors import InputError
from reportgen.read.align.answers import shares_its_rows
from reportgen.read.align.dependence import warn_of_dependence
from reportgen.read.align.identity import rounds_advice
from reportgen.read.align.repeats import split_repeats
from reportgen.read.align.rules import bad_weight, counted_once, empty_truth
from reportgen.read.align.truth import stacked
from reportgen.read.columns import roles as column_roles
from reportgen.read.columns.roles import ColumnRoles
from reportgen.read.layout import Field, Layout, RunFile
from reportgen.read.values.classes import Classes
from reportgen.read.values.spelling import Ids
from reportgen.result import Digests, Finding, Slice
from reportgen.sources.job import Job, RunSpec
from reportgen.tally import bucket_count, slice_bucket_count
from reportgen.tally.aligned import ID, AlignedRun, TruthRows


class JoinedFiles:
    """Its dicts of files are keyed by run, with None for a truth file. The file that gives the truth comes first."""

    def __init__(self, job: Job, layout_type: type[Layout[Any]], spark: SparkSession, cleanup: ExitStack) -> None:
        self.job = job = split_repeats(job, layout_type(job, partial(open_table, spark)).open_rows, split)
        self._layout = layout = layout_type(job, partial(open_table, spark))
        tables = {run: layout.open(run) for run in job.runs}
        anchor, first = layout.open_truth(lambda run: layout.run_roles(run, tables[run], None))
        self._roles: dict[RunSpec | None, ColumnRoles] = {anchor: first}
        self._roles |= {run: layout.run_roles(run, table, first) for run, table in tables.items() if run is not anchor}
        truths, self.classes = self._read_truth()
        self._columns = {run: layout.run_columns(run, self._roles[run], self.classes) for run in tables}
        self.files = self._plan(truths)
        self.stored = dict(zip(self._roles, self.files, strict=True))
        self._cleanup = cleanup
        self._packed = self._joined()
        rules = layout.rules(first.table.name)
        try:
            self._findings, file_rows, self.usable_rows = checks.check(self._packed, self.files, rules, layout.unit)
        except InputError:  # comparing whole rows means reading every column, so it waits until an id repeats
            if not (copies := self._drop_copies()):
                raise
            self._packed = self._joined()
            self._findings, file_rows, self.usable_rows = checks.check(self._packed, self.files, rules, layout.unit)
            self._findings += copies
        self.wide = self._packed.rows(join.schema(self.files))
        """The joined rows, as Spark's own. Slices and periods take many passes over them."""
        if job.config.slicings or job.config.time:
            self.wide = persist_if_allowed(self.wide, cleanup)
        warn_of_dependence(job, first, truths[anchor].read(first.table.sample(first.truth or "")))
        self._file_rows = dict(zip(self._roles, file_rows, strict=True))

    def column(self, role: str) -> str | None:
        """Name the frame's column for a role, which is that of the first file to have it."""
        file = checks.holder(self.files, role)
        return file and file.column(role)

    def file_of(self, run: RunSpec) -> tuple[RunFile[Any], pl.Schema]:
        roles = self._roles[run]
        stored = self.stored[run]
        file = RunFile(roles.table, self._file_rows[run], roles.by_role, self._columns[run])
        return file, pl.Schema({name: stored.readers[name].dtype for name in stored.answers})

    def truth_rows(self, source: BucketedFrame, mostly_unlabelled: Sequence[Slice]) -> TruthRows:
        if not source.sizes.whole.total("total"):
            raise InputError(bad_weight((checks.holder(self.files, "weight") or self.files[0]).name, 0))
        anchor, first = next(iter(self._roles.items()))
        return TruthRows(
            rows=self._rows(source, {}),
            name=first.table.name,
            classes=self.classes,
            digests=self._digests(source),
            weighted=source.bucketing.weight is not None,
            input=first.table.describe(self._file_rows[anchor], first.by_role) if self.job.truth else None,
            findings=[*self._findings, *first.table.findings],
            columns=first.table.columns if self.job.truth else (),
            listed=self._file_rows[anchor],
            mostly_unlabelled=mostly_unlabelled,
        )

    def aligned(self, run: RunSpec, source: BucketedFrame) -> AlignedRun[Any]:
        file, schema = self.file_of(run)
        fields = self._fields_of(run)
        operands = [name for name in fields if name not in schema]
        return AlignedRun(run, file, self._rows(source, fields), schema, operands=operands)

    def bucketing(self, rows: int, coders: Sequence[Coder]) -> Bucketing:
        classes = len(self.classes) or 1
        buckets = bucket_count(classes)
        return Bucketing(
            buckets, slice_bucket_count(buckets, rows, classes), self.column("weight"), self.column("group"), coders
        )

    def coders(self, frame: DataFrame, specs: Sequence[SliceSpec]) -> list[Coder]:
        return [coder for spec in specs for coder in self._coders(frame, spec)]

    def bucketed(self, bucketing: Bucketing, runs: Sequence[RunSpec], frame: DataFrame | None = None) -> BucketedFrame:
        """Deal the usable rows into buckets, or those of a share of `wide`; and keep what a task reads of the runs."""
        columns = [column for fields in ({}, *map(self._fields_of, runs)) for column in self._columns_of(fields)]
        if frame is None:
            rows = SomeRows(self._packed, self._packed.partitions, columns, checks.required(self.files))
        else:
            rows = SomeRows(frame, self._packed.partitions, columns, required=[])
        return BucketedFrame.of(rows, bucketing, self._cleanup)

    def _digests(self, source: BucketedFrame) -> Digests:
        """Hash the ids, then also the truth, and then also the weights."""
        truth = self.files[0].column("truth")
        weight = self.column("weight")

        def marks_of(batch: pl.DataFrame) -> Array:
            of_ids = batch[ID_HASH].to_numpy()
            with_truth = hash_further(batch[truth], of_ids)
            with_weights = hash_further(batch[weight], with_truth) if weight else with_truth
            return np.array([np.bitwise_xor.reduce(hashes) for hashes in (of_ids, with_truth, with_weights)])

        hashed = source.packed.select(ID_HASH, truth, *filter(None, [weight]))
        marks = reduce_batches(hashed, marks_of, lambda a, b: a ^ b)  # which does not depend on the rows' order
        rows = int(source.sizes.whole.total("rows"))
        return Digests(*(hashlib.sha256(f"{rows} {mark}".encode()).hexdigest()[:16] for mark in marks.view(np.int64)))

    def _joined(self) -> Packed:
        tables = [cast(SparkTable, roles.table) for roles in self._roles.values()]
        return join.join(self.files, tables).persisted(self._cleanup)

    def _drop_copies(self) -> list[Finding]:
        """Drop the rows that are copies of others from the files in which an id repeats."""
        counts = self._packed.rows(pl.Schema({file.column("count"): pl.Int64 for file in self.files}))
        most = counts.agg(*map(sql.max, counts.columns)).collect()[0]
        tables = [roles.table for roles, count in zip(self._roles.values(), most, strict=True) if (count or 0) > 1]
        dropped = {table.name: table.drop_copies() for table in tables if isinstance(table, SparkTable)}
        return [counted_once(name, count) for name, count in dropped.items() if count]

    def _read_truth(self) -> tuple[dict[RunSpec | None, ColumnReader], Classes]:
        """Classes are stored by their codes, which the fingerprint hashes. Over time, any run may add to the truth."""
        is_over_time = bool(self.job.config.time)
        giving = [(run, file) for run, file in self._roles.items() if file.truth]
        giving = giving if is_over_time and not self.job.truth else giving[:1]
        readers = {
            run: survey(file.table, {"truth": Field(file.truth or "", "truth", self._layout.truth)})["truth"]
            for run, file in giving
        }
        first = giving[0][1]
        truth = reduce(stacked, (reader.read(reader.exemplars) for reader in readers.values()))
        if truth.dtype == pl.Enum([]):
            if is_over_time:
                return readers, Classes()
            raise empty_truth(first.table.name, first.truth)
        classes = self._layout.classes(truth, first.table.name)
        if len(classes):
            readers = {run: replace(reader, dtype=pl.Enum(classes.names)) for run, reader in readers.items()}
        return readers, classes

    def _plan(self, truths: Mapping[RunSpec | None, ColumnReader]) -> list[StoredFile]:
        """Say what is taken from each file, the truth's first."""
        files = list(self._roles.values())
        column_roles.require_context(self._layout.job, files)
        for file in files:
            if file.id is None and len(files) > 1:
                raise InputError(
                    f"{file.table.name}: it has no id, and Spark keeps no order of rows to match them by.\n"
                    "Add an id column, or name it with `columns: {id: …}`."
                )
        integer_ids = all(file.id and file.table.sample(file.id).dtype.is_integer() for file in files)
        is_one_set = not self.job.config.time
        planned: list[StoredFile] = []
        for at, (run, file) in enumerate(self._roles.items()):
            table = file.table
            readers = {"truth": truths[run]} if run in truths else {}
            fields = {
                role: Field(column, role, Ids() if role == "id" else self._layout.type_of(role))
                for role, column in file.by_role.items()
                if role not in readers
                and not (role.startswith("slice") and checks.holder(planned, role) and is_one_set)
            }
            answers = self._columns[run].fields if run else {}
            operands = self._layout.operands(table)
            readers |= survey(table, {**fields, **answers, **operands})
            stored = {
                name: replace(reader, dtype=_stored_type(name, reader.dtype, integer_ids))
                for name, reader in readers.items()
            }
            advice = rounds_advice(table, table.stored([file.id]))
            may_have_gaps = run is not None and not is_one_set and shares_its_rows(run, file)
            planned.append(
                StoredFile(table.name, f"f{at}_", stored, list(answers), advice, list(operands), may_have_gaps)
            )
        return planned

    def _coders(self, frame: DataFrame, spec: SliceSpec) -> Sequence[Coder]:
        columns = []
        for column in self.job.config.columns_of(spec):
            role = column_roles.slice_role(column.column)
            file = checks.holder(self.files, role)
            assert file is not None
            coders = slice_coders(self.job, frame, file.column(role), column, spec.column, file.readers[role])
            columns.append(list(coders))
        if not spec.cross:
            return columns[0]
        kinds = [False, True] if any(len(column) > 1 for column in columns) else [False]
        return [CrossCoder.of(self.job, frame, spec, columns, lumped) for lumped in kinds]

    def _fields_of(self, run: RunSpec) -> dict[str, StoredFile]:
        """Name the run's answers and the columns that formulas use, each with the file that holds it."""
        stored = self.stored[run]
        operands = {name: holder for holder in (self.stored.get(None, stored), stored) for name in holder.operands}
        return dict.fromkeys(stored.answers, stored) | operands

    def _columns_of(self, fields: Mapping[str, StoredFile]) -> list[str]:
        """List the joined columns from which a task's rows are made."""
        ids = ["id"] if fields and self.job.config.own_metrics else []
        columns = (column for name, file in fields.items() for column in file.columns(name))
        return [*ids, *self.files[0].columns("truth"), *columns]

    def _rows(self, source: BucketedFrame, fields: Mapping[str, StoredFile]) -> SparkRows[pl.DataFrame]:
        """`fields` has the file that holds each."""
        # `convert` is sent to the workers, so it must not refer to `self`.
        first = self.files[0]
        encode = self._layout.encode
        classes = self.classes
        columns = self._columns_of(fields)
        ids = {"id"}.intersection(columns)

        def convert(batch: pl.DataFrame) -> pl.DataFrame:
            truth = encode(first.restore("truth", batch), classes).alias("truth")
            answers = (file.restore(name, batch) for name, file in fields.items())
            return pl.DataFrame([*answers, truth, *(batch[name].alias(ID) for name in ids)])

        return SparkRows(source, columns, convert)


def _stored_type(name: str, dtype: pl.DataType, integer_ids: bool) -> pl.DataType:
    """Ids are text, so that files which store one id in different types still join; but integers join faster."""
    if name in ("id", "group", "fold"):
        return pl.Int64() if name == "id" and integer_ids else pl.String()
    if name.startswith("slice") and not dtype.is_float():
        return pl.Int64() if dtype.is_integer() else pl.String()
    return dtype
