"""All pairs of runs on one metric: who leads, and who cannot be told from the leader."""

import math
import statistics
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from reportgen.metrics import Metric
from reportgen.result import Doubt, Lookup, MetricValue, Outcome, Standing
from reportgen.result.model import SWEEP_RUNS
from reportgen.statistics import power
from reportgen.statistics.contrast import Contrast, holm, outcomes
from reportgen.statistics.doubts import Doubts
from reportgen.statistics.intervals import Estimate
from reportgen.statistics.scope import Scope
from reportgen.statistics.selection import cross_fitted

_REVERSE: dict[Outcome, Outcome] = {"better": "worse", "worse": "better", "unclear": "unclear"}


def standings(
    scope: Scope, metric: Metric, estimates: Sequence[Estimate], lookup: Lookup, doubts: Doubts
) -> Iterator[Standing]:
    """Yield a standing for each positive class.

    The leader is chosen after looking, so Holm's correction runs over every pair but those with the baseline.
    """
    names = list(scope.runs)
    places = {name: at for at, name in enumerate(names)}
    views = scope.views(metric)
    p, gain, error = (np.full((len(names), len(names), len(views)), np.nan) for _ in range(3))
    for a, b, found in _all_pairs(scope, metric, estimates):
        p[a, b] = found.robust_p
        gain[a, b] = found.gain
        gain[b, a] = -found.gain
        error[a, b] = error[b, a] = found.error
    adjusted = holm(p.reshape(-1, len(views))).reshape(p.shape)
    adjusted = np.fmin(adjusted, adjusted.transpose(1, 0, 2))

    for view, positive in enumerate(views):
        ranked = list(lookup.ranked(names, metric.name, positive))
        order = [places[name] for name in ranked]
        grid = outcomes(gain[..., view], adjusted[..., view])[np.ix_(order, order)].tolist()
        _leave_doubtful_unclear(grid, [lookup.row(name, metric.name, positive) for name in ranked], doubts)
        baseline = agree_with_comparisons(grid, ranked, lookup, metric.name, positive)
        contenders = [run for at, run in enumerate(order) if at > 0 and grid[0][at] != "better"]

        rivals = contenders or order[1:]
        closest = order[:1] + rivals[:1]  # the leader and its nearest rival, where there are such
        pair = (*closest, view)
        variance = _variance(scope, [estimates[at] for at in closest], error[pair] if rivals else math.nan, view)
        needs = None
        if contenders and error[pair] > 0 and not scope.over_periods:  # more rows would not still the swings
            runs = [names[at] for at in closest]
            tests = len(order) - 1 if baseline in runs else math.comb(len(order), 2)
            needs = _needs(scope, runs, gain[pair], error[pair], variance, tests)
        powerless = needs is not None and needs.detectable >= metric.bounds[1] - metric.bounds[0]
        doubt = needs.doubt if needs else None
        if doubt is None and variance and not scope.over_periods:
            doubt = Doubt(training=power.training_share(variance))
        yield Standing(
            positive=positive,
            metric=metric.name,
            order=ranked,
            grid=grid,
            contenders=[names[run] for run in contenders],
            detectable=needs.detectable if needs and not powerless else None,
            rows_needed=needs.rows if needs and (variance or not powerless) else None,
            powerless=powerless,
            honest=_honest(scope, metric, [estimates[at] for at in order], view),
            doubt=doubt,
        )


def _needs(
    scope: Scope, runs: Sequence[str], gain: float, error: float, variance: power.Variance | None, tests: int
) -> power.Needs:
    """Say what it would take to tell two runs apart, when the correction runs over so many tests."""
    # Where each run has rows of its own, this is how many each would need for the same doubt.
    rows = statistics.harmonic_mean([scope.rows(run) for run in runs])
    if variance is None:
        return power.needs_of_rows(error, gain, rows, tests)
    tallies = [scope.runs[run] for run in runs]
    repeats = min((len(tally.repeats) for tally in tallies if tally.trainings > 1), default=1)
    return power.needs_of_repeats(variance, gain, rows, repeats, tests)


def _leave_doubtful_unclear(grid: list[list[Outcome]], rows: Sequence[MetricValue | None], doubts: Doubts) -> None:
    if doubts.spans or doubts.unlike:
        for first, second in combinations(range(len(rows)), 2):
            if doubts.could_swap(rows[first], rows[second]):
                grid[first][second] = grid[second][first] = "unclear"


def agree_with_comparisons(
    grid: list[list[Outcome]], order: Sequence[str], lookup: Lookup, metric: str, positive: str | None
) -> str | None:
    """Copy the verdicts against the baseline into the grid, and return the baseline.

    A pair has one verdict. Those with the baseline were planned, and their correction runs over the runs alone.
    """
    baseline = None
    for at, run in enumerate(order):
        if (found := lookup.comparison(run, metric, positive)) and (baseline := found.against) in order:
            base = order.index(baseline)
            grid[at][base] = found.verdict
            grid[base][at] = _REVERSE[found.verdict]
    return baseline


def _all_pairs(scope: Scope, metric: Metric, estimates: Sequence[Estimate]) -> Iterator[tuple[int, slice, Contrast]]:
    """Runs that were trained once are set against all later ones in one go."""
    if any(map(scope.luck_of_run, estimates)):
        for a, b in combinations(range(len(estimates)), 2):
            yield a, slice(b, b + 1), scope.contrast(metric, estimates[a], estimates[b], (a, slice(b, b + 1)))
        return
    for a, found in enumerate(scope.contrasts_with_later_runs(metric, estimates)):
        yield a, slice(a + 1, len(estimates)), found


def _honest(scope: Scope, metric: Metric, estimates: Sequence[Estimate], view: int) -> float | None:
    """Estimate what picking the best of many runs is worth on rows that had no say in the pick."""
    if len(estimates) < SWEEP_RUNS or not scope.test_set.paired:
        return None
    values = np.array([estimate.value[0, view] for estimate in estimates])
    return cross_fitted(
        metric, values, [estimate.influence[0, :, view] for estimate in estimates], scope.bucket_weights()
    )


def _variance(scope: Scope, sides: Sequence[Estimate], error: float, view: int) -> power.Variance | None:
    """Return the variance of the difference of two runs, or of a lone one. None if neither has repeats."""
    lucks = list(filter(None, map(scope.luck_of_run, sides)))
    if not lucks:
        return None
    by_side = [power.Variance(*(float(array[0, view]) for array in luck)) for luck in lucks]
    if len(sides) == 1:
        found = by_side[0]
    elif luck := scope.luck(sides[0], sides[1]):
        found = power.Variance(*(float(array[0, view]) for array in luck))
    else:
        by_rows = error**2 - sum(side.total - side.by_rows for side in by_side)
        found = power.Variance(error**2, math.inf, sum(side.by_repeats for side in by_side), by_rows)
    return found if found.total > 0 else None
