"""Automatic checks. Each is a module with a `find(evaluation)`."""

from collections.abc import Iterable, Iterator
from functools import partial

from reportgen.judge.findings import (
    dearer_than_trivial,
    few_rows_decide,
    few_units,
    group_gap,
    identical_runs,
    long_swings,
    no_better_than_trivial,
    odd_repeat,
    of_the_mean,
    slice_regression,
    slice_spellings,
    stand_in_baseline,
    training_curves,
    uneven_repeats,
)
from reportgen.judge.pick import Pick
from reportgen.measure.evaluation import Evaluation, MeanEvaluation
from reportgen.result import Finding
from reportgen.taskkit.task import DataCheck

_LEVELS = ("serious", "warning", "note")
_ONLY_IF_USED = ("miscalibrated", "accuracy-flattered")
"""These bear on a run only if it is put to use, so of a sweep's losers they are notes."""


def find_all(evaluation: Evaluation, of_the_task: Iterable[DataCheck], pick: Pick | None) -> Iterator[Finding]:
    """Run the checks for a mean; or, on one test set, those for every task and then the task's own."""
    if isinstance(evaluation, MeanEvaluation):
        yield from of_the_mean.find(evaluation)
        return
    yield from stand_in_baseline.find(evaluation)
    of_logs: list[DataCheck] = [training_curves.find, uneven_repeats.find_in_labels]
    of_predictions: list[DataCheck] = [
        dearer_than_trivial.find,
        few_rows_decide.find,
        few_units.find,
        partial(group_gap.find, pick=pick),
        identical_runs.find,
        long_swings.find,
        no_better_than_trivial.find,
        odd_repeat.find,
        slice_regression.find,
        slice_spellings.find,
    ]
    one_set = evaluation.as_one_set()
    for check in of_predictions if one_set.tallies else ():
        yield from check(one_set.measured)
    if one_set.ranks_by_logged:
        of_logs.append(odd_repeat.find)
    for check in of_logs:
        yield from check(one_set)
    leaders = evaluation.lookup.ranked(evaluation.runs, evaluation.primary, evaluation.positive)[:1]
    in_the_running = {*leaders, pick and pick.run} if evaluation.is_sweep else set(evaluation.runs)
    for check in (uneven_repeats.find, *of_the_task) if one_set.tallies else ():
        for finding in check(one_set.measured):
            is_idle = finding.code in _ONLY_IF_USED and finding.run not in in_the_running
            yield finding.model_copy(update={"level": "note"}) if is_idle else finding


def most_serious_first(findings: Iterable[Finding]) -> list[Finding]:
    """Sort the findings, and keep each only once."""
    return sorted(dict.fromkeys(findings), key=lambda finding: _LEVELS.index(finding.level))
