"""Making a build's history entry."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from reportgen.config import Job
from reportgen.judge.evaluation import Evaluation
from reportgen.judge.gates import JudgedGates
from reportgen.judge.history.entry import GateRecord, HistoryEntry, Measured, PastFile, PastRun, series_name
from reportgen.judge.history.packed_sums import packed
from reportgen.nested import flat
from reportgen.result import Result, Slice

MOST_MESSAGES, MOST_CLASSES = 5, 100
_NOT_SETTINGS = {
    "runs",
    "truth",
    "baseline",
    "output",
    "outputs",
    "email",
    "history",
    "page",
    "title",
    "description",
    "extends",
    "test_sets",
}
_NOT_RUN_SETTINGS = {"name", "predictions", "each", "repeats", "mlflow", "params", "logged", "notes"}


def entry_for(
    job: Job,
    result: Result,
    evaluation: Evaluation,
    gates: JudgedGates,
    sequence: int,
    sets: Mapping[str, HistoryEntry],
) -> HistoryEntry:
    test_set, sums = result.test_set, _sums_to_pair(evaluation, gates)
    entries = {spec.name: spec.key[1] for spec in job.runs}
    runs = [
        PastRun(
            name=run.name,
            sha256=run.input.sha256,
            params=run.params,
            file=run.input.name,
            settings=flat(_without(result.config["runs"][entries[run.name]], _NOT_RUN_SETTINGS))
            | {f"columns.{role}": column for role, column in run.input.columns.items()}
            | ({"trainings": len(run.trainings)} if run.repeats else {}),
            sums=sums.get(run.name, {}),
        )
        for run in result.runs
    ]
    return HistoryEntry(
        built=result.built,
        sequence=sequence,
        build_id=result.build_id,
        title=result.title,
        headline=result.verdicts[0].headline,
        passed=all(gate.passed for gate in result.gates),
        test_set=test_set.fingerprint,
        rows=test_set.rows,
        report=None,
        runs=runs,
        metrics=_metrics(result),
        baseline=job.intended_baseline,
        missing=result.missing,
        gates=_gate_record(result, gates) if result.gates else None,
        unread=sorted({*gates.unread, *(name for own in sets.values() for name in own.unread)}),
        settings=flat(_without(result.config, _NOT_SETTINGS))
        | {"baseline": result.baseline, "reportgen": result.versions["reportgen"]},
        truth=test_set.input and PastFile(name=test_set.input.name, sha256=test_set.input.sha256),
        digests=test_set.digests,
        class_rows={} if test_set.classes[MOST_CLASSES:] else {info.name: info.rows for info in test_set.classes},
        sets=dict(sets),
    )


def _metrics(result: Result) -> dict[str, tuple[Measured, ...]]:
    """The featured classes' metrics, the primary metric in every slice, and whatever a gate watches."""
    gated = {series_name(gate.key) for gate in result.gates}
    featured = {None, *result.featured}
    metrics: dict[str, list[Measured]] = {}
    for row in result.metrics:
        usual = row.positive in featured and (row.slice is None or row.metric == result.primary_metric)
        if usual or series_name(row.key) in gated:
            low, high = (None if end is None else float(f"{end:.6g}") for end in (row.low, row.high))
            metrics.setdefault(series_name(row.key), []).append((row.value, low, high))
    return {key: tuple(series) for key, series in metrics.items()}


def _sums_to_pair(evaluation: Evaluation, gates: JudgedGates) -> dict[str, dict[str, str]]:
    """By run, and then by slice."""
    wanted: dict[tuple[str, Slice | None], set[str]] = defaultdict(set)
    needed: dict[str, set[str]] = {}
    for key in gates.to_pair:
        if not needed.get(key.metric, {""}) <= evaluation.tallies[key.run].whole.sums.keys():
            needed[key.metric] = evaluation.single(key).needed_sums()
        wanted[key.run, key.slice] |= needed[key.metric]
    sums: dict[str, dict[str, str]] = defaultdict(dict)
    for (run, part), names in wanted.items():
        sums[run][str(part or "")] = packed(evaluation.tallies[run].of_slice(part), names)
    return sums


def _gate_record(result: Result, gates: JudgedGates) -> GateRecord:
    unpassed = sorted((gate for gate in result.gates if gate.state != "passed"), key=lambda gate: gate.passed)
    gated = {gate.run for gate in result.gates}
    return GateRecord(
        counts=Counter(gate.state for gate in result.gates),
        messages=[gate.message for gate in unpassed[:MOST_MESSAGES]],
        runs=[run.name for run in result.runs if run.name in gated],
        classes=gates.classes,
        excused=list(dict.fromkeys(gate.run for gate in result.gates if gate.excused)),
    )


def _without(keys: Mapping[str, Any], unwanted: set[str]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if key not in unwanted}
