"""Gathering the truth, with its ids, weights, groups and slice columns, from whichever files hold them."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from reportgen.arrays import Array
from reportgen.config import Job, RunSpec
from reportgen.errors import InputError
from reportgen.read import columns, faults, join, roles
from reportgen.read.classes import as_text, spelled_ids
from reportgen.read.numbers import as_numbers
from reportgen.read.open import open_table
from reportgen.read.roles import Sheet
from reportgen.read.table import Place, Rows, Table, first_true
from reportgen.wording import quoted


class TruthReader(Protocol):
    """What a task knows about its kind of truth."""

    @property
    def numeric(self) -> bool: ...

    def read(self, values: pl.Series, table: Table, place: Place) -> pl.Series:
        """The truth in one spelling, null where it is missing."""

    def differ(self, a: pl.Series, b: pl.Series) -> pl.Series:
        """Row by row, whether two files disagree."""


class Context(NamedTuple):
    """A column of weights, groups or slices, and where it came from."""

    values: pl.Series
    table: Table
    place: Place


@dataclass
class Truth:
    """Every row that any file has a truth column for, in the order first met."""

    keys: join.Keys
    values: pl.Series
    written: pl.Series | None
    place: Place
    anchor: RunSpec | None
    """The run whose file gave the truth, when there is no truth file."""
    context: dict[str, Context] = field(default_factory=dict)
    spans: dict[RunSpec, range] = field(default_factory=dict)
    """Where the rows of each run stand, when runs have their own rows and no ids."""


def open_run(job: Job, run: RunSpec, anchor: Sheet | None) -> Sheet:
    return roles.run_sheet(job, run, open_table(run.source, roles.wanted_names(job, run)), anchor)


def gather(job: Job, reader: TruthReader) -> Truth:
    anchor, sheet = _first_with_truth(job)
    truth = _load(sheet, reader, anchor)
    if job.truth is None and job.config.rows != "same":
        _add_other_runs(job, truth, reader)
    wanted = roles.all_context_names(job)
    _add_context(job, truth, {role: name for role, name in wanted.items() if role not in truth.context})
    return truth


def read_context(role: str, values: pl.Series, table: Table, place: Place) -> Context:
    if role == "weight":
        values = as_numbers(values, "weight", table, place).cast(pl.Float64)
    return Context(spelled_ids(values) if role == "group" else values, table, place)


def _first_with_truth(job: Job) -> tuple[RunSpec | None, Sheet]:
    if job.truth is not None:
        return None, roles.truth_sheet(job, open_table(job.truth, roles.wanted_names(job, None)))
    for run in job.runs:
        if (sheet := open_run(job, run, None)).truth is not None:
            return run, sheet
    table = open_run(job, job.runs[0], None).table
    raise columns.no_truth(table)


def _load(sheet: Sheet, reader: TruthReader, anchor: RunSpec | None) -> Truth:
    assert sheet.truth is not None
    numeric = [sheet.truth] if reader.numeric else []
    rows = sheet.table.load([sheet.id, sheet.truth, *sheet.context.values()], numeric)
    frame = rows.frame
    ids, written = (join.checked_ids(rows, sheet.id), frame[sheet.id]) if sheet.id else (None, None)
    keys = join.Keys(sheet, frame.height, ids, written, join.filled_rows(sheet, rows))
    truth = Truth(
        keys, reader.read(frame[sheet.truth], sheet.table, rows.place), frame[sheet.truth], rows.place, anchor
    )
    for role, column in sheet.context.items():
        truth.context[role] = read_context(role, frame[column], sheet.table, rows.place)
    return truth


def _add_other_runs(job: Job, truth: Truth, reader: TruthReader) -> None:
    """Append the rows that only later runs have."""
    own_rows = job.config.rows == "separate"
    first = range(truth.keys.count)
    for run in job.runs:
        sheet = truth.keys.sheet if run is truth.anchor else open_run(job, run, truth.keys.sheet)
        if run is truth.anchor or sheet.truth is None:
            if truth.keys.ids is None and own_rows:
                truth.spans[run] = first
            continue
        other = _load(sheet, reader, run)
        if truth.keys.ids is not None and other.keys.ids is not None:
            fresh = np.flatnonzero(join.locate(other.keys.ids, truth.keys.ids) == join.ABSENT)
        elif own_rows and truth.keys.ids is None:
            fresh = np.arange(other.keys.count)
            truth.spans[run] = range(truth.keys.count, truth.keys.count + len(fresh))
        else:
            continue
        if len(fresh):
            _append(truth, other, fresh)


def _append(truth: Truth, other: Truth, rows: Array) -> None:
    count, before = truth.keys.count, truth.place

    def place(row: int) -> str:
        return before(row) if row < count else other.place(int(rows[row - count]))

    ids = truth.keys.ids
    if ids is not None and other.keys.ids is not None:
        ids = _stacked(ids, other.keys.ids[rows])
    for role, (values, table, _) in truth.context.items():
        if role not in other.context:
            raise InputError(
                f"{other.keys.sheet.table.name}: has rows of its own, but no column for the {role}.\n"
                f"Add the column, as in {table.name}."
            )
        truth.context[role] = Context(_stacked(values, other.context[role].values[rows]), table, place)
    truth.keys = join.Keys(truth.keys.sheet, count + len(rows), ids, None)
    truth.values, truth.written, truth.place = _stacked(truth.values, other.values[rows]), None, place


def _stacked(a: pl.Series, b: pl.Series) -> pl.Series:
    if a.dtype == b.dtype:
        return pl.concat([a, b])
    text = pl.concat([as_text(a), as_text(b)])
    return text.cast(pl.Enum(text.drop_nulls().unique().sort())) if a.dtype == pl.Enum else text


def _add_context(job: Job, truth: Truth, wanted: dict[str, str]) -> None:
    """Take each column that the truth's file lacks from the first run that has it."""
    seen = list(truth.keys.sheet.table.columns)
    for run in job.runs:
        if not wanted:
            return
        sheet = open_run(job, run, truth.keys.sheet)
        seen += sheet.table.columns
        if not (here := {role: column for role, column in sheet.context.items() if role in wanted}):
            continue
        rows = sheet.table.load([sheet.id, *here.values()])
        found = join.match(truth.keys, sheet, rows)
        if (
            found is not None
            and job.config.rows != "common"
            and (lost := truth.values.is_not_null() & pl.Series(found < 0)).any()
        ):
            example = truth.keys.ids[first_true(lost)] if truth.keys.ids is not None else first_true(lost) + 1
            raise faults.lacks_rows(sheet.table.name, int(lost.sum()), truth.keys.sheet.table.name, example)
        rows = rows if found is None else reordered(rows, found)
        for role, column in here.items():
            truth.context[role] = read_context(role, rows.frame[column], sheet.table, rows.place)
            truth.keys.sheet.table.note(f"The column {quoted(column)} was taken from {sheet.table.name}.")
            del wanted[role]
    for role, name in wanted.items():
        raise roles.no_context_column(job, role, name, seen)


def reordered(rows: Rows, found: Array) -> Rows:
    """The rows at the given places; all null where a place is ABSENT."""
    places = pl.Series(found)
    places = places.set(places < 0, None) if found.min(initial=0) < 0 else places
    place = rows.place
    return Rows(rows.frame.select(pl.all().gather(places)), lambda row: place(max(int(found[row]), 0)))
