"""One pass down a sorted score: ROC AUC, average precision and operating points, for a class and its reverse.

The rows come in chunks that never split a tie. A chunk needs only the weight above it and the totals, so
chunks can be swept on one machine or many. `join_chunks` puts them together.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from reportgen.common.arrays import Array, ratio, take
from reportgen.common.cores import on_idle_cores
from reportgen.tally.parts import BucketedRows, PartRows
from reportgen.tally.scores.goals import Goal, GoalCut, best_cut, goal_sums
from reportgen.tally.scores.operating_points import OperatingPoints, PointChunk, PointCriteria, join_points, points_of
from reportgen.tally.scores.sort import ClassRows, SortedChunk, SortedScores, descending
from reportgen.tally.sums import Sums

T = TypeVar("T")
_TINY = 1e-300


class SweepPlan(NamedTuple):
    """What every chunk of one sweep needs to know. `negatives` and `positives` are the total weights."""

    negatives: float
    positives: float
    buckets: int
    reverse: bool
    goals: Sequence[Goal] = ()
    criteria: PointCriteria | None = None
    placements: bool = False

    @property
    def sides(self) -> tuple[int, ...]:
        """The classes that are sought: 1 is the scored one, and 0 the one that is read from the bottom."""
        return (1, 0) if self.reverse else (1,)


@dataclass(frozen=True)
class ScoreColumn(Generic[T]):
    """What to sweep. Operating points and placements are for the whole test set, never for a slice."""

    values: Callable[[T], tuple[Array, Array]]
    """Each row's score, and whether the row is of the scored class."""
    reverse: bool = False
    """Whether the other class is scored by the same column, read from the bottom."""
    criteria: PointCriteria | None = None
    placements: bool = False
    """Asks for DeLong's placements, which only an engine that holds all rows gives."""
    counted: Array | None = None
    """Which rows count, if not all; likewise only for such an engine."""
    goals: Sequence[Goal] = ()


class PrecisionSums(NamedTuple):
    by_bucket: Array
    per_positive: float
    """What each positive before the chunk adds."""
    per_negative: float


class ChunkSums(NamedTuple):
    weight: Array
    """Shaped (bucket, 2): of the negatives, then of the positives. So is `placement`."""
    placement: Array
    precision: list[PrecisionSums]
    """For the scored class and, if asked, for the reverse."""
    points: PointChunk | None
    placements: Array | None
    cuts: dict[tuple[Goal, int], GoalCut]
    """For each goal and each class that is sought."""


class ScoreSweep(NamedTuple):
    sums: list[Sums]
    """For the scored class and, if asked, for the reverse."""
    points: OperatingPoints | None
    placements: Array | None = None
    """Per row, twice the number of the other class's rows that it is rightly ranked against."""


def sweep_in_memory(column: ScoreColumn[T], batch: T, rows: BucketedRows) -> list[ScoreSweep]:
    """Sweep the whole and then each slice, with one sort."""
    score, hit = column.values(batch)
    units = rows.units
    if column.counted is not None:
        units = replace(units, weight=column.counted * (1.0 if units.weight is None else units.weight))
    if not rows.sums_whole:
        return [_sweep_part(column, score[part.places], hit[part.places], part, units.weight) for part in rows.parts()]
    scores = descending(score)
    cell = scores.in_order(units.bucket * np.uint16(2) + hit)
    weight = None if units.weight is None else scores.in_order(units.weight)
    plan = SweepPlan(0, 0, units.buckets, column.reverse, column.goals, column.criteria, column.placements)
    sweeps = [_sweep(scores, cell, weight, plan)]
    slice_plan = SweepPlan(0, 0, rows.slice_buckets, column.reverse, column.goals)
    folded = cell % np.uint16(2 * rows.slice_buckets) if rows.slicings else cell

    def sweep_slice(places: Array) -> ScoreSweep:
        return _sweep(scores.only(places), folded.take(places), take(weight, places), slice_plan)

    for slicing in rows.slicings:
        sweeps += on_idle_cores(sweep_slice, slicing[scores.order].places(), len(scores))
    return sweeps


def _sweep_part(column: ScoreColumn[T], score: Array, hit: Array, part: PartRows, weight: Array | None) -> ScoreSweep:
    """Sort one part by itself. Many small sorts stay in the processor's cache, where one of all the rows would not."""
    scores = descending(score)
    cell = (part.units.bucket * np.uint16(2) + hit).take(scores.order)
    plan = SweepPlan(0, 0, part.units.buckets, column.reverse, column.goals)
    return _sweep(scores, cell, take(take(weight, part.places), scores.order), plan)


def _sweep(scores: SortedScores, cell: Array, weight: Array | None, plan: SweepPlan) -> ScoreSweep:
    """`cell` and `weight` are in the sorted order. The plan's totals are filled in here."""
    if weight is not None and not weight.all():  # a row that counts for nothing is no operating point
        kept = np.flatnonzero(weight)
        scores = scores.only(kept)
        cell = cell[kept]
        weight = weight[kept]
    pieces = list(scores.chunks())
    weights = (_weights_of_classes(cell[places], take(weight, places)) for places, _ in pieces)
    *above, (negatives, positives) = np.cumsum([(0.0, 0.0), *weights], axis=0)
    plan = plan._replace(negatives=float(negatives), positives=float(positives))

    def sweep_piece(at: int) -> ChunkSums:
        places, piece = pieces[at]
        return sweep_chunk(SortedChunk(piece, cell[places], take(weight, places), plan.buckets, above[at]), plan)

    chunks = list(on_idle_cores(sweep_piece, range(len(pieces)), len(scores)))
    if not plan.placements:
        return join_chunks(chunks, plan)
    in_row_order = np.empty(len(scores), np.int32)
    in_row_order[scores.order] = np.concatenate([chunk.placements for chunk in chunks])
    return join_chunks(chunks, plan)._replace(placements=in_row_order)


