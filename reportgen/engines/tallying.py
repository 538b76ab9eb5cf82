"""Driving a task over one test set: each run is read, aligned and tallied, and then the rows are let go."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from typing import Any, TypeVar

import numpy as np

from reportgen.engines import open_engine
from reportgen.engines.base import Engine, Progress, each_run
from reportgen.engines.logged_runs import read_logged_runs, set_without_rows
from reportgen.engines.tallied_runs import MergedRun, TalliedFile, merge_repeats, without_rows
from reportgen.errors import InputError
from reportgen.measure.logged import read_logs
from reportgen.measure.tallied import AcrossRuns, TalliedSet, TrivialTally
from reportgen.metrics import Metric
from reportgen.read.align.answers import check_one_order
from reportgen.read.align.repeats import require_folds
from reportgen.read.values.times import as_dates
from reportgen.result import Slice, SliceInfo, TestSet
from reportgen.result.rows import EMPTY, OTHER
from reportgen.sources import missing_runs
from reportgen.sources.assumptions import Assumed, explain_assumed_column, with_assumptions
from reportgen.sources.job import Job, RunSpec
from reportgen.statistics.scope import Scope
from reportgen.tally import FEW_UNITS, Axis, Tally
from reportgen.taskkit.task import RunSummary, Task

T = TypeVar("T")

SMALL_SLICE = 100
"""In rows."""


TallyPredictions = Callable[[Job, type[Task[Any, Any]], Progress], TalliedSet]


def tally_set(
    job: Job, task_type: type[Task[Any, Any]], progress: Progress, tally: TallyPredictions | None = None
) -> TalliedSet:
    """Tally the runs that have predictions, by default all on one test set; and read the logs of all."""
    job = missing_runs.without_absent(replace(job, findings=[*job.findings, *missing_runs.unmatched(job)]))
    return until_settled(
        job, lambda settled: _tally_with_logged_runs(settled, task_type, progress, tally or _tally_once)
    )


def until_settled(job: Job, work: Callable[[Job], T]) -> T:
    """Start the work again whenever the files settle a setting, or `if_missing: report` leaves a run out."""
    while True:
        try:
            return work(job)
        except Assumed as assumed:
            job = with_assumptions(job, assumed.assumptions)
        except missing_runs.RunErrors as failed:
            job = missing_runs.without_unreadable(job, failed.errors)
        except InputError as error:
            explain_assumed_column(job, error)
            job = missing_runs.without_unreadable(job, [(None, error)])


def _tally_with_logged_runs(
    job: Job, task_type: type[Task[Any, Any]], progress: Progress, tally: TallyPredictions
) -> TalliedSet:
    """Engines and tasks see only the runs that have predictions."""
    predicting = [run for run in job.runs if run.source.has_predictions]
    logging = [run for run in job.runs if not run.source.has_predictions]
    tallied = tally(replace(job, runs=predicting), task_type, progress) if predicting else set_without_rows(job)
    if not logging:
        return tallied
    places = {name: place for place, name in enumerate(job.names)}
    every_run = sorted([*(tallied.job.runs if predicting else ()), *logging], key=lambda run: places[run.name])
    logged_runs = [*tallied.logged_runs, *read_logged_runs(replace(job, runs=logging))]
    return replace(tallied, job=replace(tallied.job, runs=every_run), logged_runs=logged_runs)


def _tally_once(job: Job, task_type: type[Task[Any, Any]], progress: Progress) -> TalliedSet:
    try:
        with open_engine(task_type.layout.with_files_chosen(job), task_type, progress) as engine:
            return tally_engine(task_type(engine.job, engine.truth), engine, progress)
    except (InputError, missing_runs.RunErrors) as error:
        if cause := task_type.layout.likelier_cause(job):
            raise cause from error
        raise


def tally_engine(task: Task[Any, Any], engine: Engine, progress: Progress) -> TalliedSet:
    """Tally the engine's runs, and set them side by side."""
    runs = _tally_runs(task, engine, progress)
    files = [file for run in runs for file in run.files]
    check_one_order(files, engine.truth.name)
    has_folds = any(run.info.has_folds for run in runs)
    require_folds(
        task.job, has_folds or bool(task.job.missing), (column for file in files for column in file.table.columns)
    )

    summaries = {run.info.name: run.summary for run in runs}
    test_set = _describe_test_set(task)
    leader = _leader(task, summaries, test_set) if task.job.is_sweep else None
    task.reference = leader or task.reference
    across_runs = _compare(task, summaries)  # which may add findings to the runs' files
    said_of_runs = {finding.message for file in files for finding in file.table.findings}
    metrics = task.refine_metrics(summaries)
    lumped = task.truth.rows.sizes.with_slices(lumped=True).sliced
    return TalliedSet(
        job=task.job,
        test_set=test_set,
        runs=[without_rows(task, run) for run in runs],
        trivial=list(_trivial_models(task, summaries, metrics)),
        metrics=metrics,
        leaderboard=task.leaderboard(summaries),
        skill=task.skill,
        group_metrics=task.group_metrics,
        views=task.views,
        absent_classes=task.absent_classes(),
        lumped=[part.slice for part in lumped.parts if part.slice] if lumped else [],
        mostly_unlabelled=task.truth.mostly_unlabelled,
        across_runs=across_runs,
        cases_against=leader,
        findings=[
            finding for finding in (*task.truth.findings, *across_runs.findings) if finding.message not in said_of_runs
        ],
    )


