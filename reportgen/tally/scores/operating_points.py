"""The operating points kept from a sweep: a fine grid, the ROC convex hull, and every point a goal could choose."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import SupportsFloat

import numpy as np

from reportgen.common.arrays import Array, ratio
from reportgen.read.values.numbers import LOWEST_SCORE
from reportgen.tally.buckets import BUCKETS
from reportgen.tally.scores.sort import SortedChunk

FOLDS = 5
STEPS = 1000
HISTOGRAM_BINS = 25
SLACK = 1e-12
NO_POINT = -1
_NEAR_ZERO = np.concatenate([np.arange(10, 100) / 10.0**digits for digits in range(4, 8)])
_TAILS = np.concatenate([_NEAR_ZERO, (1 - _NEAR_ZERO).round(8)])
_FOLD_OF_CELL = (np.arange(2 * BUCKETS) % (2 * FOLDS)).astype(np.uint8)


@dataclass(frozen=True)
class PointCriteria:
    """Which operating points must be kept."""

    precision: float
    recall: float
    threshold: float | None
    """The threshold that the run itself uses, whose point must be kept."""
    span: tuple[float, float]
    """The range of the score histogram."""
    every_level: bool = False
    shared: bool = False
    """Whether to keep the round thresholds at which a run's repeats can be set side by side."""

    @property
    def edges(self) -> Array:
        low, high = self.span
        edges = np.linspace(low, high if high > low else low + max(1.0, abs(low)), HISTOGRAM_BINS + 1)
        return np.array([float(f"{edge:.12g}") for edge in edges]) if self.shared else edges

    @property
    def exponent(self) -> int:
        """The power of ten between round thresholds. Those of a wider span are among those of a narrower one."""
        low, high = self.span
        return math.floor(math.log10(max(high - low, 1e-9 * max(abs(low), abs(high)), 1e-200) / 200))

    @property
    def round_thresholds(self) -> Array:
        """From just below the span to just above it; for probabilities, more finely near 0 and 1."""
        step = 10.0**self.exponent
        steps = np.arange(math.floor(self.span[0] / step) - 1, math.ceil(self.span[1] / step) + 2, dtype=np.float64)
        even = steps * step if self.exponent >= 0 else steps / 10.0**-self.exponent
        return np.concatenate([even, _TAILS]) if self.span == (0.0, 1.0) else even


@dataclass(frozen=True)
class PointChunk:
    """The cuts kept in one chunk. Each flags the rows down to `score`; `below` is the next score."""

    top: Array
    score: Array
    below: Array
    gained: Array
    """The weight that each cut adds to the one before, shaped (cut, fold, negative or positive)."""
    on_grid: Array


