"""Runs that were trained several times, whose intervals must cover the luck of training as well as that of the rows.

Repeats follow Obuchowski and Rockette (1995), with the degrees of freedom of Hillis (2007); a repeat is their reader.
Folds follow Nadeau and Bengio (2003).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from reportgen.common.arrays import Array, ratio
from reportgen.metrics import Metric
from reportgen.statistics import intervals, jackknife
from reportgen.statistics.intervals import Estimate, point_estimate
from reportgen.statistics.jackknife import Sample, StandardError
from reportgen.statistics.method import Method
from reportgen.tally import RunTally, Sums

Deviations = dict[str | None, Array]
"""By a repeat's label, how far it is from the mean of them all, scaled so that the squares add up to a variance."""


class RepeatedSample(Sample):
    """The sums of each repeat and fold. As a Sample, it is the mean of its repeats."""

    def __init__(self, run: RunTally, sliced: bool) -> None:
        def sums(tally: RunTally) -> Sums:
            return (tally.sliced if sliced and tally.sliced else tally.whole).sums

        super().__init__(sums(run))
        self.repeats = [Sample(sums(repeat.tally)) for repeat in run.repeats]
        self.folds = [sums(repeat.folds.tally) for repeat in run.repeats if repeat.folds]
        self.labels = tuple(repeat.label for repeat in run.repeats)
        self.splits = tuple(repeat.folds.digest for repeat in run.repeats if repeat.folds)


class Luck(NamedTuple):
    """A variance, with the parts of it that more repeats and more rows would shrink. Those two may overlap."""

    variance: Array
    df: Array
    by_repeats: Array
    by_rows: Array

    @property
    def spread(self) -> StandardError:
        return StandardError(np.sqrt(self.variance), self.df)

    def spread_of_one_run(self, repeats: int) -> StandardError:
        """Two or three often look more alike than they are, and Hillis's degrees of freedom then cover only 92%."""
        most = (repeats - 1) * ratio(self.variance, self.by_repeats) if repeats in (2, 3) else np.inf
        return StandardError(np.sqrt(self.variance), np.fmin(self.df, most))


@dataclass(frozen=True)
class Trainings:
    """One metric over a run's trainings, or its differences between two matched runs. Arrays end in (part, class)."""

    values: Array
    """By repeat, over all of its rows."""
    within: Array
    """The mean of the repeats' own jackknife variances."""
    influence: Array | None
    """By repeat; kept only where another run could be matched with this."""
    fold_values: Array | None = None
    pooled: Array | None = None
    """Where the folds' values cannot be used."""

    def luck(self, rows: StandardError) -> Luck:
        """`rows` is the jackknife's error of the mean over the repeats."""
        if self.fold_values is None:
            return _over_repeats([self], rows)
        count = len(self.fold_values)
        repeats = len(self.values)
        between = self.fold_values.var(axis=0, ddof=1)
        usable = ~np.asarray(self.pooled) & (between > 1e-12 * self.within)
        # Pooled rows stand in for the folds with the variance that a fold of theirs would have.
        between = np.where(usable, between, self.within * count / repeats)
        variance = self.share_of_fold_variance * between
        return Luck(variance, np.where(usable, count - 1, rows.df), between / count, variance)

    @property
    def share_of_fold_variance(self) -> float:
        """The variance of a cross-validation, as a share of that between its folds."""
        assert self.fold_values is not None
        count = len(self.fold_values)
        return 1 / count + 1 / (count / len(self.values) - 1)

    @property
    def inflation(self) -> float:
        """How many times the rows' variance a cross-validation has; 1 without folds."""
        if self.fold_values is None:
            return 1.0
        folds = len(self.fold_values) / len(self.values)
        return 1 / len(self.values) + folds / (folds - 1)


@dataclass(frozen=True)
class RepeatedEstimate(Estimate):
    trainings: Trainings
    luck: Luck
    labels: tuple[str | None, ...]
    splits: tuple[str, ...]
    """A digest of each repeat's folds."""


