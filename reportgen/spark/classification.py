"""Classification in Spark: one pass for the counts and losses, and one sweep for each run with scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pyspark.sql import functions as sql

from reportgen.arrays import Array
from reportgen.config import Job
from reportgen.errors import InputError
from reportgen.metrics import Sums
from reportgen.read.classes import Classes
from reportgen.spark import sweeps, values
from reportgen.spark.answers import Answering, settle, take_answers
from reportgen.spark.join import joined
from reportgen.spark.population import Dealing, Dealt, parts
from reportgen.spark.session import Session
from reportgen.spark.sheets import Files, open_files
from reportgen.spark.sums import Batch, summed
from reportgen.tally import RunTally
from reportgen.tally.population import Population
from reportgen.tally.runs import Progress
from reportgen.tasks import Study
from reportgen.tasks.classification import tally
from reportgen.tasks.classification.agreement import agreement, packed
from reportgen.tasks.classification.assembly import Tallied, assemble
from reportgen.tasks.classification.outlook import Outlook
from reportgen.tasks.classification.reading import ClassTruth
from reportgen.tasks.classification.scoring import Scoring, wanted_points
from reportgen.wording import quoted


@dataclass(frozen=True)
class _Counter:
    """What each worker does with a batch of rows."""

    dealing: Dealing
    runs: list[Answering]
    banded: list[list[sweeps.Banded]]
    featured: list[int]
    baseline: int

    def __call__(self, batch: Batch) -> dict[Any, Any]:
        population, truth = self.dealing.population(batch), batch["truth"]
        sums: dict[Any, Any] = {at: self._run(at, batch, population) for at in range(len(self.runs))}
        right = [own.pop("right") for own in sums.values()]
        views = [packed(np.ones(len(truth), bool)), *(packed(truth == code) for code in self.featured)]
        return sums | {"agreed": agreement(right, views, self.baseline)}

    def _run(self, at: int, batch: Batch, population: Population) -> dict[str, Any]:
        run, truth, sets = self.runs[at], batch["truth"], list(parts(population))
        answers, featured = run.answers(batch), run.meaning.featured(run.classes, self.featured)
        found = tally.unsorted(truth, answers, population, tally.Shape(run.classes, len(run.strays)), featured)
        return found._asdict() | {
            "confusions": found.confusions and dict(zip(*found.confusions, strict=True)),
            "right": None if answers.predicted is None else packed(truth == answers.predicted),
            "bands": {one.code: one.weights(answers.scores[one.code], truth, sets) for one in self.banded[at]},
        }


def study(job: Job, session: Session, progress: Progress) -> Study:
    progress(0, len(job.runs))
    files = open_files(job, session)
    classes, spellings = _take_truth(job, files)
    taken = [take_answers(file, at, classes) for at, file in enumerate(files.runs)]
    frame, findings = joined(job, session, files, spellings.__getitem__)
    runs = [settle(job, run, own, classes, frame) for run, own in zip(job.runs, taken, strict=True)]
    dealt = Dealt.of(job, files, frame, len(classes))
    outlook = _outlook(job, dealt, classes)

    banded = [
        [
            sweeps.Banded(code, sweeps.edges(frame.select(run.column(code).alias("score")), dealt.rows))
            for code in run.swept
        ]
        for run in runs
    ]
    sums = summed(dealt.frame, _Counter(dealt.dealing, runs, banded, outlook.featured, job.baseline))
    tallied = []
    for at, (spec, run, own) in enumerate(zip(job.runs, runs, taken, strict=True)):
        found = sums[at]
        counted = RunTally(
            spec.name, *dealt.completed(found["whole"], found["sliced"]), tally.lacks(run.meaning, run.classes)
        )
        scoring = Scoring(counted, run.classes, run.meaning.probabilities, run.meaning.reverse(run.classes))
        if run.swept:
            _sweep(scoring, job, dealt, run, banded[at], found["bands"], outlook)
        one = Tallied(
            scoring.tally(),
            own.file.describe(own.layout.roles),
            own.file.table.findings,
            run.strays,
            _as_arrays(found["confusions"]),
            scoring.views,
            found["reliability"],
        )
        one.analyse(job, outlook)
        tallied.append(one)
        progress(at + 1, len(runs))

    first = tallied[0].tally
    sizes: Sums = {name: first.whole[name] for name in ("rows", "total", "squares", "groups") if name in first.whole}
    test_set = dealt.test_set(job, files, first.sliced, outlook.infos)
    return assemble(
        job, outlook, test_set, tallied, sizes, sums["agreed"], {}, [*findings, *files.truth.table.findings]
    )


def _take_truth(job: Job, files: Files) -> tuple[Classes, list[str]]:
    """The classes, and the name of each code: theirs, then any that only a run's copy of the truth holds."""
    reader, first = ClassTruth.of(job), files.truth
    reader.read(first.table.sample(first.sheet.truth or ""), first.table, lambda _: first.table.name)
    held = [(file, file.sheet.truth) for file in files.distinct if file.sheet.truth]
    named = [values.class_names(file.table, column, "truth", reader.labels) for file, column in held]
    if not named[0]:
        raise InputError(f"{first.table.name}: the truth column {quoted(first.sheet.truth)} is empty.\nFill it in.")
    classes = Classes.of(set(named[0].values()), reader.labels, first.table.name)
    spellings = [
        *classes.names,
        *sorted({name for own in named for name in own.values() if classes.code(name) is None}),
    ]
    for (file, column), own in zip(held, named, strict=True):
        file.taken["truth"] = file.table.column(column).cast("string")
        file.codes["truth"] = {
            text: spellings.index(name) if (code := classes.code(name)) is None else code for text, name in own.items()
        }
    return classes, spellings


def _outlook(job: Job, dealt: Dealt, classes: Classes) -> Outlook:
    sizes = np.zeros((len(classes), 2))
    weight = sql.sum("weight") if "weight" in dealt.frame.columns else sql.count("*")
    for code, *size in dealt.frame.groupBy("truth").agg(sql.count("*"), weight).collect():
        sizes[code] = size
    return Outlook.of(job, classes, sizes[:, 0], sizes[:, 1] / sizes[:, 1].sum(), mirrored=len(classes) == 2)


def _as_arrays(confusions: dict[int, float] | None) -> tuple[Array, Array] | None:
    if confusions is None:
        return None
    pairs = sorted(confusions)
    return np.array(pairs, np.int64), np.array([confusions[pair] for pair in pairs], np.float64)


def _sweep(
    scoring: Scoring,
    job: Job,
    dealt: Dealt,
    run: Answering,
    banded: Sequence[sweeps.Banded],
    weights: dict[int, Array],
    outlook: Outlook,
) -> None:
    meaning, columns = run.meaning, []
    for one in banded:
        span = np.array(run.spans[meaning.scored.index(one.code)])
        wanted = wanted_points(job.config, meaning.threshold, span, meaning.probabilities, dealt.rows)
        featured = one.code in meaning.featured(run.classes, outlook.featured)
        columns.append(sweeps.Weighed(one, weights[one.code], scoring.reverse, wanted if featured else None))
    shared = [name for name in dealt.frame.columns if not name.startswith(("said", "score"))]
    frame = dealt.frame.select(*shared, *filter(None, [run.said]), *run.scores)
    for one, found in zip(banded, sweeps.swept(frame, dealt.dealing, columns, run.scores_in), strict=True):
        for part, swept in enumerate(found):
            scoring.add(one.code, part - 1 if part else None, swept)
