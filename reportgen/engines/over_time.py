"""Driving a task under `time`: the usual tallies on the recent rows, and then each run's by period."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from reportgen import limits
from reportgen.common.wording import counted, quoted
from reportgen.engines import open_traffic
from reportgen.engines.base import Progress, Traffic, each_run
from reportgen.engines.logged_runs import about_run, set_without_rows
from reportgen.engines.tallying import tally_engine
from reportgen.measure.logged import RunLogs
from reportgen.measure.pairing import Field
from reportgen.measure.schedule import Schedule
from reportgen.measure.tallied import (
    AcrossRuns,
    LeadingMetrics,
    LoggedRun,
    SignSums,
    TalliedPeriods,
    TalliedSet,
    merge_inputs,
)
from reportgen.result import RunInfo
from reportgen.sources.job import Job, RunSpec
from reportgen.tally import RunTally
from reportgen.tally.periods import Grid, Selection
from reportgen.tally.repeats import as_repeat, over_repeats
from reportgen.taskkit.task import Task

_TaskType = type[Task[Any, Any]]
_NO_LOGS = RunLogs({}, (), 0, (), {})


def tally_over_time(job: Job, task_type: _TaskType, progress: Progress) -> TalliedSet:
    if any(run.columns.get("fold") for run in job.runs):
        raise job.fault(("time",), "with `time`, the periods take the place of folds.\nSet `columns: {fold: null}`.")
    with open_traffic(task_type.layout.with_files_chosen(job), task_type, progress) as traffic:
        _refuse_too_many_parts(traffic)
        schedule = Schedule(traffic.window, traffic.census)
        job = _without_retired(traffic)
        if traffic.census.labelled().any():
            tallied, periods = _tally_labelled(traffic, job, schedule, task_type)
        else:
            tallied = _without_a_truth(job, task_type)
            periods = TalliedPeriods(schedule=schedule, field=None, slicings=[], own={}, pairs={}, apart=[], signs=[])
        if not schedule.is_recent.any():
            tallied = _without_figures(tallied, traffic, job)
            periods = replace(periods, apart=[])
        signs = list(_signs(traffic, job, task_type, tallied.views.featured)) if schedule.is_awaiting.any() else []
        return replace(tallied, periods=replace(periods, signs=signs))


def _refuse_too_many_parts(traffic: Traffic) -> None:
    slices = sum(len(slicing.slices) for slicing in traffic.slicings)
    if slices * traffic.window.periods > limits.SLICED_PERIODS:
        raise traffic.job.fault(
            ("time",),
            f"{counted(slices, 'slice')} in {counted(traffic.window.periods, 'period')} are over the limit of "
            f"{limits.SLICED_PERIODS:,} in all.\nLower `last`, or slice by fewer columns.",
        )


def _without_retired(traffic: Traffic) -> Job:
    """Forget the runs of a long or a wide table that have no row in the window, unless the config names them."""
    job = traffic.job
    found_in_a_table = {run.name for run in job.runs if run.entry.is_split} - set(job.config.named_runs())
    retired = {run for run in found_in_a_table if not traffic.census.rows(run).any()}
    runs = [run for run in job.runs if run.name not in retired]
    return replace(job, runs=runs, names=[name for name in job.names if name not in retired])


def _tally_labelled(
    traffic: Traffic, job: Job, schedule: Schedule, task_type: _TaskType
) -> tuple[TalliedSet, TalliedPeriods]:
    field = Field.of(schedule, job.present, job.intended_baseline, may_pair=job.config.rows != "separate")
    _refuse_totals_of_other_rows(job, field)
    apart = [run for run in job.present if run not in field.ranked.runs]
    ranked = replace(_only(job, field.ranked.runs), apart=frozenset(apart))
    engine = traffic.select(field.ranked, replace(ranked, config=job.config.model_copy(update={"rows": field.mode})))
    task = task_type(engine.job, engine.truth)
    tallied = replace(tally_engine(task, engine, lambda done, of: None), job=ranked)

    not_additive = {metric.name for metric in tallied.metrics if not task.adds_up(metric)}
    own = dict(_own_tallies(traffic, job, _grid_for(schedule, tallied, not_additive), task))
    periods = TalliedPeriods(
        schedule=schedule,
        field=field,
        slicings=traffic.slicings,
        own=own,
        not_additive=not_additive,
        pairs=dict(_pairs(traffic, job, schedule, task, field, own)),
        apart=[
            _describe(traffic, job, run, int(traffic.census.labelled(run)[schedule.is_recent].sum())) for run in apart
        ],
        signs=[],
    )
    return tallied, periods


def _grid_for(schedule: Schedule, tallied: TalliedSet, not_additive: set[str]) -> Grid:
    """Tally the earlier rows together only where they are compared on a metric that does not add up."""
    config = tallied.job.config
    gates = [gate for gate in config.gates if gate.is_against_earlier and gate.metric in not_additive]
    if any(gate.slice for gate in gates):
        return replace(schedule.grid, pooled="slices too")
    primary = config.primary_metric or (tallied.leaderboard and tallied.leaderboard.primary)
    return replace(schedule.grid, pooled="whole" if gates or primary in not_additive else "nothing")


def _refuse_totals_of_other_rows(job: Job, field: Field) -> None:
    unpaired = [each.run for each in field.pairings if each.is_common.any() and not each.is_paired]
    for index, entry in enumerate(job.config.metrics):
        if entry.sum is not None and unpaired:
            why = f"a total grows with the rows, and {quoted(unpaired[0])} has other rows than {quoted(field.baseline)}"
            raise job.fault(("metrics", index), f"{why}.\nUse `mean` instead.")


def _own_tallies(traffic: Traffic, job: Job, grid: Grid, task: Task[Any, Any]) -> Iterator[tuple[str, RunTally]]:
    """Tally each run on all of its rows. Runs that have the same rows share the work of cutting them."""
    census = traffic.census
    alike: dict[bytes, list[str]] = {}
    for run in job.present:
        if census.labelled(run).any():
            alike.setdefault(census.has[census.is_labelled, census.runs.index(run)].tobytes(), []).append(run)
    for runs in alike.values():
        every_period = np.ones(census.periods, bool)
        yield from _tally_grid(traffic, job, task, Selection(runs, every_period, grid=grid)).items()


def _pairs(
    traffic: Traffic, job: Job, schedule: Schedule, task: Task[Any, Any], field: Field, own: dict[str, RunTally]
) -> Iterator[tuple[str, tuple[RunTally, RunTally]]]:
    """Tally each run and the baseline on what they share, where their own tallies do not serve."""
    for pairing in (each for each in field.pairings if each.is_common.any()):
        both = (pairing.run, field.baseline)
        own_recent = (schedule.is_recent & (traffic.census.labelled(run) > 0) for run in both)
        tallies = own
        if not pairing.has_the_same_rows or not all(np.array_equal(each, pairing.is_compared) for each in own_recent):
            tallies = _tally_grid(
                traffic, job, task, Selection(both, pairing.is_common, pairing.is_paired, pairing.grid)
            )
        yield pairing.run, (tallies[pairing.run], tallies[field.baseline])


def _tally_grid(traffic: Traffic, job: Job, task: Task[Any, Any], selection: Selection) -> dict[str, RunTally]:
    engine = traffic.select(selection, _only(job, selection.runs))
    specs = engine.job.runs
    sizes = [len(slicing.slices) for slicing in traffic.slicings]

    def tally_of(spec: RunSpec) -> RunTally:
        assert selection.grid is not None
        return selection.grid.completed(task.tally(engine.align(spec)), sizes)

    tallies = each_run(specs, tally_of, engine.workers, lambda done, of: None)
    found = {}
    for run, of_run in groupby(zip(specs, tallies, strict=True), lambda pair: pair[0].name):
        repeats = [as_repeat(spec.repeat, tally, task.class_weights, selection.is_shared) for spec, tally in of_run]
        found[run] = over_repeats(repeats) if repeats[0].label else repeats[0].tally
    return found


def _only(job: Job, runs: Sequence[str]) -> Job:
    return replace(job, runs=[run for run in job.runs if run.name in runs])


def _describe(traffic: Traffic, job: Job, run: str, rows: int) -> RunInfo:
    specs = _only(job, [run]).runs
    files = [traffic.file_of(spec)[0] for spec in specs]
    inputs = [file.table.describe(file.rows, {**file.by_role, **file.columns.by_role}) for file in files]
    return RunInfo(**about_run(specs), rows=rows, input=merge_inputs(inputs))


def _without_a_truth(job: Job, task_type: _TaskType) -> TalliedSet:
    metrics = task_type.metrics_in(job.config)
    first = next(metric.name for metric in metrics if metric.better and not metric.per_class)
    return replace(set_without_rows(job), metrics=metrics, leaderboard=LeadingMetrics(first, []))


def _without_figures(tallied: TalliedSet, traffic: Traffic, job: Job) -> TalliedSet:
    """While no period is complete, the runs are listed, and have no figures but those of the trend."""
    return replace(
        tallied,
        job=job,
        test_set=tallied.test_set.model_copy(update={"rows": 0, "slices": [], "mode": "same"}),
        runs=[],
        logged_runs=[LoggedRun(_describe(traffic, job, run, 0), _NO_LOGS) for run in job.present],
        trivial=[],
        lumped=[],
        across_runs=AcrossRuns(),
    )


def _signs(traffic: Traffic, job: Job, task_type: _TaskType, featured: Sequence[str]) -> Iterator[SignSums]:
    """Sum what each run's answers show without any truth. Of several repeats, the first speaks for the run."""
    first_repeats: dict[str, RunSpec] = {run.name: run for run in reversed(job.runs)}
    for run in map(first_repeats.__getitem__, job.present):
        file, schema = traffic.file_of(run)
        signs = task_type.signs(run, file.columns, schema, traffic.classes, featured)
        if not signs:
            continue
        values = [sign.value.cast(pl.Float64) for sign in signs]
        sums = traffic.sum_by_period(run, [each for value in values for each in (value, value**2, value.is_not_null())])
        for sign, by_period in zip(signs, sums.reshape(len(signs), 3, -1), strict=True):
            yield SignSums(run.name, sign.label, sign.is_share, *by_period)
