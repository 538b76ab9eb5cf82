"""A file before it is folded: finding its columns, and reading their cells."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from reportgen.common.wording import quoted
from reportgen.errors import InputError, Question
from reportgen.read.columns import guesses, names, search
from reportgen.read.table import Loaded, Table, first_true
from reportgen.read.values.moments import Moments, read_moments
from reportgen.read.values.numbers import Measurements, rough_numbers
from reportgen.read.values.spelling import as_text, normalise_ids
from reportgen.sources.job import Job, RunSpec

Fits = Callable[[pl.Series], bool]
"""Says whether a column's first cells could be those of a role."""


def holds_numbers(cells: pl.Series) -> bool:
    return rough_numbers(cells) is not None


def has_repeats(cells: pl.Series) -> bool:
    return cells.n_unique() < len(cells)


class ColumnSearch:
    """Finds a file's columns one role at a time: by the config, and else by their usual names."""

    def __init__(self, job: Job, run: RunSpec | None, table: Table) -> None:
        self.table = table
        self.run = run
        """None for the truth file."""
        self.given = run.columns if run else job.config.columns.given()
        self.found: dict[str, str] = {}
        self._context = {search.lookup(table, name) for name in job.config.context_columns}

    @property
    def free(self) -> list[str]:
        """The columns that have no role so far, and that the config gives none."""
        named = {search.lookup(self.table, name) for name in self.given.values() if isinstance(name, str)}
        unused = set(search.free(self.table, {*self.found.values(), *named}))
        return [column for column in guesses.searched_columns(self.table) if column in unused]

    def find(self, role: str, *usual: str, fits: Fits | None = None, may_lack: bool = False) -> str | None:
        """Each of `usual` lists names with spaces between them. A later list counts only if the earlier ones find nothing.

        With `may_lack`, the name under the config's own `columns` may be meant for other files.
        """
        name = self.given.get(role)
        if name:
            is_required = not may_lack or (self.run is not None and role in self.run.own_columns)
            if column := (search.named if is_required else search.if_present)(self.table, name, role):
                return self.take(role, column)
        elif role in self.given:
            return None
        for tier in usual:
            alike = [column for column in self.free if names.plain(column) in tier.split()]
            fitting = [column for column in alike if not fits or fits(self.table.sample(column))]
            if column := search.only(self.table, role, fitting):
                return self.take(role, column)
        return None

    @property
    def run_shares_its_file(self) -> bool:
        """Whether other columns of the file hold other runs."""
        return self.run is not None and bool(self.run.entry.run_per_column)

    def unname(self, role: str) -> None:
        """Go on as if the config had not named the role, unless this run's own entry does."""
        if self.run is None or role not in self.run.own_columns:
            self.given = {other: name for other, name in self.given.items() if other != role}

    def has_another_use(self, column: str) -> bool:
        """Say whether the config slices by the column, or its name says that it holds no answers."""
        is_named_so = names.is_repeat(column) or names.is_fold(column) or names.is_sample_weight(column)
        return column in self._context or is_named_so or names.ends_in_id(column)

    def find_id(self) -> str | None:
        """Find the column that identifies each line, as for any other task."""
        if "id" in self.given:
            return self.find("id", may_lack=True)
        column = search.find_id(self.table, self.found.values())
        return column and self.take("id", column)

    def take(self, role: str, column: str) -> str:
        self.found[role] = column
        return column

    def missing(self, role: str, also: str = "", likely: Sequence[str] = ()) -> Question:
        """Make the error for a role that no column has."""
        return search.not_found(self.table, role, also=also, likely=likely)


@dataclass(frozen=True)
class Lines:
    """All lines of one file, with the columns that were found."""

    table: Table
    columns: Mapping[str, str]
    """By role."""
    loaded: Loaded
    further: Sequence[str]
    """The file's other columns that the config names, such as slices."""

    def __len__(self) -> int:
        return self.loaded.frame.height

    def __contains__(self, role: str) -> bool:
        return role in self.columns

    def place(self, line: int) -> str:
        """Say where a line stands, as in `a.csv, line 12`."""
        return self.loaded.place(int(line))

    def cells(self, role: str) -> pl.Series:
        return self.loaded.frame[self.columns[role]]

    def numbers(self, role: str) -> pl.Series:
        """Read floats, null where missing."""
        return Measurements().read(self.cells(role), role, self.table, self.loaded.place)

    def moments(self, role: str) -> Moments:
        return read_moments(self.cells(role), role, self.table, self.loaded.place)

    def names(self, role: str) -> pl.Series:
        """Read ids as categories, spelled as in any other file, and null where missing."""
        cells = self.cells(role)
        starts = pl.concat([pl.Series([True]), cells[1:].ne_missing(cells[:-1])])  # most lines repeat the one above
        spelled = as_text(normalise_ids(cells.filter(starts))).cast(pl.Categorical)
        return spelled.gather(starts.cum_sum() - 1)

    def require(self, role: str, values: pl.Series) -> pl.Series:
        """Return what was read for a role, unless some of it is missing."""
        if values.has_nulls():
            place = self.place(first_true(values.is_null()))
            raise InputError(f"{place}: the {role} in {quoted(self.columns[role])} is missing.\nFill it in.")
        return values

    def telling_apart(self, lines: Iterable[int]) -> list[str]:
        """List the columns without a role in which those lines differ, apart from measurements and row numbers."""
        used = set(self.table.stored(self.columns.values()))
        others = [column for column in guesses.searched_columns(self.table) if column not in used]
        others = [column for column in others if not names.is_index(column)]
        cells = self.table.load(others).frame[list(lines)] if others else pl.DataFrame()
        texts = (as_text(column) for column in cells)
        return [text.name for text in texts if text.n_unique() > 1 and not text.str.contains(r"\d\.\d").any()]
