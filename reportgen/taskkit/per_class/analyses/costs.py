"""Which run is cheapest, for every ratio of the cost of a miss to that of a false alarm."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from reportgen.common.arrays import Array
from reportgen.result.analyses import AnyAnalysis, Costs, CostSpan, Curve
from reportgen.tally import Tally
from reportgen.tally.scores.operating_points import upper_hull
from reportgen.taskkit.per_class.positive_classes import ErrorCosts

_ROUNDING = 1e-11


class Point(NamedTuple):
    """A run at one threshold. Both errors are per case."""

    run: str
    false_alarms: float
    misses: float


def analyse(
    code: int, name: str, costs: ErrorCosts, runs: Mapping[str, Tally], analyses: Sequence[AnyAnalysis]
) -> Costs:
    """Find the cheapest runs for one class: as they predict now, and at the best threshold on their curves."""
    as_run = [point for run, tally in runs.items() if (point := _as_run(run, tally, code))]
    curves = [curve for curve in analyses if isinstance(curve, Curve) and curve.positive == name]
    reachable = _unbeaten_points(curves)
    fp_cost, fn_cost = (None if np.isnan(by_class[code]) else float(by_class[code]) for by_class in costs)
    return Costs(
        positive=name,
        fp=fp_cost,
        fn=fn_cost,
        as_run=spans(as_run),
        at_best_threshold=spans(reachable + as_run) if curves else [],
    )


def _as_run(run: str, tally: Tally, code: int) -> Point | None:
    if "fp" not in tally:
        return None
    total = tally.total("measured")[code] if "measured" in tally else tally.total("total")
    if not total:
        return None
    return Point(run, float(tally.total("fp")[code] / total), float(tally.total("fn")[code] / total))


def _unbeaten_points(curves: Sequence[Curve]) -> list[Point]:
    """List the curves' points, but for those that another beats on both errors by more than rounding."""
    if not curves:
        return []
    runs = [curve.run or "" for curve in curves for _ in curve.tp]
    false_alarms, misses = np.hstack(list(map(_errors_along, curves)))
    order = np.argsort(false_alarms)
    fewest_misses = np.append(np.inf, np.minimum.accumulate(misses[order]))
    with_fewer_alarms = false_alarms[order].searchsorted(false_alarms - _ROUNDING)
    is_unbeaten = misses <= fewest_misses[with_fewer_alarms] + _ROUNDING
    return [Point(runs[at], false_alarms[at], misses[at]) for at in np.flatnonzero(is_unbeaten)]


def _errors_along(curve: Curve) -> Array:
    positives = curve.tp[-1]
    errors = np.array([curve.fp, positives - np.array(curve.tp)])
    return np.asarray(errors / (positives + curve.fp[-1]))


def spans(points: Sequence[Point]) -> list[CostSpan]:
    """Give each range of ratios with its cheapest runs: the corners of the convex hull (Provost and Fawcett 2001)."""
    runs_at: dict[tuple[float, float], dict[str, None]] = defaultdict(dict)
    for run, false_alarms, misses in points:
        runs_at[round(float(false_alarms), 12), round(float(misses), 12)][run] = None
    frontier: list[tuple[float, float]] = []
    for false_alarms, misses in sorted(runs_at):
        if not frontier or misses < frontier[-1][1]:
            frontier.append((false_alarms, misses))
    if not frontier:
        return []
    x, y = np.array(frontier).T
    corners = [frontier[at] for at in upper_hull(x, -y)]
    # Two neighbouring corners cost the same when the added false alarms just pay for the misses saved.
    break_even = [(after[0] - before[0]) / (before[1] - after[1]) for before, after in pairwise(corners)]
    found: list[CostSpan] = []
    for corner, start, end in zip(corners, [0.0, *break_even], [*break_even, None], strict=True):
        runs = list(runs_at[corner])
        # Where one run stays cheapest, the range goes on, whoever else draws level for part of it.
        if found and (staying := [run for run in found[-1].runs if run in runs]):
            runs = staying
            start = found.pop().start
        found.append(CostSpan(runs=runs, start=start, end=end))
    return found
