"""Lining a run's answers up with the dataset, and checking that its file is of the same test set."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from reportgen.arrays import Array
from reportgen.config import RunSpec
from reportgen.errors import InputError
from reportgen.read import faults, join
from reportgen.read.classes import as_text
from reportgen.read.dataset import Dataset
from reportgen.read.roles import Sheet
from reportgen.read.table import Rows, Table, first_true
from reportgen.read.truth import read_context, reordered
from reportgen.wording import quoted


@dataclass(frozen=True)
class Aligned:
    """A run's answers, one per row of the dataset, or per row in `rows` if it lacks some."""

    frame: pl.DataFrame
    rows: Array | None
    file_rows: int


def align(
    dataset: Dataset,
    run: RunSpec,
    sheet: Sheet,
    columns: Sequence[str],
    numeric: Collection[str],
    parse: Callable[[Rows], pl.DataFrame],
) -> Aligned:
    """Load the run's answer columns, check the file against the truth, and parse the rows that count."""
    is_anchor = sheet is dataset.source.keys.sheet
    copies = {} if is_anchor else _copies(sheet)
    numbers = {*numeric, sheet.truth} if dataset.reader.numeric else set(numeric) - {sheet.truth}
    rows = sheet.table.load(
        [None if is_anchor else sheet.id, *copies.values(), *columns],
        [column for column in numbers - {sheet.id, copies.get("group")} if column],
    )
    count, found = rows.frame.height, _match(dataset, run, sheet, rows)
    if found is not None and not is_anchor:
        _check_extra_rows(dataset, sheet, rows, found[found != join.ABSENT])
    _check_copies(dataset, sheet.table, rows, found, copies)
    if dataset.order is not None:
        found = dataset.order if found is None else found[dataset.order]
    present = None
    if found is not None and (absent := found == join.ABSENT).any():
        if dataset.job.config.rows == "same":
            example = dataset.row_name(int(absent.argmax()))
            raise faults.lacks_rows(sheet.table.name, int(absent.sum()), dataset.name, example)
        present = np.flatnonzero(~absent)
        found = found[present]
    rows = rows.only(columns) if found is None else reordered(rows.only(columns), found)
    aligned = _without_gaps(dataset, rows, Aligned(parse(rows) if rows.frame.height else rows.frame, present, count))
    if not aligned.frame.height:
        raise InputError(
            f"{sheet.table.name}: none of its rows has both an answer and a truth in {dataset.name}.\n"
            "Check that the files hold the same ids, spelled alike."
        )
    return aligned


def _copies(sheet: Sheet) -> dict[str, str]:
    """By role, the columns that repeat what the dataset holds."""
    return {role: column for role in ("truth", "weight", "group") if (column := sheet.roles.get(role))}


def _match(dataset: Dataset, run: RunSpec, sheet: Sheet, rows: Rows) -> Array | None:
    """For each row of the truth's source, its row in the file or ABSENT. None if they stand in the same order."""
    keys, count = dataset.source.keys, rows.frame.height
    span = dataset.source.spans.get(run, range(count) if sheet is keys.sheet else None)
    if span is not None and len(span) == count:
        if count == keys.count:
            return None
        found = np.full(keys.count, join.ABSENT)
        found[span.start : span.stop] = np.arange(count)
        return found
    if keys.ids is None and sheet.id is not None:
        _check_one_order(dataset, sheet.table, join.checked_ids(rows, sheet.id))
    return join.match(keys, sheet, rows)


def _check_one_order(dataset: Dataset, table: Table, ids: pl.Series) -> None:
    """A truth without ids fits only one order of the rows."""
    dataset.id_orders.append((table.name, hash(as_text(ids).str.join("\0")[0])))
    if len({order for _, order in dataset.id_orders}) > 1:
        raise InputError(
            f"{table.name}: its ids differ from those of {dataset.id_orders[0][0]}, or their order does, "
            f"and {dataset.name} has no ids to match them by.\nAdd the id column to {dataset.name}."
        )


def _check_extra_rows(dataset: Dataset, sheet: Sheet, rows: Rows, matched: Array) -> None:
    if sheet.id is None or not (extra := rows.frame.height - len(matched)):
        return
    if dataset.job.truth is None and sheet.truth is not None:
        truth = dataset.reader.read(rows.frame[sheet.truth], sheet.table, rows.place)
        if (labelled := truth.is_not_null().scatter(matched, False)).any():
            example = rows.frame[sheet.id][first_true(labelled)]
            raise faults.lacks_rows(dataset.name, int(labelled.sum()), sheet.table.name, example)
    sheet.table.findings.append(faults.left_unlabelled(sheet.table.name, extra))


def _check_copies(dataset: Dataset, table: Table, rows: Rows, found: Array | None, copies: dict[str, str]) -> None:
    source, both = dataset.source, None
    if found is not None:
        if not copies or not len(both := np.flatnonzero(found != join.ABSENT)):
            return
        rows = reordered(rows.only(list(copies.values())), found[both])
    written = source.written if both is None else None
    for role, column in copies.items():
        values = rows.frame[column]
        if role == "truth" and written is not None and values.equals(written, check_dtypes=True):
            continue
        ours = source.values if role == "truth" else source.context[role].values
        ours = ours if both is None else ours[both]
        if role == "truth":
            theirs = dataset.reader.read(values, table, rows.place)
            odd = dataset.reader.differ(ours, theirs) & theirs.is_not_null()
            odd = odd & ours.is_not_null() if dataset.job.truth else odd
        else:
            theirs = read_context(role, values, table, rows.place).values
            odd = ~ours.is_close(theirs, rel_tol=1e-6) if role == "weight" else as_text(ours) != as_text(theirs)
        if odd.any():
            row, ids = first_true(odd), source.keys.ids
            subject = "this row" if ids is None else f"the id {quoted(ids[row if both is None else int(both[row])])}"
            count = int(odd.sum())
            raise faults.disagreement(rows.place(row), role, subject, theirs[row], dataset.name, ours[row], count)


def _without_gaps(dataset: Dataset, rows: Rows, aligned: Aligned) -> Aligned:
    gappy = [column for column in aligned.frame if column.null_count()]
    if not gappy:
        return aligned
    gaps = pl.DataFrame(gappy).select(pl.any_horizontal(pl.all().is_null())).to_series()
    if dataset.job.config.rows == "same":
        row = first_true(gaps)
        column = next(column.name for column in gappy if column[row] is None)
        column = column if column in rows.frame.columns else rows.frame.columns[-1]
        raise faults.no_answer(rows.place(row), column, rows.frame[column][row], int(gaps.sum()))
    kept = np.flatnonzero(~gaps.to_numpy())
    return Aligned(aligned.frame[kept], kept if aligned.rows is None else aligned.rows[kept], aligned.file_rows)
