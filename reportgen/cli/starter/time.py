"""Offering `time` for files that have a time column, and turning it on where they build only with it."""

from copy import deepcopy

import polars as pl

from reportgen import tasks
from reportgen.cli.starter.questions import evaluate_with_guesses
from reportgen.common.periods import Calendar
from reportgen.errors import InputError, Question
from reportgen.pipeline import plan_config
from reportgen.read.columns import guesses, names
from reportgen.read.open import open_table
from reportgen.read.table import Table
from reportgen.read.values.times import Times
from reportgen.result import Result
from reportgen.sources.draft import Draft


def time_column(draft: Draft) -> str | None:
    """Find a column with the times of several days, in the first run's file or else in the truth's."""
    try:
        with plan_config(draft.config) as plan:
            job = plan.jobs[0]
            run = next((run for run in job.runs if run.source.has_predictions and not run.source.absent), None)
            has_folds = any(run.columns.get("fold") for run in job.runs)
            if (
                run is None
                or has_folds
                or plan.config.test_sets
                or not tasks.task_named(plan.config.task).layout.follows_time
            ):
                return None
            tables = map(open_table, filter(None, [run.source, job.truth]))
            return next(
                (column for table in tables for column in _likeliest_first(table) if _has_days(table, column)), None
            )
    except InputError:  # a harness's log, which only its task can open, has no such column
        return None


def evaluate_over_time(draft: Draft, column: str) -> Result | None:
    """Try the draft with `time`, and keep that if it builds. Late labels and runs that start part-way need it."""
    timed = deepcopy(draft)
    timed.config["time"] = {"column": column}
    try:
        result = evaluate_with_guesses(timed)
    except InputError:
        return None
    draft.config = timed.config
    draft.doubts = timed.doubts | {"time": "a guess, since the files differ in their rows as live traffic does."}
    return result


def _likeliest_first(table: Table) -> list[str]:
    """A date of birth is no time of a prediction, so the column must be named like one."""
    usable = guesses.searched_columns(table)
    timely = [
        column for column in usable if names.is_time(column) or names.words(column)[-1:] in (["at"], ["ts"], ["dt"])
    ]
    return sorted(
        (column for column in timely if "birth" not in column.lower()), key=lambda column: not names.is_answer(column)
    )


def _has_days(table: Table, column: str) -> bool:
    try:
        days = Times(Calendar("day", "UTC")).read(table.distinct(column), "time", table, str)
    except Question:
        return True
    except (InputError, pl.exceptions.PolarsError):
        return False
    return days.drop_nulls().n_unique() > 1
