"""All pairs of runs on one metric: who leads, and who cannot be told from the leader."""

import math
from collections.abc import Iterator
from dataclasses import fields

import numpy as np
import scipy

from reportgen.result import Lookup, Standing
from reportgen.statistics.contrast import ALPHA, holm, outcomes
from reportgen.statistics.intervals import Estimate
from reportgen.statistics.scope import Scope
from reportgen.tally import Metric

_POWER = 0.8


def standings(scope: Scope, metric: Metric, lookup: Lookup) -> Iterator[Standing]:
    """The leader is chosen after looking, so Holm's correction runs over every pair."""
    names, views = list(scope.runs), scope.views(metric)
    estimates = [scope.estimate(metric, scope.sample(name), at) for at, name in enumerate(names)]
    stacked = [np.concatenate([getattr(one, field.name) for one in estimates]) for field in fields(Estimate)]
    p, gain, error = (np.full((len(names), len(names), len(views)), np.nan) for _ in range(3))
    for a in range(len(names) - 1):
        b = slice(a + 1, len(names))
        found = scope.contrast(metric, estimates[a], Estimate(*(array[b] for array in stacked)), (a, b))
        p[a, b], gain[a, b], gain[b, a] = found.robust_p, found.gain, -found.gain
        error[a, b] = error[b, a] = found.error
    adjusted = holm(p.reshape(-1, len(views))).reshape(p.shape)
    adjusted = np.fmin(adjusted, adjusted.transpose(1, 0, 2))
    for view, positive in enumerate(views):
        order = [names.index(name) for name in lookup.ranked(names, metric.name, positive)]
        grid = outcomes(gain[..., view], adjusted[..., view])[np.ix_(order, order)].tolist()
        contenders = [run for at, run in enumerate(order) if at and grid[0][at] != "better"]
        detectable, needed, powerless = None, None, False
        if contenders and error[order[0], contenders[0], view] > 0:
            z = scipy.special.ndtri(1 - ALPHA / 2 / math.comb(len(order), 2)) + scipy.special.ndtri(_POWER)
            detectable, gap = z * error[order[0], contenders[0], view], gain[order[0], contenders[0], view]
            rows = scope.runs[names[order[0]]].whole.total("rows")
            if detectable >= metric.bounds[1] - metric.bounds[0]:
                detectable, powerless = None, True
            elif gap > detectable * 1e-4:
                needed = int(float(f"{rows * max((detectable / gap) ** 2, 1.5):.2g}"))
        yield Standing(
            positive=positive,
            metric=metric.name,
            order=[names[run] for run in order],
            grid=grid,
            contenders=[names[run] for run in contenders],
            detectable=detectable,
            rows_needed=needed,
            powerless=powerless,
        )
