"""One pass down a sorted score: ROC AUC, average precision and operating points, for a class and its reverse.

The rows come in pieces that never split a tie. A piece needs only the weight above it and the totals, so
pieces can be swept on one machine or many. `joined` puts them together.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Array, ratio, take
from reportgen.tally.order import Ranked
from reportgen.tasks.classification.ladder import Ladder, Rungs, Wanted, joined_ladder, rungs_of
from reportgen.tasks.classification.sides import Side, Stretch

_TINY = 1e-300


@dataclass(frozen=True)
class Plan:
    positives: float
    negatives: float
    buckets: int
    reverse: bool
    """Whether the other class is scored by the same column, read from the bottom."""
    ladder: Wanted | None = None


@dataclass(frozen=True)
class Piece:
    """Sums shaped (bucket, 2): of the negatives, then of the positives."""

    weight: Array
    placement: Array
    precision: list[tuple[Array, float, float]]
    """Per direction: the sums per bucket, and what a positive and a negative row before the piece add."""
    rungs: Rungs | None


@dataclass(frozen=True)
class Swept:
    sums: list[dict[str, Array]]
    """For the scored class and, if asked, for the reverse."""
    ladder: Ladder | None


def sweep(
    ranked: Ranked, cell: Array, weight: Array | None, plan: Plan, placements: list[Array] | None = None
) -> Swept:
    """`cell` and `weight` are in the ranked order."""
    parts, above = [], np.zeros(2)
    for rows, own in ranked.pieces():
        stretch = Stretch(own, cell[rows], take(weight, rows), plan.buckets, above)
        parts.append(piece(stretch, plan, placements))
        above = above + parts[-1].weight.sum(axis=0)
    return joined(parts, plan)


def joined(parts: Sequence[Piece], plan: Plan) -> Swept:
    zero = np.zeros((plan.buckets, 2))
    weight, placement = sum((p.weight for p in parts), zero), sum((p.placement for p in parts), zero)
    area = ratio(placement[:, 1].sum(), weight[:, 1].sum())
    sums = []
    for direction, side in enumerate((1, 0)[: 1 + plan.reverse]):
        before, precision = zero, np.zeros(plan.buckets)
        for part in parts if side else parts[::-1]:
            own, per_positive, per_negative = part.precision[direction]
            precision += own + before[:, side] * per_positive + before[:, 1 - side] * per_negative
            before = before + part.weight
        centred = placement[:, 1 - side] - np.nan_to_num(area) * weight[:, 1 - side]
        sums.append({"auc_positives": placement[:, side], "auc_negatives": centred, "average_precision": precision})
    rungs = [part.rungs for part in parts if part.rungs]
    return Swept(sums, joined_ladder(rungs, plan.ladder) if plan.ladder and rungs else None)


def piece(stretch: Stretch, plan: Plan, placements: list[Array] | None = None) -> Piece:
    """Each row's placement, doubled to make it whole, is added to `placements` if that is given."""
    sides = negatives, positives = stretch.sides
    tp, fp = _other_class(negatives, positives), _other_class(positives, negatives)
    # DeLong's placements: the share of the other class that a row is rightly ranked against, ties counting half.
    midway = [higher if higher is as_high else (higher + as_high) / 2 for higher, as_high in (tp, fp)]
    weights = np.column_stack([side.units.sum() for side in sides])
    outranking = np.column_stack([side.units.sum(own) for side, own in zip(sides, midway, strict=True)])
    scale = np.array([1 / max(plan.positives, _TINY), -1 / max(plan.negatives, _TINY)])
    if placements is not None:
        doubled = np.empty(len(stretch.cell), np.int32)
        doubled[negatives.places], doubled[positives.places] = 2 * midway[0], 2 * (plan.negatives - midway[1])
        placements.append(doubled)

    precision = [_precisions(positives, negatives, positives.reached[positives.own[1]], fp[1], upward=False)]
    if plan.reverse:
        tn = plan.negatives - negatives.reached[negatives.own[0]]
        precision.append(_precisions(negatives, positives, tn, plan.positives - tp[0], upward=True))
    rungs = rungs_of(stretch, (plan.negatives, plan.positives), plan.ladder) if plan.ladder else None
    return Piece(weights, outranking * scale + weights * [0, 1], precision, rungs)


def _other_class(side: Side, other: Side) -> tuple[Array, Array]:
    """For each row, the other class's weight with a higher score, and with one at least as high."""
    higher = other.reached.take(side.other[0])
    return higher, higher if side.other[0] is side.other[1] else other.reached.take(side.other[1])


def _precisions(sought: Side, rest: Side, right: Array, wrong: Array, upward: bool) -> tuple[Array, float, float]:
    """What each row adds to the sum of precisions: the sum's derivative in the row's weight.

    A row of the sought class adds its own precision and lifts that of every such row after it; any row lowers
    them. The lifting and lowering cancel over all rows, so the total is exact, and they give each bucket its
    due share. `right` and `wrong` are the weights flagged at each sought row's score.
    """
    flagged, weight = right + wrong, sought.units.weight
    if weight is not None:  # rounding can leave nothing of a tiny weight
        np.maximum(flagged, _TINY, out=flagged)
    precision = right / flagged
    step = np.divide(1.0 if weight is None else weight, flagged, out=flagged)
    # Two running sums in the time of one, as the halves of complex numbers.
    both = np.empty(len(step) + 1, np.complex128)
    both[0 if upward else -1] = 0
    terms = both[1:] if upward else both[:-1]
    terms.imag = lowering = step * precision
    terms.real = np.subtract(step, lowering, out=step)
    sums = np.cumsum(both) if upward else np.cumsum(both[::-1])[::-1]
    precision += sums.real[sought.own[upward]]
    added = sought.units.sum(precision) - rest.units.sum(sums.imag[rest.other[upward]])
    total = sums[-1 if upward else 0]
    return added, total.real, -total.imag
