"""What a task declares of its files: the type of its truth, and which columns hold a run's answers."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import polars as pl

from reportgen.common.arrays import Array
from reportgen.common.wording import quoted
from reportgen.errors import InputError
from reportgen.formulas import Kind, compile_formula
from reportgen.read.align.rules import AlignmentRules, left_unlabelled
from reportgen.read.columns import guesses, names, search
from reportgen.read.columns.roles import TIME, ColumnRoles, run_file_roles, truth_file_roles, wanted_names
from reportgen.read.columns.unnamed import look_for_unnamed
from reportgen.read.open import open_table
from reportgen.read.table import Table
from reportgen.read.values import ValueType
from reportgen.read.values.classes import Classes
from reportgen.read.values.numbers import Measurements, Weights
from reportgen.read.values.operands import Quantities, Words, operand_name
from reportgen.read.values.spelling import Ids
from reportgen.read.values.times import Times
from reportgen.read.where import RowFilter
from reportgen.result import Finding
from reportgen.sources.job import Job, RunSpec
from reportgen.sources.source import Source


class Field(NamedTuple):
    column: str
    role: str
    type: ValueType


class Dependence(NamedTuple):
    groups: Array | None = None
    """The rank of each row's group."""
    periods: Array | None = None
    """Each row's stretch of time, numbered from 0 to at most 15, where that ties rows of different groups too."""


class RunColumns(Protocol):
    @property
    def fields(self) -> Mapping[str, Field]:
        """What to read, by the name that it gets beside `truth` in the run's rows."""

    @property
    def by_role(self) -> Mapping[str, str | None]:
        """The columns by role, as the report shows them."""


C = TypeVar("C", bound=RunColumns)
Opener = Callable[[Source, Collection[str]], Table]
"""Opens a source, given also the column names that the config has."""


@dataclass(frozen=True)
class RunFile(Generic[C]):
    table: Table
    """Closed, but it still takes notes."""
    rows: int
    by_role: Mapping[str, str]
    columns: C
    id_order: int | None = None
    """A digest of its ids, if it is matched by position since the truth has none."""


