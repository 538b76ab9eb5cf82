"""From what was measured to the Result and the history's entry: gates, verdicts and findings."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from typing import NamedTuple

from reportgen import tasks
from reportgen.config import Job
from reportgen.config.appearance import appearance
from reportgen.config.record import recorded
from reportgen.judge.across_sets import lacking, set_outcomes
from reportgen.judge.evaluation import Evaluation
from reportgen.judge.fairness import summaries
from reportgen.judge.findings import most_serious_first
from reportgen.judge.gates import judge_gates
from reportgen.judge.history import HistoryEntry, HistoryFolder, Past
from reportgen.judge.history.changes import test_set_changed
from reportgen.judge.history.record import entry_for
from reportgen.judge.history.trends import history_of
from reportgen.judge.verdict import verdicts
from reportgen.measuring import Measured
from reportgen.result import Appearance, Comparison, Finding, MetricValue, Result, SetReport
from reportgen.result.long_table import LongTable
from reportgen.version import __version__

_LIBRARIES = ("numpy", "polars", "scipy")
_OF_THE_MEAN = ("leaderboard", "repeats", "effects", "tradeoff", "training", "history", "guide", "provenance")


class Judged(NamedTuple):
    result: Result
    entry: HistoryEntry | None
    """What the history would gain."""
    absent: Sequence[str]
    """The runs that the last good build gated, and that this one lacks."""


def judge(whole: Measured, sets: Sequence[Measured], folder: HistoryFolder) -> Judged:
    """`whole` is the one test set, or the mean of `sets`."""
    build_id, each = _build_id(whole, sets), sets or [whole]
    past = folder.before(whole.job.built.date(), build_id)
    fingerprints = {own.job.test_set: own.evaluation.test_set.fingerprint for own in each}
    judged = [_judge(own, build_id, past.of_set(own.job.test_set, fingerprints), folder, {}) for own in each]
    if not sets:
        return judged[0]
    by_name = dict(zip(whole.evaluation.sets, judged, strict=True))
    mean = _judge(whole, build_id, past, folder, by_name)
    return mean._replace(result=_with_sets(mean.result, whole.job, {n: own.result for n, own in by_name.items()}))


def _judge(measured: Measured, build_id: str, past: Past, folder: HistoryFolder, sets: Mapping[str, Judged]) -> Judged:
    job, evaluation, task = measured.job, measured.evaluation, tasks.task_named(measured.job.config.task)
    with job.naming_the_set():
        gates = judge_gates(job, evaluation, past)
    results = [gate.model_copy(update={"test_set": name}) for name, own in sets.items() for gate in own.result.gates]
    results += gates.results
    absent = list(dict.fromkeys([*gates.absent, *(run for own in sets.values() for run in own.absent)]))
    partly = list(lacking(evaluation)) if job.config.if_missing == "report" else []
    stated = verdicts(evaluation, task.in_cases, [*job.missing, *absent], results, partly)
    findings = [*measured.findings, *gates.findings, *folder.unread.values(), *_findings_of(sets)]
    result = Result(
        title=job.config.title,
        description=job.config.description,
        task=job.config.task,
        built=job.built,
        build_id=build_id,
        versions={"reportgen": __version__} | {name: import_module(name).__version__ for name in _LIBRARIES},
        config=recorded(job),
        test_set=evaluation.test_set,
        runs=list(evaluation.infos.values()),
        baseline=evaluation.baseline,
        primary_metric=evaluation.primary,
        positives=evaluation.positives,
        featured=evaluation.featured,
        glossary=[info for info in evaluation.lookup.info.values() if evaluation.positives or not info.per_class],
        verdicts=stated,
        standings=evaluation.standings,
        findings=most_serious_first(findings),
        gates=results,
        history=None,
        appearance=_appearance(job, evaluation, task.sections),
        trivial=evaluation.trivial,
        analyses=evaluation.analyses,
        metrics=evaluation.metrics,
        comparisons=evaluation.comparisons,
        missing=[*job.missing, *partly] if job.config.if_missing == "report" else [],
        repeats=list(evaluation.repeats),
        is_sweep=job.is_sweep,
        recommended=stated[0].recommended,
        effects=evaluation.effects,
        gaps=list(evaluation.gaps),
        gap_summaries=list(summaries(evaluation)),
        set_outcomes=list(set_outcomes(evaluation)),
    )
    if not job.history:
        return Judged(result, None, absent)
    entries = {name: own.entry for name, own in sets.items() if own.entry}
    entry = entry_for(job, result, evaluation, gates, folder.next_sequence(job.built.date()), entries)
    said = any(finding.code == "test-set-changed" for finding in findings)
    changed = test_set_changed(past.builds[-1], entry, result.test_set.unit) if past.builds and not said else ()
    named = [name for _, name in job.config.named_metrics() if name in evaluation.definitions]
    story = history_of(result, entry, past.builds, gates.references, named, evaluation.definitions[evaluation.primary])
    update = {"history": story, "findings": most_serious_first([*changed, *findings])}
    return Judged(result.model_copy(update=update), entry, absent)


def _appearance(job: Job, evaluation: Evaluation, sections: Sequence[str]) -> Appearance:
    preferred = [job.config.prefer.metric] if job.config.prefer else []
    found = appearance(job, sections, [evaluation.primary, *preferred, *evaluation.leaderboard])
    if not job.sets:
        return found
    kept = ["sets", *(name for name in found.sections if name in _OF_THE_MEAN)]
    known = [name for name, info in evaluation.lookup.info.items() if evaluation.positives or not info.per_class]
    return found.model_copy(update={"sections": kept, "leaderboard": [n for n in found.leaderboard if n in known]})


def _findings_of(sets: Mapping[str, Judged]) -> list[Finding]:
    """Each says which set it is about, unless it is said of them all."""
    everywhere = set.intersection(*(set(own.result.findings) for own in sets.values())) if sets else set()

    def placed(finding: Finding, name: str) -> Finding:
        start = "" if finding.code == "gate-not-compared" else f"On “{name}”: "
        return finding.model_copy(update={"message": start + finding.message, "test_set": name})

    return [own if own in everywhere else placed(own, name) for name, of in sets.items() for own in of.result.findings]


def _with_sets(mean: Result, job: Job, sets: Mapping[str, Result]) -> Result:
    total = sum(own.weight for own in job.sets)

    def bare(own: Result) -> Result:
        return own.replaced(
            config={},
            appearance=own.appearance.model_copy(update={"logo": None, "templates": {}}),
            metrics=LongTable.of(MetricValue, []),
            comparisons=LongTable.of(Comparison, []),
            gates=[],
            gaps=[],
        )

    return mean.replaced(
        metrics=mean.metrics.extended(*(own.metrics.marked(name) for name, own in sets.items())),
        comparisons=mean.comparisons.extended(*(own.comparisons.marked(name) for name, own in sets.items())),
        gaps=[replace(gap, test_set=name) for name, own in sets.items() for gap in own.gaps],
        test_sets=[
            SetReport(name=name, weight=own.weight / total, report=bare(sets[name]))
            for name, own in zip(sets, job.sets, strict=True)
        ],
    )


def _build_id(whole: Measured, sets: Sequence[Measured]) -> str:
    """Of all that bears on the outcome, but the history. Where an input has no file to hash, the sums stand in."""
    job, evaluation, runs = whole.job, whole.evaluation, whole.evaluation.infos.values()
    config = {
        key: value for key, value in recorded(job).items() if key not in ("output", "outputs", "email", "history")
    }
    if sets:
        return hashlib.sha256(
            json.dumps([config, *(_build_id(own, []) for own in sets)], sort_keys=True).encode()
        ).hexdigest()[:12]
    files = [file.sha256 for file in (evaluation.test_set.input, *(run.input for run in runs)) if file]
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
