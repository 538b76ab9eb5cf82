"""The operating points of a run that was trained several times: one threshold for all, and counts per training."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.read.values.numbers import LOWEST_SCORE
from reportgen.tally.scores.operating_points import HISTOGRAM_BINS, OperatingPoints, PointCriteria


def shared_points(repeats: Sequence[OperatingPoints], folds: float) -> OperatingPoints:
    """Each repeat has `folds` trainings, and has kept its counts at the round thresholds."""
    if len(repeats) == 1:
        return repeats[0] if folds == 1 else replace(repeats[0], by_fold=repeats[0].by_fold / folds)
    criteria = _covering([own.criteria for own in repeats])
    own = [] if criteria.threshold is None else [criteria.threshold]
    thresholds = np.unique([np.inf, *criteria.round_thresholds, *own, LOWEST_SCORE])[::-1]
    counts = np.array([points.by_fold[points.cuts_at(thresholds)] for points in repeats]) / folds
    counts[:, -1] = np.array([points.by_fold[-1] for points in repeats]) / folds
    starts = np.flatnonzero(np.append(True, (counts[:, 1:] != counts[:, :-1]).any(axis=(0, 2, 3))))
    lowest = thresholds[np.append(starts[1:], len(thresholds)) - 1]  # of those that give the same counts
    counts = counts[:, starts]
    below = np.nextafter(lowest, -np.inf)
    return OperatingPoints(thresholds[starts], below, counts.mean(axis=0), np.ones(len(starts), bool), criteria, counts)


def _covering(own: Sequence[PointCriteria]) -> PointCriteria:
    """With a histogram whose edges are round thresholds."""
    span = min(one.span[0] for one in own), max(one.span[1] for one in own)
    criteria = replace(
        own[0], span=span, threshold=own[0].threshold if len({one.threshold for one in own}) == 1 else None
    )
    if all(one.span == (0.0, 1.0) for one in own):
        return criteria
    step = 10.0**criteria.exponent
    low = math.floor(span[0] / step) * step
    return replace(
        criteria, span=(low, low + HISTOGRAM_BINS * step * max(math.ceil((span[1] - low) / HISTOGRAM_BINS / step), 1))
    )