@dataclass(frozen=True)
class OperatingPoints:
    """Cuts from flagging no row to flagging all. A threshold above `below` and at most `score` gives the cut."""

    score: Array
    below: Array
    by_fold: Array
    """The weight that each cut flags, shaped (cut, fold, negative or positive)."""
    on_grid: Array
    """The cuts chosen without regard to how good they are, and so fair to cross-fit on."""
    criteria: PointCriteria
    by_repeat: Array | None = None
    """If `by_fold` is the mean of several repeats, each one's, on a first axis."""

    def counts(self, reverse: bool) -> tuple[Array, Array]:
        """Return the true and false positives at each cut. The reverse class's cuts also start from flagging nothing."""
        return _counts(self._flagged, reverse)

    def counts_by_repeat(self, reverse: bool) -> tuple[Array, Array]:
        """Return the true and false positives, shaped (repeat, fold, cut)."""
        return _counts(self._flagged_by_repeat, reverse)

    def hull(self, reverse: bool) -> Array:
        """List the cuts on the convex hull of the ROC curve. The reverse class's curve is its mirror image."""
        return len(self.score) - 1 - self._hull[::-1] if reverse else self._hull

    def cuts_at(self, thresholds: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.asarray(np.searchsorted(-self.score, -thresholds.astype(self.score.dtype), side="right") - 1)

    def thresholds(self, cuts: Array | list[int]) -> list[float]:
        """Find the shortest decimal that gives each cut, in the column's own precision."""
        kind = float if self.score.dtype == np.float64 else self.score.dtype.type
        with np.errstate(over="ignore"):
            gaps = zip(self.below[cuts].tolist(), self.score[cuts].tolist(), strict=True)
            return [_shortest_within(low, high, kind) for low, high in gaps]

    @cached_property
    def _flagged(self) -> Array:
        """Shaped (negative or positive, cut)."""
        return np.asarray(np.ascontiguousarray(self.by_fold.T).sum(axis=1))

    @cached_property
    def _flagged_by_repeat(self) -> Array:
        """Shaped (negative or positive, repeat, fold, cut), so that NumPy's inner loops are long."""
        by_repeat = self.by_fold[None] if self.by_repeat is None else self.by_repeat
        return np.ascontiguousarray(by_repeat.transpose(3, 0, 2, 1))

    @cached_property
    def _hull(self) -> Array:
        return upper_hull(*self._flagged)


def _counts(flagged: Array, reverse: bool) -> tuple[Array, Array]:
    negatives, positives = flagged
    if not reverse:
        return positives, negatives
    return negatives[..., -1:] - negatives[..., ::-1], positives[..., -1:] - positives[..., ::-1]


def _shortest_within(low: float, high: float, kind: Callable[[float], SupportsFloat]) -> float:
    """Find the shortest decimal above `low` and at most `high`, once it is stored as a `kind`."""
    if low <= LOWEST_SCORE:
        low = -math.inf
    if math.isinf(low) and math.isinf(high):
        return 0.0
    if math.isinf(high):
        middle = low + max(abs(low), 1e-3) / 4
    elif math.isinf(low):
        middle = high
    else:
        middle = low / 2 + high / 2
    # Digits that step further than the gap is wide find whatever fewer digits would.
    fewest = int(math.log10(max(abs(middle) / (high - low), 1)))
    for digits in range(max(fewest, 1), 18):
        if low < float(kind(short := float(f"{middle:.{digits}g}"))) <= high:
            return short
    return high


def points_of(chunk: SortedChunk, totals: tuple[float, float], criteria: PointCriteria) -> PointChunk:
    """`totals` are the weights of all negatives and of all positives."""
    scores = chunk.scores
    grid = _grid(chunk, totals, criteria)
    # Only where positives give way to negatives can a cut be the best for anything.
    corners, fp, tp = chunk.corners()
    picks = []
    for right, wrong, sought in ((tp, fp, totals[1]), (totals[0] - fp, totals[1] - tp, totals[0])):
        picks += [best_recall(right, wrong, criteria), best_precision(right, wrong, sought, criteria)]
    special = corners[[*upper_hull(fp, tp).tolist(), *(int(pick) for pick in picks if pick != NO_POINT)]]
    kept = grid.copy()
    kept[special] = True
    cuts = np.flatnonzero(kept)
    place = np.repeat(np.arange(len(cuts)) * 2 * FOLDS, np.diff(cuts, prepend=0))
    place += _FOLD_OF_CELL.take(chunk.cell, mode="clip")
    gained = np.bincount(place, chunk.weight, len(cuts) * 2 * FOLDS).reshape(-1, FOLDS, 2)
    return PointChunk(scores.at(slice(1)), scores.at(cuts - 1), scores.at(cuts[:-1]), gained, grid[cuts])


def _grid(chunk: SortedChunk, totals: tuple[float, float], criteria: PointCriteria) -> Array:
    """Flag each cut that is beside one of STEPS even marks in either class, or at a wanted threshold."""
    scores = chunk.scores
    grid = ~scores.tied if criteria.every_level else np.zeros(len(scores) + 1, bool)
    for side, total in zip(chunk.sides, totals, strict=True):
        marks = (np.arange(STEPS) + 0.5) * (total / STEPS)
        marks = marks[(marks > side.reached[0]) & (marks <= side.reached[-1])]
        grid[np.concatenate(chunk.cuts_around(side.places[np.searchsorted(side.reached, marks) - 1]))] = True
    highest, lowest = scores.at(np.array([0, -1]))
    with np.errstate(over="ignore"):
        fixed = np.append(criteria.edges, [] if criteria.threshold is None else criteria.threshold).astype(lowest.dtype)
    grid[[scores.reaching(threshold) for threshold in fixed[(fixed <= highest) & (fixed > lowest)]]] = True
    if criteria.shared:
        with np.errstate(over="ignore"):
            wanted = criteria.round_thresholds.astype(lowest.dtype)
        grid[np.searchsorted(-scores.at(slice(None)), -wanted, side="right")] = True
    grid[0] = False  # that cut is the last of the chunk before
    grid[-1] = True
    return grid


def join_points(parts: Sequence[PointChunk], criteria: PointCriteria) -> OperatingPoints:
    endless = np.array([np.inf], parts[0].score.dtype)
    return OperatingPoints(
        np.concatenate([endless, *(part.score for part in parts)]),
        np.concatenate([*(scores for part in parts for scores in (part.top, part.below)), -endless]),
        np.cumsum(np.concatenate([np.zeros((1, FOLDS, 2)), *(part.gained for part in parts)]), axis=0),
        np.concatenate([[True], *(part.on_grid for part in parts)]),
        criteria,
    )


def best_recall(tp: Array, fp: Array, criteria: PointCriteria) -> Array:
    """Find, along the last axis, the place of the point with the best recall at the required precision; or NO_POINT."""
    precision = ratio(tp, tp + fp)
    return _best(precision >= criteria.precision - SLACK, tp, precision)


def best_precision(tp: Array, fp: Array, positives: Array | float, criteria: PointCriteria) -> Array:
    """Find, along the last axis, the place of the point with the best precision at the required recall; or NO_POINT."""
    return _best((tp >= (criteria.recall - SLACK) * positives) & (tp > 0), ratio(tp, tp + fp), tp)


def _best(allowed: Array, aim: Array, tie_break: Array) -> Array:
    most = np.where(allowed, aim, -np.inf).max(axis=-1, keepdims=True)  # rounding can leave it just below 0
    is_best = allowed & (aim >= most - SLACK * np.abs(most))
    return np.where(is_best.any(axis=-1), np.where(is_best, tie_break, -np.inf).argmax(axis=-1), NO_POINT)


def upper_hull(x: Array, y: Array) -> Array:
    """Return the places of the upper convex hull's vertices, among points that rise in both x and y."""
    hull = np.arange(0, len(x), max(len(x) - 1, 1))  # the first point and the last
    rest = np.arange(len(x))
    rounding = 1e-14 * max(abs(y[0]), abs(y[-1]))
    while True:  # Quickhull, on every edge at once: the point highest above an edge is a vertex
        heights = y[rest] - np.interp(x[rest], x[hull], y[hull])
        above = (heights > rounding).nonzero()[0]
        if not len(above):
            return hull
        rest = rest[above]
        heights = heights[above]
        places = rest.searchsorted(hull)
        sizes = places[1:] - places[:-1]
        starts = places[:-1][sizes > 0]  # of the points above each edge that has some
        sizes = sizes[sizes > 0]
        peaks = (heights >= np.maximum.reduceat(heights, starts).repeat(sizes) - rounding).nonzero()[0]
        peaks = peaks[peaks.searchsorted(starts)]
        hull = np.sort(np.concatenate([hull, rest[peaks]]))
        rest = np.delete(rest, peaks)
