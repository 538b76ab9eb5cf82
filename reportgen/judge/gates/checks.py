"""Holding one number to a gate's limits, and saying how it went."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from reportgen.config import Gate, Job
from reportgen.config.record import recorded
from reportgen.judge.evaluation import Evaluation
from reportgen.judge.history import HistoryEntry, Past
from reportgen.judge.history.folder import Reference
from reportgen.result import GateResult, Key, MetricValue, Slice
from reportgen.result.model import GATE_SLACK
from reportgen.wording import decimals, figure, listed


@dataclass(frozen=True)
class _Check:
    """One limit. It is broken by a `margin` below 0, and else not judged if there is a `doubt`."""

    wording: str = ""
    margin: float | None = None
    is_clear: Callable[[], bool] = lambda: True
    doubt: str | None = None


def rule_of(gate: Gate, *keys: str) -> str:
    """The gate's limits in words, or those of the given keys."""
    other = "baseline" if gate.against == "baseline" else "previous build"
    forms = {"min": "minimum {:g}", "max": "maximum {:g}", "max_drop": f"at most {{:g}} worse than the {other}"}
    forms["max_gap"] = "at most {:g} from the reference group"
    limits = {key: getattr(gate, key) for key in keys or forms}
    return " and ".join(forms[key].format(limit) for key, limit in limits.items() if limit is not None)


