"""From a run's aligned columns to its predicted sets of labels, and its score per label."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack

from reportgen.arrays import Array
from reportgen.config import Job, RunSpec
from reportgen.errors import InputError, Question
from reportgen.read.table import Table
from reportgen.read.values.classes import Classes
from reportgen.tally import Rows
from reportgen.tasks.base import AlignedRun
from reportgen.tasks.multilabel.label_sets import as_codes, as_matrix, label_counts
from reportgen.tasks.multilabel.options import MultilabelRun
from reportgen.tasks.per_class.class_codes import class_code, code_predictions, code_scores
from reportgen.tasks.per_class.options import inherited
from reportgen.tasks.per_class.score_columns import AnswerColumns, score_arrays
from reportgen.tasks.per_class.sweeps import ScoreRange
from reportgen.wording import as_yaml, listed


@dataclass(frozen=True)
class LabelMatrices:
    """A row per case and a column per label. `predicted` has further columns for unknown labels."""

    truth: csr_array
    predicted: csr_array | None

    def __getitem__(self, rows: Array | slice) -> "LabelMatrices":
        return LabelMatrices(self.truth[rows], None if self.predicted is None else self.predicted[rows])


class Interpreted(NamedTuple):
    rows: Rows[LabelMatrices]
    scores: dict[int, Array]
    probabilities: bool
    thresholds: dict[int, float]
    unknown_labels: list[str]


def interpret(job: Job, classes: Classes, run: AlignedRun[AnswerColumns]) -> Interpreted:
    table, frame = run.file.table, run.rows.collect()[0]
    predicted, unknown_labels = None, list[str]()
    if "prediction" in frame.columns:
        codes, unknown_labels = code_predictions(job, label_counts(frame["prediction"]), classes, table)
        predicted = as_matrix(as_codes(frame["prediction"], codes), len(classes) + len(unknown_labels))
    scores = _scores(job, classes, run, frame)
    probabilities = all(ScoreRange.of(score).probabilities for score in scores.values())
    thresholds = _thresholds(job, run.spec, classes, scores, 0.5 if predicted is None and probabilities else None)
    predicted = _predictions(predicted, scores, thresholds, len(classes), table)
    rows = run.rows.map(lambda own: LabelMatrices(as_matrix(own["truth"], len(classes)), predicted))
    return Interpreted(rows, scores, probabilities, thresholds, unknown_labels)


def _scores(job: Job, classes: Classes, run: AlignedRun[AnswerColumns], frame: pl.DataFrame) -> dict[int, Array]:
    table, columns = run.file.table, score_arrays(frame)
    if not columns:
        return {}
    names = run.file.columns.score_names(run.schema) or _order(job, run.spec, table, classes, len(columns))
    codes = code_scores(job, run.spec, names, classes, [], table).codes
    if len(set(codes.values())) < len(names):
        raise InputError(
            f"{table.name}: two score columns belong to one label.\nName one per label with `columns: {{scores: …}}`."
        )
    return {code: column for code, column in zip(codes.values(), columns, strict=True) if code < len(classes)}


def _order(job: Job, run: RunSpec, table: Table, classes: Classes, width: int) -> list[str]:
    stated = inherited(job, run, "class_order")[0]
    order = stated or [str(at) for at in range(width)]
    if len(order) != width or not (stated or {classes.code_in_file(key) for key in order} >= set(range(len(classes)))):
        raise Question(
            f"{table.name}: nothing says which label each of a row's {width:,} scores belongs to.\n"
            f"List all of them in order: `class_order: [{', '.join(map(as_yaml, classes.names[:8]))}]`.",
            "class_order",
            [list(classes.names)] if width == len(classes) else (),
        )
    return order


def _thresholds(
    job: Job, run: RunSpec, classes: Classes, scores: Mapping[int, Array], usual: float | None
) -> dict[int, float]:
    entry = run.entry.of(MultilabelRun)
    general = usual if entry.threshold is None else entry.threshold
    own = {class_code(job, (*run.key, "thresholds", name), name, classes): t for name, t in entry.thresholds.items()}
    if own.keys() - scores.keys() or (entry.threshold is not None and not scores):
        raise job.fault(
            run.key,
            "a threshold of this run has no score to apply to.\nRemove it, or name one with `columns: {scores: …}`.",
        )
    return ({} if general is None else dict.fromkeys(scores, general)) | own


def _predictions(
    predicted: csr_array | None, scores: dict[int, Array], thresholds: dict[int, float], labels: int, table: Table
) -> csr_array | None:
    """A label's threshold decides, else the prediction column."""
    if not thresholds:
        if predicted is None:
            table.warn("no-predictions", "its scores give no predictions. Set a `threshold` to get them.", "note")
        return predicted
    if predicted is None and len(thresholds) < labels:
        raise InputError(
            f"{table.name}: only {len(thresholds):,} of {labels:,} labels have a score and a threshold, so "
            "the rest have no prediction.\nScore every label and set `threshold`, or add a prediction column."
        )
    table.note(
        "Predictions come from the threshold "
        f"{listed(dict.fromkeys(f'{t:g}' for t in thresholds.values()), last='or')}."
    )
    given = None if predicted is None else predicted.tocsc()
    with np.errstate(over="ignore"):
        parts = [
            csr_array((scores[code] >= scores[code].dtype.type(thresholds[code]))[:, None], dtype=np.float64).tocsc()
            if code in thresholds or given is None
            else given[:, [code]]
            for code in range(labels if given is None else given.shape[1])
        ]
    return csr_array(hstack(parts))
