"""Why a metric fell: splitting the fall into a change in the mix of slices, and a fall within each (Kitagawa 1955)."""

from collections.abc import Sequence

import numpy as np

from reportgen.common.arrays import Array, ratio
from reportgen.result import Slice
from reportgen.result.timeline import Cause, SliceMove
from reportgen.statistics import jackknife
from reportgen.statistics.course import Course
from reportgen.tally import Sums
from reportgen.tally.periods import EARLIER

_MOST = 0.6  # of the fall
_MOST_NAMED = 3
_TIMES_THE_REST = 2
"""Slices are named only if they fell this many times as far as the rest."""


def find_cause(course: Course, column: int, slicings: Sequence[dict[Slice, int]]) -> Cause | None:
    """Explain the fall from the earlier periods to a column of the view. Each slicing has its slices' parts.

    Of several explanations, the one wins that blames most of the fall on the fewest cases.
    """
    causes = (_Split(course, column, parts).cause() for parts in slicings if len(parts) > 1)
    return max(filter(None, causes), key=_sharpness, default=None)


def _sharpness(cause: Cause) -> float:
    blamed = 0.0 if cause.kind == "mix" else sum(move.recent_share for move in cause.slices)
    return min(cause.share, 1.0) - blamed


class _Split:
    """One column's slices, in the earlier periods and now. Its arrays have an entry for each slice."""

    def __init__(self, course: Course, column: int, parts: dict[Slice, int]) -> None:
        self._course = course
        self._column = column
        self._slices = list(parts)
        self._parts = list(parts.values())
        self._earlier_shares, earlier = self._per_case(EARLIER)
        self._shares, self._now = self._per_case(column)
        # A new slice has no past, so all that it does is a change of the mix.
        self._earlier = {name: _either(self._earlier_shares > 0, earlier[name], self._now[name]) for name in earlier}

    def cause(self) -> Cause | None:
        value = self._course.levels.value[0]
        fall = float(np.diff(self._course.metric.merit(value[[self._column, EARLIER]])).item())
        remixed = _weighted(self._earlier, self._shares)
        before, between, after = (
            self._merit(_added(sums)).item()
            for sums in (_weighted(self._earlier, self._earlier_shares), remixed, _weighted(self._now, self._shares))
        )
        if not _MOST * fall <= before - after <= fall / _MOST:
            return None  # it is in how the slices rank against each other, as an AUC's can be
        if before - between >= _MOST * (before - after):
            blame = (self._shares - self._earlier_shares) * (
                before - np.nan_to_num(self._merit(self._earlier), nan=before)
            )
            return Cause(
                kind="mix", share=(before - between) / (before - after), slices=[self._move(int(blame.argmax()))]
            )
        now = _weighted(self._now, self._shares)
        one_changed = {name: sums.sum(axis=0) - sums + now[name] for name, sums in remixed.items()}
        blame = np.nan_to_num(between - self._merit(one_changed))
        return self._within(blame * ratio(between - after, blame.sum()) / (before - after))

    def _within(self, blame: Array) -> Cause | None:
        order = np.argsort(-blame, kind="stable")[:_MOST_NAMED]
        for count in range(1, len(order) + 1):
            share = float(blame[order[:count]].sum())
            cases = float(self._shares[order[:count]].sum())
            if share >= _MOST:
                stands_out = cases < 1 - 1e-9 and share * (1 - cases) > _TIMES_THE_REST * (blame.sum() - share) * cases
                return (
                    Cause(kind="within", share=share, slices=list(map(self._move, order[:count])))
                    if stands_out
                    else None
                )
        return None

    def _per_case(self, column: int) -> tuple[Array, Sums]:
        """Give each slice's share of the cases, and its sums for one case."""
        totals = {name: sums[self._parts, column] for name, sums in self._course.view.totals.items()}
        weight = totals["total"]
        return weight / weight.sum(), _weighted(totals, np.nan_to_num(ratio(1, weight)))

    def _merit(self, sums: Sums) -> Array:
        course = self._course
        classes = course.view.scope([course.positive] if course.positive else []).classes
        values = jackknife.evaluate(course.metric, {name: array[:, None] for name, array in sums.items()}, classes)
        return course.metric.merit(values[:, 0, 0])

    def _move(self, at: int) -> SliceMove:
        earlier, recent = self._course.levels.value[self._parts[at], [EARLIER, self._column]].tolist()
        return SliceMove(
            slice=self._slices[at],
            earlier=None if np.isnan(earlier) else earlier,
            recent=None if np.isnan(recent) else recent,
            earlier_share=float(self._earlier_shares[at]),
            recent_share=float(self._shares[at]),
        )


def _weighted(sums: Sums, weights: Array) -> Sums:
    return {name: (array.T * weights).T for name, array in sums.items()}


def _added(sums: Sums) -> Sums:
    return {name: array.sum(axis=0, keepdims=True) for name, array in sums.items()}


def _either(is_first: Array, first: Array, second: Array) -> Array:
    return np.where(is_first, first.T, second.T).T
