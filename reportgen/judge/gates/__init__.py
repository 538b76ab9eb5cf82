"""Gates: limits on metrics. Each passes, fails or is not judged, and the last is never worded as a pass."""

from collections.abc import Iterator
from dataclasses import dataclass

from reportgen.config import Gate, Job
from reportgen.judge.evaluation import Evaluation
from reportgen.judge.gates import coverage
from reportgen.judge.gates.checks import GateJudge, rule_of
from reportgen.judge.history import HistoryEntry, Past
from reportgen.result import Finding, GateResult, Key
from reportgen.wording import listed


@dataclass(frozen=True)
class JudgedGates:
    results: list[GateResult]
    findings: list[Finding]
    absent: list[str]
    """The runs that the last good build gated, and that this one lacks."""
    classes: list[str]
    """Those judged by the gates that name none."""
    references: dict[str, HistoryEntry]
    """By run."""
    unread: list[str]
    """The history files that might have been a reference."""
    to_pair: list[Key]
    """The numbers whose sums the next build will need."""


def judge_gates(job: Job, evaluation: Evaluation, past: Past) -> JudgedGates:
    judge, gates = GateJudge(job, evaluation, past), job.gates
    covered = [(gate, key) for at, gate in gates for key in coverage.keys(job, at, evaluation, past)]
    results = [judge.result(gate, key) for gate, key in covered]
    measured = [(gate, key) for gate, key in covered if gate.against == "previous" and evaluation.lookup.row(*key)]
    references = {key.run: judge.reference(gate, key) for gate, key in measured}
    implied = [gate for _, gate in gates if gate.positive is None and evaluation.definitions[gate.metric].per_class]
    classes = evaluation.gated.implied if implied else []
    findings = [
        *(finding for _, gate in gates for finding in _cannot_fail(gate, evaluation)),
        *_several_classes(classes),
        *_other_baseline(job, past),
        *_ungated_trial(job, covered),
        *(_not_compared(result) for result in results if result.state == "not judged"),
    ]
    return JudgedGates(
        results=results,
        findings=findings,
        absent=list(dict.fromkeys(key.run for _, key in covered if key.run not in job.names)),
        classes=classes,
        references={run: found.builds[-1] for run, found in references.items() if found.builds},
        unread=sorted({name for gate, key in measured for name in judge.reference(gate, key).unread}),
        to_pair=[key for gate, key in measured if gate.only_if_clear and not evaluation.sets],
    )


def _not_compared(result: GateResult) -> Finding:
    return Finding(level="warning", code="gate-not-compared", message=result.message, run=result.run)


def _cannot_fail(gate: Gate, evaluation: Evaluation) -> Iterator[Finding]:
    low, high = evaluation.definitions[gate.metric].bounds
    idle = {
        "min": gate.min is not None and gate.min <= low,
        "max": gate.max is not None and gate.max >= high,
        "max_drop": gate.max_drop is not None and gate.max_drop >= high - low,
        "max_gap": gate.max_gap is not None and gate.max_gap >= high - low,
    }
    for key in filter(idle.get, idle):
        ends = [f"{word} {end:g}" for word, end in (("below", low), ("above", high)) if abs(end) != float("inf")]
        yield Finding(
            level="warning",
            code="gate-cannot-fail",
            message=f"No value can break the limit “{rule_of(gate, key)}”, since {evaluation.lookup.label(gate.metric)} "
            f"is never {' or '.join(ends)}. Set `{key}` in the metric’s own units"
            + (", such as 0.05 for 5%." if high == 1 else "."),
        )


def _other_baseline(job: Job, past: Past) -> Iterator[Finding]:
    was = past.last_good.baseline if past.last_good and job.gates and job.config.baseline is None else None
    if was and not job.config.runs[0].is_one_run and was != job.names[0]:
        now = "was kept" if was == job.intended_baseline else f"is gone, so “{job.intended_baseline}” took its place"
        message = f"Another run now comes first. The earlier baseline, “{was}”, {now}. Name one with `baseline`."
        yield Finding(level="warning", code="baseline-moved", message=message)


def _ungated_trial(job: Job, covered: list[tuple[Gate, Key]]) -> Iterator[Finding]:
    """A sweep's page marks no baseline, so nothing else would show that one run was spared."""
    first, for_all = job.intended_baseline, [gate for _, gate in job.gates if gate.run is None]
    judged = {gate.metric for gate, key in covered if key.run == first}
    if job.is_sweep and any(gate.metric not in judged for gate in for_all):
        message = (
            f"“{first}” comes first, so it is the baseline, which gates skip. To judge it, add a gate with its `run`."
        )
        yield Finding(level="warning", code="baseline-not-gated", message=message, run=first)


def _several_classes(classes: list[str]) -> Iterator[Finding]:
    if len(classes) > 1:
        yield Finding(
            level="warning",
            code="gate-needs-class",
            message=f"A gate names no class, and {listed(f'“{name}”' for name in classes)} were about equally rare "
            "when it was first judged, so it must hold for both. Name the one that matters with `positive`.",
        )
