"""Which columns of a file hold the id, the truth, the weight, the group and the slices."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from reportgen.config import Job, RunSpec
from reportgen.errors import InputError
from reportgen.read import columns, names
from reportgen.read.numbers import glance
from reportgen.read.table import Table
from reportgen.wording import did_you_mean, quoted

_ANSWER_ROLES = ("prediction", "score", "scores")


@dataclass
class Sheet:
    """A table with its roles. The columns that are left are the run's to answer with."""

    table: Table
    id: str | None
    truth: str | None
    context: dict[str, str]
    """Columns by role: `weight`, `group`, `slice: <name>`."""
    either: str | None = None
    """A column such as `label` that may hold predictions or a copy of the truth; its values decide."""
    named: dict[str, Any] = field(default_factory=dict)
    """The answer columns that the config names."""
    searchable: bool = True
    """Whether other answer columns may be found by their names; not if the file holds several runs."""

    @property
    def free(self) -> list[str]:
        taken = {self.id, self.truth, self.either, *_flat(self.named), *self.context.values()}
        sliced = {column for role, column in self.context.items() if role.startswith("slice")}
        return columns.free(self.table, taken - {c for c in sliced - {self.truth} if names.is_usual(c)})

    @property
    def roles(self) -> dict[str, str | None]:
        return {"id": self.id, "truth": self.truth, **self.context}


def wanted_names(job: Job, run: RunSpec | None) -> set[str]:
    given = run.columns if run else job.config.columns.given()
    return {*_flat(given), *(spec.column for spec in job.config.slices)}


def context_names(job: Job, run: RunSpec | None) -> dict[str, str]:
    given = run.columns if run else job.config.columns.given()
    roles = {role: given[role] for role in ("weight", "group") if given.get(role)}
    return roles | {f"slice: {spec.column}": spec.column for spec in job.config.slices}


def all_context_names(job: Job) -> dict[str, str]:
    return {role: name for run in job.runs for role, name in context_names(job, run).items()}


def no_context_column(job: Job, role: str, name: str, seen: Iterable[str]) -> InputError:
    """`seen` holds the columns of every file."""
    key = ("columns", role) if role in ("weight", "group") else ("slices",)
    return job.fault(key, f"no file has a column {quoted(name)}.\n{did_you_mean(name, dict.fromkeys(seen))}")


def truth_sheet(job: Job, table: Table) -> Sheet:
    given = job.config.columns.given()
    context = _context(job, None, table)
    truth = columns.named(table, given["truth"], "truth") if given.get("truth") else None
    id_column = _id(table, given, {truth, *context.values()}, None, required=True)
    if truth is None:
        rest = columns.free(table, {id_column, context.get("weight"), context.get("group")})
        unsliced = [column for column in rest if column not in context.values()]
        truth = columns.only(table, "truth", _truth_names(rest)) or (unsliced[0] if len(unsliced) == 1 else None)
    if truth is None and (keyed := _pair(table, id_column, given)):
        id_column, truth = keyed
    if truth is None:
        raise columns.not_found(table, "truth")
    return Sheet(table, id_column, truth, context)


def run_sheet(job: Job, run: RunSpec, table: Table, anchor: Sheet | None) -> Sheet:
    """`anchor` is the sheet that gave the truth, once there is one."""
    given, context = run.columns, _context(job, run, table)
    answers = {role: _named(table, given[role], role) for role in _ANSWER_ROLES if role in given}
    taken = {*_flat(answers), context.get("weight"), context.get("group")}
    truth = None
    if given.get("truth"):
        optional = anchor is not None and "truth" not in run.own_columns
        truth = columns.lookup(table, given["truth"]) if optional else columns.named(table, given["truth"], "truth")
    like = anchor.id if anchor else None
    id_column = _id(table, given, {truth, *taken}, like, required=anchor is None or "id" in run.own_columns)
    shares_file = any(o is not run and o.source.name == run.source.name and o.columns != given for o in job.runs)
    sheet = Sheet(table, id_column, truth, context, None, answers, not (shares_file and any(answers.values())))
    if "truth" not in given:
        _find_truth(sheet, columns.free(table, {id_column, *taken}), anchor)
    if anchor is not None and job.truth is not None:
        _reconsider_truth(sheet, run, anchor)
    return sheet


def _find_truth(sheet: Sheet, rest: list[str], anchor: Sheet | None) -> None:
    table = sheet.table
    if table.headerless:
        return
    found = _truth_names(rest)
    labels = [column for column in found if names.plain(column) in names.LABEL]
    if len(found) == 2 and len(labels) == 1 and not _has_prediction(sheet):
        other = next(column for column in found if column not in labels)
        # Hugging Face and old PyCaret call the prediction `label`, and give its confidence beside it.
        scores = names.candidates(rest, "score")
        if names.plain(other) in names.ONLY_TRUTH or (len(scores) == 1 and _is_confidence(table, scores[0], labels[0])):
            sheet.truth, sheet.either = other, labels[0]
            return
    like = columns.lookup(table, anchor.truth) if anchor and anchor.truth else None
    if anchor and not any(names.plain(column) in names.ONLY_TRUTH | names.LABEL | {"target"} for column in found):
        found = []  # a feature that happens to be called `class` is no copy of the truth
    sheet.truth = like if like in rest else columns.only(table, "truth", found)
    if sheet.truth is None and anchor is None:
        sheet.truth = _truth_by_values(table, rest)


