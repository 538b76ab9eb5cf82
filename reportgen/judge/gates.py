"""Gates: limits on metrics that decide whether a build passes."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from reportgen.config import Gate, Job
from reportgen.judge.evaluation import Evaluation
from reportgen.judge.history import HistoryEntry
from reportgen.result import Finding, GateResult, MetricValue, Slice
from reportgen.wording import decimals, did_you_mean, figure, quoted

_SLACK = 1e-12  # a value at the limit passes, whatever the last bit of the arithmetic says


@dataclass(frozen=True)
class _Check:
    """One limit. `margin` is the room left, None if it cannot be known; an `excuse` passes it regardless."""

    rule: str
    margin: float | None = None
    wording: str = ""
    clear: bool = True
    excuse: str | None = None


def judge_gates(
    job: Job, evaluation: Evaluation, positives: Mapping[int, str], past: Sequence[HistoryEntry]
) -> list[GateResult]:
    """`positives` holds the class that each gate names, by the gate's place."""
    previous = next((entry for entry in reversed(past) if entry.passed), None)
    others = [run for run in evaluation.runs if run != evaluation.baseline] or evaluation.runs
    results = []
    for index, gate in enumerate(job.config.gates):
        positive = positives.get(index, evaluation.positive)
        for run in [gate.run] if gate.run else others:
            for part in _slices(job, index, evaluation):
                row = evaluation.lookup.row(run, gate.metric, positive, part)
                assert row is not None
                results.append(_result(gate, row, evaluation, previous))
    return results


def not_compared(gates: Sequence[GateResult]) -> Iterator[Finding]:
    """A gate that passed without being able to fail must not pass unnoticed."""
    for gate in gates:
        if gate.passed and gate.margin is None:
            yield Finding(level="warning", code="gate-not-compared", message=gate.message, run=gate.run)


def _slices(job: Job, index: int, evaluation: Evaluation) -> Sequence[Slice | None]:
    wanted = job.config.gates[index].slice
    if wanted is None:
        return [None]
    parts = [info.slice for info in evaluation.test_set.slices if info.slice.column == wanted.column]
    if wanted.value is None:
        return parts
    if (named := Slice(wanted.column, wanted.value)) not in parts:
        fix = did_you_mean(wanted.value, (part.value for part in parts))
        raise job.fault(
            ("gates", index, "slice"), f"{quoted(wanted.column)} has no slice {quoted(wanted.value)}.\n{fix}"
        )
    return [named]


def _result(gate: Gate, row: MetricValue, evaluation: Evaluation, previous: HistoryEntry | None) -> GateResult:
    where = f" in “{row.slice}”" if row.slice else ""
    subject = f"“{row.run}”: {evaluation.lookup.label(row.metric, row.positive)}{where}"
    checks = list(_checks(gate, row, evaluation, previous))
    size = max(abs(row.value or 0.0), 1.0)
    missed = [c for c in checks if c.excuse is None and (c.margin is None or c.margin < -_SLACK * size)]
    failed = [c for c in missed if c.clear or not gate.only_if_clear]
    if row.value is None:
        message, failed = f"{subject} is undefined ({row.reason}), so the gate fails.", checks
    else:
        told = "; ".join(check.excuse or check.wording for check in failed or checks)
        doubt = " That could be chance, so the gate passes." if missed and not failed else ""
        message = f"{subject} is {figure(row.value, _places(row, *(c.margin for c in checks)))}, {told}.{doubt}"
    return GateResult(
        **row.key._asdict(),
        rule=" and ".join(check.rule for check in checks),
        passed=not failed,
        value=row.value,
        margin=min((c.margin for c in checks if c.margin is not None and c.excuse is None), default=None),
        message=message,
    )


def _checks(gate: Gate, row: MetricValue, evaluation: Evaluation, previous: HistoryEntry | None) -> Iterator[_Check]:
    for limit, sign, bound, past, end in (
        (gate.min, 1, "minimum", "below", row.high),
        (gate.max, -1, "maximum", "above", row.low),
    ):
        if limit is not None:
            margin = None if row.value is None else sign * (row.value - limit)
            short = margin is not None and margin < -_SLACK
            wording = f"{figure(-(margin or 0), _places(row, margin))} {past}" if short else "which meets"
            clear = end is None or sign * (end - limit) < 0
            yield _Check(f"{bound} {limit:g}", margin, f"{wording} the {bound} of {limit:g}", clear)
    if gate.max_drop is not None:
        yield _drop_check(gate, gate.max_drop, row, evaluation, previous)


def _drop_check(
    gate: Gate, allowed: float, row: MetricValue, evaluation: Evaluation, previous: HistoryEntry | None
) -> _Check:
    rule = f"at most {allowed:g} worse than the {'baseline' if gate.against == 'baseline' else 'previous build'}"
    if gate.against == "baseline":
        if row.run == evaluation.baseline:
            return _Check(rule, excuse="and it is the baseline itself, so there is nothing to compare")
        name = f"“{evaluation.baseline}”"
        other = evaluation.lookup.row(*row.key._replace(run=evaluation.baseline))
    else:
        if previous is None:
            return _Check(rule, excuse="and no earlier build has passed, so there is nothing to compare yet")
        name, other = f"on {previous.day}", previous.row(row.key)
        if other is None or other.value is None:
            return _Check(rule, excuse=f"and the build of {previous.day} has no such value to compare")
    if row.value is None or other is None or other.value is None:
        return _Check(rule, wording=f"but for {name} it is undefined")
    merit = evaluation.lookup.info[row.metric].merit
    drop = merit(other.value) - merit(row.value)
    places = _places(row, allowed - drop)
    change = f"{figure(abs(drop), places)} {'worse' if drop > 0 else 'better'} than" if drop else "the same as"
    wording = f"{change} {name} ({figure(other.value, places)})"
    if gate.against == "baseline":
        comparison = evaluation.lookup.comparison(*row.key)
        clear = comparison is not None and comparison.verdict == "worse"
    elif previous and previous.test_set != evaluation.test_set.fingerprint and not gate.across_test_sets:
        excuse = f"{wording}, but on another test set, so it is not judged (`across_test_sets: true` would judge it)"
        return _Check(rule, excuse=excuse)
    else:
        clear = _clearly_apart(row, other)
    return _Check(rule, allowed - drop, f"{wording}, where a drop of {allowed:g} is allowed", clear)


def _clearly_apart(a: MetricValue, b: MetricValue) -> bool:
    """Square-and-add on the two intervals, since the history keeps no rows to pair."""
    lower, upper = sorted((a, b), key=lambda row: row.value or 0.0)
    if lower.value is None or upper.value is None or lower.high is None or upper.low is None:
        return True
    return upper.value - lower.value > math.hypot(lower.high - lower.value, upper.value - upper.low)


def _places(row: MetricValue, *margins: float | None) -> int:
    """Enough decimals to show any shortfall."""
    short = [1 - math.floor(math.log10(-margin)) for margin in margins if margin and margin < -_SLACK]
    return min(max([decimals(row.value or 0.0), *short]), 8)
