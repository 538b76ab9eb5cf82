"""Loading a file's rows so that each case stands once, and explaining an id that repeats."""

from collections.abc import Collection, Sequence

import polars as pl

from reportgen.common.wording import as_yaml, quoted
from reportgen.errors import InputError
from reportgen.read.align.rules import counted_once, empty_ids, enforce, repeated_id
from reportgen.read.columns import guesses, names, search
from reportgen.read.columns.roles import TIME, ColumnRoles
from reportgen.read.table import Loaded, Table, first_true
from reportgen.read.values.numbers import Numbers
from reportgen.read.values.spelling import normalise_ids
from reportgen.sources.source import FOLD

FOLDS_AS_REPEATS = "set `columns: {fold: null}`, which makes them repeats"
_MOSTLY_DISTINCT = 0.8


def load_rows(
    roles: ColumnRoles, columns: Sequence[str], numeric: Collection[str] = (), expected: int | None = None
) -> tuple[Loaded, pl.Series | None]:
    """Load the columns, and return them with the checked ids.

    A file that has the `expected` number of rows is not searched for repeats, and gives no ids.
    """
    key = roles.id or roles.index or next(filter(names.names_a_case, roles.free), None)
    ids = None
    rows = roles.table.load([key, roles.index, *columns], numeric)
    if key and rows.frame.height != expected:
        ids = normalise_ids(rows.frame[key]).alias("id")
        if not _distinct(ids):
            rows, ids = _without_copies(roles, rows, ids)
        elif roles.id:
            enforce([empty_ids(ids, key, rows.place)])
    if roles.order == "by index" and roles.index:
        order = _by_number(roles, rows, roles.index)
        rows = rows.pick(rows.frame.columns, order.to_numpy())
        if ids is not None:
            ids = ids[order]
    return rows, ids if roles.id else None


def checked_ids(roles: ColumnRoles, rows: Loaded, column: str) -> pl.Series:
    ids = normalise_ids(rows.frame[column]).alias("id")
    enforce([empty_ids(ids, column, rows.place)])
    if not _distinct(ids):
        row = first_true(~ids.is_first_distinct())
        place = rows.place(row)
        earlier = rows.place(first_true(ids == ids[row]))
        file, _, line = earlier.rpartition(", ")
        where = f", as on {line}" if place.rpartition(", ")[0] == file else f", as in {earlier}"
        raise InputError(repeated_id(place, ids[row], column, where, _other_readings(roles, column)))
    return ids


def rounds_advice(table: Table, ids: Sequence[str]) -> str:
    """For an id that repeats, suggest the line that makes repeats of it, if some column could tell them apart."""
    if FOLD in table.columns:
        return f" If every fold's file holds the same rows, {FOLDS_AS_REPEATS}."
    rounds = guesses.likely_rounds(table, [column for column in table.columns if column not in ids])
    unused = [column for column in table.columns if column not in ids and column not in table.picked_by]
    other = next(filter(names.is_fold_or_model, unused), None)
    model = next((column for column in table.columns if names.is_model(column) and column not in ids), None)
    if model and model not in table.picked_by and table.count_distinct([model]) > 1:
        return f" If {quoted(model)} tells models apart, give the entry `run_per_value: {as_yaml(model)}`."
    if "repeat" in rounds or (other and other not in rounds.values()):
        rounds = {"repeat": other or ""} | rounds
        return f" If {quoted(rounds['repeat'])} tells trainings apart, set `columns: {as_yaml(rounds)}`."
    return " If this is a repeated cross-validation, add a column that numbers the `repeat`." if rounds else ""


def _distinct(ids: pl.Series) -> bool:
    is_rising = ids.dtype == pl.Int64 and not ids.has_nulls() and bool((ids[1:] > ids[:-1]).all())
    return is_rising or ids.rechunk().n_unique() == len(ids)


def _without_copies(roles: ColumnRoles, rows: Loaded, ids: pl.Series) -> tuple[Loaded, pl.Series]:
    """Drop the rows that equal an earlier one in every cell.

    Row numbers that repeat otherwise, as when frames were joined, identify nothing, and then all rows stay.
    """
    table = roles.table
    fresh = search.row_labels(table, {roles.id}) if roles.id else None  # rows numbered after they were gathered
    compared = [column for column in table.columns if column not in table.repeated and column != fresh]
    first = search.first_copies(table.load(compared).frame) | ids.is_null()
    if not roles.id and not _distinct(ids.filter(first)):
        return rows, ids
    kept = rows.pick(rows.frame.columns, first.arg_true().to_numpy())
    ids = checked_ids(roles, kept, roles.id) if roles.id else ids
    if (finding := counted_once(table.name, len(first) - kept.frame.height)) not in table.findings:
        table.findings.append(finding)
    return kept, ids


def _by_number(roles: ColumnRoles, rows: Loaded, column: str) -> pl.Series:
    checked_ids(roles, rows, column)
    roles.table.note(f"Rows were put in the order of {quoted(column)}.")
    return Numbers().read(rows.frame[column], "position", roles.table, rows.place).arg_sort()


def _other_readings(roles: ColumnRoles, column: str) -> str:
    """Suggest why an id may repeat. None of the remedies takes one case for two independent ones."""
    table = roles.table
    parts = table.stored([column])
    others = [other for other in table.columns[: names.COLUMNS_SEARCHED] if other not in parts]
    varying = [other for other in others if table.sample(other).n_unique() > 1]
    if advice := rounds_advice(table, parts):
        return advice
    for time in (other for other in varying if names.is_time(other) or other == roles.context.get(TIME)):
        if table.peek([*parts, time]).is_unique().all():
            return f" Here {quoted(time)} tells such rows apart: `columns: {{id: {as_yaml([*parts, time])}}}`."
    ids = table.sample(column)
    if len(parts) > 1 or not roles.truth or search.is_key(ids, _MOSTLY_DISTINCT):
        return ""
    has_one_truth_per_id = table.peek(table.stored([column, roles.truth])).n_unique() == ids.n_unique()
    if has_one_truth_per_id and ids.unique_counts().n_unique() < 3:
        return ""  # as when a second run was appended
    return f" If they are different cases of one patient or user, set `columns: {{group: {as_yaml(column)}}}` instead."
