"""The one way through: each test set is tallied and measured, several are averaged, and the whole is judged."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import date
from typing import NamedTuple, TypeVar

from reportgen import tasks
from reportgen.config.load import ConfigSource
from reportgen.engines.base import Progress
from reportgen.engines.changed_sets import tally_by_test_set
from reportgen.engines.long_and_wide import split_files
from reportgen.engines.old_parts import skip_old_parts
from reportgen.history import HistoryEntry, HistoryFolder
from reportgen.history.entry import NOTHING, Acceptance
from reportgen.history.folder import read_folder
from reportgen.judge.build import judge_build
from reportgen.measure.evaluation import Evaluation
from reportgen.measure.mean_of_sets import measure_mean
from reportgen.measure.one_set import measure_set
from reportgen.measure.tallied import AbsentClasses
from reportgen.read.run_tables.rows import list_rows
from reportgen.result import Result
from reportgen.sources.job import Job, Latitude
from reportgen.sources.lineup import Lineup, MeanLineup
from reportgen.sources.plan import BuildPlan, plan_build
from reportgen.sources.readers import TableReaders

_AnyLineup = TypeVar("_AnyLineup", bound=Lineup)


class Evaluated(NamedTuple):
    result: Result
    entry: HistoryEntry
    """What the history would gain."""
    history: HistoryFolder
    """What it holds so far."""


def evaluate_config(
    config: ConfigSource, settings: Sequence[str] = (), as_of: date | None = None, latitude: Latitude | None = None
) -> Result:
    """Evaluate a config, and assume no more from its files than `latitude` allows."""
    with plan_config(config, settings, as_of, latitude) as plan:
        return evaluate_plan(plan).result


def plan_config(
    config: ConfigSource, settings: Sequence[str] = (), as_of: date | None = None, latitude: Latitude | None = None
) -> AbstractContextManager[BuildPlan]:
    """Load a config and list its runs. The plan can be evaluated until its context ends."""
    readers = TableReaders(
        list_rows,
        lambda job: skip_old_parts(tasks.task_named(job.config.task), job),
        lambda job, cleanup: split_files(tasks.task_named(job.config.task), job, cleanup),
    )
    return plan_build(config, tasks, readers, settings, as_of, latitude)


def evaluate_plan(
    plan: BuildPlan, progress: Progress = lambda done, of: None, acceptance: Acceptance = NOTHING
) -> Evaluated:
    """Measure and judge, and write nothing. `acceptance` is what `--accept` asks for."""
    history = read_folder(plan.history) if plan.history else HistoryFolder()
    evaluation = _measure(plan, history, progress)
    result, entry = judge_build(plan, evaluation, history, acceptance)
    return Evaluated(result, entry, history)


def _measure(plan: BuildPlan, history: HistoryFolder, progress: Progress) -> Evaluation:
    task = tasks.task_named(plan.config.task)
    day = plan.built.date()
    jobs: list[Job] = []
    sets = []
    absent_classes: list[AbsentClasses] = []
    for place, job in enumerate(plan.jobs):
        with job.naming_the_set():
            its_progress = _share_of(progress, place, len(plan.jobs))
            *earlier, tallied = tally_by_test_set(_remembering(job, history, day), task, its_progress)
            sets.append(measure_set(tallied, earlier))
        jobs.append(tallied.job)
        absent_classes.append(tallied.absent_classes)
    _refuse_classes_of_no_set(absent_classes)
    if not plan.config.test_sets:
        return sets[0]
    lineup = MeanLineup(
        config=plan.config,
        document=plan.document,
        names=plan.names,
        without_predictions=frozenset[str]().union(*(job.without_predictions for job in jobs)),
        sets=jobs,
    )
    return measure_mean(_remembering(lineup, history, day), jobs, sets, plan.findings)


def _remembering(lineup: _AnyLineup, history: HistoryFolder, day: date) -> _AnyLineup:
    """Add the classes and the baseline that earlier builds chose, which tonight's keeps."""
    return replace(
        lineup, gated_classes=history.gated_classes(day, lineup.test_set), earlier_baseline=history.baseline(day)
    )


def _share_of(progress: Progress, place: int, sets: int) -> Progress:
    """Report one test set's runs as a part of all sets'."""
    return lambda done, of: progress(place * of + done, sets * of)


def _refuse_classes_of_no_set(by_set: Sequence[AbsentClasses]) -> None:
    """A class that the config names need be in only one test set."""
    for named_class, error in by_set[0].items():
        if all(named_class in absent for absent in by_set):
            raise error
