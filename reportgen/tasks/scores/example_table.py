"""A file with a row per try, folded into a table with a row per example."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from reportgen.common.wording import as_yaml, counted, quoted
from reportgen.errors import InputError
from reportgen.read.align.rules import empty_ids, enforce
from reportgen.read.columns import roles, search
from reportgen.read.columns.direction import direction_of
from reportgen.read.columns.unnamed import look_for_unnamed
from reportgen.read.layout import Field
from reportgen.read.table import Loaded, Place, Table, first_true, no_order
from reportgen.read.values.spelling import as_text, normalise_ids
from reportgen.result import Assumption, Input
from reportgen.result.analyses import LONGEST_TEXT
from reportgen.sources.assumptions import Assumed
from reportgen.sources.job import Job, RunSpec
from reportgen.tasks.scores import harnesses
from reportgen.tasks.scores.cached import unknown_usage
from reportgen.tasks.scores.columns import find_roles, refuse_mixed_models
from reportgen.tasks.scores.harnesses.log import DATASET_QUESTION, Better, mark_columns, marking_of, stated_directions
from reportgen.tasks.scores.marks import grades_of, in_digits, read_marks
from reportgen.tasks.scores.options import ScoresConfig
from reportgen.tasks.scores.questions import fingerprints
from reportgen.tasks.scores.unmarked import settle_unmarked

# No file's column can be mistaken for these.
ID = "\0id"
DIGEST = "\0digest"
QUESTION = "\0question"
TRIES = "\0tries"
COUNT = "\0count"


@dataclass(kw_only=True)
class ExampleTable(Table):
    """Its columns are ID, DIGEST, those that hold for a whole example, and in a run's file the rest.

    DIGEST is a hash by which a harness's example is known, and lasts from build to build.
    QUESTION holds the `fingerprints` of its question, for this build alone.
    COUNT is of all tries, and TRIES lists those with a mark, or is null. Each try has its `mark`, the columns that
    formulas name, and under `examples` its `input` and `output`.
    """

    by_role: dict[str, str]
    context: dict[str, str]
    """The weight, group, fold and slice columns, by role."""
    lines: int
    """How many rows the file had before it was folded."""
    examples: int
    unknown_operands: list[str]
    """Those that its harness does not know for every try, by their names in TRIES."""
    better: Better | None
    """Which way its mark is better, if its harness or its name says."""

    def describe(self, rows: int, roles: Mapping[str, str | None]) -> Input:
        return super().describe(self.lines, self.by_role | self.context)


def by_example(job: Job, run: RunSpec | None, table: Table, operands: Mapping[str, Field]) -> ExampleTable:
    """Fold a run's file, or with None the file under `truth`. `operands` are the columns that formulas name."""
    config = job.config.of(ScoresConfig)
    given = run.columns if run else job.config.columns.given()
    context_names = roles.context_names(job, run)
    context = {role: column for role, name in context_names.items() if (column := search.lookup(table, name))}
    found = find_roles(table, given, list(context.values()), is_run=bool(run))
    in_formulas = [field.column for field in operands.values()]
    # Here a seed numbers an example's tries, which are averaged in any case.
    look_for_unnamed(job, table, in_formulas, ("weight", "group"), found.get("id", ""))
    better = _direction(job, table, found["score"]) if run else None

    texts: dict[str, str] = {role: found[role] for role in ("input", "output") if role in found and config.examples}
    of_whole_example = list(context.values()) if run else [*context.values(), *in_formulas]
    is_log = harnesses.is_log(table)
    of_log = ["task", "epoch", "digest", "error"] if is_log else []
    wanted = [found.get("id"), found.get("score"), *texts.values(), *of_whole_example, *of_log, *in_formulas]
    unknown_columns = unknown_usage(table, in_formulas) if is_log else []
    unknown_operands = [name for name, field in operands.items() if field.column in unknown_columns]
    loaded = table.load([column for column in wanted if column] or table.columns[:1])
    place = loaded.place

    if table.query_rows and not found.get("id") and not _reads_one_table(job):
        raise no_order(table)
    ids = _ids(table, loaded, found.get("id"))
    firsts = ids.is_first_distinct().arg_true()
    digests = loaded.frame["digest"] if is_log else pl.repeat("", len(ids), eager=True)
    columns = {ID: ids[firsts], DIGEST: digests[firsts]}
    if run:
        steady = [column for column in of_whole_example if not _varies(ids, loaded.frame[column]).any()]
        refuse_mixed_models(table, ids, settled=[*found.values(), *steady])
        asked = digests if is_log else _questions(table, found.get("input"))
        _check_tries(table, loaded, ids, asked, id_is_named="id" in given)
        columns[QUESTION] = _fingerprints(table, asked, firsts, found)
        marks = read_marks(loaded.frame[found["score"]], table, place, grades_of(job, run))
        errors = loaded.frame["error"] if is_log else None
        may_be_pending = bool(job.config.time)
        marks = settle_unmarked(table, config.unmarked, ids, marks, errors, place, may_be_pending)
        columns |= _folded(ids, _tries(table, loaded, marks, texts, operands))
    for column in of_whole_example:
        _refuse_variation(ids, loaded.frame[column], place)
        columns[column] = loaded.frame[column][firsts]

    def fetch(wanted: Sequence[str], _: Collection[str]) -> Loaded:
        return Loaded(pl.DataFrame({column: columns[column] for column in wanted}), lambda row: place(firsts[row]))

    table = replace(table, fetch=fetch, peek=lambda wanted: fetch(wanted, ()).frame, by_column=True, combined={})
    by_role = {role: column for role, column in found.items() if role in ("id", "score", *texts)}
    return ExampleTable(
        **vars(table),
        by_role=by_role,
        context=context,
        lines=len(ids),
        examples=len(firsts),
        better=better,
        unknown_operands=unknown_operands,
    )


