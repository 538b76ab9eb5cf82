"""`run_per_value` and `run_per_column`: finding the runs in a file that holds several, which is then opened only once."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import groupby
from typing import Any

from reportgen import limits
from reportgen.common.suggestions import cut_list
from reportgen.common.wording import quoted
from reportgen.engines import open_layout
from reportgen.errors import InputError
from reportgen.read.align.repeats import in_order
from reportgen.read.columns import names, search
from reportgen.read.columns.roles import named_columns
from reportgen.read.layout import Layout
from reportgen.read.table import Table, first_true
from reportgen.read.values.spelling import as_text, normalise
from reportgen.sources.job import Job, RunSpec
from reportgen.taskkit.task import Task

_Shares = dict[str, RunSpec]
"""The runs in one file, by what tells them apart."""


def split_files(task: type[Task[Any, Any]], job: Job, cleanup: ExitStack) -> Job:
    """Replace each run whose file holds several by those. Their tables stay open until `cleanup` closes."""
    if not any(map(_is_to_split, job.runs)):
        return job
    with job.naming_the_set():
        layout = open_layout(job, task, cleanup)
        runs: list[RunSpec] = []
        for _, of_one_name in groupby(job.runs, lambda run: run.name):
            repeats = list(of_one_name)
            runs += _split_run(layout, repeats, cleanup) if all(map(_is_to_split, repeats)) else repeats
        _refuse_too_many_and_namesakes(job, runs)
    return replace(job, runs=runs)


def _is_to_split(run: RunSpec) -> bool:
    return run.entry.is_split and run.source.has_predictions and not run.source.absent


def _split_run(layout: Layout[Any], repeats: Sequence[RunSpec], cleanup: ExitStack) -> Iterator[RunSpec]:
    """Yield each model's repeats together. The name of the file stands before it only if there may be several files."""
    by_repeat = [_shares_of(layout, repeat, cleanup) for repeat in repeats]
    first = repeats[0]
    prefix = "" if first.entry.finds_one and not first.entry.name else f"{first.name} "
    for label in dict.fromkeys(label for shares in by_repeat for label in shares):
        yield from (replace(shares[label], name=prefix + label) for shares in by_repeat if label in shares)


def _shares_of(layout: Layout[Any], run: RunSpec, cleanup: ExitStack) -> _Shares:
    whole = layout.open_file(run.source, run)
    whole = whole.shared(cleanup, run.entry.run_per_value and search.lookup(whole, run.entry.run_per_value))
    run = replace(run, source=replace(run.source, table=whole))
    if run.entry.run_per_value:
        return _by_value(run, layout.row_filter.open(run.source, run), run.entry.run_per_value)
    return _by_column(layout, run, whole, run.entry.run_per_column or ())


def _by_value(run: RunSpec, table: Table, name: str) -> _Shares:
    """The values are sorted, so that the order of the rows never decides which run comes first."""
    column = search.named(table, name, "run of each row (`run_per_value`)")
    values = [normalise(text or "") for text in as_text(table.distinct(column))]
    if "" in values:
        rows = table.load([column])
        is_empty = as_text(rows.frame[column]).str.strip_chars().fill_null("") == ""
        place = rows.place(first_true(is_empty)) if is_empty.any() else table.name
        raise InputError(f"{place}: {quoted(column)} is empty, so the row belongs to no run.\nFill it in.")
    return {
        f"{column} {value}" if value.isdecimal() else value: replace(run, where=run.where | {name: value})
        for value in in_order(set(values))
    }


def _by_column(layout: Layout[Any], run: RunSpec, table: Table, wanted: Sequence[str]) -> _Shares:
    """A run has only its own column, so that it cannot take another run's for its score."""
    columns = list(
        dict.fromkeys(column for pattern in wanted for column in _columns_matching(layout, run, table, pattern))
    )
    bare, _ = names.without_affixes(columns)
    are_telling = len(columns) > 1 and all(name and not name.isdecimal() for name in bare)
    shares = {}
    for label, column in zip(bare if are_telling else columns, columns, strict=True):
        role = layout.role_of_answers(table, column)
        unnamed = [other for other in ("prediction", "score") if other in type(run.entry.columns).model_fields]
        roles = dict.fromkeys(unnamed) | run.columns | {role: column}
        shares[label] = replace(run, columns=roles, own_columns=run.own_columns | {role})
    return shares


def _columns_matching(layout: Layout[Any], run: RunSpec, table: Table, pattern: str) -> list[str]:
    """A pattern such as `y_*` passes over the truth, the id, and the columns that the config gives another use."""
    if search.lookup(table, pattern) or not set(pattern) & set("*?"):
        return [search.named(table, pattern, "answers of a run (`run_per_column`)")]
    taken = {search.lookup(table, name) for name in named_columns(run.columns)}
    taken |= {*names.candidates(table.columns, "truth"), *names.candidates(table.columns, "id")}
    taken |= {column for column in table.columns if names.is_index(column) or not layout.may_be_a_run(column)}
    found = [column for column in table.columns if fnmatchcase(column, pattern) and column not in taken]
    if not found:
        columns = cut_list(table.columns, "its header")
        raise InputError(
            f"{table.name}: no column matches {quoted(pattern)}; it has {columns}.\nCorrect `run_per_column`."
        )
    return found


def _refuse_too_many_and_namesakes(job: Job, runs: Sequence[RunSpec]) -> None:
    if sum(run.source.has_predictions for run in runs) > limits.RUNS:
        key = next(run.key for run in runs if run.entry.is_split)
        raise job.fault(key, f"over the limit of {limits.RUNS:,} runs.\nCheck that the columns are those of models.")
    entries: dict[str, object] = {}
    for run in runs:
        if entries.setdefault(run.name, run.key) != run.key:
            raise job.fault(run.key, f"two runs are called {quoted(run.name)}.\nGive each entry its own `name`.")
