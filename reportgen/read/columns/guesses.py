"""Checking, on the first rows, what was assumed of a file against what its data show."""

import re
from collections.abc import Sequence

import polars as pl

from reportgen.common.wording import as_yaml, quoted
from reportgen.errors import Question
from reportgen.read.columns import names
from reportgen.read.table import Table
from reportgen.read.values.numbers import has_fractions, loose_numbers, rough_numbers
from reportgen.read.values.spelling import as_text, normalise_ids

_ENOUGH_ROWS = 30
_NO_SKILL = 0.2
_CLEAR_SKILL = 0.4
_WORDS_OF_A_SENTENCE = 3
_FEWEST_SENTENCES = 5
_NEARLY_ALL = 0.8
_SENTENCE = r"\p{L}\S*\s+\S+\s+\S*\p{L}|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{8}"
"""Three words, or a stretch of a script that has no spaces."""
_WRITTEN_ANSWERS = ("completion", "generation", "modeloutput", "modelanswer", "actualoutput", "summary")


def check_truth(table: Table, truth: str, features: list[str], rows: pl.Series, answer: pl.Series) -> None:
    """Ask if the answers follow a feature and not the column that was taken for the truth.

    `rows` holds the place in the table's sample of each answer.
    """
    if len(answer) < _ENOUGH_ROWS or not features or skill(table.sample(truth)[rows], answer) > _NO_SKILL:
        return
    skills = {feature.name: skill(feature[rows], answer) for feature in table.peek(features[: names.COLUMNS_SEARCHED])}
    # A feature that the answers equal is another copy of them.
    rivals = [name for name in skills if _CLEAR_SKILL < skills[name] < 1]
    if rivals:
        rivals.sort(key=lambda name: -skills[name])
        raise Question(
            f"{table.name}: {quoted(truth)} is named like the truth, but the answers follow {quoted(rivals[0])}.\n"
            f"Name the truth: `columns: {{truth: {as_yaml(rivals[0])}}}` or `columns: {{truth: {as_yaml(truth)}}}`.",
            "columns.truth",
            [rivals[0], truth],
        )


def likely_answers(table: Table, truth: str | None, columns: Sequence[str]) -> list[str]:
    """Pick the columns of numbers that could be a model's answers: if the file has a truth, those that come close to it."""
    numeric = [column for column in columns[: names.COLUMNS_SEARCHED] if has_fractions(table.sample(column))]
    return [column for column in numeric if truth is None or skill(table.sample(truth), table.sample(column)) > 0]


def skill(truth: pl.Series, answer: pl.Series) -> float:
    """Rate the answers from 0, as good as chance, to 1: by R² for measurements, and else by Cohen's kappa."""
    return _r_squared(truth, answer) if has_fractions(answer) else _kappa(truth, answer)


def _r_squared(truth: pl.Series, answer: pl.Series) -> float:
    both = pl.DataFrame({"truth": loose_numbers(truth), "answer": loose_numbers(answer)}).drop_nulls()
    spread, error = both.select(pl.var("truth", ddof=0), (pl.col("answer") - pl.col("truth")).pow(2).mean()).row(0)
    return float(1 - error / spread) if spread and both.height > len(truth) / 2 else 0.0


def _kappa(truth: pl.Series, answer: pl.Series) -> float:
    both = pl.DataFrame({"truth": _caseless(truth), "answer": _caseless(answer)})
    truth_shares, answer_shares = (dict(column.value_counts(normalize=True).iter_rows()) for column in both)
    chance = sum(share * answer_shares.get(name, 0) for name, share in truth_shares.items())
    if chance >= 1:
        return 0.0
    agreement = both["truth"].eq_missing(both["answer"]).sum() / both.height
    return float((agreement - chance) / (1 - chance))


def refuse_ranking(table: Table) -> None:
    """Suggest the ranking task if it fits a file in which another task has found no truth or no answers."""
    if table.headerless and len(table.columns) in (4, 6):
        second = table.sample(table.columns[1]).cast(pl.String)
        found = second.n_unique() == 1 and bool(re.fullmatch("Q?0", second[0] or "", re.I))
    elif table.headerless and len(table.columns) == 1:
        found = bool(as_text(table.sample(table.columns[0])).str.contains(r"^\S+\s+Q?0\s+\S+\s+[-\d]").all())
    else:
        queries, documents = (names.candidates(table.columns, role) for role in ("query", "document"))
        found = bool(queries and documents) and not table.sample(queries[0]).is_unique().all()
    if found:
        raise Question(f"{table.name}: this holds results for queries.\nSet `task: ranking`.", "task", ["ranking"])


