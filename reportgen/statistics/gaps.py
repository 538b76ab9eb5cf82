"""Every two groups of a column, within one run: the same contrast as that of two runs."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from reportgen.common.arrays import Array, chunks, ratio
from reportgen.metrics import Metric
from reportgen.result import Gap, Slice
from reportgen.statistics.contrast import ALPHA, Contrast, contrast, holm
from reportgen.statistics.intervals import Estimate
from reportgen.statistics.scope import Scope
from reportgen.tally import ON_A_GRID, RunTally

_PAIRS_AT_ONCE = 200

Pair = tuple[int, int]
"""The places of two groups among a tally's slices."""


class PairedGroups(NamedTuple):
    """The first group of each pair against the second. The arrays are shaped (pair, class)."""

    difference: Array
    low: Array
    high: Array
    p: Array
    ratio: Array
    ratio_low: Array
    ratio_high: Array


def gaps_between_groups(
    scope: Scope, metrics: Sequence[Metric], references: Mapping[str, Slice]
) -> tuple[list[Gap], list[Gap]]:
    """Return each group's gap from its reference, and the widest gaps between any two. `scope` is of the slices."""
    from_reference: list[Gap] = []
    widest: list[Gap] = []
    for run in scope.runs:
        columns = [_Column.of(scope, run, metrics, reference) for reference in references.values()]
        for metric in metrics:
            for column in filter(None, columns):
                from_reference += column.from_reference(metric)
                widest += column.widest(metric)
    return from_reference, widest


def compare_groups(scope: Scope, run: RunTally, pairs: Sequence[Pair], metrics: Sequence[Metric]) -> list[PairedGroups]:
    """Compare the pairs on each metric.

    Two slices share no row, so their intervals are squared and added; unless a group of rows or a training spans both.
    """
    has_groups = scope.test_set.groups is not None or ON_A_GRID in run.whole
    is_linked = scope.intervals and (has_groups or run.trainings > 1)
    test_set = scope.test_set.model_copy(update={"mode": "same" if is_linked else "separate"})
    scope = replace(scope, test_set=test_set, runs={"": run}, classical=(), sliced=True, matched=True, kept=None)
    # A gap has a sign but no better side, and the sign-flip test needs the same rows on both.
    signed = [replace(metric, better="higher", target=None, smooth=False) for metric in metrics]
    if not is_linked:
        return [_compare_apart(scope, np.array(pairs), metric) for metric in signed]
    batches = [_compare_linked(scope, pairs[batch], signed) for batch in chunks(len(pairs), _PAIRS_AT_ONCE)]
    return [PairedGroups(*map(np.concatenate, zip(*parts, strict=True))) for parts in zip(*batches, strict=True)]