def _weights_of_classes(cell: Array, weight: Array | None) -> tuple[float, float]:
    """Weigh the negatives, and the positives."""
    hit = (cell & 1).astype(bool)
    if weight is None:
        positives = int(np.count_nonzero(hit))
        return len(hit) - positives, positives
    return (weight * ~hit).sum(), (weight * hit).sum()


def join_chunks(chunks: Sequence[ChunkSums], plan: SweepPlan) -> ScoreSweep:
    """Add up the chunks, given from the highest scores to the lowest."""
    zero = np.zeros((plan.buckets, 2))
    weight = sum((chunk.weight for chunk in chunks), zero)
    placement = sum((chunk.placement for chunk in chunks), zero)
    area = ratio(placement[:, 1].sum(), weight[:, 1].sum())
    sums = []
    for direction, side in enumerate(plan.sides):
        before = zero
        precision = np.zeros(plan.buckets)
        as_flagged = chunks if side else chunks[::-1]
        for chunk in as_flagged:
            within, per_positive, per_negative = chunk.precision[direction]
            precision += within + before[:, side] * per_positive + before[:, 1 - side] * per_negative
            before = before + chunk.weight
        centred = placement[:, 1 - side] - np.nan_to_num(area) * weight[:, 1 - side]
        sums.append({"auc_positives": placement[:, side], "auc_negatives": centred, "average_precision": precision})
        for goal in plan.goals:
            cuts = [chunk.cuts[goal, side] for chunk in chunks]
            sums[-1] |= goal_sums(goal, cuts, [chunk.weight for chunk in chunks], side, plan.buckets)
    points = [chunk.points for chunk in chunks if chunk.points]
    return ScoreSweep(sums, join_points(points, plan.criteria) if plan.criteria and points else None)


def sweep_chunk(chunk: SortedChunk, plan: SweepPlan) -> ChunkSums:
    sides = chunk.sides
    negatives, positives = sides
    tp = _other_class(negatives, positives)
    fp = _other_class(positives, negatives)
    # DeLong's placements: the share of the other class that a row is rightly ranked against, ties counting half.
    midway = [higher if higher is as_high else (higher + as_high) / 2 for higher, as_high in (tp, fp)]
    weights = np.column_stack([side.units.sum() for side in sides])
    outranking = np.column_stack([side.units.sum(above) for side, above in zip(sides, midway, strict=True)])
    scale = np.array([1 / max(plan.positives, _TINY), -1 / max(plan.negatives, _TINY)])
    doubled = None
    if plan.placements:
        doubled = np.empty(len(chunk.cell), np.int32)
        doubled[negatives.places] = 2 * midway[0]
        doubled[positives.places] = 2 * (plan.negatives - midway[1])

    precision = [_precisions(positives, negatives, positives.reached[positives.same[1]], fp[1], upward=False)]
    if plan.reverse:
        tn = plan.negatives - negatives.reached[negatives.same[0]]
        precision.append(_precisions(negatives, positives, tn, plan.positives - tp[0], upward=True))
    points = points_of(chunk, (plan.negatives, plan.positives), plan.criteria) if plan.criteria else None
    sought = [(goal, side) for goal in plan.goals for side in plan.sides]
    cuts = {(goal, side): best_cut(goal, chunk, (plan.negatives, plan.positives), side) for goal, side in sought}
    return ChunkSums(weights, outranking * scale + weights * [0, 1], precision, points, doubled, cuts)


def _other_class(side: ClassRows, other: ClassRows) -> tuple[Array, Array]:
    """Return, for each row, the other class's weight with a higher score, and with one at least as high."""
    higher = other.reached.take(side.other[0])
    return higher, higher if side.other[0] is side.other[1] else other.reached.take(side.other[1])


def _precisions(sought: ClassRows, rest: ClassRows, right: Array, wrong: Array, upward: bool) -> PrecisionSums:
    """Work out what each row adds to the sum of precisions: the sum's derivative in the row's weight.

    A row of the sought class adds its own precision and lifts that of every such row after it; any row lowers
    them. The lifting and lowering cancel over all rows, so the total is exact, and they give each bucket its
    due share. `right` and `wrong` are the weights flagged at each sought row's score.
    """
    flagged = right + wrong
    weight = sought.units.weight
    if weight is not None:  # rounding can leave nothing of a tiny weight
        np.maximum(flagged, _TINY, out=flagged)
    precision = right / flagged
    step = np.divide(1.0 if weight is None else weight, flagged, out=flagged)
    lowering = step * precision
    lifted, lowered = (_running_sum(terms, upward) for terms in (step - lowering, lowering))
    added = sought.units.sum(precision + lifted[sought.same[upward]]) - rest.units.sum(lowered[rest.other[upward]])
    end = -1 if upward else 0
    return PrecisionSums(added, lifted[end], -lowered[end])


def _running_sum(terms: Array, upward: bool) -> Array:
    """At each of the gaps between rows, sum the terms before it; or, if not `upward`, after it."""
    sums = np.zeros(len(terms) + 1)
    step = 1 if upward else -1
    np.cumsum(terms[::step], out=sums[::step][1:])
    return sums
