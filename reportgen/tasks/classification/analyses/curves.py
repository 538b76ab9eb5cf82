"""A ladder thinned for the page, and the spread of scores within each class."""

from collections.abc import Sequence

import numpy as np

from reportgen.arrays import ratio
from reportgen.result.analyses import Curve, ScoreDistribution
from reportgen.tasks.classification.ladder import upper_hull
from reportgen.tasks.classification.scoring import Scored


def curve(run: str, code: int, view: Scored, names: Sequence[str], tuned: list[int], points: int) -> Curve:
    """Evenly spaced along the curve, with the convex hull, the tuned points and the run's own."""
    ladder, reverse = view.ladder, view.column != code
    tp, fp = (counts.sum(axis=1) for counts in ladder.counts(reverse))
    last = len(tp) - 1
    cuts = np.arange(last + 1)
    if last > points:
        travelled = np.nan_to_num(ratio(tp, tp[-1])) + np.nan_to_num(ratio(fp, fp[-1])) / 2 + cuts / last / 4
        even = np.searchsorted(travelled, np.linspace(0, travelled[-1], points)).clip(max=last)
        own = ladder.cuts_at(np.array([] if ladder.wanted.threshold is None else [ladder.wanted.threshold]))
        cuts = np.unique(
            np.concatenate([even, upper_hull(fp, tp), last - own if reverse else own, [0, 1, last], tuned]).astype(int)
        )
    thresholds = dict(zip(cuts.tolist(), ladder.thresholds(last - cuts if reverse else cuts), strict=True))
    if ladder.wanted.threshold is not None:
        own_cut = int(ladder.cuts_at(np.array([ladder.wanted.threshold]))[0])
        thresholds[last - own_cut if reverse else own_cut] = ladder.wanted.threshold
    return Curve(
        run=run,
        positive=names[code],
        score_class=names[view.column],
        flags_below=reverse,
        probabilities=view.probabilities,
        thresholds=list(thresholds.values()),
        tp=tp[cuts].tolist(),
        fp=fp[cuts].tolist(),
    )


def distribution(run: str, code: int, view: Scored, names: Sequence[str]) -> ScoreDistribution:
    edges, flagged = view.ladder.wanted.edges, view.ladder.by_fold.sum(axis=1)
    at_or_above = flagged[[-1, *view.ladder.cuts_at(edges[1:-1]), 0]]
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
