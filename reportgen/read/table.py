"""What every reader gives: column names now, and the values of chosen columns on demand."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal, NoReturn, Self

import numpy as np
import polars as pl

from reportgen import limits
from reportgen.common.arrays import Array
from reportgen.common.wording import listed
from reportgen.errors import InputError
from reportgen.result import Finding, Input

SAMPLE_ROWS = 1000
Place = Callable[[int], str]
"""Says where a row stands in its file, for a message."""


class NoRows(InputError):
    """The file is empty, or holds only a header."""


@dataclass(frozen=True)
class Loaded:
    """Loaded columns. `place(i)` says where row i stands, as in `a.csv, line 12`."""

    frame: pl.DataFrame
    place: Place
    notes: tuple[str, ...] = ()
    """The notes say what was left out."""
    findings: tuple[Finding, ...] = ()

    def pick(self, columns: Iterable[str], rows: Array | range | None) -> "Loaded":
        """Take some columns at the given places, or with None at all. A place below 0 gives nulls."""
        frame = pl.DataFrame([self.frame[column] for column in dict.fromkeys(columns)])
        place = self.place  # so that the result does not keep the other columns alive
        if rows is None:
            return Loaded(frame, place)
        if isinstance(rows, range):
            start = rows.start
            return Loaded(frame.slice(start, len(rows)), lambda row: place(start + row))
        places = pl.Series(rows)
        if rows.min(initial=0) < 0:
            places = places.set(places < 0, None)
        picked = pl.DataFrame([take_rows(column, places) for column in frame])
        return Loaded(picked, lambda row: place(max(int(rows[row]), 0)))


Fetch = Callable[[Sequence[str], Collection[str]], Loaded]
"""Gives all rows of some columns; those in the second argument may come back parsed as numbers."""
Select = Callable[[Sequence[str], int | None], pl.DataFrame]
"""Gives the first so many rows of some columns; with None, all."""


@dataclass
class Table:
    """One reader at a time uses a table, and notes on it what it finds."""

    name: str
    format: str
    columns: list[str]
    peek: Callable[[Sequence[str]], pl.DataFrame]
    """The first rows of some columns."""
    fetch: Fetch
    headerless: bool = False
    may_have_header: bool = False
    """Whether it was only a guess that the first line is data."""
    blank_lines_are_rows: bool = False
    """Whether a blank line is an empty answer, and so must never be skipped to make two files' lengths agree."""
    by_column: bool = False
    """Whether a column can be fetched without parsing the others."""
    decimal: Literal[".", ",", "either"] | None = None
    """The decimal mark if the user named it; `either` where the format suggests that it may be a comma."""
    marks: str = ""
    """The decimal marks that stand beyond doubt in its first rows."""
    repeated: frozenset[str] = frozenset()
    """The names that stand twice in its header."""
    sha256: str | None = None
    combined: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Columns that share one role, by the name under which they are loaded as a struct."""
    picked_by: frozenset[str] = frozenset()
    """The columns by which `where` picked its rows."""
    query_rows: int | None = None
    """If it comes from a query, whose rows have no order: how many that gave, before any were picked."""
    forget: Callable[[], None] = lambda: None
    """Frees the columns that are kept for other runs. One that is wanted again is read again."""
    notes: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def combine(self, columns: Sequence[str]) -> str:
        name = listed(columns, 8)
        self.combined = {**self.combined, name: columns}
        return name

    def stored(self, columns: Iterable[str | None]) -> list[str]:
        """List the file's columns behind these names, some of which may be combined."""
        return list(dict.fromkeys(part for name in filter(None, columns) for part in self.combined.get(name, [name])))

    def sample(self, column: str) -> pl.Series:
        return self._column(self.peek(self.stored([column])), column)

    def load(self, columns: Sequence[str | None], numeric: Collection[str] = ()) -> Loaded:
        """Fetch all rows of the columns, and note what was left out. `numeric` ones may come back as numbers."""
        wanted = list(dict.fromkeys(filter(None, columns)))
        stored = self.stored(columns)
        self.refuse_repeated(stored)
        # A reader's own parser would take any point for the decimal mark.
        rows = self.fetch(stored, set() if self.decimal in (",", "either") else set(numeric))
        if not rows.frame.height:
            raise no_rows(self.name)
        for note in rows.notes:
            self.note(note)
        self.findings += [finding for finding in rows.findings if finding not in self.findings]
        if stored == wanted:
            return rows
        return Loaded(pl.DataFrame([self._column(rows.frame, column) for column in wanted]), rows.place)

    def refuse_repeated(self, columns: Sequence[str]) -> None:
        if twice := self.repeated.intersection(columns):
            raise InputError(f'{self.name}: two columns are called "{min(twice)}".\nRename or remove one.')

    def alike(self, columns: Sequence[str]) -> bool:
        """Say whether the columns are copies of one another."""
        frame = self.load(columns).frame
        return all(frame[column].equals(frame[columns[0]]) for column in columns)

    def count_distinct(self, columns: Sequence[str]) -> int:
        """Count the combinations of the columns' values; with no columns, count the rows."""
        if not columns:
            return self.load([next(column for column in self.columns if column not in self.repeated)]).frame.height
        frame = self.load(columns).frame
        return frame.height if pl.Object in frame.dtypes else frame.n_unique()

    def distinct(self, column: str) -> pl.Series:
        """List a column's values, each once."""
        return self.load([column]).frame.to_series().unique(maintain_order=True)

    def parsed(self) -> Self:
        """Return the table with every column parsed, so that fetching one costs little."""
        if self.by_column:
            return self
        usable = [column for column in self.columns if column not in self.repeated]
        rows = self.load(usable)
        return replace(self, columns=usable, fetch=lambda wanted, _: rows.pick(wanted, None), by_column=True)

    def shared(self, cleanup: ExitStack, names_runs: str | None = None) -> Self:
        """Return the table for several runs to read, of which only the first to want a column waits for the file.

        The column that `names_runs` has few values, and is held in a quarter of the memory.
        """
        if not self.by_column:
            return self.parsed()

        @cache
        def fetch_column(column: str) -> Loaded:
            rows = self.fetch([column], ())
            is_narrowed = column == names_runs and rows.frame.dtypes == [pl.String]
            return replace(rows, frame=rows.frame.cast(pl.Categorical)) if is_narrowed else rows

        def fetch(wanted: Sequence[str], _: Collection[str]) -> Loaded:
            columns = list(map(fetch_column, wanted))
            return replace(columns[0], frame=pl.DataFrame([column.frame.to_series() for column in columns]))

        cleanup.callback(fetch_column.cache_clear)
        return replace(self, fetch=fetch, forget=fetch_column.cache_clear)

    def keeping(self, column: str, values: pl.Series) -> Self:
        """Return the table with only the rows that hold one of these values in the column."""
        cells = self.load([column]).frame.to_series()
        places: Array | range = cells.is_in(values.implode()).arg_true().to_numpy().view(np.int32)
        if len(places) and places[-1] - places[0] + 1 == len(places):  # rows that stand together need no copy
            places = range(places[0], places[-1] + 1)
        fetch_all = self.fetch

        def first_rows(wanted: Sequence[str]) -> pl.DataFrame:
            return fetch_all(wanted, ()).pick(wanted, places[:SAMPLE_ROWS]).frame

        return replace(
            self, peek=first_rows, fetch=lambda wanted, numeric: fetch_all(wanted, numeric).pick(wanted, places)
        )

    def copy(self) -> Self:
        """Copy the table for another reader, who adds other notes."""
        return replace(self, notes=list(self.notes), findings=list(self.findings))

    def closed(self) -> Self:
        """Return the table without the file's content, which can then be freed."""
        return replace(self, peek=_closed, fetch=_closed, forget=lambda: None)

    def note(self, text: str) -> None:
        """Record something detected, converted or left out."""
        if text not in self.notes:
            self.notes.append(text)

    def warn(self, code: str, text: str, level: Literal["serious", "warning", "note"] = "warning") -> None:
        finding = Finding(level=level, code=code, message=f"{self.name}: {text}")
        if finding not in self.findings:
            self.findings.append(finding)

    def describe(self, rows: int, roles: Mapping[str, str | None]) -> Input:
        columns = {role: column for role, column in roles.items() if column is not None}
        return Input(
            name=self.name, format=self.format, sha256=self.sha256, rows=rows, columns=columns, notes=self.notes
        )

    def _column(self, frame: pl.DataFrame, name: str) -> pl.Series:
        return frame[list(self.combined[name])].to_struct(name) if name in self.combined else frame[name]


