"""One pass down a sorted score: ROC AUC, average precision and operating points, for a class and its reverse.

The rows come in pieces that never split a tie. A piece needs only the weight above it and the totals, so
pieces can be swept on one machine or many. `joined` puts them together.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from operator import neg

import numpy as np

from reportgen.arrays import Array, ratio, take
from reportgen.tally.buckets import CHUNK
from reportgen.tasks.classification.ladder import Ladder, Rungs, Wanted, joined_ladder, rungs_of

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
    score: Array, cell: Array, weight: Array | None, plan: Plan, placements: list[Array] | None = None
) -> Swept:
    """`score` falls; `cell` is twice the row's bucket, plus 1 if it is of the scored class."""
    parts, above, start = [], (0.0, 0.0), 0
    while start < len(score):
        end = min(start + CHUNK, len(score))
        if end < len(score) and score[end] == score[end - 1]:
            end = bisect_right(score, -score[end], end, key=neg)
        rows = slice(start, end)
        parts.append(piece(score[rows], cell[rows], take(weight, rows), plan, above, placements))
        negatives, positives = parts[-1].weight.sum(axis=0)
        above, start = (above[0] + positives, above[1] + negatives), end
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
        sums.append(
            {"auc_positives": placement[:, side], "auc_negatives": centred, "average_precision": precision}
        )
    rungs = [part.rungs for part in parts if part.rungs]
    return Swept(sums, joined_ladder(rungs, plan.ladder) if plan.ladder and rungs else None)


def piece(
    score: Array,
    cell: Array,
    weight: Array | None,
    plan: Plan,
    above: tuple[float, float],
    placements: list[Array] | None = None,
) -> Piece:
    """`above` is the weight of the positives and of the negatives with higher scores."""
    cell = cell.astype(np.intp)
    hit = (cell & 1).astype(np.float64)
    miss = 1 - hit
    up, across = (hit, miss) if weight is None else (hit * weight, miss * weight)
    starts = None
    if not (changes := score[1:] != score[:-1]).all():  # tied rows move as one level
        starts = np.flatnonzero(np.concatenate([[True], changes]))
        up, across = np.add.reduceat(up, starts), np.add.reduceat(across, starts)
        sizes = np.diff(starts, append=len(score))
    tp, fp = _running_sums(up, across)
    tp, fp = tp + above[0], fp + above[1]

    def per_row(levels: Array) -> Array:
        return levels if starts is None else np.repeat(levels, sizes)

    def summed(values: Array | None) -> Array:
        weights = values if weight is None else weight if values is None else values * weight
        return np.bincount(cell, weights, 2 * plan.buckets).astype(np.float64).reshape(-1, 2)

    def precisions(
        side: Array, gained: Array, right: Array, flagged: Array, way: slice
    ) -> tuple[Array, float, float]:
        """What each row adds to the sum of precisions: the sum's derivative in the row's weight.

        A positive adds its own precision and lifts that of every positive after it; any row lowers them. The
        lifting and lowering cancel over all rows, so the total is exact, and they give each bucket its due share.
        """
        precision, step = right / flagged, gained / flagged
        lifting, lowering = (sums[way] for sums in _running_sums(step[way], (step * precision)[way]))
        precision += lifting
        added, first = per_row(precision), 0 if way.step else -1
        added *= side
        added -= per_row(lowering)
        return summed(added).sum(axis=1), lifting[first] - lowering[first], -lowering[first]

    # DeLong's placements: the share of the other class that a row is rightly ranked against, ties counting half.
    fp_midway, tp_midway = (fp, tp) if starts is None else (fp - across / 2, tp - up / 2)
    outranking = per_row(fp_midway) * hit
    outranking += per_row(tp_midway) * miss
    weights, scale = summed(None), np.array([1 / max(plan.positives, _TINY), -1 / max(plan.negatives, _TINY)])
    placement = summed(outranking) * scale + weights * [0, 1]
    if placements is not None:
        midway = per_row(plan.negatives - fp + across / 2) * hit + per_row(tp - up / 2) * miss
        placements.append((2 * midway).astype(np.int32))

    precision = [precisions(hit, up, tp, tp + fp, slice(None, None, -1))]
    if plan.reverse:
        tn = plan.negatives - fp
        tn += across
        unflagged = plan.positives - tp
        unflagged += up
        unflagged += tn
        precision.append(
            precisions(miss, across, tn, np.maximum(unflagged, _TINY, out=unflagged), slice(None))
        )
    rungs = None
    if plan.ladder:
        totals = (plan.positives, plan.negatives)
        rungs = rungs_of(score, cell, weight, starts, (up, across, tp, fp), totals, plan.ladder)
    return Piece(weights, placement, precision, rungs)


def _running_sums(a: Array, b: Array) -> tuple[Array, Array]:
    """Two cumulative sums in the time of one, as the halves of complex numbers."""
    both = np.empty(len(a), np.complex128)
    both.real, both.imag = a, b
    both = np.cumsum(both)  # in place, it would hold up the other threads
    return both.real, both.imag
