"""One pass down a sorted score: ROC AUC, average precision and operating points, for a class and its reverse.

The rows come in pieces that never split a tie. A piece needs only the weight above it and the totals, so
pieces can be swept on one machine or many. `joined` puts them together.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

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
    return joined(list(pieces(score, cell, weight, plan, (0.0, 0.0), placements)), plan)


def pieces(
    score: Array,
    cell: Array,
    weight: Array | None,
    plan: Plan,
    above: tuple[float, float],
    placements: list[Array] | None = None,
) -> Iterator[Piece]:
    """`above` is the weight of the positives and of the negatives with higher scores."""
    start, rising = 0, score[::-1]
    while start < len(score):
        end = min(start + CHUNK, len(score))
        if end < len(score) and score[end] == score[end - 1]:
            end = len(score) - _count_below(rising, score[end])
        rows = slice(start, end)
        found = piece(score[rows], cell[rows], take(weight, rows), plan, above, placements)
        negatives, positives = found.weight.sum(axis=0)
        above, start = (above[0] + positives, above[1] + negatives), end
        yield found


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


def _count_below(rising: Array, value: float) -> int:
    """`searchsorted`, which would copy a reversed view."""
    low, high = 0, len(rising)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if rising[middle] < value else (low, middle)
    return low


def piece(
    score: Array,
    cell: Array,
    weight: Array | None,
    plan: Plan,
    above: tuple[float, float],
    placements: list[Array] | None = None,
) -> Piece:
    cell = cell.astype(np.intp)
    hit = (cell & 1).astype(np.float64)
    up, across = (hit, 1 - hit) if weight is None else (hit * weight, (1 - hit) * weight)
    starts = None
    if not (changes := score[1:] != score[:-1]).all():  # tied rows move as one level
        starts = np.flatnonzero(np.concatenate([[True], changes]))
        up, across = np.add.reduceat(up, starts), np.add.reduceat(across, starts)
        sizes = np.diff(starts, append=len(score))
    tp, fp = np.cumsum(up) + above[0], np.cumsum(across) + above[1]

    def per_row(levels: Array) -> Array:
        return levels if starts is None else np.repeat(levels, sizes)

    def summed(values: Array | None) -> Array:
        weights = values if weight is None else weight if values is None else values * weight
        return np.bincount(cell, weights, 2 * plan.buckets).astype(np.float64).reshape(-1, 2)

    # DeLong's placements: the share of the other class that a row is rightly ranked against, ties counting half.
    of_positive = 1 - (fp - across / 2) / max(plan.negatives, _TINY)
    of_negative = (tp - up / 2) / max(plan.positives, _TINY)
    placement = per_row(of_positive) * hit + per_row(of_negative) * (1 - hit)
    if placements is not None:
        placements.append(placement)

    as_positive, as_negative = _precision_terms(up, tp, fp)
    own = summed(per_row(as_positive) * hit + per_row(as_negative) * (1 - hit)).sum(axis=1)
    precision = [(own, as_positive[0] - tp[0] / max(tp[0] + fp[0], _TINY), as_negative[0])]
    if plan.reverse:
        tn, fn = (plan.negatives - fp + across)[::-1], np.maximum(plan.positives - tp + up, 0)[::-1]
        as_positive, as_negative = _precision_terms(across[::-1], tn, fn)
        own = summed(per_row(as_positive[::-1]) * (1 - hit) + per_row(as_negative[::-1]) * hit).sum(axis=1)
        precision.append((own, as_positive[0] - tn[0] / max(tn[0] + fn[0], _TINY), as_negative[0]))
    rungs = None
    if plan.ladder:
        rungs = rungs_of(
            score, cell, weight, starts, (up, across, tp, fp), (plan.positives, plan.negatives), plan.ladder
        )
    return Piece(summed(None), summed(placement), precision, rungs)


def _precision_terms(gained: Array, tp: Array, fp: Array) -> tuple[Array, Array]:
    """What a positive and a negative row at each level add to the sum of precisions: its derivative in their weight.

    A positive adds its own precision and lifts that of every positive below it; a negative lowers them. The
    lifting and lowering cancel over all rows, so the total is exact, and they give each bucket its due share.
    """
    flagged = np.maximum(tp + fp, _TINY)
    precision = tp / flagged
    step = gained / flagged
    lowering = step * precision
    lifting = step - lowering
    return precision + np.cumsum(lifting[::-1])[::-1], -np.cumsum(lowering[::-1])[::-1]
