"""Operating points thinned for the page, and the spread of scores within each class."""

from collections.abc import Sequence

import numpy as np

from reportgen.arrays import ratio
from reportgen.result.analyses import MOST_REPEATS, Curve, ScoreDistribution
from reportgen.tally.scores.operating_points import upper_hull
from reportgen.tasks.per_class.sweeps import ScoreView

_POINTS_OF_A_REPEAT = 50


def curve(run: str, code: int, view: ScoreView, names: Sequence[str], tuned: list[int], most_points: int) -> Curve:
    """Evenly spaced along the curve, with the convex hull, the tuned points and the run's own."""
    points, reverse = view.points, view.column != code
    tp, fp = (counts.sum(axis=1) for counts in points.counts(reverse))
    last = len(tp) - 1
    cuts = np.arange(last + 1)
    if last > most_points:
        travelled = np.nan_to_num(ratio(tp, tp[-1])) + np.nan_to_num(ratio(fp, fp[-1])) / 2 + cuts / last / 4
        even = np.searchsorted(travelled, np.linspace(0, travelled[-1], most_points)).clip(max=last)
        own = points.cuts_at(np.array([] if points.criteria.threshold is None else [points.criteria.threshold]))
        cuts = np.unique(
            np.concatenate([even, upper_hull(fp, tp), last - own if reverse else own, [0, 1, last], tuned]).astype(int)
        )
    thresholds = dict(zip(cuts.tolist(), points.thresholds(last - cuts if reverse else cuts), strict=True))
    if points.criteria.threshold is not None:
        own_cut = int(points.cuts_at(np.array([points.criteria.threshold]))[0])
        thresholds[last - own_cut if reverse else own_cut] = points.criteria.threshold
    few = cuts[np.unique(np.linspace(0, len(cuts) - 1, _POINTS_OF_A_REPEAT).round().astype(int))]
    own_tp, own_fp = (counts[:MOST_REPEATS, few].sum(axis=2).tolist() for counts in points.counts_by_repeat(reverse))
    return Curve(
        run=run,
        positive=names[code],
        score_class=names[view.column],
        flags_below=reverse,
        probabilities=view.probabilities,
        thresholds=list(thresholds.values()),
        tp=tp[cuts].tolist(),
        fp=fp[cuts].tolist(),
        repeats=list(zip(own_tp, own_fp, strict=True)) if own_tp[1:] else [],
    )


def distribution(run: str, code: int, view: ScoreView, names: Sequence[str]) -> ScoreDistribution:
    edges, flagged = view.points.criteria.edges, view.points.by_fold.sum(axis=1)
    at_or_above = flagged[[-1, *view.points.cuts_at(edges[1:-1]), 0]]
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