def _tally_runs(task: Task[Any, Any], engine: Engine, progress: Progress) -> list[MergedRun]:
    def tally(spec: RunSpec) -> TalliedFile:
        aligned = engine.align(spec)
        return TalliedFile(spec, aligned.file, task.summarise(aligned), read_logs(spec))

    with closing(each_run(engine.job.runs, missing_runs.or_error(tally), engine.workers, progress)) as outcomes:
        return list(merge_repeats(task, missing_runs.all_or_errors(engine.job, outcomes)))


def _leader(task: Task[Any, Any], summaries: Mapping[str, RunSummary], test_set: TestSet) -> str | None:
    """Name the best run for the first positive class, unless a logged number ranks them."""
    primary = task.job.config.primary_metric or task.leaderboard(summaries).primary
    metric = next((metric for metric in task.refine_metrics(summaries) if metric.name == primary), None)
    if metric is None:
        return None
    tallies = {name: summary.tally for name, summary in summaries.items()}
    scope = Scope(test_set, tallies, task.views.positives[:1], intervals=False)
    merits = [metric.merit_for_ranking(found.value.item()) for found in scope.estimates(metric)]
    return None if np.isnan(merits).all() else list(tallies)[int(np.nanargmax(merits))]


def _compare(task: Task[Any, Any], summaries: Mapping[str, RunSummary]) -> AcrossRuns:
    compared = task.compare(summaries)
    paired = AcrossRuns() if task.job.config.rows == "separate" else task.pair_rows(summaries)
    return replace(
        compared,
        analyses=[*compared.analyses, *paired.analyses, *task.cases(summaries)],
        classical_tests=[*compared.classical_tests, *paired.classical_tests],
    )


def _trivial_models(
    task: Task[Any, Any], summaries: Mapping[str, RunSummary], every_metric: Sequence[Metric]
) -> Iterator[TrivialTally]:
    """A metric that the config brings in is left out where the model lacks its sums. A usual one is shown as undefined."""
    users_metrics = {entry.name for entry in task.job.config.own_metrics}
    for name, tally in task.trivial_models(summaries).items():
        while name in summaries:  # a real run may be called "random guess" too
            name += "*"
        metrics = [
            metric
            for metric in every_metric
            if metric.needs in tally.whole
            or not (metric.name in users_metrics or task.requested(metric.name) or metric.settings)
        ]
        yield TrivialTally(name, tally, metrics)


def _describe_test_set(task: Task[Any, Any]) -> TestSet:
    truth = task.truth
    sizes = truth.rows.sizes.with_slices(lumped=False)
    return TestSet(
        rows=len(truth.rows),
        unit=task.unit,
        fingerprint=truth.digests.weights,
        mode=task.job.config.rows,
        weighted=truth.weighted,
        groups=int(sizes.whole.total("groups")) if "groups" in sizes.whole else None,
        input=truth.input,
        classes=task.views.infos,
        slices=_describe_slices(task, sizes.sliced) if sizes.sliced else [],
        digests=truth.digests,
    )


def _describe_slices(task: Task[Any, Any], sizes: Tally) -> list[SliceInfo]:
    rows = sizes.sums["rows"].sum(Axis.BUCKET)
    groups = sizes.sums["groups"].sum(Axis.BUCKET) if "groups" in sizes else np.inf
    is_small = (rows < SMALL_SLICE) | (groups < FEW_UNITS)
    positives = task.positives_by_slice()
    dates = dict(_dates_of([part.slice for part in sizes.parts if part.slice]))
    return [
        SliceInfo(
            slice=part.slice,
            rows=int(rows[at]),
            small=bool(is_small[at]),
            positives=positives.get(part.slice, {}),
            date=dates.get(part.slice),
        )
        for at, part in enumerate(sizes.parts)
    ]


def _dates_of(slices: Sequence[Slice]) -> Iterator[tuple[Slice | None, str]]:
    """Yield the date of each slice whose column holds dates."""
    for _, of_column in groupby(slices, lambda part: part.column):
        real = [part for part in of_column if part.value not in (OTHER, EMPTY)]
        yield from zip(real, as_dates([part.value for part in real]) or (), strict=False)
