"""A test set that changed along the way: sorting the runs by the one that they were tested on, and tallying each."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from reportgen.common.wording import named
from reportgen.engines import open_engine
from reportgen.engines.base import Progress
from reportgen.engines.over_time import tally_over_time
from reportgen.engines.tallying import tally_set, until_settled
from reportgen.errors import InputError, Question
from reportgen.measure.tallied import TalliedSet
from reportgen.result import Finding
from reportgen.sources.job import Job, RunSpec
from reportgen.taskkit.task import Task

_TaskType = type[Task[Any, Any]]


class _Rows(NamedTuple):
    """What tells one test set from another."""

    digest: str
    """Of the ids and the truth."""
    size: int
    has_ids: bool


def tally_by_test_set(job: Job, task: _TaskType, progress: Progress) -> list[TalliedSet]:
    """Tally the runs of each test set apart, the present one last. Usually there is only that one.

    Dated runs' files are looked into for a change only if they cannot be tallied together, or need not share their rows.
    """
    if job.config.time:
        return [tally_set(job, task, progress, tally_over_time)]
    if job.test_set:
        return [tally_set(job, task, progress)]
    groups = _grouped(job.runs, {run.name: run.source.facts.tested_on for run in reversed(job.runs)})
    if job.config.rows == "separate" or job.config.if_missing == "report":
        return _tally_groups(job, _split_by_rows(job, task, groups), task, progress)
    try:
        return _tally_groups(job, groups, task, progress)
    except Question:
        raise
    except InputError:
        finer = _split_by_rows(job, task, groups)
        if len(finer) == len(groups):
            raise
    return _tally_groups(job, finer, task, progress)


def _tally_groups(job: Job, groups: Sequence[list[RunSpec]], task: _TaskType, progress: Progress) -> list[TalliedSet]:
    if len(groups) == 1:
        return [tally_set(job, task, progress)]
    *earlier, present = groups
    absent = [run for group in earlier for run in group if run.source.absent]
    earlier = [[run for run in group if not run.source.absent] for group in earlier]
    on_earlier_sets = frozenset(run.name for group in earlier for run in group)
    jobs = [_earlier_job(job, group) for group in earlier]
    findings = [*job.findings, *_say_which_were_placed(job.runs)]
    jobs.append(replace(job, runs=[*present, *absent], on_earlier_sets=on_earlier_sets, findings=findings))
    return [
        replace(tally_set(of_set, task, progress), called=name)
        for of_set, name in zip(jobs, _names(groups), strict=True)
    ]


def _say_which_were_placed(runs: Sequence[RunSpec]) -> Iterator[Finding]:
    """Name the runs of which neither a label nor any rows show the test set."""
    unknown = [run.name for run in runs if not run.source.facts.tested_on and not run.source.has_predictions]
    if unknown:
        message = (
            f"Nothing says on which test set {named(dict.fromkeys(unknown))} ran, so that of the run before was "
            "assumed, or without a date the latest. Say it with `tested_on`."
        )
        yield Finding(level="warning", code="assumed-test-set", message=message)


def _earlier_job(job: Job, runs: list[RunSpec]) -> Job:
    """Its runs get only their figures on the whole test set. A file under `truth` may have grown since."""
    update: dict[str, Any] = {"slices": [], "fairness": None, "examples": 0, "baseline": None, "if_missing": "stop"}
    if job.truth and job.config.rows == "same":
        update["rows"] = "common"
    names = list(dict.fromkeys(run.name for run in runs))
    return replace(job, config=job.config.model_copy(update=update), runs=runs, names=names, findings=[])


def _names(groups: Sequence[Sequence[RunSpec]]) -> Iterator[str]:
    stated = [next(filter(None, (run.source.facts.tested_on for run in group)), None) for group in groups]
    for number, name in enumerate(stated, 1):
        yield name if name and stated.count(name) == 1 else f"{name or 'test set'} {number}"


def _grouped(runs: Sequence[RunSpec], test_sets: Mapping[str, Hashable | None]) -> list[list[RunSpec]]:
    """Group the runs by test set, in the order in which the sets came into use.

    A run whose set is unknown joins that of the run before it, or without a date the present one.
    """
    dates = _dates_of(runs)
    known = [name for name in dict.fromkeys(run.name for run in runs) if test_sets.get(name) is not None]
    if all(name in dates for name in known):
        known.sort(key=dates.__getitem__)
    in_order = list(dict.fromkeys(test_sets[name] for name in known))
    if len(in_order) < 2:
        return [list(runs)]
    groups: dict[Hashable, list[RunSpec]] = {test_set: [] for test_set in in_order}
    known_dates = [dates[name] for name in known if name in dates]
    for run in runs:
        test_set = test_sets.get(run.name)
        if test_set is None and run.name in dates and len(known_dates) == len(known):
            test_set = test_sets[known[max(bisect_right(known_dates, dates[run.name]) - 1, 0)]]
        groups[test_set or in_order[-1]].append(run)
    return list(groups.values())


def _dates_of(runs: Sequence[RunSpec]) -> dict[str, datetime]:
    dates = defaultdict(list)
    for run in runs:
        if run.source.facts.date:
            dates[run.name].append(run.source.facts.date)
    return {name: min(of_repeats) for name, of_repeats in dates.items()}


def _split_by_rows(job: Job, task: _TaskType, groups: Sequence[list[RunSpec]]) -> list[list[RunSpec]]:
    return [finer for group in groups for finer in _grouped(group, _rows_by_run(job, task, group))]


def _rows_by_run(job: Job, task: _TaskType, runs: Sequence[RunSpec]) -> dict[str, _Rows | None]:
    """Tell each run's test set by its rows. Give nothing unless they show one that changed, rather than a bad file."""
    dates = _dates_of(runs)
    first_repeats = {run.name: run for run in reversed(runs) if run.source.has_predictions and not run.source.absent}
    if len(first_repeats) < 3 or not first_repeats.keys() <= dates.keys():
        return {}
    oldest_first = sorted(first_repeats.values(), key=lambda run: dates[run.name])
    rows = {run.name: _common_rows(job, task, [run]) for run in oldest_first}
    runs_by_rows: dict[_Rows, list[RunSpec]] = defaultdict(list)
    for run in oldest_first:
        if its_rows := rows[run.name]:
            runs_by_rows[its_rows].append(run)
    sets = list(runs_by_rows.items())
    if all(len(its_runs) == 1 for _, its_runs in sets):
        return {}
    for place, (its_rows, (run, *others)) in enumerate(sets):
        for earlier_rows, (earlier_run, *_) in sets[:place] if not others else ():
            if _may_be_damaged(job, task, (run, its_rows), (earlier_run, earlier_rows)):
                rows[run.name] = earlier_rows  # where it is refused, as any file that lacks rows is
    return rows


def _may_be_damaged(job: Job, task: _TaskType, lone: tuple[RunSpec, _Rows], earlier: tuple[RunSpec, _Rows]) -> bool:
    """Say whether rows that only one run has could be an earlier set's, cut off or shuffled."""
    run, rows = lone
    earlier_run, earlier_rows = earlier
    if rows.size > earlier_rows.size:
        return False
    return not rows.has_ids or _common_rows(job, task, [run, earlier_run]) == rows


def _common_rows(job: Job, task: _TaskType, runs: list[RunSpec]) -> _Rows | None:
    """Describe the rows that the runs share. Give None if they cannot be read, which tallying will report."""

    def describe(settled: Job) -> _Rows:
        with open_engine(task.layout.with_files_chosen(settled), task, lambda done, of: None) as engine:
            digests = engine.truth.digests
            return _Rows(digests.truth, len(engine.truth.rows), digests.ids is not None)

    alone = _earlier_job(job, runs)
    try:
        return until_settled(replace(alone, config=alone.config.model_copy(update={"rows": "common"})), describe)
    except InputError:
        return None
