"""Which numbers are being measured, and which method each of them gets."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, product

import numpy as np

from reportgen.common.arrays import CHUNK, Array, chunks
from reportgen.metrics import Metric
from reportgen.result import Slice, TestSet
from reportgen.statistics import repeats
from reportgen.statistics.all_pairs import errors_against_later_runs
from reportgen.statistics.classical import ClassicalTest, difference_variance
from reportgen.statistics.contrast import Contrast, by_buckets, contrast, least_p
from reportgen.statistics.intervals import Estimate, Z, estimate, point_estimate
from reportgen.statistics.jackknife import Sample, StandardError
from reportgen.statistics.method import Method
from reportgen.statistics.repeats import Luck, RepeatedEstimate, RepeatedSample
from reportgen.statistics.sign_flip import sign_flip_p, sign_flip_p_on_grid, swap_effects
from reportgen.tally import FEW_UNITS, ON_A_GRID, Axis, Part, RunTally, Tally

# Student's test is trusted while no bucket has about a tenth of the variance, or a fiftieth of the weight.
_STEADY_DF = 200
_HEAVY_BUCKET = 0.02
_KEPT_CLASSES = 4
_CASES_FROM_BOUND = 5  # nearer to 0 or 1 than this, a symmetric interval is too narrow

Runs = int | slice
"""A run's place, or a range of places. A range serves only the whole test set, and has a run in each part."""
Sides = tuple[str, str, Slice | None]
"""Two runs that are compared, and where."""
Widening = Callable[[Metric, Contrast, Sequence[Sides], Sequence[str]], Contrast]
"""It takes a contrast, with the sides of each of its parts and the positive classes."""


