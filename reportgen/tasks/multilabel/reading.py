"""Reading each run's label sets, or its score per label."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack

from reportgen.arrays import Array
from reportgen.config import Job, RunSpec
from reportgen.errors import InputError, Question
from reportgen.read import columns, lists, names
from reportgen.read.align import align
from reportgen.read.classes import Classes
from reportgen.read.dataset import Dataset
from reportgen.read.numbers import as_numbers, has_fractions
from reportgen.read.roles import Sheet
from reportgen.read.table import Rows, Table
from reportgen.result import Finding, Input
from reportgen.tasks.classification.answers import Profile, code_predictions
from reportgen.tasks.classification.layout import Layout, class_columns
from reportgen.tasks.classification.outlook import class_code
from reportgen.tasks.classification.score_order import score_codes
from reportgen.tasks.multilabel.sets import as_matrix, label_counts, spelled_sets
from reportgen.wording import as_yaml, listed, quoted


@dataclass(frozen=True)
class Reading:
    said: csr_array | None
    """A column per label of the truth, then one per other label."""
    strays: list[str]
    scores: dict[int, Array]
    probabilities: bool
    thresholds: dict[int, float]
    rows: Array | None
    input: Input
    findings: list[Finding]


def read_run(dataset: Dataset, run: RunSpec, classes: Classes) -> Reading:
    sheet, job = dataset.sheet(run), dataset.job
    table, layout = sheet.table, _layout(sheet, classes)
    keys: list[str] = list(layout.scores)

    def parse(rows: Rows) -> pl.DataFrame:
        frame, place = rows.frame, rows.place
        parsed = [as_numbers(frame[column], "score", table, place) for column in layout.scores.values()]
        if layout.score:
            entries, named = lists.spread(frame[layout.score], table, place)
            parsed, keys[:] = (
                entries.get_columns(),
                entries.columns if named else _order(run, table, classes, entries.width),
            )
        if layout.prediction:
            parsed.append(
                spelled_sets(frame[layout.prediction], "prediction", classes.labels, run.class_order, table, place)
            )
        return pl.DataFrame([column.alias(f"\0{at}") for at, column in enumerate(parsed)])

    aligned = align(
        dataset, run, sheet, [*filter(None, [layout.prediction]), *layout.numbers], layout.scores.values(), parse
    )
    parsed = aligned.frame.get_columns()
    said, strays = _sets(parsed.pop(), classes, table) if layout.prediction else (None, [])
    codes = score_codes(job, run, keys, classes, list(strays), table) if keys else []
    if len(set(codes)) < len(codes):
        raise InputError(
            f"{table.name}: two score columns belong to one label.\nName one per label with `columns: {{scores: …}}`."
        )
    scores = {code: column.to_numpy() for code, column in zip(codes, parsed, strict=True) if code < len(classes)}
    probabilities = all(Profile(float(score.min()), float(score.max())).probabilities for score in scores.values())
    thresholds = _thresholds(job, run, classes, scores, 0.5 if said is None and probabilities else None)
    said = _predictions(said, scores, thresholds, len(classes), table)
    described = table.describe(aligned.file_rows, sheet.roles | layout.roles)
    return Reading(said, strays, scores, probabilities, thresholds, aligned.rows, described, table.findings)


def _layout(sheet: Sheet, classes: Classes) -> Layout:
    table, named, free = sheet.table, sheet.named, sheet.free if sheet.searchable else []
    layout = Layout(named.get("prediction"), named.get("score"), named.get("scores") or {})
    if not named.keys() & {"score", "scores"}:
        layout.scores = class_columns(table, free, classes)
    free = [column for column in free if column not in layout.numbers]
    said = names.candidates(free, "prediction") or [column for column in free if names.hints_at(column, "prediction")]
    said = said or [*filter(None, [sheet.either])] or (free if len(free) == 1 and not layout.numbers else [])
    listy = [
        column for column in dict.fromkeys([*names.candidates(free, "score"), *said]) if _holds_scores(table, column)
    ]
    if not layout.numbers and "score" not in named:
        layout.score = columns.only(table, "score", listy)
    if "prediction" not in named and not (layout.numbers and said == [sheet.either]):
        layout.prediction = columns.only(table, "prediction", [column for column in said if column not in listy])
    if not layout.prediction and not layout.numbers:
        raise columns.not_found(table, "prediction or the scores", "prediction", " or `columns: {scores: …}`")
    if layout.score and not lists.holds_scores(table.sample(layout.score)):
        raise InputError(
            f"{table.name}: {quoted(layout.score)} is not a list of scores.\n"
            f"Name a column per label with `columns: {{scores: …}}`."
        )
    return layout


def _holds_scores(table: Table, column: str) -> bool:
    """Lists of whole numbers are label sets."""
    sample = table.sample(column)
    if not lists.holds_scores(sample):
        return False
    if sample.dtype == pl.String:
        return bool(sample.str.contains(r"\.\d*[1-9]|\de-").any())
    return (
        not isinstance(sample.dtype, pl.List | pl.Array)
        or sample.dtype.inner == pl.Struct
        or has_fractions(sample.explode(empty_as_null=True))
    )


def _order(run: RunSpec, table: Table, classes: Classes, width: int) -> list[str]:
    order = run.class_order or [str(at) for at in range(width)]
    if len(order) != width or not (
        run.class_order or {classes.code_in_file(key) for key in order} >= set(range(len(classes)))
    ):
        raise Question(
            f"{table.name}: nothing says which label each of a row's {width:,} scores belongs to.\n"
            f"List all of them in order: `class_order: [{', '.join(map(as_yaml, classes.names[:8]))}]`.",
            "class_order",
            classes.names if width == len(classes) else (),
        )
    return order


def _sets(sets: pl.Series, classes: Classes, table: Table) -> tuple[csr_array, list[str]]:
    counts = label_counts(sets)
    codes, strays = code_predictions(counts, classes, table) if counts else ({}, [])
    return as_matrix(sets, codes, len(classes) + len(strays)), strays


def _thresholds(
    job: Job, run: RunSpec, classes: Classes, scores: dict[int, Array], usual: float | None
) -> dict[int, float]:
    general = usual if run.threshold is None else run.threshold
    own = {
        class_code(job, (*run.key, "thresholds", name), name, classes): value for name, value in run.thresholds.items()
    }
    if own.keys() - scores.keys() or (run.threshold is not None and not scores):
        raise job.fault(
            run.key,
            "a threshold of this run has no score to apply to.\nRemove it, or name one with `columns: {scores: …}`.",
        )
    return ({} if general is None else dict.fromkeys(scores, general)) | own


def _predictions(
    said: csr_array | None, scores: dict[int, Array], thresholds: dict[int, float], labels: int, table: Table
) -> csr_array | None:
    """A label's threshold decides, else the prediction column."""
    if not thresholds:
        if said is None:
            table.warn("no-predictions", "its scores give no predictions. Set a `threshold` to get them.", "note")
        return said
    if said is None and len(thresholds) < labels:
        raise InputError(
            f"{table.name}: only {len(thresholds):,} of {labels:,} labels have a score and a threshold, so "
            "the rest have no prediction.\nScore every label and set `threshold`, or add a prediction column."
        )
    table.note(
        "Predictions come from the threshold "
        f"{listed(dict.fromkeys(f'{t:g}' for t in thresholds.values()), last='or')}."
    )
    given = None if said is None else said.tocsc()
    with np.errstate(over="ignore"):
        parts = [
            csr_array((scores[code] >= scores[code].dtype.type(thresholds[code]))[:, None], dtype=np.float64).tocsc()
            if code in thresholds or given is None
            else given[:, [code]]
            for code in range(labels if given is None else given.shape[1])
        ]
    return csr_array(hstack(parts))
