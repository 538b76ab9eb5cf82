"""Measuring one test set: the whole, its slices, the logged numbers and the trivial models."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from reportgen.measure import logged_metrics
from reportgen.measure.choice import MetricChoice, choose_metrics
from reportgen.measure.doubting import doubts_about
from reportgen.measure.earlier_sets import changed_set_findings
from reportgen.measure.evaluation import SetEvaluation
from reportgen.measure.leaders import find_leaders
from reportgen.measure.logged import curves_of, logged_by_training, values_of
from reportgen.measure.logged_tests import compare_logged, logged_standings, values_by_repeat
from reportgen.measure.over_time import OverTime
from reportgen.measure.reference_groups import reference_groups
from reportgen.measure.tallied import TalliedRun, TalliedSet, TrivialTally
from reportgen.measure.timeline import TimelineMaker
from reportgen.measure.trend import period_values
from reportgen.metrics import Metric
from reportgen.result import Comparison, Finding, Gap, Lookup, MetricValue, RunInfo, Slice, Trivial
from reportgen.result.analyses import AnyAnalysis
from reportgen.result.long_table import LongTable
from reportgen.result.model import measured_baseline
from reportgen.statistics.gaps import gaps_between_groups
from reportgen.statistics.measure import measure, values_by_training
from reportgen.statistics.scope import Scope


def measure_set(tallied: TalliedSet, earlier: Sequence[TalliedSet] = ()) -> SetEvaluation:
    """Measure a test set, and then any that came before it, each on its own runs."""
    logs = [run.logs for of_set in (*earlier, tallied) for run in of_set.every_run]
    logged = logged_metrics.metrics_of(tallied.job, logs, tallied.metrics)
    choice = choose_metrics(tallied, logged)
    evaluation = _measure(tallied, choice)
    by_name = {of_set.called or "": _measure(of_set, choice.for_earlier(of_set)) for of_set in earlier}
    findings = [*evaluation.findings, *choice.findings, *changed_set_findings(tallied.called, by_name)]
    return replace(evaluation, earlier=by_name, findings=findings)


def _measure(tallied: TalliedSet, choice: MetricChoice) -> SetEvaluation:
    job = tallied.job
    config = job.config
    infos = {run.info.name: _with_test_set(run.info, tallied.called) for run in tallied.every_run}
    measured = {metric.name: metric for metric in tallied.metrics}
    over_time = OverTime(tallied.periods, tallied.test_set, measured) if tallied.periods else None
    whole = Scope(
        tallied.test_set,
        {run.info.name: run.tally for run in tallied.runs},
        tallied.views.positives,
        tallied.across_runs.classical_tests,
        intervals=config.statistics,
        matched=config.matched_repeats,
        kept={} if job.test_set else None,
        over_periods=over_time.leads if over_time else None,
    )
    values, comparisons = _measure_whole_and_slices(tallied, whole)
    for more_values, more_comparisons in over_time.of_runs_apart(whole) if over_time else ():
        values = values.extended(more_values)
        comparisons = comparisons.extended(more_comparisons)

    logs = {run.info.name: run.logs for run in tallied.every_run}
    values = values.extended(LongTable.of(MetricValue, values_of(choice.logged, logs, config.statistics)))
    definitions = {metric.name: metric for metric in (*tallied.metrics, *choice.logged)}
    primary = choice.primary

    featured = replace(whole, positives=tallied.views.featured)
    trivial = [_measure_trivial(model, featured) for model in tallied.trivial]
    glossary = [metric.info() for metric in definitions.values()]
    lookup = Lookup(glossary, values, comparisons, [row for model in trivial for row in model.metrics])
    doubts = doubts_about(tallied, lookup, primary)
    with_rows = [run for run in job.names if tallied.periods and run in tallied.periods.schedule.census.runs]
    if over_time:
        doubts = replace(doubts, of_runs={**doubts.of_runs, **dict(over_time.doubts(with_rows))})
    logged_repeats = [row for run, info in infos.items() for row in logged_by_training(info, logs[run])]
    testable = values_by_repeat(logged_repeats, infos, doubts) if config.statistics else {}
    comparisons = comparisons.extended(LongTable.of(Comparison, compare_logged(choice.logged, testable, job.baseline)))
    comparisons = doubts.applied_to(comparisons, lookup)
    lookup = lookup.with_comparisons(comparisons)

    without_params = job.runs_without_params
    with_params = {run: info for run, info in infos.items() if run not in without_params}
    standings, effects = find_leaders(featured, definitions[primary], lookup, doubts, with_params)
    standings += logged_standings(definitions[primary], list(infos), testable.get(primary, {}), lookup)
    references = reference_groups(job, tallied.test_set.slices)
    gaps, widest_gaps = _measure_gaps(tallied, whole, primary, references)
    watched = [*(config.page.metrics or choice.leaderboard), *(gate.metric for gate in config.gates)]
    timeline = None
    if over_time:
        timeline = TimelineMaker(over_time, config, with_rows, tallied.views, [primary, *watched], lookup).timeline()
    return SetEvaluation(
        lineup=job,
        test_set=tallied.test_set,
        infos=infos,
        tallies=whole.runs,
        runs=list(infos),
        earlier={},
        baseline=job.baseline,
        cases_against=tallied.cases_against,
        positives=tallied.views.positives,
        featured=tallied.views.featured,
        gated=tallied.views.gated,
        definitions=definitions,
        primary=primary,
        leaderboard=choice.leaderboard,
        metrics=values,
        comparisons=comparisons,
        repeats=[*values_by_training(whole, tallied.metrics), *logged_repeats],
        trivial=trivial,
        lookup=lookup,
        standings=standings,
        effects=effects,
        analyses=list(_analyses(tallied)),
        unreadable={run.info.name: run.unreadable for run in tallied.runs if run.unreadable},
        doubts=doubts,
        findings=[*job.findings, *tallied.findings, *_findings_of_runs(tallied)],
        assumptions=job.assumptions,
        scope=whole,
        over_time=over_time,
        timeline=timeline,
        periods=list(period_values(over_time, with_rows, tallied.views.sliced, config.statistics)) if over_time else [],
        watched=watched,
        skill=tallied.skill,
        lumped=tallied.lumped,
        references=references,
        gaps=gaps,
        widest_gaps=widest_gaps,
    )


def _with_test_set(info: RunInfo, called: str | None) -> RunInfo:
    return info.model_copy(update={"tested_on": called}) if called else info


def _findings_of_runs(tallied: TalliedSet) -> Iterator[Finding]:
    for run in tallied.every_run:
        yield from run.findings if isinstance(run, TalliedRun) else run.logs.findings


def _measure_whole_and_slices(
    tallied: TalliedSet, whole: Scope
) -> tuple[LongTable[MetricValue], LongTable[Comparison]]:
    """The page's slices get every metric. The lumped ones get only what a gate on slices watches."""
    if not tallied.runs:
        return LongTable.of(MetricValue, []), LongTable.of(Comparison, [])
    config = tallied.job.config
    views = tallied.views
    parts = [(whole, tallied.metrics)]
    if tallied.test_set.slices:
        parts.append((_of_slices(whole, views.sliced, lumped=False), tallied.metrics))
    if tallied.lumped:
        gated_classes = [name for name in views.sliced if name in (*views.gated.named.values(), *views.gated.implied)]
        gated_names = {gate.metric for gate in config.gates if config.slices_of(gate)}
        gated_metrics = [metric for metric in tallied.metrics if metric.name in gated_names]
        parts.append((_of_slices(whole, gated_classes, lumped=True), gated_metrics))
    baseline = measured_baseline(tallied.job.baseline, whole.runs)
    values, comparisons = zip(*(measure(scope, metrics, baseline) for scope, metrics in parts), strict=True)
    return values[0].extended(*values[1:]), comparisons[0].extended(*comparisons[1:])


