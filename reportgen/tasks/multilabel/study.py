"""Multi-label runs from files to tallies, a run at a time."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from reportgen.arrays import Array
from reportgen.config import Job, RunSpec
from reportgen.errors import InputError
from reportgen.metrics import Sums
from reportgen.read.classes import Classes, Labels
from reportgen.read.dataset import Dataset
from reportgen.result.analyses import Mistake
from reportgen.statistics.exact import mcnemar
from reportgen.tally import RunTally
from reportgen.tally.population import Population
from reportgen.tally.runs import Progress, each_run, settled
from reportgen.tasks.base import Study, twins
from reportgen.tasks.classification.agreement import agreement, packed
from reportgen.tasks.classification.analyses import disagreement
from reportgen.tasks.classification.assembly import Tallied, gathered
from reportgen.tasks.classification.outlook import Outlook
from reportgen.tasks.classification.scoring import Scoring, sweep_column, wanted_points
from reportgen.tasks.classification.tally import reliability_sums
from reportgen.tasks.multilabel.metrics import metrics_for
from reportgen.tasks.multilabel.reading import Reading, read_run
from reportgen.tasks.multilabel.sets import SetTruth, as_matrix, label_counts
from reportgen.tasks.multilabel.tally import row_sums, trivial_models, wrong_labels

_LACKS = {"tp": "the run has no predictions; set a `threshold`", "auc_positives": "the run has no scores"}


def study(job: Job, progress: Progress) -> Study:
    reader = SetTruth(Labels(job.config.labels), job.config.class_order)
    dataset = Dataset.open(job, reader)
    classes = Classes.of(label_counts(dataset.truth), reader.labels, dataset.name, complete=False)
    if not len(classes):
        raise InputError(
            f"{dataset.name}: the truth holds no label.\nName the right column with `columns: {{truth: …}}`."
        )
    dataset = settled(dataset, lambda rows, run: read_run(rows, run, classes), progress)
    truth = as_matrix(dataset.truth, {name: code for code, name in enumerate(classes.names)}, len(classes))
    population = Population.of(dataset, len(classes))
    weight = np.ones(len(dataset)) if dataset.weights is None else dataset.weights
    outlook = Outlook.of(job, classes, truth.sum(axis=0), truth.T @ weight / weight.sum(), mirrored=False)
    test_set, paired = population.test_set(dataset, outlook.infos), job.config.rows != "separate"

    def one(run: RunSpec) -> tuple[Tallied, Array | None]:
        reading = read_run(dataset, run, classes)
        own = truth if reading.rows is None else truth[reading.rows]
        tallied = _tally(job, run, reading, own, population.only(reading.rows), outlook)
        if reading.said is None:
            return tallied, None
        wrong = wrong_labels(own, reading.said)
        tallied.mistakes = list(_mistakes(dataset, reading, own, reading.said, wrong, classes))
        return tallied, packed(wrong == 0)

    runs, right = zip(*each_run(job.runs, one, progress), strict=True)
    trivial = list(trivial_models(truth, weight, population.sizes))
    tallies, analyses = gathered(job, outlook, test_set, runs, trivial, dataset.all_findings())
    if paired:
        views = [np.ones(len(dataset), bool), *(_has(truth, code) for code in outlook.featured)]
        agreed = agreement(right, [packed(view) for view in views], job.baseline)
        analyses += disagreement.analyse(agreed, tallies, job.baseline)
        if tallies.independent:
            tallies.exact["subset_accuracy", None] = mcnemar(agreed.both_right)
    primary, headline = "macro_f1", ["micro_f1", "subset_accuracy", "f1", "precision", "recall"]
    if not any("tp" in run.whole for run in tallies.runs):
        primary, headline = "roc_auc", ["macro_roc_auc", "average_precision"]
    metrics = metrics_for(job.config, outlook.costs)
    return Study(tallies, metrics, primary, headline, analyses, twins(tallies.runs), outlook.gate_classes)


def _has(truth: csr_array, code: int) -> Array:
    return np.asarray(truth[:, [code]].toarray()[:, 0] > 0)


def _tally(
    job: Job, run: RunSpec, reading: Reading, truth: csr_array, population: Population, outlook: Outlook
) -> Tallied:
    said, units = reading.said, population.units
    whole, sliced = population.tally(
        lambda rows, part: row_sums(truth[rows], None if said is None else said[rows], part)
    )
    sums = RunTally(run.name, whole, sliced, _LACKS)
    scoring = Scoring(sums, len(outlook.classes), reading.probabilities)
    reliability: dict[int | None, Sums] = {}
    for code, score in reading.scores.items():
        hit, wanted = _has(truth, code), None
        if code in outlook.featured:
            wanted = wanted_points(job.config, reading.thresholds.get(code), score, reading.probabilities, len(score))
            if reading.probabilities:
                reliability[code] = reliability_sums(hit, score, units)
        sweep_column(scoring, code, score, hit, population, wanted)
    tallied = Tallied(
        scoring.tally(), reading.input, reading.findings, reading.strays, None, scoring.views, reliability
    )
    tallied.analyse(job, outlook, per_label=True)
    return tallied


def _mistakes(
    dataset: Dataset, reading: Reading, truth: csr_array, said: csr_array, wrong: Array, classes: Classes
) -> Iterator[Mistake]:
    """The rows with the most labels wrong."""
    names = [*classes.names, *reading.strays]
    for row in np.argsort(-wrong, kind="stable")[: min(dataset.job.config.examples, np.count_nonzero(wrong))]:
        real, given = (
            ", ".join(names[code] for code in sorted(matrix[[row]].indices)) or "(none)" for matrix in (truth, said)
        )
        name = dataset.row_name(int(row if reading.rows is None else reading.rows[row]))
        yield Mistake(id=name, truth=real, predicted=given, confidence=None)
