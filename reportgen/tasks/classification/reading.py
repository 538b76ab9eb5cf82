"""Reading the truth and each run's answers."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from reportgen.arrays import Array
from reportgen.config import Job, RunSpec
from reportgen.errors import Question
from reportgen.read import lists
from reportgen.read.align import Aligned, align
from reportgen.read.classes import Classes, Labels, differ, names_in
from reportgen.read.dataset import Dataset
from reportgen.read.numbers import as_numbers, has_fractions
from reportgen.read.roles import Sheet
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


@dataclass
class _Loaded:
    """A run's columns beside the truth, while their meaning is being settled."""

    table: Table
    layout: Layout
    truth: Array
    said: Array | None
    strays: list[str]
    scores: list[Array]
    keys: list[str] | None
    """The class that each of several scores is named after; None if only their places tell them apart."""


def read_run(dataset: Dataset, run: RunSpec, classes: Classes, truth: Array) -> Reading:
    sheet = dataset.sheet(run)
    aligned, loaded = _load(dataset, run, sheet, classes, truth)
    stated, meaning = stated_class(dataset.job, run, classes), Meaning()
    if loaded.layout.score and len(loaded.scores) == 1:
        meaning = _one_score(dataset, run, loaded, classes, stated)
    elif loaded.scores:
        meaning = _several_scores(dataset, run, loaded, classes, stated)
    check_threshold_has_score(dataset.job, run, meaning, sheet.table)
    answers = answers_from(meaning, len(classes), loaded.said, loaded.scores)
    note_rule(sheet.table, meaning, loaded.said is not None, answers.predicted is not None)
    described = sheet.table.describe(aligned.file_rows, sheet.roles | loaded.layout.roles)
    return Reading(answers, meaning, loaded.strays, aligned.rows, described, sheet.table.findings)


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


def _load(dataset: Dataset, run: RunSpec, sheet: Sheet, classes: Classes, truth: Array) -> tuple[Aligned, _Loaded]:
    table, layout = sheet.table, find_layout(sheet, classes)
    is_list = layout.score is not None and lists.holds_scores(table.sample(layout.score))
    label, keys = layout.prediction or layout.either, list(layout.scores) or None

    def parse(rows: Rows) -> pl.DataFrame:
        nonlocal keys
        parsed = [classes.labels.read(rows.frame[label], "prediction", table, rows.place)] if label else []
        if layout.score and is_list:
            entries, named = lists.spread(rows.frame[layout.score], table, rows.place)
            keys = entries.columns if named else None
            return pl.DataFrame([*parsed, *(entry.alias(_ENTRY + entry.name) for entry in entries)])
        numbers = [as_numbers(rows.frame[c], "score", table, rows.place) for c in dict.fromkeys(layout.numbers)]
        return pl.DataFrame([*parsed, *(n.alias(_ENTRY) if n.name == label else n for n in numbers)])

    wanted = [*filter(None, [label]), *layout.numbers]
    aligned = align(dataset, run, sheet, wanted, [] if is_list else [c for c in layout.numbers if c != label], parse)
    said, strays = _predictions(aligned.frame[label], classes, table) if label else (None, [])
    numbers = aligned.frame.get_columns()[bool(label) :]
    # Joined by NumPy, whose large arrays stand in huge pages, where picking rows at random is faster.
    scores = [np.concatenate([part.to_numpy() for part in column.get_chunks()]) for column in numbers]
    own = truth if aligned.rows is None else truth[aligned.rows]
    return aligned, _Loaded(table, layout, own, said, strays, scores, keys)


def _one_score(dataset: Dataset, run: RunSpec, loaded: _Loaded, classes: Classes, stated: int | None) -> Meaning:
    column, said, truth = loaded.layout.score or "", loaded.said, loaded.truth
    profile = _profile(loaded.scores[0], said, truth, len(classes))
    if loaded.layout.either and said is not None:
        floor = 1 / max(int(said.max()) + 1, int(truth.max()) + 1, 2) - meanings.PROBABILITY_SLACK
        confident, follows = profile.probabilities and profile.lowest >= floor, profile.follows is not None
        if confident and not follows and (said == truth).all():  # a flawless run, with its confidence beside it
            loaded.layout.prediction = loaded.layout.either
        else:
            _settle_either(dataset, loaded, said, confident or follows)
        profile = profile if loaded.said is not None else replace(profile, by_prediction={})
    name = class_in(column, classes)
    in_name = None if name is None else classes.code_in_file(name)
    return meanings.meaning_of_score(run, loaded.table, column, classes, stated, in_name, profile)


def _several_scores(dataset: Dataset, run: RunSpec, loaded: _Loaded, classes: Classes, stated: int | None) -> Meaning:
    table, scores, said = loaded.table, loaded.scores, loaded.said
    keys = loaded.keys or class_order(dataset.job, run, table, classes, scores, said)
    scored = score_codes(dataset.job, run, keys, classes, loaded.strays, table)
    profile = Profile(min(float(score.min()) for score in scores), max(float(score.max()) for score in scores))
    if loaded.layout.either and said is not None:
        _settle_either(dataset, loaded, said, bool((said == top_class(dict(zip(scored, scores, strict=True)))).all()))
    meaning = meanings.meaning_of_scores(run, table, scored, classes, stated, profile)
    check_sums(scores, meaning, table)
    return meaning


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


def _settle_either(dataset: Dataset, loaded: _Loaded, said: Array, fits_scores: bool) -> None:
    """Take a column such as `label` for the prediction, or else drop it as a copy of the truth."""
    table, column = loaded.table, loaded.layout.either or ""
    if not (differing := int((said != loaded.truth).sum())):
        table.note(f"The column {quoted(column)} is a copy of the truth.")
        loaded.said = None
    elif fits_scores:
        loaded.layout.prediction = column
    else:
        raise Question(
            f"{table.name}: {quoted(column)} differs from the truth in {dataset.name} on "
            f"{counted(differing, 'row')}, and does not follow the scores either.\n"
            f"If it is the prediction, set `columns: {{prediction: {as_yaml(column)}}}`; if it is an old "
            "copy of the truth, set `columns: {prediction: null}`."
        )
