"""Which columns of a file hold the id, the truth, the weight, the group and the slices."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import polars as pl

from reportgen.common.suggestions import did_you_mean
from reportgen.common.wording import quoted
from reportgen.config.key_types import several
from reportgen.config.keys import answer_roles
from reportgen.read.columns import guesses, names, search
from reportgen.read.table import Table
from reportgen.read.values.numbers import rough_numbers
from reportgen.read.values.spelling import as_text, normalise_ids
from reportgen.sources.job import Job, RunSpec

_DESIGN = ("weight", "group", "fold")
TIME = "time"
FACTS_ROLE = "facts"
"""The role of a struct whose fields a layout has worked out for each unit, to stand beside its truth."""
_NO_ANSWERS = (*_DESIGN, TIME)
_MOST_COLUMNS_COMPARED = 500  # in a search for the truth by its values

Spread = Callable[[Table, list[str]], list[str]]
"""Picks, of some columns, those that hold the truth between them, a class each."""


@dataclass(frozen=True)
class ColumnRoles:
    """A table with its roles. The columns that are left are the run's to answer with."""

    table: Table
    id: str | None
    truth: str | None
    context: dict[str, str]
    """Columns by role: `weight`, `group`, `fold`, `time`, `slice: <name>`."""
    truth_or_prediction: str | None = None
    """A column such as `label` that may hold predictions or a copy of the truth; its values decide."""
    named: dict[str, Any] = field(default_factory=dict)
    """The answer columns that the config names."""
    searchable: bool = True
    """Whether other answer columns may be found by their names; not if the file holds several runs."""
    index: str | None = None
    """In a file with no id, its row numbers."""
    order: Literal["as found", "as stated", "by index"] = "as found"
    """Whether the config has settled how rows are matched by position."""

    @property
    def free(self) -> list[str]:
        """The columns without a role. A slice column stays among them if it is named like an answer."""
        taken = {
            self.id,
            self.index,
            self.truth,
            self.truth_or_prediction,
            *named_columns(self.named),
            *self.context.values(),
        }
        sliced = {column for role, column in self.context.items() if role.startswith("slice")}
        return search.free(self.table, taken - {column for column in sliced - {self.truth} if names.is_usual(column)})

    @property
    def by_role(self) -> dict[str, str]:
        found = {
            "id": self.id,
            "position": self.index if self.order == "by index" else None,
            "truth": self.truth,
            **self.context,
        }
        return {role: column for role, column in found.items() if column}


def slice_role(column: str) -> str:
    return f"slice: {column}"


def wanted_names(job: Job, run: RunSpec | None) -> set[str]:
    """Collect the column names that the config gives for a run's file, or with None for the truth's."""
    given = run.columns if run else job.config.columns.given()
    if run is None:  # an answer's name may be a number, which in the truth's file would be no sign of a header
        given = {role: name for role, name in given.items() if role not in answer_roles(given) or role == "query"}
    where = run.where if run else job.config.where
    return {*named_columns(given), *job.config.context_columns, *where}


def context_names(job: Job, run: RunSpec | None) -> dict[str, str]:
    given = run.columns if run else job.config.columns.given()
    roles = {role: given[role] for role in _DESIGN if given.get(role)}
    if job.config.time:
        roles[TIME] = job.config.time.column
    return roles | {slice_role(column): column for column in job.config.slice_columns}


def all_context_names(job: Job) -> dict[str, str]:
    """Name, by role, the context columns that hold for the test set. Folds differ from run to run."""
    named = (context_names(job, run) for run in job.runs_naming_columns)
    return {role: name for names in named for role, name in names.items() if role != "fold"}