@dataclass
class Scope:
    """Some runs, on the whole test set or its slices, for some positive classes."""

    test_set: TestSet
    runs: Mapping[str, RunTally]
    positives: Sequence[str] = ()
    classical: Sequence[ClassicalTest] = ()
    sliced: bool = False
    intervals: bool = True
    matched: bool = False
    """Whether repeats with one label belong together."""
    kept: dict[tuple[str, ...], Estimate] | None = None
    """If given, the whole's estimates stay in it for the mean over test sets, unless they have many classes."""
    over_periods: Widening | None = None
    """Under `time`, it makes each contrast allow for the swings between periods."""

    @property
    def parts(self) -> Sequence[Part]:
        return self._tally(next(iter(self.runs))).parts

    @cached_property
    def classes(self) -> Array:
        """The places of the positive classes on the tallies' class axis."""
        codes = {info.name: code for code, info in enumerate(self.test_set.classes)}
        return np.array([codes[name] for name in self.positives], dtype=np.intp)

    def views(self, metric: Metric) -> Sequence[str | None]:
        """List the positive classes that the metric is seen from; a whole-run metric has the one view None."""
        return self.positives if metric.per_class else [None]

    def sample(self, run: str) -> Sample:
        tally = self.runs[run]
        return RepeatedSample(tally, self.sliced) if tally.trainings > 1 else Sample(self._tally(run).sums)

    def stacks(self, apart: int) -> Iterator[tuple[Runs, Sample]]:
        """Yield every run's sample, in order. Neighbours whose sums are shaped alike share one, which saves time.

        The run at the place `apart` shares with none.
        """
        if self.sliced or any(run.trainings > 1 for run in self.runs.values()):
            yield from enumerate(map(self.sample, self.runs))
            return
        shapes = list(map(self._shapes, self.runs))
        for (is_apart, _), alike in groupby(range(len(shapes)), lambda at: (at == apart, shapes[at])):
            if is_apart:
                yield apart, self.sample(self._names[apart])
            else:
                yield from self._stacked(list(alike))

    def estimate(self, metric: Metric, sample: Sample, run: Runs) -> Estimate:
        """Estimate the metric by the method that fits the sample. Without the sums that it needs, all is NaN."""
        if metric.needs not in sample.sums or not self.intervals:
            blank = np.full((len(sample.sums["total"]), len(self.views(metric))), np.nan)
            value = self._value(metric, sample) if metric.needs in sample.sums else blank
            influence = np.broadcast_to(np.nan, (*sample.sums["total"].shape, blank.shape[1]))
            methods = np.zeros(blank.shape, np.uint8)
            return Estimate(value, blank, blank, influence, sample.occupied, sample.grid, methods)
        if isinstance(sample, RepeatedSample):
            return repeats.estimate(metric, sample, self.classes, self.matched)
        found = self._general_estimate(metric, sample, run)
        found = replace(found, low=found.low.copy(), high=found.high.copy(), method=found.method.copy())
        for view, test in self._classical_tests(metric).items():  # their intervals stand in, away from the bounds
            if metric.cases and test.covariance is not None:
                value = found.value[:, view]
                margin = Z * np.sqrt(np.diag(test.covariance)[run])
                cases = metric.cases(sample.totals)[:, 0, self.classes[view]]
                applies = (margin > 0) & (cases * np.minimum(value, 1 - value) >= _CASES_FROM_BOUND)
                np.copyto(found.low[:, view], np.maximum(value - margin, 0), where=applies)
                np.copyto(found.high[:, view], np.minimum(value + margin, 1), where=applies)
                found.method[applies, view] = test.method
        return found

    def estimates(self, metric: Metric) -> list[Estimate]:
        """Estimate the metric for every run."""
        return [self.estimate(metric, self.sample(name), at) for at, name in enumerate(self.runs)]

    def contrast(self, metric: Metric, a: Estimate, b: Estimate, pair: tuple[Runs, Runs]) -> Contrast:
        """Compare `a` with `b`, whose places `pair` gives. At most one of the two is a range of runs."""
        return self._over_periods(metric, self._contrast_by_rows(metric, a, b, pair), pair)

    def contrasts_with_later_runs(self, metric: Metric, estimates: Sequence[Estimate]) -> Iterator[Contrast]:
        """Compare each run but the last with all those after it, in one go. None of them has repeats."""
        stacked = estimates[0].stack(estimates)
        spreads = errors_against_later_runs(stacked) if self._pairs_by_buckets(stacked) else None
        for at, ours in enumerate(estimates[:-1]):
            later = slice(at + 1, len(estimates))
            if spreads is None:
                yield self.contrast(metric, ours, stacked.only(later), (at, later))
            else:
                found = self._contrast_by_rows(metric, ours, stacked.only(later), (at, later), next(spreads))
                yield self._over_periods(metric, found, (at, later))

    def _pairs_by_buckets(self, found: Estimate) -> bool:
        """Say whether the error of a difference is the plain jackknife's."""
        return self.test_set.paired and not found.grid.size

    def _over_periods(self, metric: Metric, found: Contrast, pair: tuple[Runs, Runs]) -> Contrast:
        if self.over_periods is None:
            return found
        firsts, seconds = (self._names[runs] if isinstance(runs, slice) else [self._names[runs]] for runs in pair)
        sides = list(product(firsts, seconds, [part.slice for part in self.parts]))
        return self.over_periods(metric, found, sides, self.positives)

    def _contrast_by_rows(
        self, metric: Metric, a: Estimate, b: Estimate, pair: tuple[Runs, Runs], spread: StandardError | None = None
    ) -> Contrast:
        """`spread` is the error of the difference, if that is already known."""
        if isinstance(a, RepeatedEstimate) or isinstance(b, RepeatedEstimate):
            return self._contrast_over_repeats(metric, a, b, pair)

        def paired_error(signs: Sequence[Array] | None) -> StandardError | None:
            if spread and signs is None:
                return spread
            return by_buckets(a, b, signs) if self.test_set.paired else None

        found = contrast(metric, a, b, paired_error)
        p, error, low, high, method = map(np.copy, (found.p, found.error, found.low, found.high, found.method))
        for view, test in self._classical_tests(metric).items():
            difference = found.difference[:, view]
            applies = ~np.isnan(test.p[pair] + difference)
            np.copyto(p[:, view], test.p[pair], where=applies)
            method[applies, view] = test.method
            if test.covariance is not None:
                classical_error = np.sqrt(difference_variance(test.covariance, *pair))
                np.copyto(error[:, view], classical_error, where=applies)
                np.copyto(low[:, view], difference - Z * classical_error, where=applies)
                np.copyto(high[:, view], difference + Z * classical_error, where=applies)
        flipped = np.maximum(self._sign_flip(metric, found, pair), least_p(a.occupied))
        if a.grid.size:  # where that test knows less of the dependence, and only stands in for a spoilt variance
            flipped = np.minimum(flipped, p)
        robust_p = np.where(np.isnan(flipped), p, flipped)
        return replace(found, p=p, error=error, low=low, high=high, method=method, robust_p=robust_p)

    def luck_of_run(self, found: Estimate) -> Luck | None:
        """Return the variance over a run's trainings; None if it was trained once."""
        return found.luck if isinstance(found, RepeatedEstimate) else None

    def deviations(self, found: Estimate) -> repeats.Deviations:
        return repeats.deviations_of(found)

    def rows(self, run: str) -> float:
        return float(self.runs[run].whole.total("rows"))

    def bucket_weights(self) -> Array:
        return np.asarray(next(iter(self.runs.values())).whole.sums["total"][0])

    def why_undefined(self, run: str, metric: Metric) -> str:
        tally = self.runs[run]
        why = metric.undefined if metric.needs in tally.whole else tally.lacks.get(metric.needs, metric.undefined)
        return f"{why}, in one repeat or more" if len(tally.repeats) > 1 else why

    def luck(self, a: Estimate, b: Estimate, signs: Sequence[Array] | None = None) -> Luck | None:
        """Return the variance of the difference, where at least one of the two has repeats."""
        return repeats.luck_of_difference(a, b, signs, self.test_set.paired, self.matched)

    def _shapes(self, run: str) -> object:
        """Return something that is equal for runs that can share a stack."""
        return {name: array.shape for name, array in self._tally(run).sums.items()}

    def _stacked(self, places: Sequence[int]) -> Iterator[tuple[Runs, Sample]]:
        """Stack as many runs at a time as stay in the processor's cache."""
        cells = max(array.size for array in self._tallies[places[0]].sums.values())
        for chunk in chunks(len(places), max(CHUNK // cells, 1)):
            runs = slice(places[chunk.start], places[chunk.stop - 1] + 1)
            sums = [tally.sums for tally in self._tallies[runs]]
            yield runs, Sample({name: np.concatenate([of_run[name] for of_run in sums]) for name in sums[0]})

    def _general_estimate(self, metric: Metric, sample: Sample, run: Runs) -> Estimate:
        if self.kept is None or self.sliced or len(self.views(metric)) > _KEPT_CLASSES:
            return estimate(metric, sample, self.classes, self.test_set.independent)
        names = self._names[run] if isinstance(run, slice) else [self._names[run]]
        keys = [(name, metric.name, *(self.positives if metric.per_class else ())) for name in names]
        if len(keys) == 1 and keys[0] in self.kept:
            return self.kept[keys[0]]
        found = estimate(metric, sample, self.classes, self.test_set.independent)
        self.kept |= {key: found.only(slice(at, at + 1)) for at, key in enumerate(keys)}
        return found

    @cached_property
    def _names(self) -> list[str]:
        return list(self.runs)

    def _value(self, metric: Metric, sample: Sample) -> Array:
        if isinstance(sample, RepeatedSample):
            return repeats.point_estimates(metric, sample, self.classes)[0]
        return point_estimate(metric, sample, self.classes)

    def _contrast_over_repeats(self, metric: Metric, a: Estimate, b: Estimate, pair: tuple[Runs, Runs]) -> Contrast:
        if np.isnan(a.value - b.value).all():
            return contrast(metric, a, b, lambda signs: None)
        luck = self.luck(a, b)

        def paired_error(signs: Sequence[Array] | None) -> StandardError | None:
            signed = self.luck(a, b, signs) if signs else luck
            return signed.spread if signed else None

        found = contrast(metric, a, b, paired_error)
        method_of_pair = np.maximum(_method_over_trainings(a), _method_over_trainings(b))
        method = np.where(found.method == Method.JACKKNIFE, method_of_pair, found.method)
        found = replace(found, method=method)
        if luck is None or not self.test_set.paired or np.isfinite(metric.bounds).all():
            return found
        rows_df = by_buckets(a, b, None).df
        flipped = self._sign_flip(metric, replace(found, df=np.where(rows_df < FEW_UNITS, rows_df, np.nan)), pair)
        tamed = repeats.p_despite_wild_rows(a, b, luck, np.maximum(flipped, least_p(a.occupied)))
        return replace(found, robust_p=np.fmin(found.p, tamed))

    def _sign_flip(self, metric: Metric, found: Contrast, pair: tuple[Runs, Runs]) -> Array:
        """Return the sign-flip test's p where a few buckets carry the variance or the weight, and otherwise NaN."""
        p = np.full(found.p.shape, np.nan)
        # In a share every case pulls alike. In a slice, a bounded metric has too few cases for its effects to add up.
        tame = self.test_set.independent and (metric.share or (self.sliced and np.isfinite(metric.bounds).all()))
        if tame or metric.best_at is not None or not metric.smooth:
            return p
        firsts, seconds = (self._tallies[runs] if isinstance(runs, slice) else [self._tallies[runs]] for runs in pair)
        weights = np.concatenate([tally.sums["total"] for tally in firsts])
        heavy = weights.max(Axis.BUCKET) > _HEAVY_BUCKET * weights.sum(Axis.BUCKET)
        wanted = (found.df < np.where(heavy, np.inf, _STEADY_DF)[:, None]) & (found.gain != 0)
        places = np.flatnonzero(wanted.any(axis=1)).tolist()
        if not places:
            return p
        if self.sliced:
            sides = [(firsts[0].only(places).sums, seconds[0].only(places).sums, places)]
        else:  # a lone run stands against each of a range
            sides = [(firsts[at % len(firsts)].sums, seconds[at % len(seconds)].sums, [at]) for at in places]
        for ours, theirs, at in sides:
            gain = found.gain[at]
            p_here = p[at]
            for better, worse, ahead in ((ours, theirs, gain > 0), (theirs, ours, gain < 0)):
                if (tested := wanted[at] & ahead).any():
                    effects = swap_effects(metric, better, worse, self.classes)
                    if ON_A_GRID in better:
                        grids = Sample(better).grid[tested.nonzero()[0]]
                        p_here[tested] = sign_flip_p_on_grid(effects[tested], np.abs(gain[tested]), grids)
                    else:
                        p_here[tested] = sign_flip_p(effects[tested], np.abs(gain[tested]))
            p[at] = p_here
        return p

    @cached_property
    def _tallies(self) -> list[Tally]:
        return list(map(self._tally, self.runs))

    def _tally(self, run: str) -> Tally:
        tally = self.runs[run]
        return tally.sliced if self.sliced and tally.sliced else tally.whole

    def _classical_tests(self, metric: Metric) -> dict[int, ClassicalTest]:
        """Return the metric's classical tests, by the place of their class among the views."""
        tests = {test.positive: test for test in self.classical if test.metric == metric.name}
        if self.sliced or not tests:
            return {}
        return {at: tests[view] for at, view in enumerate(self.views(metric)) if view in tests}


def _method_over_trainings(side: Estimate) -> Array | int:
    """Say which of the methods for repeats and folds it took, if any."""
    return np.maximum(side.method, Method.REPEATS) if isinstance(side, RepeatedEstimate) else Method.NONE
