"""Gates: limits on metrics. A build passes only if each was judged, for all that it covers, and held."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from reportgen.common.wording import listed
from reportgen.config import Gate
from reportgen.config.keys import RECOMMENDED
from reportgen.history import HistoryEntry, Past
from reportgen.judge.gates.checks import rule_of
from reportgen.judge.gates.coverage import limits_for
from reportgen.judge.gates.judge import GateJudge
from reportgen.judge.gates.references import expected_runs
from reportgen.measure.evaluation import Evaluation
from reportgen.result import Finding, GateResult, Key
from reportgen.sources.lineup import Lineup, MeanLineup


@dataclass(frozen=True)
class Trial:
    """A result, which counts towards the build's outcome unless it only serves to choose the run to recommend."""

    gate: Gate
    result: GateResult
    counts: bool


@dataclass(frozen=True)
class JudgedGates:
    lineup: Lineup
    trials: Sequence[Trial]
    classes: list[str]
    """Those judged by the gates that name none."""
    references: dict[str, HistoryEntry]
    """By run."""
    standards: set[str]
    """The history files that served as a standard."""

    @property
    def barred(self) -> set[str]:
        """The runs that do not meet the limits, and so cannot be recommended."""
        return {trial.result.run for trial in self.trials if not trial.result.passed}

    @property
    def keys(self) -> list[Key]:
        return [trial.result.key for trial in self.trials]

    @property
    def to_pair(self) -> list[Key]:
        """The numbers whose sums a later build will need for a paired test."""
        is_mean = isinstance(self.lineup, MeanLineup)
        paired = (trial for trial in self.trials if trial.gate.is_against_previous and trial.gate.only_if_clear)
        return [trial.result.key for trial in paired if trial.result.value is not None and not is_mean]

    def results(self, recommended: str | None) -> list[GateResult]:
        """List the results that count, given the run that `prefer` has picked."""
        about_the_pick = [gate for _, gate in self.lineup.gates if self.lineup.is_about_the_pick(gate)]
        results = [
            trial.result
            for trial in self.trials
            if trial.counts or (trial.gate.run == RECOMMENDED and trial.result.run == recommended)
        ]
        return results if recommended else [*results, *map(self._none_left, about_the_pick)]

    def _none_left(self, gate: Gate) -> GateResult:
        misses = [trial.result for trial in self.trials if trial.gate.metric == gate.metric and not trial.result.passed]
        closest = max(misses, key=lambda miss: -float("inf") if miss.margin is None else miss.margin, default=None)
        message = "No run can be recommended."
        if closest:
            message += f" The nearest miss is {closest.message}"
        return GateResult(
            **Key(RECOMMENDED, gate.metric)._asdict(),
            rule=rule_of(gate),
            passed=False,
            value=None,
            margin=None,
            message=message,
            judged=True,
        )


def judge_gates(evaluation: Evaluation, past: Past, tonight: HistoryEntry, config: Mapping[str, Any]) -> JudgedGates:
    """Judge every gate for all that it covers. `config` is tonight's, as it is recorded."""
    lineup = evaluation.lineup
    judge = GateJudge(lineup, evaluation, past, tonight, config)
    trials: list[Trial] = []
    for index, gate in lineup.gates:
        _refuse_idle_limits(lineup, evaluation, index, gate)
        trials += _trials(judge, index, gate)
    names_no_class = any(
        gate.positive is None and evaluation.definitions[gate.metric].per_class for _, gate in lineup.gates
    )
    classes = evaluation.gated.implied if names_no_class and not evaluation.gated.count_alike else []
    return JudgedGates(lineup, trials, classes, judge.references, judge.standards)


def gate_findings(gates: JudgedGates, results: Sequence[GateResult]) -> Iterator[Finding]:
    lineup = gates.lineup
    if len(gates.classes) > 1:
        message = (
            f"A gate names no class, and {listed(f'“{name}”' for name in gates.classes)} were about equally rare "
            "when it was first judged, so it must hold for both. Name the one that matters with `positive`."
        )
        yield Finding(level="warning", code="gate-needs-class", message=message)
    if lineup.config.baseline is None and lineup.intended_baseline != lineup.first_rankable:
        message = (
            f"Another run now comes first. The earlier baseline, “{lineup.intended_baseline}”, was kept. "
            "Name one with `baseline`."
        )
        yield Finding(level="warning", code="baseline-moved", message=message)
    for result in results:
        if result.state in ("not judged", "let through"):
            yield Finding(level="warning", code="gate-not-compared", message=result.message, run=result.run)
        elif result.skipped and result.state == "passed":
            groups = listed((f"“{group}”" for group in result.skipped), 5)
            message = f"The gate on gaps by “{result.gaps_in}” skips {groups}, where {result.metric} is undefined."
            yield Finding(level="warning", code="gate-skips-group", message=message, run=result.run)


def _trials(judge: GateJudge, index: int, gate: Gate) -> Iterator[Trial]:
    lineup = judge.lineup
    for run in lineup.names:
        binding = None if lineup.is_about_the_pick(gate) else limits_for(lineup, gate, run)
        if binding:
            yield from (Trial(binding, result, counts=True) for result in judge.judge(index, binding, run))
        for_the_pick = limits_for(lineup, gate, run, as_candidate=True) if lineup.config.prefer else None
        if for_the_pick and for_the_pick != binding:
            yield from (Trial(for_the_pick, result, counts=False) for result in judge.judge(index, for_the_pick, run))
    if gate.is_against_previous and gate.run is None:
        for run, last_seen in expected_runs(judge.past, gate).items():
            if run not in lineup.names:
                yield from (
                    Trial(gate, result, counts=True) for result in judge.judge_gone(index, gate, run, last_seen)
                )


def _refuse_idle_limits(lineup: Lineup, evaluation: Evaluation, index: int, gate: Gate) -> None:
    """Raise InputError for a limit that no value can break. A metric's bounds may depend on the data."""
    low, high = evaluation.definitions[gate.metric].bounds
    is_idle = {
        "min": gate.min is not None and gate.min <= low,
        "max": gate.max is not None and gate.max >= high,
        "max_drop": gate.max_drop is not None and gate.max_drop >= high - low,
        "max_gap": gate.max_gap is not None and gate.max_gap >= high - low,
    }
    for key in filter(is_idle.get, is_idle):
        ends = [f"{word} {end:g}" for word, end in (("below", low), ("above", high)) if abs(end) != float("inf")]
        example = ", such as 0.05 for 5%" if high == 1 else ""
        raise lineup.fault(
            ("gates", index, key),
            f"no value can break `{key}: {getattr(gate, key):g}`, since {evaluation.lookup.label(gate.metric)} is never "
            f"{' or '.join(ends)}.\nSet it in the metric's own units{example}, or remove it.",
        )
