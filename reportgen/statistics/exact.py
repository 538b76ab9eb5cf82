"""The classical paired tests, for independent rows of equal weight."""

from collections.abc import Sequence

import numpy as np
import scipy

from reportgen.arrays import Array, ratio
from reportgen.tally import Exact


def mcnemar(both_right: Array) -> Exact:
    """McNemar's (1947) exact test, given for each pair of runs the number of rows that both get right."""
    only_first = np.diag(both_right)[:, None] - both_right
    fewer, more = np.minimum(only_first, only_first.T), np.maximum(only_first, only_first.T)
    return Exact(
        np.where(
            fewer == more,
            1.0,
            np.minimum(2 * scipy.special.betainc(np.maximum(more, 1), fewer + 1, 0.5), 1.0),
        )
    )


def delong(placements: Sequence[Array | None], positive: Array) -> Exact | None:
    """DeLong, DeLong and Clarke-Pearson (1988), given each row's share of the other class that it outranks."""
    runs = [at for at, values in enumerate(placements) if values is not None]
    if not runs or min(positive.sum(), (~positive).sum()) < 2:
        return None
    rows = np.array([values for values in placements if values is not None])
    area = np.full(len(placements), np.nan)
    area[runs] = rows[:, positive].mean(axis=1)
    covariance = np.full((len(placements),) * 2, np.nan)
    covariance[np.ix_(runs, runs)] = sum(np.cov(rows[:, side]) / side.sum() for side in (positive, ~positive))
    variance = difference_variance(covariance)
    # Where the variance vanishes the test has nothing to go on, and NaN leaves the pair to the general one.
    z = ratio(np.abs(area[:, None] - area), np.sqrt(np.where(variance > 1e-15, variance, 0)))
    return Exact(2 * scipy.special.ndtr(-z), covariance)


def difference_variance(covariance: Array) -> Array:
    own = np.diag(covariance)
    return np.asarray(np.maximum(own[:, None] + own - 2 * covariance, 0))
