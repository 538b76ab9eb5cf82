"""Gathering the truth, with its ids, weights, groups and slice columns, from whichever files hold them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from reportgen.common.arrays import Array
from reportgen.common.wording import quoted
from reportgen.errors import InputError
from reportgen.read.align import matching
from reportgen.read.align.dependence import warn_of_dependence
from reportgen.read.align.identity import load_rows
from reportgen.read.align.rules import enforce, lacks_rows
from reportgen.read.align.run_files import RunFiles
from reportgen.read.columns.roles import ColumnRoles, all_context_names, require_context
from reportgen.read.layout import Layout
from reportgen.read.table import Loaded, Place, Table
from reportgen.read.values.spelling import as_text
from reportgen.sources.job import RunSpec


class SourcedColumn(NamedTuple):
    values: pl.Series
    table: Table
    place: Place


@dataclass(frozen=True)
class Truth:
    """Every row that any file has a truth column for, in the order first met."""

    keys: matching.RowKeys
    columns: Mapping[str, SourcedColumn]
    """By role: the truth, and the context."""
    written: pl.Series | None
    """The truth before spelling. A file that writes the same needs no closer look."""
    anchor: RunSpec | None
    """The run whose file gave the truth, when there is no truth file."""
    spans: Mapping[RunSpec, range] = field(default_factory=dict)
    """Where the rows of each run stand, for those that need no matching."""
    operands: Mapping[str, pl.Series] = field(default_factory=dict)
    """The truth file's columns that formulas name."""
    file_rows: int = 0
    """Under `time`, how many rows the truth file has, with those of no run."""


def gather_truth(files: RunFiles) -> Truth:
    anchor, roles = files.layout.open_truth(files.keep)
    truth = _load(files.layout, roles, anchor)
    if files.layout.unit == "row":
        warn_of_dependence(files.layout.job, roles, truth.columns["truth"].values)
    files.keep_shared(roles)
    if anchor is not None and files.layout.job.config.rows != "same":
        truth = _with_other_runs(files, truth)
    return _with_context(files, truth)


def _load(layout: Layout[Any], roles: ColumnRoles, anchor: RunSpec | None) -> Truth:
    assert roles.truth is not None
    operands = layout.operands(roles.table) if anchor is None else {}
    wanted = [*roles.by_role.values(), *(field.column for field in operands.values())]
    loaded, ids = load_rows(roles, wanted, [roles.truth] if layout.truth.numeric else [])
    written = loaded.frame[roles.id] if roles.id else None
    index = loaded.frame[roles.index] if roles.index else None
    ids = as_text(ids) if ids is not None and layout.ids_sort_as_text else ids
    keys = matching.RowKeys(roles, loaded.frame.height, ids, written, matching.filled_rows(roles, loaded), index)
    context = {role: column for role, column in roles.context.items() if role != "fold" or anchor is None}
    columns = read_roles(layout, roles.table, loaded, {"truth": roles.truth, **context})
    read = {
        name: kind.read(loaded.frame[column], role, roles.table, loaded.place).alias(name)
        for name, (column, role, kind) in operands.items()
    }
    return Truth(keys, columns, loaded.frame[roles.truth], anchor, operands=read)


def read_roles(
    layout: Layout[Any], table: Table, loaded: Loaded, by_role: Mapping[str, str]
) -> dict[str, SourcedColumn]:
    return {
        role: SourcedColumn(
            layout.type_of(role).read(loaded.frame[column], role, table, loaded.place), table, loaded.place
        )
        for role, column in by_role.items()
    }


def _with_other_runs(files: RunFiles, truth: Truth) -> Truth:
    """Add the rows that only other runs have."""
    job = files.layout.job
    first = range(truth.keys.count)
    rows_are_separate = job.config.rows == "separate" and truth.keys.ids is None
    spans = dict.fromkeys(job.runs if rows_are_separate else (), first)
    for run in job.runs:
        if run is truth.anchor or (roles := files.keep(run, truth.keys.roles)).truth is None:
            continue
        other = _load(files.layout, roles, run)
        if rows_are_separate:
            spans[run] = range(truth.keys.count, truth.keys.count + other.keys.count)
            truth = _extended(truth, other, np.arange(other.keys.count))
        elif truth.keys.ids is not None and other.keys.ids is not None:
            fresh = np.flatnonzero(matching.locate(other.keys.ids, truth.keys.ids) == matching.ABSENT)
            if len(fresh):
                truth = _extended(truth, other, fresh)
    return replace(truth, spans=spans)


def _extended(truth: Truth, other: Truth, rows: Array) -> Truth:
    """Append those `rows` of the other truth."""
    count = truth.keys.count
    before = truth.columns["truth"].place
    after = other.columns["truth"].place

    def place(row: int) -> str:
        return before(row) if row < count else after(int(rows[row - count]))

    columns = {}
    for role, (values, table, _) in truth.columns.items():
        if role not in other.columns:
            raise InputError(
                f"{other.keys.roles.table.name}: has rows of its own, but no column for the {role}.\n"
                f"Add the column, as in {table.name}."
            )
        columns[role] = SourcedColumn(stacked(values, other.columns[role].values[rows]), table, place)
    ids = truth.keys.ids
    if ids is not None and other.keys.ids is not None:
        ids = stacked(ids, other.keys.ids[rows])
    return Truth(matching.RowKeys(truth.keys.roles, count + len(rows), ids, None), columns, None, truth.anchor)


def stacked(a: pl.Series, b: pl.Series) -> pl.Series:
    """Put one column below another, as text if their types differ."""
    if a.dtype == b.dtype:
        return pl.concat([a, b])
    text = pl.concat([as_text(a), as_text(b)])
    return text.cast(pl.Enum(text.drop_nulls().unique().sort())) if a.dtype == pl.Enum else text


def _with_context(files: RunFiles, truth: Truth) -> Truth:
    """Add each column that the truth's file lacks, from the first run that has it."""
    layout = files.layout
    keys = truth.keys
    columns = dict(truth.columns)
    wanted = all_context_names(layout.job)
    seen = [keys.roles]
    for run in layout.job.runs:
        if wanted.keys() <= columns.keys():
            break
        roles = files.keep(run, keys.roles)
        seen.append(replace(roles, table=roles.table.closed()))
        here = {role: column for role, column in roles.context.items() if role in wanted and role not in columns}
        if not here:
            continue
        loaded, _ = load_rows(roles, list(here.values()), expected=keys.count)
        found = matching.match(keys, roles, loaded)
        may_lack = layout.absent_is_empty and not here.keys() & {"weight", "group"}
        if found is not None and layout.job.config.rows != "common" and not may_lack:
            lost = columns["truth"].values.is_not_null() & pl.Series(found == matching.ABSENT)
            row_name = (lambda row: row + 1) if keys.ids is None else keys.ids.item
            enforce([lacks_rows(roles.table.name, keys.roles.table.name, lost, row_name)])
        columns |= read_roles(layout, roles.table, loaded.pick(here.values(), found), here)
        for column in here.values():
            keys.roles.table.note(f"The column {quoted(column)} was taken from {roles.table.name}.")
    require_context(layout.job, seen)
    return replace(truth, columns=columns)
