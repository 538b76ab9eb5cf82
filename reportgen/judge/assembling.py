"""Putting what was measured and what was judged together as a Result."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl
import scipy

from reportgen import tasks
from reportgen.common.plugins import package_version
from reportgen.history import HistoryEntry
from reportgen.judge.across_sets import set_outcomes
from reportgen.judge.appearance import appearance
from reportgen.judge.fairness import summaries
from reportgen.measure.evaluation import Evaluation, SetEvaluation, sets_lacked
from reportgen.result import (
    Appearance,
    Comparison,
    Envelope,
    Finding,
    GateResult,
    MetricInfo,
    MetricValue,
    Result,
    SetReport,
    Verdict,
)
from reportgen.result.long_table import LongTable
from reportgen.result.model import SECTIONS_WITHOUT_ROWS
from reportgen.sources.plan import BuildPlan
from reportgen.version import __version__

_BEFORE_LABELS = ("trend", "provenance")
_VERSIONS = {"reportgen": __version__, "numpy": np.__version__, "polars": pl.__version__, "scipy": scipy.__version__}


def assemble_result(
    plan: BuildPlan,
    evaluation: Evaluation,
    entry: HistoryEntry,
    verdicts: list[Verdict],
    gates: list[GateResult],
    findings: list[Finding],
) -> Result:
    """Make the Result of one test set or of the mean, as yet without its history and the sets' own reports."""
    config = evaluation.lineup.config
    missing = [*evaluation.lineup.missing, *sets_lacked(evaluation.infos, evaluation.sets)]
    one_set = evaluation if isinstance(evaluation, SetEvaluation) else None
    return Result(
        title=config.title,
        description=config.description,
        task=config.task,
        built=plan.built,
        build_id=entry.build_id,
        versions=_VERSIONS | package_version(config.task),
        config=plan.recorded(config),
        test_set=evaluation.test_set,
        runs=evaluation.every_info,
        baseline=evaluation.baseline,
        primary_metric=evaluation.primary,
        positives=evaluation.positives,
        featured=evaluation.featured,
        glossary=_glossary(evaluation),
        verdicts=verdicts,
        standings=evaluation.standings,
        findings=findings,
        gates=gates,
        history=None,
        appearance=_appearance(plan, evaluation),
        trivial=evaluation.trivial,
        analyses=evaluation.analyses,
        metrics=evaluation.metrics.extended(*_rows_of_earlier_sets(evaluation)),
        comparisons=evaluation.comparisons,
        missing=missing if config.if_missing == "report" else [],
        repeats=list(evaluation.repeats),
        is_sweep=evaluation.is_sweep,
        cases_against=evaluation.cases_against,
        recommended=verdicts[0].recommended,
        effects=evaluation.effects,
        gaps=list(one_set.gaps) if one_set else [],
        gap_summaries=list(summaries(one_set)) if one_set else [],
        set_outcomes=list(set_outcomes(evaluation)),
        assumptions=list(evaluation.assumptions),
        accepted=list(entry.places) if entry.accepted else entry.accepted_runs,
        widest_gaps=list(one_set.widest_gaps) if one_set else [],
        earlier_sets=list(evaluation.earlier),
        periods=list(one_set.periods) if one_set else [],
        timeline=evaluation.timeline,
        envelope=Envelope(config.email.sender, tuple(config.email.to)),
    )


def with_test_sets(mean: Result, sets: Mapping[str, Result], weights: Sequence[float]) -> Result:
    """Add each set's report to the mean's. Their rows move into the mean's tables, marked with the set's name."""
    return mean.replaced(
        metrics=mean.metrics.extended(*(report.metrics.marked(name) for name, report in sets.items())),
        comparisons=mean.comparisons.extended(*(report.comparisons.marked(name) for name, report in sets.items())),
        gaps=[replace(gap, test_set=name) for name, report in sets.items() for gap in report.gaps],
        widest_gaps=[replace(gap, test_set=name) for name, report in sets.items() for gap in report.widest_gaps],
        test_sets=[
            SetReport(name=name, weight=weight, report=_without_what_the_mean_holds(report))
            for (name, report), weight in zip(sets.items(), weights, strict=True)
        ],
    )


def _without_what_the_mean_holds(report: Result) -> Result:
    return report.replaced(
        config={},
        appearance=report.appearance.model_copy(update={"logo": None, "templates": {}}),
        metrics=LongTable.of(MetricValue, []),
        comparisons=LongTable.of(Comparison, []),
        gates=[],
        gaps=[],
        widest_gaps=[],
    )


def _rows_of_earlier_sets(evaluation: Evaluation) -> Iterator[LongTable[MetricValue]]:
    """Keep the metrics that the glossary explains."""
    is_explained = pl.col("metric").cast(pl.String).is_in(list(evaluation.definitions))
    for name, earlier in evaluation.earlier.items():
        yield LongTable(MetricValue, earlier.metrics.frame.filter(is_explained)).marked(name)


def _glossary(evaluation: Evaluation) -> list[MetricInfo]:
    """A mean over sets that share no class has no metric of one class."""
    keeps_all = evaluation.positives or not evaluation.sets
    return [info for info in evaluation.lookup.info.values() if keeps_all or not info.per_class]


def _appearance(plan: BuildPlan, evaluation: Evaluation) -> Appearance:
    preferred = [plan.config.prefer.metric] if plan.config.prefer else []
    sections = tasks.task_named(plan.config.task).all_sections()
    chosen = appearance(plan, sections, [evaluation.primary, *preferred, *evaluation.leaderboard])
    without_rows = [name for name in chosen.sections if name in SECTIONS_WITHOUT_ROWS]
    if evaluation.timeline and not evaluation.timeline.recent:
        return chosen.model_copy(update={"sections": [name for name in chosen.sections if name in _BEFORE_LABELS]})
    if not evaluation.sets:
        return chosen if evaluation.tallies else chosen.model_copy(update={"sections": without_rows})
    known = {info.name for info in _glossary(evaluation)}
    of_the_mean = {
        "sections": ["sets", *without_rows],
        "leaderboard": [name for name in chosen.leaderboard if name in known],
    }
    return chosen.model_copy(update=of_the_mean)
