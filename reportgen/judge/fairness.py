"""The largest gaps between groups, in words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from reportgen.common.wording import amount, decimals, in_every, scale_for, with_unit
from reportgen.measure.evaluation import SetEvaluation
from reportgen.result import Gap, GapSummary

_FEWEST_CASES_APART = 3


def summaries(evaluation: SetEvaluation) -> Iterator[GapSummary]:
    """Yield a summary for each run and featured class, if the config compares groups."""
    if not evaluation.references:
        return
    by_run = defaultdict(list)
    for gap in evaluation.widest_gaps:
        by_run[gap.run].append(gap)
    positives: Sequence[str | None] = evaluation.featured or [None]
    for run in evaluation.runs:
        for positive in positives:
            sentences = [in_words(evaluation, gap) for gap in largest_clear(evaluation, by_run[run], positive)]
            widest = _widest(evaluation, by_run[run], positive)
            unclear = in_words(evaluation, widest) if widest and not widest.is_clear else None
            yield GapSummary(run=run, positive=positive, sentences=sentences, widest_unclear=unclear)


def _widest(evaluation: SetEvaluation, gaps: Iterable[Gap], positive: str | None) -> Gap | None:
    in_view = (gap for gap in gaps if gap.positive in (None, positive) and gap.difference)
    return max(in_view, key=lambda gap: _size(evaluation, gap), default=None)


def largest_clear(evaluation: SetEvaluation, gaps: Iterable[Gap], positive: str | None) -> list[Gap]:
    """Pick, from one run's gaps, the largest clear one on each metric. The largest comes first."""
    clear = (gap for gap in gaps if gap.is_clear and gap.positive in (None, positive))
    by_metric: dict[str, Gap] = {}
    for gap in sorted(clear, key=lambda gap: _size(evaluation, gap), reverse=True):
        by_metric.setdefault(gap.metric, gap)
    return list(by_metric.values())


def _size(evaluation: SetEvaluation, gap: Gap) -> tuple[bool, float]:
    """Shares go first, since they can be told in cases; other metrics have units of their own."""
    if evaluation.definitions[gap.metric].in_cases:
        return True, abs(gap.difference or 0)
    whole = evaluation.lookup.value(gap.run, gap.metric, gap.positive)
    return False, abs((gap.difference or 0) / (whole or 1))


def in_words(evaluation: SetEvaluation, gap: Gap) -> str:
    """Tell a gap in cases if its metric is a share of some, and else in the metric's own figures."""
    metric = evaluation.definitions[gap.metric]
    ours = evaluation.lookup.value(gap.run, gap.metric, gap.positive, gap.slice) or 0.0
    theirs = evaluation.lookup.value(gap.run, gap.metric, gap.positive, gap.reference) or 0.0
    if not metric.in_cases or not metric.cases:
        places = decimals(ours - theirs, gap.low, gap.high)
        return (
            f"The {evaluation.lookup.label(gap.metric, gap.positive)} of “{gap.run}” is "
            f"{with_unit(ours, metric.unit, places)} in “{gap.slice}”, against "
            f"{with_unit(theirs, metric.unit, places)} in “{gap.reference.value}”."
        )
    shows_the_gap = (scale for scale in (100, 1000, 10_000) if scale * abs(ours - theirs) >= _FEWEST_CASES_APART)
    scale = scale_for(next(shows_the_gap, 100_000), ours, theirs)
    opening = metric.in_cases.format(
        scale=f"{scale:,}", run=f"“{gap.run}”", count=in_every(scale, ours), positive=f"“{gap.positive}”"
    )
    rates = f"{opening} in “{gap.slice}”, against {in_every(scale, theirs)} in “{gap.reference.value}”."
    if evaluation.test_set.weighted:  # a sum of weights is no number of cases
        return rates
    cases_by_class = metric.cases(evaluation.single(gap.key).tally.whole.sums).sum(axis=(0, 1))
    cases = cases_by_class[evaluation.classes.index(gap.positive or "")]
    excess = amount(round(abs(ours - theirs) * cases))
    return f"{rates} Over the {amount(round(cases))} such cases in the first group, the gap comes to {excess}."
