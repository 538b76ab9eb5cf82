"""Lining a run's answers up with the dataset in memory, and checking that its file is of the same test set."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from reportgen.common.arrays import Array
from reportgen.errors import InputError
from reportgen.read.align import matching
from reportgen.read.align.dataset import Dataset
from reportgen.read.align.identity import checked_ids, load_rows
from reportgen.read.align.rules import AlignmentRules, Mismatch, enforce, has_gap
from reportgen.read.align.truth import Truth
from reportgen.read.columns.roles import ColumnRoles
from reportgen.read.layout import C, Field, Layout, RunFile
from reportgen.read.table import Loaded
from reportgen.read.values.spelling import as_text, normalise_ids
from reportgen.sources.job import RunSpec
from reportgen.sources.source import FOLD


class Aligned(NamedTuple):
    """A run's answers, in the order of the dataset's rows."""

    file: RunFile[Any]
    answers: pl.DataFrame
    """With the columns that formulas name, and FOLD if the run has folds."""
    rows: Array | None
    """The dataset's rows that they are for; None for all."""
    unanswered: Array = np.zeros(0, np.intp)
    """The dataset's rows that the file lists without an answer, if the layout drops such gaps."""


def align(layout: Layout[C], dataset: Dataset, run: RunSpec, roles: ColumnRoles, columns: C) -> Aligned:
    """Load the run's columns, check the file against the truth, and read the rows that count."""
    table = roles.table
    source = dataset.source
    rules = layout.rules(dataset.name)
    copies = [] if run is source.anchor else _copies_of_truth(layout, roles)
    fold = [Field(roles.context["fold"], "fold", layout.type_of("fold"))] if "fold" in roles.context else []
    operands = layout.operands(table)
    expected = source.keys.count if rules.wants_every_row else None
    if rules.is_over_time and run in source.spans:  # its ids were checked when its rows were gathered
        expected = len(source.spans[run])
    loaded = _load(roles, [*copies, *fold, *columns.fields.values(), *operands.values()], expected)
    found, id_order = _match(source, run, roles, loaded)
    table.findings += enforce(_mismatches(layout, source, roles, loaded, found, copies))

    # From here on, `found` has the file's row for each of the dataset's `rows`.
    if dataset.order is not None:
        found = dataset.order if found is None else found[dataset.order]
    rows = None
    if found is not None and (absent := found == matching.ABSENT).any():
        if not (layout.absent_is_empty and rules.mode == "same"):
            enforce([rules.absent(table.name, pl.Series(absent), dataset.row_name)])
            rows = np.flatnonzero(~absent)
            found = found[~absent]
        _require_rows(len(found), table.name, rules)

    fields = {**columns.fields, **operands}
    written = loaded.pick((field.column for field in fields.values()), found)
    cells = {name: written.frame[field.column] for name, field in fields.items()}
    answers = pl.DataFrame(
        {name: field.type.read(cells[name], field.role, table, written.place) for name, field in fields.items()}
    )
    given = answers.drop(operands)
    gaps = has_gap(given)
    if fold or (run.columns.get("fold") and "fold" in source.columns):
        folds_in_file = loaded.pick([fold[0].column], found) if fold else None
        answers = answers.with_columns(_folds(dataset, rows, folds_in_file))

    unanswered = np.flatnonzero(gaps.to_numpy()) if gaps.any() else np.zeros(0, np.intp)
    if len(unanswered):
        if not layout.gaps_are_dropped and not (rules.is_over_time and shares_its_rows(run, roles)):
            enforce([rules.gaps(given, lambda name, row: (cells[name].name, cells[name][row]), written.place)])
        kept = np.flatnonzero(~gaps.to_numpy())
        answers = answers[kept]
        if rows is None:
            rows = kept
        else:
            unanswered = rows[unanswered]
            rows = rows[kept]
        _require_rows(answers.height, table.name, rules)
    file = RunFile(table.closed(), loaded.frame.height, roles.by_role, columns, id_order)
    return Aligned(file, answers.rechunk(), rows, unanswered)


def shares_its_rows(run: RunSpec, roles: ColumnRoles) -> bool:
    """Say whether the run is a column of a wide table. Over time, an empty cell there is a row that it never saw."""
    return bool(run.entry.run_per_column) or not roles.searchable


