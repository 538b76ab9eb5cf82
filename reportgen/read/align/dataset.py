"""The rows that the runs are judged on, in memory."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from reportgen.common.arrays import Array
from reportgen.errors import InputError
from reportgen.read.align.rules import bad_weight, empty_truth, enforce, unusable
from reportgen.read.align.truth import SourcedColumn, Truth
from reportgen.read.columns.roles import FACTS_ROLE, slice_role
from reportgen.read.table import take_rows
from reportgen.read.values.classes import names_in
from reportgen.result import Digests


@dataclass(frozen=True)
class Dataset:
    """The rows that have a truth, in the order of their ids, so that no file's order matters."""

    source: Truth
    order: Array | None
    """The place of each row in `source`; None if they are the same."""

    @classmethod
    def of(cls, source: Truth) -> "Dataset":
        truth = source.columns["truth"].values
        dataset = cls.of_every_row(source)
        if truth.null_count() == len(truth):
            raise empty_truth(dataset.name, source.keys.roles.truth)
        if truth.has_nulls():
            return dataset.narrowed(np.flatnonzero(dataset.column("truth").values.is_not_null().to_numpy()))
        return dataset

    @classmethod
    def of_every_row(cls, source: Truth) -> "Dataset":
        """Take the rows without a truth too."""
        ids = source.keys.ids
        return cls(source, None if ids is None or ids.is_sorted() else ids.arg_sort().to_numpy().astype(np.int64))

    def where(self, is_kept: Array) -> "Dataset":
        return self if is_kept.all() else self.narrowed(pl.Series(is_kept).arg_true().to_numpy().view(np.int32))

    def __len__(self) -> int:
        return self.source.keys.count if self.order is None else len(self.order)

    @property
    def name(self) -> str:
        return self.source.keys.roles.table.name

    def narrowed(self, rows: Array) -> "Dataset":
        return Dataset(self.source, rows if self.order is None else self.order[rows])

    def without_slices(self) -> "Dataset":
        """Drop the slice columns, which take much memory and are not needed once they are cut."""
        kept = {role: column for role, column in self.source.columns.items() if not role.startswith(slice_role(""))}
        return Dataset(replace(self.source, columns=kept), self.order)

    def column(self, role: str) -> SourcedColumn:
        values, table, place = self.source.columns[role]
        return SourcedColumn(self._ordered(values), table, lambda row: place(self._origin(row)))

    def facts(self) -> list[pl.Series]:
        return self.column(FACTS_ROLE).values.struct.unnest().get_columns() if FACTS_ROLE in self.source.columns else []

    def operands(self) -> list[pl.Series]:
        return list(map(self._ordered, self.source.operands.values()))

    def weights(self) -> Array | None:
        weights = self._required("weight")
        if weights is not None and not weights.sum():
            raise InputError(bad_weight(self.column("weight").place(0), 0))
        return None if weights is None else weights.to_numpy()

    def groups(self) -> Array | None:
        """Return the rank of each row's group."""
        groups = self._required("group")
        return None if groups is None else groups.rank("dense").to_numpy().astype(np.int64) - 1

    def digests(self) -> Digests:
        """Hash the ids, then the truth, then the weights, alike for any file format. History files hold the results."""
        ids = self.source.keys.ids
        truth = self.column("truth").values
        frame = pl.DataFrame({"truth": truth} if ids is None else {"unit": self._ordered(ids), "truth": truth})
        if truth.dtype == pl.List:
            frame = frame.explode("truth", empty_as_null=True).unnest("truth")
        weights = self._required("weight")
        columns = frame.get_columns()
        if weights is not None:
            columns.append(weights)
        digest = hashlib.sha256()
        so_far = []
        for column in columns:
            if column.dtype == pl.Enum:
                digest.update("\0".join(names_in(column)).encode())
                column = column.to_physical().cast(pl.UInt16 if len(names_in(column)) < 2**16 else pl.UInt32)
            if column.dtype.is_numeric():
                digest.update(np.ascontiguousarray(column.to_numpy()).data)
            else:
                digest.update(column.str.join("\0")[0].encode())
            so_far.append(digest.hexdigest()[:16])
        return Digests(None if ids is None else so_far[0], so_far[frame.width - 1], so_far[-1])

    def row_name(self, row: int) -> str:
        """Return the row's id, or else its place in the truth's file."""
        origin = self._origin(row)
        if self.source.keys.ids is not None:
            return str(self.source.keys.ids[origin])
        return self.source.columns["truth"].place(origin).rpartition(", ")[2]

    def _required(self, role: str) -> pl.Series | None:
        if role not in self.source.columns:
            return None
        values, _, place = self.column(role)
        enforce([unusable(role, values, place)])
        return values

    def _ordered(self, values: pl.Series) -> pl.Series:
        return values if self.order is None else take_rows(values, self.order)

    def _origin(self, row: int) -> int:
        return row if self.order is None else int(self.order[row])
