"""Merging what each repeat's file left behind into one run."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from reportgen.common.wording import counted
from reportgen.engines.logged_runs import about_run
from reportgen.measure.logged import RunLogs, joined
from reportgen.measure.tallied import TalliedRun, merge_inputs
from reportgen.read.layout import RunFile
from reportgen.result import Finding, Input, RepeatInfo, RunInfo
from reportgen.sources.job import RunSpec
from reportgen.tally import Repeat, RunTally
from reportgen.tally.repeats import as_repeat, over_repeats
from reportgen.taskkit.task import RunSummary, Task


class TalliedFile(NamedTuple):
    """One repeat of a run. Most runs have only one."""

    spec: RunSpec
    file: RunFile[Any]
    summary: RunSummary
    logs: RunLogs


class MergedRun(NamedTuple):
    """A run that the task has yet to compare with the others, so its summary may still hold something of each row."""

    info: RunInfo
    files: list[RunFile[Any]]
    summary: RunSummary
    logs: RunLogs


def merge_repeats(task: Task[Any, Any], files: Iterable[TalliedFile]) -> Iterator[MergedRun]:
    """Yield each run as soon as its last repeat is done, so that what only a repeat needs can be freed."""
    for _, of_one_run in groupby(files, lambda file: file.spec.name):
        yield _merge(task, list(of_one_run))


def without_rows(task: Task[Any, Any], run: MergedRun) -> TalliedRun:
    listed_units = 0 if task.job.config.rows == "separate" else task.truth.listed
    if task.layout.unit == "row":  # otherwise a file's lines are not its units
        listed_units = max(listed_units, *(file.rows for file in run.files))
    if task.job.config.time:  # the files hold other periods too
        listed_units = 0
    return TalliedRun(
        info=run.info,
        tally=run.summary.tally,
        analyses=run.summary.analyses,
        findings=[*_findings_of_files(run), *run.logs.findings],
        logs=run.logs,
        listed_units=listed_units,
        unreadable=run.summary.unreadable,
    )


def _merge(task: Task[Any, Any], files: Sequence[TalliedFile]) -> MergedRun:
    is_paired = task.job.config.rows != "separate"
    repeats = [as_repeat(file.spec.repeat, file.summary.tally, task.class_weights, is_paired) for file in files]
    tally = over_repeats(repeats) if repeats[0].label or repeats[0].folds else files[0].summary.tally
    # The repeats that are stacked in one file share its logs.
    logs = joined(list({id(file.spec.source.side): file.logs for file in files}.values()))
    info = _describe_run(files, repeats, tally, logs)
    summary = task.combine(info.name, [file.summary for file in files], tally)
    return MergedRun(info, [file.file for file in files], summary, logs)


def _describe_run(files: Sequence[TalliedFile], repeats: Sequence[Repeat], tally: RunTally, logs: RunLogs) -> RunInfo:
    inputs = [_describe_input(file) for file in files]
    repeat_infos = [
        RepeatInfo(label=repeat.label, input=its_input, folds=list(repeat.folds.labels) if repeat.folds else [])
        for repeat, its_input in zip(repeats, inputs, strict=True)
    ]
    return RunInfo(
        **about_run([file.spec for file in files]),
        rows=round(float(tally.whole.total("rows"))),
        input=merge_inputs(inputs),
        side_files=list(logs.files),
        repeats=repeat_infos if tally.trainings > 1 else [],
    )


def _describe_input(tallied: TalliedFile) -> Input:
    file = tallied.file
    repeat = {"repeat": tallied.spec.columns.get("repeat")} if tallied.spec.source.opened else {}
    return file.table.describe(file.rows, {**file.by_role, **repeat, **file.columns.by_role, **tallied.summary.by_role})


def _findings_of_files(run: MergedRun) -> Iterator[Finding]:
    """Yield each kind of finding from the first repeat that has it, and count the later ones."""
    told: list[Finding] = []
    repeated = Counter[str]()
    for file in run.files:
        known = {finding.code for finding in told}
        told += [finding for finding in file.table.findings if finding.code not in known]
        repeated.update(known & {finding.code for finding in file.table.findings})
    for finding in told:
        likewise = f" Likewise in {counted(repeated[finding.code], 'more repeat')}." if repeated[finding.code] else ""
        yield finding.model_copy(update={"message": finding.message + likewise, "run": finding.run or run.info.name})
