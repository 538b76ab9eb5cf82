"""Holding one number to `min`, `max` and `max_drop`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import scipy

from reportgen.common.wording import decimals, figure, listed
from reportgen.config import Gate
from reportgen.judge.gates.checks import MISSING_SCORES, Check, clearly_apart, is_short, places_for, worst_of
from reportgen.judge.gates.references import Reading, ReferenceFinder, References
from reportgen.measure.evaluation import Evaluation
from reportgen.metrics import Metric
from reportgen.result import MetricValue
from reportgen.statistics.contrast import ALPHA
from reportgen.statistics.doubts import Span
from reportgen.statistics.intervals import Z

TOO_FEW_UNITS = "it rests on so few independent cases that no shortfall could be clear"
ACCEPT_IF_SOUND = "If this build is sound, repeat it with `--accept`"

_ALPHA_FOR_ACCEPTED = 0.01
"""The test is made every night, so at the usual level a steady run would fail in one month of three."""
_ALPHA_FOR_PICKED = 0.0002
"""A later reference was moreover picked from many nights for being good."""


@dataclass(frozen=True)
class GatedNumber:
    """One of tonight's numbers, with a gate that covers it."""

    gate: Gate
    evaluation: Evaluation
    row: MetricValue
    value: float

    @property
    def metric(self) -> Metric:
        return self.evaluation.definitions[self.row.metric]

    @property
    def span(self) -> Span:
        return self.evaluation.doubts.span(self.row.key, self.value)

    @property
    def worst(self) -> float:
        return worst_of(self.metric, self.value, self.span)

    def check_limits(self) -> Iterator[Check]:
        """Check `min` and `max`. Of a metric that is best at 0, such as the bias, a lone `max` limits the size."""
        gate = self.gate
        if gate.min is not None:
            yield self._limit(gate.min, side=-1)
        if gate.max is not None and gate.min is None and self.metric.better == "zero" and self.value < 0:
            yield replace(self._limit(-gate.max, side=-1), wording=self._size_wording(gate.max))
        elif gate.max is not None:
            yield self._limit(gate.max, side=1)

    def check_against_baseline(self, baseline: str) -> Check:
        key = self.row.key
        lookup = self.evaluation.lookup
        if key.run == baseline:
            return Check(doubt="it is the baseline itself, so there is nothing to compare")
        other = lookup.row(*key._replace(run=baseline))
        if other is None:
            return Check(doubt=f"the baseline, “{baseline}”, is missing")
        if other.value is None:
            return Check(f"but for “{baseline}” it is undefined", -math.inf)
        comparison = lookup.comparison(*key)
        p_adjusted = comparison.p_adjusted if comparison and comparison.against == baseline else None
        is_worse = p_adjusted is not None and p_adjusted < ALPHA
        best_of_other = max([other.value, *self.evaluation.doubts.span(other.key, other.value)], key=self.metric.merit)
        reason = self.evaluation.doubts.reason(other.key)
        check = self._drop(other.value, f"“{baseline}”")
        return replace(
            check,
            is_clear=lambda: self._is_beyond_spread(check) or is_worse or self._leans_clearly_further(other),
            doubt=reason and f"the baseline is in doubt, since {reason}",
            worst_margin=self._margin(best_of_other, self.worst),
        )

    def check_against_baseline_apart(self, baseline: str) -> Check:
        """Check a run that is not ranked with the baseline, on what the two share."""
        comparison = self.evaluation.lookup.comparison(*self.row.key)
        if comparison is None or comparison.difference is None:
            return Check(doubt=f"it has no recent figure on rows or periods that the baseline, “{baseline}”, has too")
        check = self._drop(self.value - comparison.difference, f"“{baseline}”", ", on what they share")
        return replace(check, is_clear=lambda: comparison.verdict == "worse")

    def check_against_previous(self, finder: ReferenceFinder, references: References | None) -> list[Check]:
        """Check the drop from the standard, and from the last good night if that is another build."""
        if finder.tonight.accepts(self.row.run):
            return [self._accepting(finder, references)]
        if references is None:
            return [Check(doubt=f"no accepted build has this number to compare with. {ACCEPT_IF_SOUND}")]
        standard, last_good, unread = references
        if reason := finder.why_not_comparable(standard.build, finder.tonight):
            return [
                Check(self._change(standard.value, f"on {standard.build.day}"), doubt=f"{reason}. {ACCEPT_IF_SOUND}")
            ]
        checks = [self._against_reading(standard)]
        if last_good is not standard and self.metric.merit(last_good.value) > self.metric.merit(standard.value):
            checks.append(self._against_reading(last_good))
        if reason := finder.why_other_scale(standard, self.value):
            checks.append(Check(doubt=f"{reason}. {ACCEPT_IF_SOUND}"))
        if unread:
            files = f"{listed(unread, 2)} in the history cannot be read, and may hold a better reference"
            checks.append(Check(doubt=f"{files}. Restore that from a copy. {ACCEPT_IF_SOUND}"))
        return checks

    def why_never_clear(self) -> str | None:
        """Say so if no shortfall, however large, could be clear."""
        sets = self.evaluation.sets.values() or [self.evaluation.as_one_set()]
        are_few = not self.metric.is_logged and all(of_set.single(self.row.key).has_too_few_units for of_set in sets)
        return TOO_FEW_UNITS if are_few else None

    def _accepting(self, finder: ReferenceFinder, references: References | None) -> Check:
        wording = self._change(references.standard.value, f"on {references.standard.build.day}") if references else ""
        if not finder.can_be_accepted(self.row, self.worst):
            return Check(wording, doubt=MISSING_SCORES)
        return Check(wording, is_waived=True)

    def _limit(self, limit: float, side: int) -> Check:
        """`side` is 1 for a maximum and -1 for a minimum."""
        margin = side * (limit - self.value)
        bound, past = ("maximum", "above") if side > 0 else ("minimum", "below")
        how = (
            f"{figure(-margin, places_for(self.value, margin))} {past}"
            if is_short(margin, self.value)
            else "which meets"
        )
        check = Check(f"{how} the {bound} of {limit:g}", margin)
        return replace(
            check,
            is_clear=lambda: self._is_beyond_spread(check) or self._is_clearly_past(limit, side),
            worst_margin=min(side * (limit - end) for end in self.span),
        )

    def _size_wording(self, limit: float) -> str:
        margin = limit - abs(self.value)
        if is_short(margin, self.value):
            return f"whose size is {figure(-margin, places_for(self.value, margin))} above the maximum of {limit:g}"
        return f"whose size meets the maximum of {limit:g}"

    def _against_reading(self, reference: Reading) -> Check:
        is_same_set = reference.build.test_set_of(self.row.run) == self.evaluation.test_set.fingerprint
        check = self._drop(reference.value, f"on {reference.build.day}", "" if is_same_set else ", on another test set")

        def is_clear() -> bool:
            if self.metric.is_logged:
                return self._is_beyond_spread(check)
            return self._is_clearly_worse(reference, is_same_set)

        return replace(check, is_clear=is_clear, worst_margin=self._margin(reference.value, self.worst))

    def _is_clearly_worse(self, reference: Reading, is_same_set: bool) -> bool:
        alpha = _ALPHA_FOR_ACCEPTED if reference.is_accepted else _ALPHA_FOR_PICKED
        sums = reference.build.tally(self.row.key) if is_same_set and not self.evaluation.sets else None
        paired = self.evaluation.as_one_set().single(self.row.key).clearly_worse_than(sums, alpha) if sums else None
        is_worse = self._is_clearly_apart(reference, alpha) if paired is None else paired
        return is_worse or self._leans_clearly_further(reference.row)

    def _drop(self, other: float, name: str, remark: str = "") -> Check:
        margin = self._margin(other, self.value)
        return Check(
            f"{self._change(other, name, remark, margin)}, where a drop of {self.gate.max_drop:g} is allowed", margin
        )

    def _margin(self, reference: float, value: float) -> float:
        return (self.gate.max_drop or 0.0) - (self.metric.merit(reference) - self.metric.merit(value))

    def _change(self, other: float, name: str, remark: str = "", margin: float = 0.0) -> str:
        places = places_for(self.value, margin)
        drop = self.metric.merit(other) - self.metric.merit(self.value)
        change = f"{figure(abs(drop), places)} {'worse' if drop > 0 else 'better'} than" if drop else "the same as"
        return f"{change} {name} ({figure(other, max(places, decimals(other)))}{remark})"

    def _is_beyond_spread(self, check: Check) -> bool:
        """A logged number has an interval only from several trainings. Without one, any shortfall counts."""
        return self.metric.is_logged and -(check.margin or 0.0) > self.row.margin_of_error

    def _is_clearly_past(self, limit: float, side: int) -> bool:
        if self.metric.is_logged:
            return False
        if not self.evaluation.sets:
            return self.evaluation.as_one_set().single(self.row.key).clearly_past(limit, side)
        near_end = self.row.low if side > 0 else self.row.high
        return near_end is None or side * (near_end - limit) > 0

    def _is_clearly_apart(self, other: Reading, alpha: float) -> bool:
        """Test without pairing: by square-and-add or, should a wild row defeat that, by the intervals' not meeting."""
        strictness = float(scipy.special.ndtri(1 - alpha / 2)) / Z
        if clearly_apart(self.row, other.row, abs(self.value - other.value), strictness):
            return True
        side, far_end = (1, other.row.high) if self.value > other.value else (-1, other.row.low)
        return far_end is None or self._is_clearly_past(other.value + strictness * (far_end - other.value), side)

    def _leans_clearly_further(self, other: MetricValue) -> bool:
        """A metric that is best at a target has no sign-flip test to withstand a wild row, so its interval must."""
        best = self.metric.best_at
        if best is None or other.low is None or other.high is None:
            return False
        side = 1 if self.value > best else -1
        return self._is_clearly_past(best + side * max(best - other.low, other.high - best), side)
