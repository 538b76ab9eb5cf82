"""Holding the gaps between a column's groups to `max_gap`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.common.arrays import Array
from reportgen.common.wording import figure, listed
from reportgen.judge.gates.checks import Check, places_for
from reportgen.measure.evaluation import SetEvaluation
from reportgen.result import Key, MetricValue, Slice
from reportgen.statistics.gaps import compare_groups

_MOST_TESTED_PAIRS = 20


@dataclass(frozen=True)
class GatedGroups:
    """One run's metric in the groups of one column."""

    evaluation: SetEvaluation
    key: Key
    """Of the whole test set."""
    groups: Sequence[Slice]
    anchors: Sequence[Slice]
    """The groups that every pair must hold: none, the reference, the gate's own value, or both."""

    @cached_property
    def rows(self) -> list[MetricValue]:
        """Of the groups in which the metric is defined."""
        rows = (self.evaluation.lookup.row(*self.key._replace(slice=group)) for group in self.groups)
        return [row for row in rows if row and row.value is not None]

    @property
    def skipped(self) -> list[Slice]:
        defined = {row.slice for row in self.rows}
        return [group for group in self.groups if group not in defined]

    def why_no_pair(self) -> str | None:
        if undefined := [group for group in self.anchors if group in self.skipped]:
            return f"it is undefined in “{undefined[0].value}”, which the others are set against"
        if len(self.rows) < 2:
            return "it is defined in fewer than two groups"
        if len(set(self.anchors)) < len(self.anchors):
            return "that is the reference group itself, so there is nothing to compare"
        return None

    def widest(self) -> tuple[MetricValue, MetricValue]:
        """Return the two groups furthest apart: the higher first, or else with the anchor second."""
        higher, lower = np.unravel_index(self._gaps(self._values, self._values).argmax(), self._is_covered.shape)
        pair = self.rows[higher], self.rows[lower]
        return (pair[1], pair[0]) if self.anchors and pair[0].slice == self.anchors[-1] else pair

    def check(self, allowed: float) -> Check:
        row, other = self.widest()
        value = row.value or 0.0
        other_value = other.value or 0.0
        gap = abs(value - other_value)
        places = places_for(value, allowed - gap)
        change = f"{figure(gap, places)} {'above' if value > other_value else 'below'}" if gap else "the same as"
        name = other.slice.value if other.slice else ""
        wording = f"{change} “{name}” ({figure(other_value, places)}), where a gap of {allowed:g} is allowed"
        if skipped := listed((f"“{group.value}”" for group in self.skipped), 5):
            wording += f"; it is undefined in {skipped}, which the gate skips"
        return Check(
            wording=wording,
            margin=allowed - gap,
            is_clear=lambda: self._is_any_clearly_past(allowed),
            doubt=self._why_cancelling(allowed) if gap <= allowed else None,
            worst_margin=allowed - self._widest_possible(),
        )

    @cached_property
    def _values(self) -> Array:
        return np.array([row.value for row in self.rows], float)

    @cached_property
    def _is_covered(self) -> Array:
        """For every two groups, whether the gate limits their gap."""
        covered = ~np.eye(len(self.rows), dtype=bool)
        for anchor in self.anchors:
            is_anchor = np.array([row.slice == anchor for row in self.rows])
            covered &= is_anchor[:, None] | is_anchor
        return covered

    def _gaps(self, firsts: Array, seconds: Array) -> Array:
        """Subtract each group's second figure from each other's first. A pair that is not covered gets minus infinity."""
        return np.where(self._is_covered, firsts[:, None] - seconds, -np.inf)

    def _widest_possible(self) -> float:
        """Return the widest gap that missing scores could make. A group that has no score at all could be anywhere."""
        doubts = self.evaluation.doubts
        if any(self.key._replace(slice=group) in doubts.spans for group in self.skipped):
            return np.inf
        lowest, highest = np.array([doubts.span(row.key, row.value or 0.0) for row in self.rows]).T
        return float(self._gaps(highest, lowest).max())

    def _is_any_clearly_past(self, allowed: float) -> bool:
        """Test the pairs past the limit whose intervals lie furthest apart, since the widest may be of tiny groups."""
        lows, highs = np.array([(row.low, row.high) for row in self.rows], float).T
        gaps = self._gaps(self._values, self._values)
        reach = np.nan_to_num(np.hypot((self._values - lows)[:, None], highs - self._values))
        past = np.argwhere(gaps > allowed)
        likeliest = past[np.argsort((reach - gaps)[gaps > allowed])[:_MOST_TESTED_PAIRS]]
        tally = self.evaluation.tallies[self.key.run]
        places = {part.slice: at for at, part in enumerate(tally.sliced.parts if tally.sliced else ())}
        pairs = [(places[self.rows[first].slice], places[self.rows[second].slice]) for first, second in likeliest]
        scope = replace(self.evaluation.scope, positives=[self.key.positive] if self.key.positive else [])
        (compared,) = compare_groups(scope, tally, pairs, [self.evaluation.definitions[self.key.metric]])
        is_clear = ~(compared.low <= allowed).reshape(len(pairs), -1).all(axis=1)
        return any(self._outlasts_swings(first, second, allowed) for first, second in likeliest[is_clear])

    def _outlasts_swings(self, first: int, second: int, allowed: float) -> bool:
        """Under `time`, say whether two groups' gap is further past the limit than it swings. With too few periods, it is."""
        over_time = self.evaluation.over_time
        if over_time is None:
            return True
        parts = (over_time.parts[self.rows[at].slice] for at in (first, second))
        margin = over_time.course(self.rows[first].key).margin_of_gap(*parts)
        return not self._values[first] - self._values[second] - allowed <= margin

    def _why_cancelling(self, allowed: float) -> str | None:
        """A mean gap is small also where each training has a wide one, now this way and now that."""
        if len(self.evaluation.tallies[self.key.run].repeats) < 2:
            return None
        by_repeat = np.array([self.evaluation.single(row.key).values_by_repeat() for row in self.rows]).T
        wide = sum(bool((self._gaps(values, values) > allowed).any()) for values in by_repeat)
        if 2 * wide > len(by_repeat):
            return f"that is an average, and {wide} of its {len(by_repeat)} repeats are past the limit"
        return None
