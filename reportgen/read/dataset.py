"""The rows that the runs are judged on, and each run's answers lined up with them."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from reportgen.arrays import Array
from reportgen.config import Job, RunSpec
from reportgen.errors import InputError
from reportgen.read import faults, join
from reportgen.read.classes import as_text, names_in
from reportgen.read.roles import Sheet
from reportgen.read.slices import Slicing, cut
from reportgen.read.table import Rows, first_true
from reportgen.read.truth import Truth, TruthReader, gather, open_run, read_context, reordered
from reportgen.result import Finding, Input
from reportgen.wording import quoted


@dataclass(frozen=True)
class Aligned:
    """A run's answers, one per row of the dataset, or per row in `rows` if it lacks some."""

    frame: pl.DataFrame
    rows: Array | None
    file_rows: int


@dataclass
class Dataset:
    """The rows that have a truth, in the order of their ids, so that no file's order matters."""

    job: Job
    reader: TruthReader
    source: Truth
    order: Array | None
    """The place of each row in `source`; None if they are the same."""
    findings: list[Finding] = field(default_factory=list)
    _id_orders: list[tuple[str, int]] = field(default_factory=list)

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
                f"{self.source.context['weight'][2](self._origin(row))}: the weight is {weights[row]:g}.\n"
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
        found = [(spec, *self.source.context[f"slice: {spec.column}"]) for spec in self.job.config.slices]
        return [
            cut(self._ordered(values), spec, table, lambda row, at=place: at(self._origin(row)))  # type: ignore[misc]
            for spec, values, table, place in found
        ]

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
                    np.ascontiguousarray(column.to_numpy()).data
                    if numeric
                    else column.str.join("\0")[0].encode()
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
        return (
            str(self.ids[row])
            if self.ids is not None
            else self.source.place(self._origin(row)).rpartition(", ")[2]
        )

    def sheet(self, run: RunSpec) -> Sheet:
        anchor = self.source.keys.sheet
        return anchor if run is self.source.anchor else open_run(self.job, run, anchor)

    def align(
        self,
        run: RunSpec,
        sheet: Sheet,
        columns: Sequence[str],
        numeric: Collection[str],
        parse: Callable[[Rows], pl.DataFrame],
    ) -> Aligned:
        """Load the run's answer columns, check the file against the truth, and parse the rows that count."""
        is_anchor = sheet is self.source.keys.sheet
        shared = {} if is_anchor else {r: c for r, c in sheet.context.items() if r in ("weight", "group")}
        extra = [] if is_anchor else [sheet.id, sheet.truth, *shared.values()]
        exact = {sheet.id, shared.get("group"), None if self.reader.numeric else sheet.truth}
        rows = sheet.table.load(
            [*extra, *columns],
            {*numeric, *([sheet.truth] if self.reader.numeric and sheet.truth else [])}
            - {c for c in exact if c},
        )
        count = rows.frame.height
        found = self._match(run, sheet, rows)
        if not is_anchor:
            self._check_agreement(sheet, rows, found, shared)
        found = self.order if found is None else found if self.order is None else found[self.order]
        present = None
        if found is not None and (absent := found == join.ABSENT).any():
            if self.job.config.rows == "same":
                raise faults.lacks_rows(
                    sheet.table.name, int(absent.sum()), self.name, self.row_name(int(absent.argmax()))
                )
            present = np.flatnonzero(~absent)
            found = found[present]
        rows = Rows(rows.frame[list(dict.fromkeys(columns))], rows.place)
        rows = rows if found is None else reordered(rows, found)
        return self._without_gaps(
            sheet, rows, parse(rows) if rows.frame.height else rows.frame, present, count
        )

    def _match(self, run: RunSpec, sheet: Sheet, rows: Rows) -> Array | None:
        keys, count = self.source.keys, rows.frame.height
        span = self.source.spans.get(run, range(count) if sheet is keys.sheet else None)
        if span is not None and len(span) == count:
            if count == keys.count:
                return None
            found = np.full(keys.count, join.ABSENT)
            found[span.start : span.stop] = np.arange(count)
            return found
        if keys.ids is None and sheet.id is not None:
            self._check_one_order(sheet, rows)
        return join.match(keys, sheet, rows)

    def _check_one_order(self, sheet: Sheet, rows: Rows) -> None:
        """A truth without ids fits only one order of the rows."""
        assert sheet.id is not None
        ids = as_text(join.checked_ids(rows, sheet.id))
        self._id_orders.append((sheet.table.name, hash(ids.str.join("\0")[0])))
        if len({order for _, order in self._id_orders}) > 1:
            raise InputError(
                f"{sheet.table.name}: its ids differ from those of {self._id_orders[0][0]}, or their order does, "
                f"and {self.name} has no ids to match them by.\nAdd the id column to {self.name}."
            )

    def _check_agreement(self, sheet: Sheet, rows: Rows, found: Array | None, shared: dict[str, str]) -> None:
        source, table = self.source, sheet.table
        both = None if found is None else np.flatnonzero(found != join.ABSENT)
        if found is not None and both is not None:
            self._check_extra_rows(sheet, rows, found[both])
            rows = Rows(
                rows.frame.select(rows.frame[c] for c in dict.fromkeys([sheet.truth, *shared.values()]) if c),
                rows.place,
            )
            if not rows.frame.width or not len(both):
                return
            rows = reordered(rows, found[both])
        for role, column in {"truth": sheet.truth, **shared}.items():
            if column is None:
                continue
            values = rows.frame[column]
            if (
                role == "truth"
                and both is None
                and source.written is not None
                and values.equals(source.written, check_dtypes=True)
            ):
                continue
            ours = source.values if role == "truth" else source.context[role][0]
            ours = ours if both is None else ours[both]
            if role == "truth":
                theirs = self.reader.read(values, table, rows.place)
                odd = self.reader.differ(ours, theirs)
                odd = (
                    odd & theirs.is_not_null() & ours.is_not_null()
                    if self.job.truth
                    else odd & theirs.is_not_null()
                )
            else:
                theirs = read_context(role, values, table, rows.place)
                odd = (
                    ~ours.is_close(theirs, rel_tol=1e-6)
                    if role == "weight"
                    else as_text(ours) != as_text(theirs)
                )
            if odd.any():
                row = first_true(odd)
                ids = source.keys.ids
                subject = (
                    "this row"
                    if ids is None
                    else f"the id {quoted(ids[row if both is None else int(both[row])])}"
                )
                raise faults.disagreement(
                    rows.place(row), role, subject, theirs[row], self.name, ours[row], int(odd.sum())
                )

    def _check_extra_rows(self, sheet: Sheet, rows: Rows, matched: Array) -> None:
        if sheet.id is None or not (extra := rows.frame.height - len(matched)):
            return
        if self.job.truth is None and sheet.truth is not None:
            unmatched = np.ones(rows.frame.height, bool)
            unmatched[matched] = False
            labelled = self.reader.read(
                rows.frame[sheet.truth], sheet.table, rows.place
            ).is_not_null() & pl.Series(unmatched)
            if labelled.any():
                example = rows.frame[sheet.id][first_true(labelled)]
                raise faults.lacks_rows(self.name, int(labelled.sum()), sheet.table.name, example)
        sheet.table.findings.append(faults.left_unlabelled(sheet.table.name, extra))

    def _without_gaps(
        self, sheet: Sheet, rows: Rows, frame: pl.DataFrame, present: Array | None, count: int
    ) -> Aligned:
        if gappy := [column for column in frame if column.null_count()]:
            gaps = pl.DataFrame(gappy).select(pl.any_horizontal(pl.all().is_null())).to_series()
            if self.job.config.rows == "same":
                row = first_true(gaps)
                column = next(column.name for column in gappy if column[row] is None)
                column = column if column in rows.frame.columns else rows.frame.columns[-1]
                raise faults.no_answer(rows.place(row), column, rows.frame[column][row], int(gaps.sum()))
            kept = np.flatnonzero(~gaps.to_numpy())
            frame, present = frame[kept], kept if present is None else present[kept]
        if not frame.height:
            raise InputError(
                f"{sheet.table.name}: none of its rows has both an answer and a truth in {self.name}.\n"
                "Check that the files hold the same ids, spelled alike."
            )
        return Aligned(frame, present, count)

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