@dataclass(frozen=True)
class _Column:
    """Every two groups of one column, for one run. The pairs with the reference come first, and have it second."""

    scope: Scope
    run: str
    groups: Sequence[Slice]
    """The reference is the first."""
    pairs: Sequence[Pair]
    compared: Mapping[str, PairedGroups]
    adjusted: Mapping[str, Array]
    """Holm's correction runs over the pairs, metrics and classes, so another run or column changes nothing here."""

    @classmethod
    def of(cls, scope: Scope, run: str, metrics: Sequence[Metric], reference: Slice) -> "_Column | None":
        """Return None if the column has only one group."""
        places = {part.slice: at for at, part in enumerate(scope.parts) if part.slice}
        groups = [reference, *(part for part in places if part.column == reference.column and part != reference)]
        pairs = [(second, first) for first, second in combinations(range(len(groups)), 2)]
        if not pairs or not metrics:
            return None
        tally = scope.runs[run].only_slices([places[group] for group in groups])
        compared = compare_groups(scope, tally, pairs, metrics)
        p = np.concatenate([found.p for found in compared], axis=1)
        ends = np.cumsum([found.p.shape[1] for found in compared])
        adjusted = np.split(holm(p.ravel()).reshape(p.shape), ends[:-1], axis=1)
        names = [metric.name for metric in metrics]
        return cls(
            scope, run, groups, pairs, dict(zip(names, compared, strict=True)), dict(zip(names, adjusted, strict=True))
        )

    def from_reference(self, metric: Metric) -> Iterator[Gap]:
        for pair in range(len(self.groups) - 1):
            for view in range(len(self.scope.views(metric))):
                yield self._gap(metric, pair, view)

    def widest(self, metric: Metric) -> Iterator[Gap]:
        """Yield the widest gap for each class, and the widest clear one if that is another. The higher group is first."""
        for view, differences in enumerate(self.compared[metric.name].difference.T):
            sizes = np.nan_to_num(np.abs(differences), nan=-1.0)
            clear_sizes = np.where(self.adjusted[metric.name][:, view] < ALPHA, sizes, -1.0)
            for pair in dict.fromkeys(int(among.argmax()) for among in (sizes, clear_sizes) if among.max() >= 0):
                gap = self._gap(metric, pair, view)
                yield gap if differences[pair] >= 0 else _turned_round(gap)

    def _gap(self, metric: Metric, pair: int, view: int) -> Gap:
        columns = self.compared[metric.name]._asdict() | {"p_adjusted": self.adjusted[metric.name]}
        numbers = {name: float(values[pair, view]) for name, values in columns.items()}
        group, other = self.pairs[pair]
        return Gap(
            run=self.run,
            positive=self.scope.views(metric)[view],
            metric=metric.name,
            slice=self.groups[group],
            reference=self.groups[other],
            test_set=None,
            **{name: number if math.isfinite(number) else None for name, number in numbers.items()},
        )


def _turned_round(gap: Gap) -> Gap:
    def negated(value: float | None) -> float | None:
        return None if value is None else -value

    def inverted(value: float | None) -> float | None:
        return 1 / value if value else None

    return replace(
        gap,
        slice=gap.reference,
        reference=gap.slice,
        difference=negated(gap.difference),
        low=negated(gap.high),
        high=negated(gap.low),
        ratio=inverted(gap.ratio),
        ratio_low=inverted(gap.ratio_high),
        ratio_high=inverted(gap.ratio_low),
    )


def _compare_apart(scope: Scope, pairs: Array, metric: Metric) -> PairedGroups:
    """Estimate each group once. Unpaired, the contrast has no use for the bulky influences."""
    groups = scope.estimate(metric, scope.sample(""), 0)
    groups = replace(groups, influence=groups.influence[:, :0])
    first = groups.only(pairs[:, 0])
    second = groups.only(pairs[:, 1])
    return _paired(contrast(metric, first, second, lambda signs: None), first, second)


def _compare_linked(scope: Scope, pairs: Sequence[Pair], metrics: Sequence[Metric]) -> list[PairedGroups]:
    sides = {str(side): scope.runs[""].only_slices([pair[side] for pair in pairs]) for side in (0, 1)}
    scope = replace(scope, runs=sides)
    samples = list(map(scope.sample, sides))
    compared = []
    for metric in metrics:
        first, second = (scope.estimate(metric, sample, side) for side, sample in enumerate(samples))
        compared.append(_paired(scope.contrast(metric, first, second, (0, 1)), first, second))
    return compared


def _paired(found: Contrast, first: Estimate, second: Estimate) -> PairedGroups:
    p = np.where(np.isnan(found.low), np.nan, found.p)
    return PairedGroups(found.difference, found.low, found.high, p, *_ratio(first, second))


def _ratio(group: Estimate, reference: Estimate) -> tuple[Array, Array, Array]:
    """Return the ratio and its interval, by square-and-add on the logarithms (Zou and Donner 2008)."""
    with np.errstate(all="ignore"):
        value = np.where((group.value >= 0) & (reference.value > 0), ratio(group.value, reference.value), np.nan)
        below = np.hypot(np.log(group.value / group.low), np.log(reference.high / reference.value))
        above = np.hypot(np.log(group.high / group.value), np.log(reference.value / reference.low))
        return value, value / np.exp(below), value * np.exp(above)
