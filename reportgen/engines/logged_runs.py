"""The runs that kept no predictions, of which there are only logs to read."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from reportgen.measure.class_views import ClassViews
from reportgen.measure.logged import joined, read_logs
from reportgen.measure.tallied import AcrossRuns, LoggedRun, TalliedSet
from reportgen.result import RepeatInfo, RunInfo, TestSet
from reportgen.sources import missing_runs
from reportgen.sources.job import Job, RunSpec


def read_logged_runs(job: Job) -> Iterator[LoggedRun]:
    """Read the logs of a job whose runs all lack predictions, and merge each run's repeats."""
    logs = list(missing_runs.all_or_errors(job, map(missing_runs.or_error(read_logs), job.runs)))
    for _, of_one_run in groupby(zip(job.runs, logs, strict=True), lambda pair: pair[0].name):
        specs, logs_of_repeats = zip(*of_one_run, strict=True)
        merged = joined(logs_of_repeats)
        repeats = [RepeatInfo(label=spec.repeat, input=None, folds=list(spec.source.folds)) for spec in specs]
        is_trained_once = len(specs) == 1 and len(repeats[0].folds) < 2
        info = RunInfo(
            **about_run(specs),
            rows=0,
            input=None,
            side_files=list(merged.files),
            repeats=[] if is_trained_once else repeats,
        )
        yield LoggedRun(info, merged)


def about_run(repeats: Sequence[RunSpec]) -> dict[str, Any]:
    """Give the fields of a RunInfo that come from no rows. Its date, author and commit are its first training's."""
    spec = repeats[0]
    every_facts = [repeat.source.facts for repeat in repeats]
    first = min(every_facts, key=lambda facts: facts.date.timestamp() if facts.date else float("inf"))
    return {
        "name": spec.name,
        "params": spec.params,
        "notes": spec.entry.notes,
        "entry": int(spec.key[1]),
        "date": first.date,
        "author": first.author or None,
        "commit": first.commit,
        "tags": list(dict.fromkeys(tag for facts in every_facts for tag in facts.tags)),
        "tested_on": first.tested_on,
    }


def set_without_rows(job: Job) -> TalliedSet:
    """Stand in for the test set where no run has predictions. Its fingerprint is that of its name, if it has one."""
    for key in ("slices", "fairness", "time"):
        if getattr(job.config, key) and not any(run.source.has_predictions for run in job.runs):
            raise job.fault((key,), f"`{key}` needs predictions, and these runs kept none.\nRemove it.")
    name = next(filter(None, (run.source.facts.tested_on for run in job.runs)), "")
    test_set = TestSet(
        rows=0,
        unit="row",
        fingerprint=hashlib.sha256(name.encode()).hexdigest()[:16],
        mode="same",
        weighted=False,
        groups=None,
        input=None,
        classes=[],
        slices=[],
    )
    return TalliedSet(
        job=job,
        test_set=test_set,
        runs=[],
        trivial=[],
        metrics=[],
        leaderboard=None,
        skill=[],
        group_metrics=[],
        views=ClassViews(),
        absent_classes={},
        lumped=[],
        mostly_unlabelled=[],
        across_runs=AcrossRuns(),
        findings=[],
    )