def searched_columns(table: Table) -> list[str]:
    """List the columns whose values a search may look at."""
    return [column for column in table.columns[: names.COLUMNS_SEARCHED] if column not in table.repeated]


def holds_sentences(sample: pl.Series) -> bool:
    """Say whether the cells are texts of several words, or lists of them, and nearly all differ."""
    if sample.dtype == pl.List(pl.String):
        sample = sample.list.first()
    if sample.dtype != pl.String or sample.count() < _FEWEST_SENTENCES:
        return False
    filled = sample.filter(sample != "")
    return filled.str.contains(_SENTENCE).sum() > len(filled) / 2 and filled.n_unique() > _NEARLY_ALL * len(filled)


def sentences_are_no_classes(where: str) -> Question:
    return Question(
        f"{where} holds sentences, and nearly every row would be a class of its own.\nTo compare them word by word, set "
        "`task: text`; if the answers are already scored, `task: scores`. If they are classes after all, "
        "set `task: classification`.",
        "task",
        ["text"],
        is_safe_to_guess=True,
    )


def refuse_written_answers(table: Table) -> None:
    """Suggest the task `text` for a file with sentences as references and as answers, and nothing that is likely a mark."""
    columns = searched_columns(table)
    answers = names.written_answers(columns)
    references = names.references([column for column in columns if column not in answers])
    if not all(found and holds_sentences(table.sample(found[0])) for found in (references, answers)):
        return
    is_marked = names.candidates(columns, "score") or any(_is_likely_a_mark(table, column) for column in columns)
    if not is_marked:
        raise sentences_are_no_classes(f"{table.name}: {quoted(references[0])}")


def _is_likely_a_mark(table: Table, column: str) -> bool:
    """Numbers from 0 to 1, or passes and fails, are marks under any name. Others may be a clip's length."""
    sample = table.sample(column)
    if not _may_be_marks(sample):
        return False
    numbers = rough_numbers(sample)
    return names.is_mark(column) or numbers is None or bool(numbers.is_between(0, 1).all())


def refuse_marked_text(table: Table) -> None:
    """Suggest the task `scores` for a file that has free text where a truth would be, and numbers beside it."""
    columns = searched_columns(table)
    truths = names.likely(columns, "truth")
    answers = [column for column in columns if names.is_output(column) or names.plain(column) in _WRITTEN_ANSWERS]
    if table.headerless or not (truths or answers):
        return
    if not all(_is_free_text(table.sample(column)) for column in truths or answers):
        return
    others = [column for column in columns if not (names.ends_in_id(column) or names.is_index(column))]
    if marks := [column for column in others if _may_be_marks(table.sample(column))]:
        raise Question(
            f"{table.name}: {quoted((truths or answers)[0])} holds free text, and {quoted(marks[0])} beside it may be a "
            "score.\nIf the answers are already scored, set `task: scores`. To compare them word by word, set "
            "`task: text`. If the texts are classes, set `task: classification`.",
            "task",
            ["scores"],
        )


def _is_free_text(sample: pl.Series) -> bool:
    if sample.dtype != pl.String or sample.count() < 2:
        return False
    has_sentences = (sample.str.count_matches(r"\S+") >= _WORDS_OF_A_SENTENCE).sum() > sample.count() / 2
    return bool(has_sentences) and sample.n_unique() > sample.count() / 2


def _may_be_marks(sample: pl.Series) -> bool:
    if sample.dtype.is_nested() or sample.dtype == pl.Object or not sample.count():
        return False
    are_words = as_text(sample).drop_nulls().str.contains(r"(?i)^(true|false|yes|no|pass(ed)?|fail(ed)?)$").all()
    return bool(are_words) or rough_numbers(sample) is not None


def likely_rounds(table: Table, columns: Sequence[str]) -> dict[str, str]:
    """Find the columns that seem to number repeats and folds, by their names or their first values."""
    found: dict[str, str] = {}
    for column in columns[: names.COLUMNS_SEARCHED]:
        sample = table.sample(column)
        first = str(sample[0]) if sample.dtype == pl.String else ""
        if names.is_repeat(column) or re.search(rf"{names.CARET_REPEAT}|^Repeat\d+$", first):
            found.setdefault("repeat", column)
        if names.is_fold(column) or re.match(r"(?i)fold[-_ ]?\d", first):
            found.setdefault("fold", column)
    return found


def _caseless(values: pl.Series) -> pl.Series:
    return as_text(normalise_ids(values)).str.to_lowercase().replace({"true": "1", "false": "0"})
