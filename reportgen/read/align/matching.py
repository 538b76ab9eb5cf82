"""Matching the rows of two files in memory: by id, else by position."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from reportgen.common.arrays import Array, chunks
from reportgen.common.wording import as_yaml, counted, listed, quoted
from reportgen.errors import InputError, Question
from reportgen.read.align.identity import checked_ids
from reportgen.read.align.row_order import fits_no_worse_from_the_second_row, order_by_evidence, shared_key
from reportgen.read.columns.roles import ColumnRoles
from reportgen.read.table import Loaded, Table, no_order, take_rows
from reportgen.read.values.spelling import normalise_ids

ABSENT = -1
_ROWS_PER_CROSSED_ID = 100
_MAY_BE_PANDAS_HEADER = "header-or-data"
"""The code of the warning that a file of one column starts with 0."""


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
    index: pl.Series | None = None

    def locate_if_shuffled(self, written: pl.Series) -> Array | None:
        """Return each key's row in a file with the `written` ids, if they are the same text ids, in another order.

        That is the usual case. Putting both in the order of their hashes takes a fifth of the time of a join.
        """
        if self.written is None or len(written) != self.count or {written.dtype, self.written.dtype} != {pl.String()}:
            return None
        found = np.empty(self.count, np.int64)
        found[self._by_hash] = _order_of_hashes(written)
        crossed = take_rows(written, found).ne_missing(self.written).arg_true().to_numpy()  # their hashes start alike
        if len(crossed) > self.count // _ROWS_PER_CROSSED_ID:
            return None
        among_them = locate(self.written.gather(crossed), written.gather(found[crossed]))
        if (among_them == ABSENT).any():
            return None
        found[crossed] = found[crossed][among_them]
        return found

    @cached_property
    def _by_hash(self) -> Array:
        assert self.written is not None
        return _order_of_hashes(self.written)


def _order_of_hashes(ids: pl.Series) -> Array:
    """Each row's number replaces the last bits of its hash, since sorting integers is faster than finding an order."""
    row_bits = np.uint64((1 << len(ids).bit_length()) - 1)
    keys = ids.hash().to_numpy() & ~row_bits | np.arange(len(ids), dtype=np.uint64)
    keys.sort()
    return np.asarray(keys & row_bits).view(np.int64)


def filled_rows(roles: ColumnRoles, rows: Loaded) -> Array | None:
    """Return the rows that are not blank lines; None if all are, or if the file has several columns."""
    if len(roles.table.columns) > 1 or roles.table.blank_lines_are_rows:
        return None
    column = rows.frame.to_series()
    filled = (column.str.strip_chars() != "").fill_null(False) if column.dtype == pl.String else column.is_not_null()
    return None if filled.all() else filled.arg_true().to_numpy().astype(np.int64)


def match(keys: RowKeys, roles: ColumnRoles, rows: Loaded) -> Array | None:
    """Return each key's row in the file, or ABSENT. None means that they stand in the same order."""
    if keys.ids is None or roles.id is None:
        if roles.id is not None:
            checked_ids(roles, rows, roles.id)
        return _by_position(keys, roles, rows)
    if keys.written is not None and _same(rows.frame[roles.id], keys.written):
        return None
    if (found := keys.locate_if_shuffled(rows.frame[roles.id])) is not None:
        return found
    ids = normalise_ids(rows.frame[roles.id])
    found = locate(keys.ids, ids)
    if not len(found) == len(ids) == keys.count or (found == ABSENT).any():
        checked_ids(roles, rows, roles.id)
    return found


def _same(ids: pl.Series, others: pl.Series) -> bool:
    """A look at the first few spares most of the work where they are not."""
    return ids.head().equals(others.head(), check_dtypes=True) and ids.equals(others)


def locate(wanted: pl.Series, among: pl.Series) -> Array:
    """Return the place of each wanted id among the others, or ABSENT."""
    if wanted.dtype != among.dtype:
        wanted = wanted.cast(pl.String)
        among = among.cast(pl.String)
    if wanted.dtype == pl.Int64 and len(among) and _is_in_order(wanted) and _is_in_order(among):
        return _locate_in_order(wanted.to_numpy(), among.to_numpy())
    places = among.alias("id").to_frame().with_row_index("place")
    joined = wanted.alias("id").to_frame().join(places, on="id", how="left", maintain_order="left")
    return joined["place"].cast(pl.Int64).fill_null(ABSENT).to_numpy()


