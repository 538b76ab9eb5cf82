"""Finding the column for a role: the one the user named, or the only plausible one."""

from collections.abc import Collection, Sequence

import polars as pl

from reportgen.common.suggestions import cut_list, did_you_mean, suggestion
from reportgen.common.wording import as_yaml, listed, quoted
from reportgen.errors import InputError, Question
from reportgen.read.columns import names
from reportgen.read.columns.direction import direction_of
from reportgen.read.table import Table
from reportgen.read.values.numbers import has_fractions, rough_numbers
from reportgen.read.values.spelling import as_text


def lookup(table: Table, name: str) -> str | None:
    """Find the column of that name, in any letter case, and with spaces for underscores."""
    if name in table.columns:
        return name
    for spell in (str.casefold, names.plain):
        found = [column for column in table.columns if spell(column) == spell(name)]
        if len(found) == 1 and spell(name):
            return found[0]
    return None


def named(table: Table, name: str | Sequence[str], role: str) -> str:
    """Find a column that the config names, or raise. Several columns are combined."""
    if not isinstance(name, str):
        return table.combine([named(table, part, role) for part in name])
    if column := lookup(table, name):
        return column
    fix = did_you_mean(name, table.columns, "its header")
    if suggestion(name, table.columns) is not None:
        fix += f" It has {_columns(table)}."
    raise InputError(f"{table.name}: there is no column {quoted(name)} for the {role}.\n{fix}{_or_header(table)}")


def if_present(table: Table, name: str | Sequence[str], role: str) -> str | None:
    """Do as `named` does, for a file that may do without the column."""
    wanted = [name] if isinstance(name, str) else name
    return named(table, name, role) if all(lookup(table, part) for part in wanted) else None


def only(table: Table, role: str, found: Sequence[str], key: str | None = None) -> str | None:
    """Return the one candidate, if any. Copies of one column are one candidate; rivals are a question."""
    if len(found) > 1 and not table.alike(found):
        key = key or role
        several = f" To compare them, set `run_per_column: {as_yaml(found)}`." if key in ("prediction", "score") else ""
        raise Question(
            f"{table.name}: the {role} could be {listed(map(quoted, found), last='or')}.\n"
            f"Name it: `columns: {{{key}: {as_yaml(found[0])}}}`.{several}",
            f"columns.{key}",
            found,
            each_a_run=bool(several),
        )
    return next(iter(found), None)


def not_found(table: Table, role: str, key: str | None = None, also: str = "", likely: Sequence[str] = ()) -> Question:
    return Question(
        f"{table.name}: no column looks like the {role}; it has {_columns(table)}.\n"
        f"Name it: `columns: {{{key or role}: …}}`{also}.{_or_header(table)}",
        f"columns.{key or role}",
        likely,
        each_a_run=len(likely) > 1 and (key or role) == "prediction",
    )


def no_truth(table: Table) -> Question:
    marked = "If the answers are already scored, set `task: scores`"
    if any(map(direction_of, table.columns)):
        marked += "; if each row is a run, list the file under `table`"
    return not_found(table, "truth", also=f", or give a file that holds it: `truth: labels.csv`. {marked}")


def free(table: Table, taken: Collection[str | None]) -> list[str]:
    """List the columns that have no role yet, without saved row labels and empty margins."""
    taken = {*table.stored(taken), *table.picked_by}
    rest = [column for column in table.columns if column not in taken]
    if table.headerless:
        return rest

    def is_idle(column: str) -> bool:
        if names.is_index(column):
            return table.sample(column).is_null().all() or _identifies(table, column)
        return column.startswith("column ") and table.sample(column).is_null().all()

    return [column for column in rest if not is_idle(column)]


def find_id(table: Table, taken: Collection[str | None], like: str | None = None) -> str | None:
    """Find the id column. `like` is the name it has in the file that this one is joined to."""
    taken = {*table.stored(taken), *table.picked_by}
    columns = [] if table.headerless else [column for column in table.columns if column not in taken]
    if ".row" in columns:  # tidymodels, whose `id` is the fold
        return ".row"
    if like and not names.is_index(like) and (same := lookup(table, like)) in columns:
        return same
    if usual := names.candidates(columns, "id"):
        return only(table, "id", [column for column in usual if _identifies(table, column)] or usual[:1])
    if keys := [column for column in columns if names.ends_in_id(column) and _identifies(table, column)]:
        return only(table, "id", keys)
    index = row_labels(table, taken)
    return index if index and not _counts_up(_distinct_sample(table, index)) else None


def row_labels(table: Table, taken: Collection[str | None]) -> str | None:
    """Find a data frame's index, saved with it."""
    if table.headerless:
        return None
    for column in table.columns:
        is_named_so = names.is_index(column) and names.plain(column) != "x"
        if is_named_so and column not in taken and is_key(_distinct_sample(table, column), 1):
            return column
    return None


def is_key(sample: pl.Series, share: float = 0.9) -> bool:
    """Say whether the values could identify rows. A few repeats still count, so that they get reported."""
    if sample.dtype.is_nested() or sample.dtype == pl.Object or sample.null_count() > len(sample) / 2:
        return False
    return sample.n_unique() >= share * len(sample) and not has_fractions(sample)


def _counts_up(labels: pl.Series) -> bool:
    """Rows numbered from 0 or 1 carry no more than their position."""
    numbers = rough_numbers(labels)
    return numbers is not None and numbers.first() in (0, 1) and bool((numbers.diff().drop_nulls() == 1).all())


def _identifies(table: Table, column: str) -> bool:
    return is_key(table.sample(column)) or is_key(_distinct_sample(table, column))


def _distinct_sample(table: Table, column: str) -> pl.Series:
    """Sample a column without the rows that repeat another in every cell."""
    values = table.sample(column)
    if values.dtype.is_nested() or values.dtype == pl.Object or values.is_unique().all():
        return values
    return values.filter(first_copies(table.peek(table.columns)))


def first_copies(frame: pl.DataFrame) -> pl.Series:
    """Flag each row that no row above it equals in every cell."""
    comparable = [as_text(column) if column.dtype == pl.Object else column for column in frame]
    return pl.DataFrame(comparable).to_struct().is_first_distinct()


def _columns(table: Table) -> str:
    return cut_list(table.columns, "its header")


def _or_header(table: Table) -> str:
    return " If its first line is a header, set `read: {header: true}`." if table.may_have_header else ""