def _reads_one_table(job: Job) -> bool:
    """Say whether a row's place means the same for every run, or need not."""
    tables = {(run.source.identity, repr(run.where)) for run in job.runs}
    return job.truth is None and (len(tables) == 1 or job.config.rows == "separate")


def _tries(
    table: Table, loaded: Loaded, marks: pl.Series, texts: Mapping[str, str], operands: Mapping[str, Field]
) -> pl.DataFrame:
    """Give what is kept of each try: its texts, the columns that formulas name, and its mark."""
    tries = {role: _cut(as_text(loaded.frame[column]), from_end=role == "input") for role, column in texts.items()}
    for name, (column, role, kind) in operands.items():
        is_mark = kind.numeric and harnesses.is_log(table) and column in mark_columns(table)
        cells = in_digits(loaded.frame[column]) if is_mark else loaded.frame[column]
        tries[name] = kind.read(cells, role, table, loaded.place)
    return pl.DataFrame(tries | {"mark": marks})


def _direction(job: Job, table: Table, score: str) -> Better | None:
    """Say which way a mark is better. Raise Assumed if less is, and the config does not say."""
    stated = stated_directions(table, score)
    if "better" in job.config.given() and len(stated) > 1:
        return None
    if len(stated) > 1:
        raise InputError(
            f"{table.name}: by its harness, a high {quoted(score)} is better in one task and worse in another, so they "
            "cannot be pooled.\nGive each kind of task a config of its own."
        )
    better = min(stated) if stated else direction_of(score)
    if better == "lower" and "better" in job.latitude.kinds and "better" not in job.config.given():
        evidence = "its harness" if stated else "its name"
        message = f"Going by {evidence}, a lower “{score}” is better; `better: higher` says otherwise."
        raise Assumed([Assumption(kind="better", value="lower", message=message)])
    return better


def _ids(table: Table, loaded: Loaded, column: str | None) -> pl.Series:
    if column is None:
        table.note("With no id column, each row is an example, and rows are matched by position.")
        return pl.int_range(1, loaded.frame.height + 1, eager=True)
    ids = normalise_ids(loaded.frame[column])
    enforce([empty_ids(ids, column, loaded.place)])
    if harnesses.is_log(table) and (tasks := loaded.frame["task"].n_unique()) > 1:
        table.note(f"The examples of {tasks:,} tasks were pooled. To see each, add `slices: [task]`.")
        return loaded.frame["task"] + "/" + as_text(ids)
    return ids


