"""Matching the rows of two files in memory: by id, else by position."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from reportgen.arrays import Array
from reportgen.errors import InputError
from reportgen.read.alignment_rules import empty_ids, enforce, repeated_id
from reportgen.read.columns import names, search
from reportgen.read.columns.roles import ColumnRoles
from reportgen.read.table import Loaded, first_true
from reportgen.read.values.spelling import normalise_ids
from reportgen.wording import as_yaml, counted, quoted

ABSENT = -1


@dataclass(frozen=True)
class RowKeys:
    """What identifies the rows that other files are matched to."""

    roles: ColumnRoles
    count: int
    ids: pl.Series | None
    written: pl.Series | None
    """The ids before spelling. A file that writes the same ones needs no join."""
    filled: Array | None = None
    """The rows that are not blank lines, in a file of one column."""


def checked_ids(rows: Loaded, column: str) -> pl.Series:
    ids = normalise_ids(rows.frame[column]).alias("id")
    enforce([empty_ids(ids, column, rows.place)])
    rising = ids.dtype == pl.Int64 and bool((ids[1:] > ids[:-1]).all())
    if not rising and ids.n_unique() < len(ids):
        row = first_true(~ids.is_first_distinct())
        earlier = rows.place(first_true(ids == ids[row])).rpartition(", ")[2]
        raise InputError(repeated_id(rows.place(row), ids[row], column, f", as on {earlier}"))
    return ids


def filled_rows(roles: ColumnRoles, rows: Loaded) -> Array | None:
    if len(roles.table.columns) > 1:
        return None
    column = rows.frame.to_series()
    filled = (column.str.strip_chars() != "").fill_null(False) if column.dtype == pl.String else column.is_not_null()
    return None if filled.all() else filled.arg_true().to_numpy().astype(np.int64)


def match(keys: RowKeys, roles: ColumnRoles, rows: Loaded) -> Array | None:
    """For each key, its row in the file or ABSENT. None if they stand in the same order."""
    if keys.ids is None or roles.id is None:
        if roles.id is not None:
            checked_ids(rows, roles.id)
        return _by_position(keys, roles, rows)
    if keys.written is not None and rows.frame[roles.id].equals(keys.written, check_dtypes=True):
        return None
    ids = normalise_ids(rows.frame[roles.id])
    found = locate(keys.ids, ids)
    if not len(found) == len(ids) == keys.count or (found == ABSENT).any():
        checked_ids(rows, roles.id)
    return found


def locate(wanted: pl.Series, among: pl.Series) -> Array:
    """The place of each wanted id among the others, or ABSENT."""
    if wanted.dtype != among.dtype:
        wanted, among = wanted.cast(pl.String), among.cast(pl.String)
    places = among.alias("id").to_frame().with_row_index("place")
    joined = wanted.alias("id").to_frame().join(places, on="id", how="left", maintain_order="left")
    return joined["place"].cast(pl.Int64).fill_null(ABSENT).to_numpy()


def _by_position(keys: RowKeys, roles: ColumnRoles, rows: Loaded) -> Array | None:
    table, other, count = roles.table, keys.roles.table, rows.frame.height
    if count == keys.count:
        if table.name != other.name:
            table.note(f"Rows were matched to {other.name} by position.")
            if roles.truth is None:
                _refuse_another_order(keys.roles, roles)
        return None
    ours, theirs = filled_rows(roles, rows), keys.filled
    ours, theirs = (np.arange(n) if kept is None else kept for kept, n in ((ours, count), (theirs, keys.count)))
    if len(ours) != len(theirs):
        raise InputError(
            f"{table.name}: has {counted(count, 'row')} and {other.name} has {keys.count:,}, with no ids to tell "
            "which belong together.\nGive both files an id column; then `rows: common` can compare the rows that "
            "all runs have. If each run has its own rows and truth, set `rows: separate`."
        )
    found = np.full(keys.count, ABSENT)
    found[theirs] = ours
    return found


def _refuse_another_order(first: ColumnRoles, second: ColumnRoles) -> None:
    """If both files hold the same unique values in different orders, position is the wrong way to match."""
    left, right = ([c for c in s.table.columns[:50] if c != s.truth] for s in (first, second))
    for a, b in ((a, b) for a in left for b in right):
        keylike = (a == first.id or names.is_index(a)) and (b == second.id or names.is_index(b))
        if (names.plain(a) != names.plain(b) and not keylike) or first.table.headerless or second.table.headerless:
            continue
        if search.is_key(first.table.sample(a), 1) and search.is_key(second.table.sample(b), 1):
            ours, theirs = (
                normalise_ids(roles.table.load([column]).frame[column]) for roles, column in ((first, a), (second, b))
            )
            if not ours.equals(theirs) and (locate(ours, theirs) != ABSENT).all():
                raise InputError(
                    f"{second.table.name}: {quoted(b)} holds the values of {quoted(a)} in {first.table.name}, in "
                    f"another order.\nIf they identify the rows, set `columns: {{id: {as_yaml(a)}}}`; if they do "
                    "not, save one of the files without that column."
                )