def require_context(job: Job, files: Sequence[ColumnRoles]) -> None:
    """Some file must hold each weight, group and slice column that the config names."""
    for role, name in all_context_names(job).items():
        if not any(role in file.context for file in files):
            if role in _DESIGN:
                key: tuple[str, ...] = ("columns", role)
            elif role == TIME:
                key = ("time",)
            else:
                key = ("slices",) if job.config.slices else ("fairness",)
            seen = dict.fromkeys(column for file in files for column in file.table.columns)
            raise job.fault(key, f"no file has a column {quoted(name)}.\n{did_you_mean(name, seen, 'their headers')}")


def truth_file_roles(job: Job, table: Table, spread: Spread) -> ColumnRoles:
    given = job.config.columns.given()
    context = _context(job, None, table)
    position = _position(table, given)
    truth = search.named(table, given["truth"], "truth") if given.get("truth") else None
    id_column = _id(table, given, {truth, position, *context.values()}, None, required=True)
    if truth is None:
        rest = search.free(table, {id_column, position, *map(context.get, _NO_ANSWERS)})
        unsliced = [column for column in rest if column not in context.values()]
        found = _truth_names(rest)
        truth = _spread_truth(table, found, unsliced, spread) or search.only(table, "truth", found)
        if not truth:
            truth = unsliced[0] if len(unsliced) == 1 else None
    if truth is None and (keyed := _id_and_value(table, id_column, given)):
        id_column, truth = keyed
    if truth is None:
        guesses.refuse_ranking(table)
        raise search.not_found(table, "truth")
    return _with_index(ColumnRoles(table, id_column, truth, context), given, position)


def run_file_roles(
    job: Job, run: RunSpec, table: Table, anchor: ColumnRoles | None, spread: Spread, known: Mapping[str, Any]
) -> ColumnRoles:
    """`anchor` is the file that gave the truth, once there is one. `known` has answer columns as if they were named."""
    given = run.columns
    context = _context(job, run, table)
    answers = {role: _named(table, name, role) for role, name in (answer_roles(given) | dict(known)).items()}
    position = _position(table, given)
    taken = {*named_columns(answers), position, *map(context.get, _NO_ANSWERS)}
    truth = None
    if given.get("truth") and not (isinstance(given["truth"], list) and job.truth):
        is_optional = anchor is not None and "truth" not in run.own_columns
        find = search.if_present if is_optional else search.named
        truth = find(table, given["truth"], "truth")
    like = anchor.id if anchor else None
    id_column = _id(table, given, {truth, *taken}, like, required=anchor is None or "id" in run.own_columns)
    shares_file = any(other is not run and other.columns != given for other in job.runs_by_file[run.source.name])
    searchable = not (shares_file and any(answers.values()))
    roles = ColumnRoles(table, id_column, truth, context, named=answers, searchable=searchable)
    if "truth" not in given:
        roles = _with_truth(roles, search.free(table, {id_column, *taken}), anchor, None if job.truth else spread)
    if anchor is not None and job.truth is not None:
        roles = _truth_or_answer(roles, run)
    roles = _with_index(roles, given, position)
    if "truth" not in given and "truth" not in job.config.columns.given():
        _check_truth(roles, anchor)
    return roles


def _position(table: Table, given: Mapping[str, Any]) -> str | None:
    return search.lookup(table, given["position"]) if given.get("position") else None


def _with_index(roles: ColumnRoles, given: Mapping[str, Any], position: str | None) -> ColumnRoles:
    if position:
        return replace(roles, index=position, order="by index")
    if "id" in given and given["id"] is None:
        return replace(roles, order="as stated")
    taken = {roles.truth, roles.truth_or_prediction, *roles.context.values(), *named_columns(roles.named)}
    return roles if roles.id else replace(roles, index=search.row_labels(roles.table, taken))


def _spread_truth(table: Table, found: list[str], rest: list[str], spread: Spread | None) -> str | None:
    """Combine the columns that hold the truth between them, if any. `found` are those that are named like the truth."""
    if spread is None or table.headerless or any(map(names.is_sure_truth, found)):
        return None
    columns = spread(table, found if len(found) > 1 else [column for column in rest if not names.is_answer(column)])
    if len(columns) == 1 and not found and names.references(columns):
        return columns[0]
    return table.combine(columns) if len(columns) > 1 and set(found) <= set(columns) else None