def _reconsider_truth(sheet: Sheet, run: RunSpec, anchor: Sheet) -> None:
    """Beside a truth file, a column with the truth's name is the answer if nothing else is, as on Kaggle."""
    if sheet.truth is None or "truth" in run.own_columns or sheet.either:
        return
    if sheet.truth in _flat(sheet.named):
        sheet.truth = None
    elif names.plain(sheet.truth) not in names.ONLY_TRUTH and not _has_prediction(sheet):
        sheet.truth, sheet.either = None, sheet.truth


def _truth_names(rest: list[str]) -> list[str]:
    usual = names.candidates(rest, "truth")
    hinted = [c for c in rest if names.hints_at(c, "truth") and not names.hints_at(c, "prediction")]
    predictions = [column for column in rest[:200] if names.hints_at(column, "prediction")]
    stems = [column for column in rest if any(other.startswith(f"{column}_") for other in predictions)]
    return usual or hinted or [column for column in stems if not names.is_usual(column)]


def _truth_by_values(table: Table, rest: list[str]) -> str | None:
    """PyCaret and tidymodels keep the target's own name. It is the one column with the prediction's values."""
    predictions = [column for column in rest if column in ("prediction_label", ".pred_class")]
    if len(predictions) != 1 or len(rest) > 500:
        return None
    sample = table.peek(rest)

    def values(column: str) -> set[str]:
        flat = not sample[column].dtype.is_nested() and sample[column].dtype != pl.Object
        return {str(value).removesuffix(".0") for value in sample[column].drop_nulls()} if flat else set()

    wanted = values(predictions[0])
    alike = [c for c in rest if c != predictions[0] and wanted <= values(c) and len(values(c)) <= 2 * len(wanted)]
    before = rest[max(rest.index(predictions[0]) - 1, 0)]
    truth = before if predictions[0] == "prediction_label" and before in alike else columns.only(table, "truth", alike)
    if truth:
        table.warn(
            "truth-by-values", f"{quoted(truth)} was taken as the truth, since it holds the predicted classes.", "note"
        )
    return truth


def _has_prediction(sheet: Sheet) -> bool:
    others = [column for column in sheet.table.columns if column not in (sheet.id, sheet.truth)]
    return "prediction" in sheet.named or any(
        names.candidates([column], "prediction") or names.hints_at(column, "prediction") for column in others
    )


def _is_confidence(table: Table, score: str, label: str) -> bool:
    numbers = glance(table.sample(score))
    lowest = 1 / max(table.sample(label).n_unique(), 2) - 0.001
    return numbers is not None and bool(numbers.is_between(lowest, 1.001).all())


def _pair(table: Table, id_column: str | None, given: dict[str, Any]) -> tuple[str, str] | None:
    """Two columns with unknown names, of which only the first has no repeats, are an id and a value."""
    if id_column is None and "id" not in given and len(table.columns) == 2 and not table.headerless:
        first, second = table.columns
        if columns.is_key(table.sample(first)) and not columns.is_key(table.sample(second)):
            return first, second
    return None


def _id(table: Table, given: dict[str, Any], taken: set[str | None], like: str | None, required: bool) -> str | None:
    if "id" not in given:
        return columns.find_id(table, taken, like)
    if given["id"] is None or (table.headerless and not columns.lookup(table, given["id"]) and len(table.columns) == 1):
        return None
    found = columns.lookup(table, given["id"]) or (None if required else columns.find_id(table, taken))
    return found or columns.named(table, given["id"], "id")


def _context(job: Job, run: RunSpec | None, table: Table) -> dict[str, str]:
    found = {role: columns.lookup(table, name) for role, name in context_names(job, run).items()}
    for role in {"weight", "group"} & (run.own_columns if run else frozenset()) & found.keys():
        found[role] = columns.named(table, context_names(job, run)[role], role)
    return {role: column for role, column in found.items() if column}


def _named(table: Table, given: Any, role: str) -> Any:
    if isinstance(given, dict):
        present = set(table.columns)
        return {k: c if c in present else columns.named(table, c, f"score of {quoted(k)}") for k, c in given.items()}
    return given and columns.named(table, given, role)


def _flat(given: dict[str, Any]) -> Iterator[str]:
    for value in given.values():
        yield from value.values() if isinstance(value, dict) else filter(None, [value])
