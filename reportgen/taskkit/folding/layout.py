"""The layout that a task subclasses to find its own columns, and to fold a file's lines into a row per unit."""

import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import polars as pl

from reportgen.common.wording import counted
from reportgen.errors import InputError
from reportgen.read.align.rules import AlignmentRules
from reportgen.read.columns import search
from reportgen.read.columns.roles import FACTS_ROLE, ColumnRoles, context_names, wanted_names
from reportgen.read.columns.unnamed import look_for_unnamed
from reportgen.read.layout import Field, Layout, Opener
from reportgen.read.open import open_table
from reportgen.read.table import Table, no_order
from reportgen.read.values import ValueType
from reportgen.read.values.classes import Classes
from reportgen.sources.job import Job, RunSpec
from reportgen.sources.source import Source
from reportgen.taskkit.folding.lines import ColumnSearch, Lines
from reportgen.taskkit.folding.table import FACTS, ID, TRUTH, Folded, FoldedTable, as_table


@dataclass(frozen=True)
class FoldedColumns:
    """What stays of a run's folded file."""

    fields: Mapping[str, Field]
    beside: Any

    @property
    def by_role(self) -> dict[str, str]:
        return {}


class FoldingLayout(Layout[FoldedColumns]):
    """A subclass has `find_columns` and `fold`. Its task cannot run on Spark."""

    follows_time = False
    one_at_a_time = True
    usual_names: ClassVar[Collection[str]] = ()
    """Column names by which a header is known."""
    reads_tagged_text: ClassVar[bool] = False
    """Whether a file may be in CoNLL's format."""
    truth_file_has_units: ClassVar[bool] = True
    """Whether the truth file is folded as a run's is. Otherwise the runs say which units there are, and `fold` looks
    their truth up in `truth_lines`."""
    key_roles: ClassVar[Sequence[str]] = ()
    """The roles that tell lines apart. If a line stands once for each seed or model, that is noticed."""
    assumed_roles: ClassVar[Sequence[str]] = ("weight", "repeat", "fold")
    """The roles that a column takes by its name alone."""

    def __init__(self, job: Job, opener: Opener = open_table) -> None:
        super().__init__(job, opener)
        self._truth_lines: Lines | None = None
        self._lock = threading.Lock()

    # What a subclass overrides.

    def find_columns(self, columns: ColumnSearch) -> None:
        """Find the column of each role, and raise if one that is needed is missing."""
        raise NotImplementedError

    def fold(self, lines: Lines, run: RunSpec | None) -> Folded:
        """Fold a run's file, or with None the truth file."""
        raise NotImplementedError

    def check(self, ours: FoldedTable, truth: FoldedTable) -> None:
        """Raise if a run's file cannot be about the same units as the file that gives the truth."""

    def no_truth(self, table: Table) -> InputError:
        """Make the error for when no run's file has a truth."""
        return search.not_found(table, "truth", also=", or give a file that holds it: `truth: labels.csv`")

    # What the engine calls.

    @property
    def truth_lines(self) -> Lines | None:
        with self._lock:
            if self._truth_lines is None and self.job.truth:
                self._truth_lines = self._lines(self.row_filter.open(self.job.truth, None), None)
            return self._truth_lines

    def open_file(self, source: Source, run: RunSpec | None) -> Table:
        wanted = {*wanted_names(self.job, run), *self.usual_names}
        return open_table(source, wanted, tagged_text="expected" if self.reads_tagged_text else None)

    def open_rows(self, run: RunSpec) -> Table:
        return self.row_filter.open(run.source, run)

    def open(self, run: RunSpec) -> Table:
        return self._folded(self._lines(self.open_rows(run), run), run)

    def open_truth(self, open_run: Callable[[RunSpec], ColumnRoles]) -> tuple[RunSpec | None, ColumnRoles]:
        if self.truth_file_has_units and self.truth_lines is not None:
            return None, self.run_roles(None, self._folded(self.truth_lines, None), None)
        for run in self.job.runs:
            if (roles := open_run(run)).truth is not None:
                return run, roles
        raise self.no_truth(self.open_rows(self.job.runs[0]))

    def truth_table(self, roles: ColumnRoles) -> Table:
        if self.truth_file_has_units or (lines := self.truth_lines) is None:
            return roles.table
        return FoldedTable(
            **vars(lines.table), folded=None, by_role=lines.columns, lines=len(lines), units=0, unit_place=lines.place
        )

    def rules(self, truth_name: str) -> AlignmentRules:
        return replace(super().rules(truth_name), has_truth_file=bool(self.job.truth) and self.truth_file_has_units)

    def run_roles(self, run: RunSpec | None, table: Table, anchor: ColumnRoles | None) -> ColumnRoles:
        assert isinstance(table, FoldedTable)
        if anchor is not None and (self.job.config.rows != "separate" or self.job.truth):
            assert isinstance(anchor.table, FoldedTable)
            table = self._lined_up(table, anchor.table)
        named = {role: search.lookup(table, name) for role, name in context_names(self.job, run).items()}
        context = {role: column for role, column in named.items() if column}
        return ColumnRoles(table, ID, TRUTH if TRUTH in table.columns else None, context | {FACTS_ROLE: FACTS})

    def run_columns(self, run: RunSpec, roles: ColumnRoles, classes: Classes) -> FoldedColumns:
        assert isinstance(roles.table, FoldedTable)
        folded = roles.table.folded
        assert folded is not None
        fields = {name: Field(values.name, name, ValueType()) for name, values in folded.answers.items()}
        return FoldedColumns(fields, folded.beside)

    def _lines(self, table: Table, run: RunSpec | None) -> Lines:
        columns = ColumnSearch(self.job, run, table)
        self.find_columns(columns)
        operands = [field.column for field in self.operands(table).values()]
        keys = table.stored(columns.found.get(role) for role in self.key_roles)
        look_for_unnamed(self.job, table, operands, self.assumed_roles, keys)
        named = {*context_names(self.job, run).values(), *(() if run else self._named_by_runs())}
        further = list(
            dict.fromkeys([*filter(None, (search.lookup(table, name) for name in sorted(named))), *operands])
        )
        numeric = [column for role, column in columns.found.items() if self.is_numeric(role) and column not in further]
        return Lines(table, columns.found, table.load([*columns.found.values(), *further], numeric), further)

    @staticmethod
    def is_numeric(role: str) -> bool:
        """Say whether the role holds measurements, which the file's own parser may then read. That is only quicker."""
        return False

    def _named_by_runs(self) -> set[str]:
        return {name for run in self.job.runs for name in context_names(self.job, run).values()}

    def _folded(self, lines: Lines, run: RunSpec | None) -> FoldedTable:
        are_own_units = self.job.config.rows == "separate" and not self.job.truth
        return as_table(lines, self.fold(lines, run), self.unit, are_own_units)

    def _lined_up(self, ours: FoldedTable, truth: FoldedTable) -> FoldedTable:
        """Give a file the truth's ids, unless both have their own."""
        assert ours.folded is not None and truth.folded is not None
        is_by_position = ours.folded.ids is None or truth.folded.ids is None
        if is_by_position and (ours.query_rows or truth.query_rows):
            raise no_order(ours if ours.query_rows else truth)
        self.check(ours, truth)
        if not is_by_position:
            return ours
        if ours.units != truth.units:
            raise InputError(
                f"{ours.name}: has {counted(ours.units, self.unit)} and {truth.name} has {truth.units:,}, with no ids to "
                f"tell which belong together.\nGive it every {self.unit}, in the same order; or give both files ids."
            )
        ids: pl.Series = truth.fetch([ID], ()).frame.to_series()
        return ours.with_ids(ids)
