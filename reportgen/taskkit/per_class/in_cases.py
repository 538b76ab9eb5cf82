"""What a classification result means in cases. Each text starts in lower case, and ends in a full stop."""

from typing import NamedTuple

from reportgen.common.wording import capitalised, counted, gap_in_counts, in_every, percent, scale_for, versus
from reportgen.measure.evaluation import Evaluation

_MANY = 1000
"""From this many cases on, a round number of them is spoken of, and not their real count."""


class _Errors(NamedTuple):
    """Both kinds of error, for each real case of the class."""

    caught: float
    false_alarms: float


def in_cases(exact_match: str, evaluation: Evaluation, run: str, other: str | None, positive: str | None) -> str | None:
    """`exact_match` is the metric that is the share of rows which a run gets wholly right."""
    tell_of_class = _in_rates if evaluation.sets else _in_counts
    of_class = tell_of_class(evaluation, run, other, positive)
    ours, theirs = evaluation.values([run, other], exact_match)
    has_two_classes = not evaluation.sets and len(evaluation.classes) <= 2
    is_about_one_class = positive and (evaluation.lookup.info[evaluation.primary].per_class or has_two_classes)
    if ours is None or is_about_one_class:
        return of_class
    scale = scale_for(_MANY, ours)
    right = "right" if exact_match == "accuracy" else "wholly right"
    overall = f"of every {scale:,} cases it gets {in_every(scale, ours)} {right}{versus(scale, ours, theirs, other)}."
    return f"{overall} {capitalised(of_class)}" if of_class and not evaluation.sets else overall


def _in_rates(evaluation: Evaluation, run: str, other: str | None, positive: str | None) -> str | None:
    """Speak of the mean over test sets, whose counts would let the largest set stand for all."""
    recall, their_recall = evaluation.values([run, other], "recall", positive)
    if recall is None:
        return None
    scale = scale_for(100, recall)
    against = versus(scale, recall, their_recall, other, " ({})")
    catches = f"it catches {in_every(scale, recall)} of every {scale:,} cases of “{positive}”{against}"
    precision = evaluation.lookup.value(run, "precision", positive)
    return f"{catches}." if precision is None else f"{catches}, and {percent(precision)} of what it flags is right."


def _in_counts(evaluation: Evaluation, run: str, other: str | None, positive: str | None) -> str | None:
    """Put both kinds of error on one scale: the class's real cases if they are few, and else a round number of them."""
    ours = _errors(evaluation, run, positive)
    if ours is None:
        return _by_ranking(evaluation, run, other, positive)
    test_set = evaluation.test_set
    size = next(info.rows for info in test_set.classes if info.name == positive)
    scale = scale_for(_MANY if size >= _MANY else 100, ours.caught, min(ours.false_alarms, 0.5))
    is_trained_once = all(evaluation.tallies[name].trainings == 1 for name in filter(None, (run, other)))
    has_real_counts = is_trained_once and test_set.paired and not test_set.weighted
    if has_real_counts and (size < _MANY or scale > size):
        scale = size
        catches = f"of the {counted(size, 'case')} of “{positive}”, it catches {round(size * ours.caught):,}"
    else:
        by_weight = ", by weight" if test_set.weighted else ""
        catches = f"for every {scale:,} cases of “{positive}”{by_weight}, it catches {in_every(scale, ours.caught)}"
    alarms = counted(round(scale * ours.false_alarms), "false alarm")
    theirs = _errors(evaluation, other, positive) if other else None
    if theirs is None:
        return f"{catches} and raises {alarms}."
    against = versus(scale, ours.caught, theirs.caught, other, " ({})")
    change_in_alarms = gap_in_counts(scale * ours.false_alarms, scale * theirs.false_alarms)
    return f"{catches}{against} and raises {alarms} ({change_in_alarms})."


def _errors(evaluation: Evaluation, run: str, positive: str | None) -> _Errors | None:
    """What is caught is the recall itself, which over folds is their mean and not the share of all rows."""
    recall, tp, fp, fn = (evaluation.lookup.value(run, metric, positive) for metric in ("recall", "tp", "fp", "fn"))
    if recall is None or tp is None or fp is None or fn is None:
        return None
    return _Errors(recall, fp / (tp + fn))


def _by_ranking(evaluation: Evaluation, run: str, other: str | None, positive: str | None) -> str | None:
    """Speak of a run that has scores and no predictions."""
    ours, theirs = evaluation.values([run, other], "roc_auc", positive)
    if ours is None:
        return None
    against = "" if theirs is None else f" (“{other}”: {percent(theirs)})"
    pair = f"one case of “{positive}” and one that is not"
    return f"given {pair}, it ranks them rightly {percent(ours)} of the time{against}."
