"""Reading a mark, which is the score that a harness gave to one answer.

It is a number, a word such as "pass", one of Inspect's letters (Correct, Incorrect, Partial, or No answer), or a grade
that the config's `labels` gives a number.
"""

from collections.abc import Mapping

import polars as pl

from reportgen.common.nested import as_number
from reportgen.common.wording import as_yaml, quoted
from reportgen.errors import InputError
from reportgen.read.table import Place, Table, first_true
from reportgen.read.values.numbers import MISSING, as_numbers, rough_numbers
from reportgen.read.values.spelling import as_text, normalise
from reportgen.sources.job import Job, RunSpec
from reportgen.tasks.scores.options import ScoresConfig, ScoresRun

WORDS = (
    dict.fromkeys(("c", "true", "yes", "y", "pass", "passed", "correct"), "1")
    | dict.fromkeys(("i", "n", "false", "no", "fail", "failed", "incorrect"), "0")
    | {"p": "5e-1"}  # half, whichever decimal mark the file has
)
_MOST_GRADES = 12


def grades_of(job: Job, run: RunSpec) -> dict[str, float]:
    """Give the number that `labels` gives to each grade, by the grade in lower case."""
    of_run = run.entry.of(ScoresRun).labels
    grades = {}
    for grade, written in (job.config.of(ScoresConfig).labels | of_run).items():
        if (number := as_number(written)) is None:
            key = (*run.key, "labels", grade) if grade in of_run else ("labels", grade)
            raise job.fault(key, f"the grade {quoted(grade)} stands for {quoted(written)}.\nGive it a number.")
        grades[normalise(grade).lower()] = number
    return grades


def read_marks(values: pl.Series, table: Table, place: Place, grades: Mapping[str, float]) -> pl.Series:
    """Read the marks as numbers, with null where there is none."""
    if grades:
        return _read_grades(values, place, grades)
    digits = in_digits(values)
    try:
        return as_numbers(digits, "score", table, place).cast(pl.Float64)
    except InputError as error:
        written = _plain(values).drop_nulls().unique()
        if len(written) > _MOST_GRADES or written.str.contains(r"\d").any():
            raise
        raise _unknown_grade(values, ~_plain(values).is_in([*WORDS]), place) from error


def could_be_marks(sample: pl.Series) -> bool:
    return sample.dtype in (pl.Boolean, pl.Null) or rough_numbers(in_digits(sample)) is not None


def in_digits(values: pl.Series) -> pl.Series:
    """Replace the usual words for marks by their numbers."""
    if values.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return values
    text = values.cast(pl.String)
    return text.str.strip_chars().str.to_lowercase().replace_strict(WORDS, default=None).fill_null(text)


def _read_grades(values: pl.Series, place: Place, grades: Mapping[str, float]) -> pl.Series:
    """Every grade must be listed, lest a C among grades from A to E be taken for Inspect's Correct."""
    written = _plain(values, keep=grades)
    distinct = written.drop_nulls().unique()
    numbers = {text: grades.get(normalise(text)) for text in distinct}
    marks = written.replace_strict(numbers, default=None, return_dtype=pl.Float64)
    if (is_unlisted := written.is_not_null() & marks.is_null()).any():
        raise _unknown_grade(values, is_unlisted, place)
    return marks


def _plain(values: pl.Series, keep: Mapping[str, float] | None = None) -> pl.Series:
    """Give the cells in lower case, with null for those that mean missing, unless they are among `keep`."""
    text = as_text(values).str.strip_chars().str.to_lowercase()
    missing = [word for word in MISSING if word not in (keep or {})]
    return text.set(text.is_in(missing).fill_null(False), None)


def _unknown_grade(values: pl.Series, is_unknown: pl.Series, place: Place) -> InputError:
    row = first_true(is_unknown.fill_null(False))
    written = as_text(values).filter(_plain(values).is_not_null()).str.strip_chars().unique().sort()
    gaps = ", ".join(f"{as_yaml(grade)}: …" for grade in written.head(_MOST_GRADES))
    return InputError(
        f"{place(row)}: the grade {quoted(values[row])} stands for no number.\n"
        f"Give every grade its number: `labels: {{{gaps}}}`."
    )