def _check_truth(roles: ColumnRoles, anchor: ColumnRoles | None) -> None:
    """Check a guessed truth against the run's answers, on the rows that both files' samples hold."""
    holder = anchor or roles
    if not holder.truth or holder.truth in holder.table.combined or names.is_sure_truth(holder.truth):
        return
    features = [column for column in holder.free if not names.is_answer(column)]
    if not features or not (column := _likeliest_answer(roles)):
        return
    answer = roles.table.sample(column)
    by_id = bool(roles.id and holder.id)
    ours = _sample_keys(holder, by_id, holder.truth)
    theirs = _sample_keys(roles, by_id, roles.truth or column)
    both = ours.with_row_index("row").join(theirs.with_row_index("answer"), "key")
    guesses.check_truth(holder.table, holder.truth, features, both["row"], answer[both["answer"]])


def _likeliest_answer(roles: ColumnRoles) -> str | None:
    free = roles.free
    candidates = [
        roles.named.get("prediction"),
        *names.likely(free, "prediction"),
        roles.named.get("score"),
        *names.likely(free, "score"),
        roles.truth_or_prediction,
        free[0] if len(free) == 1 else None,
    ]
    return next(filter(None, candidates), None)


def _sample_keys(roles: ColumnRoles, by_id: bool, column: str) -> pl.DataFrame:
    """Key the sample's rows by id, or else by position; `column` then gives their number."""
    values = roles.table.sample(roles.id if by_id and roles.id else column)
    keys = as_text(normalise_ids(values)) if by_id else pl.int_range(len(values), eager=True)
    return keys.alias("key").to_frame()


def _with_truth(roles: ColumnRoles, rest: list[str], anchor: ColumnRoles | None, spread: Spread | None) -> ColumnRoles:
    """Find the truth among the `rest` of a run's columns, where the config does not name it."""
    table = roles.table
    if table.headerless:
        return roles
    if truth := _spread_truth(table, _truth_names(rest), rest, spread):
        return replace(roles, truth=truth)
    found = _truth_names(rest)
    labels = [column for column in found if names.plain(column) in names.LABEL]
    if len(found) == 2 and len(labels) == 1 and not _has_prediction(roles):
        other = next(column for column in found if column not in labels)
        # Hugging Face and old PyCaret call the prediction `label`, and give its confidence beside it.
        scores = names.candidates(rest, "score")
        if names.plain(other) in names.ONLY_TRUTH or (len(scores) == 1 and _is_confidence(table, scores[0], labels[0])):
            return replace(roles, truth=other, truth_or_prediction=labels[0])
    like = search.lookup(table, anchor.truth) if anchor and anchor.truth else None
    if anchor and not any(names.plain(column) in names.ONLY_TRUTH | names.LABEL | {"target"} for column in found):
        found = []  # a feature that happens to be called `class` is no copy of the truth
    truth = like if like in rest else search.only(table, "truth", found)
    if truth is None and anchor is None:
        truth = _truth_by_values(table, rest)
    return replace(roles, truth=truth)


def _truth_or_answer(roles: ColumnRoles, run: RunSpec) -> ColumnRoles:
    """Beside a truth file, a column with the truth's name is the answer if nothing else is, as on Kaggle."""
    if roles.truth is None or "truth" in run.own_columns or roles.truth_or_prediction:
        return roles
    if roles.truth in named_columns(roles.named):
        return replace(roles, truth=None)
    if names.plain(roles.truth) not in names.ONLY_TRUTH and not _has_prediction(roles):
        return replace(roles, truth=None, truth_or_prediction=roles.truth)
    return roles


