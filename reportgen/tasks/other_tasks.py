"""Refusing a file that is plainly another task's, since it would get wrong figures without any error."""

from reportgen.common.wording import quoted
from reportgen.errors import Question
from reportgen.read.columns import guesses, names
from reportgen.read.formats import conll
from reportgen.read.table import Table
from reportgen.read.values.numbers import has_fractions, rough_numbers
from reportgen.tasks.forecast.columns import holds_a_row_per_quantile, holds_forecasts
from reportgen.tasks.spans.cells import holds_entity_tags, holds_offsets


def refuse_under_the_default_task(table: Table, names_answers: bool) -> None:
    """`names_answers` says that the config names a column of predictions or scores."""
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
    may_be_classes = names_answers or any(map(names.is_answer, columns))
    if not may_be_classes and holds_forecasts(table) and any(_holds_amounts(table, column) for column in columns):
        raise _forecasts(table, "holds forecasts", "task: classification")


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
    message = f"{table.name}: this {what}.\nSet `task: forecast`. To go on as it is, set `{insisting}`."
    return Question(message, "task", ["forecast"], is_safe_to_guess=True)
