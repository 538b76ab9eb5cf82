"""Opening the runs' files so that none is parsed twice."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from reportgen.read.columns import names
from reportgen.read.columns.roles import ColumnRoles, named_columns
from reportgen.read.layout import Layout
from reportgen.read.table import Loaded, Table
from reportgen.read.values.numbers import has_fractions, rough_numbers
from reportgen.sources.job import RunSpec


class RunFiles:
    """A file is needed again if the truth is gathered from it, or if it holds several runs."""

    def __init__(self, layout: Layout[Any], scratch: Callable[[], Path]) -> None:
        self.layout = layout
        self.scratch = scratch
        self._kept: dict[RunSpec, Table] = {}
        self._runs_by_file: dict[object, list[RunSpec]] = defaultdict(list)
        for run in layout.job.runs:
            self._runs_by_file[_file_of(run)].append(run)

    def open(self, run: RunSpec, anchor: ColumnRoles | None) -> ColumnRoles:
        """Any thread may call this."""
        table = self._kept[run].copy() if run in self._kept else self.layout.open(run)
        return self.layout.run_roles(run, table, anchor)

    def keep(self, run: RunSpec, anchor: ColumnRoles | None = None) -> ColumnRoles:
        """Open a file that will be opened again. Only the first stays in memory, and later ones wait on disk."""
        if run not in self._kept:
            table = self.layout.open(run)
            if table.by_column:
                self._kept[run] = table
            else:
                sharing = self._runs_by_file[_file_of(run)]
                operands = [field.column for field in self.layout.operands(table).values()]
                columns = _needed(self.layout.run_roles(run, table.copy(), anchor), sharing, operands)
                self._kept |= dict.fromkeys(sharing, self._preloaded(run, table, columns))
        return self.open(run, anchor)

    def keep_shared(self, anchor: ColumnRoles) -> None:
        for runs in self._runs_by_file.values():
            if len(runs) > 1:
                self.keep(runs[0], anchor)

    def _preloaded(self, run: RunSpec, table: Table, columns: list[str]) -> Table:
        """Should another column be asked for after all, the file is read again."""
        sample = table.peek(table.columns)
        scores = [column for column in columns if names.hints_at(column, "score") and has_fractions(sample[column])]
        loaded = table.load(columns, scores)
        reopened = cache(lambda: self.layout.open(run))

        def place_on_rereading(row: int) -> str:
            return reopened().load(columns[:1]).place(row)

        job = self.layout.job
        stays = not self._kept or (bool(job.config.time) and len(job.runs) == 2)  # both are wanted at once
        frame = loaded.frame.lazy() if stays else spill(loaded.frame, self.scratch())
        place = loaded.place if stays else place_on_rereading

        def fetch(wanted: Sequence[str], numeric: Collection[str]) -> Loaded:
            if not set(wanted) <= set(columns):
                return reopened().fetch(wanted, numeric)
            return Loaded(frame.select(pl.nth([columns.index(column) for column in wanted])).collect(), place)

        return replace(table, peek=lambda wanted: sample[list(wanted)], fetch=fetch)


def spill(frame: pl.DataFrame, folder: Path) -> pl.LazyFrame:
    """Move the frame out of memory, into a temporary folder."""
    with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
        frame.write_ipc(file.file)
    return pl.scan_ipc(file.name, glob=False)


def _file_of(run: RunSpec) -> object:
    return (run.source.identity, repr(run.where)) if run.source.files else run


def _needed(roles: ColumnRoles, runs: Sequence[RunSpec], operands: Sequence[str]) -> list[str]:
    """List the columns with a role, and those that could hold answers, which the truth's classes have yet to decide."""
    table = roles.table
    free = roles.free
    named = {names.plain(name) for run in runs for name in named_columns(run.columns)}

    def could_answer(column: str) -> bool:
        if len(free) == 1 or names.is_usual(column) or names.is_encoded_truth(column, roles.truth or ""):
            return True
        numbers = rough_numbers(table.sample(column))
        return numbers is not None and bool(numbers.is_between(0, 1).all())

    found = table.stored([*roles.by_role.values(), roles.index, roles.truth_or_prediction, *named_columns(roles.named)])
    found += [*filter(could_answer, free), *operands]
    found += [column for column in table.columns if names.plain(column) in named]
    return [column for column in dict.fromkeys(found) if column and column not in table.repeated] or table.columns[:1]
