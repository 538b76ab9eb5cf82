"""Operating points thinned for the page, and the spread of scores within each class."""

from collections.abc import Sequence

import numpy as np

from reportgen.common.arrays import Array, ratio
from reportgen.result.analyses import MOST_REPEATS, Curve, ScoreDistribution
from reportgen.taskkit.per_class.sweeps import ScoreView

_POINTS_OF_A_REPEAT = 50


def curve(run: str, code: int, view: ScoreView, names: Sequence[str], tuned: list[int], most_points: int) -> Curve:
    """Keep points evenly spaced along the curve, with the convex hull, the tuned points and the run's own.

    A cut is a place among the operating points: 0 flags nothing, and the last flags everything.
    """
    points = view.points
    reverse = view.column != code  # the column scores the other of two classes, so low scores are flagged
    tp, fp = points.counts(reverse)
    last = len(tp) - 1
    threshold_in_use: dict[int, float] = {}
    if (threshold := points.criteria.threshold) is not None:
        cut = int(points.cuts_at(np.array([threshold]))[0])
        threshold_in_use[last - cut if reverse else cut] = threshold
    cuts = np.arange(last + 1)
    if last > most_points:
        travelled = np.nan_to_num(ratio(tp, tp[-1])) + np.nan_to_num(ratio(fp, fp[-1])) / 2 + cuts / last / 4
        evenly_spaced = np.searchsorted(travelled, np.linspace(0, travelled[-1], most_points)).clip(max=last)
        special = np.array([*threshold_in_use, 0, 1, last, *tuned])
        cuts = np.unique(np.concatenate([evenly_spaced, points.hull(reverse), special]).astype(int))
    thresholds = dict(zip(cuts.tolist(), points.thresholds(last - cuts if reverse else cuts), strict=True))
    thresholds |= threshold_in_use
    return Curve(
        run=run,
        positive=names[code],
        score_class=names[view.column],
        flags_below=reverse,
        probabilities=view.probabilities,
        thresholds=list(thresholds.values()),
        tp=tp[cuts].tolist(),
        fp=fp[cuts].tolist(),
        repeats=[] if points.by_repeat is None else _of_repeats(points.counts_by_repeat(reverse), cuts),
    )


def _of_repeats(counts: tuple[Array, Array], cuts: Array) -> list[tuple[list[float], list[float]]]:
    """Give the first repeats' true and false positives at a few of the cuts."""
    few_cuts = cuts[np.unique(np.linspace(0, len(cuts) - 1, _POINTS_OF_A_REPEAT).round().astype(int))]
    tp, fp = (by_fold[:MOST_REPEATS, :, few_cuts].sum(axis=1).tolist() for by_fold in counts)
    return list(zip(tp, fp, strict=True))


def distribution(run: str, code: int, view: ScoreView, names: Sequence[str]) -> ScoreDistribution:
    """Give the histogram of scores for the class, and for the rest."""
    edges = view.points.criteria.edges
    at_or_above = view.points.by_fold[[-1, *view.points.cuts_at(edges[1:-1]), 0]].sum(axis=1)
    others, scored = (-np.diff(at_or_above, axis=0) + 0.0).T.tolist()
    positives, negatives = (scored, others) if view.column == code else (others, scored)
    return ScoreDistribution(
        run=run,
        positive=names[code],
        score_class=names[view.column],
        edges=edges.tolist(),
        positives=positives,
        negatives=negatives,
    )
