"""The verdict's sentences that give the primary metric in figures."""

from reportgen.common.wording import counted, decimals, named, places_to_show, places_to_tell_apart, plural, with_unit
from reportgen.judge.verdict import logged, luck
from reportgen.judge.verdict.decision import gap_between
from reportgen.measure.evaluation import Evaluation
from reportgen.result import Standing


def in_its_unit(evaluation: Evaluation, run: str, other: str | None, positive: str | None) -> str | None:
    """Tell a user's metric that is an amount, per case or in all, such as a profit. Give None for any other."""
    metric = evaluation.definitions[evaluation.primary]
    row = evaluation.lookup.row(run, metric.name, positive)
    if not (metric.per_case or metric.is_total) or not metric.unit or row is None or row.value is None:
        return None
    label = evaluation.lookup.label(metric.name, positive)
    amount = f"Its {label} is {evaluation.shown(run, metric.name, positive)} per case"
    if metric.is_total:
        if evaluation.sets:
            return None
        cases = counted(evaluation.test_set.rows, evaluation.test_set.unit)
        amount = f"Over {cases}, its {label} comes to {evaluation.shown(run, metric.name, positive)}"
    gap = gap_between(evaluation, run, other, positive) if other else 0
    if not gap:
        return f"{amount}."
    places = places_to_tell_apart(abs(gap), 0, decimals(row.value, row.low, row.high))
    return f"{amount}, {with_unit(abs(gap), metric.unit, places)} {'more' if gap > 0 else 'less'} than with “{other}”."


def likely_range(evaluation: Evaluation, run: str, positive: str | None) -> str | None:
    """Tell a lone run's interval, if it has one."""
    row = evaluation.lookup.row(run, evaluation.primary, positive)
    if row is None or row.value is None or row.low is None or row.high is None:
        return None
    unit = evaluation.lookup.info[row.metric].unit
    places = decimals(row.value, row.low, row.high)
    ends = (
        f"between {with_unit(row.low, unit, places)} and {with_unit(row.high, unit, places)} ({_direction(evaluation)})"
    )
    if evaluation.ranks_by_logged:
        return f"Its average over all trainings, on this test set, is probably {ends}."
    if evaluation.definitions[row.metric].is_total:
        return f"For as many cases of this kind, its true total is probably {ends}."
    if basis := luck.averaged_over(evaluation, [run], positive):
        return f"That is {basis}. Its true average, on all data of this kind, is probably {ends}."
    return f"Its true figure, on all data of this kind, is probably {ends}."


def scores_against(evaluation: Evaluation, leader: str, rival: str, positive: str | None) -> str:
    """Give the words that follow the leader's name, as in "scores 0.95 against 0.77 for “old” on F1"."""
    row = evaluation.lookup.row(leader, evaluation.primary, positive)
    assert row is not None and row.value is not None
    ours = row.value
    theirs = ours - gap_between(evaluation, leader, rival, positive)
    supported = decimals(ours, row.low, row.high)
    places = places_to_tell_apart(ours, theirs, max(places_to_show(ours, supported), places_to_show(theirs, supported)))
    unit = evaluation.lookup.info[row.metric].unit
    words = (
        f"scores {with_unit(ours, unit, places)} against {with_unit(theirs, unit, places)} for “{rival}” on "
        f"{evaluation.lookup.label(evaluation.primary, positive)} ({_direction(evaluation)})"
    )
    basis = luck.averaged_over(evaluation, [leader, rival], positive)
    return f"{words}, {basis}" if basis else words


def lead_and_chance(
    evaluation: Evaluation, leader: str, rival: str, positive: str | None, standing: Standing | None
) -> str:
    """Tell the two closest runs' figures, and whether their gap could be chance."""
    scores = f"It {scores_against(evaluation, leader, rival, positive)}"
    if evaluation.ranks_by_logged:
        return f"{scores}. {logged.on_chance(evaluation, leader, rival, standing)}"
    if standing is None:
        return f"{scores}. Statistics are turned off, so this may be chance."
    is_repeated = [evaluation.trainings(run) > 1 for run in (leader, rival)]
    units = plural(evaluation.test_set.unit)
    if not standing.contenders and all(is_repeated):
        these_rows = f"the choice of {units}" if evaluation.sets else "the test set"
        return f"{scores}. That lead is too large to be the luck of training or of {these_rows}."
    if not standing.contenders:
        return f"{scores}, a lead too large to be {'chance' if evaluation.sets else 'the luck of the test set'}."
    other_rows = f"other {units}" if evaluation.sets else "another test set"
    chance = f"other trainings or {other_rows}" if any(is_repeated) else other_rows
    if others := [run for run in standing.contenders if run != rival]:
        return f"{scores}; {chance} could put either first, or even {named(others, 2, 'or')}."
    return f"{scores}; {chance} could put either first."


def _direction(evaluation: Evaluation) -> str:
    better = evaluation.lookup.info[evaluation.primary].better_side
    return f"{better} is better" if better else "nothing says which way is better"
