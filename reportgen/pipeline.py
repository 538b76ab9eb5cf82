"""The one way through: for each run read, align and tally; then, once, measure and judge."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from datetime import date
from importlib import import_module
from typing import Any, NamedTuple

from reportgen import tasks
from reportgen.config import Job, RunSpec
from reportgen.config.appearance import appearance
from reportgen.config.load import ConfigSource, load_job
from reportgen.config.record import recorded
from reportgen.engines import open_engine
from reportgen.engines.base import Progress, each_run
from reportgen.judge import gates, history, trends
from reportgen.judge.evaluation import Evaluation
from reportgen.judge.findings import find_all, most_serious_first
from reportgen.judge.verdict import verdicts
from reportgen.measuring import measure_runs
from reportgen.read.align import check_one_order
from reportgen.read.layout import RunFile
from reportgen.result import Result, RunInfo
from reportgen.tasks.base import RunSummary, Task
from reportgen.version import __version__

_LIBRARIES = ("numpy", "polars", "scipy")


class _TalliedRun(NamedTuple):
    spec: RunSpec
    file: RunFile[Any]
    summary: RunSummary

    def info(self) -> RunInfo:
        spec, file, summary = self
        read = file.table.describe(file.rows, {**file.by_role, **file.columns.by_role, **summary.by_role})
        rows = int(summary.tally.whole.total("rows"))
        return RunInfo(name=spec.name, rows=rows, input=read, params=spec.params, notes=spec.entry.notes)


def evaluate(config: ConfigSource, *, settings: Sequence[str] = (), as_of: date | None = None) -> Result:
    """Compare the runs of a config, given as a path or a dict. Reads the history, and writes nothing.

    `settings` are overrides such as "rows=common"; `as_of` dates the build. Raises InputError on bad input.
    """
    with load_job(config, tasks, settings, as_of) as job:
        return evaluate_job(job)


def evaluate_job(job: Job, progress: Progress = lambda done, of: None) -> Result:
    task_type = tasks.task_named(job.config.task)
    with open_engine(job, task_type, progress) as engine:
        task = task_type(job, engine.truth)

        def tally(spec: RunSpec) -> _TalliedRun:
            aligned = engine.align(spec)
            return _TalliedRun(spec, aligned.file, task.summarise(aligned))

        runs = list(each_run(job.runs, tally, engine.workers, progress))
        check_one_order([run.file for run in runs], engine.truth.name)
        summaries = {run.spec.name: run.summary for run in runs}
        across_runs = task.compare(summaries)
    return _judge(job, task, runs, measure_runs(task, summaries, across_runs))


def _judge(job: Job, task: Task[Any, Any], runs: Sequence[_TalliedRun], evaluation: Evaluation) -> Result:
    record, infos = recorded(job), [run.info() for run in runs]
    build_id = _build_id(record, infos, evaluation)
    entries, unread = history.read_history(job.history) if job.history else ([], [])
    past = history.earlier(entries, job.built.date(), build_id)
    judged = gates.judge_gates(job, evaluation, task.views.of_gates, past)
    findings = [
        *(trends.test_set_changed(evaluation.test_set, past[-1]) if past else ()),
        *task.truth.findings,
        *(finding for run in runs for finding in run.file.table.findings),
        *find_all(task.findings, evaluation),
        *gates.not_compared(judged),
        *unread,
    ]
    result = Result(
        title=job.config.title,
        description=job.config.description,
        task=job.config.task,
        built=job.built,
        build_id=build_id,
        versions={"reportgen": __version__} | {name: import_module(name).__version__ for name in _LIBRARIES},
        config=record,
        test_set=evaluation.test_set,
        runs=infos,
        baseline=job.baseline,
        primary_metric=evaluation.primary,
        positives=evaluation.positives,
        featured=evaluation.featured,
        glossary=list(evaluation.lookup.info.values()),
        verdicts=verdicts(evaluation, task.in_cases),
        standings=evaluation.standings,
        findings=most_serious_first(findings),
        gates=judged,
        history=None,
        appearance=appearance(job, task.sections, [evaluation.primary, *evaluation.leaderboard]),
        trivial=evaluation.trivial,
        analyses=evaluation.analyses,
        metrics=evaluation.metrics,
        comparisons=evaluation.comparisons,
    )
    return result.model_copy(update={"history": trends.history_of(result, past)}) if job.history else result


def _build_id(record: Mapping[str, object], runs: Sequence[RunInfo], evaluation: Evaluation) -> str:
    """A run that has no file to hash is known by its sums."""
    sums = (evaluation.tallies[run.name].whole.sums.values() for run in runs)
    inputs = [
        run.input.sha256 or hashlib.sha256(b"".join(one.tobytes() for one in own)).hexdigest()
        for run, own in zip(runs, sums, strict=True)
    ]
    config = {key: value for key, value in record.items() if key not in ("output", "history")}
    return hashlib.sha256(
        json.dumps([config, inputs, evaluation.test_set.fingerprint], sort_keys=True).encode()
    ).hexdigest()[:12]
