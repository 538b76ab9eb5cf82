"""Judging one gate for one run: finding its numbers, and the checks and doubts that apply to each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from reportgen.common.wording import figure
from reportgen.config import Gate
from reportgen.config.slice_keys import GateSlice
from reportgen.history import HistoryEntry, Past
from reportgen.judge.gates import coverage
from reportgen.judge.gates.checks import Check, accepted, conclude, is_short, not_judged, places_for, rule_of
from reportgen.judge.gates.groups import GatedGroups
from reportgen.judge.gates.over_time import TimedNumber
from reportgen.judge.gates.references import ReferenceFinder, References, latest_accepted, why_fewer_repeats
from reportgen.judge.gates.values import ACCEPT_IF_SOUND, TOO_FEW_UNITS, GatedNumber
from reportgen.measure.evaluation import Evaluation
from reportgen.result import GateResult, Key, MetricValue, Slice
from reportgen.result.rows import ENDS_EARLY, NOT_FINITE
from reportgen.sources.lineup import Lineup

_UNSCORED = "no example there has a score in every run"


@dataclass
class GateJudge:
    """Judges gates on one test set, or on the mean over several."""

    lineup: Lineup
    evaluation: Evaluation
    past: Past
    tonight: HistoryEntry
    config: Mapping[str, Any]
    """Tonight's, as it is recorded."""
    references: dict[str, HistoryEntry] = field(default_factory=dict)
    """By run, the better of the two references of the first number that was judged against earlier builds."""
    standards: set[str] = field(default_factory=set)
    """The history files that have served as a standard."""

    def judge(self, index: int, gate: Gate, run: str) -> Iterator[GateResult]:
        """Yield a result for each class and slice. `index` is the gate's place in the config."""
        if reason := self._why_not_now(run):
            for positive in coverage.classes_of(self.evaluation, index, gate) or [None]:
                key = Key(run, gate.metric, positive)
                message = f"{self._subject(key)} ({rule_of(gate)}) was not judged: {reason}."
                yield not_judged(gate, self._draft(gate, key, None), message)
            return
        sliced = self.lineup.config.slices_of(gate)
        home = self.evaluation.home_of(run)
        if home is not self.evaluation and not sliced and gate.metric in home.definitions:
            yield from replace(self, evaluation=home).judge(index, gate, run)
            return
        for positive in coverage.classes_of(self.evaluation, index, gate):
            key = Key(run, gate.metric, positive)
            if self._lacks_a_set(run) or self.evaluation.lookup.row(*key) is None:
                yield self._absent(gate, key, self._why_absent(gate, run))
                continue
            if not sliced:
                yield from self._judge_limits(gate, key)
            for wanted in sliced:
                parts = coverage.slices_of(self.lineup, self.evaluation, index, wanted)
                if gate.limits_value:
                    for part in self._with_own_slices(gate, key, wanted, parts):
                        yield from self._judge_limits(gate, key._replace(slice=part))
                    yield from self._judge_gone_slices(gate, key, wanted, parts)
                if gate.max_gap is not None:
                    yield self._judge_gaps(gate, key, wanted)

    def judge_gone(self, index: int, gate: Gate, run: str, last_seen: date) -> Iterator[GateResult]:
        """Yield the results for a run that has a standard, and that tonight's build does not know."""
        for positive in coverage.classes_of(self.evaluation, index, gate):
            yield self._gone(gate, Key(run, gate.metric, positive), f"the build of {last_seen} had that run")

    def _why_not_now(self, run: str) -> str | None:
        """Under `time`, say why nothing about a run can be judged tonight."""
        timeline = self.evaluation.timeline
        if timeline is None:
            return None
        has_no_rows = run in timeline.apart and not any(
            info.rows for info in self.evaluation.every_info if info.name == run
        )
        is_idle = has_no_rows or run in timeline.stopped
        return timeline.why_halted() or (self.evaluation.doubts.of_runs[run] if is_idle else None)

    def _has_more_rows(self, key: Key) -> bool:
        """Under `time`, say whether a run has recent rows beyond those on which it is compared with others."""
        over_time = self.evaluation.over_time
        if over_time is None or key.run not in over_time.own or key.metric not in over_time.definitions:
            return False
        info = self.evaluation.infos.get(key.run)
        return info is None or not over_time.is_ranked_on_its_own_rows(key.run, info.rows)

    def _with_own_slices(self, gate: Gate, key: Key, wanted: GateSlice, parts: list[Slice]) -> list[Slice]:
        """Under `time`, add the slices that only the run's own rows have; and against earlier, those that have just gone."""
        over_time = self.evaluation.over_time
        if over_time is None or wanted.value is not None or key.run not in over_time.own:
            return parts
        own = over_time.slices_of(key.run, with_those_just_gone=gate.is_against_earlier)
        return list(dict.fromkeys([*parts, *(part for part in own if part.column == wanted.column)]))

    def _judge_limits(self, gate: Gate, key: Key) -> Iterator[GateResult]:
        """A limit that needs no other run holds for all of a run's recent rows, and not just for those that it shares."""
        gate = gate.model_copy(update={"max_gap": None})
        shared_row = self.evaluation.lookup.row(*key)
        if self.evaluation.over_time is None or not self._has_more_rows(key):
            yield self._judge_value(gate, key, shared_row)
            return
        is_relative = gate.is_against_baseline or gate.is_against_previous
        alone = gate.model_copy(update={"max_drop": None}) if is_relative else gate
        if alone.limits_value:
            yield self._judge_value(alone, key, self.evaluation.over_time.own_row(key))
        if is_relative:
            yield self._judge_value(gate.model_copy(update={"min": None, "max": None}), key, shared_row)

    def _judge_value(self, gate: Gate, key: Key, row: MetricValue | None) -> GateResult:
        if row is None:
            usual = "it has no recent rows there to judge" if self.evaluation.timeline else _UNSCORED
            reason = self.evaluation.doubts.reason(key) or usual
            return self._absent(gate, key, reason)
        if row.value is None:
            return self._undefined(gate, row)
        number = self._number(gate, row, row.value)
        checks = [*self._doubts(key), *number.check_limits()]
        if gate.is_against_previous:
            checks += self._against_previous(number)
        elif gate.is_against_baseline:
            checks.append(self._against_baseline(number))
        elif gate.is_against_earlier:
            assert isinstance(number, TimedNumber)
            checks += number.check_against_earlier()
        if gate.only_if_clear and any(is_short(check.margin, row.value) for check in checks):
            checks.append(Check(doubt=number.why_never_clear()))
        return self._concluded(gate, row, checks)

    def _number(self, gate: Gate, row: MetricValue, value: float) -> GatedNumber:
        evaluation = self.evaluation
        if evaluation.over_time and evaluation.timeline and row.metric in evaluation.over_time.definitions:
            return TimedNumber(gate, evaluation, row, value, evaluation.over_time, evaluation.timeline)
        return GatedNumber(gate, evaluation, row, value)

    def _against_baseline(self, number: GatedNumber) -> Check:
        if gone := self.lineup.lost_baseline:
            return Check(doubt=f"“{gone}”, the baseline of earlier builds, is gone. Name one with `baseline`")
        baseline = self.lineup.intended_baseline
        if baseline in self.lineup.apart:
            return Check(
                doubt=f"the baseline, “{baseline}”, shares no recent period with it. Name another with `baseline`"
            )
        if number.row.run in self.lineup.apart:
            return number.check_against_baseline_apart(baseline)
        if baseline not in self.lineup.missing and baseline not in self.evaluation.infos:
            return Check(doubt=f"the baseline, “{baseline}”, was tested on another test set")
        if baseline in self.lineup.without_predictions and not number.metric.is_logged:
            return Check(doubt=f"the baseline, “{baseline}”, kept no predictions")
        return number.check_against_baseline(baseline)

    def _against_previous(self, number: GatedNumber) -> list[Check]:
        finder = ReferenceFinder(number.gate, number.row.key, number.metric, self.tonight, self.config)
        references: References | None = finder.find(self.past)
        if references:
            better = max(
                references.last_good, references.standard, key=lambda reading: number.metric.merit(reading.value)
            )
            self.references.setdefault(number.row.run, better.build)
            self.standards.add(self.past.name_of(references.standard.build))
        return number.check_against_previous(finder, references)

    def _judge_gone_slices(self, gate: Gate, key: Key, wanted: GateSlice, parts: list[Slice]) -> Iterator[GateResult]:
        standard = latest_accepted(self.past, key.run) if gate.is_against_previous and wanted.value is None else None
        for part in standard.slices_of(key, wanted.column) if standard else ():
            if standard and part not in parts:
                yield self._gone(gate, key._replace(slice=part), f"the build of {standard.day} had that slice")

    def _judge_gaps(self, gate: Gate, key: Key, wanted: GateSlice) -> GateResult:
        allowed = gate.max_gap or 0.0
        gate = gate.model_copy(update=dict.fromkeys(["min", "max", "max_drop"]))
        named = None if wanted.value is None else Slice(wanted.column, wanted.value)
        anchors = list(filter(None, [named, coverage.stated_reference(self.lineup, self.evaluation, wanted.column)]))
        groups = GatedGroups(
            self.evaluation.as_one_set(), key, coverage.groups_of(self.evaluation, wanted.column), anchors
        )
        if reason := "it is not ranked with the others" if key.run in self.lineup.apart else groups.why_no_pair():
            draft = self._draft(gate, key, None).model_copy(update={"gaps_in": wanted.column})
            return not_judged(gate, draft, f"{self._subject(key)} by “{wanted.column}” was not judged: {reason}.")
        row, _ = groups.widest()
        in_doubt = self.evaluation.doubts.of_slices
        checks = [Check(doubt=in_doubt[group]) for group in groups.groups if group in in_doubt]
        checks += [*self._doubts(key), groups.check(allowed)]
        if gate.only_if_clear and is_short(checks[-1].margin, row.value):
            checks += [Check(doubt=TOO_FEW_UNITS)] if self.evaluation.as_one_set().single(key).has_too_few_units else []
        return self._concluded(gate, row, checks).model_copy(
            update={"gaps_in": wanted.column, "skipped": [group.value for group in groups.skipped]}
        )

    def _doubts(self, key: Key) -> Iterator[Check]:
        """Yield what is in doubt about a number whatever its limits."""
        if reason := self.evaluation.doubts.reason(key):
            yield Check(doubt=reason)
        standard = None if self.tonight.accepts(key.run) else latest_accepted(self.past, key.run)
        if standard and (reason := why_fewer_repeats(standard, self.tonight, key.run)):
            yield Check(doubt=f"{reason}. {ACCEPT_IF_SOUND}")

    def _concluded(self, gate: Gate, row: MetricValue, checks: list[Check]) -> GateResult:
        value = row.value or 0.0
        opening = f"{self._subject(row.key)} is {figure(value, places_for(value, *(check.margin for check in checks)))}"
        return conclude(gate, self._draft(gate, row.key, value), opening, checks, row.margin_of_error)

    def _undefined(self, gate: Gate, row: MetricValue) -> GateResult:
        """An undefined number fails, unless it may be merely unknown, or is of a value too rare for its own slice."""
        if row.reason in (NOT_FINITE, ENDS_EARLY) or (row.slice and row.slice in self.evaluation.as_one_set().lumped):
            return self._absent(gate, row.key, row.reason or "it is undefined")
        message = f"{self._subject(row.key)} is undefined ({row.reason}), so the gate fails."
        return self._draft(gate, row.key, None).model_copy(update={"message": message})

    def _gone(self, gate: Gate, key: Key, history: str) -> GateResult:
        if self.tonight.accepts(key.run):
            message = f"{self._subject(key)} is gone: {history}. That was accepted."
            return accepted(self._draft(gate, key, None), message)
        return self._absent(gate, key, f"{history}, and this one lacks it. If that is meant, repeat it with `--accept`")

    def _absent(self, gate: Gate, key: Key, reason: str) -> GateResult:
        return not_judged(gate, self._draft(gate, key, None), f"{self._subject(key)} was not judged: {reason}.")

    def _lacks_a_set(self, run: str) -> bool:
        return run in self.evaluation.infos and any(run not in of_set.infos for of_set in self.evaluation.sets.values())

    def _why_absent(self, gate: Gate, run: str) -> str:
        if self._lacks_a_set(run):
            return "the run lacks a test set"
        if run in self.lineup.without_predictions:
            return "the run kept no predictions"
        if run not in self.evaluation.infos:
            return (
                "it was tested on an earlier test set" if run in self.lineup.on_earlier_sets else "the run is missing"
            )
        if self.evaluation.sets:
            return "not every test set holds that class"
        if gate.positive or not self.lineup.gated_classes:
            return "the truth does not hold that class"
        return "the truth no longer holds that class, which earlier builds judged. Name a class with `positive`"

    def _draft(self, gate: Gate, key: Key, value: float | None) -> GateResult:
        """Make a failed result with no message, for the caller to fill in."""
        rule = rule_of(gate)
        return GateResult(**key._asdict(), rule=rule, passed=False, value=value, margin=None, message="", judged=True)

    def _subject(self, key: Key) -> str:
        subject = f"“{key.run}”: {self.evaluation.lookup.label(key.metric, key.positive)}"
        if key.slice:
            subject += f" in “{key.slice}”"
        if self.lineup.test_set:
            subject += f" on “{self.lineup.test_set}”"
        return f"{subject} averaged over the test sets" if self.evaluation.sets else subject
