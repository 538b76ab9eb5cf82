"""Judging a build: its gates first, then the run to recommend, and then the Result and the history's entry."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from reportgen import tasks
from reportgen.history import HistoryEntry, HistoryFolder, Past
from reportgen.history.changes import test_set_changed, unchanged_files
from reportgen.history.entry import Acceptance
from reportgen.history.record import finish_entry, start_entry
from reportgen.history.trends import history_of
from reportgen.judge.assembling import assemble_result, with_test_sets
from reportgen.judge.build_id import build_id_of
from reportgen.judge.findings import find_all, most_serious_first
from reportgen.judge.gates import JudgedGates, gate_findings, judge_gates
from reportgen.judge.pick import picks_of
from reportgen.judge.summary import with_summary
from reportgen.judge.verdict import Absences, verdicts
from reportgen.measure.evaluation import Evaluation, MeanEvaluation, sets_lacked
from reportgen.result import Finding, GateResult, Result
from reportgen.sources.plan import BuildPlan


class Judged(NamedTuple):
    result: Result
    entry: HistoryEntry
    """What the history would gain."""


@dataclass(frozen=True)
class _Gated:
    """A test set, or the mean over several, once its gates have been judged."""

    evaluation: Evaluation
    gates: JudgedGates
    entry: HistoryEntry
    """It has no numbers and no outcome yet."""
    trend: Past
    """The earlier builds that the page shows."""


def judge_build(plan: BuildPlan, whole: Evaluation, history: HistoryFolder, acceptance: Acceptance) -> Judged:
    """Judge the one test set, or the mean over several together with each of them."""
    judge = _BuildJudge(plan, whole, history, acceptance, build_id_of(plan, whole))
    gated_sets = {name: judge.apply_gates(evaluation, {}) for name, evaluation in whole.sets.items()}
    gated_whole = judge.apply_gates(whole, {name: gated.entry for name, gated in gated_sets.items()})

    # One run is recommended for the whole build, so it must meet the limits on every test set.
    barred = gated_whole.gates.barred.union(*(gated.gates.barred for gated in gated_sets.values()))
    first_pick = next(iter(picks_of(whole, barred).values()), None)
    recommended = first_pick.run if first_pick else None

    sets = {name: judge.conclude(gated, barred, recommended, {}) for name, gated in gated_sets.items()}
    result, entry = judge.conclude(gated_whole, barred, recommended, sets)
    if plan.history:
        entry = with_summary(entry, result, whole, gated_whole.gates.trials)
    if isinstance(whole, MeanEvaluation):
        result = with_test_sets(result, {name: judged.result for name, judged in sets.items()}, whole.weights)
    return Judged(result, entry)


@dataclass(frozen=True)
class _BuildJudge:
    plan: BuildPlan
    whole: Evaluation
    history: HistoryFolder
    acceptance: Acceptance
    build_id: str

    def apply_gates(self, evaluation: Evaluation, set_entries: Mapping[str, HistoryEntry]) -> _Gated:
        """Judge the gates of one test set; or of the mean, given each set's entry."""
        day = self.plan.built.date()
        past = self.history.up_to(day)
        trend = self.history.before(day, self.build_id)
        if not set_entries:
            every_set = self.whole.sets.values() or [self.whole]
            fingerprints = {of_set.lineup.test_set: of_set.test_set.fingerprint for of_set in every_set}
            past = past.of_set(evaluation.lineup.test_set, fingerprints)
            trend = trend.of_set(evaluation.lineup.test_set, fingerprints)
        entry = start_entry(self.plan, evaluation, self.build_id, self.history, self.acceptance, set_entries)
        with evaluation.lineup.naming_the_set():
            gates = judge_gates(evaluation, past, entry, self.plan.recorded(evaluation.lineup.config))
        return _Gated(evaluation, gates, entry, trend)

    def conclude(self, gated: _Gated, barred: set[str], recommended: str | None, sets: Mapping[str, Judged]) -> Judged:
        """Make the Result and the entry of one test set; or of the mean, given each set's."""
        evaluation = gated.evaluation
        task = tasks.task_named(self.plan.config.task)
        picks = picks_of(evaluation, barred)
        judged_here = gated.gates.results(recommended)
        gates = [*_gates_of_sets(sets), *judged_here]
        findings = [
            *evaluation.findings,
            *find_all(evaluation, task.checks, picks.get(evaluation.positive)),
            *gate_findings(gated.gates, judged_here),
            *self.history.unread.values(),
            *_findings_of_sets(sets),
        ]
        gated_runs = dict.fromkeys(gate.run for gate in gates)
        stale_files = list(unchanged_files(gated.trend.builds, gated.entry, gated_runs))
        stated = verdicts(evaluation, picks, task.in_cases, _absences(evaluation, gates), stale_files)
        result = assemble_result(self.plan, evaluation, gated.entry, stated, gates, most_serious_first(findings))
        if not self.plan.history:
            return Judged(result, gated.entry)
        set_entries = {name: judged.entry for name, judged in sets.items()}
        entry = replace(gated.entry, sets=set_entries, standards=sorted(gated.gates.standards))
        entry = finish_entry(entry, result, evaluation, gated.gates.keys, gated.gates.to_pair, gated.gates.classes)
        return Judged(_with_history(result, entry, gated), entry)


def _absences(evaluation: Evaluation, gates: Sequence[GateResult]) -> Absences:
    """A run that a pattern merely fails to find counts as absent only if a gate needed it."""
    lineup = evaluation.lineup
    unjudged = dict.fromkeys(gate.run for gate in gates if gate.state in ("not judged", "let through"))
    lacking = sets_lacked(evaluation.infos, evaluation.sets)
    return Absences(
        missing=[*lineup.missing, *(run for run in unjudged if run not in lineup.names)],
        incomplete=[run for run in lacking if lineup.config.if_missing == "report" or run in unjudged],
    )


def _with_history(result: Result, entry: HistoryEntry, gated: _Gated) -> Result:
    evaluation = gated.evaluation
    past = gated.trend.builds
    # Under `time`, the rows are meant to be others every night.
    is_said = bool(result.timeline) or any(finding.code == "test-set-changed" for finding in result.findings)
    changed = test_set_changed(past[-1], entry, result.test_set.unit) if past and not is_said else ()
    named = [name for _, name in evaluation.lineup.config.named_metrics() if name in evaluation.definitions]
    history = history_of(result, entry, past, gated.gates.references, named, evaluation.definitions[evaluation.primary])
    return result.model_copy(update={"history": history, "findings": most_serious_first([*changed, *result.findings])})


def _gates_of_sets(sets: Mapping[str, Judged]) -> Iterator[GateResult]:
    for name, judged in sets.items():
        for gate in judged.result.gates:
            yield gate.model_copy(update={"test_set": name})


def _findings_of_sets(sets: Mapping[str, Judged]) -> Iterator[Finding]:
    """Yield the sets' findings. Each says which set it is about, unless it is said of them all."""
    by_set = [set(judged.result.findings) for judged in sets.values()]
    for name, judged in sets.items():
        for finding in judged.result.findings:
            if all(finding in findings for findings in by_set):
                yield finding
                continue
            opening = "" if finding.code == "gate-not-compared" else f"On “{name}”: "  # a gate names its set itself
            yield finding.model_copy(update={"message": opening + finding.message, "test_set": name})
