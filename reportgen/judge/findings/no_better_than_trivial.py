"""A run that has not shown that it beats a model which learns nothing."""

import math
from collections.abc import Iterator

from reportgen.measure.evaluation import SetEvaluation
from reportgen.result import Finding
from reportgen.statistics.intervals import Z


def find(evaluation: SetEvaluation) -> Iterator[Finding]:
    primary = evaluation.primary
    positive = evaluation.positive
    for run in evaluation.runs:
        may_have_learnt_nothing = _may_have_learnt_nothing(evaluation, run)
        trivial = _unbeaten_trivial_model(evaluation, run, primary, clearly=may_have_learnt_nothing)
        if trivial is None:
            continue
        if may_have_learnt_nothing:
            advice = "Check that its answers line up with the right rows before relying on it."
        elif evaluation.skill:
            advice = "It does beat chance in other ways, so it may need tuning for this measure."
        else:
            advice = "On this measure, the trivial model would serve as well."
        message = (
            f"“{run}” has not shown that it is better than a trivial model: its "
            f"{evaluation.lookup.label(primary, positive)} is {evaluation.shown(run, primary, positive)}, and "
            f"“{trivial}” gets {evaluation.shown(trivial, primary, positive)}. {advice}"
        )
        yield Finding(
            level="serious" if may_have_learnt_nothing else "warning",
            code="no-better-than-trivial",
            run=run,
            message=message,
        )


def _may_have_learnt_nothing(evaluation: SetEvaluation, run: str) -> bool:
    """Go by the first of the task's metrics of skill that the run has."""
    for metric in evaluation.skill:
        if evaluation.lookup.value(run, metric, evaluation.positive) is not None:
            return _unbeaten_trivial_model(evaluation, run, metric, clearly=True) is not None
    return False


def _unbeaten_trivial_model(evaluation: SetEvaluation, run: str, metric: str, clearly: bool) -> str | None:
    """Name the best trivial model if the run's value does not beat it, or, with `clearly`, if its interval does not."""
    lookup = evaluation.lookup
    info = lookup.info[metric]
    row = lookup.row(run, metric, evaluation.positive)
    trivial = lookup.ranked((model.name for model in evaluation.trivial), metric, evaluation.positive)
    if row is None or row.value is None or not trivial or info.best_at is not None:
        return None
    ends = [row.value, row.low, row.high] if clearly else [row.value]
    tally = evaluation.tallies[run]
    if clearly and row.low is not None and tally.trainings > 1:
        # Few repeats widen an interval, but do not suggest that the rows are mismatched.
        margin = Z * evaluation.single(row.key).error_of_one_training() / math.sqrt(tally.fold_count)
        ends = [row.value - margin, row.value + margin]
    worst = min(info.merit(end) for end in ends if end is not None)
    to_beat = info.merit(lookup.value(trivial[0], metric, evaluation.positive) or 0.0)
    return trivial[0] if worst <= to_beat + 1e-12 * abs(to_beat) else None
