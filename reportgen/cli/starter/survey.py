"""A first look at a file: whether it holds predictions, a truth or only figures, and which rows it is about."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import polars as pl

from reportgen.config import ReadOptions, paths
from reportgen.errors import InputError
from reportgen.read.columns import names, search
from reportgen.read.columns.direction import direction_of
from reportgen.read.logs.series import counts_steps
from reportgen.read.open import open_table
from reportgen.read.run_tables.columns import is_of_runs
from reportgen.read.run_tables.packed import unpacked
from reportgen.read.table import NoRows, Table
from reportgen.read.values.spelling import as_text, normalise_ids
from reportgen.sources.source import Source

_OF_A_TRIAL = re.compile(r"(?i)(params?|config|hparams?)[_./]|(datetime_start|run[_ ]id|trial(_?(id|number))?)$")
_SKETCH = 256
"""A file's rows are known by the smallest so many of their hashes, which two files of the same rows share."""
_MOSTLY = 0.8


class _Rows(NamedTuple):
    total: int
    ids: frozenset[int] | None
    labelled: frozenset[int] | None
    """Of each id, or else each row's number, together with its truth."""


@dataclass(frozen=True, eq=False)
class Surveyed:
    path: Path
    columns: list[str]
    """Without the id. There are none if the file cannot be read."""
    id: str | None = None
    sha256: str | None = None
    is_headerless: bool = False
    first_rows: int = 0
    """How many rows it has, up to a thousand."""
    is_of_runs: bool = False
    is_empty: bool = False

    @classmethod
    def of(cls, path: Path) -> "Surveyed":
        try:
            table = _open(path)
            id_column = search.find_id(table.copy(), ())
            columns = search.free(table, [id_column])
            first_rows = len(table.sample(table.columns[0]))
            lists_runs = bool(first_rows) and is_of_runs(unpacked(table))
            is_headerless = table.headerless or table.blank_lines_are_rows
            return cls(path, columns, id_column, table.sha256, is_headerless, first_rows, lists_runs, not first_rows)
        except NoRows:
            return cls(path, [], is_empty=True)
        except (InputError, paths.AbsentError):
            return cls(path, [])

    @property
    def truth(self) -> str | None:
        """The column that is named like the truth. In a submission to Kaggle, it holds the predictions."""
        return next(iter(names.likely(self.columns, "truth")), None)

    @property
    def has_answers(self) -> bool:
        return any(names.is_answer(column) and direction_of(column) is None for column in self.columns)

    @property
    def is_labelled(self) -> bool:
        """Whether it holds the truth beside its predictions."""
        return self.truth is not None and len(self.columns) > 1

    @property
    def is_log(self) -> bool:
        """Whether its rows are steps; or its only row holds a training's final figures."""
        holds_results = self.first_rows == 1 and any(map(direction_of, self.columns))
        return not self.is_of_cases and not self.is_of_runs and (holds_results or any(map(counts_steps, self.columns)))

    @property
    def is_of_figures(self) -> bool:
        """Whether its rows are steps, trials or models, where those of predictions are cases."""
        if self.is_log or self.is_of_runs:
            return True
        has_metrics = any(map(direction_of, self.columns)) and self.id is None and not self.has_answers
        return not self.is_of_cases and (has_metrics or any(map(_OF_A_TRIAL.match, self.columns)))

    @property
    def is_of_cases(self) -> bool:
        return self.truth is not None or bool(names.candidates(self.columns, "prediction"))

    @property
    def row_count(self) -> int:
        return self._rows.total

    def shares_ids_with(self, other: "Surveyed") -> bool:
        """Say whether the files are about the same cases, going by their ids, or else by their lengths."""
        ours = self._rows
        theirs = other._rows
        if ours.ids is None or theirs.ids is None:
            return abs(ours.total - theirs.total) <= 1  # one may have a header that reads like data
        return _mostly_overlap(ours.ids, theirs.ids)

    def has_the_rows_of(self, other: "Surveyed") -> bool:
        """Say whether the files share their cases and, if both have one, their truth."""
        ours = self._rows.labelled
        theirs = other._rows.labelled
        can_compare = ours is not None and theirs is not None and (self.id is None) == (other.id is None)
        return self.shares_ids_with(other) and (
            not can_compare or _mostly_overlap(ours or frozenset(), theirs or frozenset())
        )

    @cached_property
    def _rows(self) -> _Rows:
        if not self.columns:
            return _Rows(0, None, None)
        try:
            frame = _open(self.path).load([self.id, self.truth or self.columns[0]]).frame
        except InputError:  # the build will say so
            return _Rows(0, None, None)
        ids = as_text(normalise_ids(frame[self.id]) if self.id else pl.int_range(frame.height, eager=True))
        labelled = ids + "\0" + as_text(normalise_ids(frame[self.truth])) if self.truth and self.is_labelled else None
        return _Rows(frame.height, _sketch(ids) if self.id else None, None if labelled is None else _sketch(labelled))


def _open(path: Path) -> Table:
    source = Source(path.as_posix(), ReadOptions(), tuple(paths.parts_of([path])))
    return open_table(source, by_line="sentences", tagged_text="possible")


def _sketch(values: pl.Series) -> frozenset[int]:
    return frozenset(values.hash().unique().bottom_k(_SKETCH))


def _mostly_overlap(ours: frozenset[int], theirs: frozenset[int]) -> bool:
    smallest = sorted(ours | theirs)[:_SKETCH]
    return len(ours & theirs & set(smallest)) >= _MOSTLY * len(smallest)
