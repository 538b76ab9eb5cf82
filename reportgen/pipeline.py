"""The one way through: for each run and repeat read, align and tally; then, once, measure and judge."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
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
from reportgen.errors import InputError
from reportgen.judge.evaluation import Evaluation
from reportgen.judge.fairness import summaries
from reportgen.judge.findings import find_all, most_serious_first
from reportgen.judge.gates import judge_gates
from reportgen.judge.history import HistoryEntry, HistoryFolder
from reportgen.judge.history.changes import test_set_changed
from reportgen.judge.history.folder import read_folder
from reportgen.judge.history.record import entry_for
from reportgen.judge.history.trends import history_of
from reportgen.judge.verdict import verdicts
from reportgen.logged import read_logs
from reportgen.measuring import measure_runs
from reportgen.missing_runs import RunErrors, all_or_errors, or_error, without_absent, without_unreadable
from reportgen.read.align import check_one_order
from reportgen.read.repeats import require_folds
from reportgen.result import Result, RunInfo
from reportgen.tallied_runs import TalliedFile, TalliedRun, combined
from reportgen.tasks.base import AcrossRuns, Task
from reportgen.version import __version__

_LIBRARIES = ("numpy", "polars", "scipy")


class Evaluated(NamedTuple):
    result: Result
    entry: HistoryEntry | None
    """What the history would gain."""
    folder: HistoryFolder


def evaluate(config: ConfigSource, *, settings: Sequence[str] = (), as_of: date | None = None) -> Result:
    """Compare the runs of a config, given as a path or a dict. Reads the history, and writes nothing.

    `settings` are overrides such as "rows=common"; `as_of` dates the build. Raises InputError on bad input.
    """
    with load_job(config, tasks, settings, as_of) as job:
        return evaluate_job(job).result


def evaluate_job(job: Job, progress: Progress = lambda done, of: None) -> Evaluated:
    folder = read_folder(job.history) if job.history else HistoryFolder()
    day = job.built.date()
    job = replace(without_absent(job), gated_classes=folder.gated_classes(day), earlier_baseline=folder.baseline(day))
    while True:
        try:
            task, runs, across_runs = _tally(job, progress)
            break
        except RunErrors as failed:
            job = without_unreadable(job, failed.errors)
        except InputError as error:
            job = without_unreadable(job, [(None, error)])
    evaluation = measure_runs(task, runs, across_runs)
    return _judge(job, task, runs, evaluation, folder)


def _tally(job: Job, progress: Progress) -> tuple[Task[Any, Any], list[TalliedRun], AcrossRuns]:
    task_type = tasks.task_named(job.config.task)
    with open_engine(job, task_type, progress) as engine:
        task = task_type(engine.job, engine.truth)

        def tally(spec: RunSpec) -> TalliedFile:
            aligned = engine.align(spec)
            return TalliedFile(spec, aligned.file, task.summarise(aligned), read_logs(spec))

        with closing(each_run(engine.job.runs, or_error(tally), engine.workers, progress)) as outcomes:
            runs = list(combined(task, all_or_errors(engine.job, outcomes)))
        files = [file for run in runs for file in run.files]
        check_one_order(files, engine.truth.name)
        columns = (column for file in files for column in file.table.columns)
        require_folds(job, any(run.info.has_folds for run in runs) or bool(job.missing), columns)
        return task, runs, task.compare({run.info.name: run.summary for run in runs})


def _judge(
    job: Job, task: Task[Any, Any], runs: Sequence[TalliedRun], evaluation: Evaluation, folder: HistoryFolder
) -> Evaluated:
    record, infos, day = recorded(job), [run.info for run in runs], job.built.date()
    build_id = _build_id(job, record, infos, evaluation)
    past = folder.before(day, build_id)
    gates = judge_gates(job, evaluation, past)
    said_of_runs = {finding.message for run in runs for file in run.files for finding in file.table.findings}
    stated = verdicts(evaluation, task.in_cases, [*job.missing, *gates.absent], gates.results)
    findings = [
        *job.findings,
        *(own for own in task.truth.findings if own.message not in said_of_runs),
        *(finding for run in runs for finding in run.findings()),
        *find_all(task.findings, evaluation),
        *gates.findings,
        *folder.unread.values(),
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
        verdicts=stated,
        standings=evaluation.standings,
        findings=most_serious_first(findings),
        gates=gates.results,
        history=None,
        appearance=appearance(job, task.sections, [evaluation.primary, *_preferred(job), *evaluation.leaderboard]),
        trivial=evaluation.trivial,
        analyses=evaluation.analyses,
        metrics=evaluation.metrics,
        comparisons=evaluation.comparisons,
        missing=job.missing,
        repeats=list(evaluation.repeats),
        is_sweep=job.is_sweep,
        recommended=stated[0].recommended,
        effects=evaluation.effects,
        gaps=list(evaluation.gaps),
        gap_summaries=list(summaries(evaluation)),
    )
    if not job.history:
        return Evaluated(result, None, folder)
    entry = entry_for(job, result, evaluation, gates, folder.next_sequence(day))
    changed = test_set_changed(past.builds[-1], entry, result.test_set.unit) if past.builds else ()
    named, primary = [name for _, name in job.config.named_metrics()], evaluation.definitions[evaluation.primary]
    story = history_of(result, entry, past.builds, gates.references, named, primary)
    update = {"history": story, "findings": most_serious_first([*changed, *findings])}
    return Evaluated(result.model_copy(update=update), entry, folder)


def _preferred(job: Job) -> list[str]:
    return [job.config.prefer.metric] if job.config.prefer else []


def _build_id(job: Job, record: Mapping[str, object], runs: Sequence[RunInfo], evaluation: Evaluation) -> str:
    """Of all that bears on the outcome, but the history. Where an input has no file to hash, the sums stand in."""
    files = [file.sha256 for file in (evaluation.test_set.input, *(run.input for run in runs)) if file]
    config = {key: value for key, value in record.items() if key not in ("output", "history")}
    named = [(run.name, run.params, *run.trainings, *(file.sha256 for file in run.side_files)) for run in runs]
    known: list[object] = [__version__, config, job.names, named, files, evaluation.test_set.fingerprint]
    logged = [info.name for info in evaluation.lookup.info.values() if info.is_logged]
    functions = [entry.name for entry in job.config.metrics if entry.function]
    known += [evaluation.values(evaluation.runs, name) for name in (*logged, *functions)]
    digest = hashlib.sha256(json.dumps(known, sort_keys=True).encode())
    for run in evaluation.tallies.values() if None in files else ():
        for tally in filter(None, (run.whole, run.sliced)):
            digest.update(b"".join([repr(tally.parts).encode(), *(own.tobytes() for own in tally.sums.values())]))
    return digest.hexdigest()[:12]
