"""Measuring the mean over several test sets, on the runs, classes and metrics that they all have."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from reportgen.measure import shared_by_sets
from reportgen.measure.class_views import FEATURED, GatedClasses
from reportgen.measure.doubting import doubts_about_mean
from reportgen.measure.evaluation import MeanEvaluation, SetEvaluation, sets_lacked
from reportgen.measure.leaders import find_leaders
from reportgen.measure.logged_tests import compare_logged, logged_standings, values_by_repeat
from reportgen.metrics import Metric
from reportgen.result import Comparison, Finding, Lookup, MetricValue, RepeatValues, Trivial
from reportgen.result.long_table import LongTable
from reportgen.result.model import measured_baseline
from reportgen.sources.job import Job
from reportgen.sources.lineup import MeanLineup
from reportgen.statistics.measure import measure
from reportgen.statistics.over_sets import MeanScope


def measure_mean(
    lineup: MeanLineup, jobs: Sequence[Job], sets: Sequence[SetEvaluation], findings: Sequence[Finding]
) -> MeanEvaluation:
    """Take the weighted mean of the sets' figures. `jobs` are the sets' own, and `findings` are about them together."""
    by_set = {job.test_set or "": evaluation for job, evaluation in zip(jobs, sets, strict=True)}
    total_weight = sum(job.weight for job in jobs)
    weights = [job.weight / total_weight for job in jobs]
    infos = {run: shared_by_sets.run_info(run, sets) for run in lineup.present}
    lacked = sets_lacked(infos, by_set)
    complete_runs = [run for run in infos if run not in lacked]
    baseline = lineup.baseline if lineup.baseline in complete_runs or not complete_runs else complete_runs[0]

    test_set = shared_by_sets.test_set(sets, weights)
    positives = shared_by_sets.positives(lineup, sets, test_set)
    definitions = shared_by_sets.definitions(lineup, sets)
    usable = {name: metric for name, metric in definitions.items() if positives or not metric.per_class}
    scope = MeanScope(
        test_set,
        {
            run: max((of_set.tallies[run] for of_set in sets), key=lambda tally: tally.trainings)
            for run in complete_runs
            if all(run in of_set.tallies for of_set in sets)
        },
        positives,
        intervals=lineup.config.statistics,
        matched=lineup.config.matched_repeats,
        sets=[of_set.scope for of_set in sets],
        weights=weights,
        definitions=[of_set.definitions for of_set in sets],
    )
    values, comparisons = _measure_predictions(scope, list(usable.values()), baseline)
    logged = [metric for metric in usable.values() if metric.is_logged]
    values = values.extended(_logged_means(complete_runs, logged, sets, weights))
    trivial = list(_trivial_models(sets, weights))
    glossary = [metric.info() for metric in definitions.values()]
    lookup = Lookup(glossary, values, comparisons, (row for model in trivial for row in model.metrics))
    doubts = doubts_about_mean(by_set, weights)
    repeats = list(_means_by_training(sets, weights))
    testable = values_by_repeat(repeats, infos, doubts) if lineup.config.statistics else {}
    comparisons = comparisons.extended(LongTable.of(Comparison, compare_logged(logged, testable, baseline)))
    comparisons = doubts.applied_to(comparisons, lookup)
    lookup = lookup.with_comparisons(comparisons)

    primary = shared_by_sets.primary(sets, usable)
    featured = replace(scope, positives=positives[:FEATURED])
    without_params = set().union(*(job.runs_without_params for job in jobs))
    with_params = {run: infos[run] for run in complete_runs if run not in without_params}
    standings, effects = find_leaders(featured, usable[primary], lookup, doubts, with_params)
    if usable[primary].is_logged:
        standings += logged_standings(usable[primary], complete_runs, testable.get(primary, {}), lookup)
    undefined = _undefined_rows(lacked, scope, list(usable.values()))
    return MeanEvaluation(
        lineup=lineup,
        test_set=test_set,
        infos=infos,
        tallies=scope.runs,
        runs=complete_runs,
        earlier={},
        baseline=baseline,
        cases_against=None,
        positives=positives,
        featured=list(featured.positives),
        gated=_gated_classes(lineup, sets[0].gated, positives),
        definitions=definitions,
        primary=primary,
        leaderboard=shared_by_sets.leaderboard(sets, usable),
        metrics=_in_order_of_runs(values.extended(undefined), list(infos)),
        comparisons=comparisons,
        repeats=repeats,
        trivial=trivial,
        lookup=lookup,
        standings=standings,
        effects=effects,
        analyses=list(shared_by_sets.learning_curves(sets)),
        unreadable=_unreadable(sets, weights, complete_runs),
        doubts=doubts,
        findings=findings,
        assumptions=list(dict.fromkeys(assumption for of_set in sets for assumption in of_set.assumptions)),
        scope=scope,
        over_time=None,
        timeline=None,
        by_set=by_set,
        weights=weights,
    )


def _measure_predictions(
    scope: MeanScope, metrics: Sequence[Metric], baseline: str
) -> tuple[LongTable[MetricValue], LongTable[Comparison]]:
    if not scope.runs:
        return LongTable.of(MetricValue, []), LongTable.of(Comparison, [])
    measured = [metric for metric in metrics if not metric.is_logged]
    return measure(scope, measured, measured_baseline(baseline, scope.runs))


def _logged_means(
    runs: Sequence[str], metrics: Sequence[Metric], sets: Sequence[SetEvaluation], weights: Sequence[float]
) -> LongTable[MetricValue]:
    means = (
        _untested_mean([of_set.lookup.row(run, metric.name) for of_set in sets], weights)
        for run in runs
        for metric in metrics
    )
    return LongTable.of(MetricValue, filter(None, means))


def _untested_mean(rows: Sequence[MetricValue | None], weights: Sequence[float]) -> MetricValue | None:
    """Average one row of each set, or give None if a set lacks it. One that is the same in all keeps its interval."""
    known = [row for row in rows if row]
    if len(known) < len(rows):
        return None
    if all(row == known[0] for row in known):
        return known[0]
    if undefined := next((row for row in known if row.value is None), None):
        return undefined
    value = sum(weight * (row.value or 0.0) for weight, row in zip(weights, known, strict=True))
    return replace(known[0], value=value, low=None, high=None, method=None)


def _undefined_rows(
    lacked: Mapping[str, Sequence[str]], scope: MeanScope, metrics: Sequence[Metric]
) -> LongTable[MetricValue]:
    """Give an undefined value on every metric to each run that lacks a set."""
    rows = (
        MetricValue(run, positive, None, metric.name, None, None, None, f"the run lacks the test set “{names[0]}”")
        for run, names in lacked.items()
        for metric in metrics
        for positive in scope.views(metric)
    )
    return LongTable.of(MetricValue, rows)


def _in_order_of_runs(values: LongTable[MetricValue], runs: list[str]) -> LongTable[MetricValue]:
    place = pl.col("run").cast(pl.String).cast(pl.Enum(runs))
    return LongTable(MetricValue, values.frame.sort(place, maintain_order=True))


def _gated_classes(lineup: MeanLineup, of_first_set: GatedClasses, positives: list[str]) -> GatedClasses:
    """A gate that names no class goes by the config's `positive`, else by earlier builds, else by the rarest class."""
    if "positive" in lineup.config.given():
        return of_first_set
    return replace(of_first_set, implied=list(lineup.gated_classes) or positives[:1] or of_first_set.implied)


