"""All pairs of runs on one metric: who leads, and who cannot be told from the leader."""

import math
from collections.abc import Iterator
from dataclasses import fields

import numpy as np
import scipy

from reportgen.metrics import Metric
from reportgen.result import Lookup, Standing
from reportgen.statistics.differences import ALPHA, holm, outcome
from reportgen.statistics.evidence import Scope
from reportgen.statistics.intervals import Estimate

_POWER = 0.8


def standings(scope: Scope, metric: Metric, lookup: Lookup) -> Iterator[Standing]:
    """The leader is chosen after looking, so Holm's correction runs over every pair."""
    names = [run.name for run in scope.tallies.runs]
    classes, views = scope.classes(), scope.views(metric)
    estimates = [scope.estimate(metric, scope.sample(run), classes, at) for at, run in enumerate(scope.tallies.runs)]
    stacked = [np.concatenate([getattr(one, field.name) for one in estimates]) for field in fields(Estimate)]
    p, gain, error = (np.full((len(names), len(names), len(views)), np.nan) for _ in range(3))
    for a in range(len(names) - 1):
        b = slice(a + 1, len(names))
        found = scope.difference(metric, estimates[a], Estimate(*(array[b] for array in stacked)), (a, b))
        p[a, b], gain[a, b], gain[b, a] = found.p, found.gain, -found.gain
        error[a, b] = error[b, a] = found.error
    adjusted = holm(p.reshape(-1, len(views))).reshape(p.shape)
    adjusted = np.fmin(adjusted, adjusted.transpose(1, 0, 2))
    for view, positive in enumerate(views):
        order = [names.index(name) for name in lookup.ranked(names, metric.name, positive)]
        grid = [[outcome(gain[a, b, view], adjusted[a, b, view]) for b in order] for a in order]
        contenders = [run for at, run in enumerate(order) if at and grid[0][at] != "better"]
        detectable = needed = None
        if contenders and error[order[0], contenders[0], view] > 0:
            z = scipy.special.ndtri(1 - ALPHA / 2 / math.comb(len(order), 2)) + scipy.special.ndtri(_POWER)
            detectable, gap = z * error[order[0], contenders[0], view], gain[order[0], contenders[0], view]
            rows = scope.tallies.runs[order[0]].whole["rows"].sum()
            if gap > detectable * 1e-4:
                needed = int(float(f"{rows * max((detectable / gap) ** 2, 1.5):.2g}"))
        yield Standing(
            positive=positive,
            metric=metric.name,
            order=[names[run] for run in order],
            grid=grid,
            contenders=[names[run] for run in contenders],
            detectable=detectable,
            rows_needed=needed,
        )
