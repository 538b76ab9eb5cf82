"""What a build leaves in the history for its project's page: the figure that stands for it, and the means to compare runs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reportgen.history.entry import HistoryEntry, Summary, series_name
from reportgen.judge.gates import Trial
from reportgen.measure.evaluation import Evaluation
from reportgen.result import Key, Result
from reportgen.statistics.pulls import pulls_of_runs

_MOST_GATED_SERIES = 3


def with_summary(entry: HistoryEntry, result: Result, evaluation: Evaluation, trials: Sequence[Trial]) -> HistoryEntry:
    """Add the summary to the entry of a whole build, and to each run its pulls on the primary metric."""
    lookup = result.lookup
    metric = evaluation.definitions[evaluation.primary]
    positive = lookup.scope(metric.name, evaluation.positive)
    run = _run_in_front(result, evaluation)
    limits = _limits(evaluation, [trial for trial in trials if trial.result.run == run])
    shown = [lookup.key("", name, evaluation.positive) for name in (metric.name, *result.appearance.leaderboard)]
    summary = Summary(
        metric=lookup.info[metric.name],
        positive=positive,
        defined_by=list(metric.settings),
        unit=result.test_set.unit,
        run=run,
        labels={series_name(key): lookup.label(key.metric, key.positive, start=True) for key in (*shown, *limits)},
        limits={series_name(key): sorted(values) for key, values in limits.items()},
    )
    pulls = {} if metric.is_logged else dict(pulls_of_runs(evaluation.scope, metric, positive))
    doubts = evaluation.doubts
    keys = [Key(name, metric.name, positive) for name in pulls]
    sound = {key.run: pulls[key.run] for key in keys if not doubts.reason(key) and key not in doubts.spans}
    runs = [replace(past, pulls=sound.get(past.name)) for past in entry.runs]
    return replace(entry, summary=summary, runs=runs)


def _run_in_front(result: Result, evaluation: Evaluation) -> str | None:
    """Choose the run whose figure stands for the build, so that a good baseline does not cover up a bad night."""
    ranked = result.lookup.ranked(evaluation.runs, evaluation.primary, evaluation.positive)
    gated = {gate.run for gate in result.gates}
    failing = {gate.run for gate in result.gates if not gate.passed}
    baseline = {result.baseline}
    picked = {result.recommended} if result.recommended else set()
    in_order_of_claim = [picked, failing - baseline, failing, gated - baseline, gated, *_ungated(result, evaluation)]
    return next((run for claimants in in_order_of_claim for run in ranked if run in claimants), None)


def _ungated(result: Result, evaluation: Evaluation) -> Iterator[set[str]]:
    """In production the baseline is the live model. Elsewhere, one that is named or has one rival is only a yardstick."""
    runs = set(evaluation.runs)
    if result.timeline:
        yield {result.baseline}
    elif evaluation.lineup.config.baseline is not None or len(runs) == 2:
        yield runs - {result.baseline}
    yield runs


def _limits(evaluation: Evaluation, trials: Sequence[Trial]) -> dict[Key, set[float]]:
    """Give where a run's limits stood, for the first few of its numbers that are of the whole test set."""
    limits: dict[Key, set[float]] = defaultdict(set)
    for trial in trials:
        if trial.result.slice is None and trial.result.gaps_in is None:
            limits[trial.result.key] |= {float(f"{limit:.6g}") for limit in _limits_of(evaluation, trial)}
    return dict(list(limits.items())[:_MOST_GATED_SERIES])


def _limits_of(evaluation: Evaluation, trial: Trial) -> Iterator[float]:
    """The margin is to the nearest limit, so it places that of `max_drop` only if no other lies on the far side."""
    gate = trial.gate
    result = trial.result
    yield from (limit for limit in (gate.min, gate.max) if limit is not None)
    if gate.max_drop is None or result.value is None or result.margin is None or not result.judged:
        return
    better = evaluation.definitions[result.metric].better
    if better == "higher" and gate.max is None:
        yield result.value - result.margin
    elif better == "lower" and gate.min is None:
        yield result.value + result.margin
