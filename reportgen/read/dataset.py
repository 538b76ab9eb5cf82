"""The rows that the runs are judged on."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from reportgen.arrays import Array
from reportgen.config import Job, RunSpec, SliceSpec
from reportgen.errors import InputError
from reportgen.read import faults
from reportgen.read.classes import names_in
from reportgen.read.roles import Sheet
from reportgen.read.slices import Slicing, cut
from reportgen.read.table import first_true
from reportgen.read.truth import Truth, TruthReader, gather, open_run
from reportgen.result import Finding, Input
from reportgen.wording import quoted


@dataclass
class Dataset:
    """The rows that have a truth, in the order of their ids, so that no file's order matters."""

    job: Job
    reader: TruthReader
    source: Truth
    order: Array | None
    """The place of each row in `source`; None if they are the same."""
    findings: list[Finding] = field(default_factory=list)
    id_orders: list[tuple[str, int]] = field(default_factory=list)
    """Where the truth has no ids, each run's file that has some, and a hash of their order."""

    @classmethod
    def open(cls, job: Job, reader: TruthReader) -> "Dataset":
        source = gather(job, reader)
        name, ids = source.keys.sheet.table.name, source.keys.ids
        order = None if ids is None or ids.is_sorted() else ids.arg_sort().to_numpy().astype(np.int64)
        dataset = cls(job, reader, source, order)
        if unlabelled := source.values.null_count():
            if unlabelled == len(source.values):
                raise InputError(
                    f"{name}: the truth column {quoted(source.keys.sheet.truth)} is empty.\n"
                    "Fill it in, or name the right one with `columns: {truth: …}`."
                )
            dataset.findings.append(faults.left_unlabelled(name, unlabelled))
            dataset = dataset.narrowed(np.flatnonzero(dataset.truth.is_not_null().to_numpy()))
        return dataset

    def narrowed(self, rows: Array) -> "Dataset":
        order = rows if self.order is None else self.order[rows]
        return Dataset(self.job, self.reader, self.source, order, self.findings)

    def __len__(self) -> int:
        return self.source.keys.count if self.order is None else len(self.order)

    @property
    def name(self) -> str:
        return self.source.keys.sheet.table.name

    @cached_property
    def truth(self) -> pl.Series:
        return self._ordered(self.source.values)

    @cached_property
    def ids(self) -> pl.Series | None:
        return None if self.source.keys.ids is None else self._ordered(self.source.keys.ids)

    @cached_property
    def weights(self) -> Array | None:
        weights = self._required("weight")
        if weights is not None and ((weights < 0).any() or not weights.sum()):
            row = first_true(weights < 0) if (weights < 0).any() else 0
            raise InputError(
                f"{self.source.context['weight'].place(self._origin(row))}: the weight is {weights[row]:g}.\n"
                "Weights must be 0 or more, and not all 0."
            )
        return None if weights is None else weights.to_numpy()

    @cached_property
    def groups(self) -> Array | None:
        """For each row, the rank of its group."""
        groups = self._required("group")
        return None if groups is None else groups.rank("dense").to_numpy().astype(np.int64) - 1

    @cached_property
    def slicings(self) -> list[Slicing]:
        def sliced(spec: SliceSpec) -> Slicing:
            values, table, place = self.source.context[f"slice: {spec.column}"]
            return cut(spec, self._ordered(values), table, lambda row: place(self._origin(row)))

        return [sliced(spec) for spec in self.job.config.slices]

    def fingerprint(self) -> str:
        """The same for the same rows, truth and weights, in any format."""
        digest = hashlib.sha256()
        for column in (self.ids, self.truth, self._required("weight")):
            if column is not None and column.dtype == pl.Enum:
                digest.update("\0".join(names_in(column)).encode())
                column = column.to_physical().cast(pl.UInt16 if len(names_in(column)) < 2**16 else pl.UInt32)
            if column is not None:
                numeric = column.dtype.is_numeric()
                digest.update(
                    np.ascontiguousarray(column.to_numpy()).data if numeric else column.str.join("\0")[0].encode()
                )
        return digest.hexdigest()[:16]

    def describe(self) -> Input | None:
        """The truth file, if there is one."""
        sheet = self.source.keys.sheet
        return None if self.job.truth is None else sheet.table.describe(self.source.keys.count, sheet.roles)

    def all_findings(self) -> list[Finding]:
        """Of the rows left out, and of the file that gave the truth."""
        return [*self.findings, *self.source.keys.sheet.table.findings]

    def row_name(self, row: int) -> str:
        """The row's id, or else its place in the truth's file."""
        return str(self.ids[row]) if self.ids is not None else self.source.place(self._origin(row)).rpartition(", ")[2]

    def sheet(self, run: RunSpec) -> Sheet:
        anchor = self.source.keys.sheet
        return anchor if run is self.source.anchor else open_run(self.job, run, anchor)

    def _required(self, role: str) -> pl.Series | None:
        if role not in self.source.context:
            return None
        values, _, place = self.source.context[role]
        if (values := self._ordered(values)).null_count():
            raise InputError(
                f"{place(self._origin(first_true(values.is_null())))}: the {role} is missing.\nFill it in."
            )
        return values

    def _ordered(self, values: pl.Series) -> pl.Series:
        return values if self.order is None else values.gather(self.order)

    def _origin(self, row: int) -> int:
        return row if self.order is None else int(self.order[row])
