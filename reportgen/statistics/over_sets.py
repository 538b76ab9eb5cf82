"""The weighted mean over test sets. The sets are taken as given: only their rows, and the trainings, are a sample."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from reportgen.common.arrays import Array, chunks, ratio
from reportgen.metrics import Metric
from reportgen.result import Outcome
from reportgen.statistics import jackknife
from reportgen.statistics.contrast import Contrast, by_buckets, contrast, holm, outcomes
from reportgen.statistics.intervals import Estimate, t_quantile
from reportgen.statistics.jackknife import Sample, StandardError
from reportgen.statistics.method import Method
from reportgen.statistics.repeats import Deviations, Luck, RepeatedEstimate, deviations_of
from reportgen.statistics.scope import Runs, Scope

_STACKED_RUNS = 16


class _Samples(Sample):
    """A sample for each test set; or, of a range of runs, one for each run."""

    def __init__(self, each: Sequence[Sample]) -> None:
        self.each = each


@dataclass(frozen=True)
class MeanEstimate(Estimate):
    """An estimate of the mean over the sets. Its buckets are those of all sets."""

    sets: Sequence[Estimate]

    @classmethod
    def stack(cls, runs: Sequence[Estimate]) -> Estimate:
        by_set = zip(*map(_sets, runs), strict=True)
        return cls(**vars(Estimate.stack(runs)), sets=list(map(Estimate.stack, by_set)))

    def only(self, parts: slice | Array) -> Estimate:
        return MeanEstimate(**vars(super().only(parts)), sets=[of_set.only(parts) for of_set in self.sets])


@dataclass(kw_only=True)
class MeanScope(Scope):
    """The runs that have every set. Each of `runs` is the run's tally on the set where it has the most trainings."""

    sets: Sequence[Scope]
    weights: Sequence[float]
    """They add up to 1."""
    definitions: Sequence[Mapping[str, Metric]]
    """Each set's metrics by name, since a formula may hold something of its classes."""

    def sample(self, run: str) -> Sample:
        return _Samples([scope.sample(run) for scope in self._scopes])

    def estimate(self, metric: Metric, sample: Sample, run: Runs) -> Estimate:
        assert isinstance(sample, _Samples)
        if isinstance(run, slice):
            by_run = [self.estimate(metric, of_run, at) for at, of_run in enumerate(sample.each, run.start)]
            return MeanEstimate.stack(by_run)
        sets = [
            scope.estimate(definition, of_set, run)
            for (scope, definition), of_set in zip(self._each(metric), sample.each, strict=True)
        ]
        value = np.clip(self._mean([of_set.value for of_set in sets]), *metric.bounds)
        if metric.is_count or not self.intervals:
            low = high = value * np.nan
        else:
            low, high = self._interval(value, sets)
        return MeanEstimate(
            value=value,
            low=np.maximum(low, metric.bounds[0]),
            high=np.minimum(high, metric.bounds[1]),
            influence=self._joined([of_set.influence for of_set in sets]),
            occupied=sum((sets[group[0]].occupied for group in self._sharing_rows), np.zeros((1, 1, 1), np.intp)),
            grid=sets[0].grid[:, :0],
            method=np.where(np.isnan(low), Method.NONE, Method.OVER_SETS).astype(np.uint8),
            sets=sets,
        )

    def contrast(self, metric: Metric, a: Estimate, b: Estimate, pair: tuple[Runs, Runs]) -> Contrast:
        def paired_error(signs: Sequence[Array] | None) -> StandardError | None:
            luck = self.luck(a, b, signs)
            return luck.spread if luck else None

        found = contrast(metric, a, b, paired_error)
        found = replace(found, method=np.where(found.method == Method.JACKKNIFE, Method.OVER_SETS, found.method))
        if (metric.share and self.test_set.independent) or np.isnan(found.df).all():
            return found
        sides = zip(self._each(metric), _sets(a), _sets(b), strict=True)
        by_set = [scope.contrast(definition, ours, theirs, pair) for (scope, definition), ours, theirs in sides]
        return replace(found, robust_p=self._despite_wild_rows(found, by_set))

    def luck(self, a: Estimate, b: Estimate, signs: Sequence[Array] | None = None) -> Luck | None:
        """Return the variance of the difference; None unless the two can be paired in every set."""
        pairs = list(zip(_sets(a), _sets(b), strict=True))
        lucks = [_luck_of_difference(scope, *pair, signs) for scope, pair in zip(self._scopes, pairs, strict=True)]
        if not all(lucks):
            return None
        sign_a, sign_b = signs or (np.ones((1, 1)), np.ones((1, 1)))
        influence = [sign_a[:, None] * ours.influence - sign_b[:, None] * theirs.influence for ours, theirs in pairs]
        sides = [
            [_scaled(deviations_of(of_set), sign_a) for of_set in _sets(a)],
            [_scaled(deviations_of(of_set), -sign_b) for of_set in _sets(b)],
        ]
        if self.matched:
            sides = [[_added(both) for both in zip(*sides, strict=True)]]
        return self._combined(list(filter(None, lucks)), influence, sides)

    def luck_of_run(self, found: Estimate) -> Luck | None:
        sets = _sets(found)
        return self._luck_of_one(sets) if any(isinstance(of_set, RepeatedEstimate) for of_set in sets) else None

    def deviations(self, found: Estimate) -> Deviations:
        """Give those of the mean, to which each training adds its part on every set."""
        by_set = zip(self.weights, _sets(found), strict=True)
        return _added([_scaled(deviations_of(of_set), weight) for weight, of_set in by_set])

    def rows(self, run: str) -> float:
        return sum(scope.rows(run) for scope in self._scopes)

    def bucket_weights(self) -> Array:
        by_set = [scope.bucket_weights() for scope in self._scopes]
        return np.asarray(self._joined([weights[None] / weights.sum() for weights in by_set])[0])

    def why_undefined(self, run: str, metric: Metric) -> str:
        lacking = (scope for scope in self._scopes if metric.needs not in scope.runs[run].whole)
        scope = next(lacking, self._scopes[0])
        return f"{scope.why_undefined(run, metric)}, in one test set or more"

    def _pairs_by_buckets(self, found: Estimate) -> bool:
        return False

    def _shapes(self, run: str) -> object:
        return [scope._shapes(run) for scope in self._scopes]

    def _stacked(self, places: Sequence[int]) -> Iterator[tuple[Runs, Sample]]:
        """Only the comparisons gain from it here, so each run keeps a sample of its own."""
        for chunk in chunks(len(places), _STACKED_RUNS):
            runs = slice(places[chunk.start], places[chunk.stop - 1] + 1)
            yield runs, _Samples(list(map(self.sample, self._names[runs])))

    @cached_property
    def _scopes(self) -> list[Scope]:
        return [
            replace(scope, runs={run: scope.runs[run] for run in self.runs}, positives=self.positives, classical=())
            for scope in self.sets
        ]

    @cached_property
    def _sharing_rows(self) -> list[list[int]]:
        """Sets with the same ids may be the same cases, translated or disturbed, and then share their luck."""
        groups = defaultdict(list)
        for at, scope in enumerate(self._scopes):
            digests = scope.test_set.digests
            identity = (digests.ids or digests.truth) if digests else None
            groups[identity, len(scope.bucket_weights()), scope.test_set.groups].append(at)
        return list(groups.values())

    def _each(self, metric: Metric) -> Iterator[tuple[Scope, Metric]]:
        return zip(self._scopes, (by_name[metric.name] for by_name in self.definitions), strict=True)

    def _mean(self, values: Sequence[Array], power: int = 1) -> Array:
        """Weigh the sets' values. With `power` 2, this gives the variance of the mean from the sets' variances."""
        return np.asarray(sum(weight**power * value for weight, value in zip(self.weights, values, strict=True)))

    def _joined(self, by_bucket: Sequence[Array]) -> Array:
        """Weigh the sets' buckets and put them side by side. Those of sets that share their rows are added up."""
        groups = [sum(self.weights[at] * by_bucket[at] for at in group) for group in self._sharing_rows]
        return np.concatenate(groups, axis=1)

    def _interval(self, value: Array, sets: Sequence[Estimate]) -> tuple[Array, Array]:
        """Return an interval between the sets' own intervals, squared and added, and Student's.

        The first is right where one set carries the doubt. The lopsidedness of many cancels, as its square root.
        """
        luck = self._luck_of_one(sets)
        repeats = max(len(deviations_of(of_set)) for of_set in sets)
        spread = luck.spread_of_one_run(repeats)
        symmetric = t_quantile(spread.df) * spread.error
        variance_if_independent = self._mean([_luck(of_set).variance for of_set in sets], 2)
        inflation = np.nan_to_num(ratio(luck.variance, variance_if_independent), nan=1.0)
        squared_widths = [(of_set.high - of_set.low) ** 2 for of_set in sets]
        fourth_powers = self._mean([square**2 for square in squared_widths], 4)
        concentration = np.nan_to_num(ratio(np.sqrt(fourth_powers), self._mean(squared_widths, 2)))  # 1 for one set

        def margin(by_set: Sequence[Array]) -> Array:
            squared_and_added = np.sqrt(inflation * self._mean([of_set**2 for of_set in by_set], 2))
            return np.asarray(symmetric + concentration * (squared_and_added - symmetric))

        below = margin([of_set.value - of_set.low for of_set in sets])
        above = margin([of_set.high - of_set.value for of_set in sets])
        return value - below, value + above

    def _luck_of_one(self, sets: Sequence[Estimate]) -> Luck:
        influence = [of_set.influence for of_set in sets]
        return self._combined(list(map(_luck, sets)), influence, [list(map(deviations_of, sets))])

    def _combined(
        self, lucks: Sequence[Luck], influence: Sequence[Array], sides: Sequence[Sequence[Deviations]]
    ) -> Luck:
        """Add up the sets' variances, and their covariances through shared rows and through shared trainings.

        `lucks` and `influence` are by set. `sides` has, for each run whose trainings are its own, each set's deviations.
        """
        apart = self._mean([luck.variance for luck in lucks], 2)
        by_repeats = self._mean([luck.by_repeats for luck in lucks], 2)
        by_rows = self._mean([luck.by_rows for luck in lucks], 2)

        shared_rows = np.zeros(1)
        if len(self._sharing_rows) < len(lucks):
            separate = self._mean([(of_set**2).sum(axis=1) for of_set in influence], 2)
            shared_rows = np.maximum((self._joined(influence) ** 2).sum(axis=1) - separate, 0)

        shared_training = np.zeros(1)
        training_df_terms = np.zeros(1)
        for side in filter(any, sides):
            weighted = [_scaled(deviations, weight) for weight, deviations in zip(self.weights, side, strict=True)]
            together = _added(weighted)
            variance = sum(gap**2 for gap in together.values())
            if_independent = sum(gap**2 for deviations in weighted for gap in deviations.values())
            shared_training = shared_training + variance - if_independent
            training_df_terms = training_df_terms + variance**2 / (len(together) - 1)

        variance = np.maximum(apart + shared_training, by_rows) + shared_rows
        # Satterthwaite's, over the sets; but one training serves them all, so the repeats may allow fewer.
        df = ratio(apart**2, self._mean([np.nan_to_num(luck.variance**2 / luck.df) for luck in lucks], 4))
        buckets = sum(influence[group[0]].shape[1] for group in self._sharing_rows)
        df = np.fmin(np.fmin(df, ratio(variance**2, training_df_terms)), max(buckets - 1, 1))
        return Luck(variance, df, np.maximum(by_repeats + shared_training, 0), by_rows + shared_rows)

    def _despite_wild_rows(self, found: Contrast, sets: Sequence[Contrast]) -> Array:
        """Where a set took the sign-flip test, the variance that its p implies stands in for that set's.

        The p that follows is used where such sets carry more than half of the variance.
        """
        flipped = [(of_set.robust_p != of_set.p) & (of_set.robust_p < 0.5) & ~np.isnan(of_set.df) for of_set in sets]
        if not np.any(flipped):
            return found.p
        usual = [np.where(np.isnan(of_set.df), 0, of_set.error**2) for of_set in sets]
        implied = [
            np.where(where, ratio(of_set.gain, scipy.special.ndtri(of_set.robust_p / 2)) ** 2, variance)
            for where, of_set, variance in zip(flipped, sets, usual, strict=True)
        ]
        variance = self._mean(implied, 2) * np.fmax(ratio(found.error**2, self._mean(usual, 2)), 1)
        p = 2 * scipy.special.ndtr(-ratio(np.abs(found.gain), np.sqrt(variance)))
        of_flipped = self._mean([where * variance for where, variance in zip(flipped, usual, strict=True)], 2)
        return np.where((of_flipped > found.error**2 / 2) & ~np.isnan(p), p, found.p)