def estimate(metric: Metric, sample: RepeatedSample, classes: Array | slice, matched: bool) -> RepeatedEstimate:
    """Estimate the mean over a run's trainings. `matched` says whether repeats with one label belong together."""
    values = np.array([point_estimate(metric, repeat, classes) for repeat in sample.repeats])
    influence = np.array(
        [
            jackknife.influence_of(metric, repeat, value, classes)
            for repeat, value in zip(sample.repeats, values, strict=True)
        ]
    )
    by_fold, pooled = _by_fold(metric, sample, classes)
    kept = influence if matched or sample.folds else None
    trainings = Trainings(values, _within(influence, sample), kept, by_fold, pooled)
    value = _mean(trainings)
    mean_influence = influence.mean(axis=0)
    luck = trainings.luck(jackknife.standard_error(mean_influence, sample))
    spread = luck.spread_of_one_run(len(values)) if by_fold is None else luck.spread
    low, high = intervals.interval(metric, sample, classes, value, spread)
    method = np.full(value.shape, Method.REPEATS)
    if pooled is not None:
        method = np.where(pooled, Method.POOLED_FOLDS, Method.FOLDS)
    if by_fold is not None and metric.is_count:  # a count is given per fold
        value, low, high = (count * len(values) / len(by_fold) for count in (value, low, high))
        method[:] = Method.FOLDS
    methods = np.where(np.isnan(low), Method.NONE, method).astype(np.uint8)
    mean = Estimate(value, low, high, mean_influence, sample.occupied, sample.grid, methods)
    return RepeatedEstimate(**vars(mean), trainings=trainings, luck=luck, labels=sample.labels, splits=sample.splits)


def point_estimates(metric: Metric, sample: RepeatedSample, classes: Array | slice) -> tuple[Array, Array]:
    """Return the run's value, shaped (part, class), and each training's, shaped (training, part, class)."""
    values = np.array([point_estimate(metric, repeat, classes) for repeat in sample.repeats])
    by_fold, pooled = _by_fold(metric, sample, classes)
    if by_fold is None:
        return values.mean(axis=0), values
    if metric.is_count:
        return by_fold.mean(axis=0), by_fold
    return _mean(Trainings(values, values, None, by_fold, pooled)), by_fold


def deviations_of(found: Estimate) -> Deviations:
    """A cross-validation has none, since its trainings are its set's alone."""
    if not isinstance(found, RepeatedEstimate) or found.splits:
        return {}
    values = found.trainings.values
    count = len(found.labels)
    return dict(zip(found.labels, (values - values.mean(axis=0)) / np.sqrt(count * (count - 1)), strict=True))


def luck_of_difference(
    run: Estimate, other: Estimate, signs: Sequence[Array] | None, paired: bool, matched: bool
) -> Luck | None:
    """Return the variance of `run` less `other`, each times its sign. None if the two cannot be paired.

    At least one has repeats. `paired` says that they share their rows, and `matched` that repeats pair up by label.
    """
    our_sign, their_sign = signs or (np.ones(run.value.shape), np.ones(run.value.shape))
    repeated = [side for side in (run, other) if isinstance(side, RepeatedEstimate)]
    ours = repeated[0]
    theirs = repeated[-1]
    if any(side.splits for side in repeated):
        trainings_pair_up = len(repeated) == 2 and ours.splits == theirs.splits
        if not trainings_pair_up:
            return None
    elif paired:
        trainings_pair_up = len(repeated) == 2 and matched and ours.labels == theirs.labels
    else:
        return None

    def influence_on_difference(ours: Array, theirs: Array) -> Array:
        return np.asarray(our_sign[:, None] * ours - their_sign[:, None] * theirs)

    rows = jackknife.standard_error(influence_on_difference(run.influence, other.influence), run)
    if not trainings_pair_up:
        rows_by_side = [jackknife.standard_error(side.influence, side).error ** 2 for side in repeated]
        return _over_repeats([side.trainings for side in repeated], rows, rows_by_side)

    first = ours.trainings
    second = theirs.trainings
    assert first.influence is not None and second.influence is not None
    if paired:
        by_repeat = influence_on_difference(first.influence, second.influence)
        within = _within(by_repeat, run)
    else:
        within = first.within + second.within
    by_fold = pooled = None
    if first.fold_values is not None and second.fold_values is not None:
        assert first.pooled is not None and second.pooled is not None
        by_fold = our_sign * first.fold_values - their_sign * second.fold_values
        pooled = first.pooled | second.pooled
    return Trainings(our_sign * first.values - their_sign * second.values, within, None, by_fold, pooled).luck(rows)