@dataclass(frozen=True)
class GateJudge:
    job: Job
    evaluation: Evaluation
    past: Past

    def reference(self, gate: Gate, key: Key) -> Reference:
        """Builds that defined the metric otherwise are passed over, unless there are no others."""
        test_set = None if gate.across_test_sets else self.evaluation.test_set.fingerprint
        alike = self.past.reference(key, test_set, lambda build: not self._redefined(build, key.metric))
        return alike if alike.builds else self.past.reference(key, test_set)

    def _redefined(self, build: HistoryEntry, metric: str) -> str | None:
        return build.redefining_key(self.evaluation.definitions[metric], self._config)

    @cached_property
    def _config(self) -> dict[str, Any]:
        return recorded(self.job)

    def result(self, gate: Gate, key: Key) -> GateResult:
        where = f" in “{key.slice}”" if key.slice else ""
        where += f" on “{self.job.test_set}”" if self.job.test_set else ""
        where += " averaged over the test sets" if self.job.sets else ""
        subject = f"“{key.run}”: {self.evaluation.lookup.label(key.metric, key.positive)}{where}"
        row = self.evaluation.lookup.row(*key)
        base = GateResult(
            **key._asdict(),
            rule=rule_of(gate),
            passed=False,
            value=row and row.value,
            margin=None,
            message="",
            judged=True,
        )
        if row is None:
            return self._not_judged(gate, base, f"{subject} was not judged: {self._why_absent(gate, key)}.")
        if row.value is None and (key.slice in self.evaluation.lumped or self._is_one_of_few(gate, key)):
            return self._not_judged(gate, base, f"{subject} was not judged: it is undefined ({row.reason}).")
        if row.value is None:
            return base.model_copy(update={"message": f"{subject} is undefined ({row.reason}), so the gate fails."})
        checks = list(self._checks(gate, row, row.value))
        margins = [check.margin for check in checks if check.margin is not None and math.isfinite(check.margin)]
        missed = [check for check in checks if (check.margin or 0) < -GATE_SLACK * max(abs(row.value), 1.0)]
        logged = self.evaluation.lookup.info[key.metric].is_logged
        failed = [
            check
            for check in missed
            if not gate.only_if_clear or (_beyond_spread(row, check) if logged else check.is_clear())
        ]
        start = f"{subject} is {figure(row.value, _places(row.value, *margins))}"
        told = "; ".join(check.wording for check in failed or checks if check.wording)
        message, doubts = f"{start}, {told}." if told else f"{start}.", [check.doubt for check in checks if check.doubt]
        if missed and not failed and not logged and self._has_too_few_units(key):
            doubts.append("it rests on so few independent cases that no shortfall could be clear")
        if any(run.name == key.run and run.source.stale for run in self.job.runs):
            doubts.append("its newest job did not finish, so these are older predictions")
        base = base.model_copy(update={"margin": min(margins, default=None)})
        if doubts and not failed:
            return self._not_judged(gate, base, f"{message} The gate was not judged: {doubts[0]}.")
        message += " That could be chance, so the gate passes." if missed and not failed else ""
        return base.model_copy(update={"passed": not failed, "message": message})

    def _has_too_few_units(self, key: Key) -> bool:
        return all(own.single(key).has_too_few_units for own in self.evaluation.sets.values() or [self.evaluation])

    def _clearly_past(self, key: Key, limit: float, side: int) -> bool:
        if not self.evaluation.sets:
            return self.evaluation.single(key).clearly_past(limit, side)
        row = self.evaluation.lookup.row(*key)
        near = None if row is None else row.low if side > 0 else row.high
        return near is None or side * (near - limit) > 0

    def _is_one_of_few(self, gate: Gate, key: Key) -> bool:
        """A small group, like a rare value, often lacks a class, which is no fault of the run."""
        return gate.max_gap is not None and self.evaluation.lookup.value(*key._replace(slice=None)) is not None

    def _not_judged(self, gate: Gate, base: GateResult, message: str) -> GateResult:
        first_night = gate.against == "previous" and self.past.is_empty
        fails = gate.if_not_judged == "fail" and not (first_night and base.value is not None)
        if fails:
            message += " `if_not_judged` makes that a failure"
            message += "; if this build is sound, repeat it with `--accept`." if gate.against == "previous" else "."
        return base.model_copy(update={"passed": not fails, "judged": False, "message": message})

    def _why_absent(self, gate: Gate, key: Key) -> str:
        last = self.past.last_good
        if key.slice and self.evaluation.lookup.row(*key._replace(slice=None)) and last:
            return f"the build of {last.day} had that slice on the same rows, and this one lacks it"
        if key.run in self.evaluation.tallies and (self.job.sets or gate.positive or not self.job.gated_classes):
            return "not every test set holds that class" if self.job.sets else "the truth does not hold that class"
        if key.run in self.evaluation.infos and key.run not in self.evaluation.tallies:
            return "the run lacks a test set"
        if key.run in self.evaluation.tallies:
            return "the truth no longer holds that class, which earlier builds judged. Name a class with `positive`"
        if key.run in self.job.names or last is None:
            return "the run is missing"
        return f"the build of {last.day} had that run, and this one lacks it"

    def _checks(self, gate: Gate, row: MetricValue, value: float) -> Iterator[_Check]:
        if gate.min is not None:
            yield self._limit(row.key, value, gate.min, -1)
        if gate.max is not None:
            yield self._limit(row.key, value, gate.max, 1)
        if gate.max_gap is not None and row.slice:
            yield from self._gap(gate, row, value, self.evaluation.references[row.slice.column], gate.max_gap)
        if gate.max_drop is not None and gate.against == "baseline":
            yield self._against_baseline(row.key, value, gate.max_drop)
        elif gate.max_drop is not None:
            yield self._against_previous(gate, row, value, gate.max_drop)

    def _limit(self, key: Key, value: float, limit: float, side: int) -> _Check:
        """`side` is 1 for a maximum and -1 for a minimum."""
        margin, (bound, past) = side * (limit - value), ("maximum", "above") if side > 0 else ("minimum", "below")
        wording = f"{figure(-margin, _places(value, margin))} {past}" if margin < -GATE_SLACK else "which meets"
        return _Check(f"{wording} the {bound} of {limit:g}", margin, lambda: self._clearly_past(key, limit, side))

    def _gap(self, gate: Gate, row: MetricValue, value: float, reference: Slice, allowed: float) -> Iterator[_Check]:
        other = self.evaluation.lookup.row(*row.key._replace(slice=reference))
        if row.slice == reference:
            if not gate.limits_value:
                yield _Check(doubt="it is the reference group itself, so there is nothing to compare")
            return
        if other is None or other.value is None:
            yield _Check(doubt=f"it is undefined in the reference group, “{reference.value}”")
            return
        theirs, margin = other.value, allowed - abs(value - other.value)
        places, side = _places(value, margin), "above" if value > theirs else "below"
        change = f"{figure(abs(value - theirs), places)} {side}" if value != theirs else "the same as"

        def is_clear() -> bool:
            """Whether the gap's interval lies beyond the limit."""
            gap = next((gap for gap in self.evaluation.gaps if gap.key == row.key), None)
            if gap and gap.low is not None and gap.high is not None:
                return max(gap.low, -gap.high) > allowed
            return self._clearly_apart(row, other)

        wording = f"{change} “{reference.value}” ({figure(theirs, places)}), where a gap of {allowed:g} is allowed"
        yield _Check(wording, margin, is_clear, self._cancelling(row.key, other.key, allowed) if margin >= 0 else None)

    def _cancelling(self, group: Key, reference: Key, allowed: float) -> str | None:
        """A mean gap is small also where each training has a wide one, now this way and now that."""
        if not self.evaluation.tallies[group.run].repeats[1:]:
            return None
        ours, theirs = (self.evaluation.single(key).values_by_repeat() for key in (group, reference))
        wide = int((abs(ours - theirs) > allowed).sum())
        return (
            f"that is an average, and {wide} of its {len(ours)} repeats are past the limit"
            if 2 * wide > len(ours)
            else None
        )

    def _against_baseline(self, key: Key, value: float, allowed: float) -> _Check:
        baseline, lookup = self.job.intended_baseline, self.evaluation.lookup
        if key.run == baseline:
            return _Check(doubt="it is the baseline itself, so there is nothing to compare")
        if (other := lookup.row(*key._replace(run=baseline))) is None:
            return _Check(doubt=f"the baseline, “{baseline}”, is missing")
        if other.value is None:
            return _Check(f"but for “{baseline}” it is undefined", -math.inf)
        comparison = lookup.comparison(*key)
        check, worse = (
            self._drop(key, value, other.value, f"“{baseline}”", allowed),
            comparison and comparison.verdict == "worse",
        )
        return replace(check, is_clear=lambda: worse or self._leans_clearly_further(key, value, other))

    def _against_previous(self, gate: Gate, row: MetricValue, value: float, allowed: float) -> _Check:
        builds, unread = self.reference(gate, row.key)
        checks = [self._against_build(row, value, build, allowed) for build in builds]
        check = min(checks, key=lambda one: one.margin or 0.0) if checks else self._no_reference(row, value)
        if unread:
            files = listed(unread, 2)
            return replace(check, doubt=f"{files} in the history cannot be read, and may hold a better reference")
        return check

    def _against_build(self, row: MetricValue, value: float, build: HistoryEntry, allowed: float) -> _Check:
        other = build.row(row.key)
        if other is None or other.value is None:
            return _Check(doubt=f"the build of {build.day} has no such value to compare")

        if setting := self._redefined(build, row.metric):
            return _Check(doubt=f"`{setting}` has changed since the build of {build.day}")

        def is_clear() -> bool:
            sums = build.tally(row.key) if build.test_set == self.evaluation.test_set.fingerprint else None
            paired = self.evaluation.single(row.key).clearly_worse_than(sums) if sums else None
            clear = self._clearly_apart(row, other) if paired is None else paired
            return clear or self._leans_clearly_further(row.key, value, other)

        return replace(self._drop(row.key, value, other.value, f"on {build.day}", allowed), is_clear=is_clear)

    def _no_reference(self, row: MetricValue, value: float) -> _Check:
        for build in self.past.reference(row.key, None).builds[:1]:
            other = build.row(row.key)
            wording = self._change(row.key, value, other.value, f"on {build.day}") if other and other.value else ""
            doubt = f"the build of {build.day} had another test set (`across_test_sets: true` would judge it)"
            return _Check(wording, doubt=doubt)
        if self.past.last_good:
            return _Check(doubt="no earlier build whose gates passed has a run of this name")
        if self.past.of_other_sets:
            return _Check(doubt="no earlier build whose gates passed has a test set of this name")
        return _Check(doubt="no earlier build has passed, so there is nothing to compare yet")

    def _drop(self, key: Key, value: float, other: float, name: str, allowed: float) -> _Check:
        merit = self.evaluation.lookup.info[key.metric].merit
        margin = allowed - (merit(other) - merit(value))
        return _Check(
            f"{self._change(key, value, other, name, margin)}, where a drop of {allowed:g} is allowed", margin
        )

    def _change(self, key: Key, value: float, other: float, name: str, margin: float = 0.0) -> str:
        merit, places = self.evaluation.lookup.info[key.metric].merit, _places(value, margin)
        drop = merit(other) - merit(value)
        change = f"{figure(abs(drop), places)} {'worse' if drop > 0 else 'better'} than" if drop else "the same as"
        return f"{change} {name} ({figure(other, max(places, decimals(other)))})"

    def _leans_clearly_further(self, key: Key, value: float, other: MetricValue) -> bool:
        """A metric that is best at 0 has no sign-flip test to withstand a wild row, so its interval must."""
        if self.evaluation.definitions[key.metric].better != "zero" or other.low is None or other.high is None:
            return False
        side = 1 if value > 0 else -1
        return self._clearly_past(key, side * max(-other.low, other.high), side)

    def _clearly_apart(self, now: MetricValue, then: MetricValue) -> bool:
        """Where they cannot be paired: by square-and-add, or, should a wild row defeat that, by not overlapping."""
        if now.value is None or then.value is None or now.low is None or now.high is None:
            return True
        side, far = (1, then.high) if now.value > then.value else (-1, then.low)
        if far is None:
            return True
        near = now.low if side > 0 else now.high
        apart = abs(now.value - then.value) > math.hypot(near - now.value, far - then.value)
        return apart or self._clearly_past(now.key, far, side)


def _beyond_spread(row: MetricValue, check: _Check) -> bool:
    """A logged number has an interval only from several trainings. Without one, any shortfall counts."""
    return row.low is None or row.high is None or -(check.margin or 0) > (row.high - row.low) / 2


def _places(value: float, *margins: float) -> int:
    """Enough decimals to show any shortfall."""
    short = [1 - math.floor(math.log10(-margin)) for margin in margins if margin < -GATE_SLACK]
    return min(max([decimals(value), *short]), 8)
