"""Refusing a file that is plainly another task's, since it would get wrong figures without any error."""

from reportgen.common.wording import quoted
from reportgen.errors import InputError, Question
from reportgen.read.columns import guesses, names
from reportgen.read.formats import conll
from reportgen.read.open import open_table
from reportgen.read.table import Table
from reportgen.read.values.numbers import has_fractions, rough_numbers
from reportgen.sources.job import Job
from reportgen.tasks.forecast.columns import USUAL_NAMES as FORECAST_NAMES
from reportgen.tasks.forecast.columns import holds_a_row_per_quantile, holds_forecasts
from reportgen.tasks.spans.cells import holds_entity_tags, holds_offsets
from reportgen.tasks.spans.columns import USUAL_NAMES as SPAN_NAMES


def refuse_under_the_default_task(table: Table) -> None:
    """Refuse what the default task could read, but would score wrongly."""
    if table.blank_lines_are_rows:
        raise guesses.sentences_are_no_classes(f"{table.name}: this")
    if table.format.startswith((conll.FORMAT, conll.FORMAT_BY_LINE)):
        raise _entities(f"{table.name}: this")
    columns = guesses.searched_columns(table)
    for column in columns:
        is_a_role = table.headerless or names.is_usual(column) or names.is_annotation(column)
        if is_a_role and (holds_entity_tags(sample := table.sample(column)) or holds_offsets(sample)):
            raise _entities(f"{table.name}: {quoted(column)}")
    if holds_a_row_per_quantile(table) and any(map(names.is_time, columns)):
        raise _forecasts(table, "has a row per quantile", "task: classification")


def task_that_fits(job: Job) -> Question | None:
    """Once the default task has failed, look whether the first run's file is another's, going by weaker signs too."""
    try:
        table = open_table(job.runs[0].source, {*FORECAST_NAMES, *SPAN_NAMES}, tagged_text="possible")
        refuse_under_the_default_task(table)
    except InputError as error:
        return error if isinstance(error, Question) and error.key == "task" else None
    has_amounts = any(_holds_amounts(table, column) for column in guesses.searched_columns(table))
    is_of_classes = job.config.given().keys() & {"positive", "score_class"}
    if has_amounts and not is_of_classes and holds_forecasts(table):
        return _forecasts(table, "holds forecasts", "task: regression")
    return None


def refuse_quantiles(table: Table) -> None:
    if holds_a_row_per_quantile(table):
        what = "has a row per quantile, and each would count as a forecast of its own"
        raise _forecasts(table, what, "columns: {quantile: null}")


def _holds_amounts(table: Table, column: str) -> bool:
    """Say whether the cells are fractions that cannot be probabilities."""
    sample = table.sample(column)
    numbers = rough_numbers(sample)
    return numbers is not None and has_fractions(sample) and not numbers.is_between(0, 1).all()


def _entities(where: str) -> Question:
    return Question(
        f"{where} holds entities, and scores by token can put runs in the wrong order.\n"
        "Set `task: spans`. To take each tag as a class after all, set `task: classification`.",
        "task",
        ["spans"],
        is_safe_to_guess=True,
    )


def _forecasts(table: Table, what: str, insisting: str) -> Question:
    message = (
        f"{table.name}: this {what}.\nSet `task: forecast`. To take each row as a case of its own, set `{insisting}`."
    )
    return Question(message, "task", ["forecast"], is_safe_to_guess=True)
