"""Which columns of a file hold the id, the mark and the texts; and whether it mixes several models."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from reportgen.common.wording import as_yaml, listed, quoted
from reportgen.errors import InputError, Question
from reportgen.read.columns import names, search
from reportgen.read.table import Table
from reportgen.read.values.spelling import as_text
from reportgen.tasks.scores import harnesses
from reportgen.tasks.scores.harnesses.log import mark_columns
from reportgen.tasks.scores.marks import could_be_marks

# Usual names, without case or punctuation; the likeliest first.
_IDS = "taskid problemid questionid docid exampleid instanceid testid caseid itemid qid id sampleid uid uuid key"
_TEXTS = {
    "input": "input question prompt query instruction problem userinput",
    "output": "output completion response modeloutput generation prediction modelanswer",
}
# Words within a name.
_MARKS = (
    "score mark correct passed pass success acc accuracy match em grade reward rating resolved solved f1 bleu rouge "
    "chrf comet win"
)
_NOT_MARKS = {"answer", "choice", "index", "label", "option", "max", "threshold", "tokens", "id"}
_ATTEMPTS = {
    "attempt",
    "try",
    "trial",
    "epoch",
    "sample",
    "completion",
    "generation",
    "rollout",
    "rep",
    "repeat",
    "seed",
}
_NUMBERING = {"id", "idx", "index", "no", "num", "number", "n", "i", "k"}
_MODELS = {"model", "llm", "provider", "system", "engine", "agent", "checkpoint"}
_KINDS = _MODELS | {"filter", "metric", "scorer", "judge"}
_MOST_SEARCHED = 200
USUAL_MARKS = tuple(_MARKS.split())


def find_roles(table: Table, given: Mapping[str, Any], context: Sequence[str], is_run: bool) -> dict[str, str]:
    """Give the column of `id`, and in a run's file those of `score`, `input`, `output` and `attempt`."""
    roles = ("id", "score", "input", "output", "attempt") if is_run else ("id",)
    found = {role: given[role] and search.named(table, given[role], role) for role in roles if role in given}
    if harnesses.is_log(table):
        found = {"id": "id", "input": "input", "output": "output", "attempt": "epoch"} | found
    for role, usual in _TEXTS.items():
        found.setdefault(role, _first_of(usual.split(), search.free(table, found.values())))
    if "id" not in found:
        found["id"] = _id(table, search.free(table, [*found.values(), *context]), found["input"])
    if is_run and not found.get("score"):
        found["score"] = _mark(table, search.free(table, found.values()))
    return {role: column for role in roles if (column := found.get(role))}


def refuse_mixed_models(table: Table, ids: pl.Series, settled: Sequence[str]) -> None:
    """Raise a Question if a column says that the rows are of several models, filters or the like, and so no tries."""
    is_log = harnesses.is_log(table)
    for column in _may_hold_kinds(table, ids, search.free(table, settled)):
        if _is_named_like_a_mark(column):
            continue
        values = as_text(table.load([column]).frame.to_series())
        kinds = values.unique(maintain_order=True).drop_nulls().to_list()
        if len(kinds) < 2 or not (is_log or _is_kind(column) or _is_crossed(ids, values)):
            continue
        message = (
            f"{table.name}: its rows are of several kinds, since {quoted(column)} holds {listed(map(quoted, kinds))}.\n"
            f"Choose one for the run, as in `where: {as_yaml({column: kinds[0]})}`; to compare them, set "
            f"`run_per_value: {as_yaml(column)}`."
        )
        if not is_log:
            message += f" If it only tells attempts apart, set `columns: {{attempt: {as_yaml(column)}}}`."
            message += " If it tells examples apart, add it to `columns.id`."
        raise Question(
            message,
            f"where.{column}",
            kinds,
            each_a_run=True,
            is_safe_to_guess=True,
            model_column=None if is_log else column,
        )


