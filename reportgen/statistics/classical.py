"""The classical paired tests, for independent rows of equal weight."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from reportgen.common.arrays import Array, chunks, ratio
from reportgen.statistics.method import Method

_DELONG_CHUNK = 4096  # rows at a time, of every run
_NO_VARIANCE = 1e-15


class ClassicalTest(NamedTuple):
    """A test that stands in for the jackknife on one metric, for the whole test set."""

    method: Method
    metric: str
    positive: str | None
    p: Array
    """Shaped (run, run). So is `covariance`."""
    covariance: Array | None = None


def mcnemar(metric: str, both_right: Array) -> ClassicalTest:
    """Run McNemar's (1947) exact test. `both_right` counts the rows that two runs both get right, shaped (run, run)."""
    only_first = np.diag(both_right)[:, None] - both_right
    fewer = np.minimum(only_first, only_first.T)
    more = np.maximum(only_first, only_first.T)
    p = np.ones(more.shape)
    is_needed = np.triu(fewer != more)
    p[is_needed] = 2 * scipy.special.betainc(more[is_needed], fewer[is_needed] + 1, 0.5)
    return ClassicalTest(Method.MCNEMAR, metric, None, np.minimum(p, p.T).clip(max=1.0))


def delong(metric: str, name: str, placements: Sequence[Array | None], positive: Array) -> ClassicalTest | None:
    """Run the test of DeLong, DeLong and Clarke-Pearson (1988) for the class `name`, whose rows `positive` marks.

    Each run gives, per row, twice the number of the other class's rows that it is rightly ranked against.
    """
    runs = {at: values for at, values in enumerate(placements) if values is not None}
    if not runs or min(positive.sum(), (~positive).sum()) < 2:
        return None
    area = np.full(len(placements), np.nan)
    covariance = np.full((len(placements), len(placements)), np.nan)
    area[list(runs)] = [values[positive].mean() / (2 * (~positive).sum()) for values in runs.values()]
    among = np.zeros((len(runs),) * 2)
    for rows in (np.flatnonzero(positive), np.flatnonzero(~positive)):
        for part in chunks(len(rows), _DELONG_CHUNK):
            shares = np.array([values[rows[part]] for values in runs.values()]) / (2 * (len(positive) - len(rows)))
            shares -= area[list(runs), None]
            among += shares @ shares.T / (len(rows) * (len(rows) - 1))
    covariance[np.ix_(list(runs), list(runs))] = among
    variance = difference_variance(covariance, np.arange(len(area))[:, None], np.arange(len(area)))
    # Where the variance vanishes the test has nothing to go on, and NaN leaves the pair to the general one.
    z = ratio(np.abs(area[:, None] - area), np.sqrt(np.where(variance > _NO_VARIANCE, variance, 0)))
    return ClassicalTest(Method.DELONG, metric, name, 2 * scipy.special.ndtr(-z), covariance)


def difference_variance(covariance: Array, a: Array | int | slice, b: Array | int | slice) -> Array:
    variance = np.diag(covariance)
    return np.asarray(np.maximum(variance[a] + variance[b] - 2 * covariance[a, b], 0))