class Layout(Generic[C]):
    """A task overrides what differs. By default a file has a row per unit, and the truth is a number."""

    unit = "row"
    answer_kind: Kind | None = "number"
    """What `truth` and `prediction` are in a user's formula; None if the task has no rows for one."""
    ids_sort_as_text = False
    one_at_a_time = False
    """Whether runs take turns, since one alone keeps every core busy and fills much memory."""
    absent_is_empty = False
    """Whether a unit that a run lacks counts as an empty answer, where it would otherwise be an error."""
    gaps_are_dropped = False
    """Whether a unit without an answer in one run is left out of all, where it would otherwise be an error."""
    follows_time = True
    """Whether each unit has one time, so that the config may have `time`."""
    left_out: Callable[[str, int], Finding] = staticmethod(left_unlabelled)

    def __init__(self, job: Job, opener: Opener = open_table) -> None:
        self.job = job
        self.opener = opener
        self.row_filter = RowFilter(job, self.open_file)

    @staticmethod
    def with_files_chosen(job: Job) -> Job:
        """Narrow each run's files to those that count, where a folder may hold more than one table's parts."""
        return job

    @staticmethod
    def likelier_cause(job: Job) -> InputError | None:
        """Once reading has failed, give the error to raise instead, if the files show that the task is the wrong one."""
        return None

    @property
    def truth(self) -> ValueType:
        return Measurements()

    def run_columns(self, run: RunSpec, roles: ColumnRoles, classes: Classes) -> C:
        raise NotImplementedError

    def classes(self, truth: pl.Series, where: str) -> Classes:
        return Classes()

    @staticmethod
    def encode(truth: pl.Series, classes: Classes) -> pl.Series:
        """Return the truth as the task's sums take it."""
        return truth

    def dependence(self, rows: pl.DataFrame, groups: Array | None, table: Table) -> Dependence:
        """Say which of the test set's rows share their luck, given the config's groups. Doubts go on the table."""
        return Dependence(groups)

    @staticmethod
    def is_blank(truth: pl.Series) -> pl.Series:
        """Flag the rows whose truth looks as it would if it had not come yet."""
        return truth.is_null()

    def truth_columns_among(self, table: Table, columns: list[str]) -> list[str]:
        """Pick, of some columns, those that hold the truth between them, a class each."""
        return []

    def known_answers(self, run: RunSpec, table: Table) -> Mapping[str, Any]:
        """Name, by role, the answer columns that could be mistaken for the truth, and so are settled before it."""
        return {}

    def role_of_answers(self, table: Table, column: str) -> str:
        """Say which key of `columns` names this column, if it alone holds a run's answers."""
        return "prediction"

    def may_be_a_run(self, column: str) -> bool:
        """Say whether a pattern under `run_per_column` may match the column."""
        return True

    def open_file(self, source: Source, run: RunSpec | None) -> Table:
        """Open a run's file, or with None the truth's, with all of its rows."""
        return self.opener(source, wanted_names(self.job, run))

    def open_rows(self, run: RunSpec) -> Table:
        """Open a run's file with the rows that `where` leaves, as they stand."""
        return self.looked_into(self.row_filter.open(run.source, run))

    def open(self, run: RunSpec) -> Table:
        """Open a run's file with a row per unit."""
        return self.open_rows(run)

    def run_roles(self, run: RunSpec, table: Table, anchor: ColumnRoles | None) -> ColumnRoles:
        return run_file_roles(self.job, run, table, anchor, self.truth_columns_among, self.known_answers(run, table))

    def open_truth(self, open_run: Callable[[RunSpec], ColumnRoles]) -> tuple[RunSpec | None, ColumnRoles]:
        """Return None and the truth file; or else the first run that has a truth, and its file."""
        job = self.job
        if job.truth is not None:
            return None, truth_file_roles(
                job, self.looked_into(self.row_filter.open(job.truth, None)), self.truth_columns_among
            )
        for run in job.runs:
            if (roles := open_run(run)).truth is not None:
                return run, roles
        table = open_run(job.runs[0]).table
        guesses.refuse_ranking(table)
        raise search.no_truth(table)

    def truth_table(self, roles: ColumnRoles) -> Table:
        """Give the table that the report describes as the truth, when `roles` are those that `open_truth` gave."""
        return roles.table

    def operands(self, table: Table) -> dict[str, Field]:
        """Find those of the columns that formulas name which the table has."""
        found = {}
        for entry in self.job.config.own_metrics:
            for sql in filter(None, [entry.formula, entry.over]):
                for name, kind in compile_formula(sql, self.answer_kind or "number").columns:
                    if column := search.lookup(table, name):
                        role = f"{column} (for the metric {quoted(entry.name)})"
                        value_type = Words() if kind == "text" else Quantities()
                        found[operand_name(name, kind)] = Field(column, role, value_type)
        return found

    def type_of(self, role: str) -> ValueType:
        if role == TIME and (time := self.job.config.time):
            return Times(time.calendar, time.day_first)
        return {"truth": self.truth, "weight": Weights(), "group": Ids(), "fold": Ids()}.get(role, ValueType())

    def rules(self, truth_name: str) -> AlignmentRules:
        config = self.job.config
        return AlignmentRules(truth_name, self.job.truth is not None, config.rows, self.left_out, bool(config.time))

    def looked_into(self, table: Table) -> Table:
        """Return the table, unless it has weights, seeds, folds or groups that the config should name."""
        look_for_unnamed(self.job, table, [field.column for field in self.operands(table).values()])
        return table


class NumberColumn(NamedTuple):
    prediction: str

    @property
    def fields(self) -> dict[str, Field]:
        return {"prediction": Field(self.prediction, "prediction", Measurements())}

    @property
    def by_role(self) -> dict[str, str]:
        return self._asdict()


class NumberLayout(Layout[NumberColumn]):
    """One true number and one predicted number per row."""

    def run_columns(self, run: RunSpec, roles: ColumnRoles, classes: Classes) -> NumberColumn:
        table = roles.table
        free = roles.free
        found = (
            roles.named.get("prediction")
            or search.only(table, "prediction", names.likely(free, "prediction"))
            or roles.truth_or_prediction
            or (free[0] if len(free) == 1 else search.only(table, "prediction", names.candidates(free, "score")))
            or next(filter(names.is_output, free), None)
        )
        if not found:
            raise search.not_found(table, "prediction", likely=guesses.likely_answers(table, roles.truth, free))
        return NumberColumn(found)
