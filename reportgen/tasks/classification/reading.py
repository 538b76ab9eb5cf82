"""Reading the truth and each run's answers."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from reportgen.arrays import Array
from reportgen.config import Job, RunSpec
from reportgen.errors import Question
from reportgen.read import lists
from reportgen.read.align import align
from reportgen.read.classes import Classes, Labels, differ, names_in
from reportgen.read.dataset import Dataset
from reportgen.read.numbers import as_numbers, has_fractions
from reportgen.read.table import Place, Rows, Table
from reportgen.result import Finding, Input
from reportgen.tasks.classification import answers as meanings
from reportgen.tasks.classification.answers import Answers, Meaning, Profile, answers_from, top_class
from reportgen.tasks.classification.layout import Layout, class_in, find_layout
from reportgen.tasks.classification.outlook import class_code
from reportgen.tasks.classification.score_order import check_sums, class_order, score_codes
from reportgen.wording import as_yaml, counted, quoted

_ENTRY = "\0"  # marks the columns spread from a list, which no file's column can be mistaken for


@dataclass(frozen=True)
class ClassTruth:
    labels: Labels
    surely_classes: bool
    numeric: bool = False

    @classmethod
    def of(cls, job: Job) -> "ClassTruth":
        return cls(Labels(job.config.labels), bool(job.config.positive))

    def read(self, values: pl.Series, table: Table, place: Place) -> pl.Series:
        if isinstance(values.dtype, pl.Array) and (values.arr.sum() == 1).all() and (values.arr.max() == 1).all():
            table.note("The truth is one-hot, so column k stands for class k.")
            values = values.arr.arg_max()
        start = values.drop_nulls().head(1000)
        if not self.surely_classes and has_fractions(start) and start.n_unique() > max(len(start) / 2, 2):
            raise Question(
                f"{table.name}: the truth {quoted(values.name)} holds measurements such as {quoted(start[0])}, not "
                "classes.\nSet `task: regression`. If they are classes after all, list some under `positive`.",
                "task",
                ["regression"],
            )
        return self.labels.read(values, "truth", table, place)

    def differ(self, a: pl.Series, b: pl.Series) -> pl.Series:
        return differ(a, b, self.labels)


@dataclass(frozen=True)
class Reading:
    answers: Answers
    meaning: Meaning
    strays: list[str]
    rows: Array | None
    input: Input
    findings: list[Finding]


def truth_codes(truth: pl.Series, classes: Classes) -> Array:
    codes = np.array([classes.code(name) or 0 for name in names_in(truth)], np.int8 if len(classes) < 128 else np.int16)
    return np.asarray(codes.take(truth.to_physical().to_numpy()))


def read_run(dataset: Dataset, run: RunSpec, classes: Classes, truth: Array) -> Reading:
    sheet = dataset.sheet(run)
    table, layout = sheet.table, find_layout(sheet, classes)
    is_list = layout.score is not None and lists.holds_scores(table.sample(layout.score))
    label = layout.prediction or layout.either
    named_entries = False

    def parse(rows: Rows) -> pl.DataFrame:
        nonlocal named_entries
        parsed = [classes.labels.read(rows.frame[label], "prediction", table, rows.place)] if label else []
        if layout.score and is_list:
            entries, named_entries = lists.spread(rows.frame[layout.score], table, rows.place)
            return pl.DataFrame([*parsed, *(entry.alias(_ENTRY + entry.name) for entry in entries)])
        numbers = [as_numbers(rows.frame[c], "score", table, rows.place) for c in dict.fromkeys(layout.numbers)]
        return pl.DataFrame([*parsed, *(n.alias(_ENTRY) if n.name == label else n for n in numbers)])

    wanted = [*filter(None, [label]), *layout.numbers]
    aligned = align(dataset, run, sheet, wanted, [] if is_list else [c for c in layout.numbers if c != label], parse)
    frame = aligned.frame
    truth = truth if aligned.rows is None else truth[aligned.rows]
    said, strays = _predictions(frame[label], classes, table) if label else (None, [])
    numbers = frame.get_columns()[bool(label) :]
    if is_list and len(numbers) == 1:
        is_list = False
    # Joined by NumPy, whose large arrays stand in huge pages, where picking rows at random is faster.
    columns = [np.concatenate([part.to_numpy() for part in column.get_chunks()]) for column in numbers]
    stated = stated_class(dataset.job, run, classes)
    meaning = Meaning()
    if layout.score and not is_list:
        profile = _profile(columns[0], said, truth, len(classes))
        if (
            layout.either
            and said is not None
            and not _label_is_prediction(layout, said, truth, profile, table, dataset)
        ):
            said, profile = None, Profile(profile.lowest, profile.highest, {}, profile.likeliest)
        name = class_in(layout.score, classes)
        in_name = None if name is None else classes.code_in_file(name)
        meaning = meanings.meaning_of_score(run, table, layout.score, classes, stated, in_name, profile)
    elif columns:
        keys = list(layout.scores) or [column.name.removeprefix(_ENTRY) for column in numbers]
        if not layout.scores and not named_entries:
            keys = class_order(dataset.job, run, table, classes, columns, said)
        scored = score_codes(dataset.job, run, keys, classes, strays, table)
        profile = Profile(min(float(c.min()) for c in columns), max(float(c.max()) for c in columns))
        if layout.either and said is not None:
            follows = bool((said == top_class(dict(zip(scored, columns, strict=True)))).all())
            said = said if _settle_label(layout, said, truth, follows, table, dataset) else None
        meaning = meanings.meaning_of_scores(run, table, scored, classes, stated, profile)
        check_sums(columns, meaning, table)
    check_threshold_has_score(dataset.job, run, meaning, table)
    answers = answers_from(meaning, len(classes), said, columns)
    note_rule(table, meaning, said is not None, answers.predicted is not None)
    described = table.describe(aligned.file_rows, sheet.roles | layout.roles)
    return Reading(answers, meaning, strays, aligned.rows, described, table.findings)


def stated_class(job: Job, run: RunSpec, classes: Classes) -> int | None:
    key = (*run.key, "score_class") if run.score_class != job.config.score_class else ("score_class",)
    return None if run.score_class is None else class_code(job, key, run.score_class, classes)


def check_threshold_has_score(job: Job, run: RunSpec, meaning: Meaning, table: Table) -> None:
    if run.threshold is not None and not meaning.scored:
        raise job.fault(
            (*run.key, "threshold"),
            f"{table.name} has no score for this threshold.\nRemove it, or name one with `columns: {{score: …}}`.",
        )


def note_rule(table: Table, meaning: Meaning, has_column: bool, predicts: bool) -> None:
    if meaning.threshold is not None:
        table.note(f"Predictions come from the threshold {meaning.threshold:g}.")
    elif not predicts:
        text = "its scores give no predictions, so metrics that need them are undefined. Set a `threshold` to get them."
        table.warn("no-predictions", text, "note")
    elif not has_column:
        table.note(f"Predictions come from {'the highest score' if meaning.scored[1:] else 'the threshold 0.5'}.")


def _predictions(values: pl.Series, classes: Classes, table: Table) -> tuple[Array, list[str]]:
    names, places = names_in(values), values.to_physical().to_numpy()
    counts = np.bincount(places, minlength=len(names))
    codes, strays = meanings.code_predictions(
        {n: int(c) for n, c in zip(names, counts, strict=True) if c}, classes, table
    )
    return np.array([codes.get(name, 0) for name in names], np.int16).take(places), strays


def _profile(score: Array, said: Array | None, truth: Array, classes: int) -> Profile:
    ranges = {}
    if said is not None:
        for code in range(min(classes, 3)):
            if len(within := score[said == code]):
                ranges[code] = (float(within.min()), float(within.max()))
    step = len(score) // 10_000 + 1
    means = np.bincount(truth[::step], score[::step], classes) / np.maximum(
        np.bincount(truth[::step], minlength=classes), 1
    )
    lowest, highest = float(score.min()), float(score.max())
    if said is not None and classes > 2:
        ranges = {-1: (lowest, highest)}
    return Profile(lowest, highest, ranges, int(means.argmax()))


def _label_is_prediction(
    layout: Layout, said: Array, truth: Array, profile: Profile, table: Table, dataset: Dataset
) -> bool:
    floor = 1 / max(int(said.max()) + 1, int(truth.max()) + 1, 2) - meanings.PROBABILITY_SLACK
    confident = profile.probabilities and profile.lowest >= floor
    if confident and (said == truth).all() and profile.follows is None:
        layout.prediction = layout.either
        return True
    return _settle_label(layout, said, truth, confident or profile.follows is not None, table, dataset)


def _settle_label(layout: Layout, said: Array, truth: Array, fits_scores: bool, table: Table, dataset: Dataset) -> bool:
    """Whether a column such as `label` is the prediction, or else a copy of the truth."""
    column = layout.either or ""
    if (said == truth).all():
        table.note(f"The column {quoted(column)} is a copy of the truth.")
        return False
    if not fits_scores:
        raise Question(
            f"{table.name}: {quoted(column)} differs from the truth in {dataset.name} on "
            f"{counted(int((said != truth).sum()), 'row')}, and does not follow the scores either.\n"
            f"If it is the prediction, set `columns: {{prediction: {as_yaml(column)}}}`; if it is an old "
            "copy of the truth, set `columns: {prediction: null}`."
        )
    layout.prediction = column
    return True
