"""Classification from files to tallies, a run at a time."""

from collections.abc import Iterator

import numpy as np

from reportgen.arrays import Array
from reportgen.config import Job, RunSpec
from reportgen.read.classes import Classes, names_in
from reportgen.read.dataset import Dataset
from reportgen.result.analyses import Mistake
from reportgen.statistics.exact import delong
from reportgen.tally import Exact, RunTally
from reportgen.tally.population import Population
from reportgen.tally.runs import Progress, each_run, settled
from reportgen.tasks.base import Study
from reportgen.tasks.classification import tally
from reportgen.tasks.classification.agreement import agreement, packed
from reportgen.tasks.classification.answers import Answers
from reportgen.tasks.classification.assembly import Tallied, assemble
from reportgen.tasks.classification.outlook import Outlook
from reportgen.tasks.classification.reading import ClassTruth, Reading, read_run, truth_codes
from reportgen.tasks.classification.scoring import DELONG_ROWS, Scoring, sweep_column, wanted_points


def study(job: Job, progress: Progress) -> Study:
    reader = ClassTruth.of(job)
    dataset = Dataset.open(job, reader)
    classes = Classes.of(names_in(dataset.truth), reader.labels, dataset.name)
    truth = truth_codes(dataset.truth, classes)
    common = settled(dataset, lambda rows, run: read_run(rows, run, classes, truth), progress)
    if common is not dataset:
        dataset, truth = common, truth_codes(common.truth, classes)
    population = Population.of(dataset, len(classes))
    rows = np.bincount(truth, minlength=len(classes))
    actual = rows.astype(np.float64) if dataset.weights is None else np.bincount(truth, dataset.weights, len(classes))
    outlook = Outlook.of(job, classes, rows, actual / actual.sum(), mirrored=len(classes) == 2)
    test_set = population.test_set(dataset, outlook.infos)
    paired = job.config.rows != "separate"
    classical = paired and job.config.statistics and dataset.weights is None and dataset.groups is None
    keep_placements = classical and len(dataset) * (1 if len(classes) == 2 else len(outlook.featured)) <= DELONG_ROWS

    def one(run: RunSpec) -> tuple[Tallied, Array | None, dict[int, Array]]:
        reading = read_run(dataset, run, classes, truth)
        own = truth if reading.rows is None else truth[reading.rows]
        tallied, placements = _tally(job, run, reading, own, population.only(reading.rows), outlook, keep_placements)
        tallied.mistakes = list(_mistakes(dataset, reading, own, classes))
        said = reading.answers.predicted
        return tallied, None if said is None or not paired else packed(own == said), placements

    runs, right, placements = zip(*each_run(job.runs, one, progress), strict=True)
    exact: dict[tuple[str, str | None], Exact] = {}
    for code in outlook.featured if keep_placements else []:
        if test := delong([kept.get(code) for kept in placements], truth == code):
            exact["roc_auc", classes.names[code]] = test
    views = [packed(np.ones(len(truth), bool)), *(packed(truth == code) for code in outlook.featured)]
    agreed = agreement(right, views, job.baseline) if paired else None
    return assemble(job, outlook, test_set, list(runs), population.sizes, agreed, exact, dataset.all_findings())


def _tally(
    job: Job,
    run: RunSpec,
    reading: Reading,
    truth: Array,
    population: Population,
    outlook: Outlook,
    keep_placements: bool,
) -> tuple[Tallied, dict[int, Array]]:
    answers, classes = reading.answers, len(outlook.classes)
    featured = reading.meaning.featured(classes, outlook.featured)
    found = tally.unsorted(truth, answers, population, tally.Shape(classes, len(reading.strays)), featured)
    sums = RunTally(run.name, found.whole, found.sliced, tally.lacks(reading.meaning, classes))
    columns = {code: score for code, score in answers.scores.items() if code < classes}
    scoring = Scoring(sums, classes, answers.probabilities, reading.meaning.reverse(classes))
    for code, score in columns.items():
        wanted = None
        if code in featured:
            wanted = wanted_points(job.config, run.threshold, score, answers.probabilities, len(truth))
        sweep_column(scoring, code, score, truth == code, population, wanted, keep_placements and code in featured)
    tallied = Tallied(
        scoring.tally(),
        reading.input,
        reading.findings,
        reading.strays,
        found.confusions,
        scoring.views,
        found.reliability,
    )
    tallied.analyse(job, outlook)
    return tallied, scoring.placements


def _mistakes(dataset: Dataset, reading: Reading, truth: Array, classes: Classes) -> Iterator[Mistake]:
    said, most = reading.answers.predicted, dataset.job.config.examples
    if said is None or not most:
        return
    wrong = np.flatnonzero(said != truth)
    sure = _sureness(reading.answers[wrong], len(classes))
    names = [*classes.names, *reading.strays]
    for place in np.argsort(-np.nan_to_num(sure, nan=-np.inf), kind="stable")[:most]:
        row = wrong[place]
        yield Mistake(
            id=dataset.row_name(int(row if reading.rows is None else reading.rows[row])),
            truth=names[truth[row]],
            predicted=names[said[row]],
            confidence=None if np.isnan(sure[place]) else float(sure[place]),
        )


def _sureness(answers: Answers, classes: int) -> Array:
    """Each row's score for the class that it predicts; NaN where there is none."""
    assert answers.predicted is not None
    sure = np.full(len(answers.predicted), np.nan) if answers.confidence is None else answers.confidence
    for code, score in answers.scores.items():
        sure = np.where(answers.predicted == code, score, sure)
        if classes == 2 and len(answers.scores) == 1:
            sure = np.where(answers.predicted == 1 - code, 1 - score if answers.probabilities else -score, sure)
    return sure
