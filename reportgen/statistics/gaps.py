"""Each group against its reference, within one run: the same contrast as that of two runs."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from reportgen.arrays import Array, ratio
from reportgen.result import Gap, Slice
from reportgen.statistics.contrast import holm
from reportgen.statistics.intervals import Estimate
from reportgen.statistics.scope import Scope
from reportgen.tally import Metric, RunTally


def gaps(scope: Scope, metrics: Sequence[Metric], references: Mapping[str, Slice]) -> list[Gap]:
    """`scope` is of the slices. Holm's correction runs over every gap, of all runs, metrics and classes."""
    places = {part.slice: at for at, part in enumerate(scope.parts) if part.slice}
    groups = [part for part in places if part.column in references and part != references[part.column]]
    sides = [places[part] for part in groups], [places[references[part.column]] for part in groups]
    keys, blocks = [], []
    for run in scope.runs if groups else ():
        for metric, block in zip(metrics, _contrasts(scope, scope.runs[run], sides, metrics), strict=True):
            pairs = product(groups, scope.views(metric))
            keys += [(run, positive, metric.name, part, references[part.column]) for part, positive in pairs]
            blocks.append(block)
    if not blocks:
        return []
    numbers = np.concatenate(blocks)
    numbers = np.insert(numbers, 5, holm(numbers[:, 4]), axis=1)
    rows = ([value if math.isfinite(value) else None for value in row] for row in numbers.tolist())
    return [Gap(*key, *row) for key, row in zip(keys, rows, strict=True)]


def _contrasts(scope: Scope, run: RunTally, sides: Sequence[list[int]], metrics: Sequence[Metric]) -> Iterator[Array]:
    """For each metric, a row for each group and class.

    Two slices share no row, so their intervals are squared and added; unless a group of rows or a training spans both.
    """
    linked = scope.intervals and (scope.test_set.groups is not None or run.trainings > 1)
    test_set = scope.test_set.model_copy(update={"mode": "same" if linked else "separate"})
    tallies = {str(at): run.only_slices(places) for at, places in enumerate(sides)}
    pair = replace(scope, test_set=test_set, runs=tallies, classical=(), matched=True)
    samples = list(map(pair.sample, tallies))
    for metric in metrics:
        # A gap has a sign but no better side, and the sign-flip test needs the same rows on both.
        signed = replace(metric, better="higher", smooth=False)
        group, reference = (pair.estimate(metric, sample, at) for at, sample in enumerate(samples))
        found = pair.contrast(signed, group, reference, (0, 1))
        quotient, *ends = _ratio(group, reference)
        columns = [found.difference, found.low, found.high, quotient, np.where(np.isnan(found.low), np.nan, found.p)]
        yield np.column_stack([own.ravel() for own in (*columns, *ends)])


def _ratio(group: Estimate, reference: Estimate) -> tuple[Array, Array, Array]:
    """With its interval, by square-and-add on the logarithms (Zou and Donner 2008)."""
    with np.errstate(all="ignore"):
        value = np.where((group.value >= 0) & (reference.value > 0), ratio(group.value, reference.value), np.nan)
        below = np.hypot(np.log(group.value / group.low), np.log(reference.high / reference.value))
        above = np.hypot(np.log(group.high / group.value), np.log(reference.value / reference.low))
        return value, value / np.exp(below), value * np.exp(above)