def _may_hold_kinds(table: Table, ids: pl.Series, free: list[str]) -> list[str]:
    if harnesses.is_log(table):
        return [column for column in ("model", "prompt") if column in free]
    flat = [
        column
        for column in free[:_MOST_SEARCHED]
        if not table.sample(column).dtype.is_nested() and column not in table.repeated
    ]
    if ids.n_unique() < len(ids):
        return [column for column in flat if not _is_attempt(column)]
    return [column for column in flat if _is_kind(column, _MODELS)]


def _is_named_like_a_mark(column: str) -> bool:
    words = set(names.words(column))
    return not words.isdisjoint(USUAL_MARKS) and words.isdisjoint(_NOT_MARKS)


def _is_attempt(column: str) -> bool:
    return set(names.words(column)) <= _ATTEMPTS | _NUMBERING


def _is_kind(column: str, kinds: set[str] = _KINDS) -> bool:
    first, *rest = names.words(column) or [""]
    return first in kinds and set(rest) <= {"name", "id", "version"}


def _is_crossed(ids: pl.Series, values: pl.Series) -> bool:
    """Tell whether most ids stand with each of the values."""
    kinds = values.unique()
    examples = ids.n_unique()
    pairs = pl.DataFrame({"id": ids, "value": values}).group_by("id", "value").len()
    even = pairs["len"].mode().first() == pairs["len"].max()  # unlike an answer, which comes as often as it happens to
    return even and examples > 2 and pairs.height >= 0.9 * examples * len(kinds)


def _first_of(usual: Sequence[str], columns: Sequence[str]) -> str | None:
    return next((column for name in usual for column in columns if names.plain(column) == name), None)


def _id(table: Table, free: list[str], question: str | None) -> str | None:
    """Find the id. Where one repeats and another does not, the rows may be tries or may not, so the user is asked."""
    usual = [column for name in _IDS.split() for column in free if names.plain(column) == name]
    others = [
        column for column in free if names.ends_in_id(column) and not _is_attempt(column) and not _is_kind(column)
    ]
    found = usual or others or list(filter(None, [question or search.row_labels(table, ())]))
    if not found or all(table.load([column]).frame.to_series().is_unique().all() for column in found):
        return next(iter(found), None)
    if found == [question]:
        raise Question(
            f"{table.name}: has no id, and {quoted(question)} repeats.\nIf such rows are attempts at one example, set "
            f"`columns: {{id: {as_yaml(found[0])}}}`; otherwise name the id, or set `columns: {{id: null}}`.",
            "columns.id",
            found,
        )
    return search.only(table, "id", found)


def _mark(table: Table, free: list[str]) -> str:
    """Find the one column of marks, or raise an error that says how to name it."""
    if harnesses.is_log(table):
        possible = found = mark_columns(table)
    else:
        possible = [column for column in free[:_MOST_SEARCHED] if could_be_marks(table.sample(column))]
        named_so = list(filter(_is_named_like_a_mark, free[:_MOST_SEARCHED]))
        found = [column for column in named_so if column in possible] or named_so
    if not found and len(free) == 1:
        found = possible
    if len(found) > 1 and not table.alike(found):
        raise Question(
            f"{table.name}: holds several scores: {listed(map(quoted, found), 12)}.\n"
            f"Name the one that counts: `columns: {{score: {as_yaml(found[0])}}}`. Another can stand beside it, as in "
            f"`metrics: [{as_yaml({'name': 'other', 'mean': sql_name(found[1]), 'better': 'higher'})}]`.",
            "columns.score",
            found,
        )
    if not found and harnesses.is_log(table):
        raise InputError(
            f"{table.name}: no example in it has a score that can be averaged. {' '.join(table.notes)}\n"
            "Have its harness score it, or leave this task out."
        )
    if not found:
        raise search.not_found(table, "score", "score", likely=possible)
    return found[0]


def sql_name(column: str) -> str:
    """Quote a column's name for a formula."""
    return '"' + column.replace('"', '""') + '"'
