"""What a classification result means in cases."""

from reportgen.judge.evaluation import Evaluation
from reportgen.wording import counted, more_or_fewer, percent


def in_cases(exact_match: str, evaluation: Evaluation, run: str, other: str | None, positive: str | None) -> str | None:
    """`exact_match` is the metric that is the share of rows which a run gets wholly right."""
    of_class = (_in_rates if evaluation.sets else _for_class)(evaluation, run, other, positive)
    ours, theirs = evaluation.values([run, other], exact_match)
    classes = max(len(own.classes) for own in evaluation.sets.values() or [evaluation])
    if ours is None or (positive and (evaluation.lookup.info[evaluation.primary].per_class or classes <= 2)):
        return of_class
    text = f"Of every 1,000 cases it gets {1000 * ours:,.0f} {'' if exact_match == 'accuracy' else 'wholly '}right"
    versus = "" if theirs is None else f", {more_or_fewer(1000 * ours, 1000 * theirs)} “{other}”"
    return f"{text}{versus}. {of_class or ''}".strip()


def _in_rates(evaluation: Evaluation, run: str, other: str | None, positive: str | None) -> str | None:
    """For the mean over test sets, whose counts would let the largest set speak for all."""
    (recall, theirs), (precision,) = (
        evaluation.values([run, other], "recall", positive),
        evaluation.values([run], "precision", positive),
    )
    if recall is None:
        return None
    versus = "" if theirs is None else f" ({more_or_fewer(100 * recall, 100 * theirs)} “{other}”)"
    right = "" if precision is None else f", and {percent(precision)} of what it flags is right"
    return f"It catches {100 * recall:,.0f} of every 100 cases of “{positive}”{versus}{right}."


def _for_class(evaluation: Evaluation, run: str, other: str | None, positive: str | None) -> str | None:
    """Both kinds of error on one scale: as many cases as hold 1,000 of the class, or 100 if it is scarce."""
    size = next(info.rows for info in evaluation.test_set.classes if info.name == positive)
    scale = 1000 if size >= 1000 else 100

    def counts(name: str | None) -> tuple[float, float] | None:
        tp, fp, fn = (evaluation.lookup.value(name, count, positive) if name else None for count in ("tp", "fp", "fn"))
        if tp is None or fp is None or fn is None or not tp + fn:
            return None
        return scale * tp / (tp + fn), scale * fp / (tp + fn)

    ours, theirs = counts(run), counts(other)
    if ours is None:
        area, rival = evaluation.values([run, other], "roc_auc", positive)
        versus = "" if rival is None else f" (“{other}”: {percent(rival)})"
        text = f"Given one case of “{positive}” and one that is not, it ranks them rightly"
        return None if area is None else f"{text} {percent(area)} of the time{versus}."
    start = f"For every {scale:,} cases of “{positive}”, it catches {ours[0]:,.0f}"
    alarms = counted(round(ours[1]), "false alarm")
    if theirs is None:
        return f"{start} and raises {alarms}."
    fewer = more_or_fewer(ours[1], theirs[1]).removesuffix(" than").removesuffix(" as")
    return f"{start} ({more_or_fewer(ours[0], theirs[0])} “{other}”) and raises {alarms} ({fewer})."