def outcomes_by_set(sets: Mapping[str, tuple[Scope, Metric]], reference: str) -> dict[tuple[str, str], Outcome]:
    """Say how each run fares against the reference in each set, for one class. Holm's correction runs over them all."""
    tests = {}
    for name, (scope, metric) in sets.items():
        if reference not in scope.runs:
            continue
        estimates = scope.estimates(metric)
        base = list(scope.runs).index(reference)
        for at, run in enumerate(scope.runs):
            if at == base:
                continue
            found = scope.contrast(metric, estimates[at], estimates[base], (at, base))
            if not np.isnan(found.difference.item()):
                tests[name, run] = found.gain.item(), found.robust_p.item()
    gain, p = np.array(list(tests.values())).reshape(-1, 2).T
    return dict(zip(tests, outcomes(gain, holm(p)).tolist(), strict=True))


def _sets(found: Estimate) -> Sequence[Estimate]:
    assert isinstance(found, MeanEstimate)
    return found.sets


def _of_rows(spread: StandardError) -> Luck:
    return Luck(spread.error**2, spread.df, np.zeros_like(spread.error), spread.error**2)


def _luck(found: Estimate) -> Luck:
    if isinstance(found, RepeatedEstimate):
        return found.luck
    return _of_rows(jackknife.standard_error(found.influence, found))


def _luck_of_difference(scope: Scope, a: Estimate, b: Estimate, signs: Sequence[Array] | None) -> Luck | None:
    if isinstance(a, RepeatedEstimate) or isinstance(b, RepeatedEstimate):
        return scope.luck(a, b, signs)
    return _of_rows(by_buckets(a, b, signs)) if scope.test_set.paired else None


def _scaled(deviations: Deviations, factor: Array | float) -> Deviations:
    return {label: factor * gap for label, gap in deviations.items()}


def _added(each: Sequence[Deviations]) -> Deviations:
    labels = dict.fromkeys(label for gaps in each for label in gaps)
    return {label: np.asarray(sum(gaps[label] for gaps in each if label in gaps)) for label in labels}