def _is_in_order(ids: pl.Series) -> bool:
    return not ids.has_nulls() and ids.is_sorted()


def _locate_in_order(wanted: Array, among: Array) -> Array:
    """A log's ids rise, and then a search takes a fraction of the time and the memory of a join."""
    found = among.searchsorted(wanted)
    for rows in chunks(len(found)):
        np.putmask(found[rows], among.take(found[rows], mode="clip") != wanted[rows], ABSENT)
    return np.asarray(found)


def _by_position(keys: RowKeys, roles: ColumnRoles, rows: Loaded) -> Array | None:
    table = roles.table
    other = keys.roles.table
    count = rows.frame.height
    if table.query_rows or other.query_rows:
        _require_the_same_result(keys, roles, count)
        return None
    if count == keys.count:
        if table.name == other.name:
            return None
        labels = keys.ids if keys.index is None else normalise_ids(keys.index)
        of_several_files = keys.ids is not None and keys.written is None
        order = None if of_several_files else order_by_evidence(keys.roles, labels, roles, rows)
        key = "position" if order is None else listed(map(quoted, order.key))
        table.note(f"Rows were matched to {other.name} by {key}.")
        return None if order is None else order.rows
    if table.blank_lines_are_rows:
        raise InputError(
            f"{table.name}: has {counted(count, 'line')} and {other.name} has {keys.count:,}.\nGive it a line for each "
            "reference. An empty line counts as an empty answer, so remove any that is none, as at the end of either file."
        )
    # The counts may still agree without blank lines.
    ours = filled_rows(roles, rows)
    if ours is None:
        ours = np.arange(count)
    theirs = np.arange(keys.count) if keys.filled is None else keys.filled
    if len(ours) == len(theirs) + 1 and _starts_with_pandas_header(keys.roles, table, rows):
        table.findings = [finding for finding in table.findings if finding.code != _MAY_BE_PANDAS_HEADER]
        table.note(f"Its first line, 0, is the header that pandas writes, since the rest is as long as {other.name}.")
        ours = ours[1:]
    if len(ours) != len(theirs):
        if key_columns := shared_key(keys.roles, roles):
            raise Question(
                f"{table.name}: has {counted(count, 'row')} and {other.name} has {keys.count:,}, so they cannot be "
                f"matched by position.\nTo match them by the columns that they share, "
                f"set `columns: {{id: {as_yaml(key_columns)}}}`.",
                "columns.id",
                [key_columns],
            )
        longer, shorter = (table, other) if len(ours) > len(theirs) else (other, table)
        if abs(len(ours) - len(theirs)) == 1 and longer.may_have_header:
            holder = (
                "on that run" if longer is table else "at the top, and `read: {header: null}` on runs that have none"
            )
            raise InputError(
                f"{longer.name}: has one row more than {shorter.name}, and no header that "
                f"is known.\nIf its first line is one, such as the 0 that pandas writes, set `read: {{header: true}}` {holder}."
            )
        raise InputError(
            f"{table.name}: has {counted(count, 'row')} and {other.name} has {keys.count:,}, with no ids to tell "
            "which belong together.\nGive both files an id column; then `rows: common` can compare the rows that "
            "all runs have. If each run has its own rows and truth, set `rows: separate`."
        )
    found = np.full(keys.count, ABSENT)
    found[theirs] = ours
    return found


def _require_the_same_result(keys: RowKeys, roles: ColumnRoles, count: int) -> None:
    """Rows of a query go together by position only if both sides are all of one result."""
    table = roles.table
    other = keys.roles.table
    is_all_of_it = count == keys.count == table.query_rows == other.query_rows
    if table.sha256 == other.sha256 and (is_all_of_it or table.name == other.name):
        return
    unordered = table if table.query_rows else other
    if key_columns := shared_key(keys.roles, roles):
        cause = str(no_order(unordered)).partition("\n")[0]
        fix = f"To match them by the columns that they share, set `columns: {{id: {as_yaml(key_columns)}}}`."
        raise Question(f"{cause}\n{fix}", "columns.id", [key_columns])
    raise no_order(unordered)


def _starts_with_pandas_header(truth: ColumnRoles, table: Table, rows: Loaded) -> bool:
    is_in_doubt = any(finding.code == _MAY_BE_PANDAS_HEADER for finding in table.findings)
    return is_in_doubt and fits_no_worse_from_the_second_row(truth, rows.frame.to_series())
