"""What a task makes of a file's lines, and the table with a row per unit that the engine sees of it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
import polars as pl

from reportgen.common.arrays import Array
from reportgen.common.wording import quoted
from reportgen.errors import InputError
from reportgen.read.table import SAMPLE_ROWS, Loaded, Place, Table, first_true
from reportgen.read.values.spelling import normalise_ids
from reportgen.result import Input
from reportgen.taskkit.folding.lines import Lines

# No file's column can be mistaken for these.
ID = "\0id"
TRUTH = "\0truth"
FACTS = "\0facts"


@dataclass(frozen=True, kw_only=True)
class Folded:
    """One file with a row per unit. Each series has a value for each unit."""

    unit_of_line: pl.Series
    """Each line's place among the units; null for a line that is of none."""
    ids: pl.Series | None
    """Without them, units are matched by position."""
    truth: pl.Series | None
    answers: Mapping[str, pl.Series] = field(default_factory=dict)
    """By their names in a run's rows. Each series' own name is the one that messages use."""
    facts: Callable[[], pl.DataFrame]
    """Gives what holds whichever run answers. It stands beside `truth` in every run's rows."""
    borrowed: Mapping[str, Callable[[], pl.Series]] = field(default_factory=dict)
    """Columns that the config may name although the file lacks them."""
    beside: Any = None
    """Whatever else the task wants of the file."""


@dataclass(kw_only=True)
class FoldedTable(Table):
    folded: Folded | None
    """None once the table is closed."""
    by_role: Mapping[str, str]
    lines: int
    units: int
    unit_place: Place

    def describe(self, rows: int, roles: Mapping[str, str | None]) -> Input:
        further = {role: column for role, column in roles.items() if column and not column.startswith("\0")}
        return super().describe(self.lines, {**self.by_role, **further})

    def closed(self) -> Self:
        return replace(super().closed(), folded=None)

    def with_ids(self, ids: pl.Series) -> Self:
        fetch_all = self.fetch

        def fetch(wanted: Sequence[str], numeric: Collection[str]) -> Loaded:
            rows = fetch_all(wanted, numeric)
            return replace(rows, frame=rows.frame.with_columns(ids.alias(ID))) if ID in wanted else rows

        return replace(self, fetch=fetch)


def as_table(lines: Lines, folded: Folded, unit: str, are_own_units: bool) -> FoldedTable:
    """Units without ids are numbered; with `are_own_units` so that no other file's have the same."""
    first_lines = _first_lines(folded.unit_of_line)
    line_place = lines.loaded.place
    numbers = pl.int_range(1, len(first_lines) + 1, eager=True)
    ids = folded.ids
    if ids is None:
        ids = f"{lines.table.name}, {unit} " + numbers.cast(pl.String) if are_own_units else numbers
    ready = {ID: ids, TRUTH: folded.truth} | {values.name: values for values in folded.answers.values()}
    makers: dict[str, Callable[[], pl.Series]] = {**folded.borrowed, FACTS: lambda: folded.facts().to_struct()}
    for column in lines.further:
        cells = lines.loaded.frame[column]
        makers[column] = partial(_of_each_unit, cells, folded.unit_of_line, first_lines, unit, line_place)
    makers |= {column: values.clone for column, values in ready.items() if values is not None}

    def place(row: int) -> str:
        return line_place(int(first_lines[row]))

    def fetch(wanted: Sequence[str], _: Collection[str]) -> Loaded:
        return Loaded(pl.DataFrame({column: makers[column]() for column in wanted}), place)

    def peek(wanted: Sequence[str]) -> pl.DataFrame:
        return fetch(wanted, ()).frame.head(SAMPLE_ROWS)

    table = replace(lines.table, columns=list(makers), fetch=fetch, peek=peek, by_column=True, combined={})
    return FoldedTable(
        **vars(table), folded=folded, by_role=lines.columns, lines=len(lines), units=len(ids), unit_place=place
    )


def _first_lines(unit_of_line: pl.Series) -> Array:
    lines = unit_of_line.is_not_null().arg_true().to_numpy()
    units = unit_of_line.drop_nulls().to_numpy()
    first_lines = np.full(int(units.max(initial=0)) + 1, len(unit_of_line), lines.dtype)
    np.minimum.at(first_lines, units, lines)
    return first_lines


def _of_each_unit(cells: pl.Series, unit_of_line: pl.Series, first_lines: Array, unit: str, place: Place) -> pl.Series:
    """Take a column's value from each unit's first line. Its other lines must agree, or be empty."""
    if len(first_lines) < len(cells):
        spelled = normalise_ids(cells)
        varies = spelled.ne_missing(spelled.gather(first_lines).gather(unit_of_line))
        varies &= spelled.is_not_null() & unit_of_line.is_not_null()
        if varies.any():
            raise InputError(
                f"{place(first_true(varies))}: {quoted(cells.name)} varies within one {unit}.\n"
                f"Give each {unit} one value, or take that column out of the config."
            )
    return cells.gather(first_lines)