def _closed(*_: object) -> NoReturn:
    raise ValueError("the table is closed")


def on_demand(name: str, format: str, columns: list[str], select: Select, place: Place | None = None) -> Table:
    """Make a table whose reader gets a sample the same way as all rows. Without `place`, rows are counted from 1."""
    where = place or (lambda row: f"{name}, row {row + 1:,}")
    return Table(
        name,
        format,
        columns,
        peek=lambda wanted: select(wanted, SAMPLE_ROWS),
        fetch=lambda wanted, _: Loaded(select(wanted, None), where),
    )


def in_memory(name: str, format: str, frame: pl.DataFrame, place: Place | None = None) -> Table:
    check_width(name, frame.width)

    def select(wanted: Sequence[str], most: int | None) -> pl.DataFrame:
        return pl.DataFrame(list(map(frame.get_column, wanted))).slice(0, most)

    return on_demand(name, format, frame.columns, select, place)


def literal_name(column: str) -> str:
    """Polars takes a name between ^ and $ for a pattern, and not once a space follows it."""
    return f"{column} " if column.startswith("^") and column.endswith("$") else column


def with_literal_names(table: Table) -> Table:
    """Return the table under column names that Polars takes as they are."""
    written = {literal_name(column): column for column in table.columns}
    if list(written) == table.columns:
        return table

    def renamed(frame: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame([column.alias(literal_name(column.name)) for column in frame])

    def fetch(wanted: Sequence[str], numeric: Collection[str]) -> Loaded:
        rows = table.fetch([written[column] for column in wanted], numeric)
        return replace(rows, frame=renamed(rows.frame))

    def peek(wanted: Sequence[str]) -> pl.DataFrame:
        return renamed(table.peek([written[column] for column in wanted]))

    return replace(
        table, columns=list(written), peek=peek, fetch=fetch, repeated=frozenset(map(literal_name, table.repeated))
    )


def positional(count: int) -> list[str]:
    """Name columns that have no names."""
    return [f"column {index + 1}" for index in range(count)]


def check_width(name: str, columns: int) -> None:
    if columns > limits.COLUMNS:
        raise InputError(
            f"{name}: over the limit of {limits.COLUMNS:,} columns.\nSave only the ids, truth and predictions."
        )


def no_order(table: Table) -> InputError:
    return InputError(
        f"{table.name}: a query’s rows have no order, so they cannot be matched to other rows by position.\n"
        "Select an id in each query and file, and name it under `columns` unless it is called `id`."
    )


def no_rows(name: str) -> NoRows:
    return NoRows(f"{name}: there are no rows of data.\nCheck the job that writes this file.")


def damaged(name: str, kind: str, error: BaseException) -> InputError:
    cause = str(error).strip().split("\n")[0][:160]
    return InputError(f"{name}: this {kind} is damaged or cut off ({cause}).\nWrite it again.")


def take_rows(values: pl.Series, places: pl.Series | Array) -> pl.Series:
    """Polars takes text ten times as fast from one chunk as from several. Lists are too large to copy into one."""
    return (values if values.dtype == pl.List else values.rechunk()).gather(places)


def first_true(mask: pl.Series) -> int:
    return int(mask.arg_true()[0])


def joint_digest(digests: Sequence[str | None]) -> str | None:
    """Hash several files' digests into one; None unless each has one."""
    return None if None in digests else hashlib.sha256("".join(filter(None, digests)).encode()).hexdigest()