def _truth_names(rest: list[str]) -> list[str]:
    """List the columns named like the truth: by a usual name, by a hint, or as `price` is beside `price_pred`."""
    usual = names.candidates(rest, "truth")
    hinted = [column for column in rest if names.hints_at(column, "truth") and not names.hints_at(column, "prediction")]
    predictions = [column for column in rest[: names.COLUMNS_SEARCHED] if names.hints_at(column, "prediction")]
    stems = [column for column in rest if any(other.startswith(f"{column}_") for other in predictions)]
    return usual or hinted or [column for column in stems if not names.is_usual(column)]


def _truth_by_values(table: Table, rest: list[str]) -> str | None:
    """PyCaret and tidymodels keep the target's own name. It is the one column with the prediction's values."""
    predictions = [column for column in rest if column in ("prediction_label", ".pred_class")]
    if len(predictions) != 1 or len(rest) > _MOST_COLUMNS_COMPARED:
        return None
    sample = table.peek(rest)

    def values(column: str) -> set[str]:
        flat = not sample[column].dtype.is_nested() and sample[column].dtype != pl.Object
        return {str(value).removesuffix(".0") for value in sample[column].drop_nulls()} if flat else set()

    (prediction,) = predictions
    wanted = values(prediction)
    alike = [
        column
        for column in rest
        if column != prediction and wanted <= values(column) and len(values(column)) <= 2 * len(wanted)
    ]
    before = rest[max(rest.index(prediction) - 1, 0)]  # PyCaret puts its prediction right after the target
    truth = before if prediction == "prediction_label" and before in alike else search.only(table, "truth", alike)
    if truth:
        table.warn(
            "truth-by-values", f"{quoted(truth)} was taken as the truth, since it holds the predicted classes.", "note"
        )
    return truth


def _has_prediction(roles: ColumnRoles) -> bool:
    others = [column for column in roles.table.columns if column not in (roles.id, roles.truth)]
    return "prediction" in roles.named or bool(names.likely(others, "prediction"))


def _is_confidence(table: Table, score: str, label: str) -> bool:
    """The top class's probability is at least one over the number of classes."""
    numbers = rough_numbers(table.sample(score))
    lowest = 1 / max(table.sample(label).n_unique(), 2) - 0.001
    return numbers is not None and bool(numbers.is_between(lowest, 1.001).all())


def _id_and_value(table: Table, id_column: str | None, given: dict[str, Any]) -> tuple[str, str] | None:
    """Two columns with unknown names, of which only the first has no repeats, are an id and a value."""
    if id_column is None and "id" not in given and len(table.columns) == 2 and not table.headerless:
        first, second = table.columns
        if search.is_key(table.sample(first)) and not search.is_key(table.sample(second)):
            return first, second
    return None


def _id(table: Table, given: dict[str, Any], taken: set[str | None], like: str | None, required: bool) -> str | None:
    if "id" not in given:
        return search.find_id(table, taken, like)
    if given["id"] is None:
        return None
    if found := search.if_present(table, given["id"], "id"):
        return found
    if table.headerless and len(table.columns) == 1:
        return None
    if not required and (found := search.find_id(table, taken)):
        return found
    return search.named(table, given["id"], "id")  # which raises, and says what is missing


def _context(job: Job, run: RunSpec | None, table: Table) -> dict[str, str]:
    found = {role: search.lookup(table, name) for role, name in context_names(job, run).items()}
    named_on_run = run.own_columns if run else frozenset()
    for role in set(_DESIGN) & named_on_run & found.keys():  # these must be in this very file
        found[role] = search.named(table, context_names(job, run)[role], role)
    return {role: column for role, column in found.items() if column}


def _named(table: Table, given: Any, role: str) -> Any:
    if isinstance(given, dict):
        present = set(table.columns)
        return {
            label: column if column in present else search.named(table, column, f"score of {quoted(label)}")
            for label, column in given.items()
        }
    return given and search.named(table, given, role)


def named_columns(given: dict[str, Any]) -> Iterator[str]:
    for value in given.values():
        yield from value.values() if isinstance(value, dict) else filter(None, several(value))
