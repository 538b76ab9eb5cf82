"""The one way through: config, read, tally, statistics, analyses, Result."""

import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from importlib import import_module

from reportgen import spark, tasks
from reportgen.config import ConfigSource, Job, load_job
from reportgen.config.appearance import appearance
from reportgen.config.record import recorded
from reportgen.findings import Facts, find_all
from reportgen.nightly import gates, history, trends
from reportgen.result import Comparison, Finding, Lookup, MetricValue, Result, RunInfo, Trivial
from reportgen.result.table import LongTable
from reportgen.statistics.evidence import Scope, measure, measure_alone
from reportgen.statistics.standings import standings
from reportgen.tally.runs import Progress
from reportgen.tasks import Study, Task
from reportgen.verdict import verdicts
from reportgen.version import __version__

_LEVELS = ("serious", "warning", "note")
_LIBRARIES = ("numpy", "polars", "scipy")


def evaluate(config: ConfigSource, *, settings: Sequence[str] = (), as_of: date | None = None) -> Result:
    """Compare the runs of a config, given as a path or a dict. Reads the history, and writes nothing.

    `settings` are overrides such as "rows=common"; `as_of` dates the build. Raises InputError on bad input.
    """
    with load_job(config, tasks.check, settings, as_of) as job:
        return evaluate_job(job)


def evaluate_job(job: Job, progress: Progress = lambda done, of: None) -> Result:
    config, task = job.config, tasks.task_named(job.config.task)
    study = _study(job, task, progress)
    tallies, primary = study.tallies, config.primary_metric or study.primary

    values, comparisons = _measure(job, study)
    featured = Scope(tallies, tallies.featured)
    trivial = [Trivial(name=m.name, metrics=measure_alone(featured, m, study.metrics)) for m in tallies.trivial]
    glossary = [metric.info() for metric in study.metrics]
    lookup = Lookup(glossary, values + [row for model in trivial for row in model.metrics], comparisons)
    deciding = next(metric for metric in study.metrics if metric.name == primary)
    table = list(standings(featured, deciding, lookup)) if config.statistics else []
    facts = Facts(tallies, lookup, study.analyses, job.runs[job.baseline].name, primary, task.skill, study.twins)

    record = recorded(job)
    build_id = _build_id(record, study)
    entries, unread = history.read_history(job.history) if job.history else ([], [])
    past = history.earlier(entries, job.built.date(), build_id)
    judged = gates.judge(job, facts, _gate_classes(job, study), past)
    checks = [
        finding
        for package in filter(None, ["reportgen.findings", task.findings])
        for finding in find_all(package, facts)
    ]
    findings = [*tallies.findings, *checks, *gates.not_compared(judged), *unread]

    result = Result(
        title=config.title,
        description=config.description,
        task=config.task,
        built=job.built,
        build_id=build_id,
        versions={"reportgen": __version__} | {name: import_module(name).__version__ for name in _LIBRARIES},
        config=record,
        test_set=tallies.test_set,
        runs=[
            RunInfo(name=run.name, rows=int(tally.whole["rows"].sum()), input=read, params=run.params, notes=run.notes)
            for run, tally, read in zip(job.runs, tallies.runs, tallies.inputs, strict=True)
        ],
        baseline=facts.baseline,
        primary_metric=primary,
        positives=tallies.positives,
        featured=tallies.featured,
        glossary=glossary,
        verdicts=list(verdicts(facts, table, task.in_cases, study.headline)),
        standings=table,
        findings=_ordered(findings),
        gates=judged,
        history=None,
        appearance=appearance(job, task.sections, [primary, *study.headline]),
        trivial=trivial,
        analyses=study.analyses,
        metrics=values,
        comparisons=comparisons,
    )
    return _with_history(result, past) if job.history else result


def _study(job: Job, task: Task, progress: Progress) -> Study:
    if job.config.engine == "spark":
        return spark.study(job, progress)
    with ThreadPoolExecutor(1) as idle:  # the statistics will need it, and reading the truth leaves a core free
        idle.submit(import_module, "scipy.special")
        return task.study(job, progress)


def _measure(job: Job, study: Study) -> tuple[LongTable[MetricValue], LongTable[Comparison]]:
    tallies, intervals = study.tallies, job.config.statistics
    values, comparisons = measure(Scope(tallies, tallies.positives, False, intervals), study.metrics, job.baseline)
    if tallies.test_set.slices:
        listed = tallies.positives if job.config.positive else tallies.featured
        classes = list(dict.fromkeys([*listed, *filter(None, study.gate_classes)]))
        more = measure(Scope(tallies, classes, True, intervals), study.metrics, job.baseline)
        values, comparisons = values + more[0], comparisons + more[1]
    return values, comparisons


def _gate_classes(job: Job, study: Study) -> list[str | None]:
    first = next(iter(study.tallies.positives), None)
    return [named or first for named in study.gate_classes or [None] * len(job.config.gates)]


def _build_id(record: dict[str, object], study: Study) -> str:
    tallies = study.tallies
    inputs = [
        read.sha256 or hashlib.sha256(b"".join(s.tobytes() for s in run.whole.values())).hexdigest()
        for read, run in zip(tallies.inputs, tallies.runs, strict=True)
    ]
    config = {key: value for key, value in record.items() if key not in ("output", "history")}
    identity = json.dumps([config, inputs, tallies.test_set.fingerprint])
    return hashlib.sha256(identity.encode()).hexdigest()[:12]


def _ordered(findings: list[Finding]) -> list[Finding]:
    return sorted(dict.fromkeys(findings), key=lambda finding: _LEVELS.index(finding.level))


def _with_history(result: Result, past: list[history.Entry]) -> Result:
    changed = trends.test_set_changed(result, past[-1]) if past else ()
    seen = trends.history_of(result, past, history.entry_for(result, 0, None))
    return result.model_copy(update={"history": seen, "findings": _ordered([*changed, *result.findings])})
