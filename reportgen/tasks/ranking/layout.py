"""The judged queries as the truth, and each query's list of results as a run's answer."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from reportgen.common.wording import counted, quoted
from reportgen.errors import InputError
from reportgen.read.align.matching import locate
from reportgen.read.columns import search
from reportgen.read.columns.roles import ColumnRoles, context_names, wanted_names
from reportgen.read.layout import Field, Layout
from reportgen.read.open import open_table
from reportgen.read.table import Loaded, Place, Table, first_true
from reportgen.read.values import ValueType
from reportgen.read.values.classes import Classes
from reportgen.result import Finding
from reportgen.sources.job import RunSpec
from reportgen.sources.source import Source
from reportgen.tasks.ranking.query_table import ENTRIES, QUERY, QueryTable, by_query


class _ResultLists(ValueType):
    def read(self, values: pl.Series, role: str, table: Table, place: Place) -> pl.Series:
        return values.fill_null([])


class ResultColumns(NamedTuple):
    line_place: Place
    first_result: str
    """The file's first result in words, as an example for messages."""
    score: str | None
    rival: str | None
    """A column that may order the results better than the score does."""

    @property
    def fields(self) -> dict[str, Field]:
        return {"results": Field(ENTRIES, "results", _ResultLists())}

    @property
    def by_role(self) -> dict[str, str]:
        return {}


def _left_unjudged(name: str, count: int) -> Finding:
    message = f"{name}: {counted(count, 'query')} with no judgements {'was' if count == 1 else 'were'} left out."
    return Finding(level="warning", code="unjudged-queries", message=message)


class QueryLayout(Layout[ResultColumns]):
    unit = "query"
    answer_kind = None
    ids_sort_as_text = True
    one_at_a_time = True
    follows_time = False
    absent_is_empty = True
    left_out = staticmethod(_left_unjudged)

    @property
    def truth(self) -> ValueType:
        return ValueType()

    def open_file(self, source: Source, run: RunSpec | None) -> Table:
        return open_table(source, wanted_names(self.job, run), "run" if run else "truth")

    def open_rows(self, run: RunSpec) -> Table:
        return self.row_filter.open(run.source, run)

    def open(self, run: RunSpec) -> Table:
        return by_query(self.job, self.open_rows(run), run)

    def run_roles(self, run: RunSpec | None, table: Table, anchor: ColumnRoles | None) -> ColumnRoles:
        found = _as_query_table(table).by_role
        context = {role: found[role] for role in context_names(self.job, run) if role in found}
        return ColumnRoles(table, QUERY, None, context)

    def role_of_answers(self, table: Table, column: str) -> str:
        return "score"

    def run_columns(self, run: RunSpec, roles: ColumnRoles, classes: Classes) -> ResultColumns:
        query, entries = roles.table.load([QUERY, ENTRIES]).frame.row(0)
        example = f"{quoted(entries[0]['id'])} for the query {quoted(query)}"
        table = _as_query_table(roles.table)
        return ResultColumns(table.line_place, example, table.by_role.get("score"), table.rival)

    def open_truth(self, open_run: Callable[[RunSpec], ColumnRoles]) -> tuple[None, ColumnRoles]:
        """Take the judgements from the truth file, or else from every run's file that has a truth column."""
        job = self.job
        if job.truth is None:
            sources = [_as_query_table(open_run(run).table) for run in job.runs]
        else:
            sources = [by_query(job, self.row_filter.open(job.truth, None), None)]
        first = sources[0]
        judged = _judgements(sources)
        context = self.run_roles(None, first, None).context if job.truth else {}
        loaded = first.load([QUERY, *context.values()])
        rows = loaded.pick(loaded.frame.columns, locate(judged[QUERY], loaded.frame[QUERY]))
        frame = rows.frame.with_columns(judged)
        name = first.name if len(sources) == 1 else "the truth of all runs"
        table = replace(first, name=name, fetch=lambda columns, _: Loaded(frame[list(columns)], rows.place))
        return None, ColumnRoles(table, QUERY, ENTRIES, context)


def _as_query_table(table: Table) -> QueryTable:
    assert isinstance(table, QueryTable)
    return table


def _judgements(sources: Sequence[QueryTable]) -> pl.DataFrame:
    """Merge the files into a row per judged query, whose entries are `id` and `truth`, in order of id."""
    lines = (
        source.load([QUERY, ENTRIES]).frame.explode(ENTRIES, empty_as_null=True).unnest(ENTRIES).with_columns(source=at)
        for at, source in enumerate(sources)
        if "truth" in source.by_role
    )
    parts = [part.select("source", "line", QUERY, "id", "truth").drop_nulls("truth").sort("line") for part in lines]
    if not sum(part.height for part in parts):
        raise search.not_found(sources[0], "truth", also=", or give a file of judgements: `truth: qrels.txt`")
    frame = pl.concat(parts).unique([QUERY, "id", "truth"], keep="first", maintain_order=True)
    if (clash := ~frame.select(QUERY, "id").to_struct().is_first_distinct()).any():
        at, line, query, result, truth = frame.row(first_true(clash))
        raise InputError(
            f"{sources[at].line_place(line)}: {quoted(result)} is judged {truth:g} for the query "
            f"{quoted(query)}, but otherwise elsewhere.\nKeep one judgement for each query and result."
        )
    return frame.sort(QUERY, "id").group_by(QUERY, maintain_order=True).agg(pl.struct("id", "truth").alias(ENTRIES))