def _questions(table: Table, column: str | None) -> pl.Series | None:
    """Give each row's question without its white space, to compare it with others."""
    return as_text(table.load([column]).frame.to_series()).str.replace_all(r"\s+", "").alias(column) if column else None


def _fingerprints(table: Table, asked: pl.Series | None, firsts: pl.Series, found: Mapping[str, str]) -> pl.Series:
    """`firsts` has the first row of each example, and `found` the columns by role."""
    wording = None
    marking = None
    if harnesses.is_log(table):
        marking = marking_of(table, found["score"])[firsts]
        wording = table.load([DATASET_QUESTION]).frame.to_series()[firsts] if "input" in found else None
    return fingerprints(len(firsts), None if asked is None else asked[firsts], wording, marking)


def _check_tries(table: Table, loaded: Loaded, ids: pl.Series, questions: pl.Series | None, id_is_named: bool) -> None:
    """Rows that share an id must be tries at one question, and rows that share a question should share an id."""
    if harnesses.is_log(table):
        if not id_is_named:
            _refuse_joined_logs(loaded, ids)
        return
    if questions is None:
        return
    column = questions.name
    if (varies := _varies(ids, questions)).any():
        row = first_true(varies)
        raise InputError(
            f"{loaded.place(row)}: the id {quoted(ids[row])} stands above with another {quoted(column)}.\n"
            "If these are different examples, name what tells them apart: `columns: {id: […, …]}`. "
            "If they are attempts at one, set `columns: {input: null}`."
        )
    if not id_is_named and 1 < questions.n_unique() <= ids.n_unique() / 2:
        table.warn(
            "rows-not-independent",
            f"its {counted(ids.n_unique(), 'id')} share {questions.n_unique():,} values of {quoted(column)}, so the "
            f"intervals may be too narrow. If they are attempts, set `columns: {{id: {as_yaml(column)}}}`.",
        )


def _refuse_joined_logs(loaded: Loaded, ids: pl.Series) -> None:
    is_repeat = ~loaded.frame.select(ids.alias(ID), "epoch").to_struct().is_first_distinct()
    if is_repeat.any():
        row = first_true(is_repeat)
        raise InputError(
            f"{loaded.place(row)}: the example {quoted(ids[row])} stands twice, as when two logs were joined.\n"
            "Keep each log in a file of its own."
        )


def _cut(text: pl.Series, from_end: bool) -> pl.Series:
    """Shorten long texts. A prompt keeps its end, since its question follows instructions that every example shares."""
    cut = "…" + text.str.tail(LONGEST_TEXT - 1) if from_end else text.str.head(LONGEST_TEXT - 1) + "…"
    return cut.zip_with(text.str.len_chars().fill_null(0) > LONGEST_TEXT, text)


def _folded(ids: pl.Series, tries: pl.DataFrame) -> dict[str, pl.Series]:
    marked = pl.col(TRIES).filter(pl.col(TRIES).struct.field("mark").is_not_null())
    frame = (
        pl.DataFrame({ID: ids, TRIES: tries.to_struct()})
        .group_by(ID, maintain_order=True)
        .agg(marked, pl.len().alias(COUNT))
    )
    return frame.select(COUNT, pl.when(pl.col(TRIES).list.len() > 0).then(pl.col(TRIES))).to_dict()


def _varies(ids: pl.Series, values: pl.Series) -> pl.Series:
    """Flag the rows whose value is not that of the first row with their id."""
    frame = pl.DataFrame({"id": ids, "value": as_text(values)})
    return frame.select(pl.col("value").ne_missing(pl.first("value").over("id"))).to_series()


def _refuse_variation(ids: pl.Series, values: pl.Series, place: Place) -> None:
    if (varies := _varies(ids, values)).any():
        row = first_true(varies)
        raise InputError(
            f"{place(row)}: {quoted(values.name)} varies among the attempts at the example {quoted(ids[row])}.\n"
            "Give each example one value. If the rows are different examples, add that column to `columns.id`."
        )