def p_despite_wild_rows(run: Estimate, other: Estimate, luck: Luck, flipped: Array) -> Array:
    """Turn `flipped`, the sign-flip test's p on the mean sums, into a p that allows for the trainings too.

    One wild row cannot spoil that test as it does a variance, so its p stands in for the rows' variance. Where the wild
    row is one repeat's, and so spoils their spread too, it still counts if every repeat of one run is worse than every
    repeat of the other.
    """
    sides = [side.trainings for side in (run, other) if isinstance(side, RepeatedEstimate)]
    gap = np.abs(run.value - other.value)
    inflation = max(side.inflation for side in sides)
    of_rows = inflation * ratio(gap, scipy.special.ndtri(flipped / 2)) ** 2
    of_training = luck.by_repeats if inflation == 1 else 0  # with folds, the inflation covers it
    repeats_df = max(min(len(side.values) for side in sides) - 1, 1)
    df = np.fmax(ratio((of_rows + of_training) ** 2 * repeats_df, of_training**2), 1)
    df = np.where(of_training > 0, df, 1000)
    p = np.asarray(2 * scipy.special.stdtr(df, -ratio(gap, np.sqrt(of_rows + of_training))))
    if len(sides) < 2 or inflation > 1:
        return p
    ours, theirs = (side.values for side in sides)
    apart = (ours.min(axis=0) > theirs.max(axis=0)) | (ours.max(axis=0) < theirs.min(axis=0))
    by_chance = 2 / math.comb(len(ours) + len(theirs), len(ours))
    return np.asarray(np.where(apart, np.minimum(p, np.maximum(flipped, by_chance)), p))


def _over_repeats(sides: Sequence[Trainings], rows: StandardError, rows_by_side: Sequence[Array] | None = None) -> Luck:
    """`rows_by_side` is the variance that the rows give each side's mean, if `rows` is of a difference."""
    of_rows = rows.error**2
    counts = [len(side.values) for side in sides]
    between = [side.values.var(axis=0, ddof=1) / count for side, count in zip(sides, counts, strict=True)]
    # What each repeat's own noise on the rows leaves in the mean is in its spread already. The rest they all share.
    unshared = (
        (side.within - mean) / (count - 1)
        for side, mean, count in zip(sides, rows_by_side or [of_rows], counts, strict=True)
    )
    variance = np.maximum(sum(between) + np.maximum(of_rows - sum(unshared), 0), of_rows)
    shares = [ratio(of_side, variance) for of_side in between]
    inverse = sum(share**2 / (count - 1) for share, count in zip(shares, counts, strict=True))
    # Hillis takes the rows' part as known, which it is not where a few buckets carry it.
    df = ratio(1, np.maximum(inverse, (1 - sum(shares)) ** 2 / rows.df))
    return Luck(variance, np.where(np.isnan(df), rows.df, df), np.asarray(sum(between)), of_rows)


def _by_fold(metric: Metric, sample: RepeatedSample, classes: Array | slice) -> tuple[Array | None, Array | None]:
    """Return each fold's value, shaped (fold, part, class), and where the folds must be pooled instead.

    They must for a count or a total, and where some fold lacks a class or a value.
    """
    if not sample.folds:
        return None, None
    values = np.concatenate([jackknife.evaluate(metric, sums, classes) for sums in sample.folds], axis=1).swapaxes(0, 1)
    values = jackknife.within_bounds(metric, values)
    incomplete = np.any([(sums["complete"] == 0).any(axis=1) for sums in sample.folds], axis=0)
    return values, np.isnan(values).any(axis=0) | incomplete[:, None] | metric.is_count | metric.is_total


def _mean(trainings: Trainings) -> Array:
    over_repeats = np.asarray(trainings.values.mean(axis=0))
    if trainings.fold_values is None:
        return over_repeats
    return np.where(np.asarray(trainings.pooled), over_repeats, trainings.fold_values.mean(axis=0))


def _within(influence: Array, buckets: jackknife.Buckets) -> Array:
    """Average the repeats' jackknife variances. `influence` is shaped (repeat, part, bucket, class)."""
    return np.asarray(np.mean([jackknife.standard_error(repeat, buckets).error ** 2 for repeat in influence], axis=0))