def _trivial_models(sets: Sequence[SetEvaluation], weights: Sequence[float]) -> Iterator[Trivial]:
    """Yield the trivial models that every set has."""
    for model in sets[0].trivial:
        rows = (_untested_mean([of_set.lookup.row(*row.key) for of_set in sets], weights) for row in model.metrics)
        if means := list(filter(None, rows)):
            yield Trivial(name=model.name, metrics=means)


def _means_by_training(sets: Sequence[SetEvaluation], weights: Sequence[float]) -> Iterator[RepeatValues]:
    """Yield each training's own mean over the sets, for the runs that were trained alike for all of them."""
    values = [{(row.run, row.metric, row.positive): row.values for row in of_set.repeats} for of_set in sets]
    trainings = [{run: info.trainings for run, info in of_set.infos.items() if not info.has_folds} for of_set in sets]
    for row in sets[0].repeats:
        by_set = [of_set.get((row.run, row.metric, row.positive)) for of_set in values]
        is_trained_alike = all(of_set.get(row.run) == sets[0].infos[row.run].trainings for of_set in trainings)
        if all(by_set) and is_trained_alike:
            means = np.dot(weights, np.array(by_set, np.float64)).tolist()
            yield row.model_copy(update={"values": [None if np.isnan(mean) else mean for mean in means]})


def _unreadable(sets: Sequence[SetEvaluation], weights: Sequence[float], runs: Sequence[str]) -> dict[str, float]:
    """Give the share of unreadable answers of the runs that have many in every set. Otherwise that set's finding tells."""
    affected = [run for run in runs if all(run in of_set.unreadable for of_set in sets)]
    return {run: float(np.dot(weights, [of_set.unreadable[run] for of_set in sets])) for run in affected}