def _of_slices(whole: Scope, positives: list[str], lumped: bool) -> Scope:
    runs = {name: tally.with_slices(lumped) for name, tally in whole.runs.items()}
    return replace(whole, runs=runs, positives=positives, sliced=True, kept=None)


def _measure_trivial(model: TrivialTally, featured: Scope) -> Trivial:
    values, _ = measure(replace(featured, runs={model.name: model.tally}, intervals=False), model.metrics, model.name)
    return Trivial(name=model.name, metrics=list(values))


def _measure_gaps(
    tallied: TalliedSet, whole: Scope, primary: str, references: dict[str, Slice]
) -> tuple[list[Gap], list[Gap]]:
    if not references or not tallied.runs:
        return [], []
    gated = [gate.metric for gate in tallied.job.config.gates if gate.max_gap is not None]
    # A base rate is shown beside the gaps, but is the test set's and not a run's.
    wanted = {*(name for name in tallied.group_metrics if name != "base_rate"), primary, *gated}
    metrics: list[Metric] = [metric for metric in tallied.metrics if metric.name in wanted and not metric.is_total]
    return gaps_between_groups(_of_slices(whole, tallied.views.sliced, lumped=False), metrics, references)


def _analyses(tallied: TalliedSet) -> Iterator[AnyAnalysis]:
    for run in tallied.runs:
        yield from run.analyses
    yield from tallied.across_runs.analyses
    for logging_run in tallied.every_run:
        yield from curves_of(logging_run.info.name, logging_run.logs)
