"""What the verdict says about the luck of training, and about what would settle a close result."""

import math
from collections.abc import Iterator, Sequence

from reportgen.common.wording import counted, listed, plural, roughly
from reportgen.measure.evaluation import Evaluation
from reportgen.result import Doubt, Standing

CLOSE = 0.25
"""A gap under this share of the way to a perfect score is one that another seed could well close."""


def averaged_over(evaluation: Evaluation, runs: Sequence[str], positive: str | None) -> str:
    """Say what the runs' figures rest on, as in "averaged over 5 trainings each". One training on one set needs no word."""
    is_repeated = any(evaluation.trainings(run) > 1 for run in runs)
    has_pooled_folds = is_repeated and any(is_pooled(evaluation, run, positive) for run in runs)
    if evaluation.sets:
        sets = f"averaged over {counted(len(evaluation.sets), 'test set')}"
        if not is_repeated or has_pooled_folds:
            return sets
        is_uneven = any(len({of_set.trainings(run) for of_set in evaluation.sets.values()}) > 1 for run in runs)
        return f"{sets} {'and up to' if is_uneven else 'and'} {_trainings(evaluation, runs)}"
    if has_pooled_folds:
        return "taken over the rows of all folds"
    return f"averaged over {_trainings(evaluation, runs)}" if is_repeated else ""


def _trainings(evaluation: Evaluation, runs: Sequence[str]) -> str:
    counts = [evaluation.trainings(run) for run in runs]
    first = counted(counts[0], "fold" if all(evaluation.infos[run].has_folds for run in runs) else "training")
    if len(set(counts)) > 1:
        return f"{first} of its own and {counts[1]:,} of the other’s"
    return f"{first} each" if len(runs) > 1 else first


def is_pooled(evaluation: Evaluation, run: str, positive: str | None) -> bool:
    row = evaluation.lookup.row(run, evaluation.primary, positive)
    return row is not None and row.method == "pooled-folds"


def caveats(
    evaluation: Evaluation, runs: Sequence[str], positive: str | None, standing: Standing | None
) -> Iterator[str]:
    """Yield what chance leaves open. `runs` are the leader and its closest rival, if it has one."""
    trained_once = [f"“{run}”" for run in runs if evaluation.trainings(run) == 1]
    if len(trained_once) == len(runs):
        yield from _what_rows_would_settle(evaluation, standing)
        if len(runs) > 1 and _is_close(evaluation, runs, positive, standing):
            yield "Each was tested after one training, and another training could put them in another order."
        return
    if standing and standing.contenders:
        yield "Too close to call does not mean equal."
    if standing and standing.doubt:
        has_folds = any(evaluation.infos[run].has_folds for run in runs)
        yield _sources_of_doubt(standing.doubt, has_folds)
        if standing.contenders:
            yield _what_would_settle(evaluation, standing, standing.doubt, has_folds)
    if trained_once:
        yield f"{listed(trained_once)} was trained only once, so its luck of training is unknown, and is not allowed for."


def error_left(evaluation: Evaluation, value: float) -> float:
    """Say how far a value of the primary metric is from perfect."""
    metric = evaluation.definitions[evaluation.primary]
    lowest, highest = metric.bounds
    best_end = highest if metric.better == "higher" else lowest
    best = best_end if metric.best_at is None else metric.best_at
    return abs(value - best) if math.isfinite(best) else abs(value)


def _is_close(evaluation: Evaluation, runs: Sequence[str], positive: str | None, standing: Standing | None) -> bool:
    first, second = (
        error_left(evaluation, value or 0.0) for value in evaluation.values(runs, evaluation.primary, positive)
    )
    return bool(standing and standing.contenders) or abs(first - second) < CLOSE * max(first, second)


def _sources_of_doubt(doubt: Doubt, has_folds: bool) -> str:
    training = "the luck of the splits and of training" if has_folds else "training"
    rows = "having only these rows" if has_folds else "the test set"
    percent_from_training = round(doubt.training * 20) * 5
    if percent_from_training == 100:
        return f"Nearly all of the doubt comes from {training}, and little from {rows}."
    if percent_from_training == 0:
        return f"Nearly all of the doubt comes from {rows}, and little from {training}."
    return f"About {percent_from_training}% of the doubt comes from {training}, and {100 - percent_from_training}% from {rows}."


def _what_would_settle(evaluation: Evaluation, standing: Standing, doubt: Doubt, has_folds: bool) -> str:
    noun = "repeat" if has_folds else "training"
    repeated = "the cross-validation" if has_folds else "each"
    repeats = f"{counted(doubt.repeats_needed, noun)} of {repeated}" if doubt.repeats_needed else None
    rows = _rows_needed(evaluation, standing.rows_needed) if standing.rows_needed else None
    if repeats and rows:
        remedy = f"{repeats} {'on' if doubt.needs_both else 'or'} {rows} would settle it"
    elif repeats:
        remedy = f"{repeats} would settle it; more {plural(evaluation.test_set.unit)} alone would not"
    elif rows:
        remedy = f"{rows} would settle it; more {plural(noun)} alone would not"
    else:
        return "So small a gap is beyond any likely number of trainings."
    return f"If the present gap is real, roughly {remedy}."


def _what_rows_would_settle(evaluation: Evaluation, standing: Standing | None) -> Iterator[str]:
    test_set = evaluation.test_set
    if standing and standing.powerless:
        these = "these test sets are" if evaluation.sets else "this test set is"
        yield f"Too close to call does not mean equal: {these} too small or too uneven to show any gap reliably."
    if standing is None or standing.detectable is None:
        return
    size = counted(test_set.rows, test_set.unit)
    gap = roughly(standing.detectable)
    if not test_set.paired:
        closest = [standing.order[0], standing.contenders[0]]
        first, second = (evaluation.infos[run].rows for run in closest)
        size = f"{first:,} and {counted(second, test_set.unit)}"
    size = f"these sets’ {size}" if evaluation.sets else size
    text = f"Too close to call does not mean equal: {size} can reliably show only a gap of {gap} or more."
    if standing.rows_needed:
        text += (
            f" If the present gap is real, roughly {_rows_needed(evaluation, standing.rows_needed)} would settle it."
        )
    yield text


def _rows_needed(evaluation: Evaluation, count: int) -> str:
    rows = counted(count, evaluation.test_set.unit)
    return rows if evaluation.test_set.paired else f"{rows} for each run"