def check_one_order(files: Sequence[RunFile[Any]], truth_name: str) -> None:
    """A truth without ids fits only one order of the rows."""
    ordered = [file for file in files if file.id_order is not None]
    for file in ordered:
        if file.id_order != ordered[0].id_order:
            raise InputError(
                f"{file.table.name}: its ids differ from those of {ordered[0].table.name}, or their order does, "
                f"and {truth_name} has no ids to match them by.\nAdd the id column to {truth_name}."
            )


def _copies_of_truth(layout: Layout[Any], roles: ColumnRoles) -> list[Field]:
    """List the columns of a run's file that must agree with the truth's file."""
    present = roles.by_role
    return [
        Field(present[role], role, layout.type_of(role)) for role in ("truth", "weight", "group") if role in present
    ]


def _folds(dataset: Dataset, rows: Array | None, in_file: Loaded | None) -> pl.Series:
    """Take each row's fold from the run's file; where that has none, from the truth file."""
    candidates = []
    if in_file is not None:
        candidates.append(as_text(normalise_ids(in_file.frame.to_series())).alias("in file"))
    if "fold" in dataset.source.columns:
        shared = as_text(dataset.column("fold").values).alias("shared")
        candidates.append(shared if rows is None else shared[rows])
    return pl.DataFrame(candidates).select(pl.coalesce(pl.all())).to_series().alias(FOLD)


def _load(roles: ColumnRoles, fields: Sequence[Field], expected: int | None) -> Loaded:
    text = {roles.id, *(field.column for field in fields if not field.type.numeric)}
    columns = [field.column for field in fields]
    return load_rows(roles, columns, [column for column in columns if column not in text], expected)[0]


def _match(source: Truth, run: RunSpec, roles: ColumnRoles, loaded: Loaded) -> tuple[Array | None, int | None]:
    """Return the file's row, or ABSENT, for each row of the truth's source; None if they stand in the same order.

    The second result is a hash of the file's ids, if it has some and the truth has none.
    """
    keys = source.keys
    count = loaded.frame.height
    span = source.spans.get(run, range(count) if run is source.anchor else None)
    if span is not None and len(span) == count:  # the truth was gathered from this very file
        if count == keys.count:
            return None, None
        places = np.full(keys.count, matching.ABSENT)
        places[span.start : span.stop] = np.arange(count)
        return places, None
    found = matching.match(keys, roles, loaded)
    if found is None and keys.ids is None and roles.id is not None:
        return None, hash(as_text(checked_ids(roles, loaded, roles.id)).str.join("\0")[0])
    return found, None


def _mismatches(
    layout: Layout[Any], source: Truth, roles: ColumnRoles, loaded: Loaded, found: Array | None, copies: Sequence[Field]
) -> Iterator[Mismatch]:
    """Yield the file's rows that the truth lacks, and those on which its copy of a column says something else."""
    table = roles.table
    rules = layout.rules(source.keys.roles.table.name)
    both = None  # the truth's rows that the file has too
    matched = None  # the same rows, by their place in the file
    if found is not None:
        both = np.flatnonzero(found != matching.ABSENT)
        matched = found[both]
        if roles.id in loaded.frame.columns and len(matched) < loaded.frame.height:
            extra = loaded.pick(loaded.frame.columns, np.delete(np.arange(loaded.frame.height), matched))
            truth = None
            if roles.truth and not rules.has_truth_file:
                truth = layout.truth.read(extra.frame[roles.truth], "truth", table, extra.place)
            yield from rules.extra(table.name, extra.frame[roles.id or ""], truth)
        if not len(both):
            return
    for column, role, kind in copies:
        copy = loaded.pick([column], matched)
        written = copy.frame.to_series()
        ours = source.columns[role].values
        ids = source.keys.ids
        if both is not None:
            ours = ours[both]
            ids = None if ids is None else ids[both]
        elif role == "truth" and source.written is not None and written.equals(source.written, check_dtypes=True):
            continue
        yield rules.conflicts(kind, role, ours, kind.read(written, role, table, copy.place), copy.place, ids)


def _require_rows(count: int, name: str, rules: AlignmentRules) -> None:
    if not count and not rules.is_over_time:
        raise InputError(
            f"{name}: none of its rows has both an answer and a truth in {rules.truth_name}.\n"
            "Check that the files hold the same ids, spelled alike."
        )
